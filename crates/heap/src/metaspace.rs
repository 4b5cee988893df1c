//! The metaspace: non-moving memory below 4 GB for classes, methods, static fields and code.
//!
//! Its addresses fit in 32 bits, so they serve as object headers and instruction operands. A block is freed only
//! after the collector has found its `ClassLoaderData` unreachable, so the rest of the VM may hold its contents as
//! `&'static`.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use unstack_platform::cpu::HUGE_PAGE_SIZE;

use crate::free_list::FreeList;
use crate::{Address, Region};

pub const START: usize = 256 << 20;
pub const SIZE: usize = 640 << 20;
/// The alignment of blocks. A table with one entry for each granule can thus map addresses to blocks.
pub const GRANULE_SIZE: usize = 32;
/// The bytes of each granule's entry in that table.
const GRANULE_ENTRY_SIZE: usize = 8;
/// What [`has_headroom`] guarantees: enough for every block that threads allocate between two calls of it.
const HEADROOM: usize = 32 << 20;
/// Classes also need `malloc`, so the metaspace grows only while the process's limits leave this many bytes for that.
const MALLOC_HEADROOM: usize = 24 << 20;
/// Smaller free ranges do not count as headroom.
const MIN_HEADROOM_RANGE: usize = 1 << 20;

struct Metaspace {
    top: usize,
    /// The bytes in blocks that have not been freed, and the bytes allocated since the last full collection.
    live_bytes: usize,
    recent_bytes: usize,
    /// The free ranges below `top`.
    free_list: FreeList,
}

struct Regions {
    blocks: Region,
    granule_table: Region,
}

static REGIONS: OnceLock<Regions> = OnceLock::new();
/// The address of the granule table, which every stack walk needs for every frame.
static GRANULE_TABLE_START: AtomicUsize = AtomicUsize::new(0);
static METASPACE: Mutex<Metaspace> =
    Mutex::new(Metaspace { top: START, live_bytes: 0, recent_bytes: 0, free_list: FreeList::new() });

/// Reserves the metaspace, or at most `max_size` bytes of it.
pub(super) fn reserve_regions(max_size: usize) -> io::Result<()> {
    let blocks = Region::reserve_range(Some(START), SIZE.min(max_size).next_multiple_of(HUGE_PAGE_SIZE))?;
    blocks.prefer_huge_pages(0);
    let granule_table = Region::reserve_range(None, blocks.len() / GRANULE_SIZE * GRANULE_ENTRY_SIZE)?;
    GRANULE_TABLE_START
        .store(REGIONS.get_or_init(|| Regions { blocks, granule_table }).granule_table.get_start(), Relaxed);
    Ok(())
}

#[inline]
fn get_regions() -> &'static Regions {
    REGIONS.get().expect("the heap reserves the metaspace before any block is allocated")
}

/// Commits the metaspace and its granule table up to the address `end`.
fn commit_regions(end: usize) -> bool {
    let (regions, size) = (get_regions(), (end - START).next_multiple_of(HUGE_PAGE_SIZE));
    regions.granule_table.commit_prefix(size / GRANULE_SIZE * GRANULE_ENTRY_SIZE) && regions.blocks.commit_prefix(size)
}

/// The 8-byte table entry of the granule that contains `address`, which is in a block. The block's owner defines it.
#[inline]
pub fn get_granule_entry(address: usize) -> Address {
    Address(GRANULE_TABLE_START.load(Relaxed) + (address - START) / GRANULE_SIZE * GRANULE_ENTRY_SIZE)
}

/// Whether more blocks can be allocated. [`Block::new`] cannot fail, so any operation through which a program can add
/// unbounded metadata must check this first.
pub fn has_headroom() -> bool {
    let metaspace = METASPACE.lock();
    let end = metaspace.top + HEADROOM;
    let shortfall = end.saturating_sub(START + get_regions().blocks.get_committed_len());
    shortfall == 0
        || metaspace.free_list.has_capacity(shortfall, MIN_HEADROOM_RANGE)
        || Region::map_committed(MALLOC_HEADROOM).is_ok_and(|_headroom| commit_regions(end))
}

/// The high-water mark of the metaspace, in bytes.
pub fn get_used_bytes() -> usize {
    METASPACE.lock().top - START
}

/// Whether the bytes allocated since [`reset_recent_bytes`] exceed a third of the free bytes.
pub(super) fn is_under_pressure() -> bool {
    let metaspace = METASPACE.lock();
    3 * metaspace.recent_bytes > get_regions().blocks.len() - metaspace.live_bytes
}

pub(super) fn reset_recent_bytes() {
    METASPACE.lock().recent_bytes = 0;
}

/// Zeroed memory in the metaspace, freed on drop.
pub struct Block {
    address: u32,
    size: u32,
}

impl Block {
    pub fn new(size: usize) -> Block {
        let size = size.max(1).next_multiple_of(GRANULE_SIZE);
        let mut metaspace = METASPACE.lock();
        let address = if let Some(address) = metaspace.free_list.allocate_range(size) {
            // SAFETY: a free range is committed and unused.
            unsafe { Address(address).zero_bytes(size) };
            address
        } else if commit_regions(metaspace.top + size) {
            metaspace.top += size;
            metaspace.top - size
        } else {
            _ = writeln!(
                io::stderr(),
                "Error: cannot add {size} bytes to {} MB of class metadata",
                metaspace.live_bytes >> 20
            );
            std::process::exit(1);
        };
        metaspace.live_bytes += size;
        metaspace.recent_bytes += size;
        Block { address: address as u32, size: size as u32 }
    }

    pub fn get_address(&self) -> Address {
        Address(self.address as usize)
    }

    pub fn get_size(&self) -> usize {
        self.size as usize
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut metaspace = METASPACE.lock();
        metaspace.free_list.free_range(self.get_address().0, self.get_size());
        metaspace.live_bytes -= self.get_size();
    }
}

/// The 32-bit address of `item`, which is in the metaspace.
#[inline(always)]
pub fn get_id<T>(item: &T) -> u32 {
    debug_assert!((START..START + SIZE).contains(&(item as *const T as usize)));
    item as *const T as usize as u32
}

/// The inverse of [`get_id`].
///
/// # Safety
/// `id` must be the address of a `T` whose `ClassLoaderData` is loaded.
#[inline(always)]
pub unsafe fn from_id<T>(id: u32) -> &'static T {
    // SAFETY: guaranteed by the caller.
    unsafe {
        std::hint::assert_unchecked(id != 0);
        &*(id as usize as *const T)
    }
}
