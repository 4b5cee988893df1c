//! Boxing, unboxing and widening of primitives.

use std::sync::OnceLock;

use unstack_classfile::FieldType::{self, *};
use unstack_heap::{HEADER_SIZE, Ref};
use unstack_runtime::{Class, FIRST_SUBWORD_OFFSET, Field, Handle, JResult, Location, Method, Thread, Value, get_vm};

const PRIMITIVES: [FieldType; 8] = [Boolean, Byte, Char, Short, Int, Float, Long, Double];
const WRAPPERS: [&str; 8] = [
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Character",
    "java/lang/Short",
    "java/lang/Integer",
    "java/lang/Float",
    "java/lang/Long",
    "java/lang/Double",
];

/// The primitive type that `class` wraps.
#[inline]
pub fn get_wrapped_type(class: &Class) -> Option<FieldType> {
    // Only the boot loader may define these names.
    PRIMITIVES
        .into_iter()
        .zip(WRAPPERS)
        .find_map(|(field_type, name)| (class.name == name.as_bytes()).then_some(field_type))
}

static VALUE_OF: [OnceLock<&Method>; 8] = [const { OnceLock::new() }; 8];

/// The `valueOf` method that boxes a primitive type.
pub fn get_boxing_method(thread: &mut Thread, field_type: FieldType) -> JResult<&'static Method> {
    if let Some(method) = VALUE_OF[field_type as usize].get() {
        return Ok(method);
    }
    let name = WRAPPERS[field_type as usize];
    let wrapper = get_vm().get_boot_loader().load_class(thread, name.as_bytes())?;
    let method = wrapper.require_method(
        thread,
        "valueOf",
        &format!("({})L{name};", field_type.get_descriptor_char() as char),
    )?;
    Ok(VALUE_OF[field_type as usize].get_or_init(|| method))
}

/// The only field of `wrapper`.
///
/// # Safety
/// `wrapper` must be an instance of the wrapper class of `field_type`.
unsafe fn locate_value(wrapper: Ref<'_>, field_type: FieldType) -> Location<'_> {
    let is_subword = matches!(field_type, Boolean | Byte | Char | Short);
    let offset = if is_subword { FIRST_SUBWORD_OFFSET as usize } else { HEADER_SIZE };
    // SAFETY: the field layout puts a class's only field at `offset`.
    unsafe { Location::new(wrapper.get_field_address(offset), field_type) }
}

/// The initialized wrapper class, and the static field with the `valueOf` cache.
fn find_box_cache(field_type: FieldType) -> Option<(&'static Class, Option<&'static Field>)> {
    static BOX_CACHES: [OnceLock<(&Class, Option<&Field>)>; 8] = [const { OnceLock::new() }; 8];
    let find = || {
        let name = WRAPPERS[field_type as usize];
        let find_initialized = |name: &str| {
            get_vm().get_boot_loader().find_loaded_class(name.as_bytes()).filter(|class| class.is_initialized())
        };
        let cache =
            || find_initialized(&format!("{name}${}Cache", &name["java/lang/".len()..]))?.find_field_by_name("cache");
        Some((
            find_initialized(name)?,
            if matches!(field_type, Boolean | Float | Double) { None } else { Some(cache()?) },
        ))
    };
    let cell = BOX_CACHES.get(field_type as usize)?;
    cell.get().copied().or_else(|| find().map(|found| *cell.get_or_init(|| found)))
}

/// The result of `valueOf`, or `None` if that requires Java code or a collection.
pub fn try_box(thread: &Thread, field_type: FieldType, value: Value) -> Option<Ref<'_>> {
    let (class, cache) = find_box_cache(field_type)?;
    let number = if let Value::Int(number) = value { number.into() } else { value.to_rust::<i64>() };
    let index = number.wrapping_add(if field_type == Char { 0 } else { 128 }) as usize;
    if field_type == Boolean {
        return Some(
            class
                .get_fields()
                .iter()
                .find(|field| field.get_name() == [&b"FALSE"[..], b"TRUE"][number as usize & 1])?
                .locate_static(thread)
                .load_reference(),
        );
    }
    if let Some(cached) =
        cache.and_then(|cache| cache.locate_static(thread).load_reference().get_element_slots().get(index))
    {
        return Some(cached.get(thread));
    }
    let wrapper = thread.try_new_object(class)?;
    // SAFETY: `class` is the wrapper class of `field_type`.
    unsafe { locate_value(wrapper, field_type) }.store_value(thread, value);
    Some(wrapper)
}

/// Boxes `value`, whose type is `field_type`. Returns null for `void`.
pub fn to_object(thread: &mut Thread, field_type: FieldType, value: Value) -> JResult<Handle> {
    match value {
        Value::Void | Value::Object(_) => Ok(value.to_rust()),
        _ if let Some(wrapper) = try_box(thread, field_type, value) => Ok(thread.new_handle(wrapper)),
        _ => get_boxing_method(thread, field_type)
            .and_then(|method| thread.call_static(method, &[value]))
            .map(Value::to_rust),
    }
}

/// The value in the wrapper `object`, widened to `to`.
pub fn unbox_value(thread: &Thread, object: Ref, to: FieldType) -> Option<Value> {
    let field_type = get_wrapped_type(Class::from_object(object))?;
    // SAFETY: the class of `object` wraps `field_type`.
    widen_value(unsafe { locate_value(object, field_type) }.load_value(thread), field_type, to)
}

/// Whether `from` converts to `to` by an identity or widening primitive conversion.
pub fn can_widen(from: FieldType, to: FieldType) -> bool {
    from == to
        || matches!(
            (from, to),
            (Byte, Short) | (Byte | Short | Char, Int) | (Byte | Short | Char | Int, Long) | (Float, Double)
        )
        || matches!((from, to), (Byte | Short | Char | Int | Long, Float | Double))
}

pub fn widen_value(value: Value, from: FieldType, to: FieldType) -> Option<Value> {
    can_widen(from, to).then_some(match (value, to) {
        (Value::Int(value), Long) => Value::Long(value.into()),
        (Value::Int(value), Float) => Value::Float(value as f32),
        (Value::Int(value), Double) => Value::Double(value.into()),
        (Value::Long(value), Float) => Value::Float(value as f32),
        (Value::Long(value), Double) => Value::Double(value as f64),
        (Value::Float(value), Double) => Value::Double(value.into()),
        _ => value,
    })
}

/// Converts an argument or array element to the type `to`, or returns `None` on a type mismatch. If `object` is null
/// and `to` is primitive, throws IllegalArgumentException without a message.
pub fn convert_object(thread: &mut Thread, object: Handle, to: &'static Class) -> JResult<Option<Value>> {
    match (to.is_primitive(), object.is_null()) {
        (true, true) => Err(thread.throw_without_message(unstack_runtime::error::ILLEGAL_ARGUMENT)),
        (true, false) => Ok(unbox_value(thread, object.get(thread), to.field_type)),
        (false, is_null) => Ok((is_null || object.get_class().is_subtype_of(to)).then_some(object.into())),
    }
}
