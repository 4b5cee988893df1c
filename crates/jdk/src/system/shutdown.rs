//! The VM's shutdown sequence.

use unstack_runtime::{Handle, JResult, Thread, get_method};

use super::threads;
use crate::support::exit::finish_engine;

/// Waits for the last non-daemon thread, then runs the shutdown hooks. The caller must be detached, and is attached
/// on return unless the heap is exhausted.
pub fn shut_down_vm() -> Option<&'static mut Thread> {
    // Programs search for a thread with this name to detect that `main` has returned.
    let attach = || threads::attach_thread(Some("DestroyJavaVM"), Handle::NULL, false);
    let mut attached = attach();
    threads::wait_for_other_threads(attached.as_deref_mut());
    let thread = attached.or_else(attach)?;
    _ = run_shutdown_hooks(thread).map_err(|_| thread.catch_exception());
    finish_engine(thread);
    Some(thread)
}

fn run_shutdown_hooks(thread: &mut Thread) -> JResult<()> {
    let shutdown = get_method!(thread, "java/lang/Shutdown", "shutdown", "()V");
    thread.call_static(shutdown, &[]).map(drop)
}
