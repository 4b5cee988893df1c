//! The remembered set's shared bitmap: one bit for each 4-byte slot of the metaspace and the old space, and one dirty
//! byte for each card of bits.
//!
//! Invariant: every slot outside the nursery that points into it is here or in a [`Mutator`](crate::Mutator)'s buffer
//! store buffer of a [`Mutator`](super::Mutator). A bit may be set for any reference slot, whatever it holds. Store
//! buffers are bounded and overflow into the bitmap, so the set never exceeds 1/32 of the memory that it covers.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

use crate::{Address, RefSlot, Region, metaspace};

const SLOT_SIZE: usize = size_of::<RefSlot>();
const WORDS_PER_CARD: usize = 64;
const SLOTS_PER_CARD: usize = 64 * WORDS_PER_CARD;

pub(super) struct SlotBitmap {
    bits: Region,
    cards: Region,
    is_dirty: AtomicBool,
}

static BITMAP: OnceLock<SlotBitmap> = OnceLock::new();

fn get_slot_index(slot: Address) -> usize {
    (slot.0 - metaspace::START) / SLOT_SIZE
}

/// The number of cards that cover the addresses below `end`.
fn get_card_count(end: Address) -> usize {
    get_slot_index(end).div_ceil(SLOTS_PER_CARD)
}

impl SlotBitmap {
    /// Reserves the bitmap for the addresses below `end`.
    pub fn reserve_bitmap(end: Address) -> io::Result<()> {
        let bits = Region::reserve_range(None, get_card_count(end) * SLOTS_PER_CARD / 8)?;
        let cards = Region::map_committed(get_card_count(end).next_multiple_of(8))?;
        BITMAP.get_or_init(|| SlotBitmap { bits, cards, is_dirty: false.into() });
        Ok(())
    }

    pub fn get_instance() -> &'static SlotBitmap {
        BITMAP.get().expect("the heap reserves the bitmap before any reference is stored")
    }

    /// Commits the bits for the addresses below `end`.
    pub fn commit_bits(&self, end: Address) -> bool {
        self.bits.commit_prefix(get_card_count(end) * SLOTS_PER_CARD / 8)
    }

    fn get_word(&self, index: usize) -> &AtomicU64 {
        // SAFETY: a slot's word is committed before the slot is.
        unsafe { AtomicU64::from_ptr(Address(self.bits.get_start() + 8 * index).as_ptr()) }
    }

    /// The card at `index` as an `AtomicU8`, or eight cards as an `AtomicU64`.
    fn get_cards<T>(&self, index: usize) -> &T {
        // SAFETY: the table is committed in multiples of eight cards, for every address that can hold a slot.
        unsafe { Address(self.cards.get_start() + index).as_ref() }
    }

    /// Loading first keeps threads that record the same slots from contending for the cache line.
    fn set_bits(&self, word_index: usize, mask: u64) {
        let word = self.get_word(word_index);
        if word.load(Relaxed) & mask == mask {
            return;
        }
        match mask {
            u64::MAX => word.store(mask, Relaxed),
            _ => _ = word.fetch_or(mask, Relaxed),
        }
        let card = self.get_cards::<AtomicU8>(word_index / WORDS_PER_CARD);
        if card.load(Relaxed) == 0 {
            card.store(1, Relaxed);
            self.is_dirty.store(true, Relaxed);
        }
    }

    pub fn insert(&self, slot: Address) {
        let index = get_slot_index(slot);
        self.set_bits(index / 64, 1 << (index % 64));
    }

    /// Inserts `count` adjacent slots, at least one.
    pub fn insert_range(&self, start: Address, count: usize) {
        let (first, last) = (get_slot_index(start), get_slot_index(start) + count - 1);
        let mut mask = u64::MAX << (first % 64);
        for word_index in first / 64..last / 64 {
            self.set_bits(word_index, std::mem::replace(&mut mask, u64::MAX));
        }
        self.set_bits(last / 64, mask & u64::MAX >> (63 - last % 64));
    }

    /// Empties the set, whose slots are all below `end`. Visits those that point into the nursery, in batches.
    pub fn drain_slots(&self, end: Address, mut visit: impl FnMut(&[Address])) {
        if !self.is_dirty.swap(false, Relaxed) {
            return;
        }
        let (mut batch, mut length) = ([Address(0); 512], 0);
        let dirty_card_groups =
            (0..get_card_count(end)).step_by(8).filter(|&card| self.get_cards::<AtomicU64>(card).load(Relaxed) != 0);
        for card in dirty_card_groups
            .flat_map(|card| card..card + 8)
            .filter(|&card| self.get_cards::<AtomicU8>(card).load(Relaxed) != 0)
        {
            self.get_cards::<AtomicU8>(card).store(0, Relaxed);
            for word_index in card * WORDS_PER_CARD..(card + 1) * WORDS_PER_CARD {
                let mut bits = self.get_word(word_index).load(Relaxed);
                self.get_word(word_index).store(0, Relaxed);
                while bits != 0 {
                    let slot =
                        Address(metaspace::START + (64 * word_index + bits.trailing_zeros() as usize) * SLOT_SIZE);
                    batch[length] = slot;
                    // SAFETY: only reference slots are inserted.
                    length += usize::from(unsafe { slot.as_ref::<RefSlot>() }.get_raw().is_young());
                    bits &= bits - 1;
                }
                if length + 64 > batch.len() {
                    visit(&batch[..std::mem::take(&mut length)]);
                }
            }
        }
        visit(&batch[..length]);
    }
}
