//! Virtual memory regions. A page uses no physical memory until it is accessed.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::cpu::PAGE_SIZE;

const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// An anonymous mapping, unmapped on drop. It returns addresses, never Rust references, so it cannot alias.
///
/// Only its committed prefix is accessible, and only that counts toward `ulimit -d` and strict overcommit accounting.
pub struct Region {
    start: usize,
    len: usize,
    committed: AtomicUsize,
}

impl Region {
    /// Reserves and commits `len` bytes at any address.
    pub fn map_committed(len: usize) -> io::Result<Region> {
        Region::map_range(None, len, true)
    }

    /// Reserves `len` bytes at `start`, or at any address, and commits none.
    pub fn reserve_range(start: Option<usize>, len: usize) -> io::Result<Region> {
        Region::map_range(start, len.next_multiple_of(PAGE_SIZE), false)
    }

    fn map_range(start: Option<usize>, len: usize, is_committed: bool) -> io::Result<Region> {
        let placement = if start.is_some() { libc::MAP_FIXED_NOREPLACE } else { 0 };
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        let (protection, committed) = if is_committed { (READ_WRITE, len) } else { (libc::PROT_NONE, 0) };
        // SAFETY: neither placement replaces an existing mapping.
        let start = unsafe { libc::mmap(start.unwrap_or(0) as *mut _, len, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Region { start: start as usize, len, committed: committed.into() })
    }

    #[inline]
    pub fn get_start(&self) -> usize {
        self.start
    }

    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "`mmap` rejects a length of zero")]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get_committed_len(&self) -> usize {
        self.committed.load(Relaxed)
    }

    /// Makes the first `len` bytes accessible. Returns false if the region is shorter or the system refuses.
    #[must_use]
    pub fn commit_prefix(&self, len: usize) -> bool {
        let (committed, len) = (self.get_committed_len(), len.next_multiple_of(PAGE_SIZE));
        if len <= committed {
            return true;
        }
        // SAFETY: the range is inside our mapping, and only gains permissions.
        let is_committed = len <= self.len
            && unsafe { libc::mprotect((self.start + committed) as *mut _, len - committed, READ_WRITE) } == 0;
        if is_committed {
            self.committed.fetch_max(len, Relaxed);
        }
        is_committed
    }

    /// Requests 2 MB pages from `offset` on: one page fault then replaces 512.
    pub fn prefer_huge_pages(&self, offset: usize) {
        let Some(len) = self.len.checked_sub(offset) else { return };
        // SAFETY: advice about our own mapping; it changes no contents.
        unsafe { libc::madvise((self.start + offset) as *mut _, len, libc::MADV_HUGEPAGE) };
    }

    /// Zeroes the addresses in `range`, and returns its whole pages to the system. The rest of its last page may be
    /// zeroed too.
    pub fn release_range(&self, range: Range<usize>) {
        assert!(self.start <= range.start && range.start <= range.end && range.end <= self.start + self.len);
        let first_page = range.start.next_multiple_of(PAGE_SIZE).min(range.end);
        // Uncommitted pages are already zero.
        let partial_len = first_page.min(self.start + self.get_committed_len()).saturating_sub(range.start);
        // SAFETY: these bytes are in the committed prefix, to which the region has returned no reference.
        unsafe { (range.start as *mut u8).write_bytes(0, partial_len) };
        // SAFETY: the pages of `range` are inside this mapping.
        unsafe { libc::madvise(first_page as *mut _, range.end - first_page, libc::MADV_DONTNEED) };
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: this region owns the mapping.
        unsafe { libc::munmap(self.start as *mut _, self.len) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commit_rounds_up_to_pages_within_the_reservation() {
        let region = Region::reserve_range(None, 2 * PAGE_SIZE).unwrap();
        assert!(region.commit_prefix(1));
        assert!(!region.commit_prefix(2 * PAGE_SIZE + 1));
        assert_eq!(region.get_committed_len(), PAGE_SIZE);
    }

    #[test]
    fn reservation_does_not_replace_a_mapping() {
        let region = Region::map_committed(PAGE_SIZE).unwrap();
        assert!(Region::reserve_range(Some(region.get_start()), PAGE_SIZE).is_err());
    }

    #[test]
    fn release_zeroes_the_range() {
        let region = Region::map_committed(3 * PAGE_SIZE).unwrap();
        let start = region.get_start();
        // SAFETY: the whole region is committed.
        unsafe { (start as *mut u8).write_bytes(1, region.len()) };
        region.release_range(start + 100..start + 2 * PAGE_SIZE);
        let mut expected = vec![1; region.len()];
        expected[100..2 * PAGE_SIZE].fill(0);
        // SAFETY: the whole region is committed, and nothing writes it during the borrow.
        assert_eq!(unsafe { std::slice::from_raw_parts(start as *const u8, region.len()) }, expected);
    }
}
