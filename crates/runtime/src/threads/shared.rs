//! The part of a Java thread that other threads may access while it runs.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use unstack_heap::RefSlot;
use unstack_platform::thread::NativeThread;

use crate::{Thread, ThreadContext};

/// It exists only as the first field of a [`ThreadContext`].
#[repr(C)]
pub struct SharedThread {
    /// A frame at or above this address takes the slow path. Zero requests a safepoint poll.
    pub poll_limit: AtomicUsize,
    /// The `java.lang.Thread` that `currentThread` returns.
    pub object: RefSlot,
    /// The object whose monitor the thread is blocked on or waits on.
    pub monitor: RefSlot,
    /// How often the thread has been blocked on a monitor, and how often it has waited, slept or parked.
    pub blocked_count: AtomicU64,
    pub waited_count: AtomicU64,
    pub native_thread: NativeThread,
    pub(crate) os_thread: std::thread::Thread,
    pub(crate) is_running: AtomicBool,
    pub(crate) has_async_error: AtomicBool,
    pub(crate) is_signaled: AtomicBool,
    pub(crate) permit: AtomicBool,
}

impl SharedThread {
    /// The address that identifies the thread while it is attached.
    #[inline(always)]
    pub fn get_id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// # Safety
    /// The thread must be the calling one or stay stopped, and no collection may run, while the result is used.
    pub(crate) unsafe fn as_thread(&self) -> &Thread {
        // SAFETY: guaranteed by the caller.
        unsafe { Thread::from_id(self.get_id()) }
    }

    /// Makes the permit available and wakes the thread to recheck its wait condition. An interrupt also calls this.
    pub fn unpark_thread(&self) {
        self.permit.store(true, SeqCst);
        self.os_thread.unpark();
    }

    /// Signals this thread, which waits in a monitor queue. Returns the OS thread, which the caller must unpark.
    pub(crate) fn signal_waiter(&self) -> std::thread::Thread {
        self.is_signaled.store(true, Release);
        self.os_thread.clone()
    }

    pub(crate) fn is_signaled(&self) -> bool {
        self.is_signaled.load(Acquire)
    }
}

/// A counted reference to a thread, which gives access only to its shared part.
#[derive(Clone)]
pub struct ThreadRef(Arc<ThreadContext>);

// SAFETY: only the `SharedThread`, which is `Sync`, is reachable through it. The rest may be dropped on any thread.
unsafe impl Send for ThreadRef {}
// SAFETY: as above.
unsafe impl Sync for ThreadRef {}

impl ThreadRef {
    pub(crate) fn new(context: ThreadContext) -> ThreadRef {
        #[expect(clippy::arc_with_non_send_sync, reason = "see the `Send` implementation")]
        let context = Arc::new(context);
        // `Thread` reaches its context by address.
        Arc::as_ptr(&context).expose_provenance();
        ThreadRef(context)
    }
}

impl Deref for ThreadRef {
    type Target = SharedThread;

    fn deref(&self) -> &SharedThread {
        &self.0
    }
}
