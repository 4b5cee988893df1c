//! The JNI Invocation API: creating and destroying the VM, and attaching and detaching native threads.

use jni_sys::{JNI_EDETACHED, JNI_EEXIST, JNI_EINVAL, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVMInitArgs};
use unstack_classfile::DisplayUtf8;
use unstack_config::Jdk;
use unstack_runtime::{Handle, Thread};

use super::env::Env;
use super::native_memory::{NullableCStr, borrow_native_slice};
use super::objects;
use super::table::FunctionTable;
use crate::options::settings::Settings;
use crate::system;

pub type JavaVm = &'static &'static FunctionTable<8>;

static JAVA_VM: &FunctionTable<8> = &FunctionTable([
    std::ptr::null(),
    std::ptr::null(),
    std::ptr::null(),
    destroy_java_vm as *const (),
    attach_current_thread::<false> as *const (),
    detach_current_thread as *const (),
    get_env as *const (),
    attach_current_thread::<true> as *const (),
]);

#[repr(C)]
struct AttachArguments<'a> {
    version: i32,
    name: NullableCStr<'a>,
    group: Handle,
}

pub fn is_supported_version(version: i32) -> bool {
    use jni_sys::*;
    let older_versions =
        [JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6, JNI_VERSION_1_8, JNI_VERSION_9];
    let newer_versions = [JNI_VERSION_10, JNI_VERSION_19, JNI_VERSION_20, JNI_VERSION_21, JNI_VERSION_24];
    older_versions.iter().chain(&newer_versions).any(|&supported| supported == version)
        && version <= objects::get_version()
}

pub extern "C" fn get_java_vm(_: &Env, out: &mut Option<JavaVm>) -> i32 {
    *out = Some(&JAVA_VM);
    JNI_OK
}

extern "C" fn get_env(_: JavaVm, out: &mut Option<&'static Env>, version: i32) -> i32 {
    let status = match Thread::get_current_id() {
        None => JNI_EDETACHED,
        Some(_) if !is_supported_version(version) => JNI_EVERSION,
        Some(_) => JNI_OK,
    };
    *out = (status == JNI_OK).then(Env::get_current);
    status
}

/// # Safety
/// Only native code may call it.
unsafe extern "C" fn attach_current_thread<const DAEMON: bool>(
    _: JavaVm,
    out: &mut Option<&'static Env>,
    arguments: Option<&AttachArguments>,
) -> i32 {
    if Thread::get_current_id().is_none() {
        let name = arguments.and_then(|arguments| arguments.name.to_bytes()).map(|name| DisplayUtf8(name).to_string());
        match system::attach_thread(
            name.as_deref(),
            arguments.map_or(Handle::NULL, |arguments| arguments.group),
            DAEMON,
        ) {
            // SAFETY: the thread returns to native code.
            Some(thread) => unsafe { thread.transition_to_blocked() },
            None => return JNI_ERR,
        }
    }
    *out = Some(Env::get_current());
    JNI_OK
}

/// # Safety
/// Only native code may call it, and its local references become invalid.
unsafe extern "C" fn detach_current_thread(_: JavaVm) -> i32 {
    let env = Env::get_current();
    if env.call_state.get().method.is_some() {
        return JNI_ERR;
    }
    // SAFETY: native code is running outside any native method, so nothing is borrowed from the thread.
    if let Some(thread) = unsafe { Thread::get_current() } {
        thread.transition_to_running();
        // SAFETY: `thread` is not used again, and the caller gives up its local references.
        unsafe { system::detach_thread(thread) };
        env.call_state.take();
        env.frame_bases.take();
    }
    JNI_OK
}

/// # Safety
/// As for [`detach_current_thread`].
unsafe extern "C" fn destroy_java_vm(vm: JavaVm) -> i32 {
    // SAFETY: guaranteed by the caller.
    let status = unsafe { detach_current_thread(vm) };
    if status != JNI_OK {
        return status;
    }
    let Some(thread) = system::shut_down_vm() else { return JNI_ERR };
    // SAFETY: the thread returns to native code.
    unsafe { thread.transition_to_blocked() };
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: &JavaVMInitArgs) -> i32 {
    if arguments.version > jni_sys::JNI_VERSION_1_1 { JNI_OK } else { JNI_ERR }
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(out: Option<&mut Option<JavaVm>>, capacity: i32, count: Option<&mut i32>) -> i32 {
    let exists = Settings::is_installed();
    count.into_iter().for_each(|count| *count = exists.into());
    out.filter(|_| exists && capacity > 0).into_iter().for_each(|out| *out = Some(&JAVA_VM));
    JNI_OK
}

/// The body of `JNI_CreateJavaVM`.
///
/// # Safety
/// `arguments` must point to `nOptions` options with valid C strings, and the caller must return to native code.
pub unsafe fn create_java_vm(
    vm: &mut Option<JavaVm>,
    env: &mut Option<&'static Env>,
    arguments: &JavaVMInitArgs,
    start_vm: impl FnOnce(Settings) -> Result<&'static mut Thread, String>,
) -> i32 {
    if Settings::is_installed() {
        return JNI_EEXIST;
    }
    // SAFETY: guaranteed by the caller.
    let options = unsafe {
        borrow_native_slice(arguments.options, arguments.nOptions)
            .iter()
            .map(|option| NullableCStr::from_ptr(option.optionString).to_bytes_or_empty())
    };
    let created = Settings::parse_options(options, arguments.ignoreUnrecognized).and_then(|mut settings| {
        // The JDK's launcher passes no `java.home`; its executable is inside that directory.
        settings.java_home = settings.java_home.or_else(Jdk::find_home_of_executable);
        // The embedding process may attach threads at any time.
        settings.eager_module_graph = true;
        start_vm(settings)
    });
    match created {
        // SAFETY: the thread returns to native code.
        Ok(thread) => unsafe { thread.transition_to_blocked() },
        Err(message) => {
            unstack_runtime::console::print_error(format_args!("{message}\n"));
            return JNI_EINVAL;
        }
    }
    (*vm, *env) = (Some(&JAVA_VM), Some(Env::get_current()));
    JNI_OK
}
