//! Links dynamic constants and call sites: by a direct linker if one applies, or else by an upcall.

use unstack_classfile::{BootstrapMethod, Constant, DynamicRef, FieldType, MemberRef, ReferenceKind};
use unstack_config::get_jdk;
use unstack_heap::RefSlot;
use unstack_runtime::{Class, Handle, JResult, Thread, Thrown, Value, error, get_vm};

use super::call_site::{CallTarget, DynamicCallSite, MAX_CALLER_NAME_LENGTH};
use super::resolution::{resolve_descriptor_types, resolve_handle_member, resolve_type, wrap_pending_exception};
use super::{concat, lambda, records, var_handle};
use crate::lang::{LoaderExt, member_name, new_mirror_array};
use crate::support::boxing;

/// Calls the only method of `MethodHandleNatives` that is named `name`.
fn call_method_handle_natives(thread: &mut Thread, name: &str, arguments: &[Value]) -> JResult<Handle> {
    let natives = unstack_runtime::get_class!(thread, "java/lang/invoke/MethodHandleNatives");
    let method = natives.get_methods().iter().find(|method| method.get_name() == name.as_bytes());
    let method = method.ok_or_else(|| thread.throw_new(error::NO_SUCH_METHOD, name))?;
    thread.call_static(method, arguments).map(Value::to_rust)
}

/// JDK 25 has two classes with an initialization cycle that succeeds in only one order. On HotSpot, linking the first
/// lambda establishes that order; direct linking does not.
pub fn notify_class_initializing(thread: &mut Thread, class: &Class) -> JResult<()> {
    if class.is_boot_class("jdk/internal/constant/PrimitiveClassDescImpl") {
        unstack_runtime::get_class!(thread, "java/lang/constant/ConstantDescs").initialize_class(thread)?;
    }
    Ok(())
}

/// A failure to resolve a dynamic constant or call site always throws an Error (JVMS 5.4.3.6).
fn wrap_bootstrap_failure(thread: &mut Thread, thrown: Thrown) -> Thrown {
    if thread.is_pending_instance_of(error::ERROR) {
        return thrown;
    }
    wrap_pending_exception(thread, "java/lang/BootstrapMethodError")
}

fn resolve_method_type(thread: &mut Thread, caller: &'static Class, descriptor: &[u8]) -> JResult<Handle> {
    let (parameters, return_type) = resolve_descriptor_types(thread, caller, descriptor)?;
    let arguments = [return_type.get_mirror(thread)?.into(), new_mirror_array(thread, &parameters)?.into()];
    call_method_handle_natives(thread, "findMethodHandleType", &arguments)
}

/// A `MethodType` for a method descriptor, a `Class` for a field descriptor. Only a dynamic constant's field
/// descriptor `needs_access`; that of a field's handle does not.
fn resolve_type_object(
    thread: &mut Thread,
    caller: &'static Class,
    descriptor: &[u8],
    needs_access: bool,
) -> JResult<Handle> {
    match descriptor {
        [b'(', ..] => resolve_method_type(thread, caller, descriptor),
        _ if needs_access => resolve_type(thread, caller, descriptor)?.get_mirror(thread),
        _ => caller.load_type(thread, descriptor)?.get_mirror(thread),
    }
}

/// Resolves a MethodType, MethodHandle or Dynamic constant pool entry to an object. Primitives are boxed.
pub fn resolve_constant(thread: &mut Thread, class: &'static Class, index: u16) -> JResult<Handle> {
    // A dynamic constant may reference itself in its static arguments.
    thread.check_stack(0)?;
    match thread.check_format(class.get_constant_pool().get(index))? {
        Constant::MethodType(descriptor) => resolve_method_type(thread, class, descriptor),
        Constant::MethodHandle(kind, index) => {
            let member = thread.check_format(class.get_constant_pool().get_member_ref(index))?;
            resolve_handle_member(thread, class, kind, member)?;
            let arguments = build_member_arguments(thread, class, kind, member)?;
            call_method_handle_natives(thread, "linkMethodHandleConstant", &arguments)
        }
        Constant::Dynamic(dynamic) => build_bootstrap_arguments(thread, class, index, dynamic)
            .and_then(|arguments| call_method_handle_natives(thread, "linkDynamicConstant", &arguments))
            .map_err(|thrown| wrap_bootstrap_failure(thread, thrown)),
        _ => Err(thread.throw_new(error::CLASS_FORMAT, format_args!("Constant {index} of {class} cannot be loaded"))),
    }
}

