//! `java.lang.reflect.Array`, and the slow path of `System.arraycopy`.

use unstack_classfile::{self as classfile, FieldType};
use unstack_heap::{ARRAY_BASE, Address, Ref};
use unstack_runtime::{Class, Handle, JResult, Method, Thread, Value, error};

use crate::support::{NativeBuilder, boxing, wrap_native};

pub const TYPE_MISMATCH_MESSAGE: &str = "argument type mismatch";

pub fn find_builtin(name: &str, method: &'static Method) -> Option<NativeBuilder> {
    Some(match name {
        "getLength" => wrap_native(|thread: &mut Thread, array: Handle| {
            get_element_class(thread, array).map(|_| array.get_length() as i32)
        }),
        "newArray" => wrap_native(|thread: &mut Thread, element: Handle, length: i32| {
            let element = thread.get_mirrored_class(element)?;
            check_lengths(thread, &[length])?;
            let class = element.get_array_class(thread)?;
            thread.new_array(class, length)
        }),
        "multiNewArray" => wrap_native(new_multi_array),
        "get" => wrap_native(|thread: &mut Thread, array: Handle, index: i32| {
            let element_type = get_element_class(thread, array)?.field_type;
            let index = check_index(thread, array, index)?;
            boxing::to_object(thread, element_type, thread.load_element_value(array, index))
        }),
        "set" => wrap_native(|thread: &mut Thread, array: Handle, index: i32, value: Handle| {
            let element = get_element_class(thread, array)?;
            let converted = boxing::convert_object(thread, value, element)?;
            let index = check_index(thread, array, index)?;
            let message = if element.is_primitive() { TYPE_MISMATCH_MESSAGE } else { "array element type mismatch" };
            let value = converted.ok_or_else(|| thread.throw_illegal_argument(message))?;
            thread.store_element_value(array, index, value);
            Ok(())
        }),
        _ if name.starts_with("get") => {
            let to = method.get_return_type();
            wrap_native(move |thread: &mut Thread, array: Handle, index: i32| {
                let element_type = get_primitive_element_type(thread, array)?;
                let index = check_index(thread, array, index)?;
                let value = thread.load_element_value(array, index);
                boxing::widen_value(value, element_type, to)
                    .ok_or_else(|| thread.throw_illegal_argument(TYPE_MISMATCH_MESSAGE))
            })
        }
        _ => {
            let from = FieldType::from_descriptor(classfile::iter_parameters(method.get_descriptor()).last()?);
            wrap_native(move |thread: &mut Thread, array: Handle, index: i32, bits: i64| {
                let element_type = get_primitive_element_type(thread, array)?;
                let index = check_index(thread, array, index)?;
                let value = Value::from_primitive_bits(from, bits.cast_unsigned());
                let value = boxing::widen_value(value, from, element_type)
                    .ok_or_else(|| thread.throw_illegal_argument(TYPE_MISMATCH_MESSAGE))?;
                thread.store_element_value(array, index, value);
                Ok(())
            })
        }
    })
}

fn get_element_class(thread: &mut Thread, array: Handle) -> JResult<&'static Class> {
    thread
        .require_non_null(array)?
        .get_class()
        .component
        .ok_or_else(|| thread.throw_illegal_argument("Argument is not an array"))
}

fn get_primitive_element_type(thread: &mut Thread, array: Handle) -> JResult<FieldType> {
    match get_element_class(thread, array)?.field_type {
        FieldType::Reference => Err(thread.throw_illegal_argument("Argument is not an array of primitive type")),
        primitive => Ok(primitive),
    }
}

fn check_index(thread: &mut Thread, array: Handle, index: i32) -> JResult<usize> {
    match usize::try_from(index) {
        Ok(index) if index < array.get_length() => Ok(index),
        _ => Err(thread.throw_without_message(error::ARRAY_INDEX)),
    }
}

fn get_element_address(array: Ref, index: usize) -> Address {
    array.get_field_address(ARRAY_BASE + (index << array.get_layout().element_shift))
}

/// A negative length takes precedence over an array class that cannot exist.
fn check_lengths(thread: &mut Thread, lengths: &[i32]) -> JResult<()> {
    let negative = lengths.iter().find(|&&length| length < 0);
    negative.map_or(Ok(()), |length| Err(thread.throw_new(error::NEGATIVE_ARRAY_SIZE, length)))
}

