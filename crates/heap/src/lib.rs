//! The Java heap: object layout, allocation, the write barrier and a precise generational collector.
//!
//! All memory is mapped at fixed addresses below 32 GB, so a compressed reference is an address divided by 8, a
//! metadata pointer fits in 32 bits, and the young generation test is a comparison with a constant:
//!
//! ```text
//! 256 MB        1 GB                      31 GB      32 GB
//!   | metaspace   | old space ...           | nursery   |
//! ```
//!
//! The heap is independent of the engine and of the safepoint protocol: its caller supplies the [`Roots`].

mod address;
mod bulk;
mod class_loader_data;
mod free_list;
mod globals;
mod mark_compact;
pub mod metaspace;
mod mutator;
mod object_layout;
mod object_ref;
mod raw_ref;
mod references;
mod remembered_set;
mod scavenge;
mod sizing;
mod verify;
mod worklist;

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use unstack_platform::cpu::HUGE_PAGE_SIZE;
use unstack_platform::malloc::shrink_malloc_under_limits;
use unstack_platform::resources::Resource;

use mark_compact::MarkTables;
use raw_ref::RawRef;
use remembered_set::SlotBitmap;
use sizing::{ERROR_RESERVE_BYTES, MAX_NURSERY_BYTES, OOM_RESERVE_BYTES, SizingPolicy, get_minimum_free_bytes};

pub use address::{Address, Scalar};
pub use class_loader_data::ClassLoaderData;
pub use globals::GlobalHandles;
pub use mutator::Mutator;
pub use object_layout::{ARRAY_BASE, HEADER_SIZE, ObjectKind, ObjectLayout, ReferenceStrength};
pub use object_ref::{ArrayView, NoSafepoint, Ref, RefSlot};
pub use references::ReferenceLayout;
pub use unstack_platform::memory::Region;

const OLD_START: usize = 1 << 30;
const YOUNG_START: usize = 31 << 30;
const MB: usize = 1 << 20;
/// The largest heap that 32-bit references address, minus the memory that a collection needs.
pub const MAX_HEAP: usize = 29 << 30;
/// Overwrites the evacuated nursery under stress. As a class or as a reference, it is an unmapped address.
const POISON: u32 = 0xBAD;

/// The root set, which the runtime supplies. Each method visits a slot at most once.
pub trait Roots {
    /// Visits the slots that are written without the write barrier: frames and handles.
    fn for_each_stack_slot(&self, visit: &mut dyn FnMut(&RefSlot));
    /// Visits each [`ClassLoaderData`] that is live even if no object refers to it.
    fn for_each_live_loader_data(&self, visit: &mut dyn FnMut(&'static ClassLoaderData));
    /// Visits every thread's allocation state.
    fn for_each_mutator(&self, visit: &mut dyn FnMut(&Mutator));
}

/// The extent of a collection, in increasing order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum CollectionKind {
    /// Evacuates the nursery and processes its references. A full collection follows only if one is due.
    Young,
    /// Also compacts the old space, processes its references and finds unreachable class loaders.
    Full,
    /// A full collection that also clears every soft reference.
    LastResort,
}

/// The outcome of a collection.
#[derive(Clone, Copy)]
pub struct CollectionResult {
    /// After any kind but [`CollectionKind::Young`], an unmarked [`ClassLoaderData`] is unreachable.
    pub kind: CollectionKind,
    /// References that wait for the reference handler or for a finalizer. Processing them may free more memory.
    pub unprocessed_references: usize,
}

/// Counts and times of one kind of collection.
#[derive(Default)]
pub struct CollectionStats {
    pub count: AtomicU64,
    pub nanos: AtomicU64,
}

/// The sizes of one space, in bytes.
pub struct SpaceUsage {
    pub used: usize,
    pub peak: usize,
    pub after_collection: usize,
    pub capacity: usize,
    pub limit: usize,
}

/// A bump-allocated part of the heap.
struct Space {
    region: Region,
    /// The address of the first object: the region's start, except in the nursery under `--gc-stress`.
    bottom: AtomicUsize,
    top: AtomicUsize,
    /// An allocation beyond this address triggers a collection.
    end: AtomicUsize,
    /// The most bytes in use at the start of any collection, and the bytes that survived the last one.
    peak: AtomicUsize,
    survivor_bytes: AtomicUsize,
}

impl Space {
    fn reserve_region(start: usize, reserved_bytes: usize) -> io::Result<Space> {
        let region = Region::reserve_range(Some(start), reserved_bytes)?;
        let [bottom, top, end] = [start; 3].map(AtomicUsize::new);
        Ok(Space { region, bottom, top, end, peak: 0.into(), survivor_bytes: 0.into() })
    }

