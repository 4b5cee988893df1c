//! The C heap: allocation for native code, and tuning of glibc's allocator.

use crate::cpu::HUGE_PAGE_SIZE;
use crate::resources::Resource;

/// Returns `size` uninitialized bytes, or null.
#[inline]
pub fn allocate_block(size: usize) -> *mut u8 {
    // SAFETY: `malloc` accepts any size.
    unsafe { libc::malloc(size).cast() }
}

/// Returns a block of `size` bytes with the contents of `block`, or null.
///
/// # Safety
/// As for [`free_block`].
#[inline]
pub unsafe fn reallocate_block(block: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: guaranteed by the caller.
    unsafe { libc::realloc(block.cast(), size).cast() }
}

/// # Safety
/// `block` must be null or a live block of the C heap, and must not be used afterward.
#[inline]
pub unsafe fn free_block(block: *mut u8) {
    // SAFETY: guaranteed by the caller.
    unsafe { libc::free(block.cast()) }
}

/// Backs the first 64 MB of the `malloc` heap with huge pages. Class metadata and IR are many small allocations, which
/// would otherwise cost a page fault for every 4 KB: a tenth of the run time of a short program.
pub fn prefer_huge_pages_for_malloc() {
    const TOP_PAD_SIZE: usize = 64 << 20;
    // SAFETY: `mallopt` and `MADV_HUGEPAGE` modify no memory contents. The allocated block is never accessed; it only
    // pads the heap to the first huge page boundary.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, TOP_PAD_SIZE as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 * HUGE_PAGE_SIZE as i32);
        let first_page = (libc::sbrk(0) as usize + HUGE_PAGE_SIZE / 8).next_multiple_of(HUGE_PAGE_SIZE);
        std::hint::black_box(libc::malloc(first_page - libc::sbrk(0) as usize));
        libc::madvise(first_page as *mut _, TOP_PAD_SIZE - HUGE_PAGE_SIZE, libc::MADV_HUGEPAGE);
    }
}

/// Under `ulimit -v` or `ulimit -d`, prevents `malloc` from reserving memory that it does not use: 64 MB for each
/// additional arena, and any `M_TOP_PAD` that was configured for speed.
pub fn shrink_malloc_under_limits() {
    const DEFAULT_TOP_PAD: i32 = 128 << 10;
    if [Resource::AddressSpace, Resource::Data].map(Resource::get_soft_limit) != [usize::MAX; 2] {
        // SAFETY: these calls change no allocated memory.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::mallopt(libc::M_TOP_PAD, DEFAULT_TOP_PAD);
            libc::malloc_trim(0);
        }
    }
}
