//! Verification by type inference (JVMS 4.10.2): a dataflow analysis that merges frames to a fixed point.
//!
//! A subroutine has one frame for all its callers. Each state records which locals the active subroutines have
//! accessed, and `ret` restores the other locals to their types at the `jsr`.

use std::collections::BTreeSet;

use bitvec::prelude::{BitVec, bitvec};
use rustc_hash::FxHashMap;
use unstack_classfile::{Instruction, InvokeKind, decode_instruction, iter_instructions};

use crate::abstract_interpreter::{AbstractInterpreter, Frame};
use crate::code_layout::CodeLayout;
use crate::error::{Failure, Result, require};
use crate::type_vector::{TypeVector, TypeVectorArena};
use crate::types::Type;

/// Compilers nest subroutines as deeply as the source nests `finally` clauses.
const MAX_SUBROUTINE_DEPTH: usize = 255;
/// Any type other than `TOP` marks a slot in [`SubroutineCall::accessed_locals`].
const ACCESSED: Type = Type::INT;

/// A subroutine that is active on every path to a program point.
#[derive(Clone, Copy)]
struct SubroutineCall {
    entry: u32,
    accessed_locals: TypeVector,
}

#[derive(Clone)]
struct State {
    frame: Frame,
    /// Outermost first.
    calls: Vec<SubroutineCall>,
}

#[derive(Default)]
struct Subroutine {
    /// The offset of each `jsr` to this subroutine, and of the instruction after it.
    callers: Vec<(u32, u32)>,
    /// The offset of its `ret`, once that has been reached.
    ret_bci: Option<u32>,
}

struct Inference<'l> {
    layout: &'l CodeLayout,
    /// The offsets that store a state: control flow merge points, and each `jsr` and `ret`.
    merge_points: BitVec,
    states: FxHashMap<u32, State>,
    worklist: BTreeSet<u32>,
    subroutines: FxHashMap<u32, Subroutine>,
}

pub(super) fn infer_types(interpreter: &mut AbstractInterpreter, layout: &CodeLayout) -> Result {
    let mut inference = Inference::new(interpreter, layout)?;
    interpreter.bci = 0;
    inference.propagate_state(interpreter, interpreter.frame, &[], 0)?;
    // Visiting the worklist in offset order merges all predecessors of a block before it is visited again.
    let mut cursor = 0;
    while let Some(&bci) = inference.worklist.range(cursor..).next().or(inference.worklist.first()) {
        inference.worklist.remove(&bci);
        inference.interpret_block(interpreter, bci)?;
        cursor = bci + 1;
    }
    Ok(())
}

