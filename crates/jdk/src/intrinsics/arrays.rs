//! Intrinsics for bulk array operations.

use unstack_heap::{ARRAY_BASE, Address, ArrayView, ObjectKind, Ref, Scalar};
use unstack_runtime::{Class, Thread};

use super::adapter::{Object, Primitive, TypedIntrinsic, borrow_bytes, make_intrinsic};
use super::string_slice::{compute_polynomial_hash, find_mismatch, to_java_index};

/// `System.arraycopy`. Bails out if the elements need store checks.
pub fn copy_array(
    thread: &Thread,
    Object(source): Object,
    source_start: usize,
    Object(target): Object,
    target_start: usize,
    count: usize,
) -> Option<()> {
    let (source_class, target_class) = (Class::from_object(source), Class::from_object(target));
    if !target_class.is_array() || (source_class != target_class && !source_class.is_subtype_of(target_class)) {
        return None;
    }
    if source_class.layout.kind == ObjectKind::ReferenceArray {
        let source = source.get_element_slots().get(source_start..source_start + count)?;
        let target = target.get_element_slots().get(target_start..target_start + count)?;
        thread.mutator.copy_references(target, source);
        return Some(());
    }
    let shift = source_class.layout.element_shift;
    let locate_range = |array: Ref, start: usize| {
        // SAFETY: `target` is an array, and the class of `source` is a subtype of its class.
        let length = unsafe { array.get_length_unchecked() } as usize;
        (start + count <= length).then(|| array.get_field_address(ARRAY_BASE + (start << shift)))
    };
    let (source, target) = (locate_range(source, source_start)?, locate_range(target, target_start)?);
    // SAFETY: both ranges are in bounds of arrays of one primitive type, and no slice is live.
    unsafe { if shift == 0 { target.copy_bytes_from(source, count) } else { target.copy_from(source, count << shift) } }
    Some(())
}

/// Allocates an array of `class` with the elements `start..end` of `source`, padded with zeros.
fn copy_range<'t>(
    thread: &'t Thread,
    Object(source): Object,
    start: usize,
    end: usize,
    class: &'static Class,
) -> Option<Ref<'t>> {
    let (length, available) = (end.checked_sub(start)?, (source.get_length() as usize).checked_sub(start)?);
    let target = thread.try_new_array(Some(class).filter(|class| class.is_array())?, length)?;
    copy_array(thread, Object(source), start, Object(target), 0, length.min(available)).map(|()| target)
}

/// `java.util.Arrays`.
pub fn find_arrays_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    let parameters = parameters.replace("LObject;", "L");
    let (element, other_parameters) = parameters.strip_prefix('[')?.split_at_checked(1)?;
    Some(match (name, element, other_parameters) {
        ("copyOf", _, "I") => make_intrinsic!(|thread: &Thread, source: Object, end: usize| {
            copy_range(thread, source, 0, end, Class::from_object(source.0))
        }),
        ("copyOf", _, "ILClass;") => {
            make_intrinsic!(|thread: &Thread, source: Object, end: usize, class: &'static Class| {
                copy_range(thread, source, 0, end, class)
            })
        }
        ("copyOfRange", _, "II") => make_intrinsic!(|thread: &Thread, source: Object, start: usize, end: usize| {
            copy_range(thread, source, start, end, Class::from_object(source.0))
        }),
        ("copyOfRange", _, "IILClass;") => make_intrinsic!(copy_range),
        ("fill", "L", "L") => make_intrinsic!(|thread: &Thread, array: Object, value: Ref| {
            fill_references(thread, array, 0, array.0.get_length() as usize, value)
        }),
        ("fill", "L", "IIL") => make_intrinsic!(fill_references),
        ("fill", "Z" | "B", _) => select_fill_intrinsic::<u8>(other_parameters),
        ("fill", "C" | "S", _) => select_fill_intrinsic::<u16>(other_parameters),
        ("fill", "I" | "F", _) => select_fill_intrinsic::<u32>(other_parameters),
        ("fill", "J" | "D", _) => select_fill_intrinsic::<u64>(other_parameters),
        ("equals", "Z" | "B" | "C" | "S" | "I" | "J", _) if other_parameters.len() == 2 => {
            make_intrinsic!(|a: Object, b: Object| Some(get_array_bytes(a)? == get_array_bytes(b)?))
        }
        ("hashCode", "B", "") => make_intrinsic!(|elements: ArrayView<i8>| compute_polynomial_hash(1, &elements)),
        ("hashCode", "C", "") => make_intrinsic!(|elements: ArrayView<u16>| compute_polynomial_hash(1, &elements)),
        ("hashCode", "I", "") => make_intrinsic!(|elements: ArrayView<i32>| compute_polynomial_hash(1, &elements)),
        ("sort", "C", "" | "II") => select_sort_intrinsic::<u16>(other_parameters),
        ("sort", "I", "" | "II") => select_sort_intrinsic::<i32>(other_parameters),
        ("sort", "J", "" | "II") => select_sort_intrinsic::<i64>(other_parameters),
        _ => return None,
    })
}

/// Bails out unless `array` is an array of primitives.
fn get_array_bytes(Object(array): Object<'_>) -> Option<&[u8]> {
    let layout = Some(array.get_layout()).filter(|layout| layout.kind == ObjectKind::PrimitiveArray)?;
    // SAFETY: the range is that of the elements, which do not move while `array` is live.
    Some(unsafe {
        borrow_bytes(
            array.get_field_address(ARRAY_BASE),
            (array.get_length_unchecked() as usize) << layout.element_shift,
        )
    })
}

