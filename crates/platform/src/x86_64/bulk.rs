//! Element-atomic copy and fill of memory that other Java threads may access concurrently.
//!
//! Invariant (JLS 17.6, 17.7, and `Unsafe.copyMemory`): if the addresses and the length are multiples of 2, 4 or 8,
//! each aligned element of that size is read and written by single instructions, so no thread sees a torn element.
//! `memmove` and `memset` do not guarantee that: their `rep movsb` and `rep stosb` are atomic only for bytes.
//!
//! Every access below is at an offset that is a multiple of the element size. An aligned element lies in one cache
//! line, and x86-64 processors split a wider access only at cache line or 8-byte boundaries of the address.

use std::arch::asm;
use std::arch::x86_64::{__m128i, __m256i, _mm256_zeroupper};

/// A value that one instruction loads or stores at any alignment. Inline assembly keeps the compiler from splitting
/// the access or turning a loop into `memmove`.
trait Chunk: Copy {
    /// # Safety
    /// The bytes must be mapped, and the processor must support the instruction.
    unsafe fn load(address: usize) -> Self;
    /// # Safety
    /// As for `load`.
    unsafe fn store(self, address: usize);
}

macro_rules! impl_chunks {
    ($($(#[$attribute:meta])* $type:ty: $class:ident, $load:literal, $store:literal;)*) => {$(
        impl Chunk for $type {
            $(#[$attribute])*
            #[inline]
            unsafe fn load(address: usize) -> Self {
                let value;
                // SAFETY: guaranteed by the caller.
                unsafe { asm!($load, lateout($class) value, in(reg) address, options(nostack, readonly, preserves_flags)) };
                value
            }

            $(#[$attribute])*
            #[inline]
            unsafe fn store(self, address: usize) {
                // SAFETY: guaranteed by the caller.
                unsafe { asm!($store, in($class) self, in(reg) address, options(nostack, preserves_flags)) };
            }
        }
    )*};
}

impl_chunks! {
    u16: reg, "movzx {:e}, word ptr [{}]", "mov [{1}], {0:x}";
    u32: reg, "mov {:e}, [{}]", "mov [{1}], {0:e}";
    u64: reg, "mov {}, [{}]", "mov [{1}], {0}";
    __m128i: xmm_reg, "movups {}, [{}]", "movups [{1}], {0}";
    #[target_feature(enable = "avx")]
    __m256i: ymm_reg, "vmovups {}, [{}]", "vmovups [{1}], {0}";
}

/// Two adjacent chunks.
impl<T: Chunk> Chunk for [T; 2] {
    #[inline(always)]
    unsafe fn load(address: usize) -> Self {
        // SAFETY: guaranteed by the caller.
        unsafe { [T::load(address), T::load(address + size_of::<T>())] }
    }

    #[inline(always)]
    unsafe fn store(self, address: usize) {
        // SAFETY: guaranteed by the caller.
        unsafe {
            self[0].store(address);
            self[1].store(address + size_of::<T>());
        }
    }
}

/// Copies between one and two times the size of `T`.
///
/// # Safety
/// As for [`Chunk::load`].
#[inline(always)]
unsafe fn copy_short<T: Chunk>(target: usize, source: usize, bytes: usize) {
    let last = bytes - size_of::<T>();
    // SAFETY: both chunks are in the range.
    unsafe {
        let (head, tail) = (T::load(source), T::load(source + last));
        head.store(target);
        tail.store(target + last);
    }
}

/// Copies at least two times the size of `T`. The loop's stores are aligned; the unaligned head and tail are loaded
/// before it and stored after it, which is correct for overlapping ranges.
///
/// # Safety
/// As for [`Chunk::load`].
#[inline(always)]
unsafe fn copy_long<T: Chunk>(target: usize, source: usize, bytes: usize) {
    let size = size_of::<T>();
    let (first, last) = (target.wrapping_neg() % size, bytes - size);
    let count = (bytes - first) / size;
    // SAFETY: every chunk is in the range.
    unsafe {
        let (head, tail) = (T::load(source), T::load(source + last));
        let (mut offset, step) = match target.wrapping_sub(source) >= bytes {
            true => (first, size),
            false => (first + (count - 1) * size, size.wrapping_neg()),
        };
        for _ in 0..count {
            T::load(source + offset).store(target + offset);
            offset = offset.wrapping_add(step);
        }
        head.store(target);
        tail.store(target + last);
    }
}

/// Copies more than 64 bytes.
///
/// # Safety
/// As for [`Chunk::load`].
#[target_feature(enable = "avx")]
unsafe fn copy_with_avx(target: usize, source: usize, bytes: usize) {
    // SAFETY: guaranteed by the caller.
    unsafe {
        match bytes {
            ..=128 => copy_short::<[__m256i; 2]>(target, source, bytes),
            _ => copy_long::<[__m256i; 2]>(target, source, bytes),
        }
    }
    _mm256_zeroupper();
}

/// Stores `value` repeatedly over at least the size of `T`.
///
/// # Safety
/// As for [`Chunk::load`].
#[inline(always)]
unsafe fn fill_chunks<T: Chunk>(target: usize, bytes: usize, value: T) {
    let (mut address, last) = (target, target + bytes - size_of::<T>());
    // SAFETY: every chunk is in the range.
    unsafe {
        while address < last {
            value.store(address);
            address += size_of::<T>();
        }
        value.store(last);
    }
}

/// Copies `bytes` from `source` to `target`, which may overlap, without tearing an element.
///
/// # Safety
/// `source` must be readable and `target` writable for `bytes`.
#[inline]
pub unsafe fn copy_elements(target: *mut u8, source: *const u8, bytes: usize) {
    if !(target.addr() | source.addr() | bytes).is_multiple_of(2) {
        // SAFETY: guaranteed by the caller.
        return unsafe { target.copy_from(source, bytes) };
    }
    let (target, source) = (target.expose_provenance(), source.expose_provenance());
    // SAFETY: the caller guarantees the range. Each arm has the length and the processor feature that it needs.
    unsafe {
        match bytes {
            16..=32 => copy_short::<__m128i>(target, source, bytes),
            8..16 => copy_short::<u64>(target, source, bytes),
            4..8 => copy_short::<u32>(target, source, bytes),
            2..4 => copy_short::<u16>(target, source, bytes),
            ..2 => {}
            33..=64 => copy_short::<[__m128i; 2]>(target, source, bytes),
            _ if is_x86_feature_detected!("avx") => copy_with_avx(target, source, bytes),
            _ => copy_long::<[__m128i; 2]>(target, source, bytes),
        }
    }
}

/// Stores `value` to `count` elements at `start` without tearing one, nor any wider element that the alignment allows.
///
/// # Safety
/// `start` must be writable for `count` elements.
#[inline]
pub unsafe fn fill_elements<T: Into<u64>>(start: *mut T, count: usize, value: T) {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8)) };
    let (target, bytes) = (start.expose_provenance(), count * size_of::<T>());
    let pattern = value.into() * (u64::MAX / (u64::MAX >> (64 - 8 * size_of::<T>())));
    let vector: __m128i = bytemuck::cast([pattern; 2]);
    // SAFETY: the caller guarantees the range. Each arm has the length that it needs.
    unsafe {
        match bytes {
            0 => {}
            _ if size_of::<T>() == 1 && !(target | bytes).is_multiple_of(2) => {
                start.cast::<u8>().write_bytes(pattern as u8, bytes);
            }
            64.. => fill_chunks(target, bytes, [[vector; 2]; 2]),
            16.. => fill_chunks(target, bytes, vector),
            8.. => fill_chunks(target, bytes, pattern),
            4.. => fill_chunks(target, bytes, pattern as u32),
            _ => fill_chunks(target, bytes, pattern as u16),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_bytes() -> Vec<u8> {
        (0..640u32).map(|index| (index % 251) as u8).collect()
    }

    #[test]
    fn copy_matches_copy_within() {
        let initial = create_bytes();
        for (source, length) in [70, 71].into_iter().flat_map(|source| (0..400).map(move |length| (source, length))) {
            for target in 0..150 {
                let mut expected = initial.clone();
                expected.copy_within(source..source + length, target);
                let mut actual = initial.clone();
                let start = actual.as_mut_ptr();
                // SAFETY: both ranges are in the vector.
                unsafe { copy_elements(start.add(target), start.add(source), length) };
                assert_eq!(actual, expected, "source {source}, target {target}, length {length}");
                if length > 64 {
                    let mut actual = initial.clone();
                    let start = actual.as_mut_ptr() as usize;
                    // SAFETY: both ranges are in the vector.
                    unsafe { copy_long::<[__m128i; 2]>(start + target, start + source, length) };
                    assert_eq!(actual, expected, "SSE2: source {source}, target {target}, length {length}");
                }
            }
        }
    }

    #[test]
    fn fill_matches_slice_fill() {
        fn check_fill<T: bytemuck::Pod + Into<u64> + PartialEq + std::fmt::Debug>(value: T) {
            for (start, count) in (0..9).flat_map(|start| (0..150).map(move |count| (start, count))) {
                let (mut actual, mut expected) = (vec![T::zeroed(); 170], vec![T::zeroed(); 170]);
                expected[start..start + count].fill(value);
                // SAFETY: the range is in the vector.
                unsafe { fill_elements(actual[start..].as_mut_ptr(), count, value) };
                assert_eq!(actual, expected, "start {start}, count {count}");
            }
        }
        check_fill(0x81u8);
        check_fill(0x8102u16);
        check_fill(0x8102_0304u32);
        check_fill(0x8102_0304_0506_0708u64);
    }
}
