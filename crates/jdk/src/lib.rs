//! The JDK layer: the VM interface that an installed JDK requires. All JDK version differences are handled here.

mod intrinsics;
mod invoke;
mod jni;
mod lang;
pub mod launcher;
mod modules;
mod natives;
mod options;
mod support;
mod system;
mod vm;

pub use vm::boot::EngineFactory;
#[doc(hidden)]
pub use {jni::Env, jni::invocation::JavaVm, jni_sys::JavaVMInitArgs, vm::embedding::create_java_vm};
