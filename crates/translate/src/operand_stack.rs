//! The abstract operand stack of the baseline translator.
//!
//! An entry records where its value already is, and emits no instruction until it must be materialized in its canonical
//! slot, the one for its depth. An entry refers to a constant, a local, or a canonical slot no higher than its own.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use unstack_classfile::{Kind, Shuffle};
use unstack_ir::{Flags, Insn, Op, Operand, Reg, RegisterLists, StackShuffle};

use crate::{Machine, Pass, Result, TranslateError, TranslateOptions};

/// Entries further than this from the top are materialized, so that a store need not search the whole stack.
const MAX_LAZY_DEPTH: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct StackEntry {
    pub value: Operand,
    pub kind: Kind,
    /// For a return address, the subroutine context that it returns from; otherwise 0.
    pub subroutine: u32,
}

impl StackEntry {
    fn is_reference(self) -> bool {
        self.kind == Kind::Reference
    }
}

/// The operand stack, and the instructions emitted so far.
pub(super) struct OperandStack<'a> {
    entries: Vec<'a, StackEntry>,
    pub insns: Vec<'a, Insn>,
    /// For stack code, the first free slot before each instruction.
    pub stack_tops: Vec<'a, Reg>,
    pub lists: RegisterLists,
    pub base: Reg,
    pub max_depth: usize,
    /// The offset of the bytecode being translated.
    pub bci: u16,
    /// The index in `insns` of the current block's first instruction.
    block_start: usize,
    options: TranslateOptions,
}