    fn get_start(&self) -> usize {
        self.region.get_start()
    }

    fn get_used_bytes(&self) -> usize {
        self.top.load(Relaxed) - self.bottom.load(Relaxed)
    }

    fn get_capacity(&self) -> usize {
        self.end.load(Relaxed) - self.get_start()
    }

    fn bump_allocate(&self, size: usize, end: usize) -> Option<usize> {
        self.top.try_update(Relaxed, Relaxed, |top| (top + size <= end).then_some(top + size)).ok()
    }
}

/// The objects that start in `range`, which itself starts at an object of the old space.
fn iter_objects(range: Range<Address>) -> impl Iterator<Item = RawRef> {
    let get_object = move |address| (address < range.end).then_some(RawRef::from_address(address));
    std::iter::successors(get_object(range.start), move |object| {
        get_object(object.get_field_address(object.get_size()))
    })
}

/// The one Java heap of the process.
pub struct Heap {
    young: Space,
    old: Space,
    /// The `-Xmx` limit on both spaces together.
    limit: usize,
    /// `limit`, or less while the system refuses to commit more memory.
    effective_limit: AtomicUsize,
    /// The size of the old space beyond which a full collection is due.
    full_threshold: AtomicUsize,
    /// Whether the last full collection left the heap full.
    is_exhausted: AtomicBool,
    /// The old space is zero above both this and its top.
    dirty_end: AtomicUsize,
    /// The bytes of class metadata added since the last full collection.
    new_metadata_bytes: AtomicUsize,
    sizing: parking_lot::Mutex<SizingPolicy>,
    mark_tables: MarkTables,
    poisons_nursery: AtomicBool,
    last_full_collection_time: parking_lot::Mutex<Instant>,
    pub strong_globals: GlobalHandles,
    pub weak_globals: GlobalHandles,
    pub young_stats: CollectionStats,
    pub full_stats: CollectionStats,
}

impl Heap {
    /// Reserves the address space for a heap of `limit` bytes.
    pub fn new(limit: usize) -> io::Result<Heap> {
        shrink_malloc_under_limits();
        metaspace::reserve_regions(Resource::AddressSpace.get_soft_limit() / 8)?;
        let max_nursery_size = (limit / 4).min(MAX_NURSERY_BYTES).next_multiple_of(HUGE_PAGE_SIZE);
        let reserved_bytes = (limit + OOM_RESERVE_BYTES).next_multiple_of(HUGE_PAGE_SIZE);
        SlotBitmap::reserve_bitmap(Address(OLD_START + reserved_bytes))?;
        let heap = Heap {
            young: Space::reserve_region(YOUNG_START, max_nursery_size)?,
            old: Space::reserve_region(OLD_START, reserved_bytes)?,
            limit,
            effective_limit: limit.into(),
            full_threshold: 0.into(),
            is_exhausted: false.into(),
            dirty_end: OLD_START.into(),
            new_metadata_bytes: 0.into(),
            sizing: SizingPolicy::new().into(),
            mark_tables: MarkTables::reserve_tables(reserved_bytes)?,
            poisons_nursery: false.into(),
            last_full_collection_time: Instant::now().into(),
            strong_globals: GlobalHandles::new(),
            weak_globals: GlobalHandles::new(),
            young_stats: CollectionStats::default(),
            full_stats: CollectionStats::default(),
        };
        heap.young.region.prefer_huge_pages(0);
        heap.old.region.prefer_huge_pages(HUGE_PAGE_SIZE);
        heap.sizing.lock().resize_spaces(&heap, 0);
        if heap.young.get_capacity() == 0 {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        Ok(heap)
    }

    pub fn get_limit(&self) -> usize {
        self.limit
    }

    /// The bytes in use, excluding those in the out-of-memory reserve.
    pub fn get_used_bytes(&self) -> usize {
        (self.young.get_used_bytes() + self.old.get_used_bytes()).min(self.limit)
    }

    /// The heap size that triggers the next full collection.
    pub fn get_committed_bytes(&self) -> usize {
        (self.young.get_capacity() + self.old.get_capacity()).min(self.limit).max(self.get_used_bytes())
    }

    /// The nursery if `space_index` is 0, or the old space if it is 1.
    fn get_space(&self, space_index: usize) -> &Space {
        [&self.young, &self.old][space_index]
    }

    pub fn get_usage(&self, space: usize) -> SpaceUsage {
        let space = self.get_space(space);
        let limit = space.region.len().min(self.limit);
        let used = space.get_used_bytes().min(limit);
        SpaceUsage {
            used,
            peak: space.peak.load(Relaxed).clamp(used, limit),
            after_collection: space.survivor_bytes.load(Relaxed).min(limit),
            capacity: space.get_capacity().max(used),
            limit,
        }
    }

    pub fn reset_peak(&self, space: usize) {
        self.get_space(space).peak.store(0, Relaxed);
    }

    pub fn get_time_since_full_collection(&self) -> Duration {
        self.last_full_collection_time.lock().elapsed()
    }

    /// The objects of the old space. Directly after a collection, these are all objects.
    ///
    /// # Safety
    /// Every mutator must be stopped, and no collection may run, throughout `'t`.
    pub unsafe fn iter_old_objects<'t>(&self) -> impl Iterator<Item = Ref<'t>> {
        // SAFETY: guaranteed by the caller.
        self.iter_raw_objects().map(|object| unsafe { Ref::from_bits(object.0) })
    }

    fn iter_raw_objects(&self) -> impl Iterator<Item = RawRef> {
        iter_objects(Address(OLD_START)..Address(self.old.top.load(Relaxed)))
    }

    /// Counts `bytes` that only class unloading frees toward the next full collection.
    pub fn record_unloadable_bytes(&self, bytes: usize) {
        self.new_metadata_bytes.fetch_add(bytes, Relaxed);
        // Defining classes may allocate too little to fill the nursery.
        if self.is_unloading_due() {
            self.young.top.fetch_max(self.young.end.load(Relaxed), Relaxed);
        }
    }

    fn is_unloading_due(&self) -> bool {
        self.new_metadata_bytes.load(Relaxed) > self.old.get_capacity().max(32 * MB) || metaspace::is_under_pressure()
    }

    /// Allocates zeroed memory in the TLAB, a new TLAB or the old space. Returns `None` if a collection is due.
    /// A `size` up to the maximum TLAB size is always allocated in the nursery.
    pub fn allocate_bytes(&self, mutator: &Mutator, size: usize) -> Option<Address> {
        if let Some(address) = mutator.allocate_in_tlab(size) {
            return Some(address);
        }
        let capacity = self.young.get_capacity();
        if size > (capacity / 4).max(Mutator::MAX_TLAB_SIZE) {
            return self.allocate_old(size, self.old.end.load(Relaxed));
        }
        let tlab_size =
            if size < Mutator::MAX_TLAB_SIZE / 4 { mutator.compute_next_tlab_size().min(capacity / 4) } else { 0 };
        let start = self.young.bump_allocate(size + tlab_size, self.young.end.load(Relaxed))?;
        // SAFETY: the range is committed, and has just been allocated.
        unsafe { Address(start).zero_bytes(size + tlab_size) };
        if tlab_size > 0 {
            mutator.set_tlab(start + size, start + size + tlab_size);
        }
        Some(Address(start))
    }

    fn allocate_old(&self, size: usize, end: usize) -> Option<Address> {
        let start = self.old.bump_allocate(size, end)?;
        // SAFETY: the range is committed, and has just been allocated.
        unsafe { Address(start).zero_bytes(self.dirty_end.load(Relaxed).saturating_sub(start).min(size)) };
        Some(Address(start))
    }

    /// Allocates directly after a collection of the given `kind`. Returns `None` if the heap counts as full.
    pub fn allocate_after_collection(&self, mutator: &Mutator, size: usize, kind: CollectionKind) -> Option<Address> {
        let limit = self.effective_limit.load(Relaxed);
        if kind > CollectionKind::Young && self.old.get_used_bytes() + size + get_minimum_free_bytes(limit) > limit {
            return None;
        }
        let end = OLD_START + limit - self.young.get_capacity();
        self.allocate_bytes(mutator, size).or_else(|| self.allocate_old(size, end))
    }

    /// Allocates beyond the limit without collecting.
    pub fn allocate_from_reserve(&self, size: usize) -> Option<Address> {
        self.allocate_old(size, OLD_START + self.old.region.get_committed_len() - self.young.get_capacity())
    }

    /// Whether the last full collection left the heap full.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted.load(Relaxed)
    }

