//! Raw addresses, and atomic access to the primitives at them. Java programs may race, so every access is atomic.

use std::sync::atomic::Ordering::{self, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// An address in the heap, the metaspace, a Java stack or memory that `Unsafe` manages.
///
/// Like a raw pointer, it is safe to compute and unsafe to access. An address is *valid* for a type if it is mapped and
/// aligned for it, and holds a value of that type. An address in an object is valid only until the next safepoint.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(transparent)]
pub struct Address(pub usize);

/// A primitive for which every bit pattern is a value.
pub trait Scalar: bytemuck::Pod {
    /// # Safety
    /// `address` must be valid for `Self`.
    unsafe fn load(address: Address, order: Ordering) -> Self;
    /// # Safety
    /// `address` must be valid for `Self`, and no slice may borrow it.
    unsafe fn store(self, address: Address, order: Ordering);
    /// Stores `new` if the bits at `address` equal those of `expected`. Returns the previous value.
    ///
    /// # Safety
    /// As for [`Scalar::store`].
    unsafe fn compare_exchange(address: Address, expected: Self, new: Self) -> Self;
}

macro_rules! impl_scalars {
    ($($type:ty: $atomic:ty, $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Scalar for $type {
            #[inline(always)]
            unsafe fn load(address: Address, order: Ordering) -> Self {
                // SAFETY: guaranteed by the caller.
                $from_bits(unsafe { address.as_ref::<$atomic>() }.load(order))
            }
            #[inline(always)]
            unsafe fn store(self, address: Address, order: Ordering) {
                // SAFETY: guaranteed by the caller.
                unsafe { address.as_ref::<$atomic>() }.store($to_bits(self), order)
            }
            #[inline(always)]
            unsafe fn compare_exchange(address: Address, expected: Self, new: Self) -> Self {
                // SAFETY: guaranteed by the caller.
                let (cell, order) = (unsafe { address.as_ref::<$atomic>() }, Ordering::SeqCst);
                let (Ok(old) | Err(old)) = cell.compare_exchange($to_bits(expected), $to_bits(new), order, order);
                $from_bits(old)
            }
        }
    )*};
}

impl_scalars! {
    u8: AtomicU8, u8::from, u8::from;
    i8: AtomicU8, u8::cast_signed, i8::cast_unsigned;
    u16: AtomicU16, u16::from, u16::from;
    i16: AtomicU16, u16::cast_signed, i16::cast_unsigned;
    u32: AtomicU32, u32::from, u32::from;
    i32: AtomicU32, u32::cast_signed, i32::cast_unsigned;
    u64: AtomicU64, u64::from, u64::from;
    i64: AtomicU64, u64::cast_signed, i64::cast_unsigned;
    f32: AtomicU32, f32::from_bits, f32::to_bits;
    f64: AtomicU64, f64::from_bits, f64::to_bits;
}

impl Address {
    #[inline(always)]
    pub fn add_offset(self, bytes: usize) -> Address {
        Address(self.0.wrapping_add(bytes))
    }

    #[inline(always)]
    pub fn as_ptr<T>(self) -> *mut T {
        self.0 as *mut T
    }

    /// # Safety
    /// The address must be valid for `T` throughout `'a`.
    #[inline(always)]
    pub unsafe fn as_ref<'a, T>(self) -> &'a T {
        // The message has no arguments: taking the address of a local would defeat the handlers' tail calls.
        debug_assert!(self.0 != 0 && self.as_ptr::<T>().is_aligned(), "the address is null or misaligned");
        // SAFETY: guaranteed by the caller.
        unsafe { &*self.as_ptr() }
    }

    /// # Safety
    /// As for [`Scalar::load`].
    #[inline(always)]
    pub unsafe fn load<T: Scalar>(self) -> T {
        // SAFETY: guaranteed by the caller.
        unsafe { T::load(self, Relaxed) }
    }

    /// Stores a primitive. A reference needs [`Mutator::store_reference`](crate::Mutator::store_reference).
    ///
    /// # Safety
    /// As for [`Scalar::store`].
    #[inline(always)]
    pub unsafe fn store<T: Scalar>(self, value: T) {
        // SAFETY: guaranteed by the caller.
        unsafe { value.store(self, Relaxed) }
    }

    /// # Safety
    /// The `bytes` must be mapped, and no other code may access them.
    #[inline]
    pub unsafe fn zero_bytes(self, bytes: usize) {
        // SAFETY: guaranteed by the caller.
        unsafe { self.as_ptr::<u8>().write_bytes(0, bytes) }
    }

    /// Starts to fetch the address into the cache.
    #[inline(always)]
    pub(crate) fn prefetch_cache_line(self) {
        unstack_platform::cpu::prefetch_cache_line(self.as_ptr());
    }
}
