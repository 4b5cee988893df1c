//! Safepoints: stop-the-world operations, and handshakes with one thread.
//!
//! A thread is either running, when it may access the heap and must poll, or blocked, when it may not. A requester
//! publishes which threads must stop, zeroes their poll limits and waits until none of them is running. A thread sets
//! `is_running` before it reads the request, and the requester writes the request before it reads `is_running`, so at
//! least one of them observes the other's write.

use std::num::NonZeroU32;

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::time::Duration;

use parking_lot::Mutex;

use crate::{JResult, SharedThread, Thread, ThreadRef, Vm, error, get_vm};

/// Values of [`Threads::safepoint_request`] other than the address of one thread.
const NO_THREAD: usize = 0;
const ALL_THREADS: usize = 1;
/// Stops no thread, but makes each one poll when it transitions to running.
const STRESS_POLL: usize = 2;

/// The attached threads.
#[derive(Default)]
pub struct Threads {
    list: Mutex<Vec<ThreadRef>>,
    safepoint_request: AtomicUsize,
    /// Held for the duration of a safepoint request. Stopped threads block on it.
    safepoint_lock: Mutex<()>,
    is_stressed: AtomicBool,
    stress_poll_count: AtomicU32,
}

impl Threads {
    pub(crate) fn add_thread(&self, thread: ThreadRef) {
        self.list.lock().push(thread);
    }

    pub(crate) fn remove_thread(&self, thread: &Thread) {
        let _owner = self.list.lock().extract_if(.., |other| other.get_id() == thread.get_id()).next();
        thread.is_running.store(false, Release);
    }

    /// The currently attached threads, oldest first.
    pub fn get_snapshot(&self) -> Vec<ThreadRef> {
        self.list.lock().clone()
    }

    /// Whether the engine must poll at every safepoint, requested or not.
    #[inline]
    pub fn is_stressed(&self) -> bool {
        self.is_stressed.load(Relaxed)
    }
}

impl Vm {
    /// Enables `--gc-stress=safepoints` and `--deoptimize-stress`.
    pub(crate) fn start_safepoint_stress(&self, thread: &mut Thread) {
        if self.options.safepoint_gc_stress.or(self.options.deoptimize_stress).is_some() {
            thread.run_at_safepoint(|_, _| self.threads.is_stressed.store(true, Relaxed));
        }
    }
}

impl Thread {
    /// # Safety
    /// Until [`Thread::transition_to_running`], the thread must use neither the heap nor a handle.
    #[inline]
    pub unsafe fn transition_to_blocked(&mut self) {
        debug_assert!(self.is_running.load(Relaxed), "the thread is already blocked");
        self.is_running.store(false, Release);
    }

    /// Waits while a safepoint request applies to the thread. It may then access the heap again.
    #[inline]
    pub fn transition_to_running(&mut self) {
        self.is_running.store(true, SeqCst);
        if get_vm().threads.safepoint_request.load(SeqCst) != NO_THREAD {
            self.poll_safepoint();
        }
    }

    /// Runs `body`, such as a wait or native code, in the blocked state, so that it does not delay safepoints.
    #[inline]
    pub fn run_blocking<T>(&mut self, body: impl FnOnce() -> T + Send) -> T {
        // SAFETY: `body` is `Send`, so it has captured neither the thread nor a handle.
        unsafe { self.transition_to_blocked() };
        let result = body();
        self.transition_to_running();
        result
    }

    /// Blocks while a safepoint request applies to this thread, and restores the poll limit.
    #[cold]
    pub fn poll_safepoint(&mut self) {
        let threads = &get_vm().threads;
        loop {
            self.is_running.store(true, SeqCst);
            self.restore_poll_limit();
            let request = threads.safepoint_request.load(SeqCst);
            if request != ALL_THREADS && request != self.get_id() {
                break;
            }
            self.is_running.store(false, Release);
            drop(threads.safepoint_lock.lock());
        }
        if threads.is_stressed() {
            self.run_stress_actions();
        }
    }