fn build_member_arguments(
    thread: &mut Thread,
    caller: &'static Class,
    kind: ReferenceKind,
    member: MemberRef,
) -> JResult<Vec<Value>> {
    Ok(vec![
        caller.get_mirror(thread)?.into(),
        Value::Int(kind as i32),
        caller.resolve_class(thread, member.class_index)?.get_mirror(thread)?.into(),
        thread.intern_mutf8(member.name)?.into(),
        resolve_type_object(thread, caller, member.descriptor, false)?.into(),
    ])
}

/// Any loadable constant as an object.
fn resolve_boxed_constant(thread: &mut Thread, class: &'static Class, index: u16) -> JResult<Handle> {
    let (field_type, value) = match thread.check_format(class.get_constant_pool().get(index))? {
        Constant::Int(value) => (FieldType::Int, value.into()),
        Constant::Long(value) => (FieldType::Long, value.into()),
        Constant::Float(value) => (FieldType::Float, value.into()),
        Constant::Double(value) => (FieldType::Double, value.into()),
        Constant::Dynamic(dynamic) if FieldType::from_descriptor(dynamic.descriptor) != FieldType::Reference => {
            let field_type = FieldType::from_descriptor(dynamic.descriptor);
            let address = class.resolve_constant(thread, index)?;
            // SAFETY: a primitive constant resolves to 8 bytes that `class` owns.
            (field_type, Value::from_primitive_bits(field_type, unsafe { address.load() }))
        }
        _ => {
            let address = class.resolve_constant(thread, index)?;
            // SAFETY: any other constant resolves to a root slot, which lives as long as `class`.
            let slot: &RefSlot = unsafe { address.as_ref() };
            return Ok(thread.new_handle(slot.get(thread)));
        }
    };
    boxing::to_object(thread, field_type, value)
}

fn get_bootstrap_method(thread: &mut Thread, class: &Class, site: DynamicRef) -> JResult<BootstrapMethod<'static>> {
    let throw_missing =
        || thread.throw_new(error::CLASS_FORMAT, format_args!("Missing bootstrap method in class file {class}"));
    class.get_bootstrap_methods().get(usize::from(site.bootstrap_index)).copied().ok_or_else(throw_missing)
}

/// The leading arguments of `linkCallSite` and `linkDynamicConstant`.
fn build_bootstrap_arguments(
    thread: &mut Thread,
    class: &'static Class,
    index: u16,
    site: DynamicRef,
) -> JResult<Vec<Value>> {
    let bootstrap = get_bootstrap_method(thread, class, site)?;
    let handle = resolve_boxed_constant(thread, class, bootstrap.method_handle)?;
    let (name, type_object) =
        (thread.intern_mutf8(site.name)?, resolve_type_object(thread, class, site.descriptor, true)?);
    let resolve_argument = |thread: &mut Thread, index| resolve_boxed_constant(thread, class, index);
    let constants =
        thread.new_object_array(get_vm().get_well_known().object, bootstrap.arguments.iter(), resolve_argument)?;
    // A single constant is passed unwrapped, unless it is null or an array, which encode zero or several constants.
    let constants =
        match (constants.get_length(), (constants.get_length() == 1).then(|| constants.load_element(thread, 0))) {
            (0, _) => Handle::NULL,
            (_, Some(single_constant)) if !single_constant.is_null() && !single_constant.get_class().is_array() => {
                single_constant
            }
            _ => constants,
        };
    let mut arguments = [class.get_mirror(thread)?, handle, name, type_object, constants].map(Value::from).to_vec();
    if get_jdk().version == 17 {
        arguments.insert(1, index.into());
    }
    Ok(arguments)
}

