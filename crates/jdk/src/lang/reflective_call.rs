//! Reflective invocation: `Method.invoke` and `Constructor.newInstance`, after Java's access check.

use std::cell::Cell;

use smallvec::SmallVec;
use unstack_classfile::access;
use unstack_config::get_jdk;

use unstack_runtime::{
    Class, Handle, Intrinsic, JResult, Method, Thread, Thrown, Value, error, get_reference, get_vm,
    is_signature_polymorphic,
};

use super::array::TYPE_MISMATCH_MESSAGE;
use super::members::find_reflected_method;
use super::{accessor_frames, get_reflected_method, stack_trace};
use crate::support::{NativeBuilder, boxing, wrap_native};

pub const INVOCATION_TARGET_EXCEPTION: &str = "java/lang/reflect/InvocationTargetException";
const ACCESSOR_FACTORY: &str = "jdk/internal/reflect/MethodHandleAccessorFactory";

type Values = SmallVec<Value, 8>;

pub fn find_builtin(name: &str, method: &'static Method) -> Option<NativeBuilder> {
    let body = match name {
        "invoke0" => wrap_native(invoke_method),
        "newInstance0" => wrap_native(new_instance),
        _ => return None,
    };
    accessor_frames::register_accessor(method);
    Some(body)
}

thread_local! {
    /// Set while the VM calls the JDK to create the accessor that it would use on HotSpot.
    static USES_DEFAULT_ACCESSOR: Cell<bool> = const { Cell::new(false) };
}

/// Makes JDK 21 and later select their native accessors, which match the default ones for valid arguments; see
/// [`report_invalid_arguments`] for invalid ones. They pass the caller of a caller-sensitive method at the wrong index,
/// so such a method keeps the JDK's default accessor.
pub fn find_intrinsic(method: &Method) -> Option<Intrinsic> {
    let is_match = method.get_name() == b"useNativeAccessor" && method.class.is_boot_class(ACCESSOR_FACTORY);
    is_match.then_some(|thread, arguments| {
        // SAFETY: the only parameter of this static method is an `Executable`.
        let method = find_reflected_method(unsafe { arguments.get_reference(thread, 0) })?;
        (!method.is_caller_sensitive() && !USES_DEFAULT_ACCESSOR.get()).then_some(1)
    })
}

fn invoke_method(thread: &mut Thread, reflected: Handle, receiver: Handle, arguments: Handle) -> JResult<Handle> {
    let method = get_reflected_method(thread, reflected)?;
    method.class.initialize_class(thread)?;
    let mut values = Values::new();
    let types = thread.new_handle(get_reference!(reflected.get(thread), parameterTypes));
    let conversion = convert_receiver(thread, method, receiver, &mut values)
        .and_then(|()| convert_arguments(thread, types, arguments, &mut values));
    if conversion.is_err() {
        return report_invalid_arguments(thread, reflected, &[receiver, arguments]);
    }
    let result = match method.is_statically_bound() {
        true if is_signature_polymorphic(method) => {
            let name = unstack_classfile::DisplayUtf8(method.get_name());
            let message = format_args!("MethodHandle.{name} cannot be invoked reflectively");
            Err(thread.throw_new(error::UNSUPPORTED_OPERATION, message))
        }
        true => thread.call_method(method, &values),
        false => thread.call_virtual(method, &values),
    };
    let result = result.map_err(|_| wrap_pending_exception(thread))?;
    boxing::to_object(thread, Class::from_mirror(get_reference!(reflected.get(thread), returnType)).field_type, result)
}

fn new_instance(thread: &mut Thread, reflected: Handle, arguments: Handle) -> JResult<Handle> {
    let constructor = get_reflected_method(thread, reflected)?;
    constructor.class.initialize_class(thread)?;
    let mut values = Values::from([Handle::NULL.into()]);
    let types = thread.new_handle(get_reference!(reflected.get(thread), parameterTypes));
    if convert_arguments(thread, types, arguments, &mut values).is_err() {
        return report_invalid_arguments(thread, reflected, &[arguments]);
    }
    let object = thread.new_instance(constructor.class)?;
    values[0] = object.into();
    thread.call_method(constructor, &values).map_err(|_| wrap_pending_exception(thread))?;
    Ok(object)
}

