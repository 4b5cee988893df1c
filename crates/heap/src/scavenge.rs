//! The scavenger, or young collection: copies every reachable object of the nursery to the top of the old space.

use std::sync::atomic::Ordering::Relaxed;

use crate::references::{ReferenceCounts, ReferenceDiscoverer, ReferenceLayout, Tracer};
use crate::remembered_set::SlotBitmap;
use crate::worklist::Worklist;
use crate::{Address, Heap, ObjectKind, RawRef, RefSlot, ReferenceStrength, Roots, iter_objects};

/// Replaces the layout id of a copied object. Its mark word then holds the forwarding pointer.
const FORWARDED: u32 = 0;

pub(super) fn scavenge_nursery(heap: &Heap, roots: &dyn Roots, layout: &ReferenceLayout) -> ReferenceCounts {
    let old_top = Address(heap.old.top.load(Relaxed));
    let mut scavenger = Scavenger {
        top: old_top,
        worklist: Worklist::new(heap.young.get_used_bytes()),
        discoverer: ReferenceDiscoverer::new(layout),
    };
    roots.for_each_stack_slot(&mut |slot| scavenger.trace_root(slot));
    roots.for_each_mutator(&mut |mutator| mutator.drain_buffers(|slots| scavenger.trace_remembered_slots(slots)));
    SlotBitmap::get_instance().drain_slots(old_top, |slots| scavenger.trace_remembered_slots(slots));
    scavenger.trace_overflow();
    scavenger.process_references();
    heap.old.top.store(scavenger.top.0, Relaxed);
    scavenger.discoverer.counts
}

struct Scavenger<'a> {
    top: Address,
    /// Slots of copies that still point into the nursery. Depth-first order keeps children near their parents.
    worklist: Worklist<&'static RefSlot>,
    /// Holds only references that were young. An old reference keeps a young referent alive.
    discoverer: ReferenceDiscoverer<'a>,
}

impl Scavenger<'_> {
    /// The `slots` are scattered in memory, so each is prefetched, and later the object that it refers to.
    fn trace_remembered_slots(&mut self, slots: &[Address]) {
        // SAFETY: the write barrier records only reference slots outside the nursery, which a scavenge does not move.
        let get_slot = |address: &Address| unsafe { address.as_ref::<RefSlot>() };
        for (index, slot) in slots.iter().enumerate() {
            slots.get(index + 16).inspect(|far_slot| far_slot.prefetch_cache_line());
            slots
                .get(index + 8)
                .inspect(|near_slot| get_slot(near_slot).get_raw().get_field_address(0).prefetch_cache_line());
            self.trace_root(get_slot(slot));
        }
    }

    fn trace_root(&mut self, root: &RefSlot) {
        if root.get_raw().is_young() {
            root.set_raw(self.promote_object(root.get_raw()));
            while let Some(slot) = self.worklist.pop() {
                slot.set_raw(self.promote_object(slot.get_raw()));
            }
        }
    }

    /// Traces the slots that did not fit in the worklist.
    fn trace_overflow(&mut self) {
        while let Some(range) = self.worklist.take_overflow() {
            for copy in iter_objects(range) {
                let skipped_slot = self.get_untraced_slot(copy);
                copy.for_each_slot(|slot| {
                    if slot.get_address() != skipped_slot {
                        self.trace_root(slot);
                    }
                });
            }
        }
    }

    /// The address of the referent slot if `copy` is a `Reference` that may have been discovered, else zero.
    fn get_untraced_slot(&self, copy: RawRef) -> Address {
        let layout = self.discoverer.layout;
        match copy.get_layout().kind {
            ObjectKind::Reference(strength) if layout.is_discoverable(copy, strength) => {
                copy.get_field_address(layout.referent)
            }
            _ => Address(0),
        }
    }

    #[inline(always)]
    fn promote_object(&mut self, object: RawRef) -> RawRef {
        if object.load_field::<u32>(0) == FORWARDED {
            return RawRef(object.get_mark_word().load(Relaxed));
        }
        let (size, kind, copy) = (object.get_size(), object.get_layout().kind, RawRef::from_address(self.top));
        self.top = self.top.add_offset(size);
        if size <= 64 {
            (0..size).step_by(8).for_each(|offset| copy.store_field(offset, object.load_field::<u64>(offset)));
        } else {
            // SAFETY: the old space has committed room for the whole nursery.
            unsafe { copy.get_field_address(0).copy_bytes_from(object.get_field_address(0), size) };
        }
        object.store_field(0, FORWARDED);
        object.get_mark_word().store(copy.0, Relaxed);
        match kind {
            ObjectKind::Reference(strength) => self.scan_reference(copy, strength),
            _ => copy.for_each_slot(|slot| self.push_if_young(copy, slot)),
        }
        copy
    }

    #[inline(always)]
    fn push_if_young(&mut self, copy: RawRef, slot: &'static RefSlot) {
        if slot.get_raw().is_young() {
            self.worklist.push(slot, copy);
        }
    }

    #[cold]
    fn scan_reference(&mut self, copy: RawRef, strength: ReferenceStrength) {
        let referent = self.discoverer.layout.get_referent_slot(copy);
        // An old referent is discovered too, so that it is counted; it always survives.
        let is_discovered = self.discoverer.discover_reference(copy, strength);
        copy.for_each_slot(|slot| {
            if !is_discovered || slot.get_address() != referent.get_address() {
                self.push_if_young(copy, slot);
            }
        });
    }
}

impl<'a> Tracer<'a> for Scavenger<'a> {
    fn get_discoverer(&mut self) -> &mut ReferenceDiscoverer<'a> {
        &mut self.discoverer
    }

    fn get_survivor(&self, object: RawRef) -> Option<RawRef> {
        match object.is_young() {
            true => (object.load_field::<u32>(0) == FORWARDED).then(|| RawRef(object.get_mark_word().load(Relaxed))),
            false => Some(object),
        }
    }

    fn keep_alive(&mut self, slot: &RefSlot) {
        self.trace_root(slot);
        self.trace_overflow();
    }
}
