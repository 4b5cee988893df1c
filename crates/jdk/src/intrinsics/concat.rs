//! String concatenation intrinsics.
//!
//! A recipe is an `Object[]`: a `byte[]` with a tag for each slice, then the literal strings. An argument's tag is
//! its descriptor character, or `L` if it is converted to a string first.

use std::fmt::NumBuffer;

use unstack_classfile::{self as classfile, FieldType};
use unstack_heap::{ARRAY_BASE, Ref};
use unstack_runtime::JavaString::{Latin1, Utf16};
use unstack_runtime::{Arguments, Intrinsic, JResult, Method, Thread, Value, error, get_vm, set_fields};

use super::adapter::IntrinsicResult;
use super::string_slice::{StringSlice, as_string, compute_string_layout, format_integer, new_string, write_slices};

/// The name of the generated hidden classes for concatenation.
pub const CLASS_NAME: &str = "java/lang/invoke/Concatenation";
/// Their native method, whose parameters are the recipe and then only strings and integral types.
pub const JOIN_METHOD_NAME: &str = "<join>";
/// The tag of a literal string.
pub const LITERAL_TAG: u8 = b'"';
/// The JDK's limit on the argument slots of one concatenation.
pub const MAX_ARGUMENT_SLOTS: usize = 200;
const MAX_SLICES: usize = 2 * MAX_ARGUMENT_SLOTS + 1;

/// `method` is a method of a class named [`CLASS_NAME`]. Its arguments vary by call site, so it has no typed intrinsic.
pub fn find_intrinsic(method: &Method) -> Option<Intrinsic> {
    /// The target of a call site receives the recipe as its appendix, after `COUNT` arguments.
    fn join_with_appendix<const COUNT: usize>(thread: &Thread, arguments: Arguments) -> Option<u64> {
        // SAFETY: the linker built the appendix from the call site's descriptor, which has no floating-point type.
        unsafe { Concatenation::new(thread, arguments.get_reference(thread, COUNT), arguments) }.join_slices()
    }
    if method.get_name() == JOIN_METHOD_NAME.as_bytes() {
        return Some(|thread, arguments| {
            // SAFETY: `method` is the join method.
            unsafe { Concatenation::from_join_arguments(thread, arguments) }.join_slices()
        });
    }
    let parameters = classfile::iter_parameters(method.get_descriptor()).map(FieldType::from_descriptor);
    let intrinsics = [
        join_with_appendix::<0>,
        join_with_appendix::<1>,
        join_with_appendix::<2>,
        join_with_appendix::<3>,
        join_with_appendix::<4>,
        join_with_appendix::<5>,
        join_with_appendix::<6>,
    ];
    let has_floating_point =
        parameters.clone().any(|field_type| matches!(field_type, FieldType::Float | FieldType::Double));
    intrinsics.get(parameters.count() - 1).copied().filter(|_| !has_floating_point)
}

/// Storage for the characters of a primitive argument.
struct FormatBuffer {
    digits: NumBuffer<i64>,
    unit: [u16; 1],
}

/// A recipe and the arguments that it describes.
#[derive(Clone, Copy)]
struct Concatenation<'t> {
    thread: &'t Thread,
    recipe: Ref<'t>,
    arguments: Arguments<'t>,
}

impl<'t> Concatenation<'t> {
    /// # Safety
    /// `recipe` must be a recipe, and each of `arguments` whose tag is `L` must be a live reference.
    #[inline(always)]
    unsafe fn new(thread: &'t Thread, recipe: Ref<'t>, arguments: Arguments<'t>) -> Self {
        Concatenation { thread, recipe, arguments }
    }

    /// # Safety
    /// `arguments` must be those of a method named [`JOIN_METHOD_NAME`].
    #[inline(always)]
    unsafe fn from_join_arguments(thread: &'t Thread, arguments: Arguments<'t>) -> Self {
        // SAFETY: that method receives the recipe, and then a string for each `L` tag.
        unsafe { Concatenation::new(thread, arguments.get_reference(thread, 0), arguments.skip_arguments(1)) }
    }

