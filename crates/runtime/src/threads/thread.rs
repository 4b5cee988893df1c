//! Java threads. Each is an OS thread with a Java stack, a TLAB and local handles.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::io;
use std::marker::{PhantomData, PhantomPinned};
use std::ops::{ControlFlow, Deref};

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use unstack_heap::{Mutator, NoSafepoint, Ref, RefSlot};

use unstack_platform::thread::NativeThread;

use super::stack::Stack;
use crate::objects::handle::LocalHandles;
use crate::{Loader, LockStack, SharedThread, ThreadRef, VirtualFrame, get_vm, locate_field};

type LoadRequest = (&'static Loader, Box<[u8]>);

/// The engine's saved instruction and frame pointers. Both are zero before the first call.
#[derive(Clone, Copy, Default, Debug)]
pub struct FrameAnchor {
    pub ip: usize,
    pub fp: usize,
}

/// What `Thread.getState` and thread dumps report.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ThreadState {
    Runnable,
    Blocked,
    Waiting { timed: bool },
    Parked { timed: bool },
    Sleeping,
}

/// The state of a thread. Apart from `shared`, only the thread itself accesses it, or another while it is stopped.
#[repr(C)]
pub struct ThreadContext {
    shared: SharedThread,
    pub mutator: Mutator,
    pub locks: LockStack,
    frame_anchor: Cell<FrameAnchor>,
    /// The scoped-value cache of JDK 21 and later.
    pub scoped_values: RefSlot,
    pub(crate) pending_exception: RefSlot,
    pub(crate) handles: LocalHandles,
    /// Set while a StackOverflowError or an OutOfMemoryError is built from the reserves.
    pub(crate) is_using_reserves: Cell<bool>,
    pub(crate) hash_state: Cell<u32>,
    pub(crate) stress_allocation_count: Cell<u32>,
    /// The classes whose supertypes this thread is loading, to detect class circularity.
    pub(crate) definitions_in_progress: RefCell<Vec<LoadRequest>>,
    /// The `loadClass` calls that the VM has in progress on this thread.
    pub(crate) loads_in_progress: RefCell<Vec<LoadRequest>>,
    pub(crate) stack: Stack,
}

impl Deref for ThreadContext {
    type Target = SharedThread;

    #[inline(always)]
    fn deref(&self) -> &SharedThread {
        &self.shared
    }
}

/// The capability to access the heap and a thread's [`ThreadContext`].
///
/// `&Thread` proves that no collection runs, so a [`Ref`] borrows it. Whatever can reach a safepoint (allocation, calls,
/// class loading, throwing, waiting) takes `&mut Thread`, and only a [`Handle`](crate::Handle) survives that:
///
/// ```no_run
/// # use unstack_runtime::{Handle, JResult, Thread};
/// fn get_length_later(thread: &mut Thread, array: Handle) -> JResult<u32> {
///     thread.new_string("may collect")?;
///     let object = array.get(thread);
///     Ok(object.get_length())
/// }
/// ```
///
/// A reference without a root is rejected:
///
/// ```compile_fail,E0502
/// # use unstack_runtime::{Handle, JResult, Thread};
/// fn get_length_later(thread: &mut Thread, array: Handle) -> JResult<u32> {
///     let object = array.get(thread);
///     thread.new_string("may collect")?;
///     Ok(object.get_length())
/// }
/// ```
///
/// So is anything that points into an object:
///
/// ```compile_fail,E0502
/// # use unstack_runtime::{Handle, JavaString, Thread};
/// fn read_string_later(thread: &mut Thread, string: Handle) -> String {
///     let text = JavaString::from_object(string.get(thread));
///     thread.poll_safepoint();
///     text.to_string()
/// }
/// ```
///
/// ```compile_fail,E0502
/// # use unstack_runtime::{Handle, Thread, locate_field};
/// fn load_hash_later(thread: &mut Thread, string: Handle) -> i32 {
///     let hash = locate_field!(string.get(thread), hash);
///     thread.collect_garbage();
///     hash.load()
/// }
/// ```
///
/// A handle cannot be returned from its scope, or used while the thread is blocked:
///
/// ```compile_fail,E0277
/// # use unstack_runtime::{Handle, JResult, Thread};
/// fn create_string(thread: &mut Thread) -> JResult<Handle> {
///     thread.with_handle_scope(|thread| thread.new_string("freed"))
/// }
/// ```
///
/// ```compile_fail,E0277
/// # use unstack_runtime::{Handle, Thread};
/// fn get_length_blocked(thread: &mut Thread, array: Handle) -> usize {
///     thread.run_blocking(|| array.get_length())
/// }
/// ```
///
/// An integer is not a reference, and an array has no safe mutable slice:
///
/// ```compile_fail,E0133
/// unstack_heap::Ref::from_bits(1 << 27);
/// ```
///
/// ```compile_fail,E0133
/// fn clear_array(array: unstack_heap::Ref) {
///     array.as_array::<u8>().as_mut_slice().fill(0);
/// }
/// ```
///
/// Safety argument: the type has no bytes, and a reference to it holds the address of the context. So `&mut Thread`
/// aliases nothing, although other threads read the context's shared part. The markers keep it on its own thread, and
/// keep the compiler from assuming that the memory at that address is unaliased or read-only.
pub struct Thread(UnsafeCell<()>, PhantomPinned, PhantomData<*mut ()>);

