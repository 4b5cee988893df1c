//! Handles: references that Rust and C code may keep across a collection.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use unstack_heap::{Ref, RefSlot};

use crate::{Class, Thread};

/// A pointer to a slot that the collector updates, or null. It is also JNI's `jobject`.
///
/// A local handle lasts until the enclosing [`Thread::with_handle_scope`] returns. Every native method runs in one.
///
/// Safety argument: a handle is not `Send`, so only its own thread uses it, and not inside [`Thread::run_blocking`].
/// For the same reason a scope cannot return one. If one outlives its scope anyway, its slot holds null or a valid
/// reference, since each collection clears the freed slots.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Handle(Option<NonNull<RefSlot>>);

impl Handle {
    pub const NULL: Handle = Handle(None);

    /// A handle to the current object of `slot`, which must not be overwritten while the handle is used.
    #[inline]
    pub fn from_root_slot(slot: &'static RefSlot) -> Handle {
        Handle((!slot.is_null()).then_some(slot.into()))
    }

    #[inline]
    pub fn get_slot(self) -> Option<&'static RefSlot> {
        // SAFETY: a root slot is static, and a local slot is freed only when its thread detaches.
        self.0.map(|slot| unsafe { slot.as_ref() })
    }

    #[inline]
    pub fn get(self, thread: &Thread) -> Ref<'_> {
        self.get_slot().map_or(Ref::NULL, |slot| slot.get(thread))
    }

    /// Calls `action` with the reference. Its callers pass only functions that cannot reach a safepoint.
    #[inline]
    fn with_object<T>(self, action: impl FnOnce(Ref) -> T) -> T {
        // SAFETY: the thread is running, and the reference does not outlive `action`.
        action(self.get_slot().map_or(Ref::NULL, |slot| unsafe { Ref::from_bits(slot.get_address().load()) }))
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.get_slot().is_none_or(RefSlot::is_null)
    }

    #[inline]
    pub fn is_same_object(self, other: Handle) -> bool {
        self.to_bits() == other.to_bits()
    }

    /// The compressed reference, which is valid until the next safepoint.
    #[inline]
    pub fn to_bits(self) -> u32 {
        self.with_object(|object| object.to_bits())
    }

    /// The class of the object, which must not be null.
    #[inline]
    pub fn get_class(self) -> &'static Class {
        self.with_object(Class::from_object)
    }

    /// The class that the object, a `java.lang.Class`, represents.
    #[inline]
    pub fn get_mirrored_class(self) -> &'static Class {
        self.with_object(Class::from_mirror)
    }

    /// An array's length.
    #[inline]
    pub fn get_length(self) -> usize {
        self.with_object(|array| array.get_length() as usize)
    }

    pub fn load_element(self, thread: &Thread, index: usize) -> Handle {
        thread.new_handle(self.get(thread).load_element(index))
    }

    /// Stores to an array of references without checking the element's class.
    pub fn store_element(self, thread: &Thread, index: usize, value: Handle) {
        thread.mutator.store_reference(&self.get(thread).get_element_slots()[index], value.get(thread));
    }
}

const CHUNK_LEN: usize = 128;

/// A thread's local handles: a stack whose slots never move.
#[derive(Default)]
pub(crate) struct LocalHandles {
    #[allow(clippy::vec_box, reason = "handles point into the chunks")]
    chunks: RefCell<Vec<Box<[RefSlot; CHUNK_LEN]>>>,
    count: Cell<usize>,
    /// The slots above both this and `count` are null.
    dirty_count: Cell<usize>,
}

impl LocalHandles {
    fn get_handle(&self, index: usize) -> Handle {
        Handle(Some((&self.chunks.borrow()[index / CHUNK_LEN][index % CHUNK_LEN]).into()))
    }

    /// Visits the slots that are in use, and clears the freed ones.
    pub(crate) fn for_each_slot(&self, visit: &mut dyn FnMut(&RefSlot)) {
        let (chunks, count) = (self.chunks.borrow(), self.count.get());
        let mut slots = chunks.iter().flat_map(|chunk| chunk.iter()).take(self.dirty_count.take().max(count));
        slots.by_ref().take(count).for_each(visit);
        slots.for_each(RefSlot::clear);
    }
}

impl Thread {
    /// A new local handle.
    pub fn new_handle(&self, object: Ref) -> Handle {
        if object.is_null() {
            return Handle::NULL;
        }
        let index = self.handles.count.replace(self.handles.count.get() + 1);
        if index == self.handles.chunks.borrow().len() * CHUNK_LEN {
            // SAFETY: every collection visits or clears each slot that is not null.
            let chunk = Box::new(std::array::from_fn(|_| unsafe { RefSlot::new(Ref::NULL) }));
            self.handles.chunks.borrow_mut().push(chunk);
        }
        let handle = self.handles.get_handle(index);
        // SAFETY: a handle's slot needs no write barrier.
        handle.get_slot().inspect(|slot| unsafe { slot.set_without_barrier(object) });
        handle
    }

    /// Runs `body`, then frees the local handles that it created. The `Send` bound keeps handles out of the result.
    #[inline]
    pub fn with_handle_scope<T: Send>(&mut self, body: impl FnOnce(&mut Thread) -> T) -> T {
        let mark = self.get_handle_mark();
        let result = body(self);
        self.free_handles(mark);
        result
    }

    /// The number of local handles, to pass to [`Thread::free_handles`].
    #[inline]
    pub fn get_handle_mark(&self) -> usize {
        self.handles.count.get()
    }

    /// Frees the local handles created since `mark`.
    #[inline]
    pub fn free_handles(&self, mark: usize) {
        let count = self.handles.count.get();
        if mark < count {
            self.handles.count.set(mark);
            self.handles.dirty_count.update(|dirty_count| dirty_count.max(count));
        }
    }

    /// Frees one local `handle` created since `mark`. Its slot is reused once all newer slots are free too.
    pub fn free_handle(&self, handle: Handle, mark: usize) {
        let Some(slot) = handle.get_slot() else { return };
        let contains_slot = |chunk: &[RefSlot; CHUNK_LEN]| chunk.as_ptr_range().contains(&std::ptr::from_ref(slot));
        if self.handles.chunks.borrow().iter().rev().any(|chunk| contains_slot(chunk)) {
            slot.clear();
        }
        while self.get_handle_mark() > mark && self.handles.get_handle(self.get_handle_mark() - 1).is_null() {
            self.free_handles(self.get_handle_mark() - 1);
        }
    }
}
