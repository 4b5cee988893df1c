//! A mock runtime: one mutator, a few roots and a few classes.

use std::sync::LazyLock;

use parking_lot::{Mutex, MutexGuard};
use unstack_heap::{
    Address, ClassLoaderData, CollectionKind, HEADER_SIZE, Heap, Mutator, NoSafepoint, ObjectKind, ObjectLayout, Ref,
    RefSlot, ReferenceLayout, Roots,
};

pub const LIMIT: usize = 8 << 20;
pub const ROOT_COUNT: usize = 8;
/// Every instance has this size, three reference fields and a payload.
pub const NODE_SIZE: usize = 32;
pub const REFERENT: usize = HEADER_SIZE;
pub const NEXT: usize = HEADER_SIZE + 4;
pub const DISCOVERED: usize = HEADER_SIZE + 8;
pub const PAYLOAD: usize = HEADER_SIZE + 16;

/// The heap has fixed addresses, so the tests share one, and run one at a time.
static HEAP: LazyLock<Heap> = LazyLock::new(|| Heap::new(LIMIT).unwrap());
static HEAP_LOCK: Mutex<()> = Mutex::new(());
static LOADER_DATA: LazyLock<ClassLoaderData> = LazyLock::new(ClassLoaderData::default);

pub struct Fixture {
    pub heap: &'static Heap,
    pub roots: [RefSlot; ROOT_COUNT],
    pub mutator: Mutator,
    pub pending_list: &'static RefSlot,
    layouts: Vec<&'static ObjectLayout>,
    _guard: MutexGuard<'static, ()>,
}

// SAFETY: only `collect_garbage` collects, and it takes `&mut self`.
unsafe impl NoSafepoint for Fixture {}

impl Roots for Fixture {
    fn for_each_stack_slot(&self, visit: &mut dyn FnMut(&RefSlot)) {
        self.roots.iter().for_each(visit);
    }

    fn for_each_live_loader_data(&self, visit: &mut dyn FnMut(&'static ClassLoaderData)) {
        visit(&LOADER_DATA);
    }

    fn for_each_mutator(&self, visit: &mut dyn FnMut(&Mutator)) {
        visit(&self.mutator);
    }
}

/// The reference field of an instance at `offset`.
pub fn get_slot(object: Ref<'_>, offset: usize) -> &RefSlot {
    assert!(object.get_layout().reference_offsets.contains(&(offset as u32)));
    // SAFETY: the layout has a reference at `offset`.
    unsafe { object.get_field_address(offset).as_ref() }
}

pub fn load_payload(object: Ref) -> u64 {
    assert!(!object.get_layout().is_array());
    // SAFETY: every instance has the field.
    unsafe { object.get_field_address(PAYLOAD).load() }
}

impl Fixture {
    pub fn new() -> Fixture {
        let guard = HEAP_LOCK.lock();
        HEAP.enable_poisoning();
        // SAFETY: the fixture visits them as its `Roots`.
        let (roots, mutator) = unsafe { (std::array::from_fn(|_| RefSlot::new(Ref::NULL)), Mutator::new()) };
        let pending_list = HEAP.strong_globals.allocate_slot(&mutator, Ref::NULL);
        Fixture { heap: &HEAP, roots, mutator, pending_list, layouts: Vec::new(), _guard: guard }
    }

    fn get_layout(&mut self, kind: ObjectKind) -> &'static ObjectLayout {
        self.layouts.iter().copied().find(|layout| layout.kind == kind).unwrap_or_else(|| {
            let reference_offsets = [REFERENT, NEXT, DISCOVERED].map(|offset| offset as u32).into();
            let (size, loader_data) = (NODE_SIZE as u32, &*LOADER_DATA);
            let layout = ObjectLayout { size, element_shift: 2, element_mask: 0, kind, reference_offsets, loader_data };
            *self.layouts.push_mut(loader_data.allocate_value(layout))
        })
    }

    pub fn get_root(&self, index: usize) -> Ref<'_> {
        self.roots[index].get(self)
    }

    /// Collects, and then verifies the heap. Returns the kind of collection that ran.
    pub fn collect_garbage(&mut self, kind: CollectionKind) -> CollectionKind {
        let layout = ReferenceLayout {
            referent: REFERENT,
            next: NEXT,
            discovered: DISCOVERED,
            timestamp: PAYLOAD,
            stale_before: 0,
            pending_list: self.pending_list,
        };
        // SAFETY: this is the only mutator, and `&mut self` excludes references.
        unsafe {
            let result = self.heap.collect_garbage(kind, NODE_SIZE, self, &layout);
            LOADER_DATA.take_mark();
            self.heap.verify_heap(self);
            result.kind
        }
    }

    pub fn try_allocate(&mut self, size: usize) -> Option<Address> {
        self.heap.allocate_bytes(&self.mutator, size).or_else(|| {
            let kind = self.collect_garbage(CollectionKind::Young);
            self.heap.allocate_after_collection(&self.mutator, size, kind)
        })
    }

    /// Stores a new instance of `kind` to the root at `root_index`.
    pub fn allocate_object(&mut self, root_index: usize, kind: ObjectKind) {
        let (layout, memory) = (self.get_layout(kind), self.try_allocate(NODE_SIZE).unwrap());
        // SAFETY: `memory` has just been allocated.
        self.mutator.store_reference(&self.roots[root_index], unsafe { Ref::initialize_object(memory, layout) });
    }

    /// Stores a new array of references to the root at `root_index`.
    pub fn allocate_array(&mut self, root_index: usize, length: usize) {
        let layout = self.get_layout(ObjectKind::ReferenceArray);
        let memory = self.try_allocate(layout.get_array_size(length as u32)).unwrap();
        // SAFETY: `memory` has just been allocated.
        let array = unsafe { Ref::initialize_array(memory, layout, length as u32) };
        self.mutator.store_reference(&self.roots[root_index], array);
    }

    /// Prepends a new node to the list at `root_index`.
    pub fn push_node(&mut self, root_index: usize, payload: u64) {
        let memory = self.try_allocate(NODE_SIZE).unwrap();
        self.link_node(root_index, memory, payload);
    }

    /// Like [`Fixture::push_node`], in `memory` that has just been allocated.
    pub fn link_node(&mut self, root_index: usize, memory: Address, payload: u64) {
        let layout = self.get_layout(ObjectKind::Instance);
        // SAFETY: the tests pass a new allocation of `NODE_SIZE` bytes.
        let node = unsafe {
            memory.add_offset(PAYLOAD).store(payload);
            Ref::initialize_object(memory, layout)
        };
        self.mutator.store_reference(get_slot(node, HEADER_SIZE), self.get_root(root_index));
        self.mutator.store_reference(&self.roots[root_index], node);
    }
}

/// Leaves the heap empty for the next test.
impl Drop for Fixture {
    fn drop(&mut self) {
        self.roots.iter().chain([self.pending_list]).for_each(RefSlot::clear);
        self.collect_garbage(CollectionKind::Full);
    }
}
