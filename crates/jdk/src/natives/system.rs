//! The built-in native methods for threads, references, time, signals and management, by class.

use std::ops::ControlFlow;

use unstack_heap::{Address, Ref};
use unstack_runtime::{Class, Handle, JResult, Method, Thread, get_vm};

use super::{management, properties};
use crate::jni;
use crate::options::settings::get_settings;
use crate::support::{
    NativeBuilder, exit, make_noop_native, make_nullary_native, make_unsupported_native, wrap_native,
};
use crate::system::{
    assertions, get_nano_time, get_processor_count, get_time_since_epoch, reference_handler, signals, thread_dump,
    threads,
};

pub fn find_builtin(method: &'static Method) -> Option<NativeBuilder> {
    let (class, name) = (str::from_utf8(method.class.name).ok()?, str::from_utf8(method.get_name()).ok()?);
    let heap = &get_vm().heap;
    Some(match (class, name) {
        // The native methods that these classes would register are built in.
        (_, "registerNatives") if class.starts_with("java/lang/") || class.starts_with("jdk/internal/") => {
            make_noop_native()
        }
        ("java/lang/Thread", _) => return find_thread_native(name),
        ("java/lang/Object", "wait" | "wait0") => wrap_native(threads::wait_on_monitor),
        ("java/lang/Object", "notify") => {
            wrap_native(|thread: &mut Thread, this: Handle| thread.notify_monitor(this, false))
        }
        ("java/lang/Object", "notifyAll") => {
            wrap_native(|thread: &mut Thread, this: Handle| thread.notify_monitor(this, true))
        }
        ("jdk/internal/misc/Unsafe", "park") => wrap_native(threads::park_thread),
        ("jdk/internal/misc/Unsafe", "unpark") => {
            wrap_native(|thread: &mut Thread, _: Handle, object| Ok(threads::unpark_thread(thread, object)))
        }

        ("java/lang/ref/Reference", _) => return reference_handler::find_reference_native(name),
        ("java/lang/ref/Finalizer", "isFinalizationEnabled") => make_nullary_native(|_| true),
        ("java/lang/ref/Finalizer", "reportComplete") => make_noop_native(),
        ("java/lang/Runtime", "availableProcessors") => make_nullary_native(|_| get_processor_count()),
        ("java/lang/Runtime", "maxMemory") => make_nullary_native(|_| heap.get_limit() as i64),
        ("java/lang/Runtime", "totalMemory") => make_nullary_native(|_| heap.get_committed_bytes() as i64),
        ("java/lang/Runtime", "freeMemory") => {
            make_nullary_native(|_| heap.get_committed_bytes().saturating_sub(heap.get_used_bytes()) as i64)
        }
        ("java/lang/Runtime", "gc") if get_settings().ignore_explicit_gc => make_noop_native(),
        ("java/lang/Runtime", "gc") => make_nullary_native(Thread::collect_garbage),

        ("java/lang/Shutdown", "beforeHalt") => make_noop_native(),
        ("java/lang/Shutdown", "halt0") => {
            wrap_native(|thread: &mut Thread, status| -> JResult<()> { exit::exit_process(thread, status) })
        }
        ("java/lang/Class", "desiredAssertionStatus0") => wrap_native(assertions::get_desired_assertion_status),
        ("java/lang/ClassLoader", "retrieveDirectives") => wrap_native(assertions::retrieve_directives),
        ("java/util/concurrent/atomic/AtomicLong", "VMSupportsCS8") => make_nullary_native(|_| true),
        ("jdk/internal/util/SystemProps$Raw", "vmProperties") => wrap_native(properties::get_vm_properties),

        ("jdk/internal/misc/VM", "initialize") => make_noop_native(),
        ("jdk/internal/misc/VM", "getNanoTimeAdjustment") => wrap_native(get_nano_time_adjustment),
        ("jdk/internal/misc/VM", "latestUserDefinedLoader0") => wrap_native(find_latest_user_loader),
        ("jdk/internal/misc/VM", "getRuntimeArguments") | ("sun/management/VMManagementImpl", "getVmArguments0") => {
            wrap_native(|thread: &mut Thread| properties::new_platform_string_array(thread, &get_settings().arguments))
        }
        ("jdk/internal/misc/Signal", "findSignal0") => wrap_native(signals::find_signal),
        ("jdk/internal/misc/Signal", "handle0") => wrap_native(signals::register_handler),
        ("jdk/internal/misc/Signal", "raise0") => wrap_native(signals::raise_signal),
        ("jdk/internal/misc/PreviewFeatures", "isPreviewEnabled") => {
            make_nullary_native(|_| get_settings().enable_preview)
        }
        // There is no CDS archive. Without continuations, each virtual thread is bound to an OS thread.
        ("jdk/internal/misc/CDS", _) if !name.starts_with("dump") => make_noop_native(),
        ("jdk/internal/vm/ContinuationSupport" | "jdk/internal/vm/ForeignLinkerSupport", "isSupported0") => {
            make_noop_native()
        }
        ("jdk/internal/vm/VMSupport", "initAgentProperties") => {
            wrap_native(|_: &mut Thread, properties: Handle| Ok(properties))
        }

        ("jdk/internal/perf/Perf", "highResCounter") => make_nullary_native(|_| get_nano_time()),
        ("jdk/internal/perf/Perf", "highResFrequency") => make_nullary_native(|_| 1_000_000_000i64),
        ("jdk/internal/perf/Perf", "createLong") => wrap_native(create_perf_counter),
        ("jdk/internal/perf/Perf", _) => make_unsupported_native(format!("Perf.{name}")),
        _ => {
            let bean = class.strip_prefix("sun/management/").or(class.strip_prefix("com/sun/management/internal/"))?;
            return management::find_builtin(bean, name);
        }
    })
}

