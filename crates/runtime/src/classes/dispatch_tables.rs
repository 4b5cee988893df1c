//! Virtual dispatch and subtype tests in constant time: vtables, itables and superclass displays.
//!
//! Loading a class builds no tables. Each overridable method of a class gets a vtable slot of its own, which a
//! subclass fills when a call first needs it. Interface methods, and the results of subtype tests that the
//! superclass display cannot decide, are cached in a small hash table in the class: its itable.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use parking_lot::Mutex;
use unstack_heap::{Address, metaspace};

use crate::{Class, JResult, Method, Thread, get_vm};

/// How many superclasses the display holds.
const DISPLAY_DEPTH: usize = 8;
const IS_SUBTYPE: u32 = 1;
const NOT_SUBTYPE: u32 = 2;
/// An itable of this many entries evicts failed subtype tests instead of growing for them. Its size is then bounded by
/// the class's own supertypes and methods. Eviction is unobservable, since a miss only repeats the search.
const EVICTION_CAPACITY: u64 = 512;

#[repr(C)]
pub(crate) struct DispatchTables {
    /// The class's index in its subclasses' displays, or `DISPLAY_DEPTH` if it has none.
    depth: u32,
    /// The ids of the superclasses from `Object` down; the last entry is the class itself.
    display: [u32; DISPLAY_DEPTH + 1],
    /// The itable's address, with the byte offset of its last entry in the high half. Entries are `value << 32 | key`.
    itable: AtomicU64,
    itable_entry_count: AtomicU32,
    pub(crate) vtable_len: u32,
}

/// Serializes the writers of all itables.
static ITABLE_WRITE_LOCK: Mutex<()> = Mutex::new(());
static EMPTY_ITABLE: LazyLock<metaspace::Block> = LazyLock::new(|| metaspace::Block::new(8));

/// The entry at the byte `offset`, modulo the size, of `itable`, which is a value of [`DispatchTables::itable`].
#[inline(always)]
fn get_entry(itable: u64, offset: usize) -> &'static AtomicU64 {
    // SAFETY: the mask keeps the offset aligned and in the table, which is freed only with its class.
    unsafe { Address(itable as u32 as usize).add_offset(offset & (itable >> 32) as usize).as_ref() }
}

/// The address and contents of the entry that holds `key`, or of the empty entry where it would be inserted.
#[inline(always)]
fn probe_itable(itable: u64, key: u32) -> (&'static AtomicU64, u64) {
    let mut offset = (key.wrapping_mul(0x9E37_79B1) >> 12) as usize;
    loop {
        let address = get_entry(itable, offset);
        let entry = address.load(Acquire);
        if entry as u32 == key || entry == 0 {
            return (address, entry);
        }
        offset += 8;
    }
}

impl DispatchTables {
    pub(crate) fn new(id: u32, superclass: Option<&Class>, is_primary: bool, vtable_len: u32) -> DispatchTables {
        let mut display = superclass.map_or([0; DISPLAY_DEPTH + 1], |superclass| superclass.dispatch_tables.display);
        let depth = if is_primary {
            superclass.map_or(0, |superclass| superclass.dispatch_tables.depth as usize + 1)
        } else {
            DISPLAY_DEPTH
        };
        display[depth.min(DISPLAY_DEPTH)] = id;
        display[DISPLAY_DEPTH] = id;
        let itable = AtomicU64::new(EMPTY_ITABLE.get_address().0 as u64);
        DispatchTables {
            depth: depth.min(DISPLAY_DEPTH) as u32,
            display,
            itable,
            itable_entry_count: 0.into(),
            vtable_len,
        }
    }

    /// The value for `key`, or zero if it is absent.
    #[inline(always)]
    fn lookup_itable(&self, key: u32) -> u32 {
        (probe_itable(self.itable.load(Acquire), key).1 >> 32) as u32
    }

    fn iter_entries(itable: u64) -> impl Iterator<Item = &'static AtomicU64> {
        (0..=(itable >> 32) as usize).step_by(8).map(move |offset| get_entry(itable, offset))
    }

    /// Removes the failed subtype tests if they are most of the `count` entries, one of which is about to be inserted.
    /// The caller holds `ITABLE_WRITE_LOCK`. A concurrent reader loads whole entries, so at worst it misses.
    fn evict_failed_tests(&self, count: u64) -> bool {
        let itable = self.itable.load(Relaxed);
        let entries = DispatchTables::iter_entries(itable).map(|entry| entry.load(Relaxed));
        let retained: Vec<u64> = entries.filter(|&entry| entry != 0 && (entry >> 32) as u32 != NOT_SUBTYPE).collect();
        let should_evict = 2 * retained.len() as u64 <= count;
        if should_evict {
            DispatchTables::iter_entries(itable).for_each(|entry| entry.store(0, Relaxed));
            retained.iter().for_each(|&entry| probe_itable(itable, entry as u32).0.store(entry, Release));
            self.itable_entry_count.store(retained.len() as u32 + 1, Relaxed);
        }
        should_evict
    }

    /// Removes every entry, since unloading may have freed a key. Runs at a safepoint.
    pub(crate) fn clear_itable(&self) {
        if self.itable_entry_count.swap(0, Relaxed) != 0 {
            DispatchTables::iter_entries(self.itable.load(Relaxed)).for_each(|entry| entry.store(0, Relaxed));
        }
    }
}

