//! Property test: random mutations of an object graph, mirrored in a model, survive every kind of collection.

use std::collections::HashMap;

use unstack_heap::{CollectionKind, Ref, RefSlot};

use crate::fixture::{Fixture, ROOT_COUNT, load_payload};

/// The index of an object in the model, or `None` for null.
type Edge = Option<usize>;

#[derive(Default)]
struct Model {
    roots: [Edge; ROOT_COUNT],
    /// The edges of each object. The payload of an instance is its index.
    objects: Vec<Vec<Edge>>,
}

fn list_slots(object: Ref<'_>) -> Vec<&RefSlot> {
    let mut slots = Vec::new();
    object.for_each_slot(|slot| slots.push(slot));
    slots
}

/// Asserts that the reachable heap is isomorphic to the reachable part of `model`. Returns its size in bytes.
fn assert_isomorphic(fixture: &Fixture, model: &Model) -> usize {
    let (mut objects_by_index, mut indices_by_object) = (HashMap::new(), HashMap::new());
    let mut worklist = Vec::from_iter(fixture.roots.iter().zip(model.roots));
    while let Some((slot, edge)) = worklist.pop() {
        let object = slot.get(fixture);
        assert_eq!(object.is_null(), edge.is_none());
        let Some(index) = edge else { continue };
        assert_eq!(*indices_by_object.entry(object).or_insert(index), index, "two objects were merged");
        if let Some(previous) = objects_by_index.insert(index, object) {
            assert_eq!(previous, object, "object {index} was duplicated");
            continue;
        }
        assert!(object.get_layout().is_array() || load_payload(object) == index as u64);
        let slots = list_slots(object);
        assert_eq!(slots.len(), model.objects[index].len());
        worklist.extend(slots.into_iter().zip(model.objects[index].iter().copied()));
    }
    indices_by_object.keys().map(|object| object.get_size()).sum()
}

fn apply_random_mutation(fixture: &mut Fixture, model: &mut Model, random: &mut fastrand::Rng) {
    let [target, source] = [(); 2].map(|()| random.usize(..ROOT_COUNT));
    let new_index = model.objects.len();
    match (random.u32(..20), model.roots[target], model.roots[source]) {
        (0, ..) => {
            let length = if random.u32(..20) == 0 { random.usize(1..20_000) } else { random.usize(1..60) };
            fixture.allocate_array(target, length);
            model.objects.push(vec![None; length]);
            model.roots[target] = Some(new_index);
        }
        (1..=8, Some(index), value) => {
            let position = random.usize(..model.objects[index].len());
            fixture.mutator.store_reference(list_slots(fixture.get_root(target))[position], fixture.get_root(source));
            model.objects[index][position] = value;
        }
        (9, _, Some(index)) => {
            let position = random.usize(..model.objects[index].len());
            let value = list_slots(fixture.get_root(source))[position].get(fixture);
            fixture.mutator.store_reference(&fixture.roots[target], value);
            model.roots[target] = model.objects[index][position];
        }
        (operation @ 10..=13, Some(index), value) if fixture.get_root(target).get_layout().is_array() => {
            let (slots, edges) = (fixture.get_root(target).get_element_slots(), &mut model.objects[index]);
            let count = random.usize(..=edges.len());
            let [to, from] = [(); 2].map(|()| random.usize(..=edges.len() - count));
            if operation < 12 {
                fixture.mutator.fill_references(&slots[to..to + count], fixture.get_root(source));
                edges[to..to + count].fill(value);
            } else {
                fixture.mutator.copy_references(&slots[to..to + count], &slots[from..from + count]);
                edges.copy_within(from..from + count, to);
            }
        }
        (_, next, _) => {
            fixture.push_node(target, new_index as u64);
            model.objects.push(vec![next, None, None]);
            model.roots[target] = Some(new_index);
        }
    }
}

#[test]
fn collections_preserve_random_object_graphs() {
    for seed in 0..20 {
        let (mut fixture, mut model, mut random) = (Fixture::new(), Model::default(), fastrand::Rng::with_seed(seed));
        for _ in 0..40 {
            (0..random.usize(..400)).for_each(|_| apply_random_mutation(&mut fixture, &mut model, &mut random));
            let kind = if random.u32(..4) == 0 { CollectionKind::Full } else { CollectionKind::Young };
            let kind = fixture.collect_garbage(kind);
            let live_bytes = assert_isomorphic(&fixture, &model);
            if kind > CollectionKind::Young {
                assert_eq!(fixture.heap.get_used_bytes(), live_bytes, "seed {seed}: garbage survived");
            }
        }
    }
}
