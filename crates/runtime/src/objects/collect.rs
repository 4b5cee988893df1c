//! Garbage collection pauses: the safepoint, root enumeration and class unloading.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use unstack_heap::{
    Address, ClassLoaderData, CollectionKind, CollectionResult, Mutator, Ref, RefSlot, ReferenceLayout, Roots,
};

use crate::{Thread, Vm, get_vm};

/// A soft reference that has been unused for this long is cleared even if the heap has free memory.
const SOFT_LIFETIME_MILLIS: i64 = 30_000;
/// The reference handler may need a lock that the thread waiting for it holds.
const REFERENCE_HANDLER_TIMEOUT: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(crate) struct Collector {
    /// The `--gc-stress` period once it is enabled, else zero.
    stress_period: AtomicU32,
    collection_count: AtomicU64,
}

impl Collector {
    #[inline]
    pub(crate) fn get_stress_period(&self) -> Option<u32> {
        Some(self.stress_period.load(Relaxed)).filter(|&period| period != 0)
    }
}

impl Vm {
    /// Enables `--gc-stress`.
    pub fn start_gc_stress(&self, thread: &mut Thread) {
        if let Some(period) = self.options.gc_stress {
            self.collector.stress_period.store(period.into(), Relaxed);
            self.heap.enable_poisoning();
            thread.mutator.disable_tlab();
        }
        self.start_safepoint_stress(thread);
    }

    /// The number of young and full collection pauses so far.
    pub fn get_collection_count(&self) -> u64 {
        self.collector.collection_count.load(Relaxed)
    }
}

