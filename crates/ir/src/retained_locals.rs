//! Retained locals: dead local variables of baseline code that stay in the oop map.
//!
//! The collector may ignore these, but no interpreter does, so programs rely on a variable to keep a weak reference
//! from being cleared. A variable retains a reference where the last write to it stored one on every path.

use std::convert::Infallible;

use crate::dataflow::{bit_set, solve_forward};
use crate::{Function, LiveSet, Reg};

/// A method retains nothing if its instruction count times its handler count exceeds this.
const MAX_WORK: usize = 1 << 20;

/// For each instruction, a bit for each of the first 64 slots that holds a reference while it runs.
pub struct RetainedLocals(Box<[u64]>);

impl RetainedLocals {
    /// `parameters` yields, for each parameter, whether it is a reference.
    pub fn from_function(function: &Function, parameters: impl Iterator<Item = bool>) -> RetainedLocals {
        let get_bit = |slot: Reg| match slot < function.stack_base {
            true => 1u64.unbounded_shl((slot.to_index() - function.slots.start.to_index()) as u32),
            false => 0,
        };
        let references = parameters.enumerate().filter(|&(_, is_reference)| is_reference);
        let entry_bits = references.map(|(index, _)| get_bit(function.slots.start.add_slots(index))).sum();
        let mut retained: Box<[u64]> = vec![0; function.insns.len()].into();
        if retained.len() * function.handlers.len() <= MAX_WORK {
            let intersect = |bits: &mut u64, incoming: &u64| {
                Ok::<_, Infallible>(std::mem::replace(bits, *bits & incoming) & !incoming != 0)
            };
            let Ok(()) = solve_forward(function, entry_bits, intersect, |index, bits, handlers| {
                let insn = &function.insns[index];
                retained[index] = *bits;
                handlers.extend(function.iter_handlers_at(index).map(|handler| (handler.target, *bits)));
                *bits = *bits & !get_bit(insn.dst) | if insn.has_reference_result() { get_bit(insn.dst) } else { 0 };
                Ok(())
            });
        }
        RetainedLocals(retained)
    }

    /// Adds the locals that are retained at the instruction at `index` to `live`.
    pub fn add_to_live_set(&self, live: &mut LiveSet, function: &Function, index: usize) {
        bit_set::iter(&self.0[index..=index]).for_each(|bit| live.insert((function.slots.start.add_slots(bit), true)));
    }
}
