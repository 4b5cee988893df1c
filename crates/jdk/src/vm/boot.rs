//! VM startup: runs the class library's initialization phases.

use unstack_config::Jdk;
use unstack_heap::MAX_HEAP;
use unstack_platform::cpu;
use unstack_runtime::{Engine, JResult, Options, Thread, Value, Vm, WellKnownClasses, get_class, get_method, get_vm};

use super::library::OpenJdk;
use crate::jni::SharedLibrary;
use crate::modules::{boot_path, lazy_module_graph};
use crate::options::settings::{MIN_HEAP, Settings};
use crate::support::exit::{describe_pending_exception, exit_process};
use crate::{lang, system};

/// Creates the engine. The executable or shared library supplies it, so that this crate does not depend on one.
pub type EngineFactory = fn(unstack_config::Options) -> Result<Box<dyn Engine>, String>;

pub const DEFAULT_STACK_SIZE: usize = 1 << 20;
const SYSTEM_CLASS: &str = "java/lang/System";

/// Creates the VM, with the calling thread as its main thread.
pub fn start_vm(settings: Settings, create_engine: EngineFactory) -> Result<&'static mut Thread, String> {
    let jdk = Jdk::find_installation(settings.java_home.as_deref())
        .map_err(|message| format!("Error: {message}"))?
        .install_global();
    let settings = settings.install_global();
    let format_failure = |message: String| format!("Error occurred during initialization of VM\n{message}");
    let max_heap = settings.max_heap.unwrap_or_else(system::compute_default_max_heap);
    if !settings.keeps_descriptor_limit {
        system::raise_descriptor_limit();
    }
    boot_path::open_entries();
    let options = Options {
        max_heap: max_heap.clamp(MIN_HEAP, MAX_HEAP).next_multiple_of(2 << 20),
        stack_size: settings.stack_size.unwrap_or(DEFAULT_STACK_SIZE),
        verification: settings.verification,
        max_class_version: jdk.get_class_version(),
        enable_preview: settings.enable_preview,
        gc_stress: settings.gc_stress,
        safepoint_gc_stress: settings.safepoint_gc_stress,
        deoptimize_stress: settings.deoptimize_stress,
        verbose_class: settings.verbose_class,
        verbose_gc: settings.verbose_gc,
    };
    let engine = create_engine(settings.engine.clone()).map_err(|message| format!("Error: {message}"))?;
    let vm = Vm::create_instance(options, engine, &OpenJdk).map_err(|error| {
        format_failure(format!("Could not reserve enough space for {}KB object heap: {error}", max_heap >> 10))
    })?;
    system::print_requested_flags();
    SharedLibrary::open_libjava().map_err(format_failure)?;
    let thread = Thread::attach_current(vm.options.stack_size).map_err(|error| format_failure(error.to_string()))?;
    system::install_signal_handlers();
    thread.with_handle_scope(run_init_phases).map_err(|_| format_failure(describe_pending_exception(thread)))?;
    vm.engine.notify_boot_complete();
    Ok(thread)
}

fn run_init_phases(thread: &mut Thread) -> JResult<()> {
    WellKnownClasses::load_classes(thread)?;

    initialize_classes(thread, &["java/lang/String", SYSTEM_CLASS, "java/lang/Class"])?;
    set_unsafe_constants(thread)?;
    system::create_main_thread_object(thread)?;
    initialize_classes(thread, &["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    let init_phase1 = get_method!(thread, SYSTEM_CLASS, "initPhase1", "()V");
    thread.call_method(init_phase1, &[])?;
    // Initialized now, since the heap or the stack is exhausted when they are needed.
    initialize_classes(thread, &["java/lang/OutOfMemoryError", "java/lang/StackOverflowError"])?;
    if unstack_config::get_jdk().version > 17 {
        // Field reflection requires this class to be initialized.
        initialize_classes(thread, &["java/lang/invoke/MethodHandleNatives"])?;
    }
    system::start_signal_dispatcher(thread)?;
    let init_phase2 = get_method!(thread, SYSTEM_CLASS, "initPhase2", "(ZZ)I");
    if !lazy_module_graph::defer_module_graph(thread, lang::create_java_base_stub)?
        && thread.call_method(init_phase2, &[false.into(), false.into()])?.to_rust::<i32>() != 0
    {
        exit_process(thread, 1);
    }
    let init_phase3 = get_method!(thread, SYSTEM_CLASS, "initPhase3", "()V");
    thread.call_method(init_phase3, &[]).map(drop)
}

fn initialize_classes(thread: &mut Thread, names: &[&str]) -> JResult<()> {
    let loader = get_vm().get_boot_loader();
    names.iter().try_for_each(|name| loader.load_class(thread, name.as_bytes())?.initialize_class(thread))
}

/// The static initializer of `UnsafeConstants` zeroes its fields, and the VM then overwrites them.
fn set_unsafe_constants(thread: &mut Thread) -> JResult<()> {
    let class = get_class!(thread, "jdk/internal/misc/UnsafeConstants");
    class.initialize_class(thread)?;
    for (name, value) in [
        ("ADDRESS_SIZE0", size_of::<usize>() as i32),
        ("PAGE_SIZE", cpu::PAGE_SIZE as i32),
        ("UNALIGNED_ACCESS", cpu::SUPPORTS_UNALIGNED_ACCESS.into()),
    ] {
        let field = class.require_field_by_name(thread, name)?;
        field.locate_static(thread).store_value(thread, Value::Int(value));
    }
    Ok(())
}