impl Class {
    fn insert_itable_entry(&self, key: u32, value: u32) {
        let _guard = ITABLE_WRITE_LOCK.lock();
        let insert = |itable: u64, entry: u64| probe_itable(itable, entry as u32).0.store(entry, Release);
        let old = self.dispatch_tables.itable.load(Relaxed);
        let (capacity, count) =
            ((old >> 32) / 8 + 1, u64::from(self.dispatch_tables.itable_entry_count.fetch_add(1, Relaxed)) + 1);
        // A table stays at most a third full, so most lookups take one probe. Readers may still hold the old one.
        if 3 * count > capacity && !(capacity >= EVICTION_CAPACITY && self.dispatch_tables.evict_failed_tests(count)) {
            let bytes = 8 * (2 * capacity).max(8);
            let new = self.layout.loader_data.allocate_bytes(bytes as usize).0 as u64 | (bytes - 8) << 32;
            DispatchTables::iter_entries(old)
                .map(|entry| entry.load(Relaxed))
                .filter(|&entry: &u64| entry != 0)
                .for_each(|entry| insert(new, entry));
            self.dispatch_tables.itable.store(new, Release);
        }
        insert(self.dispatch_tables.itable.load(Relaxed), u64::from(value) << 32 | u64::from(key));
    }

    /// Whether this is `other` or one of its subtypes, if that is known without a search. Makes no calls.
    #[inline(always)]
    pub fn check_subtype_fast_path(&self, other: &Class) -> Option<bool> {
        let depth = other.dispatch_tables.depth as usize;
        // SAFETY: `DispatchTables::new` limits `depth` to the last index of `display`.
        if *unsafe { self.dispatch_tables.display.get_unchecked(depth) } == other.get_id() {
            return Some(true);
        }
        match if depth < DISPLAY_DEPTH { NOT_SUBTYPE } else { self.dispatch_tables.lookup_itable(other.get_id()) } {
            IS_SUBTYPE => Some(true),
            NOT_SUBTYPE => Some(false),
            _ => None,
        }
    }

    /// Whether a value of this type may be assigned to `other`.
    #[inline]
    pub fn is_subtype_of(&'static self, other: &'static Class) -> bool {
        self.check_subtype_fast_path(other).unwrap_or_else(|| self.search_supertypes(other))
    }

    fn search_supertypes(&'static self, other: &'static Class) -> bool {
        let is_subtype = match (self.component, other.component) {
            (Some(component), Some(other_component)) => {
                !component.is_primitive() && component.is_subtype_of(other_component)
            }
            _ if other.is_interface() => self.get_all_interfaces().contains(&other),
            _ => self.iter_superclass_chain().any(|superclass| superclass == other),
        };
        self.insert_itable_entry(other.get_id(), if is_subtype { IS_SUBTYPE } else { NOT_SUBTYPE });
        is_subtype
    }

    /// The vtable entry at `offset`: a method's id, or zero if no call has needed it yet.
    ///
    /// # Safety
    /// The class must be instantiable, and `offset` must be the nonzero `vtable_offset` of one of its methods.
    #[inline(always)]
    pub unsafe fn get_vtable_entry(&self, offset: u32) -> &AtomicU32 {
        debug_assert!((offset as usize - size_of::<Class>()) / 4 < self.dispatch_tables.vtable_len as usize);
        // SAFETY: guaranteed by the caller.
        unsafe { Address(self.get_id() as usize + offset as usize).as_ref() }
    }

    /// The id of the method selected for an interface method's id, or zero if no call has needed it yet.
    #[inline(always)]
    pub fn get_itable_entry(&self, method: u32) -> u32 {
        self.dispatch_tables.lookup_itable(method)
    }

    /// The id of the method selected for the overridable `method`, or zero if no call has needed it yet.
    ///
    /// # Safety
    /// The class must be instantiable. Unless an interface declares `method`, it must be a subclass of the declaring one.
    #[inline(always)]
    pub unsafe fn get_cached_selection(&self, method: &Method) -> u32 {
        match method.vtable_offset {
            0 => self.get_itable_entry(method.get_id()),
            // SAFETY: guaranteed by the caller.
            offset => unsafe { self.get_vtable_entry(offset) }.load(Acquire),
        }
    }

    /// The prepared method that a call of `method` selects for an instance of this class.
    #[inline]
    pub fn dispatch_method(&'static self, thread: &mut Thread, method: &'static Method) -> JResult<&'static Method> {
        let has_vtable = self.is_concrete() || self.is_array();
        assert!(method.vtable_offset == 0 || has_vtable && self.is_subtype_of(method.class), "{self} lacks {method}");
        // SAFETY: the class has the entry, as checked above. A table holds ids of methods that the class keeps loaded.
        unsafe {
            match self.get_cached_selection(method) {
                0 => self.select_and_record(thread, method),
                id => Ok(Method::from_id(id)),
            }
        }
    }

    /// # Safety
    /// As for [`Class::get_cached_selection`].
    unsafe fn select_and_record(
        &'static self,
        thread: &mut Thread,
        method: &'static Method,
    ) -> JResult<&'static Method> {
        let target = self.select_method(thread, method)?;
        get_vm().engine.prepare_method(thread, target)?;
        match method.vtable_offset {
            0 => self.insert_itable_entry(method.get_id(), target.get_id()),
            // SAFETY: guaranteed by the caller.
            offset => unsafe { self.get_vtable_entry(offset) }.store(target.get_id(), Release),
        }
        Ok(target)
    }
}
