//! Polymorphic inline caches: up to `CAPACITY` receiver classes per call site, then the receiver's vtable or itable.
//!
//! A class and its method share one word, so a racing reader sees both or neither.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicU64};

use unstack_classfile::access;
use unstack_heap::metaspace;
use unstack_ir::{Insn, Op};
use unstack_runtime::{Class, JResult, Method, Thread, error, get_vm};

use super::quickening::select_table_call_op;

const CAPACITY: usize = 8;
/// Hit counts saturate here, so that threads do not contend for a hot call site's cache line.
const MAX_HIT_COUNT: u16 = 1 << 14;

/// How a call site selects its callee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// By the receiver's class.
    Virtual,
    /// `invokeinterface` of a private or final method.
    Direct,
    /// `invokespecial` in an interface.
    Special,
}

/// The id of a method in the high half and that of a receiver class in the low half, or zero.
#[derive(Default)]
struct CacheEntry(AtomicU64);

impl CacheEntry {
    fn load_target(&self) -> Option<(&'static Class, &'static Method)> {
        let bits = self.0.load(Acquire);
        // SAFETY: `handle_miss` stored the ids, and `purge_unloaded` clears them before the class is freed.
        (bits != 0).then(|| unsafe { (Class::from_id(bits as u32), Method::from_id((bits >> 32) as u32)) })
    }
}

#[repr(C)]
pub struct InlineCache {
    entries: [CacheEntry; CAPACITY],
    /// One count per entry, then the count of table lookups.
    hit_counts: [AtomicU16; CAPACITY + 1],
    pub method: &'static Method,
    /// An interface that the receiver must implement, where method selection alone would not check that.
    required_interface: Option<&'static Class>,
    binding: Binding,
    is_megamorphic: AtomicBool,
    /// A table lookup has returned a method other than the first entry's.
    has_multiple_targets: AtomicBool,
}

impl InlineCache {
    pub fn new(
        method: &'static Method,
        resolved_class: &'static Class,
        binding: Binding,
        is_enabled: bool,
    ) -> InlineCache {
        let is_direct = binding != Binding::Virtual;
        InlineCache {
            entries: Default::default(),
            hit_counts: Default::default(),
            method,
            required_interface: Some(resolved_class).filter(|resolved_class| {
                resolved_class.is_interface() && (is_direct || *resolved_class != method.class)
            }),
            binding,
            is_megamorphic: (!is_enabled).into(),
            has_multiple_targets: false.into(),
        }
    }

