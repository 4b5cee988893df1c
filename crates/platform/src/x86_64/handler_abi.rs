//! The calling convention of threaded-code handlers, which keeps the interpreter state in argument registers.

use std::arch::asm;
use std::mem::MaybeUninit;

/// The third and fourth arguments are mostly unused: division and shifts need their registers, `rdx` and `rcx`.
pub type SpareRegister = MaybeUninit<usize>;

/// Takes the instruction pointer (`rdi`), the frame (`rsi`), two spare registers, the thread (`r8`), the accumulator
/// (`r9`) and the double accumulator (`xmm0`). Returns the accumulator.
pub type Handler<Frame, Thread> =
    unsafe extern "C" fn(usize, Frame, SpareRegister, SpareRegister, &Thread, u64, f64) -> u64;

/// The load address of the executable or shared library that contains the caller.
#[inline(always)]
pub fn get_image_base() -> usize {
    let base;
    // SAFETY: the instruction only computes an address, which Rust would load from the GOT at every dispatch.
    unsafe { asm!("lea {}, [rip + __ehdr_start]", out(reg) base, options(pure, nomem, nostack, preserves_flags)) };
    base
}
