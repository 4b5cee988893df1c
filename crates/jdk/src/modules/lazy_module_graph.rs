//! Lazy module graph: defers building the boot layer until a program could observe it.
//!
//! The graph accounts for half of the startup work, and a class path program that uses only `java.base` may never
//! query it. Until then, `java.base` is a `Module` stub with only a name. The graph is built before the first call
//! of a method that reads it, before loading the first class that may belong to another module or to the module
//! system, and before a second thread can run application code.
//!
//! Invariant: the graph is the one that `System.initPhase2` would have built. Its only mutable input is the system
//! properties, so it is built from their values at startup.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use unstack_classfile::get_package_name;
use unstack_config::get_jdk;
use unstack_runtime::{JResult, Method, Thread, Value, console, get_field, get_method};

use crate::options::settings::get_settings;
use crate::support::exit;

const BOOTING: u8 = 0;
const DEFERRED: u8 = 1;
const REQUIRED: u8 = 2;

static STATE: AtomicU8 = AtomicU8::new(BOOTING);

/// Replaces `System.initPhase2`. Returns `false` if the graph is not the default one or is already required.
pub fn defer_module_graph(thread: &mut Thread, create_java_base_stub: fn(&mut Thread) -> JResult<()>) -> JResult<bool> {
    let affects_modules = |key: &Vec<u8>| {
        let prefixes = [
            "jdk.module.",
            "jdk.boot.",
            "java.security.manager",
            "java.system.class.loader",
            "java.util.logging.config.",
            "jdk.system.logger.",
        ];
        prefixes.iter().any(|prefix| key.starts_with(prefix.as_bytes()))
    };
    if STATE.load(Relaxed) == REQUIRED
        || get_settings().eager_module_graph
        || get_settings().properties.keys().any(affects_modules)
    {
        return Ok(false);
    }
    create_java_base_stub(thread)?;
    STATE.store(DEFERRED, Relaxed);
    let set_init_level = get_method!(thread, "jdk/internal/misc/VM", "initLevel", "(I)V");
    thread.call_static(set_init_level, &[2.into()]).map(|_| true)
}

#[inline]
pub fn is_deferred() -> bool {
    STATE.load(Relaxed) == DEFERRED
}

/// Builds the graph if it was deferred.
pub fn build_module_graph(thread: &mut Thread) {
    if STATE.swap(REQUIRED, Relaxed) != DEFERRED {
        return;
    }
    let build_boot_layer = |thread: &mut Thread| {
        let pending_exception = thread.catch_exception();
        let boot = get_method!(thread, "jdk/internal/module/ModuleBootstrap", "boot", "()Ljava/lang/ModuleLayer;");
        let layer_field = get_field!(thread, "java/lang/System", "bootLayer");
        let layer = with_initial_properties(thread, |thread| thread.call_static(boot, &[]))?;
        layer_field.locate_static(thread).store_value(thread, layer);
        if !pending_exception.is_null() {
            thread.throw_object(pending_exception.get(thread));
        }
        JResult::Ok(())
    };
    // The program may have exhausted its stack or heap.
    if thread.with_reserves(|thread| thread.with_handle_scope(build_boot_layer)).is_err() {
        let reason = exit::describe_pending_exception(thread);
        console::print_error(format_args!("Error occurred during initialization of boot layer\n{reason}\n"));
        exit::exit_process(thread, 1);
    }
}

/// Runs `action` while `System.props` is a copy of the startup properties.
fn with_initial_properties(thread: &mut Thread, action: impl FnOnce(&mut Thread) -> JResult<Value>) -> JResult<Value> {
    const PROPERTIES: &str = "java/util/Properties";
    let (saved, current) =
        (get_field!(thread, "jdk/internal/misc/VM", "savedProps"), get_field!(thread, "java/lang/System", "props"));
    let [saved_map, current_properties] = [saved, current].map(|field| field.locate_static(thread).load_value(thread));
    let constructor = get_method!(thread, PROPERTIES, "<init>", "()V");
    let initial_properties = thread.construct_object(constructor, &[])?.into();
    let put_all = get_method!(thread, PROPERTIES, "putAll", "(Ljava/util/Map;)V");
    thread.call_method(put_all, &[initial_properties, saved_map])?;
    current.locate_static(thread).store_value(thread, initial_properties);
    let result = action(thread);
    current.locate_static(thread).store_value(thread, current_properties);
    result
}

pub fn notify_first_call(thread: &mut Thread, method: &Method) {
    if STATE.load(Relaxed) == REQUIRED || !method.class.loader.is_boot() {
        return;
    }
    let name = method.get_name();
    let requires_graph = match method.class.name {
        b"java/lang/Module" => !matches!(
            name,
            b"<init>"
                | b"<clinit>"
                | b"getName"
                | b"isNamed"
                | b"getClassLoader"
                | b"toString"
                | b"implAddEnableNativeAccess"
        ),
        b"jdk/internal/loader/BuiltinClassLoader" => {
            name.starts_with(b"findResource") || matches!(name, b"findClass" | b"findModule")
        }
        b"jdk/internal/loader/BootLoader" => name.starts_with(b"getSystemPackage"),
        b"java/lang/System" => matches!(name, b"setSecurityManager" | b"setProperties"),
        // These can run application code on threads that the application does not start.
        b"java/lang/Runtime" => matches!(name, b"addShutdownHook" | b"load0" | b"loadLibrary0"),
        b"java/lang/ref/Finalizer" => name == b"register",
        _ => false,
    };
    if requires_graph {
        build_module_graph(thread);
    }
}

/// Called before a built-in class loader searches for the class `name`.
pub fn notify_class_load(thread: &mut Thread, name: &[u8]) {
    if STATE.load(Relaxed) == REQUIRED {
        return;
    }
    let module_system_prefixes = [&b"java/lang/module/"[..], b"jdk/internal/module/", b"java/lang/ModuleLayer"];
    let image = &get_jdk().image;
    let is_in_other_module = || {
        image.find_class(b"java.base", name).is_none() && image.find_package_module(get_package_name(name)).is_some()
    };
    if module_system_prefixes.iter().any(|prefix| name.starts_with(prefix)) || is_in_other_module() {
        build_module_graph(thread);
    }
}
