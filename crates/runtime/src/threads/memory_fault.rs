//! Recovery from SIGBUS, which an access to a mapped file raises beyond the file's end or when the disk is full.
//!
//! The signal handler maps a temporary zero page over the faulting one, so that the access completes in any code, and
//! the thread throws InternalError at its next safepoint poll. That poll also restores the file's page.
//!
//! Invariant: a page is restored before the faulting thread next stops at a safepoint, so before a cleaner or an arena
//! can unmap it. Another thread that accesses the page in that short interval reads zeros and gets no error.

use std::sync::atomic::Ordering::Relaxed;

pub(crate) use unstack_platform::bus_error::restore_pages;
use unstack_platform::bus_error::{self, BusError};

use crate::Thread;

pub fn install_bus_error_handler() {
    // SAFETY: `recover_from_bus_error` uses only atomics, a constant-initialized thread-local and `replace_page`.
    unsafe { bus_error::install_bus_error_handler(recover_from_bus_error) }
}

/// Returns whether the faulting access can be resumed. A fault in a native library cannot, as on HotSpot.
fn recover_from_bus_error(error: &BusError) -> bool {
    // SAFETY: the signal handler uses only atomics of the shared part.
    let thread = unsafe { Thread::get_current() };
    let Some(thread) = thread.filter(|thread| thread.is_running.load(Relaxed)) else { return false };
    // SAFETY: by the module's invariant, the page stays mapped until it is restored.
    let is_replaced = unsafe { error.replace_page() };
    if is_replaced {
        thread.request_async_error();
    }
    is_replaced
}
