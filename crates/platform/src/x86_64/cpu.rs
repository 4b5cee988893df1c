//! Processor properties: page sizes, memory ordering and prefetch.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::sync::atomic::Ordering;

pub const PAGE_SIZE: usize = 4096;
pub const HUGE_PAGE_SIZE: usize = 2 << 20;
pub const SUPPORTS_UNALIGNED_ACCESS: bool = true;

/// The ordering of every field load, volatile or not: a `SeqCst` load is an ordinary load on x86-64. An architecture
/// with a weaker memory model needs separate operations for volatile loads.
pub const FIELD_LOAD_ORDERING: Ordering = Ordering::SeqCst;

/// The name of the architecture in Debian's library directories.
pub(crate) const MULTIARCH_TUPLE: &str = "x86_64-linux-gnu";

/// Starts to load the cache line of `address`, which may be invalid.
#[inline(always)]
pub fn prefetch_cache_line(address: *const u8) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
}
