//! The [`Library`] implementation for OpenJDK, through which the runtime calls the JDK layer.

use std::borrow::Cow;

use unstack_heap::Ref;
use unstack_runtime::{
    Class, Handle, IntrinsicKind, IntrinsicRow, JResult, Library, Loader, Method, NativeFunction, Thread, ThreadState,
    Value, get_reference,
};

use crate::modules::{boot_path, lazy_module_graph};

use crate::{intrinsics, invoke, lang, natives, system};

pub struct OpenJdk;

impl Library for OpenJdk {
    fn read_boot_class(&self, thread: &mut Thread, name: &[u8]) -> Option<Cow<'static, [u8]>> {
        lazy_module_graph::notify_class_load(thread, name);
        boot_path::find_class_bytes(name)
    }

    fn load_class(&self, thread: &mut Thread, loader: &'static Loader, name: &[u8]) -> JResult<Handle> {
        lang::load_class(thread, loader, name)
    }

    fn is_parallel_capable(&self, thread: &Thread, loader: &'static Loader) -> bool {
        !get_reference!(loader.get_object(thread), parallelLockMap).is_null()
    }

    fn has_security_manager(&self, thread: &mut Thread) -> JResult<bool> {
        lang::has_security_manager(thread)
    }

    fn get_protection_domain(&self, thread: &mut Thread, class: &'static Class) -> JResult<Handle> {
        let mirror = class.get_mirror(thread)?;
        lang::get_protection_domain(thread, mirror)
    }

    fn check_package_access(
        &self,
        thread: &mut Thread,
        loader: &'static Loader,
        class: &'static Class,
        domain: Handle,
    ) -> JResult<()> {
        let descriptor = "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V";
        let check = unstack_runtime::get_method!(thread, "java/lang/ClassLoader", "checkPackageAccess", descriptor);
        let arguments = [thread.new_handle(loader.get_object(thread)), class.get_mirror(thread)?, domain];
        thread.call_method(check, &arguments.map(Value::from)).map(drop)
    }

    fn initialize_mirror(&self, thread: &mut Thread, class: &'static Class, mirror: Handle) -> JResult<()> {
        lang::initialize_mirror(thread, class, mirror)
    }

    fn get_module_access_error(
        &self,
        thread: &mut Thread,
        from: &'static Class,
        to: &'static Class,
    ) -> JResult<Option<String>> {
        lang::get_module_access_error(thread, from, to)
    }

    fn is_same_module(&self, thread: &mut Thread, a: &'static Class, b: &'static Class) -> JResult<bool> {
        lang::is_same_module(thread, a, b)
    }

    fn describe_origins(&self, thread: &mut Thread, classes: &[&'static Class], with_parents: bool) -> JResult<String> {
        lang::describe_origins(thread, classes, with_parents)
    }

    fn describe_loader(&self, thread: &Thread, loader: &'static Loader) -> String {
        lang::describe_loader(thread, loader)
    }

    fn notify_first_call(&self, thread: &mut Thread, method: &'static Method) {
        lazy_module_graph::notify_first_call(thread, method);
    }

    fn notify_class_initializing(&self, thread: &mut Thread, class: &'static Class) -> JResult<()> {
        invoke::notify_class_initializing(thread, class)
    }

    fn bind_native(&self, thread: &mut Thread, method: &'static Method) -> JResult<NativeFunction> {
        natives::bind_native(thread, method)
    }

    fn find_intrinsic(&self, method: &'static Method, kind: IntrinsicKind) -> Option<IntrinsicRow> {
        intrinsics::find_row(method, kind)
    }

    fn resolve_constant(&self, thread: &mut Thread, class: &'static Class, index: u16) -> JResult<Handle> {
        invoke::resolve_constant(thread, class, index)
    }

    fn link_call(&self, thread: &mut Thread, caller: &'static Class, index: u16) -> JResult<(&'static Method, Handle)> {
        invoke::link_call(thread, caller, index)
    }

    fn set_thread_state(&self, thread_object: Ref, state: ThreadState) {
        system::publish_state(thread_object, state);
    }

    fn notify_out_of_memory(&self, thread: &mut Thread, message: &str) {
        system::run_out_of_memory_actions(thread, message);
    }

    fn notify_collection_complete(&self) {
        system::wake_reference_handler();
    }
}
