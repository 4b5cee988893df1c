//! Heap verification for `--gc-stress`. It runs after a collection, when every object is in the old space.

use bitvec::prelude::*;

use crate::{Heap, OLD_START, RefSlot, Roots, metaspace};

pub(super) fn verify_heap(heap: &Heap, roots: &dyn Roots) {
    let is_in_metaspace = |address: usize| (metaspace::START..metaspace::START + metaspace::SIZE).contains(&address);
    let mut object_starts = bitvec![0; heap.old.get_used_bytes() / 8];
    for object in heap.iter_raw_objects() {
        assert!(is_in_metaspace(object.get_layout_id() as usize), "{object:?} has no class");
        object_starts.set((object.get_field_address(0).0 - OLD_START) / 8, true);
    }
    let check_slot = |slot_kind: &str, slot: &RefSlot| {
        let address = slot.get_raw().get_field_address(0).0;
        let is_object =
            || address >= OLD_START && object_starts.get((address - OLD_START) / 8).is_some_and(|start| *start);
        assert!(
            address == 0 || is_in_metaspace(address) || is_object(),
            "{slot_kind} at {:x?} holds {address:#x}",
            slot.get_address()
        );
    };
    roots.for_each_stack_slot(&mut |slot| check_slot("a frame or handle", slot));
    roots.for_each_live_loader_data(&mut |loader_data| {
        loader_data.for_each_root_slot(|slot| check_slot("a static field or constant", slot))
    });
    heap.strong_globals.for_each_slot(|slot| check_slot("a global", slot));
    heap.weak_globals.for_each_slot(|slot| check_slot("a weak global", slot));
    heap.iter_raw_objects().for_each(|object| object.for_each_slot(|slot| check_slot("a field", slot)));
}
