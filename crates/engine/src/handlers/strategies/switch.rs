//! Switch dispatch: every handler jumps to one shared range check and table jump.

use unstack_encoding::Dispatch;
use unstack_platform::handler_abi::SpareRegister;
use unstack_runtime::Thread;

use super::token::read_token;
use crate::code::calling_convention::Handler;
use crate::code::frame::Frame;
use crate::handlers::dispatch::{Architecture, DispatchStrategy, exit_threaded_code};

pub struct Switch;

impl DispatchStrategy for Switch {
    const DISPATCH: Dispatch = Dispatch::Switch;

    #[inline(always)]
    unsafe fn get_next_handler<A: Architecture>(_: usize) -> Handler {
        dispatch_switch::<A>
    }
}

/// # Safety
/// The arguments must be the fields of valid `Registers` for code with switch dispatch.
#[inline(never)]
unsafe extern "C" fn dispatch_switch<A: Architecture>(
    ip: usize,
    frame: Frame,
    stack_pointer: SpareRegister,
    _: SpareRegister,
    thread: &Thread,
    accumulator: u64,
    double_accumulator: f64,
) -> u64 {
    // SAFETY: guaranteed by the caller. The token selects the handler for the superinstruction.
    unsafe {
        match A::get_handlers(Dispatch::Switch).get(read_token(ip)) {
            Some(handler) => {
                handler(ip, frame, stack_pointer, SpareRegister::uninit(), thread, accumulator, double_accumulator)
            }
            None => exit_threaded_code(ip, frame, stack_pointer, SpareRegister::new(0), thread, accumulator),
        }
    }
}
