//! Intrinsics for `Object`, `Class`, `Reference` and `Field`.

use std::sync::atomic::{Ordering, fence};

use unstack_classfile::{FieldType, access};
use unstack_heap::{Ref, RefSlot};
use unstack_runtime::{Class, Location, Thread, Value, get_reference, locate_field, locate_field_unchecked};

use super::adapter::{Object, TypedIntrinsic, define_instance_type, make_intrinsic};
use crate::lang::{find_reflected_field, is_cloneable};
use crate::support::boxing;

pub fn find_object_intrinsic(name: &str) -> Option<TypedIntrinsic> {
    Some(match name {
        "hashCode" => make_intrinsic!(get_identity_hash),
        "getClass" => make_intrinsic!(|thread: &Thread, Object(this): Object| get_existing_mirror(
            thread,
            Class::from_object(this)
        )),
        "clone" => make_intrinsic!(|thread: &Thread, Object(this): Object| {
            let class = Some(Class::from_object(this)).filter(|&class| is_cloneable(class) && !class.has_finalizer);
            class.and_then(|_| thread.try_clone_object(this))
        }),
        _ => return None,
    })
}

pub fn get_identity_hash(thread: &Thread, object: Ref) -> i32 {
    if object.is_null() {
        0
    } else {
        Thread::get_assigned_hash(object).unwrap_or_else(|| thread.get_identity_hash(object))
    }
}

/// Returns the mirror of `class`, if it is already allocated.
fn get_existing_mirror<'t>(thread: &'t Thread, class: &Class) -> Option<Ref<'t>> {
    Some(class.get_mirror_slot().get(thread)).filter(|mirror| !mirror.is_null())
}