impl<'l> Inference<'l> {
    fn new(interpreter: &mut AbstractInterpreter, layout: &'l CodeLayout) -> Result<Self> {
        let mut merge_points = bitvec![0; interpreter.bytecode.len()];
        let mut subroutines = FxHashMap::<u32, Subroutine>::default();
        for decoded in iter_instructions(interpreter.bytecode) {
            let (bci, instruction) = decoded?;
            interpreter.bci = bci;
            interpreter.check_operands(instruction)?;
            instruction.try_for_each_target(|target| {
                require!(layout.is_instruction(target), "Illegal target {} of jump or branch", target as i32);
                merge_points.set(target as usize, true);
                Ok(())
            })?;
            if let Instruction::Jsr(entry) = instruction {
                subroutines
                    .entry(entry)
                    .or_default()
                    .callers
                    .push((bci, decode_instruction(interpreter.bytecode, bci)?.1));
            }
            if matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)) {
                merge_points.set(bci as usize, true);
            }
        }
        layout.get_handlers().iter().for_each(|handler| merge_points.set(handler.target as usize, true));
        Ok(Self { layout, merge_points, states: FxHashMap::default(), worklist: BTreeSet::new(), subroutines })
    }

    /// Interprets from the state at `bci` to the end of the block or the next merge point.
    fn interpret_block(&mut self, interpreter: &mut AbstractInterpreter, mut bci: u32) -> Result {
        let State { frame, mut calls } = self.states[&bci].clone();
        interpreter.restore_frame(frame);
        loop {
            interpreter.bci = bci;
            self.propagate_to_handlers(interpreter, &calls)?;
            let (instruction, next_bci) = decode_instruction(interpreter.bytecode, bci)?;
            let previous_frame = if calls.is_empty() { interpreter.frame } else { interpreter.snapshot_frame() };
            interpreter.execute_instruction(instruction)?;
            mark_accessed_locals(interpreter, &mut calls, instruction, previous_frame.locals);
            match instruction {
                Instruction::Jsr(entry) => return self.execute_jsr(interpreter, calls, entry, next_bci),
                Instruction::Ret(slot) => return self.execute_ret(interpreter, slot.into()),
                Instruction::Invoke(InvokeKind::Special, _) => {
                    interpreter.with_failed_constructor_frame(previous_frame.this_uninitialized, |interpreter| {
                        self.propagate_to_handlers(interpreter, &calls)
                    })?;
                }
                _ => instruction.try_for_each_target(|target| {
                    self.propagate_state(interpreter, interpreter.frame, &calls, target)
                })?,
            }
            if !instruction.can_fall_through() {
                return Ok(());
            }
            if self.merge_points.get(next_bci as usize).is_none_or(|is_merge_point| *is_merge_point) {
                return self.propagate_state(interpreter, interpreter.frame, &calls, next_bci);
            }
            bci = next_bci;
        }
    }

    fn propagate_to_handlers(&mut self, interpreter: &mut AbstractInterpreter, calls: &[SubroutineCall]) -> Result {
        self.layout.for_each_handler(interpreter, |interpreter, handler| {
            let frame = interpreter.build_handler_frame(handler.exception)?;
            self.propagate_state(interpreter, frame, calls, handler.target)
        })
    }

    fn execute_jsr(
        &mut self,
        interpreter: &mut AbstractInterpreter,
        mut calls: Vec<SubroutineCall>,
        entry: u32,
        next_bci: u32,
    ) -> Result {
        require!(calls.iter().all(|call| call.entry != entry), "Recursive call to jsr entry");
        require!(calls.len() < MAX_SUBROUTINE_DEPTH, "Subroutines are nested more than {MAX_SUBROUTINE_DEPTH} deep");
        calls.push(SubroutineCall { entry, accessed_locals: interpreter.frame.locals.to_empty() });
        invalidate_uninitialized(interpreter);
        self.propagate_state(interpreter, interpreter.frame, &calls, entry)?;
        match self.subroutines[&entry].ret_bci {
            Some(ret_bci) => self.propagate_to_caller(interpreter, entry, ret_bci, (interpreter.bci, next_bci)),
            None => Ok(()),
        }
    }

    fn execute_ret(&mut self, interpreter: &mut AbstractInterpreter, slot: usize) -> Result {
        let (address, ret_bci) = (interpreter.get_local(slot), interpreter.bci);
        let entry = address.get_subroutine_entry().ok_or_else(|| {
            interpreter.make_unexpected_type_error("Bad local variable type", "a return address", address)
        })?;
        let subroutine = self.subroutines.entry(entry).or_default();
        require!(*subroutine.ret_bci.get_or_insert(ret_bci) == ret_bci, "Multiple returns to single jsr");
        subroutine
            .callers
            .clone()
            .into_iter()
            .try_for_each(|caller| self.propagate_to_caller(interpreter, entry, ret_bci, caller))
    }

    /// Combines the states at `ret_bci` and at `jsr`, if that was reached, into the state at `next_bci`.
    fn propagate_to_caller(
        &mut self,
        interpreter: &mut AbstractInterpreter,
        entry: u32,
        ret_bci: u32,
        (jsr, next_bci): (u32, u32),
    ) -> Result {
        let Some(caller) = self.states.get(&jsr) else { return Ok(()) };
        let State { frame, mut calls } = self.states[&ret_bci].clone();
        let level = calls
            .iter()
            .position(|call| call.entry == entry)
            .ok_or_else(|| Failure::new("Illegal return from subroutine"))?;
        interpreter.restore_frame(frame);
        invalidate_uninitialized(interpreter);
        let (mut locals, mut start) = (caller.frame.locals, 0);
        while let Some((slot, _)) =
            interpreter.arena.find_used_slot(calls[level].accessed_locals, start, interpreter.max_locals)
        {
            let word = interpreter.get_local(slot);
            interpreter.arena.set(&mut locals, slot, word);
            start = slot + 1;
        }
        calls.truncate(level);
        self.propagate_state(interpreter, Frame { locals, ..interpreter.frame }, &calls, next_bci)
    }

    /// Merges a state into the state at `target`, and adds `target` to the worklist if it changed.
    fn propagate_state(
        &mut self,
        interpreter: &mut AbstractInterpreter,
        frame: Frame,
        calls: &[SubroutineCall],
        target: u32,
    ) -> Result {
        require!((target as usize) < interpreter.bytecode.len(), "Falling off the end of the code");
        interpreter.arena.check_size()?;
        interpreter.arena.freeze_nodes();
        let changed = match self.states.get_mut(&target) {
            Some(state) => {
                merge_frames(interpreter, &mut state.frame, frame, target)?
                    | merge_calls(&mut interpreter.arena, &mut state.calls, calls, interpreter.max_locals)
            }
            None => self.states.insert(target, State { frame, calls: calls.to_vec() }).is_none(),
        };
        interpreter.arena.freeze_nodes();
        if changed {
            self.worklist.insert(target);
        }
        Ok(())
    }
}

