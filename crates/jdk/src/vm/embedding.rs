//! The entry point for a process that loads the VM as a shared library.

use jni_sys::JavaVMInitArgs;

use super::boot::{self, EngineFactory};
use crate::jni::Env;
use crate::jni::invocation::{self, JavaVm};

/// Defines `JNI_CreateJavaVM` for the [`EngineFactory`] `$create_engine`.
#[macro_export]
macro_rules! export_create_java_vm {
    ($create_engine:path) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn JNI_CreateJavaVM(
            vm: &mut Option<$crate::JavaVm>,
            env: &mut Option<&'static $crate::Env>,
            arguments: &$crate::JavaVMInitArgs,
        ) -> i32 {
            // SAFETY: C calls this function as JNI specifies.
            unsafe { $crate::create_java_vm(vm, env, arguments, $create_engine) }
        }
    };
}

/// Implements `JNI_CreateJavaVM` with the engine that `create_engine` returns.
///
/// # Safety
/// `arguments` must be valid as JNI specifies.
pub unsafe fn create_java_vm(
    vm: &mut Option<JavaVm>,
    env: &mut Option<&'static Env>,
    arguments: &JavaVMInitArgs,
    create_engine: EngineFactory,
) -> i32 {
    // SAFETY: guaranteed by the caller.
    unsafe { invocation::create_java_vm(vm, env, arguments, |settings| boot::start_vm(settings, create_engine)) }
}