impl<'a> OperandStack<'a> {
    pub fn new(arena: &'a Bump, base: Reg, expected_insns: usize, options: TranslateOptions) -> OperandStack<'a> {
        let (entries, insns) =
            (Vec::with_capacity_in(MAX_LAZY_DEPTH, arena), Vec::with_capacity_in(expected_insns, arena));
        let (stack_tops, lists) = (Vec::new_in(arena), RegisterLists::default());
        OperandStack { entries, insns, stack_tops, lists, base, max_depth: 0, bci: 0, block_start: 0, options }
    }

    fn is_stack_code(&self) -> bool {
        self.options.machine == Machine::Stack
    }

    pub fn get_depth(&self) -> usize {
        self.entries.len()
    }

    fn get_canonical_slot(&self, depth: usize) -> Reg {
        self.base.add_slots(depth)
    }

    /// Starts a block whose `entries` are all materialized.
    pub fn enter_block(&mut self, entries: &[StackEntry]) {
        self.entries.clear();
        entries.iter().for_each(|&entry| self.push_materialized(entry));
        self.block_start = self.insns.len();
    }

    /// Starts an exception handler, with the exception as the only entry.
    pub fn enter_handler(&mut self) {
        self.enter_block(&[]);
        self.push_result(Kind::Reference);
    }

    pub fn get_entries(&self) -> &[StackEntry] {
        &self.entries
    }

    /// The top `count` entries.
    pub fn get_top_entries(&mut self, count: usize) -> Result<&mut [StackEntry]> {
        let start = self.get_depth().checked_sub(count).ok_or(TranslateError::Unverified)?;
        Ok(&mut self.entries[start..])
    }

    /// Emits an instruction that runs with `depth` entries on the stack.
    fn append_at_depth(&mut self, depth: usize, insn: Insn) -> &mut Insn {
        if self.is_stack_code() {
            self.stack_tops.push(self.get_canonical_slot(depth));
        }
        self.insns.push(Insn { origin: self.bci, ..insn });
        let last = self.insns.len() - 1;
        &mut self.insns[last]
    }

    /// Emits an instruction that does not change the stack.
    pub fn append_insn(&mut self, insn: Insn) -> &mut Insn {
        self.append_at_depth(self.get_depth(), insn)
    }

    fn push_result(&mut self, kind: Kind) {
        self.push_materialized(StackEntry { value: Operand::Constant(0), kind, subroutine: 0 });
    }

    fn push_materialized(&mut self, entry: StackEntry) {
        self.push_entry(StackEntry { value: Operand::Register(self.get_canonical_slot(self.get_depth())), ..entry });
    }

    fn push_entry(&mut self, entry: StackEntry) {
        self.entries.push(entry);
        self.max_depth = self.max_depth.max(self.get_depth());
        if let Some(depth) = self.get_depth().checked_sub(MAX_LAZY_DEPTH + 1) {
            self.materialize_entry(depth);
        }
    }

    pub fn push(&mut self, value: Operand, kind: Kind) {
        self.push_copy(StackEntry { value, kind, subroutine: 0 });
    }

    fn push_copy(&mut self, entry: StackEntry) {
        self.push_entry(entry);
        let pass =
            if matches!(entry.value, Operand::Constant(_)) { Pass::ImmediateOperands } else { Pass::CopyPropagation };
        if !self.options.passes.contains(pass) {
            self.materialize_entry(self.get_depth() - 1);
        }
    }

    fn emit_move(&mut self, depth: usize, dst: Reg, entry: StackEntry, copy_op: Op) {
        let insn = match entry.value {
            Operand::Register(source) if source == dst => return,
            Operand::Register(source) => Insn {
                op: if self.is_stack_code() { copy_op } else { Op::Move },
                ..Insn::new_move(dst, source, entry.is_reference(), 0)
            },
            Operand::Constant(value) => Insn::new_constant(dst, value, 0).with_reference_result(entry.is_reference()),
            _ => unreachable!("object operands occur only in the optimizer"),
        };
        self.append_at_depth(depth, insn);
    }

    /// Materializes the operand stack entry at `depth` in its canonical slot.
    fn materialize_entry(&mut self, depth: usize) {
        let canonical_slot = self.get_canonical_slot(depth);
        self.emit_move(depth, canonical_slot, self.entries[depth], Op::LoadLocal);
        self.entries[depth].value = Operand::Register(canonical_slot);
    }

    fn get_lazy_range(&self) -> std::ops::Range<usize> {
        self.get_depth().saturating_sub(MAX_LAZY_DEPTH)..self.get_depth()
    }

    /// Materializes all but the top `skip_count` entries, as a successor block requires.
    pub fn materialize_below(&mut self, skip_count: usize) {
        (self.get_lazy_range().start..self.get_depth().saturating_sub(skip_count))
            .for_each(|depth| self.materialize_entry(depth));
    }

    /// Materializes the entries that refer to `local`, before it is overwritten.
    fn materialize_aliases(&mut self, local: Reg) {
        for depth in self.get_lazy_range() {
            if self.entries[depth].value == Operand::Register(local) {
                self.materialize_entry(depth);
            }
        }
    }

    /// The last instruction, if it is in the current block and wrote `value` to a stack slot.
    fn find_producer(&mut self, value: Operand) -> Option<&mut Insn> {
        let base = self.base;
        self.insns[self.block_start..]
            .last_mut()
            .filter(|last| value == Operand::Register(last.dst) && last.dst >= base)
    }

    /// Pops into `local`. If the last instruction produced the value, its destination becomes `local` instead.
    pub fn store_local(&mut self, local: Reg) -> Result<()> {
        let entry = self.get_top_entries(1)?[0];
        self.entries.pop();
        if entry.value != Operand::Register(local) {
            self.materialize_aliases(local);
        }
        let can_retarget = self.options.passes.contains(Pass::CopyPropagation) && self.get_depth() < MAX_LAZY_DEPTH;
        let is_stack_code = self.is_stack_code();
        match self.find_producer(entry.value) {
            Some(producer) if can_retarget => {
                producer.dst = local;
                let aliases = self.entries.iter_mut().filter(|other| other.value == entry.value);
                aliases.for_each(|alias| alias.value = Operand::Register(local));
            }
            producer => {
                producer.into_iter().for_each(|producer| producer.flags.set(Flags::DEAD_AFTER_NEXT, is_stack_code));
                self.emit_move(self.get_depth() + 1, local, entry, Op::StoreLocal);
            }
        }
        Ok(())
    }

    pub fn increment_local(&mut self, local: Reg, delta: i16) {
        self.materialize_aliases(local);
        let op = if self.is_stack_code() { Op::Increment } else { Op::AddImm };
        self.append_insn(Insn { op, imm: delta.into(), ..Insn::new_move(local, local, false, 0) });
    }

    /// Pops `count` entries without emitting an instruction.
    pub fn discard_entries(&mut self, count: usize) {
        self.entries.truncate(self.get_depth() - count);
    }

    /// Makes the entry at `depth` the operand of `insn` at `source_index`.
    fn bind_source(&mut self, depth: usize, insn: &mut Insn, source_index: usize) {
        if !matches!(self.entries[depth].value, Operand::Register(_)) {
            self.materialize_entry(depth);
        }
        if let entry @ StackEntry { value: Operand::Register(register), .. } = self.entries[depth] {
            insn.set_source(source_index, register, entry.is_reference());
        }
    }

    /// Emits `op` on the top entries, which it pops, and pushes its result.
    pub fn emit_op(&mut self, op: Op, result: Option<Kind>) -> Result<&mut Insn> {
        self.emit_with_sources(op, op.get_descriptor().source_count, [0, 1, 2], result)
    }

    /// Emits `op` and pops `pop_count` entries. `entry_indices` gives the index among them of each source.
    pub fn emit_with_sources(
        &mut self,
        op: Op,
        pop_count: usize,
        entry_indices: [usize; 3],
        result: Option<Kind>,
    ) -> Result<&mut Insn> {
        self.get_top_entries(pop_count)?;
        let (depth, mut insn) = (self.get_depth(), Insn::new(op, 0));
        (0..op.get_descriptor().source_count).for_each(|source_index| {
            self.bind_source(depth - pop_count + entry_indices[source_index], &mut insn, source_index)
        });
        self.discard_entries(pop_count);
        let first_popped = self.get_canonical_slot(self.get_depth());
        if let Some(last) = self.insns[self.block_start..].last_mut().filter(|last| last.dst >= first_popped) {
            last.flags.set(Flags::DEAD_AFTER_NEXT, last.dst != Reg::NONE);
        }
        self.finish_insn(depth, insn, result)
    }

    fn finish_insn(&mut self, depth: usize, mut insn: Insn, result: Option<Kind>) -> Result<&mut Insn> {
        if let Some(kind) = result {
            insn.dst = self.get_canonical_slot(self.get_depth());
            insn = insn.with_reference_result(kind == Kind::Reference);
            // Pushing may materialize a deep entry, whose move must not come between an instruction and its reader.
            self.push_result(kind);
        }
        Ok(self.append_at_depth(depth, insn))
    }

    /// Emits `op` on the top entry, without popping it.
    pub fn emit_without_pop(&mut self, op: Op) -> Result<&mut Insn> {
        self.get_top_entries(1)?;
        let mut insn = Insn::new(op, 0);
        self.bind_source(self.get_depth() - 1, &mut insn, 0);
        Ok(self.append_insn(insn))
    }

    /// Emits a null check of the entry below the top `argument_count` entries.
    pub fn check_receiver(&mut self, argument_count: usize) -> Result<()> {
        let receiver = self.get_top_entries(argument_count + 1)?[0];
        self.push_copy(receiver);
        self.emit_without_pop(Op::CheckNull)?;
        self.shuffle_entries(Shuffle::Pop)
    }

    /// Materializes the top `count` entries, and returns an instruction that has them as its register list.
    fn create_list_insn(&mut self, op: Op, count: usize) -> Result<Insn> {
        self.get_top_entries(count)?;
        let (first_depth, mut insn) = (self.get_depth() - count, Insn::new(op, 0));
        (first_depth..self.get_depth()).for_each(|depth| self.materialize_entry(depth));
        insn.link = self.lists.add_list(self.entries[first_depth..].iter().map(|entry| entry.is_reference()));
        insn.src[2] = self.get_canonical_slot(self.get_depth());
        Ok(insn)
    }

    /// Emits `op` on a list of the top `count` entries, which it pops, and pushes its result.
    pub fn emit_list(&mut self, op: Op, count: usize, result: Option<Kind>) -> Result<&mut Insn> {
        let (depth, mut insn) = (self.get_depth(), self.create_list_insn(op, count)?);
        if op.get_descriptor().source_count > 0 {
            insn.set_source(0, self.get_canonical_slot(depth - count), true);
        }
        self.discard_entries(count);
        self.finish_insn(depth, insn, result)
    }

    /// The number of entries below the top `skip_count` that occupy `word_count` JVM stack words.
    fn count_entries(&self, word_count: usize, skip_count: usize) -> usize {
        let sizes = self.entries.iter().rev().skip(skip_count).map(|entry| entry.kind.get_word_count());
        sizes.scan(0, |sum, size| (*sum < word_count).then(|| *sum += size)).count()
    }

    pub fn shuffle_entries(&mut self, shuffle: Shuffle) -> Result<()> {
        let top_count = self.count_entries(shuffle.get_word_counts().0, 0);
        let skip_count = self.count_entries(shuffle.get_word_counts().1, top_count);
        let stack_shuffle = match shuffle {
            Shuffle::Pop | Shuffle::Pop2 => StackShuffle { copy_count: 0, skip_count: 0, pop_count: top_count },
            _ => StackShuffle { copy_count: top_count, skip_count, pop_count: usize::from(shuffle == Shuffle::Swap) },
        };
        if !self.is_stack_code() || matches!(stack_shuffle, StackShuffle { copy_count: 1, skip_count: 0, .. }) {
            self.duplicate_entries(stack_shuffle.copy_count, stack_shuffle.skip_count);
            self.discard_entries(stack_shuffle.pop_count);
        } else if matches!(stack_shuffle, StackShuffle { copy_count: 0, pop_count: 1, .. }) {
            self.emit_op(Op::Pop, None)?;
        } else {
            let insn = self.create_list_insn(Op::Shuffle, stack_shuffle.copy_count + stack_shuffle.skip_count)?;
            self.append_insn(Insn { imm: stack_shuffle.to_bits(), ..insn });
            let mut moved = smallvec::SmallVec::<StackEntry, 6>::from(self.get_top_entries(top_count + skip_count)?);
            moved.insert_from_slice_copy(0, &moved.clone()[skip_count..skip_count + stack_shuffle.copy_count]);
            self.discard_entries(top_count + skip_count);
            moved[..moved.len() - stack_shuffle.pop_count].iter().for_each(|&entry| self.push_materialized(entry));
        }
        Ok(())
    }

    /// Copies the top `top_count` entries to below the next `skip_count` entries.
    fn duplicate_entries(&mut self, top_count: usize, skip_count: usize) {
        let first_depth = self.get_depth() - top_count - skip_count;
        for depth in first_depth + skip_count..first_depth + skip_count + top_count {
            self.push_copy(self.entries[depth]);
        }
        if skip_count > 0 {
            // From the top down, so that each value is copied before the canonical slot that holds it is overwritten.
            for depth in (first_depth..first_depth + 2 * top_count + skip_count).rev() {
                if depth < first_depth + top_count + skip_count {
                    self.entries[depth] = self.entries[if depth < first_depth + top_count {
                        depth + top_count + skip_count
                    } else {
                        depth - top_count
                    }];
                }
                if matches!(self.entries[depth].value, Operand::Register(slot) if slot >= self.get_canonical_slot(first_depth))
                {
                    self.materialize_entry(depth);
                }
            }
        }
    }
}
