//! The metaspace's free list: best fit, with coalescing.

use std::collections::{BTreeMap, BTreeSet};

/// Invariant: no two ranges are adjacent, so the memory of freed blocks can serve a block of any size.
pub(super) struct FreeList {
    size_by_start: BTreeMap<usize, usize>,
    /// The same ranges as size and start.
    by_size: BTreeSet<(usize, usize)>,
}

impl FreeList {
    pub const fn new() -> FreeList {
        FreeList { size_by_start: BTreeMap::new(), by_size: BTreeSet::new() }
    }

    fn insert(&mut self, start: usize, size: usize) {
        self.size_by_start.insert(start, size);
        self.by_size.insert((size, start));
    }

    fn remove(&mut self, start: usize) -> Option<usize> {
        self.size_by_start.remove(&start).inspect(|&size| _ = self.by_size.remove(&(size, start)))
    }

    /// Allocates `size` bytes from the smallest sufficient range, and returns their address.
    pub fn allocate_range(&mut self, size: usize) -> Option<usize> {
        let &(range_size, start) = self.by_size.range((size, 0)..).next()?;
        self.remove(start);
        if range_size > size {
            self.insert(start + size, range_size - size);
        }
        Some(start)
    }

    /// Adds a range, and coalesces it with its neighbors.
    pub fn free_range(&mut self, mut start: usize, size: usize) {
        let end = start + size + self.remove(start + size).unwrap_or(0);
        if let Some((&previous, &previous_size)) = self.size_by_start.range(..start).next_back()
            && previous + previous_size == start
        {
            self.remove(previous);
            start = previous;
        }
        self.insert(start, end - start);
    }

    /// Whether the ranges of at least `min_range_size` bytes add up to `total`.
    pub fn has_capacity(&self, total: usize, min_range_size: usize) -> bool {
        let mut sum = 0;
        self.by_size.range((min_range_size, 0)..).rev().any(|&(size, _)| {
            sum += size;
            sum >= total
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_ranges_coalesce_in_any_order() {
        let (mut list, mut random) = (FreeList::new(), fastrand::Rng::with_seed(1));
        list.free_range(0, 1 << 20);
        let mut blocks = Vec::new();
        while let size = random.usize(1..2000)
            && let Some(start) = list.allocate_range(size)
        {
            blocks.push((start, size));
        }
        assert!(blocks.is_sorted_by(|first, second| first.0 + first.1 == second.0));
        assert!(!list.has_capacity(2000, 1));
        random.shuffle(&mut blocks);
        blocks.into_iter().for_each(|(start, size)| list.free_range(start, size));
        assert_eq!(list.allocate_range(1 << 20), Some(0));
        assert_eq!(list.allocate_range(1), None);
    }

    #[test]
    fn allocation_takes_the_best_fit() {
        let mut list = FreeList::new();
        [(0, 300), (1000, 100), (2000, 200)].into_iter().for_each(|(start, size)| list.free_range(start, size));
        assert!(list.has_capacity(500, 200) && !list.has_capacity(501, 200));
        assert_eq!([150, 50, 301].map(|size| list.allocate_range(size)), [Some(2000), Some(2150), None]);
    }
}
