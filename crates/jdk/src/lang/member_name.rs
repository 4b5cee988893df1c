//! `MemberName` resolution, which binds a method handle to a field or method. The injected `vmTarget` holds the
//! field's offset or the method's id, and `clazz` keeps the member's class reachable.

use unstack_classfile::ReferenceKind::{self, *};
use unstack_classfile::{DisplayUtf8, access};
use unstack_config::get_jdk;
use unstack_heap::Ref;
use unstack_runtime::{
    Class, Field, Handle, JResult, JavaString, Method, Thread, error, get_reference, get_vm, is_signature_polymorphic,
    locate_field, set_fields,
};

use super::members::{FIELD_FLAGS, METHOD_FLAGS, get_reflected_field, get_reflected_method};
use crate::support::{NativeBuilder, boxing, wrap_native};

/// The `MemberName.flags` bits above the modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const HIDDEN: i32 = 1 << 22;
const KIND_SHIFT: u32 = 24;

pub(super) const RESOLVED_METHOD_NAME: &str = "java/lang/invoke/ResolvedMethodName";

/// The mode of `publicLookup`, which has no loader to constrain.
const UNCONDITIONAL: i32 = 0x20;

pub fn find_builtin(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "clearCallSiteContext" => wrap_native(|_: &mut Thread| Ok(())),
        // With no constants to report, the JDK's check of them passes.
        "getNamedCon" => wrap_native(|_: &mut Thread| Ok(0)),
        "init" => wrap_native(init_from_reflection),
        "expand" => wrap_native(expand_member_name),
        "resolve" => {
            wrap_native(|thread: &mut Thread, name: Handle, caller: Handle, mode: i32, is_speculative: bool| {
                let caller = (!caller.is_null() && mode & UNCONDITIONAL == 0).then(|| caller.get_mirrored_class());
                match resolve_member_name(thread, name, caller, is_speculative) {
                    Err(_) if is_speculative => {
                        thread.catch_exception();
                        Ok(Handle::NULL)
                    }
                    result => result,
                }
            })
        }
        "objectFieldOffset" | "staticFieldOffset" => {
            wrap_native(|thread: &mut Thread, name: Handle| Ok(i64::from(get_vm_target(thread, name))))
        }
        "staticFieldBase" => wrap_native(|thread: &mut Thread, name: Handle| {
            Ok(thread.new_handle(get_declaring_class(thread, name).holder))
        }),
        "getMemberVMInfo" => wrap_native(|thread: &mut Thread, name: Handle| {
            let (index, target) = match get_reference_kind(thread, name) {
                Some(GetField | GetStatic | PutField | PutStatic) => {
                    (get_vm_target(thread, name).into(), get_declaring_class(thread, name).get_mirror(thread)?)
                }
                Some(InvokeVirtual | InvokeInterface) => (get_vm_target(thread, name).into(), name),
                _ => (-1i64, name),
            };
            let index = boxing::to_object(thread, unstack_classfile::FieldType::Long, index.into())?;
            thread.new_tuple(&[index, target])
        }),
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => {
            wrap_native(|thread: &mut Thread, site: Handle, new_target: Handle| {
                set_fields!(thread, site, { target: new_target });
                std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
                Ok(())
            })
        }
        _ => return None,
    })
}

fn get_flags(thread: &Thread, name: Handle) -> i32 {
    locate_field!(name.get(thread), flags).load()
}

fn get_reference_kind(thread: &Thread, name: Handle) -> Option<ReferenceKind> {
    ReferenceKind::from_repr((get_flags(thread, name) >> KIND_SHIFT) as u8 & 15)
}

fn get_vm_target(thread: &Thread, name: Handle) -> u32 {
    locate_field!(name.get(thread), vmTarget).load()
}

/// The method to which the `MemberName` `name` is bound, or `None` if it is unbound or represents a field.
pub fn find_target_method(thread: &Thread, name: Handle) -> Option<&'static Method> {
    // SAFETY: `bind_method` and `bind_field` write `vmTarget` together with `IS_FIELD`, which `MemberName` preserves.
    (get_flags(thread, name) & IS_FIELD == 0).then(|| unsafe { decode_method(get_vm_target(thread, name)) })?
}

/// The method of a `ResolvedMethodName`.
pub(super) fn find_resolved_method(name: Ref) -> Option<&'static Method> {
    assert!(Class::from_object(name).is_boot_class(RESOLVED_METHOD_NAME));
    // SAFETY: in this class, `vmTarget` only ever holds a method id.
    unsafe { decode_method(locate_field!(name, vmTarget).load()) }
}

/// Only the VM writes the injected `vmTarget`, and it stores the class's mirror beside it to keep the method loaded.
///
/// # Safety
/// `vm_target` must be the value of that field in an object that is not bound to a field.
unsafe fn decode_method(vm_target: u32) -> Option<&'static Method> {
    // SAFETY: guaranteed by the caller.
    (vm_target != 0).then(|| unsafe { Method::from_id(vm_target) })
}