/// Returns the address and the count of the elements `start..end`, if they are in bounds.
fn get_range<T: Scalar>(array: ArrayView<T>, start: usize, end: usize) -> Option<(Address, usize)> {
    (start <= end && end <= array.len()).then(|| (array.get_object().get_element_address::<T>(start), end - start))
}

fn select_fill_intrinsic<T: Scalar + Primitive + Into<u64>>(other_parameters: &str) -> TypedIntrinsic {
    fn fill_range<T: Scalar + Into<u64>>(array: ArrayView<T>, start: usize, end: usize, value: T) -> Option<()> {
        let (address, count) = get_range(array, start, end)?;
        // SAFETY: the range is in bounds of an array of primitives, and no other slice is live.
        unsafe {
            match size_of::<T>() {
                1 => array.as_mut_slice()[start..end].fill(value),
                _ => address.fill_elements(count, value),
            }
        }
        Some(())
    }
    match other_parameters.len() {
        1 => make_intrinsic!(|array: ArrayView<T>, value: T| fill_range(array, 0, array.len(), value)),
        _ => make_intrinsic!(fill_range::<T>),
    }
}

fn fill_references(thread: &Thread, Object(array): Object, start: usize, end: usize, value: Ref) -> Option<()> {
    let slots = array.get_element_slots().get(start..end)?;
    (value.is_null() || Class::from_object(value).is_subtype_of(Class::from_object(array).component?)).then_some(())?;
    thread.mutator.fill_references(slots, value);
    Some(())
}

fn select_sort_intrinsic<T: Scalar + Ord + Default>(other_parameters: &str) -> TypedIntrinsic {
    // The sort runs on a copy, so that it observes no concurrent writes. If the copy cannot be allocated, the JDK's
    // code sorts in place.
    fn sort_range<T: Scalar + Ord + Default>(array: ArrayView<T>, start: usize, end: usize) -> Option<()> {
        let (address, count) = get_range(array, start, end)?;
        let mut copy = smallvec::SmallVec::<T, 64>::new();
        copy.try_reserve_exact(count).ok()?;
        copy.resize(count, T::default());
        // SAFETY: `address` and `copy` each have `count` elements, and no slice of either is live.
        unsafe { Address(copy.as_mut_ptr() as usize).copy_from(address, count * size_of::<T>()) };
        copy.sort_unstable();
        // SAFETY: as above.
        unsafe { address.copy_from(Address(copy.as_ptr() as usize), count * size_of::<T>()) };
        Some(())
    }
    match other_parameters {
        "" => make_intrinsic!(|array: ArrayView<T>| sort_range(array, 0, array.len())),
        _ => make_intrinsic!(sort_range::<T>),
    }
}

/// `jdk.internal.util.ArraysSupport`.
pub fn find_arrays_support_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (name, parameters) {
        ("vectorizedMismatch", _) => {
            make_intrinsic!(|a: Ref, a_offset: i64, b: Ref, b_offset: i64, length: usize, shift: u32| {
                let [a, b] = [(a, a_offset), (b, b_offset)].map(|(base, offset)| {
                    // SAFETY: as with `Unsafe`, the Java caller guarantees that both ranges are valid.
                    unsafe { borrow_bytes(base.get_field_address(offset as usize), length << shift) }
                });
                to_java_index(find_mismatch(a, b).map(|index| index >> shift))
            })
        }
        ("mismatch", "[BI[BII") => {
            make_intrinsic!(|a: ArrayView<u8>, a_offset: usize, b: ArrayView<u8>, b_offset: usize, length: usize| {
                Some(to_java_index(find_mismatch(
                    a.get(a_offset..a_offset + length)?,
                    b.get(b_offset..b_offset + length)?,
                )))
            })
        }
        // `element_type` is a `newarray` type code, in which `T_BOOLEAN` denotes unsigned bytes.
        ("vectorizedHashCode", _) => {
            make_intrinsic!(|Object(array): Object, start: usize, length: usize, hash: i32, element_type: i32| {
                fn hash_range<T: bytemuck::Pod + Into<i32>>(
                    array: Ref,
                    start: usize,
                    length: usize,
                    hash: i32,
                ) -> Option<i32> {
                    let elements: &[T] = bytemuck::try_cast_slice(get_array_bytes(Object(array))?).ok()?;
                    Some(compute_polynomial_hash(hash, elements.get(start..start + length)?))
                }
                let compute_hash = match element_type {
                    4 => hash_range::<u8>,
                    5 => hash_range::<u16>,
                    8 => hash_range::<i8>,
                    9 => hash_range::<i16>,
                    10 => hash_range::<i32>,
                    _ => return None,
                };
                compute_hash(array, start, length, hash)
            })
        }
        _ => return None,
    })
}

/// `java.lang.reflect.Array`.
pub fn find_reflect_array_intrinsic(name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (name, parameters) {
        ("newInstance" | "newArray", "LClass;I") => {
            make_intrinsic!(|thread: &Thread, element: &'static Class, length: usize| {
                thread.try_new_array(element.find_array_class()?, length)
            })
        }
        ("getLength", _) => {
            make_intrinsic!(|Object(array): Object| array.get_layout().is_array().then(|| array.get_length()))
        }
        _ => return None,
    })
}
