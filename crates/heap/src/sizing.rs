//! The heap sizing policy: the sizes of the spaces, and when a full collection is due.
//!
//! Invariants after every collection:
//! - The committed memory of the old space can hold the whole nursery, so a scavenge cannot fail.
//! - The old space and the nursery together stay within the limit. Only the out-of-memory reserve exceeds it.
//! - The nursery is at most half of the free memory. Survivors that become garbage once their references have been
//!   processed, such as the values of a `WeakHashMap`, then cannot fill the heap in one collection.

use std::sync::atomic::Ordering::Relaxed;

use unstack_platform::cpu::{HUGE_PAGE_SIZE, PAGE_SIZE};
use unstack_platform::resources::Resource;

use crate::references::ReferenceCounts;
use crate::remembered_set::SlotBitmap;
use crate::{Address, Heap, MB, OLD_START, Region, YOUNG_START};

const MIN_NURSERY_BYTES: usize = 8 * MB;
/// For this many collections the nursery may be a quarter of the minimum, so that a short program uses little memory.
const STARTUP_COLLECTION_COUNT: u64 = 48;
pub(super) const MAX_NURSERY_BYTES: usize = 128 * MB;
/// The old space grows by at least this much between two full collections.
const MIN_GROWTH_BYTES: usize = 16 * MB;
/// The memory beyond the limit for allocations that must not fail.
pub(super) const OOM_RESERVE_BYTES: usize = 8 * MB;
/// The part of the reserve that may hold errors. A program can retain those, so they must not use all of it.
pub(super) const ERROR_RESERVE_BYTES: usize = MB / 4;
/// Under `ulimit -d`, the heap leaves this many bytes for `malloc`, thread stacks and the metaspace.
const DATA_LIMIT_HEADROOM: usize = 64 * MB;
/// Promoted final and phantom references trigger a full collection once they exceed both this count and one per
/// [`BYTES_PER_CLEANUP_REFERENCE`] of the old space. The second bound amortizes the collection's cost.
const MIN_PROMOTED_CLEANUP_REFERENCES: usize = 64;
const BYTES_PER_CLEANUP_REFERENCE: usize = 128 << 10;

/// The statistics, kept between collections, from which the spaces are sized.
pub(super) struct SizingPolicy {
    /// The size of the old space at which the next full collection is due, if the limit allows it.
    growth_target: usize,
    /// It grows while objects become garbage soon after they are promoted.
    min_nursery_size: usize,
    /// Bytes allocated, and final or phantom references promoted, since the last full collection.
    allocated_bytes: usize,
    promoted_cleanup_references: usize,
    /// The final and phantom references that were active after the last full collection.
    live_cleanup_references: usize,
}

impl SizingPolicy {
    pub fn new() -> SizingPolicy {
        SizingPolicy {
            growth_target: MIN_GROWTH_BYTES,
            min_nursery_size: MIN_NURSERY_BYTES / 4,
            allocated_bytes: 0,
            promoted_cleanup_references: 0,
            live_cleanup_references: 0,
        }
    }

    pub fn record_young_collection(&mut self, heap: &Heap, allocated_bytes: usize, references: ReferenceCounts) {
        self.allocated_bytes += allocated_bytes;
        self.promoted_cleanup_references += references.live_cleanup_references;
        if heap.young_stats.count.load(Relaxed) == STARTUP_COLLECTION_COUNT {
            self.min_nursery_size = self.min_nursery_size.max(MIN_NURSERY_BYTES);
        }
    }

    /// Only a full collection clears references to old objects and unloads classes, so one can be due before the old
    /// space is full: after much allocation, or when promoted objects may own many file descriptors or direct buffers.
    pub fn is_full_collection_due(&self, heap: &Heap, requested_bytes: usize) -> bool {
        let threshold = heap.full_threshold.load(Relaxed);
        let reference_threshold =
            (heap.old.get_used_bytes() / BYTES_PER_CLEANUP_REFERENCE).max(MIN_PROMOTED_CLEANUP_REFERENCES);
        heap.old.get_used_bytes() + requested_bytes > threshold
            || self.allocated_bytes > 32 * threshold
            || self.promoted_cleanup_references > self.live_cleanup_references.max(reference_threshold)
            || heap.is_unloading_due()
    }