// SAFETY: a collection waits until every thread is blocked, and a thread blocks only through `&mut Thread`. A `&Thread`
// for another thread exists only while the calling thread excludes collections.
unsafe impl NoSafepoint for Thread {}

impl Deref for Thread {
    type Target = ThreadContext;

    #[inline(always)]
    fn deref(&self) -> &ThreadContext {
        // SAFETY: see the safety argument of `Thread`. `ThreadRef::new` has exposed the provenance.
        unsafe { &*std::ptr::with_exposed_provenance(std::ptr::from_ref(self).addr()) }
    }
}

thread_local! {
    /// The id of the calling thread, or zero if it is not attached.
    static CURRENT_ID: Cell<usize> = const { Cell::new(0) };
}

impl Thread {
    /// The native stack size for a thread whose Java stack has `stack_size` bytes. Only calls from the VM use it.
    pub fn get_native_stack_size(stack_size: usize) -> usize {
        (4 * stack_size).max(4 << 20)
    }

    /// The inverse of [`SharedThread::get_id`].
    ///
    /// # Safety
    /// The thread must stay attached during `'a`. If the result is used mutably, it must be the calling thread, and
    /// nothing that was borrowed from it earlier may be used afterward.
    #[inline(always)]
    pub unsafe fn from_id<'a>(id: usize) -> &'a mut Thread {
        // SAFETY: guaranteed by the caller.
        unsafe { &mut *std::ptr::with_exposed_provenance_mut(id) }
    }

    /// The id of the calling thread, if it is attached.
    #[inline]
    pub fn get_current_id() -> Option<usize> {
        Some(CURRENT_ID.get()).filter(|&id| id != 0)
    }

    /// Whether this is the calling thread, and is not blocked.
    pub fn is_current_and_running(&self) -> bool {
        CURRENT_ID.get() == self.get_id() && self.is_running.load(Relaxed)
    }

    /// The calling thread, if it is attached, for an entry point that C calls.
    ///
    /// # Safety
    /// As for [`Thread::from_id`]. If the thread is blocked, it must transition to running before it accesses the heap.
    #[inline]
    pub unsafe fn get_current<'a>() -> Option<&'a mut Thread> {
        // SAFETY: guaranteed by the caller.
        Thread::get_current_id().map(|id| unsafe { Thread::from_id(id) })
    }