    fn restore_poll_limit(&self) {
        self.poll_limit.store(self.get_stack_limit(), SeqCst);
        if self.has_async_error() {
            super::memory_fault::restore_pages();
            self.poll_limit.store(0, SeqCst);
        }
    }

    fn run_stress_actions(&mut self) {
        let (options, poll_count) = (&get_vm().options, get_vm().threads.stress_poll_count.fetch_add(1, Relaxed));
        let is_due = |interval: Option<NonZeroU32>| interval.is_some_and(|interval| poll_count % interval == 0);
        if is_due(options.deoptimize_stress) {
            get_vm().engine.invalidate_code(self, &|_| true);
        }
        if is_due(options.safepoint_gc_stress) {
            self.collect_for_stress();
        }
    }

    /// Stops every other thread, and runs `body` with this thread and the list of all threads.
    pub fn run_at_safepoint<T>(&mut self, body: impl FnOnce(&Thread, &[&Thread]) -> T) -> T {
        self.run_with_safepoint_request(ALL_THREADS, |current| {
            let threads = get_vm().threads.get_snapshot();
            threads.iter().for_each(|thread| thread.poll_limit.store(0, SeqCst));
            threads.iter().for_each(|thread| thread.wait_for_safepoint());
            let threads = get_vm().threads.get_snapshot();
            // SAFETY: every thread is stopped, and one that has just been added cannot start to run.
            body(current, &Vec::from_iter(threads.iter().map(|thread| unsafe { thread.as_thread() })))
        })
    }

    /// Stops only `target`, and runs `operation` with this thread and `target`. No collection runs concurrently. A
    /// `target` that has detached has no frames.
    pub fn run_handshake<T>(&mut self, target: &SharedThread, operation: impl FnOnce(&Thread, &Thread) -> T) -> T {
        self.run_with_safepoint_request(target.get_id(), |current| {
            target.poll_limit.store(0, SeqCst);
            target.wait_for_safepoint();
            // SAFETY: `target` is stopped, and this thread holds the safepoint lock.
            operation(current, unsafe { target.as_thread() })
        })
    }

    /// The requester counts as blocked throughout, so that two requesters do not wait for each other.
    fn run_with_safepoint_request<T>(&mut self, request: usize, body: impl FnOnce(&Thread) -> T) -> T {
        let threads = &get_vm().threads;
        self.is_running.store(false, Release);
        let guard = threads.safepoint_lock.lock();
        threads.safepoint_request.store(request, SeqCst);
        let result = body(self);
        threads.safepoint_request.store(if threads.is_stressed() { STRESS_POLL } else { NO_THREAD }, SeqCst);
        self.is_running.store(true, Relaxed);
        self.restore_poll_limit();
        parking_lot::MutexGuard::unlock_fair(guard);
        result
    }

    /// Throws the error that [`SharedThread::request_async_error`] requested, if there is one.
    pub fn check_async_error(&mut self) -> JResult<()> {
        if self.has_async_error() {
            super::memory_fault::restore_pages();
            self.has_async_error.store(false, SeqCst);
            return Err(self.throw_new(error::INTERNAL, "a fault occurred in an unsafe memory access operation"));
        }
        Ok(())
    }
}

impl SharedThread {
    fn wait_for_safepoint(&self) {
        for attempt in 0u32.. {
            match attempt {
                _ if !self.is_running.load(SeqCst) => break,
                0..200 => std::hint::spin_loop(),
                200..2000 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(100)),
            }
        }
    }

    /// Makes the thread throw an InternalError for a memory fault, at its next call or jump. Async-signal-safe.
    pub fn request_async_error(&self) {
        self.has_async_error.store(true, SeqCst);
        self.poll_limit.store(0, SeqCst);
    }

    #[inline]
    pub fn has_async_error(&self) -> bool {
        self.has_async_error.load(Relaxed)
    }
}