fn find_thread_native(name: &str) -> Option<NativeBuilder> {
    Some(match name {
        "currentThread" | "currentCarrierThread" => {
            make_nullary_native(|thread| thread.new_handle(thread.object.get(thread)))
        }
        "start0" => wrap_native(threads::start_thread),
        "isAlive" => wrap_native(|thread: &mut Thread, this: Handle| Ok(threads::is_alive(this.get(thread)))),
        "yield" | "yield0" => make_nullary_native(|thread| thread.run_blocking(std::thread::yield_now)),
        "sleep" | "sleep0" | "sleepNanos0" => wrap_native(threads::sleep_thread),
        "interrupt0" => wrap_native(|thread: &mut Thread, this| Ok(threads::unpark_thread(thread, this))),
        "holdsLock" => wrap_native(|thread: &mut Thread, object| {
            thread.require_non_null(object).map(|object| thread.locks.contains(object.get(thread)))
        }),
        "setNativeName" => wrap_native(threads::set_native_name),
        "setPriority0" => wrap_native(threads::set_priority),
        "getNextThreadIdOffset" => make_nullary_native(|_| threads::NEXT_THREAD_ID.as_ptr() as i64),
        "getThreads" | "getAllThreads" => wrap_native(threads::get_all_threads),
        "dumpThreads" => wrap_native(|thread: &mut Thread, array: Handle| {
            let objects: Vec<_> = (0..array.get_length()).map(|index| array.load_element(thread, index)).collect();
            let trace_class = unstack_runtime::get_class!(thread, "[Ljava/lang/StackTraceElement;");
            let traces = thread_dump::capture_stack_traces(thread, &objects);
            thread.new_object_array(trace_class, traces, create_stack_trace_elements)
        }),
        "getStackTrace0" => wrap_native(|thread: &mut Thread, this| {
            let trace = thread_dump::capture_stack_traces(thread, &[this]).pop().flatten();
            create_stack_trace_elements(thread, trace)
        }),
        "scopedValueCache" => make_nullary_native(|thread| thread.new_handle(thread.scoped_values.get(thread))),
        "setScopedValueCache" => wrap_native(|thread: &mut Thread, cache: Handle| {
            Ok(thread.mutator.store_reference(&thread.scoped_values, cache.get(thread)))
        }),
        // HotSpot clears a thread's bindings on stack overflow and recovers them from its frames. This VM retains them.
        "findScopedValueBindings" | "ensureMaterializedForStackWalk" => make_noop_native(),
        "clearInterruptEvent" => make_noop_native(),
        // No thread is ever suspended.
        "resume0" => make_noop_native(),
        _ => make_unsupported_native(format!("Thread.{}", name.trim_end_matches('0'))),
    })
}

fn create_stack_trace_elements(thread: &mut Thread, frames: Option<crate::lang::StackTrace>) -> JResult<Handle> {
    frames.map_or(Ok(Handle::NULL), |frames| frames.create_elements(thread))
}

/// Returns the nanoseconds elapsed since the Unix time `seconds`, or -1 if the difference is 2^32 seconds or more.
fn get_nano_time_adjustment(_: &mut Thread, seconds: i64) -> JResult<i64> {
    let now = get_time_since_epoch();
    let elapsed_seconds = (now.as_secs() as i64).saturating_sub(seconds);
    Ok(if elapsed_seconds.unsigned_abs() >> 32 == 0 {
        elapsed_seconds * 1_000_000_000 + i64::from(now.subsec_nanos())
    } else {
        -1
    })
}

/// Returns the loader of the innermost frame that has a user-defined one. Deserialization resolves classes with it.
fn find_latest_user_loader(thread: &mut Thread) -> JResult<Handle> {
    let is_jdk_loader = |loader: Ref| {
        let names =
            ["jdk/internal/loader/ClassLoaders$PlatformClassLoader", "jdk/internal/reflect/DelegatingClassLoader"];
        loader.is_null() || names.iter().any(|name| Class::from_object(loader).is_boot_class(name))
    };
    let mut user_loader = Handle::NULL;
    thread.for_each_virtual_frame(|frame| match frame.method.class.loader.get_object(thread) {
        loader if is_jdk_loader(loader) => ControlFlow::Continue(()),
        loader => ControlFlow::Break(user_loader = thread.new_handle(loader)),
    });
    Ok(user_loader)
}

/// Creates a performance counter, which only the class library reads.
fn create_perf_counter(
    thread: &mut Thread,
    _: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> JResult<Handle> {
    // SAFETY: the counter is leaked, so it outlives the buffer.
    unsafe { jni::new_direct_buffer(thread, Address(Box::into_raw(Box::new(value)) as usize), 8) }
}
