//! The mark-compact collector, or full collection: sliding compaction of the old space while the nursery is empty.
//!
//! Marking sets one bit for each 8-byte word of a live object. An object's new address is then the count of
//! bits before it, so one pass can both update references and move objects, and headers need no forwarding pointer.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use bitvec::prelude::*;

use crate::references::{ReferenceCounts, ReferenceDiscoverer, ReferenceLayout, Tracer};
use crate::worklist::Worklist;
use crate::{Address, ClassLoaderData, Heap, OLD_START, ObjectKind, RawRef, RefSlot, Region, Roots, iter_objects};

/// The bytes of the old space that one `u64` of mark bits covers.
const BYTES_PER_MARK_WORD: usize = 64 * 8;

/// The memory for the mark bits, and for the count of bits before each word of them. It is committed together with the
/// old space, so a full collection cannot run out of it. It is zero between collections.
pub(super) struct MarkTables {
    bits: Region,
    counts: Region,
}

impl MarkTables {
    pub fn reserve_tables(old_size: usize) -> io::Result<MarkTables> {
        let word_count = old_size.div_ceil(BYTES_PER_MARK_WORD);
        Ok(MarkTables {
            bits: Region::reserve_range(None, 8 * word_count)?,
            counts: Region::reserve_range(None, 4 * word_count)?,
        })
    }

    pub fn commit_tables(&self, old_size: usize) -> bool {
        let word_count = old_size.div_ceil(BYTES_PER_MARK_WORD);
        self.bits.commit_prefix(8 * word_count) && self.counts.commit_prefix(4 * word_count)
    }

    /// Calls `action` with both tables for `old_size` bytes of the old space, then releases their pages.
    fn with_tables<T>(&self, old_size: usize, action: impl FnOnce(&mut [u64], &mut [u32]) -> T) -> T {
        let word_count = old_size.div_ceil(BYTES_PER_MARK_WORD);
        let (bits, counts) = (self.bits.get_start(), self.counts.get_start());
        assert!(8 * word_count <= self.bits.get_committed_len() && 4 * word_count <= self.counts.get_committed_len());
        // SAFETY: the memory is committed, and only one collection runs at a time.
        let result = unsafe {
            use std::slice::from_raw_parts_mut;
            action(from_raw_parts_mut(bits as *mut _, word_count), from_raw_parts_mut(counts as *mut _, word_count))
        };
        self.bits.release_range(bits..bits + 8 * word_count);
        self.counts.release_range(counts..counts + 4 * word_count);
        result
    }
}

pub(super) fn mark_and_compact(heap: &Heap, roots: &dyn Roots, layout: &ReferenceLayout) -> ReferenceCounts {
    heap.mark_tables.with_tables(heap.old.get_used_bytes(), |mark_bits, counts| {
        let mut marker = Marker {
            mark_bits,
            worklist: Worklist::new(heap.old.get_used_bytes()),
            marked_loader_data: Vec::new(),
            scanned_loader_data_count: 0,
            discoverer: ReferenceDiscoverer::new(layout),
        };
        mark_reachable(heap, roots, &mut marker);
        compact_old_space(heap, roots, marker.mark_bits, counts, &marker.marked_loader_data);
        marker.discoverer.counts
    })
}

fn mark_reachable(heap: &Heap, roots: &dyn Roots, marker: &mut Marker) {
    roots.for_each_stack_slot(&mut |slot| marker.mark_object(slot.get_raw()));
    roots.for_each_live_loader_data(&mut |loader_data| marker.mark_loader_data(loader_data));
    heap.strong_globals.for_each_slot(|slot| marker.mark_object(slot.get_raw()));
    marker.mark_transitive_closure();
    marker.process_references();
    heap.weak_globals.for_each_slot(|slot| {
        if !marker.is_live(slot.get_raw()) {
            slot.set_raw(RawRef::NULL);
        }
    });
}

#[inline(always)]
fn get_word_index(object: RawRef) -> usize {
    object.0 as usize - OLD_START / 8
}

struct Marker<'a> {
    /// A marked object that has not been scanned has only its first bit set.
    mark_bits: &'a mut [u64],
    worklist: Worklist<RawRef>,
    marked_loader_data: Vec<&'static ClassLoaderData>,
    scanned_loader_data_count: usize,
    discoverer: ReferenceDiscoverer<'a>,
}

