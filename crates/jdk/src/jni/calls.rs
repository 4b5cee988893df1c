//! JNI upcalls from native code to Java. Each kind has a variadic form, a `va_list` form and a `jvalue` array form.

use std::ffi::VaList;

use smallvec::SmallVec;
use unstack_classfile::{self as classfile, FieldType};
use unstack_heap::Address;
use unstack_runtime::{Handle, Method, Value, error};

use super::abi::AnyScalar;
use super::env::{EnvToken, from_word};

/// The representation in which native code passes the arguments of a call.
pub trait ArgumentSource {
    /// Returns the next argument as a word for [`from_word`].
    ///
    /// # Safety
    /// There must be a next argument, of `field_type`.
    unsafe fn read_argument(&mut self, field_type: FieldType) -> u64;
}

impl ArgumentSource for VaList<'_> {
    unsafe fn read_argument(&mut self, field_type: FieldType) -> u64 {
        // SAFETY: the argument has `field_type`, after C's default promotions.
        unsafe {
            match field_type {
                FieldType::Float => (self.next_arg::<f64>() as f32).to_bits().into(),
                FieldType::Double => self.next_arg::<f64>().to_bits(),
                FieldType::Long | FieldType::Reference => self.next_arg::<u64>(),
                _ => self.next_arg::<i32>() as u64,
            }
        }
    }
}

/// An array of `jvalue`.
impl ArgumentSource for Address {
    unsafe fn read_argument(&mut self, _: FieldType) -> u64 {
        // SAFETY: the array has another element.
        let bits = unsafe { self.load() };
        *self = self.add_offset(8);
        bits
    }
}

/// # Safety
/// `source` must hold a valid argument for each parameter of `method`.
unsafe fn collect_arguments(
    receiver: Option<Handle>,
    method: &Method,
    mut source: impl ArgumentSource,
) -> SmallVec<Value, 8> {
    let parameter_types = classfile::iter_parameters(method.get_descriptor()).map(FieldType::from_descriptor);
    // SAFETY: guaranteed by the caller.
    let arguments =
        parameter_types.map(|field_type| unsafe { from_word(field_type, source.read_argument(field_type)) });
    receiver.map(Value::from).into_iter().chain(arguments).collect()
}

/// # Safety
/// `this` must be null or an instance of the class of `method`, and `source` must match its parameters.
pub unsafe extern "C" fn call_virtual<S: ArgumentSource>(
    env: EnvToken,
    this: Handle,
    method: &'static Method,
    source: S,
) -> AnyScalar {
    env.run_for_value(|thread| {
        let this = thread.require_non_null(this)?;
        // SAFETY: guaranteed by the caller.
        let arguments = unsafe { collect_arguments(Some(this), method, source) };
        if method.is_statically_bound() {
            thread.call_method(method, &arguments)
        } else {
            thread.call_virtual(method, &arguments)
        }
    })
}

/// # Safety
/// As for [`call_virtual`].
pub unsafe extern "C" fn call_nonvirtual<S: ArgumentSource>(
    env: EnvToken,
    this: Handle,
    _: Handle,
    method: &'static Method,
    source: S,
) -> AnyScalar {
    env.run_for_value(|thread| {
        if method.has_any_flag(classfile::access::ABSTRACT) {
            return Err(thread.throw_new(error::ABSTRACT_METHOD, method));
        }
        let this = thread.require_non_null(this)?;
        // SAFETY: guaranteed by the caller.
        let arguments = unsafe { collect_arguments(Some(this), method, source) };
        thread.call_method(method, &arguments)
    })
}

/// # Safety
/// `method` must be static, and `source` must match its parameters.
pub unsafe extern "C" fn call_static<S: ArgumentSource>(
    env: EnvToken,
    _: Handle,
    method: &'static Method,
    source: S,
) -> AnyScalar {
    env.run_for_value(|thread| {
        // SAFETY: guaranteed by the caller.
        let arguments = unsafe { collect_arguments(None, method, source) };
        thread.call_static(method, &arguments)
    })
}

/// # Safety
/// `constructor` must belong to `class` or a superclass, and `source` must match its parameters.
pub unsafe extern "C" fn new_object<S: ArgumentSource>(
    env: EnvToken,
    class: Handle,
    constructor: &'static Method,
    source: S,
) -> Handle {
    env.run_for_local_ref(|thread| {
        let class = thread.get_mirrored_class(class)?;
        let object = thread.new_instance(class)?;
        // SAFETY: guaranteed by the caller.
        let arguments = unsafe { collect_arguments(Some(object), constructor, source) };
        thread.call_method(constructor, &arguments).map(|_| object)
    })
}

/// Defines the variadic form of a call, which passes its arguments to `$target` as a `va_list`.
macro_rules! define_variadic {
    ($name:ident => $target:ident($($parameter:ident: $type:ty),*) -> $result:ty) => {
        /// # Safety
        /// As for the `va_list` form.
        pub unsafe extern "C" fn $name($($parameter: $type,)* method: &'static Method, arguments: ...) -> $result {
            // SAFETY: guaranteed by the caller.
            unsafe { $target($($parameter,)* method, arguments) }
        }
    };
}

define_variadic!(call_virtual_variadic => call_virtual(env: EnvToken, this: Handle) -> AnyScalar);
define_variadic!(call_nonvirtual_variadic => call_nonvirtual(env: EnvToken, this: Handle, class: Handle) -> AnyScalar);
define_variadic!(call_static_variadic => call_static(env: EnvToken, class: Handle) -> AnyScalar);
define_variadic!(new_object_variadic => new_object(env: EnvToken, class: Handle) -> Handle);
