//! Unit and property tests of the collector, with a mock runtime.

mod fixture;
mod object_graphs;

use unstack_heap::{CollectionKind, HEADER_SIZE, ObjectKind, Ref, ReferenceStrength};

use crate::fixture::{DISCOVERED, Fixture, LIMIT, NODE_SIZE, PAYLOAD, REFERENT, get_slot, load_payload};

#[test]
fn young_collection_promotes_only_reachable_objects() {
    let mut fixture = Fixture::new();
    fixture.push_node(0, 1);
    (0..100).for_each(|payload| fixture.push_node(1, payload));
    fixture.roots[1].clear();
    assert!(fixture.get_root(0).is_young());
    fixture.collect_garbage(CollectionKind::Young);
    assert!(!fixture.get_root(0).is_young());
    assert_eq!((load_payload(fixture.get_root(0)), fixture.heap.get_used_bytes()), (1, NODE_SIZE));
}

#[test]
fn write_barrier_keeps_young_object_reachable_from_old_one() {
    let mut fixture = Fixture::new();
    fixture.push_node(0, 1);
    fixture.collect_garbage(CollectionKind::Young);
    fixture.push_node(1, 2);
    fixture.mutator.store_reference(get_slot(fixture.get_root(0), HEADER_SIZE), fixture.get_root(1));
    fixture.roots[1].clear();
    fixture.collect_garbage(CollectionKind::Young);
    assert_eq!(load_payload(get_slot(fixture.get_root(0), HEADER_SIZE).get(&fixture)), 2);
}

#[test]
fn store_buffer_overflow_loses_no_slot() {
    const LENGTH: usize = 50_000;
    let mut fixture = Fixture::new();
    fixture.allocate_array(0, LENGTH);
    fixture.collect_garbage(CollectionKind::Young);
    fixture.push_node(1, 7);
    let store_node = |slot| fixture.mutator.store_reference(slot, fixture.get_root(1));
    fixture.get_root(0).get_element_slots().iter().for_each(store_node);
    fixture.collect_garbage(CollectionKind::Young);
    assert!(fixture.get_root(0).get_element_slots().iter().all(|slot| slot.contains(fixture.get_root(1))));
}

#[test]
fn full_collection_compacts_live_objects() {
    let mut fixture = Fixture::new();
    for payload in 0..1000 {
        fixture.push_node(payload as usize % 2, payload);
        if payload % 100 < 2 {
            fixture.collect_garbage(CollectionKind::Young);
        }
    }
    fixture.roots[0].clear();
    fixture.collect_garbage(CollectionKind::Full);
    assert_eq!(fixture.heap.get_used_bytes(), 500 * NODE_SIZE);
    let get_next = |&node: &Ref| Some(get_slot(node, HEADER_SIZE).get(&fixture)).filter(|next| !next.is_null());
    let payloads = std::iter::successors(Some(fixture.get_root(1)), get_next).map(load_payload);
    assert!(payloads.eq((1..1000).rev().step_by(2)));
}

#[test]
fn references_are_cleared_and_enqueued_by_strength() {
    use CollectionKind::{Full, LastResort, Young};
    use ReferenceStrength::{Final, Phantom, Soft, Weak};
    for (strength, kind, is_reachable, expects_cleared, expects_enqueued) in [
        (Weak, Young, true, false, false),
        (Weak, Young, false, true, true),
        (Phantom, Full, false, true, true),
        (Soft, Full, false, false, false),
        (Soft, LastResort, true, false, false),
        (Soft, LastResort, false, true, true),
        (Final, Young, false, false, true),
    ] {
        let mut fixture = Fixture::new();
        fixture.allocate_object(0, ObjectKind::Reference(strength));
        fixture.push_node(1, 5);
        fixture.mutator.store_reference(get_slot(fixture.get_root(0), REFERENT), fixture.get_root(1));
        if !is_reachable {
            fixture.roots[1].clear();
        }
        fixture.collect_garbage(kind);
        let reference = fixture.get_root(0);
        let referent = get_slot(reference, REFERENT).get(&fixture);
        let actual = (referent.is_null(), fixture.pending_list.contains(reference));
        assert_eq!(actual, (expects_cleared, expects_enqueued), "{strength:?} in a collection of kind {kind:?}");
        assert!(get_slot(reference, DISCOVERED).is_null() && (expects_cleared || load_payload(referent) == 5));
    }
}

#[test]
fn full_collection_clears_weak_globals_and_updates_strong_ones() {
    let mut fixture = Fixture::new();
    let heap = fixture.heap;
    let [weak_slot, strong_slot] = [(&heap.weak_globals, 1), (&heap.strong_globals, 2)].map(|(globals, payload)| {
        fixture.push_node(0, payload);
        let slot = globals.allocate_slot(&fixture.mutator, fixture.get_root(0));
        fixture.roots[0].clear();
        slot
    });
    fixture.collect_garbage(CollectionKind::Full);
    assert_eq!((weak_slot.is_null(), load_payload(strong_slot.get(&fixture))), (true, 2));
    heap.strong_globals.free_slot(strong_slot);
}

#[test]
fn stale_reference_is_poisoned() {
    let mut fixture = Fixture::new();
    fixture.push_node(0, 1);
    let stale_address = fixture.get_root(0).get_field_address(PAYLOAD);
    fixture.collect_garbage(CollectionKind::Young);
    // SAFETY: the nursery stays mapped.
    assert_eq!(unsafe { stale_address.load::<u32>() }, 0xBAD);
}

#[test]
fn reserve_is_usable_in_full_heap() {
    let mut fixture = Fixture::new();
    let heap = fixture.heap;
    for _ in 0..20 {
        while let Some(memory) = fixture.try_allocate(NODE_SIZE) {
            fixture.link_node(0, memory, 0);
        }
    }
    assert!(heap.is_exhausted() && heap.get_used_bytes() >= LIMIT - LIMIT / 50);

    while heap.has_error_reserve() {
        fixture.link_node(0, heap.allocate_from_reserve(NODE_SIZE).unwrap(), 0);
    }
    (0..(4 << 20) / NODE_SIZE).for_each(|_| fixture.link_node(0, heap.allocate_from_reserve(NODE_SIZE).unwrap(), 0));

    fixture.roots[0].clear();
    assert_eq!(fixture.collect_garbage(CollectionKind::Young), CollectionKind::LastResort);
    assert!(!heap.is_exhausted() && heap.has_error_reserve() && heap.get_used_bytes() == 0);
}
