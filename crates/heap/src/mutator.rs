//! Per-thread heap state: the thread-local allocation buffer (TLAB) and the generational write barrier.
//!
//! The write barrier records each slot outside the nursery to which a reference into the nursery is stored.

use std::cell::{Cell, UnsafeCell};

use crate::remembered_set::SlotBitmap;
use crate::{Address, Ref, RefSlot, YOUNG_START};

/// The maximum number of slots in a store buffer before it overflows into the shared bitmap.
const MAX_STORE_BUFFER_LEN: usize = 16 << 10;
/// A copy of more references than this is recorded as one range instead of slot by slot.
const MAX_INDIVIDUAL_STORES: usize = 16;

/// Safety argument: only its own thread uses a mutator, or the collector while that thread is stopped, and no
/// method returns a borrow of `store_buffer`.
#[repr(C)]
pub struct Mutator {
    top: Cell<usize>,
    end: Cell<usize>,
    store_buffer: UnsafeCell<Vec<Address>>,
    tlab_size: Cell<usize>,
    is_tlab_disabled: Cell<bool>,
}

impl Mutator {
    /// # Safety
    /// Every collection must visit the mutator as one of the [`Roots`](crate::Roots), until the heap retires it.
    pub unsafe fn new() -> Mutator {
        Mutator {
            top: Cell::new(0),
            end: Cell::new(0),
            store_buffer: UnsafeCell::default(),
            tlab_size: Cell::new(0),
            is_tlab_disabled: Cell::new(false),
        }
    }

    pub(super) const MAX_TLAB_SIZE: usize = 32 << 10;

    /// Allocates `size` zeroed bytes if they fit in the TLAB.
    #[inline(always)]
    pub fn allocate_in_tlab(&self, size: usize) -> Option<Address> {
        let top = self.top.get();
        (top + size <= self.end.get()).then(|| {
            self.top.set(top + size);
            Address(top)
        })
    }

    /// TLABs start small, so that thousands of threads that rarely allocate do not fill the nursery.
    pub(super) fn compute_next_tlab_size(&self) -> usize {
        self.tlab_size.set((2 * self.tlab_size.get()).clamp(1 << 10, Self::MAX_TLAB_SIZE));
        if self.is_tlab_disabled.get() { 0 } else { self.tlab_size.get() }
    }

    pub(super) fn set_tlab(&self, top: usize, end: usize) {
        self.top.set(top);
        self.end.set(end);
    }

    /// Disables the TLAB permanently, so that every allocation takes the slow path.
    pub fn disable_tlab(&self) {
        self.is_tlab_disabled.set(true);
        self.set_tlab(0, 0);
    }

    #[inline(always)]
    fn with_store_buffer<T>(&self, action: impl FnOnce(&mut Vec<Address>) -> T) -> T {
        // SAFETY: see the safety argument of `Mutator`.
        action(unsafe { &mut *self.store_buffer.get() })
    }

    /// The write barrier's fast path, which makes no calls. If it returns false, call `reserve_remembered_set`.
    #[inline(always)]
    #[must_use]
    pub fn try_apply_write_barrier(&self, slot: &RefSlot, value: Ref) -> bool {
        // A slot that already points into the nursery is already remembered.
        if slot.get_address().0 >= YOUNG_START || !value.is_young() || slot.get_raw().is_young() {
            return true;
        }
        self.with_store_buffer(|slots| {
            let has_capacity = slots.len() != slots.capacity();
            if has_capacity {
                slots.push(slot.get_address());
            }
            has_capacity
        })
    }

    /// Applies the write barrier for a store of `value` to `slot`. The caller does the store.
    #[inline]
    pub fn apply_write_barrier(&self, slot: &RefSlot, value: Ref) {
        while !self.try_apply_write_barrier(slot, value) {
            self.reserve_remembered_set();
        }
    }

    /// Grows the store buffer, or flushes it if it cannot grow.
    #[cold]
    pub fn reserve_remembered_set(&self) {
        let has_grown = self.with_store_buffer(|slots| match slots.capacity() {
            capacity if slots.len() < capacity => true,
            0 => {
                slots.reserve_exact(64);
                true
            }
            capacity => capacity < MAX_STORE_BUFFER_LEN && slots.try_reserve_exact(3 * capacity).is_ok(),
        });
        if !has_grown {
            self.flush_store_buffer();
        }
    }

    /// Moves the buffered slots to the shared bitmap.
    pub(super) fn flush_store_buffer(&self) {
        let bitmap = SlotBitmap::get_instance();
        self.with_store_buffer(|slots| slots.drain(..).for_each(|slot| bitmap.insert(slot)));
    }

    /// Stores `value`, with the write barrier, to a field, an element or a slot in the metaspace.
    #[inline]
    pub fn store_reference(&self, slot: &RefSlot, value: Ref) {
        self.apply_write_barrier(slot, value);
        slot.set_raw(value.0);
    }

    /// Stores `value` unless `slot` already holds an object, atomically.
    pub fn store_reference_if_null(&self, slot: &RefSlot, value: Ref) {
        self.apply_write_barrier(slot, value);
        slot.set_raw_if_null(value.0);
    }

    /// Copies `source` to `target`, which has the same length and may overlap it.
    #[inline]
    pub fn copy_references(&self, target: &[RefSlot], source: &[RefSlot]) {
        assert_eq!(target.len(), source.len());
        let [target_start, source_start] = [target, source].map(|slots| Address(slots.as_ptr() as usize));
        let is_young = target_start.0 >= YOUNG_START;
        if is_young || target.len() > MAX_INDIVIDUAL_STORES {
            if !is_young {
                // Recording every slot is correct even if another thread writes `source` concurrently.
                SlotBitmap::get_instance().insert_range(target_start, target.len());
            }
            // SAFETY: both ranges consist of reference slots, and `target` needs no further barrier.
            return unsafe { target_start.copy_from(source_start, size_of_val(target)) };
        }
        for step in 0..target.len() {
            let index = if target_start < source_start { step } else { target.len() - 1 - step };
            // SAFETY: nothing between the load and the store reaches a safepoint.
            self.store_reference(&target[index], unsafe { Ref::from_bits(source[index].get_raw().0) });
        }
    }

    /// Stores `value` to each of `slots`.
    pub fn fill_references(&self, slots: &[RefSlot], value: Ref) {
        let start = Address(slots.as_ptr() as usize);
        if start.0 < YOUNG_START && value.is_young() && !slots.is_empty() {
            SlotBitmap::get_instance().insert_range(start, slots.len());
        }
        // SAFETY: the range consists of reference slots, and needs no further barrier.
        unsafe { start.fill_elements(slots.len(), value.to_bits()) };
    }

    /// Retires the TLAB, and passes the store buffer's slots to `visit` as it empties it.
    pub(super) fn drain_buffers(&self, visit: impl FnOnce(&[Address])) {
        self.set_tlab(0, 0);
        self.with_store_buffer(|slots| visit(slots.drain(..).as_slice()));
    }
}
