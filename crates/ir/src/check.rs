//! The IR checker: every read of a slot, in a frame state too, follows a write of the same kind on every path.
//!
//! The IR is not in SSA form, so this is a forward dataflow analysis rather than a test of dominance. The collector
//! relies on the kinds: it updates exactly the slots that are later read as references.

use std::ops::Range;

use bitvec::vec::BitVec;

use crate::dataflow::solve_forward;
use crate::{Flags, Function, Insn, Op, Reg, StackShuffle};

/// An instruction that violates an invariant of the IR.
#[derive(Debug, thiserror::Error)]
#[error("instruction {index} ({insn:?}) {problem}")]
pub struct CheckError {
    pub index: usize,
    pub insn: Insn,
    pub problem: String,
}

/// Two bits for each slot: whether it may be read as a primitive, and as a reference. Zero may be read as both.
#[derive(Clone)]
struct SlotKinds(BitVec);

impl SlotKinds {
    fn get(&self, slot: Reg) -> [bool; 2] {
        [0, 1].map(|kind| self.0.get(2 * slot.to_index() + kind).is_some_and(|bit| *bit))
    }

    fn set(&mut self, slot: Reg, [is_primitive, is_reference]: [bool; 2]) {
        self.0.set(2 * slot.to_index(), is_primitive);
        self.0.set(2 * slot.to_index() + 1, is_reference);
    }

    fn check_reads(&self, mut reads: impl Iterator<Item = (Reg, bool)>) -> Result<(), String> {
        reads.try_for_each(|(slot, is_reference)| {
            let kind = if is_reference { "a reference" } else { "a primitive" };
            let is_valid = self.get(slot)[usize::from(is_reference)];
            is_valid.then_some(()).ok_or_else(|| format!("reads {slot:?} as {kind}, which some path has not written"))
        })
    }
}

/// Checks `function`, which starts with values in `entry_slots`, each a reference or not. A call overwrites the slots
/// from its first argument up to `call_clobber_end`.
pub fn check_function(
    function: &Function,
    entry_slots: impl Iterator<Item = (Reg, bool)>,
    call_clobber_end: Reg,
) -> Result<(), CheckError> {
    let mut entry_kinds = SlotKinds(BitVec::repeat(false, 2 * function.slots.end.to_index()));
    entry_slots.for_each(|(slot, is_reference)| entry_kinds.set(slot, [!is_reference, is_reference]));
    let intersect = |kinds: &mut SlotKinds, incoming: &SlotKinds| {
        let previous_count = kinds.0.count_ones();
        kinds.0 &= &incoming.0;
        Ok(kinds.0.count_ones() != previous_count)
    };
    solve_forward(function, entry_kinds, intersect, |index, kinds, handlers| {
        for handler in function.iter_handlers_at(index) {
            let mut handler_kinds = kinds.clone();
            handler_kinds.0[2 * function.stack_base.to_index()..].fill(false);
            handler_kinds.set(function.stack_base, [false, true]);
            handlers.push((handler.target, handler_kinds));
        }
        let insn = &function.insns[index];
        let checked = check_descriptor(function, index, insn).and_then(|()| {
            let clobbered = insn.op.is_call().then(|| function.lists.get_start(insn)..call_clobber_end);
            apply_instruction(function, insn, clobbered, kinds)
        });
        checked.map_err(|problem| CheckError { index, insn: *insn, problem })
    })
}

fn check_descriptor(function: &Function, index: usize, insn: &Insn) -> Result<(), String> {
    let descriptor = insn.op.get_descriptor();
    let problem = match insn.get_result() {
        None if descriptor.has_result => "has no result",
        Some(_) if !descriptor.has_result && !insn.op.is_call() && !descriptor.is_branch => {
            "has a result that its operation lacks"
        }
        Some(result) if result >= function.slots.end => "writes outside the frame",
        _ if insn.op.falls_through() && index + 1 == function.insns.len() => "falls through past the last instruction",
        _ => return Ok(()),
    };
    Err(problem.into())
}

fn apply_instruction(
    function: &Function,
    insn: &Insn,
    clobbered: Option<Range<Reg>>,
    kinds: &mut SlotKinds,
) -> Result<(), String> {
    kinds.check_reads(function.iter_reads(insn))?;
    if let Some(Range { start, end }) = clobbered {
        kinds.0[2 * start.to_index()..2 * end.to_index()].fill(false);
    }
    kinds.check_reads(function.iter_frame_state_reads(insn.origin))?;
    if let Some(result) = insn.get_result() {
        let (is_zero, is_reference) = (insn.op == Op::Const && insn.imm == 0, insn.has_reference_result());
        if (insn.op.get_descriptor().is_copy || insn.op == Op::Refine)
            && insn.flags.contains(Flags::REFERENCE_A) != is_reference
        {
            return Err("copies between a primitive and a reference".into());
        }
        kinds.set(result, [is_zero || !is_reference, is_zero || is_reference]);
    } else if insn.op == Op::Shuffle {
        let StackShuffle { copy_count, skip_count, .. } = StackShuffle::from_bits(insn.imm);
        let first = function.lists.get_start(insn);
        let old_kinds: Vec<_> = (0..copy_count + skip_count).map(|offset| kinds.get(first.add_slots(offset))).collect();
        old_kinds[skip_count..]
            .iter()
            .chain(&old_kinds)
            .enumerate()
            .for_each(|(offset, &kind)| kinds.set(first.add_slots(offset), kind));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ARGUMENT: Reg = Reg(Reg::HEADER.0 - 1);
    const LOCAL: Reg = Reg::FIRST_LOCAL;

    /// Checks `if (argument != null) { <write> } return local`, where the branch skips `skipped_count` instructions.
    fn check_conditional_write(write: Insn, skipped_count: u32) -> Result<(), CheckError> {
        let test = Insn { op: Op::IfZero, link: 1 + skipped_count, ..Insn::new_move(Reg::NONE, ARGUMENT, true, 0) };
        let mut function = Function::new(1);
        function.slots.end = LOCAL.add_slots(1);
        function.insns = vec![test, write, Insn { op: Op::Return, ..Insn::new_move(Reg::NONE, LOCAL, true, 0) }];
        check_function(&function, [(ARGUMENT, true)].into_iter(), function.slots.end)
    }

    #[test]
    fn accepts_a_read_after_a_write_of_its_kind() {
        assert!(check_conditional_write(Insn::new_move(LOCAL, ARGUMENT, true, 0), 0).is_ok());
        assert!(check_conditional_write(Insn::new_constant(LOCAL, 0, 0), 0).is_ok());
    }

    #[test]
    fn rejects_a_read_that_a_path_reaches_without_a_write() {
        assert_eq!(check_conditional_write(Insn::new_move(LOCAL, ARGUMENT, true, 0), 1).unwrap_err().index, 2);
    }

    #[test]
    fn rejects_a_read_of_the_wrong_kind() {
        assert_eq!(check_conditional_write(Insn::new_constant(LOCAL, 7, 0), 0).unwrap_err().index, 2);
        assert_eq!(check_conditional_write(Insn::new_move(LOCAL, ARGUMENT, false, 0), 0).unwrap_err().index, 1);
    }
}