fn get_declaring_class(thread: &Thread, name: Handle) -> &'static Class {
    Class::from_mirror(get_reference!(name.get(thread), clazz))
}

/// The modifiers of `method`, and the flags derived from its annotations.
pub fn get_method_flags(method: &Method) -> i32 {
    let modifiers = METHOD_FLAGS & if method.is_method_handle_intrinsic() { !access::VARARGS } else { !0 };
    i32::from(method.member.access & modifiers)
        | if method.is_caller_sensitive() { CALLER_SENSITIVE } else { 0 }
        | if get_jdk().version >= 25 && method.is_hidden() { HIDDEN } else { 0 }
}

/// Binds `name` to `method` as a member of its declaring class.
pub fn bind_declared_method(thread: &mut Thread, name: Handle, method: &'static Method) -> JResult<()> {
    bind_method(thread, name, method, method.class, method.is_statically_bound())
}

/// Binds `name` to a `method` that was looked up in `referenced_class`.
fn bind_method(
    thread: &mut Thread,
    name: Handle,
    method: &'static Method,
    referenced_class: &'static Class,
    is_direct: bool,
) -> JResult<()> {
    let (kind, class) = match method.class.is_interface() {
        _ if method.has_any_flag(access::STATIC) => (InvokeStatic, method.class),
        _ if is_direct => (InvokeSpecial, method.class),
        true if referenced_class.is_interface() => (InvokeInterface, method.class),
        true => (InvokeVirtual, referenced_class),
        false => (InvokeVirtual, method.class),
    };
    let kind_flag = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    set_fields!(thread, name, {
        clazz: class.get_mirror(thread)?,
        flags: get_method_flags(method) | kind_flag | (kind as i32) << KIND_SHIFT,
        vmTarget: if kind == InvokeVirtual { method.get_virtual_alias() } else { method }.get_id(),
    });
    Ok(())
}

fn bind_field(thread: &mut Thread, name: Handle, field: &'static Field, is_setter: bool) -> JResult<()> {
    let kind = [[GetField, GetStatic], [PutField, PutStatic]][usize::from(is_setter)]
        [usize::from(field.has_any_flag(access::STATIC))];
    let trusted_flag = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    set_fields!(thread, name, {
        clazz: field.class.get_mirror(thread)?,
        flags: i32::from(field.member.access & FIELD_FLAGS) | IS_FIELD | trusted_flag | (kind as i32) << KIND_SHIFT,
        vmTarget: field.get_offset() as u32,
    });
    Ok(())
}

fn init_from_reflection(thread: &mut Thread, name: Handle, member: Handle) -> JResult<()> {
    if thread.require_non_null(member)?.get_class().is_boot_class("java/lang/reflect/Field") {
        let field = get_reflected_field(thread, member)?;
        return bind_field(thread, name, field, false);
    }
    // Java creates its own `MemberName` for a signature-polymorphic method if `name` stays unbound.
    let method = get_reflected_method(thread, member)?;
    if is_signature_polymorphic(method) { Ok(()) } else { bind_declared_method(thread, name, method) }
}

