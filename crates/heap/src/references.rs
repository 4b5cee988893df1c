//! Reference processing: discovery and clearing of `java.lang.ref.Reference` objects, in young and full collections.
//!
//! A tracer passes each `Reference` that it reaches to [`ReferenceDiscoverer::discover_reference`], and does not trace
//! the referent of a discovered one. These are linked through their `discovered` field, so the lists need no memory.

use crate::{RawRef, RefSlot, ReferenceStrength};

/// The field offsets of `java.lang.ref.Reference`, and the pending list.
pub struct ReferenceLayout {
    pub referent: usize,
    /// The field is non-null once a final reference has been enqueued.
    pub next: usize,
    /// Links the pending list.
    pub discovered: usize,
    /// The field holds the time of a soft reference's last use, on the clock of `stale_before`.
    pub timestamp: usize,
    /// Soft references that were last used before this time are cleared.
    pub stale_before: i64,
    /// The head of the pending list: a strong global handle.
    pub pending_list: &'static RefSlot,
}

impl ReferenceLayout {
    pub(super) fn get_referent_slot(&self, reference: RawRef) -> &'static RefSlot {
        reference.get_slot(self.referent)
    }

    /// Whether `reference` does not keep its referent alive. Such a reference is on no pending list, so its
    /// `discovered` field is unused.
    pub(super) fn is_discoverable(&self, reference: RawRef, strength: ReferenceStrength) -> bool {
        !self.get_referent_slot(reference).get_raw().is_null()
            && match strength {
                ReferenceStrength::Soft => reference.load_field::<i64>(self.timestamp) < self.stale_before,
                ReferenceStrength::Final => reference.get_slot(self.next).get_raw().is_null(),
                ReferenceStrength::Weak | ReferenceStrength::Phantom => true,
            }
    }
}

/// The reference statistics of one collection.
#[derive(Clone, Copy, Default)]
pub(super) struct ReferenceCounts {
    /// References added to the pending list.
    pub enqueued: usize,
    /// Final references that were enqueued earlier, and whose finalizers have not finished.
    pub pending_finalizers: usize,
    /// Final and phantom references whose referents are live. Each may own a resource outside the heap.
    pub live_cleanup_references: usize,
}

/// The references that a collection has discovered and not yet processed.
pub(super) struct ReferenceDiscoverer<'a> {
    pub layout: &'a ReferenceLayout,
    /// The head of one discovered list for each [`ReferenceStrength`].
    lists: [RawRef; 4],
    pub counts: ReferenceCounts,
}

impl<'a> ReferenceDiscoverer<'a> {
    pub fn new(layout: &'a ReferenceLayout) -> Self {
        ReferenceDiscoverer { layout, lists: [RawRef::NULL; 4], counts: ReferenceCounts::default() }
    }

    /// Adds `reference`, which is in the old space, to a list if it is discoverable. Call it once for each reference.
    pub fn discover_reference(&mut self, reference: RawRef, strength: ReferenceStrength) -> bool {
        let is_discoverable = self.layout.is_discoverable(reference, strength);
        if is_discoverable {
            let next = std::mem::replace(&mut self.lists[strength as usize], reference);
            reference.get_slot(self.layout.discovered).set_raw(next);
        } else if strength == ReferenceStrength::Final && !self.layout.get_referent_slot(reference).get_raw().is_null()
        {
            self.counts.pending_finalizers += 1;
        }
        is_discoverable
    }
}

/// A collection that has traced everything that is strongly reachable.
pub(super) trait Tracer<'a> {
    fn get_discoverer(&mut self) -> &mut ReferenceDiscoverer<'a>;

    /// The current address of `object` if it has been reached.
    fn get_survivor(&self, object: RawRef) -> Option<RawRef>;

    /// Traces everything that `slot` reaches, and updates `slot`.
    fn keep_alive(&mut self, slot: &RefSlot);

    /// Clears and enqueues references in the order of their strength.
    fn process_references(&mut self) {
        let layout = self.get_discoverer().layout;
        self.enqueue_pending_references(ReferenceStrength::Soft);
        self.enqueue_pending_references(ReferenceStrength::Weak);
        // All finalizable objects are enqueued before any is traced. Tracing them may discover more references.
        while !self.get_discoverer().lists[ReferenceStrength::Final as usize].is_null() {
            let end = layout.pending_list.get_raw();
            self.enqueue_pending_references(ReferenceStrength::Final);
            let mut reference = layout.pending_list.get_raw();
            while reference != end {
                self.keep_alive(layout.get_referent_slot(reference));
                reference = reference.get_slot(layout.discovered).get_raw();
            }
        }
        for strength in [ReferenceStrength::Soft, ReferenceStrength::Weak, ReferenceStrength::Phantom] {
            self.enqueue_pending_references(strength);
        }
    }

    /// Empties the list for `strength`, and moves references with unreached referents to the pending list. No store
    /// needs the write barrier, since every value is an old object or null.
    fn enqueue_pending_references(&mut self, strength: ReferenceStrength) {
        let layout = self.get_discoverer().layout;
        let mut reference = std::mem::take(&mut self.get_discoverer().lists[strength as usize]);
        while !reference.is_null() {
            let (referent, link) = (layout.get_referent_slot(reference), reference.get_slot(layout.discovered));
            let (next, survivor) = (link.get_raw(), self.get_survivor(referent.get_raw()));
            let counts = &mut self.get_discoverer().counts;
            if let Some(survivor) = survivor {
                referent.set_raw(survivor);
                link.set_raw(RawRef::NULL);
                counts.live_cleanup_references +=
                    usize::from(matches!(strength, ReferenceStrength::Final | ReferenceStrength::Phantom));
            } else {
                match strength {
                    ReferenceStrength::Final => reference.get_slot(layout.next).set_raw(reference),
                    _ => referent.set_raw(RawRef::NULL),
                }
                link.set_raw(layout.pending_list.get_raw());
                layout.pending_list.set_raw(reference);
                counts.enqueued += 1;
            }
            reference = next;
        }
    }
}
