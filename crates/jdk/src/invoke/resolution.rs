//! Resolution of the types and members that method types, method handles and call sites refer to.

use unstack_classfile::{
    self as classfile, DisplayUtf8, MemberRef, ReferenceKind, access, descriptor_to_class_name, get_package_name,
    iter_class_names,
};
use unstack_runtime::{Class, JResult, Method, Thread, Thrown, error, get_vm};

use crate::lang::member_name;

/// Resolves a field `descriptor` to its type, which must be accessible to `caller`.
pub fn resolve_type(thread: &mut Thread, caller: &'static Class, descriptor: &[u8]) -> JResult<&'static Class> {
    let class = caller.load_type(thread, descriptor)?;
    caller.require_access(thread, class).map(|()| class)
}

/// The type of a field `descriptor`, if it is universal: the same accessible class for every loader and module.
fn find_universal_type(thread: &mut Thread, descriptor: &[u8]) -> JResult<Option<&'static Class>> {
    let Some(name) = iter_class_names(descriptor).next() else {
        return get_vm().get_well_known().object.load_type(thread, descriptor).map(Some);
    };
    if !matches!(get_package_name(name), b"java/lang" | b"java/lang/invoke") {
        return Ok(None);
    }
    let class = get_vm().get_boot_loader().find_class(thread, descriptor_to_class_name(descriptor))?;
    Ok(class.filter(|class| class.access & access::PUBLIC != 0))
}

/// Resolves the parameter and return types of a method `descriptor`, which must be accessible to `caller`.
pub fn resolve_descriptor_types(
    thread: &mut Thread,
    caller: &'static Class,
    descriptor: &[u8],
) -> JResult<(Vec<&'static Class>, &'static Class)> {
    // HotSpot calls the loader only from the first non-universal type onward.
    let mut is_universal = true;
    let mut resolve = |descriptor| {
        let universal = if is_universal { find_universal_type(thread, descriptor)? } else { None };
        is_universal = universal.is_some();
        universal.map_or_else(|| resolve_type(thread, caller, descriptor), Ok)
    };
    let parameters = classfile::iter_parameters(descriptor).map(&mut resolve).collect::<JResult<_>>()?;
    Ok((parameters, resolve(classfile::get_return_descriptor(descriptor))?))
}

/// Resolves the member of a MethodHandle constant, which precedes its type (JVMS 5.4.3.5). Returns the class that
/// `member` names, and the method unless it is a field.
pub fn resolve_handle_member(
    thread: &mut Thread,
    caller: &'static Class,
    kind: ReferenceKind,
    member: MemberRef,
) -> JResult<(&'static Class, Option<&'static Method>)> {
    let MemberRef { name, descriptor, .. } = member;
    let referenced_class = caller.resolve_class(thread, member.class_index)?;
    if kind.get_invoke_kind().is_some() && referenced_class.is_interface() != member.is_interface {
        let (name, descriptor) = (DisplayUtf8(name), DisplayUtf8(descriptor));
        let message = format_args!(
            "Inconsistent constant pool data in classfile for class {caller}. Method '{name}{descriptor}'"
        );
        return Err(thread.throw_new(error::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    let lookup_class = member_name::link_lookup_class(thread, referenced_class)?;
    let method = match kind.get_invoke_kind() {
        Some(_) => Some(member_name::resolve_method(thread, Some(caller), kind, lookup_class, name, descriptor)?),
        None => member_name::resolve_field(thread, Some(caller), lookup_class, name, descriptor).map(|_| None)?,
    };
    Ok((referenced_class, method))
}

/// Replaces the pending exception with a new instance of `class` that has it as its cause.
pub fn wrap_pending_exception(thread: &mut Thread, class: &str) -> Thrown {
    let cause = thread.catch_exception();
    let mut create_wrapper = || {
        let class = get_vm().get_boot_loader().load_class(thread, class.as_bytes())?;
        let constructor = class.require_method(thread, "<init>", "(Ljava/lang/Throwable;)V")?;
        thread.construct_object(constructor, &[cause.into()])
    };
    create_wrapper().map_or_else(|thrown| thrown, |wrapper| thread.throw_object(wrapper.get(thread)))
}