/// An uninitialized object must not enter or leave a subroutine, because its `new` could execute again.
fn invalidate_uninitialized(interpreter: &mut AbstractInterpreter) {
    interpreter.replace_uninitialized(|found| found.get_allocation_bci().is_some(), Type::TOP);
}

/// Marks the locals that `instruction` references or modifies as accessed by each of `calls`.
fn mark_accessed_locals(
    interpreter: &mut AbstractInterpreter,
    calls: &mut [SubroutineCall],
    instruction: Instruction,
    previous_locals: TypeVector,
) {
    if calls.is_empty() {
        return;
    }
    let mut mark = |interpreter: &mut AbstractInterpreter, slot| {
        for call in &mut *calls {
            interpreter.locals_changed |= interpreter.arena.get(call.accessed_locals, slot) != ACCESSED;
            interpreter.arena.set(&mut call.accessed_locals, slot, ACCESSED);
        }
    };
    if let Instruction::Load(kind, slot) | Instruction::Store(kind, slot) = instruction {
        (0..kind.get_word_count()).for_each(|word| mark(interpreter, usize::from(slot) + word));
    }
    let mut start = 0;
    while let Some((slot, ..)) =
        interpreter.arena.find_difference(interpreter.frame.locals, previous_locals, start, interpreter.max_locals)
    {
        mark(interpreter, slot);
        start = slot + 1;
    }
}

fn merge_frames(interpreter: &mut AbstractInterpreter, stored: &mut Frame, frame: Frame, target: u32) -> Result<bool> {
    if stored.depth != frame.depth {
        return Err(Failure::new_mismatch(
            format_args!("Inconsistent stack height at branch target {target}"),
            stored.depth,
            frame.depth,
        ));
    }
    let mut changed = frame.this_uninitialized && !stored.this_uninitialized;
    stored.this_uninitialized |= changed;
    for (is_stack, stored, vector, len) in [
        (true, &mut stored.stack, frame.stack, frame.depth),
        (false, &mut stored.locals, frame.locals, interpreter.max_locals),
    ] {
        let mut start = 0;
        while let Some((slot, new, old)) = interpreter.arena.find_difference(vector, *stored, start, len) {
            let merged = interpreter.symbols.merge_types(old, new)?;
            if is_stack && merged == Type::TOP {
                return Err(interpreter.make_mismatch_error(
                    format_args!("Mismatched stack types at branch target {target}"),
                    old,
                    new,
                ));
            }
            interpreter.arena.set(stored, slot, merged);
            changed |= merged != old;
            start = slot + 1;
        }
    }
    Ok(changed)
}

/// Retains the subroutines that are active on both paths, with the union of their accessed locals.
fn merge_calls(
    arena: &mut TypeVectorArena,
    stored: &mut Vec<SubroutineCall>,
    mut calls: &[SubroutineCall],
    max_locals: usize,
) -> bool {
    let (count, mut changed) = (stored.len(), false);
    stored.retain_mut(|stored| {
        let Some(call_index) = calls.iter().position(|call| call.entry == stored.entry) else { return false };
        let mut start = 0;
        while let Some((slot, ..)) =
            arena.find_difference(stored.accessed_locals, calls[call_index].accessed_locals, start, max_locals)
        {
            arena.set(&mut stored.accessed_locals, slot, ACCESSED);
            (start, changed) = (slot + 1, true);
        }
        calls = &calls[call_index + 1..];
        true
    });
    changed || stored.len() != count
}
