//! The calling convention of threaded-code handlers, and the table through which the encoder refers to them.

use unstack_encoding::{Dispatch, Form};
use unstack_platform::handler_abi;
use unstack_runtime::Thread;
use unstack_translate::Machine;

use super::frame::Frame;

/// The interpreter state that stays in machine registers while threaded code runs.
///
/// Safety invariant: `ip` is a superinstruction of the code that `frame` executes, and the other fields have the values
/// that it expects. Only handlers assign the fields, as that code directs.
#[derive(Clone, Copy)]
pub struct Registers<'t> {
    /// The address of the current superinstruction.
    pub ip: usize,
    pub frame: Frame,
    /// In stack code, the first free slot of the operand stack.
    pub stack_pointer: Frame,
    pub thread: &'t Thread,
    /// The last result.
    pub accumulator: u64,
    /// The last result, if it may be a double: a move between register classes has more latency than an addition.
    pub double_accumulator: f64,
    /// Makes [`Registers::new`] the only constructor.
    _private: (),
}

impl<'t> Registers<'t> {
    /// # Safety
    /// The arguments must satisfy the invariant of [`Registers`], and `thread` must be the calling thread.
    #[inline(always)]
    pub unsafe fn new(
        ip: usize,
        frame: Frame,
        stack_pointer: Frame,
        thread: &'t Thread,
        accumulator: u64,
        double_accumulator: f64,
    ) -> Self {
        Registers { ip, frame, stack_pointer, thread, accumulator, double_accumulator, _private: () }
    }
}

pub type Handler = handler_abi::Handler<Frame, Thread>;

/// The superinstructions of one engine and their handlers. The slices are indexed by token.
pub struct HandlerTable {
    pub machine: Machine,
    pub superinstructions: &'static [&'static [Form]],
    /// The prefix of `superinstructions` that is not profile-selected.
    pub fixed_superinstructions: &'static [&'static [Form]],
    pub direct_handlers: &'static [Handler],
    pub entry_point: fn(Dispatch, Registers) -> u64,
}

impl HandlerTable {
    /// The opcode of superinstruction `token` under direct threading.
    #[inline]
    pub fn get_direct_opcode(&self, token: u16) -> u32 {
        (self.direct_handlers[usize::from(token)] as usize - handler_abi::get_image_base()) as u32
    }
}
