//! Direct threading: an opcode is the offset of its handler in the executable.

use std::sync::atomic::Ordering::Acquire;

use unstack_encoding::Dispatch;
use unstack_heap::{Address, Scalar};
use unstack_platform::handler_abi::get_image_base;

use crate::code::calling_convention::Handler;
use crate::handlers::dispatch::{Architecture, DispatchStrategy};

pub struct Direct;

impl DispatchStrategy for Direct {
    const DISPATCH: Dispatch = Dispatch::Direct;

    #[inline(always)]
    unsafe fn get_next_handler<A: Architecture>(ip: usize) -> Handler {
        // SAFETY: guaranteed by the caller.
        let address = get_image_base().wrapping_add(unsafe { u32::load(Address(ip), Acquire) } as usize);
        // SAFETY: every opcode was produced by `HandlerTable::get_direct_opcode`.
        unsafe { std::mem::transmute::<usize, Handler>(address) }
    }
}
