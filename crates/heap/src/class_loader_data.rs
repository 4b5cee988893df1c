//! Class loader data: the metadata of one class loader, or of one hidden class, which is unloaded as a whole.
//!
//! A [`ClassLoaderData`] is live while an instance of one of its classes, or one of its holders, is reachable. Its
//! root slots (static fields, constants, mirrors, the loader object) are then traced.

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::metaspace::Block;
use crate::{Address, RefSlot};

#[derive(Default)]
pub struct ClassLoaderData {
    is_marked: AtomicBool,
    arena: Mutex<MetadataArena>,
}

type Destructor = unsafe fn(Address, usize);

#[derive(Default)]
struct MetadataArena {
    blocks: Vec<Block>,
    /// The unallocated addresses of the newest block.
    free_range: std::ops::Range<usize>,
    /// The addresses of the reference slots.
    root_slots: Vec<u32>,
    /// The slices to drop at unloading: address, element count and destructor.
    destructors: Vec<(u32, u32, Destructor)>,
}

impl MetadataArena {
    fn allocate_bytes(&mut self, size: usize, align: usize) -> Address {
        let mut start = self.free_range.start.next_multiple_of(align);
        if start + size > self.free_range.end || start == 0 {
            // Most arenas hold one small class, so the block size starts small and doubles.
            let block = Block::new(size.max(1024 << self.blocks.len().min(5)));
            start = block.get_address().0;
            self.free_range.end = start + block.get_size();
            self.blocks.push(block);
        }
        self.free_range.start = start + size;
        Address(start)
    }
}

impl ClassLoaderData {
    /// Returns whether the last full collection reached this, and clears the mark for the next collection.
    pub fn take_mark(&self) -> bool {
        self.is_marked.swap(false, Relaxed)
    }

    #[inline(always)]
    pub fn is_marked(&self) -> bool {
        self.is_marked.load(Relaxed)
    }

    pub(super) fn set_mark(&self) {
        self.is_marked.store(true, Relaxed);
    }

    /// Allocates zeroed memory that is freed at unloading.
    pub fn allocate_bytes(&self, size: usize) -> Address {
        self.arena.lock().allocate_bytes(size, 8)
    }

    /// Moves `values` into the arena. They are dropped at unloading.
    pub fn allocate_slice<T>(&self, values: impl ExactSizeIterator<Item = T>) -> &'static [T] {
        let count = values.len();
        self.write_values(self.allocate_bytes(count * size_of::<T>()), values.take(count))
    }

    pub fn allocate_value<T>(&self, value: T) -> &'static T {
        &self.allocate_slice(std::iter::once(value))[0]
    }

    /// Allocates the value that `build` creates from its own address, followed by `trailer_size` zeroed bytes.
    pub fn allocate_with_trailer<T>(&self, trailer_size: usize, build: impl FnOnce(Address) -> T) -> &'static T {
        let address = self.allocate_bytes(size_of::<T>() + trailer_size);
        &self.write_values(address, std::iter::once(build(address)))[0]
    }

    fn write_values<T>(&self, address: Address, values: impl Iterator<Item = T>) -> &'static [T] {
        unsafe fn drop_values<T>(address: Address, count: usize) {
            // SAFETY: `write_values` wrote `count` values at `address`.
            unsafe { std::ptr::slice_from_raw_parts_mut(address.as_ptr::<T>(), count).drop_in_place() }
        }
        const { assert!(align_of::<T>() <= 8) };
        let mut count = 0;
        for value in values {
            // SAFETY: the callers allocated memory for every value.
            unsafe { (*address.as_ptr::<MaybeUninit<T>>().add(count)).write(value) };
            count += 1;
        }
        if std::mem::needs_drop::<T>() {
            self.arena.lock().destructors.push((address.0 as u32, count as u32, drop_values::<T>));
        }
        // SAFETY: `count` values were initialized above. The metaspace module explains the lifetime.
        unsafe { std::slice::from_raw_parts(address.as_ptr(), count) }
    }

    /// Registers `slots`, which are in this arena, as roots.
    ///
    /// # Safety
    /// Each address must hold a reference or null until unloading, and must not be registered already.
    pub unsafe fn register_root_slots(&self, slots: impl Iterator<Item = Address>) {
        self.arena.lock().root_slots.extend(slots.map(|slot| slot.0 as u32));
    }

    /// Allocates a null slot that is a root until unloading.
    pub fn allocate_root_slot(&self) -> &'static RefSlot {
        let mut arena = self.arena.lock();
        let slot = arena.allocate_bytes(size_of::<RefSlot>(), align_of::<RefSlot>());
        arena.root_slots.push(slot.0 as u32);
        // SAFETY: the slot is zeroed and registered. The metaspace module explains the lifetime.
        unsafe { slot.as_ref() }
    }

    pub(super) fn for_each_root_slot(&self, mut visit: impl FnMut(&'static RefSlot)) {
        // SAFETY: only reference slots are registered.
        self.arena.lock().root_slots.iter().for_each(|&slot| visit(unsafe { Address(slot as usize).as_ref() }));
    }
}

impl Drop for MetadataArena {
    fn drop(&mut self) {
        for &(address, count, destructor) in self.destructors.iter().rev() {
            // SAFETY: each `destructor` matches the type of its values, and runs once.
            unsafe { destructor(Address(address as usize), count as usize) };
        }
    }
}