impl Marker<'_> {
    #[inline(always)]
    fn is_live(&self, object: RawRef) -> bool {
        !object.is_in_heap() || self.mark_bits[get_word_index(object) / 64] >> (get_word_index(object) % 64) & 1 != 0
    }

    #[inline(always)]
    fn mark_object(&mut self, object: RawRef) {
        if !self.is_live(object) {
            self.mark_bits[get_word_index(object) / 64] |= 1 << (get_word_index(object) % 64);
            self.worklist.push(object, object);
        } else if !object.is_in_heap() && !object.is_null() {
            self.mark_loader_data(object.get_owner_layout().loader_data);
        }
    }

    #[inline(always)]
    fn mark_loader_data(&mut self, loader_data: &'static ClassLoaderData) {
        if !loader_data.is_marked() {
            loader_data.set_mark();
            self.marked_loader_data.push(loader_data);
        }
    }

    fn mark_transitive_closure(&mut self) {
        loop {
            self.drain_worklist();
            self.scan_overflow();
            let Some(&loader_data) = self.marked_loader_data.get(self.scanned_loader_data_count) else { return };
            self.scanned_loader_data_count += 1;
            loader_data.for_each_root_slot(|slot| self.mark_object(slot.get_raw()));
        }
    }

    /// Scans the marked objects that did not fit in the worklist. Scanning one without fields twice is harmless.
    fn scan_overflow(&mut self) {
        while let Some(range) = self.worklist.take_overflow() {
            for object in iter_objects(range) {
                if self.is_live(object) && (object.get_size() == 8 || !self.is_live(RawRef(object.0 + 1))) {
                    self.scan_object(object);
                    self.drain_worklist();
                }
            }
        }
    }

    /// Scans the worklist's objects. Each first passes through a short prefetch queue, which hides its cache miss.
    fn drain_worklist(&mut self) {
        let (mut prefetch_queue, mut empty_count) = ([RawRef::NULL; 8], 0);
        for index in (0..prefetch_queue.len()).cycle() {
            let next = self
                .worklist
                .pop()
                .inspect(|object| object.get_field_address(0).prefetch_cache_line())
                .unwrap_or_default();
            let ready = std::mem::replace(&mut prefetch_queue[index], next);
            empty_count = if ready.is_null() && next.is_null() { empty_count + 1 } else { 0 };
            if !ready.is_null() {
                self.scan_object(ready);
            } else if empty_count == prefetch_queue.len() {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan_object(&mut self, object: RawRef) {
        let (first_word, word_count) = (get_word_index(object), object.get_size() / 8);
        if first_word % 64 + word_count < 64 {
            self.mark_bits[first_word / 64] |= ((1 << word_count) - 1) << (first_word % 64);
        } else {
            self.mark_bits.view_bits_mut::<Lsb0>()[first_word..first_word + word_count].fill(true);
        }
        self.mark_loader_data(object.get_layout().loader_data);
        let mut skipped_slot = Address(0);
        if let ObjectKind::Reference(strength) = object.get_layout().kind
            && self.discoverer.discover_reference(object, strength)
        {
            // A holder always counts as live, so it must be traced to keep its `ClassLoaderData` loaded.
            let referent = self.discoverer.layout.get_referent_slot(object);
            skipped_slot = if referent.get_raw().is_in_heap() { referent.get_address() } else { Address(0) };
        }
        object.for_each_slot(|slot| {
            if slot.get_address() != skipped_slot {
                self.mark_object(slot.get_raw());
            }
        });
    }
}

impl<'a> Tracer<'a> for Marker<'a> {
    fn get_discoverer(&mut self) -> &mut ReferenceDiscoverer<'a> {
        &mut self.discoverer
    }

    fn get_survivor(&self, object: RawRef) -> Option<RawRef> {
        self.is_live(object).then_some(object)
    }

    fn keep_alive(&mut self, slot: &RefSlot) {
        self.mark_object(slot.get_raw());
        self.mark_transitive_closure();
    }
}

fn compact_old_space(
    heap: &Heap,
    roots: &dyn Roots,
    mark_words: &[u64],
    prefix_counts: &mut [u32],
    marked_loader_data: &[&'static ClassLoaderData],
) {
    let mut total = (OLD_START / 8) as u32;
    for (count, word) in prefix_counts.iter_mut().zip(mark_words) {
        *count = total;
        total += word.count_ones();
    }
    let (prefix_counts, mark_bits) = (&*prefix_counts, mark_words.view_bits::<Lsb0>());
    // Long-lived objects form a dense prefix, which does not move.
    let first_moved = (OLD_START / 8 + mark_bits.first_zero().unwrap_or(mark_bits.len())) as u32;
    let mut update_slot = |slot: &RefSlot| {
        if slot.get_raw().0 >= first_moved {
            let index = get_word_index(slot.get_raw());
            slot.set_raw(RawRef(
                prefix_counts[index / 64] + (mark_words[index / 64] & ((1 << (index % 64)) - 1)).count_ones(),
            ));
        }
    };
    roots.for_each_stack_slot(&mut update_slot);
    heap.strong_globals.for_each_slot(update_slot);
    heap.weak_globals.for_each_slot(update_slot);
    marked_loader_data.iter().for_each(|loader_data| loader_data.for_each_root_slot(update_slot));

    let (mut index, mut top) = (0, Address(OLD_START));
    while let Some(word) = mark_words.get(index / 64) {
        let remaining_bits = word >> (index % 64);
        if remaining_bits == 0 {
            index = (index / 64 + 1) * 64;
            continue;
        }
        index += remaining_bits.trailing_zeros() as usize;
        let object = RawRef::from_address(Address(OLD_START + 8 * index));
        let size = object.get_size();
        object.for_each_slot(update_slot);
        if top != object.get_field_address(0) {
            // SAFETY: the memory from `top` to `object` holds no live object.
            unsafe { top.copy_bytes_from(object.get_field_address(0), size) };
        }
        (index, top) = (index + size / 8, top.add_offset(size));
    }
    heap.dirty_end.fetch_max(heap.old.top.swap(top.0, Relaxed), Relaxed);
}