    /// Records a full collection that shrank the old space from `used_before` to `live_bytes`.
    pub fn record_full_collection(
        &mut self,
        (used_before, live_bytes): (usize, usize),
        requested_bytes: usize,
        was_due: bool,
        references: ReferenceCounts,
    ) {
        if was_due && 32 * (used_before - live_bytes) > self.allocated_bytes {
            self.min_nursery_size = (2 * self.min_nursery_size).min(MAX_NURSERY_BYTES / 2);
        }
        // If under 1/8 was garbage, the live data is still growing, and another collection soon would free little.
        let extra_growth =
            if was_due && live_bytes > used_before - used_before / 8 { live_bytes.min(256 * MB) } else { 0 };
        self.growth_target = (2 * live_bytes + requested_bytes + extra_growth).max(live_bytes + MIN_GROWTH_BYTES);
        (self.allocated_bytes, self.promoted_cleanup_references, self.live_cleanup_references) =
            (0, 0, references.live_cleanup_references);
    }

    /// Sizes both spaces while the nursery is empty, and leaves `requested_bytes` free if they fit.
    pub fn resize_spaces(&self, heap: &Heap, requested_bytes: usize) {
        let (live_bytes, used) = (heap.old.survivor_bytes.load(Relaxed), heap.old.get_used_bytes());
        let nursery_size =
            (live_bytes / 2).max(self.min_nursery_size).next_multiple_of(HUGE_PAGE_SIZE).min(heap.young.region.len());
        let nursery_size = if heap.young.region.commit_prefix(nursery_size) {
            nursery_size
        } else {
            heap.young.region.get_committed_len()
        };
        let limit = heap.commit_old_space(self.growth_target.max(used + requested_bytes) + nursery_size);
        heap.effective_limit.store(limit, Relaxed);

        let margin = get_minimum_free_bytes(limit).min(limit.saturating_sub(live_bytes) / 2);
        let threshold = self.growth_target.min(limit - margin);
        heap.full_threshold.store(threshold, Relaxed);
        let free = limit.checked_sub(used + requested_bytes).unwrap_or(limit.saturating_sub(used));
        let nursery_size = nursery_size.min(free / 2 / PAGE_SIZE * PAGE_SIZE);
        heap.old.end.store(OLD_START + threshold.min(limit - nursery_size), Relaxed);

        let end = YOUNG_START + nursery_size;
        let unused =
            end.next_multiple_of(HUGE_PAGE_SIZE)..heap.young.end.swap(end, Relaxed).next_multiple_of(HUGE_PAGE_SIZE);
        if !unused.is_empty() {
            heap.young.region.release_range(unused);
        }
        // Pages that will be filled again before the next full collection are kept.
        let retained_end = OLD_START + threshold.max(used) + nursery_size;
        let dirty_end = heap.dirty_end.fetch_min(retained_end, Relaxed);
        if dirty_end > retained_end {
            heap.old.region.release_range(retained_end..dirty_end);
        }
    }
}

/// A heap with less free memory than this after a full collection counts as full, since it would collect continually.
pub(super) fn get_minimum_free_bytes(limit: usize) -> usize {
    limit / 50
}

impl Heap {
    /// Commits `size` bytes of the old space and the reserve, or as much as the system allows. Returns the limit that
    /// applies until the next collection, which is below `-Xmx` only if the system refused.
    fn commit_old_space(&self, size: usize) -> usize {
        let region = &self.old.region;
        let required = (size.min(self.limit) + OOM_RESERVE_BYTES).next_multiple_of(HUGE_PAGE_SIZE);
        let mut step = required.saturating_sub(region.get_committed_len());
        while step >= HUGE_PAGE_SIZE && region.get_committed_len() < required {
            if !self.try_commit_old_space((region.get_committed_len() + step).min(required)) {
                step = step / 2 / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
            }
        }
        match region.get_committed_len() {
            committed if committed >= required => self.limit,
            committed => committed.saturating_sub(OOM_RESERVE_BYTES).min(self.limit),
        }
    }

    /// Commits the old space together with the collector's tables for it, so that a collection needs no other memory.
    fn try_commit_old_space(&self, size: usize) -> bool {
        let is_limited = Resource::Data.get_soft_limit() != usize::MAX;
        let headroom = is_limited.then(|| Region::map_committed(DATA_LIMIT_HEADROOM));
        !matches!(headroom, Some(Err(_)))
            && SlotBitmap::get_instance().commit_bits(Address(OLD_START + size))
            && self.mark_tables.commit_tables(size)
            && self.old.region.commit_prefix(size)
    }
}