/// Sets the class, name and type of a resolved `MemberName` where they are null.
fn expand_member_name(thread: &mut Thread, name: Handle) -> JResult<()> {
    let throw_unresolved = |thread: &mut Thread| thread.throw_new(error::INTERNAL, "nothing to expand");
    let (class, member) = match (find_target_method(thread, name), get_vm_target(thread, name)) {
        (Some(method), _) => (method.class, method.member),
        (None, 0) => return Err(throw_unresolved(thread)),
        (None, offset) => {
            let class = thread.get_mirrored_class(thread.new_handle(get_reference!(name.get(thread), clazz)))?;
            let is_static = get_flags(thread, name) as u16 & access::STATIC != 0;
            let is_match = |field: &&Field| {
                field.get_offset() == offset as usize && field.has_any_flag(access::STATIC) == is_static
            };
            (class, class.get_fields().iter().find(is_match).ok_or_else(|| throw_unresolved(thread))?.member)
        }
    };
    if get_reference!(name.get(thread), clazz).is_null() {
        set_fields!(thread, name, { clazz: class.get_mirror(thread)? });
    }
    if get_reference!(name.get(thread), name).is_null() {
        set_fields!(thread, name, { name: thread.intern_mutf8(member.name)? });
    }
    if get_reference!(name.get(thread), r#type).is_null() {
        set_fields!(thread, name, { r#type: thread.new_string_mutf8(member.descriptor)? });
    }
    Ok(())
}

/// The descriptor of a `MethodType`, a `Class` or a `String`.
fn get_descriptor(thread: &Thread, object: Ref) -> Vec<u8> {
    let well_known = get_vm().get_well_known();
    match Class::from_object(object) {
        class if class == well_known.class => Class::from_mirror(object).get_descriptor(),
        class if class == well_known.string => JavaString::from_object(object).to_mutf8(),
        _ => {
            let mut descriptor = b"(".to_vec();
            for slot in get_reference!(object, ptypes).get_element_slots() {
                descriptor.extend(get_descriptor(thread, slot.get(thread)));
            }
            [&descriptor[..], b")", &get_descriptor(thread, get_reference!(object, rtype))].concat()
        }
    }
}

fn resolve_member_name(
    thread: &mut Thread,
    name: Handle,
    caller: Option<&'static Class>,
    is_speculative: bool,
) -> JResult<Handle> {
    if get_vm_target(thread, name) != 0 {
        return Ok(name);
    }
    let (class, simple_name, member_type) = (
        get_reference!(name.get(thread), clazz),
        get_reference!(name.get(thread), name),
        get_reference!(name.get(thread), r#type),
    );
    let Some(kind) =
        get_reference_kind(thread, name).filter(|_| ![class, simple_name, member_type].contains(&Ref::NULL))
    else {
        return Err(thread.throw_new(error::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let (simple_name, descriptor) =
        (JavaString::from_object(simple_name).to_mutf8(), get_descriptor(thread, member_type));
    let referenced_class = link_lookup_class(thread, Class::from_mirror(class))?;
    if kind.get_invoke_kind().is_none() {
        let field = resolve_field(thread, caller, referenced_class, &simple_name, &descriptor)?;
        return bind_field(thread, name, field, matches!(kind, PutField | PutStatic)).map(|()| name);
    }

    // The JDK frequently probes for pregenerated lambda forms, so a miss must not create an exception.
    if is_speculative && referenced_class.lookup_method(&simple_name, &descriptor).is_none() {
        return Ok(Handle::NULL);
    }
    let method = resolve_method(thread, caller, kind, referenced_class, &simple_name, &descriptor)?;
    if is_signature_polymorphic(method) && !method.is_method_handle_intrinsic() {
        return Err(
            thread.throw_new(error::NO_SUCH_METHOD, format_args!("{referenced_class}.{}", DisplayUtf8(&simple_name)))
        );
    }
    bind_method(thread, name, method, referenced_class, kind == InvokeSpecial || method.is_statically_bound())
        .map(|()| name)
}

/// Links and returns the class in which a handle's member is looked up. An array has the members of `Object`.
pub fn link_lookup_class(thread: &mut Thread, referenced_class: &'static Class) -> JResult<&'static Class> {
    let lookup_class = if referenced_class.is_array() { get_vm().get_well_known().object } else { referenced_class };
    lookup_class.link_class(thread).map(|()| lookup_class)
}

/// Resolves the field of a method handle. Java performs the access check.
pub fn resolve_field(
    thread: &mut Thread,
    caller: Option<&'static Class>,
    referenced_class: &'static Class,
    name: &[u8],
    descriptor: &[u8],
) -> JResult<&'static Field> {
    let field = referenced_class.require_field(thread, name, descriptor)?;
    let context = format_args!("resolving field {}.{}", field.class, DisplayUtf8(name));
    caller
        .map_or(Ok(()), |caller| caller.check_loader_constraints(thread, field.class, descriptor, &context))
        .map(|()| field)
}

/// Resolves the method of a handle of `kind`, without selection by a receiver.
pub fn resolve_method(
    thread: &mut Thread,
    caller: Option<&'static Class>,
    kind: ReferenceKind,
    referenced_class: &'static Class,
    name: &[u8],
    descriptor: &[u8],
) -> JResult<&'static Method> {
    let mut throw_incompatible =
        |message: std::fmt::Arguments| Err(thread.throw_new(error::INCOMPATIBLE_CLASS_CHANGE, message));
    match (kind, referenced_class.is_interface()) {
        (InvokeVirtual, true) => {
            return throw_incompatible(format_args!("Found interface {referenced_class}, but class was expected"));
        }
        (InvokeInterface, false) => {
            return throw_incompatible(format_args!("Found class {referenced_class}, but interface was expected"));
        }
        _ => {}
    }
    let method = referenced_class.find_method(thread, caller, name, descriptor)?;
    let Some(invocation) = kind.get_invoke_kind().filter(|_| !name.starts_with(b"<") || method.is_constructor()) else {
        return Err(thread.throw_new(error::NO_SUCH_METHOD, format_args!("{referenced_class}.{}", DisplayUtf8(name))));
    };
    method.check_invocation(invocation).map_err(|error_descriptor| thread.throw_error(error_descriptor))?;
    if kind != InvokeSpecial || method.is_constructor() || is_signature_polymorphic(method) {
        return Ok(method);
    }
    let target = caller
        .unwrap_or(referenced_class)
        .select_special_method(referenced_class, method)
        .map_err(|error_descriptor| thread.throw_error(error_descriptor))?;
    target.constrain_selection(thread, method).map(|()| target)
}
