//! Native method adapters: wrap a typed Rust function as the implementation of a native method.

use unstack_classfile::FieldType;
use unstack_runtime::{Arguments, FromValue, JResult, Method, NativeFunction, Thread, Thrown, Value, error};

/// Builds the implementation of the native method that it is given.
pub type NativeBuilder = Box<dyn FnOnce(&'static Method) -> NativeFunction>;

/// A function that takes the thread, then the method's leading arguments, the receiver first.
pub trait Builtin<Parameters>: Send + Sync + 'static {
    /// # Safety
    /// Each bit of `reference_mask` must be set only if the argument with its index is a reference.
    unsafe fn call_body(&self, thread: &mut Thread, arguments: Arguments, reference_mask: u16) -> JResult<Value>;
}

/// A native's parameters vary between JDK releases, so a reference that the method does not have reads as null.
///
/// # Safety
/// As for [`Builtin::call_body`].
#[inline]
unsafe fn read_argument<T: FromValue>(thread: &Thread, arguments: Arguments, reference_mask: u16, index: usize) -> T {
    match T::IS_REFERENCE && reference_mask >> index & 1 == 0 {
        true => Value::Void.to_rust(),
        // SAFETY: guaranteed by the caller.
        false => unsafe { arguments.get(thread, index) },
    }
}

macro_rules! impl_builtin_for_arities {
    () => {};
    ($($parameter:ident $index:literal)* ; $($next:ident $next_index:literal $($rest:tt)*)?) => {
        impl<Body, Output, $($parameter: FromValue),*> Builtin<($($parameter,)*)> for Body
        where
            Body: Fn(&mut Thread, $($parameter),*) -> JResult<Output> + Send + Sync + 'static,
            Output: Into<Value>,
        {
            #[inline]
            unsafe fn call_body(&self, thread: &mut Thread, _arguments: Arguments, _mask: u16) -> JResult<Value> {
                // SAFETY: guaranteed by the caller.
                self(thread, $(unsafe { read_argument::<$parameter>(thread, _arguments, _mask, $index) }),*).map(Into::into)
            }
        }
        impl_builtin_for_arities!(@next [$($parameter $index)*] $($next $next_index $($rest)*)?);
    };
    (@next [$($done:tt)*]) => {};
    (@next [$($done:tt)*] $next:ident $index:literal $($rest:tt)*) => {
        impl_builtin_for_arities!($($done)* $next $index ; $($rest)*);
    };
}

impl_builtin_for_arities!(; A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9);

/// Wraps `body`, as in `wrap_native(|thread: &mut Thread, this: Handle| this.get_class().get_mirror(thread))`.
pub fn wrap_native<Parameters>(body: impl Builtin<Parameters>) -> NativeBuilder {
    Box::new(move |method| {
        let types = method.iter_argument_types().zip(0..u16::BITS);
        let reference_mask =
            types.map(|(field_type, index)| u16::from(field_type == FieldType::Reference) << index).sum();
        // SAFETY: the mask is that of `method`, for whose calls the runtime uses the result.
        Box::new(move |thread, arguments| unsafe { body.call_body(thread, arguments, reference_mask) })
    })
}

/// Wraps a `body` that decodes its own arguments.
pub fn wrap_untyped_native(
    body: impl Fn(&mut Thread, Arguments) -> JResult<Value> + Send + Sync + 'static,
) -> NativeBuilder {
    Box::new(|_| Box::new(body))
}

/// Throws `UnsupportedOperationException` for the feature `name`.
pub fn throw_unsupported(thread: &mut Thread, name: &str) -> Thrown {
    thread.throw_new(error::UNSUPPORTED_OPERATION, format_args!("{name} is not supported by unstack"))
}

/// Returns a native method that calls [`throw_unsupported`] with `name`.
pub fn make_unsupported_native(name: String) -> NativeBuilder {
    wrap_untyped_native(move |thread, _| Err(throw_unsupported(thread, &name)))
}

/// Returns a native method that ignores its arguments and returns the result of `compute`.
pub fn make_nullary_native<T: Into<Value>>(
    compute: impl Fn(&mut Thread) -> T + Send + Sync + 'static,
) -> NativeBuilder {
    wrap_untyped_native(move |thread, _| Ok(compute(thread).into()))
}

/// Returns a no-op native method, whose result is zero, false or null.
pub fn make_noop_native() -> NativeBuilder {
    make_nullary_native(|_| ())
}
