//! String slices in Latin-1 or UTF-16, and string allocation without garbage collection, for the string intrinsics.

use std::fmt::NumBuffer;

use unstack_classfile::FieldType;
use unstack_heap::Ref;
use unstack_runtime::JavaString::{self, Latin1};
use unstack_runtime::{Class, Thread, get_vm};

use super::adapter::define_instance_type;

/// Unlike a complete string, a UTF-16 slice may consist entirely of Latin-1 characters.
pub type StringSlice<'a> = JavaString<'a>;

define_instance_type! {
    /// A non-null `String`, which may be under construction.
    pub StringRef: "java/lang/String"
}

impl<'t> StringRef<'t> {
    /// Returns `None` unless `object` is a string.
    #[inline(always)]
    pub fn from_ref(object: Ref<'t>) -> Option<Self> {
        (!object.is_null() && Class::from_object(object) == get_vm().get_well_known().string)
            .then_some(StringRef(object))
    }

    #[inline(always)]
    pub fn get_object(self) -> Ref<'t> {
        self.0
    }

    /// Bails out if the string is not initialized.
    #[inline(always)]
    pub fn get_text(self) -> Option<JavaString<'t>> {
        // SAFETY: the object is a string.
        unsafe { JavaString::from_object_unchecked(self.0) }
    }

    /// Initializes the string with a new `value` array of `size` bytes, which `fill` writes. Bails out if `size` is
    /// zero, since the JDK shares empty strings.
    #[inline(always)]
    fn try_initialize_with(self, thread: &Thread, size: usize, coder: u8, fill: impl FnOnce(&mut [u8])) -> Option<()> {
        (size > 0).then_some(())?;
        let value = thread.try_new_primitive_array(FieldType::Byte, size, fill)?;
        let well_known = get_vm().get_well_known();
        // SAFETY: a string has a reference and a byte at these offsets.
        unsafe {
            thread.mutator.store_reference(self.0.get_field_address(well_known.string_value_offset).as_ref(), value);
            self.0.get_field_address(well_known.string_coder_offset).store(coder);
        }
        Some(())
    }
}

/// Returns the characters of `object` if it is an initialized string.
#[inline(always)]
pub fn as_string(object: Ref<'_>) -> Option<JavaString<'_>> {
    StringRef::from_ref(object)?.get_text()
}

/// Initializes `string`, which is under construction, with the concatenation of `slices`. Bails out if it is empty.
#[inline(always)]
pub fn try_initialize_string(thread: &Thread, string: StringRef, slices: &[StringSlice]) -> Option<()> {
    let (size, coder) = compute_string_layout(slices);
    string.try_initialize_with(
        thread,
        size,
        coder,
        #[inline(always)]
        |value| write_slices(value, coder, slices),
    )
}

/// Returns the `value` size in bytes, and the `coder`, of the concatenation of `slices`.
#[inline(always)]
pub fn compute_string_layout(slices: &[StringSlice]) -> (usize, u8) {
    let coder = u8::from(slices.iter().any(|slice| slice.has_non_latin1()));
    (slices.iter().map(|slice| slice.len()).sum::<usize>() << coder, coder)
}

/// Copies `slices` into `value`. [`compute_string_layout`] returns its size and `coder`.
#[inline(always)]
pub fn write_slices(value: &mut [u8], coder: u8, slices: &[StringSlice]) {
    let mut index = 0;
    for slice in slices {
        slice.write_with_coder(value, coder, index);
        index += slice.len();
    }
}

/// Bails out if `size`, in bytes of temporary native memory, exceeds a quarter of the maximum heap size. The JDK's
/// code then allocates in the heap, where exhaustion is an `OutOfMemoryError` and does not abort the process.
#[inline(always)]
pub fn check_scratch_size(size: usize) -> Option<()> {
    (size <= get_vm().options.max_heap / 4).then_some(())
}

/// Allocates the concatenation of `slices`. Bails out if it is empty.
#[inline(always)]
pub fn new_string<'t>(thread: &'t Thread, slices: &[StringSlice]) -> Option<Ref<'t>> {
    let string = thread.try_new_object(get_vm().get_well_known().string)?;
    try_initialize_string(thread, StringRef(string), slices).map(|()| string)
}

/// Allocates the Latin-1 string of `transform` applied to each of `bytes`. Bails out if it is empty.
#[inline(always)]
pub fn new_mapped_string<'t>(thread: &'t Thread, bytes: &[u8], transform: impl Fn(&u8) -> u8) -> Option<Ref<'t>> {
    let string = thread.try_new_object(get_vm().get_well_known().string)?;
    let fill = |value: &mut [u8]| value.iter_mut().zip(bytes).for_each(|(target, byte)| *target = transform(byte));
    StringRef(string).try_initialize_with(thread, bytes.len(), 0, fill).map(|()| string)
}

pub fn format_integer(buffer: &mut NumBuffer<i64>, number: i64) -> StringSlice<'_> {
    Latin1(number.format_into(buffer).as_bytes())
}

/// Computes the base-31 hash of `String` and `Arrays`, in eight independent lanes.
pub fn compute_polynomial_hash<T: Copy + Into<i32>>(seed: i32, elements: &[T]) -> i32 {
    const POWERS: [i32; 9] = {
        let (mut powers, mut index) = ([1i32; 9], 8);
        while index > 0 {
            powers[index - 1] = powers[index].wrapping_mul(31);
            index -= 1;
        }
        powers
    };
    let (chunks, remainder) = elements.as_chunks::<8>();
    let hash = chunks.iter().fold(seed, |hash, chunk| {
        let terms = chunk.iter().zip(&POWERS[1..]).map(|(&element, &power)| element.into().wrapping_mul(power));
        hash.wrapping_mul(POWERS[0]).wrapping_add(terms.fold(0, i32::wrapping_add))
    });
    remainder.iter().fold(hash, |hash, &element| hash.wrapping_mul(31).wrapping_add(element.into()))
}

/// Returns the first index at which `a` and `b` differ, within their common length.
pub fn find_mismatch(a: &[u8], b: &[u8]) -> Option<usize> {
    let prefix_length = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0).take_while(|(a, b)| a == b).count() * 8;
    a[prefix_length..].iter().zip(&b[prefix_length..]).position(|(a, b)| a != b).map(|index| prefix_length + index)
}

/// Converts `None` to -1, as Java's search methods return it.
#[inline(always)]
pub fn to_java_index(index: Option<usize>) -> i32 {
    index.map_or(-1, |index| index as i32)
}
