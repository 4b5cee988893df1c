//! Switch tables and profile counters, which are stored after a method's instructions.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use unstack_heap::Address;
use unstack_ir::{Op, Switch};

/// Layout in 32-bit words: the target count; the key count; the target addresses, default first; then either the
/// minimum key and a target index for each consecutive key, or pairs of key and target index sorted by key.
#[derive(Clone, Copy)]
pub struct SwitchTable(Address);

impl SwitchTable {
    const TARGETS_OFFSET: usize = 2;

    /// # Safety
    /// `address` must hold the words of [`SwitchTable::encode_words`] while the result is used. Only the lookup for the
    /// table's operation may be called, and only its results may be passed to [`SwitchTable::get_target`].
    #[inline(always)]
    pub unsafe fn from_address(address: Address) -> SwitchTable {
        SwitchTable(address)
    }

    #[inline(always)]
    pub fn get_address(self) -> Address {
        self.0
    }

    /// Encodes the table. `get_address` maps an instruction index to its address.
    pub fn encode_words(op: Op, switch: &Switch, get_address: impl Fn(u32) -> u32) -> Vec<u32> {
        let targets: IndexSet<u32, FxBuildHasher> = [switch.default].into_iter().chain(switch.iter_targets()).collect();
        let get_target_index = |target: u32| targets.get_index_of(&target).unwrap_or(0) as u32;
        let mut words = vec![targets.len() as u32, switch.cases.len() as u32];
        words.extend(targets.iter().copied().map(get_address));
        if op == Op::LookupSwitch {
            words.extend(switch.cases.iter().flat_map(|&(key, target)| [key as u32, get_target_index(target)]));
        } else if let Some((&(min_key, _), &(max_key, _))) = switch.cases.first().zip(switch.cases.last()) {
            words.push(min_key as u32);
            words.extend((min_key..=max_key).map(|key| get_target_index(switch.get_target(key))));
            words[1] = max_key.abs_diff(min_key) + 1;
        } else {
            words.push(0);
        }
        words
    }

    #[inline(always)]
    fn read_word(self, index: usize) -> u32 {
        // SAFETY: the word is in the table, by the contract of `from_address`.
        unsafe { self.0.add_offset(4 * index).load() }
    }

    #[inline(always)]
    fn read_key_word(self, index: usize) -> u32 {
        self.read_word(Self::TARGETS_OFFSET + self.read_word(0) as usize + index)
    }

    /// The address of target `target_index`.
    #[inline(always)]
    pub fn get_target(self, target_index: usize) -> u32 {
        self.read_word(Self::TARGETS_OFFSET + target_index)
    }

    #[inline(always)]
    pub fn lookup_dense(self, key: u32) -> usize {
        let position = key.wrapping_sub(self.read_key_word(0));
        if position < self.read_word(1) { self.read_key_word(1 + position as usize) as usize } else { 0 }
    }

    #[inline(always)]
    pub fn lookup_sparse(self, key: i32) -> usize {
        let (mut low, mut count) = (0, self.read_word(1) as usize);
        while count > 1 {
            let middle = low + count / 2;
            low = std::hint::select_unpredictable(self.read_key_word(2 * middle) as i32 <= key, middle, low);
            count -= count / 2;
        }
        if self.read_key_word(2 * low) == key as u32 { self.read_key_word(2 * low + 1) as usize } else { 0 }
    }
}

/// A block's execution count, and the limit at which it overflows to the slow path. Racing increments may be lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Counter(Address);

impl Counter {
    pub const SIZE: usize = 8;
    pub const NO_LIMIT: u32 = u32::MAX;

    /// # Safety
    /// `address` must be that of a counter in a code block that is not freed while the result is used.
    #[inline(always)]
    pub unsafe fn from_address(address: Address) -> Counter {
        Counter(address)
    }

    #[inline(always)]
    fn get_words(&self) -> &[AtomicU32; 2] {
        // SAFETY: guaranteed by the caller of `from_address`.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn get_count(self) -> u32 {
        self.get_words()[0].load(Relaxed)
    }

    #[inline(always)]
    pub fn get_limit(self) -> u32 {
        self.get_words()[1].load(Relaxed)
    }

    /// Sets the counter to overflow after `delay` more increments.
    pub fn postpone_overflow(self, delay: u32) {
        self.set_limit(self.get_count().saturating_add(delay));
    }

    pub fn set_limit(self, limit: u32) {
        self.get_words()[1].store(limit, Relaxed);
    }

    /// Increments the count, or returns false if it has reached the limit.
    #[inline(always)]
    pub fn try_increment(self) -> bool {
        let count = self.get_count();
        let is_below_limit = count < self.get_limit();
        if is_below_limit {
            self.get_words()[0].store(count + 1, Relaxed);
        }
        is_below_limit
    }
}