fn new_multi_array(thread: &mut Thread, element: Handle, lengths: Handle) -> JResult<Handle> {
    let lengths = thread.require_non_null(lengths)?.get(thread).as_array::<i32>().to_vec();
    let element = thread.get_mirrored_class(element)?;
    if lengths.is_empty() {
        return Err(thread.throw_without_message(error::ILLEGAL_ARGUMENT));
    }
    check_lengths(thread, &lengths)?;
    let class = lengths.iter().try_fold(element, |class, _| class.get_array_class(thread))?;
    thread.new_multi_array(class, &lengths)
}

/// The intrinsic handles every copy that needs no per-element type check.
pub fn copy_array(thread: &mut Thread, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> JResult<()> {
    let (source, target) = (thread.require_non_null(source)?, thread.require_non_null(target)?);
    try_copy_array(thread, source.get(thread), from, target.get(thread), to, count)
        .map_err(|(class, message)| thread.throw_new(class, format_args!("arraycopy: {message}")))
}

/// On failure, returns the class and the message of the exception.
fn try_copy_array(
    thread: &Thread,
    source: Ref,
    from: i32,
    target: Ref,
    to: i32,
    count: i32,
) -> Result<(), (&'static str, String)> {
    let get_element = |array, role| {
        let class = Class::from_object(array);
        class.component.ok_or_else(|| (error::ARRAY_STORE, format!("{role} type {class} is not an array")))
    };
    let (source_element, target_element) = (get_element(source, "source")?, get_element(target, "destination")?);
    let get_type_name = |class: &Class| if class.is_primitive() { class.field_type.get_name() } else { "object array" };
    if source_element.field_type != target_element.field_type {
        let [source_name, target_name] = [source_element, target_element].map(get_type_name);
        return Err((error::ARRAY_STORE, format!("type mismatch: can not copy {source_name}[] into {target_name}[]")));
    }
    let ranges = [("source", source.get_length(), from), ("destination", target.get_length(), to)];
    let report_out_of_bounds = |role: &str, index: i64, length| {
        let type_name = get_type_name(source_element);
        Err((error::ARRAY_INDEX, format!("{role} index {index} out of bounds for {type_name}[{length}]")))
    };
    if let Some((role, length, start)) = ranges.into_iter().find(|range| range.2 < 0) {
        return report_out_of_bounds(role, start.into(), length);
    }
    if count < 0 {
        return Err((error::ARRAY_INDEX, format!("length {count} is negative")));
    }
    if let Some((role, length, start)) = ranges.into_iter().find(|range| range.2 as u32 + count as u32 > range.1) {
        return report_out_of_bounds(&format!("last {role}"), i64::from(start) + i64::from(count), length);
    }

    let (from, to, count) = (from as usize, to as usize, count as usize);
    if source_element.is_primitive() {
        let byte_count = count << source.get_layout().element_shift;
        // SAFETY: both ranges are in bounds and have one primitive type. `copy_array` borrows the thread mutably, so no
        // slice of `target` exists.
        unsafe { get_element_address(target, to).copy_from(get_element_address(source, from), byte_count) };
        return Ok(());
    }
    let source_slots = &source.get_element_slots()[from..][..count];
    let target_slots = &target.get_element_slots()[to..][..count];
    if source_element.is_subtype_of(target_element) {
        thread.mutator.copy_references(target_slots, source_slots);
        return Ok(());
    }
    for (source_slot, target_slot) in source_slots.iter().zip(target_slots) {
        let object = source_slot.get(thread);
        if !object.is_null() && !Class::from_object(object).is_subtype_of(target_element) {
            let message = match target_element.is_subtype_of(source_element) {
                true => format!(
                    "element type mismatch: can not cast one of the elements of {source_element}[] to the type of the \
                     destination array, {target_element}"
                ),
                false => format!("type mismatch: can not copy {source_element}[] into {target_element}[]"),
            };
            return Err((error::ARRAY_STORE, message));
        }
        thread.mutator.store_reference(target_slot, object);
    }
    Ok(())
}