struct ThreadRoots<'a>(&'a [&'a Thread]);

impl Roots for ThreadRoots<'_> {
    fn for_each_stack_slot(&self, visit: &mut dyn FnMut(&RefSlot)) {
        for thread in self.0 {
            thread.for_each_root_slot(visit);
            get_vm().engine.for_each_frame_slot(thread, visit);
        }
    }

    fn for_each_live_loader_data(&self, visit: &mut dyn FnMut(&'static ClassLoaderData)) {
        visit(get_vm().get_boot_loader().loader_data);
        self.0.iter().for_each(|thread| get_vm().engine.for_each_frame_loader_data(thread, visit));
    }

    fn for_each_mutator(&self, visit: &mut dyn FnMut(&Mutator)) {
        self.0.iter().for_each(|thread| visit(&thread.mutator));
    }
}

impl Thread {
    /// `System.gc`.
    pub fn collect_garbage(&mut self) {
        self.run_collection(CollectionKind::Full);
    }

    /// Runs one young collection with the checks of `--gc-stress`.
    pub fn collect_for_stress(&mut self) {
        self.run_collection(CollectionKind::Young);
    }

    /// Runs a full collection, then visits every object at the same safepoint.
    pub fn for_each_object(&mut self, mut visit: impl FnMut(&Thread, Ref)) {
        // SAFETY: this is a safepoint, and `visit` reads references only after the collection.
        self.run_at_safepoint(|current, threads| unsafe {
            collect_garbage(current, threads, CollectionKind::Full, 0);
            get_vm().heap.iter_old_objects().for_each(|object| visit(current, object));
        });
    }

    /// Collects and allocates at one safepoint, so that no other thread allocates the freed memory first.
    ///
    /// If `may_defer` is set, the heap is under pressure and references are pending, it allocates nothing and returns
    /// `Ok(None)`, so that the caller can wait for the reference handler first.
    pub(crate) fn collect_for_allocation(
        &mut self,
        kind: CollectionKind,
        size: usize,
        may_defer: bool,
    ) -> Result<Option<Address>, CollectionResult> {
        let (heap, collector) = (&get_vm().heap, &get_vm().collector);
        let initial_count = collector.collection_count.load(Relaxed);
        self.run_at_safepoint(|current, threads| {
            // Threads whose allocations failed concurrently need only one collection.
            if kind == CollectionKind::Young
                && collector.collection_count.load(Relaxed) != initial_count
                && let Some(memory) = heap.allocate_bytes(&current.mutator, size)
            {
                return Ok(Some(memory));
            }
            // SAFETY: this is a safepoint, and no reference has been read since it began.
            let result = unsafe { collect_garbage(current, threads, kind, size) };
            if may_defer && heap.is_under_pressure() && !heap.is_exhausted() && has_pending_references() {
                return Ok(None);
            }
            heap.allocate_after_collection(&current.mutator, size, result.kind).map(Some).ok_or(result)
        })
    }

    /// Waits until the pending references are in their queues.
    pub(crate) fn wait_for_reference_handler(&mut self) {
        let deadline = Instant::now() + REFERENCE_HANDLER_TIMEOUT;
        while (has_pending_references()
            || get_vm().get_well_known().reference_handler_active.locate_static(self).load::<u8>() != 0)
            && Instant::now() < deadline
        {
            self.run_blocking(|| std::thread::sleep(Duration::from_micros(20)));
        }
    }

    /// Runs a full collection that clears every soft reference.
    pub(crate) fn collect_last_resort(&mut self) -> CollectionResult {
        self.run_collection(CollectionKind::LastResort)
    }

    fn run_collection(&mut self, kind: CollectionKind) -> CollectionResult {
        // SAFETY: this is a safepoint, and no reference has been read since it began.
        self.run_at_safepoint(|current, threads| unsafe { collect_garbage(current, threads, kind, 0) })
    }
}

fn has_pending_references() -> bool {
    !get_vm().get_well_known().reference_layout.pending_list.is_null()
}

/// # Safety
/// `threads` must be those of a safepoint operation, in which no [`Ref`] is live.
unsafe fn collect_garbage(
    current: &Thread,
    threads: &[&Thread],
    mut kind: CollectionKind,
    requested_bytes: usize,
) -> CollectionResult {
    let roots = &ThreadRoots(threads);
    let (vm, well_known) = (get_vm(), get_vm().get_well_known());
    let collection_id = vm.collector.collection_count.fetch_add(1, Relaxed);
    // Verifying the whole heap at each allocation is too slow, so `--gc-stress` does it at every 64th collection.
    let should_verify = vm.collector.get_stress_period().is_some() && collection_id.is_multiple_of(64);
    if should_verify && collection_id.is_multiple_of(256) {
        kind = kind.max(CollectionKind::Full);
    }
    let (used_before, start) = (vm.heap.get_used_bytes(), vm.get_uptime());
    let clock = well_known.soft_reference_clock.locate_static(current).load::<i64>();
    let layout = ReferenceLayout { stale_before: clock - SOFT_LIFETIME_MILLIS, ..well_known.reference_layout };
    // SAFETY: guaranteed by the caller.
    let result = unsafe { vm.heap.collect_garbage(kind, requested_bytes, roots, &layout) };
    let is_full = result.kind > CollectionKind::Young;
    well_known.soft_reference_clock.locate_static(current).store(start.as_millis() as i64);
    if is_full {
        vm.string_table.remove_dead_entries();
        // SAFETY: a full collection has just marked the loader data, and the world is stopped.
        unsafe { vm.loaders.unload_unmarked() };
    }
    if is_full || has_pending_references() {
        vm.library.notify_collection_complete();
    }
    if should_verify {
        // SAFETY: the collection has just ended.
        unsafe { vm.heap.verify_heap(roots) };
    }
    if vm.options.verbose_gc {
        let line = format!(
            "GC({collection_id}) Pause {} {}M->{}M({}M) {:.3}ms",
            if is_full { "Full" } else { "Young" },
            used_before >> 20,
            vm.heap.get_used_bytes() >> 20,
            vm.heap.get_committed_bytes() >> 20,
            (vm.get_uptime() - start).as_secs_f64() * 1e3
        );
        vm.log_line("gc", line);
    }
    result
}