/// The native methods and the hottest bytecode methods of `Class` and `Reflection`.
pub fn find_class_intrinsic(name: &str) -> Option<TypedIntrinsic> {
    Some(match name {
        "isInstance" => make_intrinsic!(|class: &'static Class, object: Ref| {
            !object.is_null() && Class::from_object(object).is_subtype_of(class)
        }),
        "cast" => make_intrinsic!(|class: &'static Class, object: Ref| {
            (object.is_null() || Class::from_object(object).is_subtype_of(class)).then_some(object)
        }),
        "isAssignableFrom" => {
            make_intrinsic!(|class: &'static Class, other: &'static Class| other.is_subtype_of(class))
        }
        "isInterface" => make_intrinsic!(|class: &'static Class| class.is_interface()),
        "isArray" => make_intrinsic!(|class: &'static Class| class.is_array()),
        "isPrimitive" => make_intrinsic!(|class: &'static Class| class.is_primitive()),
        "isHidden" => make_intrinsic!(|class: &'static Class| class.is_hidden),
        "getModifiers" => make_intrinsic!(|class: &'static Class| class.get_modifiers()),
        "getSuperclass" => make_intrinsic!(|thread: &Thread, class: &'static Class| {
            class
                .superclass
                .filter(|_| !class.is_interface())
                .map_or(Some(Ref::NULL), |superclass| get_existing_mirror(thread, superclass))
        }),
        "getClassAccessFlags" | "getClassAccessFlagsRaw0" => {
            make_intrinsic!(|class: &'static Class| class.access & 0x7FFF)
        }
        _ => return None,
    })
}

define_instance_type!(Reference: "java/lang/ref/Reference" | "java/lang/ref/PhantomReference");

impl<'t> Reference<'t> {
    #[inline(always)]
    fn get_referent_slot(self) -> &'t RefSlot {
        // SAFETY: `Reference` declares the field `referent`.
        unsafe { locate_field_unchecked!(self.0, referent) }.as_slot()
    }
}

/// `Reference` and `PhantomReference`.
pub fn find_reference_intrinsic(name: &str) -> Option<TypedIntrinsic> {
    Some(match name {
        "refersTo0" => make_intrinsic!(|this: Reference, object: Ref| this.get_referent_slot().contains(object)),
        "clear0" => make_intrinsic!(|this: Reference| this.get_referent_slot().clear()),
        _ => return None,
    })
}

/// `Field`'s accessors, when no caller access check is needed. On JDK 25 they avoid creating method handles.
pub fn find_field_intrinsic(name: &str) -> Option<TypedIntrinsic> {
    fn get_as_object<'t>(thread: &'t Thread, this: Object, object: Ref<'t>) -> Option<Ref<'t>> {
        match locate_accessible_field(thread, this, object, false)? {
            (location, FieldType::Reference) => {
                let value = location.load_reference();
                // The field may be volatile.
                fence(Ordering::Acquire);
                Some(value)
            }
            (location, field_type) => boxing::try_box(thread, field_type, location.load_value(thread)),
        }
    }
    fn get_as_primitive<const TYPE_TAG: u8>(thread: &Thread, this: Object, object: Ref) -> Option<u64> {
        let (location, field_type) = locate_accessible_field(thread, this, object, false)?;
        let value = (field_type != FieldType::Reference).then(|| location.load_value(thread))?;
        boxing::widen_value(value, field_type, FieldType::from_byte(TYPE_TAG)?).map(Value::to_bits)
    }
    fn set_from_object(thread: &Thread, this: Object, object: Ref, value: Ref) -> Option<()> {
        let (location, field_type) = locate_accessible_field(thread, this, object, true)?;
        if field_type != FieldType::Reference {
            let value = boxing::unbox_value(thread, Object::from_ref(value)?.0, field_type);
            return value.map(|value| location.store_value(thread, value));
        }
        let is_assignable = value.is_null()
            || Class::from_object(value).is_subtype_of(Class::from_mirror(get_reference!(this.0, r#type)));
        is_assignable.then(|| thread.mutator.store_reference(location.as_slot(), value))
    }
    fn set_from_primitive<const TYPE_TAG: u8>(thread: &Thread, this: Object, object: Ref, bits: u64) -> Option<()> {
        let (location, field_type) = locate_accessible_field(thread, this, object, true)?;
        let source_type = FieldType::from_byte(TYPE_TAG)?;
        let value = boxing::widen_value(Value::from_primitive_bits(source_type, bits), source_type, field_type);
        value.map(|value| location.store_value(thread, value))
    }
    Some(match name {
        "get" => make_intrinsic!(get_as_object),
        "getBoolean" => make_intrinsic!(get_as_primitive::<b'Z'>),
        "getInt" => make_intrinsic!(get_as_primitive::<b'I'>),
        "getLong" => make_intrinsic!(get_as_primitive::<b'J'>),
        "getDouble" => make_intrinsic!(get_as_primitive::<b'D'>),
        "set" => make_intrinsic!(set_from_object),
        "setBoolean" => make_intrinsic!(set_from_primitive::<b'Z'>),
        "setInt" => make_intrinsic!(set_from_primitive::<b'I'>),
        "setLong" => make_intrinsic!(set_from_primitive::<b'J'>),
        "setDouble" => make_intrinsic!(set_from_primitive::<b'D'>),
        _ => return None,
    })
}

/// Returns the location and type of a field, if `setAccessible` was called or every class has access to it.
#[inline(always)]
fn locate_accessible_field<'t>(
    thread: &'t Thread,
    Object(reflected_field): Object,
    object: Ref<'t>,
    is_write: bool,
) -> Option<(Location<'t>, FieldType)> {
    let Object(declaring_class) = Object::from_ref(get_reference!(reflected_field, clazz))?;
    let (field, has_override) =
        (find_reflected_field(reflected_field)?, locate_field!(reflected_field, r#override).load::<u8>() != 0);
    let is_public = || {
        let module = Object::from_ref(get_reference!(declaring_class, module));
        field.has_any_flag(access::PUBLIC)
            && field.class.access & access::PUBLIC != 0
            && module.is_some_and(|module| get_reference!(module.0, name).is_null())
    };
    let is_read_only = if has_override { field.is_trusted_final() } else { field.has_any_flag(access::FINAL) };
    if !(has_override || is_public()) || (is_write && (is_read_only || field.has_any_flag(access::VOLATILE))) {
        return None;
    }
    let location = match field.has_any_flag(access::STATIC) {
        true => field.class.is_initialized().then(|| field.locate_static(thread)),
        false => {
            Class::from_object(Object::from_ref(object)?.0).is_subtype_of(field.class).then(|| field.locate_in(object))
        }
    };
    Some((location?, field.field_type))
}