type Linker = fn(&mut Thread, &DynamicCallSite) -> JResult<Option<CallTarget>>;

/// The direct linker that replaces the JDK's `bootstrap` method.
fn find_linker(bootstrap: MemberRef) -> Option<Linker> {
    let text = |bytes| str::from_utf8(bytes).ok();
    let descriptor = text(bootstrap.descriptor)?.replace("java/lang/invoke/", "").replace("java/lang/", "");
    let rest = descriptor.strip_prefix("(LMethodHandles$Lookup;LString;").filter(|_| !bootstrap.is_interface)?;
    Some(match (text(bootstrap.class_name)?.strip_prefix("java/lang/")?, text(bootstrap.name)?, rest) {
        (
            "invoke/LambdaMetafactory",
            "metafactory",
            "LMethodType;LMethodType;LMethodHandle;LMethodType;)LCallSite;",
        )
        | ("invoke/LambdaMetafactory", "altMetafactory", "LMethodType;[LObject;)LCallSite;") => lambda::link_lambda,
        ("invoke/StringConcatFactory", "makeConcat", "LMethodType;)LCallSite;")
        | ("invoke/StringConcatFactory", "makeConcatWithConstants", "LMethodType;LString;[LObject;)LCallSite;") => {
            concat::link_concat
        }
        ("runtime/ObjectMethods", "bootstrap", "LTypeDescriptor;LClass;LString;[LMethodHandle;)LObject;") => {
            records::link_object_method
        }
        ("runtime/SwitchBootstraps", "typeSwitch", "LMethodType;[LObject;)LCallSite;") => records::link_type_switch,
        _ => return None,
    })
}

fn link_directly(thread: &mut Thread, caller: &'static Class, index: u16) -> JResult<Option<CallTarget>> {
    match (DynamicCallSite::from_pool_index(caller, index), caller.get_constant_pool().get_member_ref(index)) {
        _ if caller.name.len() > MAX_CALLER_NAME_LENGTH => Ok(None),
        (Some(site), _) if let Some(link) = find_linker(site.bootstrap) => {
            // A built-in loader returns the bootstrap method's class without running application code.
            if !caller.loader.is_builtin(thread) {
                caller.resolve_class(thread, site.bootstrap.class_index)?;
            }
            link(thread, &site)
        }
        (_, Ok(call)) if call.class_name == b"java/lang/invoke/VarHandle" && !caller.is_vm_generated() => {
            var_handle::link_var_handle(thread, caller, call)
        }
        _ => Ok(None),
    }
}

/// Links an `invokedynamic`, or a call of a signature-polymorphic method, to a static method and its appendix.
pub fn link_call(thread: &mut Thread, caller: &'static Class, index: u16) -> JResult<CallTarget> {
    let is_dynamic = caller.get_constant_pool().get_dynamic_ref(index).is_ok();
    link_directly(thread, caller, index)
        .and_then(|link| link.map_or_else(|| link_by_upcall(thread, caller, index), Ok))
        .map_err(|thrown| if is_dynamic { wrap_bootstrap_failure(thread, thrown) } else { thrown })
}

fn link_by_upcall(thread: &mut Thread, caller: &'static Class, index: u16) -> JResult<CallTarget> {
    let (linker, mut arguments) = match caller.get_constant_pool().get_dynamic_ref(index) {
        Ok(site) => ("linkCallSite", build_bootstrap_arguments(thread, caller, index, site)?),
        Err(_) => {
            let member = thread.check_format(caller.get_constant_pool().get_member_ref(index))?;
            let mut arguments = build_member_arguments(thread, caller, ReferenceKind::InvokeVirtual, member)?;
            arguments[2] = caller.resolve_method(thread, index)?.class.get_mirror(thread)?.into();
            ("linkMethod", arguments)
        }
    };
    let appendix = thread.new_tuple(&[Handle::NULL])?;
    arguments.push(appendix.into());
    let name = call_method_handle_natives(thread, linker, &arguments)?;
    let method = member_name::find_target_method(thread, name).expect("the upcall returns a resolved method");
    Ok((method, appendix.load_element(thread, 0)))
}
