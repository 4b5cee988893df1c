//! Token threading: an opcode indexes a table of handlers.

use std::sync::atomic::Ordering::Acquire;

use unstack_encoding::Dispatch;
use unstack_heap::{Address, Scalar};

use crate::code::calling_convention::Handler;
use crate::handlers::dispatch::{Architecture, DispatchStrategy};

pub struct Token;
pub struct ByteToken;

/// # Safety
/// `ip` must be the address of a superinstruction with a 16-bit opcode.
#[inline(always)]
pub(super) unsafe fn read_token(ip: usize) -> usize {
    // SAFETY: guaranteed by the caller.
    unsafe { u16::load(Address(ip), Acquire) }.into()
}

impl DispatchStrategy for Token {
    const DISPATCH: Dispatch = Dispatch::Token;

    #[inline(always)]
    unsafe fn get_next_handler<A: Architecture>(ip: usize) -> Handler {
        // SAFETY: `ip` points to an opcode, and every opcode is a valid token.
        unsafe { *A::get_handlers(Dispatch::Token).get_unchecked(read_token(ip)) }
    }
}

impl DispatchStrategy for ByteToken {
    const DISPATCH: Dispatch = Dispatch::ByteToken;

    #[inline(always)]
    unsafe fn get_next_handler<A: Architecture>(ip: usize) -> Handler {
        // SAFETY: `ip` points to an opcode, and the table has a handler for every byte.
        unsafe { *A::get_handlers(Dispatch::ByteToken).get_unchecked(usize::from(u8::load(Address(ip), Acquire))) }
    }
}
