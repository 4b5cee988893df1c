//! C strings and arrays that cross the JNI boundary.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

use unstack_heap::Address;
use unstack_platform::malloc;
use unstack_runtime::Handle;

use super::env::Env;

/// A pointer to a NUL-terminated string that is valid during `'a`, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct NullableCStr<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> NullableCStr<'a> {
    /// # Safety
    /// `pointer` must be null, or point to a NUL-terminated string that is valid during `'a`.
    pub(super) unsafe fn from_ptr(pointer: *const c_char) -> Self {
        NullableCStr(pointer, PhantomData)
    }

    pub(super) fn to_bytes(self) -> Option<&'a [u8]> {
        // SAFETY: guaranteed by the caller of `from_ptr`, or by the native code that passed `self`.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub(super) fn to_bytes_or_empty(self) -> &'a [u8] {
        self.to_bytes().unwrap_or_default()
    }
}

/// Borrows the native caller's array of `count` elements at `start`.
///
/// # Safety
/// If `count` is positive, `start` must point to that many elements, which are valid during `'a`.
pub(super) unsafe fn borrow_native_slice<'a, T>(start: *const T, count: i32) -> &'a [T] {
    // SAFETY: guaranteed by the caller.
    if count > 0 { unsafe { std::slice::from_raw_parts(start, count as usize) } } else { &[] }
}

/// Copies `size` bytes, plus a two-byte NUL terminator, to a buffer that is valid until [`free_native_copy`].
///
/// # Safety
/// `source` must be readable for `size` bytes.
pub(super) unsafe fn copy_to_native(source: Address, size: usize, is_copy: Option<&mut u8>) -> Address {
    let copy = Address(malloc::allocate_block(size + 2) as usize);
    if copy.0 != 0 {
        // SAFETY: `copy` is a new block of `size + 2` bytes, and the caller guarantees `source`.
        unsafe {
            copy.copy_from(source, size);
            copy.add_offset(size).zero_bytes(2);
        }
    }
    is_copy.into_iter().for_each(|flag| *flag = 1);
    copy
}

/// # Safety
/// `copy` must be an unreleased result of [`copy_to_native`].
pub(super) unsafe extern "C" fn free_native_copy(_: &Env, _: Handle, copy: Address) {
    // SAFETY: guaranteed by the caller.
    unsafe { malloc::free_block(copy.as_ptr()) }
}