    /// Makes the calling OS thread a running Java thread, with no `java.lang.Thread` yet.
    pub fn attach_current(stack_size: usize) -> io::Result<&'static mut Thread> {
        let native_thread = NativeThread::get_current();
        Ok(Thread::bind_to_os_thread(&Thread::register_thread(stack_size, std::thread::current(), native_thread)?))
    }

    /// Creates a Java thread, passes it to `prepare` on this thread, then runs `body`, which must detach it.
    pub fn spawn_thread(
        &self,
        stack_size: usize,
        prepare: impl FnOnce(&Thread),
        body: fn(&mut Thread),
    ) -> io::Result<()> {
        // Not a channel: glibc may never reuse such over-aligned blocks, and would grow with every thread.
        let sender = Arc::new(OnceLock::<Option<ThreadRef>>::new());
        let receiver = Arc::clone(&sender);
        let builder = std::thread::Builder::new().stack_size(Thread::get_native_stack_size(stack_size));
        let spawned = builder.spawn(move || receiver.wait().as_ref().map(Thread::bind_to_os_thread).map(body))?;
        let child =
            Thread::register_thread(stack_size, spawned.thread().clone(), NativeThread::from_join_handle(&spawned));
        // SAFETY: `child` waits for `sender`, and `self` is borrowed.
        let child = child.inspect(|child| prepare(unsafe { child.as_thread() }));
        sender.get_or_init(|| child.as_ref().ok().cloned());
        child.map(drop)
    }

    /// Adds a new thread, in the blocked state, to the list of threads.
    fn register_thread(
        stack_size: usize,
        os_thread: std::thread::Thread,
        native_thread: NativeThread,
    ) -> io::Result<ThreadRef> {
        static SEED: AtomicU32 = AtomicU32::new(1);
        // SAFETY: the thread is listed before it runs, and a collection visits the roots and mutator of each listed one.
        let ([object, monitor, scoped_values, pending_exception], mutator) =
            unsafe { ([Ref::NULL; 4].map(|null| RefSlot::new(null)), Mutator::new()) };
        let thread = ThreadRef::new(ThreadContext {
            shared: SharedThread {
                poll_limit: 0.into(),
                object,
                monitor,
                blocked_count: 0.into(),
                waited_count: 0.into(),
                native_thread,
                os_thread,
                is_running: false.into(),
                has_async_error: false.into(),
                is_signaled: false.into(),
                permit: false.into(),
            },
            mutator,
            locks: LockStack::new(),
            frame_anchor: Cell::default(),
            scoped_values,
            pending_exception,
            handles: LocalHandles::default(),
            is_using_reserves: Cell::new(false),
            hash_state: Cell::new(SEED.fetch_add(2, Relaxed).wrapping_mul(0x9E37_79B1)),
            stress_allocation_count: Cell::new(0),
            definitions_in_progress: RefCell::default(),
            loads_in_progress: RefCell::default(),
            stack: Stack::new(stack_size, native_thread)?,
        });
        get_vm().threads.add_thread(thread.clone());
        Ok(thread)
    }

    fn bind_to_os_thread(thread: &ThreadRef) -> &'static mut Thread {
        assert_eq!(CURRENT_ID.replace(thread.get_id()), 0, "the OS thread is already attached");
        // SAFETY: this is the first reference, and the list of threads owns the thread until it detaches.
        let thread = unsafe { Thread::from_id(thread.get_id()) };
        thread.poll_safepoint();
        thread
    }

    /// Detaches the calling thread from the VM, and releases the monitors that it still holds.
    ///
    /// # Safety
    /// Neither `self` nor any of its handles may be used afterward.
    pub unsafe fn detach_current(&mut self) {
        self.release_all_monitors();
        get_vm().heap.retire_mutator(&self.mutator);
        CURRENT_ID.set(0);
        get_vm().threads.remove_thread(self);
    }

    #[inline(always)]
    pub fn get_frame_anchor(&self) -> FrameAnchor {
        self.frame_anchor.get()
    }

    /// # Safety
    /// `anchor` must describe the thread's newest frame whenever its stack is walked.
    #[inline(always)]
    pub unsafe fn set_frame_anchor(&self, anchor: FrameAnchor) {
        self.frame_anchor.set(anchor);
    }

    /// Visits the thread's frames, newest first, hidden ones included.
    pub fn for_each_virtual_frame<'t>(&'t self, mut visit: impl FnMut(VirtualFrame<'t>) -> ControlFlow<()>) {
        get_vm().engine.for_each_virtual_frame(self, &mut visit);
    }

    pub(crate) fn for_each_root_slot(&self, visit: &mut dyn FnMut(&RefSlot)) {
        [&self.object, &self.monitor, &self.scoped_values, &self.pending_exception].into_iter().for_each(&mut *visit);
        self.handles.for_each_slot(visit);
        self.locks.for_each_slot(visit);
    }

    /// Whether the `java.lang.Thread` has its interrupt flag set; `clear` resets it.
    pub fn is_interrupted(&self, clear: bool) -> bool {
        !self.object.is_null()
            && locate_field!(self.object.get(self), interrupted).compare_exchange(1, u8::from(!clear)) == 1
    }

    /// Consumes the permit, waiting for it until an interrupt or the `deadline`.
    pub fn park_thread(&mut self, deadline: Option<Instant>) {
        let state = ThreadState::Parked { timed: deadline.is_some() };
        self.wait_until(state, deadline, |thread| thread.permit.swap(false, SeqCst) || thread.is_interrupted(false));
    }

    /// Waits in `state` until `condition` holds or the `deadline` passes.
    pub fn wait_until(
        &mut self,
        state: ThreadState,
        deadline: Option<Instant>,
        mut condition: impl FnMut(&Thread) -> bool,
    ) {
        if condition(self) {
            return;
        }
        if state == ThreadState::Blocked { &self.blocked_count } else { &self.waited_count }.fetch_add(1, Relaxed);
        get_vm().library.set_thread_state(self.object.get(self), state);
        loop {
            match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
                None => self.run_blocking(std::thread::park),
                Some(Some(timeout)) => self.run_blocking(|| std::thread::park_timeout(timeout)),
                Some(None) => break,
            }
            if condition(self) {
                break;
            }
        }
        get_vm().library.set_thread_state(self.object.get(self), ThreadState::Runnable);
    }
}
