//! Signal handling. The handler only increments a pending count; the Signal Dispatcher thread then calls Java.

use std::io::Write;

use unstack_platform::signal::{self, Disposition, SIGHUP, SIGINT, SIGQUIT, SIGTERM, replace_disposition};
use unstack_runtime::{Handle, JResult, JavaString, Thread, get_method, get_vm, install_bus_error_handler};

use super::{thread_dump, threads};
use crate::options::settings::get_settings;

/// The argument and return value of `Signal.handle0` that denotes a Java handler.
const JAVA_HANDLER: i64 = 2;

pub fn install_signal_handlers() {
    install_bus_error_handler();
    // SAFETY: no disposition is `Foreign`.
    unsafe {
        // Writing to a closed pipe or past a size limit is then an IOException.
        replace_disposition(signal::SIGPIPE, Disposition::Discard);
        replace_disposition(signal::SIGXFSZ, Disposition::Discard);
        if !get_settings().no_signals {
            replace_disposition(SIGQUIT, Disposition::Record);
        }
    }
}

/// Starts the thread that dispatches signals to Java. It attaches to the VM on the first signal.
pub fn start_signal_dispatcher(thread: &mut Thread) -> JResult<()> {
    let group = get_vm().heap.strong_globals.allocate_slot(&thread.mutator, threads::get_system_group(thread));
    let dispatch_all = move || {
        let thread = loop {
            signal::wait_for_signal();
            if let Some(thread) = threads::attach_thread(Some("Signal Dispatcher"), Handle::from_root_slot(group), true)
            {
                break thread;
            }
        };
        loop {
            for signal in signal::take_pending_signals() {
                thread.with_handle_scope(|thread| {
                    _ = dispatch_signal(thread, signal).map_err(|_| thread.take_exception())
                });
            }
            thread.run_blocking(signal::wait_for_signal);
        }
    };
    let spawn_result = std::thread::Builder::new().spawn(dispatch_all);
    spawn_result.map(drop).map_err(|error| thread.throw_new(unstack_runtime::error::OUT_OF_MEMORY, error))
}

fn dispatch_signal(thread: &mut Thread, signal: i32) -> JResult<()> {
    if signal == SIGQUIT {
        let text = thread_dump::format_thread_dump(thread)?;
        _ = thread.run_blocking(|| std::io::stdout().write_all(text.as_bytes()));
        return Ok(());
    }
    let dispatch = get_method!(thread, "jdk/internal/misc/Signal", "dispatch", "(I)V");
    thread.call_static(dispatch, &[signal.into()]).map(drop)
}

pub fn find_signal(thread: &mut Thread, name: Handle) -> JResult<i32> {
    let name = JavaString::from_object(thread.require_non_null(name)?.get(thread)).to_string();
    Ok(signal::find_signal(&name).unwrap_or(-1))
}

/// `Signal.handle0`: returns the previous handler, or -1 if `signal` is reserved.
pub fn register_handler(_: &mut Thread, signal: i32, handler: i64) -> JResult<i64> {
    let is_shutdown_signal = matches!(signal, SIGHUP | SIGINT | SIGTERM);
    if matches!(signal, signal::SIGFPE | signal::SIGILL | signal::SIGSEGV | SIGQUIT)
        || (is_shutdown_signal && get_settings().no_signals)
    {
        return Ok(-1);
    }
    let disposition =
        if handler == JAVA_HANDLER { Disposition::Record } else { Disposition::from_raw(handler as usize) };
    // SAFETY: `Signal` passes only a constant or a handler address that an earlier call returned.
    let previous = unsafe { replace_disposition(signal, disposition) };
    // A signal that is ignored, as under `nohup` or in a background job, remains ignored.
    if is_shutdown_signal && previous == Some(Disposition::Ignore) {
        // SAFETY: the disposition is not `Foreign`.
        unsafe { replace_disposition(signal, Disposition::Ignore) };
    }
    Ok(match previous {
        None => -1,
        Some(Disposition::Record) => JAVA_HANDLER,
        Some(Disposition::Discard) => Disposition::Default.to_raw() as i64,
        Some(previous) => previous.to_raw() as i64,
    })
}

pub fn raise_signal(_: &mut Thread, signal: i32) -> JResult<()> {
    signal::raise_signal(signal);
    Ok(())
}
