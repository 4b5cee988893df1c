//! Copy and fill of memory that other Java threads may access concurrently. See [`unstack_platform::bulk`].

use unstack_platform::bulk;

use crate::Address;

impl Address {
    /// Copies `bytes` from `source`, which may overlap, without tearing an element.
    ///
    /// # Safety
    /// The memory must be mapped, and no slice may borrow the target. References need the write barrier.
    #[inline(always)]
    pub unsafe fn copy_from(self, source: Address, bytes: usize) {
        // SAFETY: guaranteed by the caller.
        unsafe { bulk::copy_elements(self.as_ptr(), source.as_ptr(), bytes) }
    }

    /// Copies `bytes` from `source`, which may overlap. Only for byte elements or thread-private memory.
    ///
    /// # Safety
    /// As for [`Address::copy_from`].
    #[inline]
    pub unsafe fn copy_bytes_from(self, source: Address, bytes: usize) {
        // SAFETY: guaranteed by the caller.
        unsafe { self.as_ptr::<u8>().copy_from(source.as_ptr(), bytes) }
    }

    /// Stores `value` to `count` elements without tearing one, nor any wider element that the alignment allows.
    ///
    /// # Safety
    /// The memory must be mapped, and no slice may borrow the target. References need the write barrier.
    #[inline(always)]
    pub unsafe fn fill_elements<T: Into<u64>>(self, count: usize, value: T) {
        // SAFETY: guaranteed by the caller.
        unsafe { bulk::fill_elements(self.as_ptr(), count, value) }
    }
}