    /// Whether a few more collections that free nothing could fill the heap.
    pub fn is_under_pressure(&self) -> bool {
        4 * self.old.get_used_bytes() > self.effective_limit.load(Relaxed)
    }

    /// Whether a new error and its stack trace may be allocated, from the reserve if necessary.
    pub fn has_error_reserve(&self) -> bool {
        self.old.get_used_bytes() < self.effective_limit.load(Relaxed) + ERROR_RESERVE_BYTES
    }

    /// Moves the store buffer of a terminating thread to the shared remembered set.
    pub fn retire_mutator(&self, mutator: &Mutator) {
        mutator.flush_store_buffer();
    }

    /// From now on, makes a stale reference into the nursery fail at its first use.
    pub fn enable_poisoning(&self) {
        self.poisons_nursery.store(true, Relaxed);
    }

    /// Collects garbage to free at least `requested_bytes`.
    ///
    /// # Safety
    /// Every mutator must be stopped, no [`Ref`] may be live, `roots` must be complete, and `layout` must describe every
    /// class of the kind [`ObjectKind::Reference`].
    pub unsafe fn collect_garbage(
        &self,
        mut kind: CollectionKind,
        requested_bytes: usize,
        roots: &dyn Roots,
        layout: &ReferenceLayout,
    ) -> CollectionResult {
        let (mut sizing, allocated_bytes) = (self.sizing.lock(), self.young.get_used_bytes());
        self.young.peak.fetch_max(allocated_bytes, Relaxed);
        let young_layout = ReferenceLayout { stale_before: i64::MIN, ..*layout };
        let young_references =
            self.young_stats.time_collection(|| scavenge::scavenge_nursery(self, roots, &young_layout));
        let young_top = self.young.top.load(Relaxed);
        self.poison_nursery();
        self.old.peak.fetch_max(self.old.get_used_bytes(), Relaxed);
        sizing.record_young_collection(self, allocated_bytes, young_references);
        let mut unprocessed_references = young_references.enqueued;
        let is_due = sizing.is_full_collection_due(self, requested_bytes);
        if is_due {
            // A heap that was full is likely to be full again, so one collection replaces two.
            kind = kind.max(if self.is_exhausted() { CollectionKind::LastResort } else { CollectionKind::Full });
        }
        if kind > CollectionKind::Young {
            let used_before = self.old.get_used_bytes();
            let stale_before = if kind == CollectionKind::LastResort { i64::MAX } else { layout.stale_before };
            let layout = ReferenceLayout { stale_before, ..*layout };
            let references = self.full_stats.time_collection(|| mark_compact::mark_and_compact(self, roots, &layout));
            unprocessed_references += references.enqueued + references.pending_finalizers;
            sizing.record_full_collection(
                (used_before, self.old.get_used_bytes()),
                requested_bytes,
                is_due,
                references,
            );
            *self.last_full_collection_time.lock() = Instant::now();
            self.old.survivor_bytes.store(self.old.get_used_bytes(), Relaxed);
            self.new_metadata_bytes.store(0, Relaxed);
            metaspace::reset_recent_bytes();
        }
        sizing.resize_spaces(self, requested_bytes);
        self.reset_nursery(young_top);
        if kind > CollectionKind::Young {
            let limit = self.effective_limit.load(Relaxed);
            self.is_exhausted.store(self.old.get_used_bytes() + get_minimum_free_bytes(limit) > limit, Relaxed);
        }
        CollectionResult { kind, unprocessed_references }
    }

    fn poison_nursery(&self) {
        if self.poisons_nursery.load(Relaxed) {
            let word_count = self.young.get_used_bytes() / size_of_val(&POISON);
            // SAFETY: the nursery has been evacuated.
            unsafe { Address(self.young.bottom.load(Relaxed)).fill_elements(word_count, POISON) };
        }
    }

    /// With poisoning, allocation continues at `previous_top`, so that new objects do not overwrite the poison.
    fn reset_nursery(&self, previous_top: usize) {
        let keeps_top =
            self.poisons_nursery.load(Relaxed) && previous_top < YOUNG_START + self.young.get_capacity() / 2;
        let bottom = if keeps_top { previous_top } else { YOUNG_START };
        self.young.bottom.store(bottom, Relaxed);
        self.young.top.store(bottom, Relaxed);
    }

    /// Checks every root and object, and panics at the first invalid one.
    ///
    /// # Safety
    /// It must run directly after a collection, at the same safepoint.
    pub unsafe fn verify_heap(&self, roots: &dyn Roots) {
        verify::verify_heap(self, roots);
    }
}

impl CollectionStats {
    fn time_collection<T>(&self, collect: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = collect();
        self.count.fetch_add(1, Relaxed);
        self.nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        result
    }
}