    #[inline(always)]
    fn get_tags(self) -> &'t [u8] {
        // SAFETY: the first element of a recipe is a `byte[]`.
        unsafe { self.recipe.load_reference(ARRAY_BASE).as_array_unchecked() }.as_slice()
    }

    /// Calls `action` with the slices in order. Bails out if an argument is an object other than a string.
    #[inline(always)]
    fn with_slices<const CAPACITY: usize, T>(self, action: impl FnOnce(&[StringSlice]) -> Option<T>) -> Option<T> {
        let (tags, entries) = (self.get_tags(), self.recipe.get_element_slots());
        let (mut buffers, mut slices) =
            ([const { FormatBuffer { digits: NumBuffer::new(), unit: [0] } }; CAPACITY], [Latin1(b""); CAPACITY]);
        let mut literal_count = 0;
        for (index, ((&tag, buffer), slice)) in tags.iter().zip(&mut buffers).zip(&mut slices).enumerate() {
            literal_count += usize::from(tag == LITERAL_TAG);
            *slice = match tag {
                // SAFETY: the other elements of a recipe are strings.
                LITERAL_TAG => unsafe { StringSlice::from_object_unchecked(entries[literal_count].get(self.thread)) }?,
                b'L' => {
                    // SAFETY: the argument's tag is `L`.
                    let object = unsafe { self.arguments.get_reference(self.thread, index - literal_count) };
                    if object.is_null() { Latin1(b"null") } else { as_string(object)? }
                }
                _ => format_primitive(tag, self.arguments.get_bits(index - literal_count), buffer),
            };
        }
        action(&slices[..tags.len()])
    }

    #[inline(always)]
    fn join_slices(self) -> Option<u64> {
        #[inline(never)]
        fn join_with_capacity<const CAPACITY: usize>(concatenation: Concatenation) -> Option<u64> {
            concatenation.with_slices::<CAPACITY, _>(|slices| new_string(concatenation.thread, slices)).into_bits()
        }
        match self.get_tags().len() {
            ..=4 => join_with_capacity::<4>(self),
            5..=24 => join_with_capacity::<24>(self),
            _ => join_with_capacity::<MAX_SLICES>(self),
        }
    }
}

#[inline(always)]
fn format_primitive(tag: u8, bits: u64, buffer: &mut FormatBuffer) -> StringSlice<'_> {
    match tag {
        b'Z' => Latin1(if bits as u8 != 0 { b"true" } else { b"false" }),
        b'C' => {
            buffer.unit = [bits as u16];
            Utf16(&buffer.unit)
        }
        b'J' => format_integer(&mut buffer.digits, bits as i64),
        _ => format_integer(&mut buffer.digits, (bits as i32).into()),
    }
}

/// The body of the native method [`JOIN_METHOD_NAME`], which runs if the result is empty or its allocation requires a
/// garbage collection.
pub fn join_on_slow_path(thread: &mut Thread, arguments: Arguments) -> JResult<Value> {
    // A collection can move the strings, so the slices are read once for their size and again for their characters.
    // SAFETY: this function is bound only to the join method.
    let concatenation = unsafe { Concatenation::from_join_arguments(thread, arguments) };
    let layout = concatenation.with_slices::<MAX_SLICES, _>(|slices| Some(compute_string_layout(slices)));
    // Only a string that no constructor has initialized has no slice.
    let (size, coder) = layout.ok_or_else(|| thread.throw_without_message(error::NULL_POINTER))?;
    let size = i32::try_from(size)
        .map_err(|_| thread.throw_new(error::OUT_OF_MEMORY, "Overflow: String length out of range"))?;
    let value = thread.new_array(get_vm().get_well_known().get_array_class(FieldType::Byte), size)?;
    let string = thread.new_object(get_vm().get_well_known().string)?;
    // SAFETY: as above. `value` is new, so it has no other slice.
    let (concatenation, bytes) =
        unsafe { (Concatenation::from_join_arguments(thread, arguments), value.get(thread).as_array().as_mut_slice()) };
    concatenation.with_slices::<MAX_SLICES, _>(|slices| {
        write_slices(bytes, coder, slices);
        Some(())
    });
    set_fields!(thread, string, { value: value, coder: coder });
    Ok(string.into())
}
