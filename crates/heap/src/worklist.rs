//! The mark stack of both collectors, with overflow handling.

use std::ops::Range;

use crate::{Address, RawRef};

/// A stack whose growth may fail, so that a collection neither aborts when `malloc` fails nor needs memory in
/// proportion to the heap. It then records only the range of the objects whose work was dropped, and the tracer
/// scans that range again.
pub(super) struct Worklist<T> {
    items: Vec<T>,
    max_len: usize,
    overflow: Option<Range<Address>>,
}

impl<T> Worklist<T> {
    /// A worklist for tracing `traced_bytes` of objects, which uses at most 1/16 as much memory.
    pub fn new(traced_bytes: usize) -> Self {
        Worklist { items: Vec::with_capacity(256), max_len: traced_bytes / 32 / size_of::<T>(), overflow: None }
    }

    /// Pushes `item`, which is work for `object`.
    #[inline(always)]
    pub fn push(&mut self, item: T, object: RawRef) {
        if self.items.len() != self.items.capacity() || self.grow_or_overflow(object) {
            self.items.push(item);
        }
    }

    #[cold]
    fn grow_or_overflow(&mut self, object: RawRef) -> bool {
        let len = self.items.len();
        if len < self.max_len && self.items.try_reserve_exact(len).is_ok() {
            return true;
        }
        self.max_len = 0;
        let (start, end) = (object.get_field_address(0), object.get_field_address(1));
        let range = self.overflow.get_or_insert(start..end);
        *range = range.start.min(start)..range.end.max(end);
        false
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.items.pop()
    }

    /// The addresses of the objects whose work was dropped since the last call. The range starts at an object.
    pub fn take_overflow(&mut self) -> Option<Range<Address>> {
        self.overflow.take()
    }
}
