//! Global handles: reference slots that belong to no thread or class, for JNI global references and interned strings.
//!
//! The slots are in the metaspace and are written with the write barrier, so a scavenge does not scan them.

use parking_lot::Mutex;

use crate::metaspace::Block;
use crate::{Mutator, Ref, RefSlot};

const BLOCK_SIZE: usize = 4096;

/// A pool of slots. The heap has a strong pool, and a weak one whose slots are cleared when their objects are freed.
pub struct GlobalHandles(Mutex<SlotPool>);

#[derive(Default)]
struct SlotPool {
    blocks: Vec<Block>,
    free_slots: Vec<&'static RefSlot>,
}

fn iter_slots(block: &Block) -> impl Iterator<Item = &'static RefSlot> + use<> {
    let start = block.get_address();
    // SAFETY: a pool never frees its blocks, and the collector visits each of their slots.
    (0..BLOCK_SIZE).step_by(size_of::<RefSlot>()).map(move |offset| unsafe { start.add_offset(offset).as_ref() })
}

impl GlobalHandles {
    pub(crate) fn new() -> GlobalHandles {
        GlobalHandles(Mutex::default())
    }

    pub fn allocate_slot(&self, mutator: &Mutator, value: Ref) -> &'static RefSlot {
        let mut pool = self.0.lock();
        let slot = loop {
            if let Some(slot) = pool.free_slots.pop() {
                break slot;
            }
            let block = Block::new(BLOCK_SIZE);
            pool.free_slots.extend(iter_slots(&block));
            pool.blocks.push(block);
        };
        mutator.store_reference(slot, value);
        slot
    }

    pub fn free_slot(&self, slot: &'static RefSlot) {
        slot.clear();
        self.0.lock().free_slots.push(slot);
    }

    pub fn contains(&self, slot: &RefSlot) -> bool {
        let contains_slot = |block: &Block| {
            (block.get_address()..block.get_address().add_offset(BLOCK_SIZE)).contains(&slot.get_address())
        };
        self.0.lock().blocks.iter().any(contains_slot)
    }

    pub(super) fn for_each_slot(&self, visit: impl FnMut(&'static RefSlot)) {
        self.0.lock().blocks.iter().flat_map(iter_slots).for_each(visit);
    }
}