/// Throws what HotSpot would instead of the pending exception, which is that of a native accessor. If the JDK would
/// have chosen an accessor that uses a method handle, the call is repeated through that one.
#[cold]
fn report_invalid_arguments(thread: &mut Thread, reflected: Handle, arguments: &[Handle]) -> JResult<Handle> {
    let exception = thread.catch_exception();
    let is_constructor = get_reflected_method(thread, reflected)?.is_constructor();
    let Some(accessor) = find_handle_accessor(thread, reflected, is_constructor)? else {
        return Err(thread.throw_object(exception.get(thread)));
    };
    let entry = match is_constructor {
        true => {
            accessor.get_class().require_method(thread, "newInstance", "([Ljava/lang/Object;)Ljava/lang/Object;")?
        }
        false => accessor.get_class().require_method(
            thread,
            "invoke",
            "(Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;",
        )?,
    };
    let values: Values = [&accessor].into_iter().chain(arguments).map(|&handle| handle.into()).collect();
    thread.call_method(entry, &values).map(Value::to_rust).or_else(|_| {
        // Both accessors are in the trace, and HotSpot has one.
        let exception = thread.catch_exception();
        let cause = thread.new_handle(get_reference!(exception.get(thread), cause));
        stack_trace::remove_frame(thread, exception, accessor_frames::is_substitute)?;
        if !cause.is_null() && !cause.is_same_object(exception) {
            stack_trace::remove_frame(thread, cause, accessor_frames::is_substitute)?;
        }
        Err(thread.throw_object(exception.get(thread)))
    })
}

/// The accessor that the JDK would create for `reflected`, if that uses a method handle.
fn find_handle_accessor(thread: &mut Thread, reflected: Handle, is_constructor: bool) -> JResult<Option<Handle>> {
    // The factory is absent from JDK 17, and a property of JDK 21 disables it.
    let Some(factory) = get_vm().get_boot_loader().find_loaded_class(ACCESSOR_FACTORY.as_bytes()) else {
        return Ok(None);
    };
    let (field_name, factory_name) = if is_constructor {
        ("constructorAccessor", "newConstructorAccessor")
    } else {
        ("methodAccessor", "newMethodAccessor")
    };
    let uses_handle = |accessor: Handle| !accessor.is_null() && accessor.get_class().name.ends_with(b"HandleAccessor");
    let field = reflected.get_class().require_field_by_name(thread, field_name)?;
    let mut accessor = thread.new_handle(field.locate_in(reflected.get(thread)).load_reference());
    if !uses_handle(accessor) {
        unstack_runtime::get_class!(thread, "java/lang/invoke/MethodHandleNatives").initialize_class(thread)?;
        let create = factory.get_methods().iter().find(|method| method.get_name() == factory_name.as_bytes());
        let create = create.ok_or_else(|| thread.throw_new(error::NO_SUCH_METHOD, factory_name))?;
        let arguments = [reflected.into(), false.into()];
        let previous = USES_DEFAULT_ACCESSOR.replace(true);
        let result = thread.call_static(create, &arguments[..create.iter_argument_types().count()]);
        USES_DEFAULT_ACCESSOR.set(previous);
        accessor = result?.to_rust();
    }
    Ok(uses_handle(accessor).then(|| {
        field.locate_in(reflected.get(thread)).store_value(thread, accessor.into());
        accessor
    }))
}

fn convert_receiver(thread: &mut Thread, method: &Method, receiver: Handle, values: &mut Values) -> JResult<()> {
    if method.has_any_flag(access::STATIC) {
        return Ok(());
    }
    let class = thread.require_non_null(receiver)?.get_class();
    if !class.is_subtype_of(method.class) {
        return Err(thread.throw_illegal_argument("object is not an instance of declaring class"));
    }
    values.push(receiver.into());
    Ok(())
}

fn convert_arguments(thread: &mut Thread, types: Handle, arguments: Handle, values: &mut Values) -> JResult<()> {
    let (actual, expected) = (if arguments.is_null() { 0 } else { arguments.get_length() }, types.get_length());
    if actual != expected {
        let counts = if get_jdk().version >= 21 { format!(": {actual} expected: {expected}") } else { String::new() };
        return Err(thread.throw_illegal_argument(format_args!("wrong number of arguments{counts}")));
    }
    for index in 0..actual {
        let parameter_type = Class::from_mirror(types.get(thread).load_element(index));
        let value = boxing::convert_object(thread, arguments.load_element(thread, index), parameter_type)?;
        values.push(value.ok_or_else(|| thread.throw_illegal_argument(TYPE_MISMATCH_MESSAGE))?);
    }
    Ok(())
}

fn wrap_pending_exception(thread: &mut Thread) -> Thrown {
    let cause = thread.catch_exception();
    let mut wrap = || {
        let constructor =
            unstack_runtime::get_method!(thread, INVOCATION_TARGET_EXCEPTION, "<init>", "(Ljava/lang/Throwable;)V");
        let wrapper = thread.construct_object(constructor, &[cause.into()])?;
        stack_trace::set_top_frame_bci(thread, wrapper, |accessor| {
            accessor_frames::find_wrapping_bci(accessor, cause.get_class())
        });
        JResult::Ok(wrapper)
    };
    wrap().map_or_else(|thrown| thrown, |wrapper| thread.throw_object(wrapper.get(thread)))
}
