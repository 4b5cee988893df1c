//! The search order for the implementation of a native method.

use unstack_runtime::{JResult, Method, NativeFunction, Thread};

use super::{lang, system};
use crate::jni;

/// Returns the built-in implementation of `method` if its class is trusted and it has one, or else its JNI function.
pub fn bind_native(thread: &mut Thread, method: &'static Method) -> JResult<NativeFunction> {
    let find_builtin = || system::find_builtin(method).or_else(|| lang::find_builtin(method));
    method
        .class
        .is_trusted
        .then(find_builtin)
        .flatten()
        .map_or_else(|| jni::bind_native_method(thread, method), |build| Ok(build(method)))
}