    /// The cache of `insn`, if it is a `CallCached`.
    ///
    /// # Safety
    /// `insn` must be an instruction of a [`Code`](super::Code) that is not freed while the result is used.
    pub unsafe fn from_insn(insn: &Insn) -> Option<&'static InlineCache> {
        // SAFETY: the linker allocated the cache in the loader data of the method whose baseline code has the call.
        (insn.op == Op::CallCached).then(|| unsafe { metaspace::from_id(insn.imm as u32) })
    }

    #[inline(always)]
    fn is_direct(&self) -> bool {
        self.binding != Binding::Virtual
    }

    #[inline(always)]
    fn record_hit(&self, index: usize) {
        let hit_count = self.hit_counts[index].load(Relaxed);
        if hit_count < MAX_HIT_COUNT {
            self.hit_counts[index].store(hit_count + 1, Relaxed);
        }
    }

    /// The id of the method to call for a receiver of `class`, or `None` on a miss.
    ///
    /// # Safety
    /// As for [`InlineCache::lookup_in_tables`].
    #[inline(always)]
    pub unsafe fn select_method(&self, class: &Class) -> Option<u32> {
        for index in 0..CAPACITY {
            let entry = self.entries[index].0.load(Acquire);
            if entry as u32 == class.get_id() {
                self.record_hit(index);
                return Some((entry >> 32) as u32);
            }
        }
        // SAFETY: guaranteed by the caller.
        let method = unsafe { self.lookup_in_tables(class) }.filter(|_| self.is_megamorphic())?;
        self.record_hit(CAPACITY);
        if method != (self.entries[0].0.load(Relaxed) >> 32) as u32 && !self.has_multiple_targets.load(Relaxed) {
            self.has_multiple_targets.store(true, Relaxed);
        }
        Some(method)
    }

    /// Like [`InlineCache::select_method`], but uses only the vtable or itable of `class`.
    ///
    /// # Safety
    /// As for [`Class::get_cached_selection`] of the cache's method.
    #[inline(always)]
    pub unsafe fn lookup_in_tables(&self, class: &Class) -> Option<u32> {
        if let Some(interface) = self.required_interface {
            class.check_subtype_fast_path(interface)?.then_some(())?;
        }
        match self.is_direct() {
            true => (self.method.entry.load(Acquire) != 0).then(|| self.method.get_id()),
            // SAFETY: guaranteed by the caller.
            false => Some(unsafe { class.get_cached_selection(self.method) }).filter(|&id| id != 0),
        }
    }

    /// Selects the method for `class`, or throws. [`InlineCache::select_method`] then succeeds for `class`.
    pub fn handle_miss(&self, thread: &mut Thread, class: &'static Class) -> JResult<()> {
        match self.required_interface.filter(|interface| !class.is_subtype_of(interface)) {
            Some(interface) if self.binding == Binding::Special => {
                let message = format_args!(
                    "Receiver class {class} must be the current class or a subtype of interface {interface}"
                );
                return Err(thread.throw_new(error::ILLEGAL_ACCESS, message));
            }
            Some(interface) => return Err(class.throw_not_implemented(thread, interface)),
            None => {}
        }
        let method = if self.is_direct() { self.method } else { class.dispatch_method(thread, self.method)? };
        // Method selection does not know that a method of `Object` was referenced through an interface.
        if self.required_interface.is_some() && !self.is_direct() && !method.has_any_flag(access::PUBLIC) {
            return Err(class.throw_not_public(thread, method));
        }
        get_vm().engine.prepare_method(thread, method)?;
        let new_entry = u64::from(method.get_id()) << 32 | u64::from(class.get_id());
        let try_insert = |CacheEntry(entry): &CacheEntry| {
            entry.compare_exchange(0, new_entry, Release, Relaxed).err().is_none_or(|old_entry| old_entry == new_entry)
        };
        if !self.is_megamorphic() && !self.entries.iter().any(try_insert) {
            self.is_megamorphic.store(true, Relaxed);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn is_megamorphic(&self) -> bool {
        self.is_megamorphic.load(Relaxed)
    }

    /// The cached receiver classes, each with its method and hit count.
    pub fn iter_receivers(&self) -> impl Iterator<Item = (&'static Class, &'static Method, u32)> {
        self.entries.iter().zip(&self.hit_counts).filter_map(|(entry, hit_count)| {
            let (class, method) = entry.load_target()?;
            Some((class, method, hit_count.load(Relaxed).into()))
        })
    }

    /// How many calls fell back to a table lookup.
    pub fn get_table_hit_count(&self) -> u32 {
        self.hit_counts[CAPACITY].load(Relaxed).into()
    }

    /// The method that every receiver so far has selected, if there is one.
    pub fn get_unique_target(&self) -> Option<&'static Method> {
        let first_target = self.iter_receivers().next()?.1;
        (!self.has_multiple_targets.load(Relaxed) && self.iter_receivers().all(|receiver| receiver.1 == first_target))
            .then_some(first_target)
    }

    /// The operation that makes the same call without a cache, with the method as its immediate.
    pub fn get_uncached_op(&self) -> Option<Op> {
        (self.required_interface.is_none() && !self.is_direct()).then(|| select_table_call_op(self.method))
    }

    /// Clears the entries of classes being unloaded. Requires a stop-the-world pause.
    pub fn purge_unloaded(&self) {
        for entry in &self.entries {
            if entry.load_target().is_some_and(|(class, _)| !class.layout.loader_data.is_marked()) {
                entry.0.store(0, Relaxed);
            }
        }
    }
}
