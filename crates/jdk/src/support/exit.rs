//! Process exit, and the message for a fatal exception.

use parking_lot::Mutex;
use unstack_runtime::{Class, JavaString, Thread, console, get_reference, get_vm};

/// Formats the pending exception and its causes without Java code, since the class library may not be initialized.
pub fn describe_pending_exception(thread: &Thread) -> String {
    let chain = std::iter::successors(Some(thread.take_exception()), |&exception| {
        Some(get_reference!(exception, cause)).filter(|&cause| !cause.is_null() && cause != exception)
    });
    let describe = |exception| match (Class::from_object(exception), get_reference!(exception, detailMessage)) {
        (class, message) if message.is_null() => class.to_string(),
        (class, message) => format!("{class}: {}", JavaString::from_object(message)),
    };
    Vec::from_iter(chain.map(describe)).join("\nCaused by: ")
}

/// Writes the engine's reports, once per process.
pub fn finish_engine(thread: &mut Thread) {
    static IS_FINISHED: Mutex<bool> = Mutex::new(false);
    // Every thread that waits for this lock is blocked, so it may be held across a safepoint.
    let mut is_finished = thread.run_blocking(|| IS_FINISHED.lock());
    if !std::mem::replace(&mut *is_finished, true)
        && let Err(error) = get_vm().engine.write_reports(thread)
    {
        console::print_error(format_args!("Error: {error}\n"));
        std::process::exit(1);
    }
}

/// Terminates the process with `status`, without running shutdown hooks.
pub fn exit_process(thread: &mut Thread, status: i32) -> ! {
    finish_engine(thread);
    // SAFETY: the thread never returns. It blocks since a native library's exit handlers may use JNI.
    unsafe { thread.transition_to_blocked() };
    std::process::exit(status)
}
