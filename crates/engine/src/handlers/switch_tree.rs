//! Switch dispatch through a binary decision tree.
//!
//! Loading the target address by its index would make every later operand load depend on the key. Here the index only
//! controls conditional branches, which the processor predicts better than one indirect jump with many targets.

use unstack_heap::Address;
use unstack_platform::handler_abi::SpareRegister;
use unstack_runtime::Thread;

use super::dispatch::{Architecture, DispatchStrategy, Superinstruction};
use crate::code::calling_convention::Registers;
use crate::code::frame::Frame;
use crate::code::side_tables::SwitchTable;

/// Jumps to target `INDEX` of the switch table at `ip`.
struct SwitchCase<const INDEX: usize>;

impl<const INDEX: usize> Superinstruction for SwitchCase<INDEX> {
    #[inline(always)]
    unsafe fn run_micro_ops<A: Architecture, D: DispatchStrategy>(registers: Registers, _: usize, _: usize) -> u64 {
        // SAFETY: `dispatch_case` has put the table in `ip`, and `INDEX` is the result of its lookup.
        let table = unsafe { SwitchTable::from_address(Address(registers.ip)) };
        registers.jump_to_target::<A, D>(table.get_target(INDEX))
    }
}

impl Registers<'_> {
    #[inline(always)]
    pub(crate) fn dispatch_case<A: Architecture, D: DispatchStrategy>(
        mut self,
        table: SwitchTable,
        target_index: usize,
    ) -> u64 {
        match target_index {
            ..128 => {
                self.ip = table.get_address().0;
                // SAFETY: this handler expects the table in `ip`, and the index in the spare register.
                unsafe { self.tail_call_handler::<A>(dispatch_decision_tree::<A, D>, SpareRegister::new(target_index)) }
            }
            _ => self.jump_to_target::<A, D>(table.get_target(target_index)),
        }
    }
}

/// # Safety
/// The arguments must be the fields of valid [`Registers`], except that `ip` is a switch table with that
/// `target_index`.
#[inline(never)]
unsafe extern "C" fn dispatch_decision_tree<A: Architecture, D: DispatchStrategy>(
    ip: usize,
    frame: Frame,
    top: SpareRegister,
    target_index: SpareRegister,
    thread: &Thread,
    accumulator: u64,
    double: f64,
) -> u64 {
    // SAFETY: guaranteed by the caller.
    let bits = unsafe { target_index.assume_init() };
    macro_rules! decision_tree {
        ($first:expr;) => { D::run_handler::<A,  SwitchCase<{ $first }>>(ip, frame, top, target_index, thread, accumulator, double) };
        ($first:expr; $bit:literal $($lower:literal)*) => {
            if bits & $bit == 0 { decision_tree!($first; $($lower)*) } else { decision_tree!($first + $bit; $($lower)*) }
        };
    }
    // SAFETY: the tree selects the `SwitchCase` for `target_index`.
    unsafe { if bits < 8 { decision_tree!(0; 4 2 1) } else { decision_tree!(0; 64 32 16 8 4 2 1) } }
}
