//! Control flow in the baseline translator: a worklist translates each reachable basic block once.

mod monitors;
mod subroutines;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use bumpalo::Bump;
use bumpalo::collections::{CollectIn, Vec};
use rustc_hash::FxHashMap;
use unstack_classfile::{
    self as classfile, BranchOperands, ClassFile, Code, FieldType, Instruction, Kind, Member, access,
    decode_instruction,
};
use unstack_ir::semantics::IntRange;
use unstack_ir::{Function, Handler, Insn, MonitorCheck, Op, Operand, Reg, Switch};

use self::subroutines::SubroutineContext;
use crate::operand_stack::{OperandStack, StackEntry};
use crate::{Machine, Pass, Result, TranslateError, TranslateOptions, select};

/// The margin covers the values that one more bytecode pushes, and a callee's frame header.
const MAX_SLOTS: usize = Reg::NONE.0 as usize - 16;
const MAX_INSTRUCTIONS: usize = 4 << 20;

/// The role of a bytecode offset in the control flow graph, determined before translation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum OffsetKind {
    Interior,
    Label,
    LoopHeader,
}

struct Block<'a> {
    context: u32,
    bytecodes: Range<u32>,
    stack: &'a [StackEntry],
    insns: Range<usize>,
    /// The block that this one falls through to.
    fallthrough: Option<u32>,
}

pub(super) struct BaselineTranslator<'a> {
    arena: &'a Bump,
    pub class: &'a ClassFile<'a>,
    code: Code<'a>,
    pub options: TranslateOptions,
    pub stack: OperandStack<'a>,
    function: Function,
    return_type: FieldType,
    /// The slot of each local variable that the bytecode uses.
    locals: &'a [Reg],
    /// The slot in which a synchronized method keeps the object that it has locked.
    lock_slot: Option<Reg>,
    /// The slot in which a method with unstructured locking counts the monitors that it has entered.
    monitor_count_slot: Option<Reg>,
    is_static: bool,
    /// The offset of the last field read or call whose type is `boolean`.
    pub last_boolean_bci: Option<u16>,
    offset_kinds: &'a [OffsetKind],
    contexts: Vec<'a, SubroutineContext>,
    /// For a context and a local that it stores a return address to, the context that the address returns from.
    return_addresses: FxHashMap<(u32, u16), u32>,
    blocks: Vec<'a, Block<'a>>,
    /// The block index for each context and bytecode offset.
    block_indices: FxHashMap<(u32, u32), u32>,
    worklist: BinaryHeap<Reverse<(u32, u32)>>,
}

impl<'a> BaselineTranslator<'a> {
    pub fn new(
        arena: &'a Bump,
        class: &'a ClassFile<'a>,
        method: &Member<'a>,
        code: Code<'a>,
        options: TranslateOptions,
        counts_monitors: bool,
    ) -> Result<BaselineTranslator<'a>> {
        let receiver = (!method.is_static()).then_some(1);
        let parameter_sizes = receiver.into_iter().chain(
            classfile::iter_parameters(method.descriptor)
                .map(|parameter| FieldType::from_descriptor(parameter).get_word_count()),
        );
        let mut function = Function::new(parameter_sizes.clone().count().min(256));
        let locals = arena.alloc_slice_fill_copy(usize::from(code.max_locals), Reg::NONE);
        let mut local_index = 0;
        for (index, size) in parameter_sizes.enumerate() {
            *locals.get_mut(local_index).ok_or(TranslateError::Unverified)? = function.slots.start.add_slots(index);
            local_index += size;
        }

        let offset_kinds = arena.alloc_slice_fill_copy(code.bytecode.len() + 1, OffsetKind::Interior);
        let mut mark = |bci: u32, mark: OffsetKind| {
            offset_kinds.get_mut(bci as usize).into_iter().for_each(|old| *old = mark.max(*old))
        };
        let mut free_slot = Reg::FIRST_LOCAL;
        let mut allocate_slot = || {
            free_slot = free_slot.add_slots(1);
            free_slot.sub_slots(1)
        };
        for decoded in classfile::iter_instructions(code.bytecode) {
            let (bci, instruction) = decoded?;
            instruction.for_each_target(|target| {
                mark(target, if target <= bci { OffsetKind::LoopHeader } else { OffsetKind::Label })
            });
            if let Instruction::Store(_, local) = instruction
                && let Some(slot @ &mut Reg::NONE) = locals.get_mut(usize::from(local))
            {
                *slot = allocate_slot();
            }
        }
        code.handlers.iter().for_each(|handler| mark(handler.target.into(), OffsetKind::Label));
        let label_count = 1 + offset_kinds.iter().filter(|&&mark| mark != OffsetKind::Interior).count();
        let lock_slot =
            (method.access & access::SYNCHRONIZED != 0 && method.name != b"<clinit>").then(&mut allocate_slot);
        let monitor_count_slot = counts_monitors.then(&mut allocate_slot);
        function.stack_base = free_slot;
        Ok(BaselineTranslator {
            arena,
            class,
            code,
            options,
            stack: OperandStack::new(arena, free_slot, code.bytecode.len() / 2 + 8, options),
            function,
            return_type: FieldType::from_descriptor(classfile::get_return_descriptor(method.descriptor)),
            locals,
            lock_slot,
            monitor_count_slot,
            is_static: method.is_static(),
            last_boolean_bci: None,
            offset_kinds,
            contexts: bumpalo::vec![in arena; SubroutineContext::default()],
            return_addresses: FxHashMap::default(),
            blocks: Vec::with_capacity_in(label_count, arena),
            block_indices: FxHashMap::with_capacity_and_hasher(label_count, Default::default()),
            worklist: BinaryHeap::new(),
        })
    }

    pub fn get_local_slot(&self, local: u16) -> Reg {
        self.locals[usize::from(local)]
    }

    pub fn build_function(mut self) -> Result<Function> {
        self.emit_counter(true);
        if let Some(monitor_count_slot) = self.monitor_count_slot {
            self.push_constant(0, Kind::Int);
            self.stack.store_local(monitor_count_slot)?;
        }
        if let Some(lock_slot) = self.lock_slot {
            match self.is_static {
                true => self.emit_unresolved(Op::LoadClassMirror, Some(Kind::Reference))?,
                false => self.stack.push(Operand::Register(self.get_local_slot(0)), Kind::Reference),
            }
            self.stack.store_local(lock_slot)?;
            self.emit_method_monitor(Op::MonitorEnter)?;
        }
        let prologue = 0..self.stack.insns.len();
        self.get_or_create_block(0, 0);
        while self.drain_worklist()? {
            self.enqueue_handlers()?;
        }
        let mut epilogues = Vec::new_in(self.arena);
        if self.monitor_count_slot.is_some() {
            epilogues.push(self.emit_catch_all(|translator| translator.emit_monitor_check(MonitorCheck::Unwinding))?);
        }
        if self.lock_slot.is_some() {
            epilogues.push(self.emit_catch_all(|translator| translator.emit_method_monitor(Op::MonitorExit))?);
        }
        Ok(self.assemble_function(prologue, &epilogues))
    }

    /// Emits a handler that runs `emit_cleanup` and rethrows, and returns its instructions.
    fn emit_catch_all(&mut self, emit_cleanup: impl FnOnce(&mut Self) -> Result<()>) -> Result<Range<usize>> {
        let start = self.stack.insns.len();
        self.stack.enter_handler();
        self.emit_counter(false);
        emit_cleanup(self)?;
        self.emit_operation(Op::Throw, None)?;
        Ok(start..self.stack.insns.len())
    }

    fn emit_counter(&mut self, is_entry: bool) {
        if self.options.emits_counters {
            self.stack.append_insn(Insn { link: is_entry.into(), ..Insn::new(Op::IncrementCounter, 0) });
        }
    }

    /// The block at `bci` in `context`. A new block starts with the current operand stack.
    fn get_or_create_block(&mut self, context: u32, bci: u32) -> u32 {
        *self.block_indices.entry((context, bci)).or_insert_with(|| {
            let stack = self.arena.alloc_slice_copy(self.stack.get_entries());
            self.blocks.push(Block { context, bytecodes: bci..bci, stack, insns: 0..0, fallthrough: None });
            self.worklist.push(Reverse((bci, self.blocks.len() as u32 - 1)));
            self.blocks.len() as u32 - 1
        })
    }

    /// The existing block at `bci` in `context` or a calling context: code shared with a caller is not duplicated.
    fn find_block(&self, context: u32, bci: u32) -> Option<u32> {
        let context_chain =
            std::iter::once(context).chain(self.iter_subroutines(context).map(|(_, subroutine)| subroutine.caller));
        context_chain.into_iter().find_map(|context| self.block_indices.get(&(context, bci)).copied())
    }

    fn resolve_target(&mut self, context: u32, bci: u32) -> u32 {
        self.find_block(context, bci).unwrap_or_else(|| self.get_or_create_block(context, bci))
    }

    fn drain_worklist(&mut self) -> Result<bool> {
        let had_work = !self.worklist.is_empty();
        while let Some(Reverse((_, block))) = self.worklist.pop() {
            self.translate_block(block as usize)?;
            if self.stack.insns.len() + self.blocks.len() > MAX_INSTRUCTIONS {
                return Err(TranslateError::TooManySubroutines);
            }
        }
        Ok(had_work)
    }

    /// The block indices, sorted by context and bytecode offset.
    fn sort_blocks(&self) -> Vec<'a, u32> {
        let mut order: Vec<u32> = (0..self.blocks.len() as u32).collect_in(self.arena);
        order.sort_by_key(|&block| (self.blocks[block as usize].context, self.blocks[block as usize].bytecodes.start));
        order
    }

    /// Enqueues the exception handlers that cover translated code. The others are unreachable, and may be unverified.
    fn enqueue_handlers(&mut self) -> Result<()> {
        if self.code.handlers.iter().next().is_none() {
            return Ok(());
        }
        let order = self.sort_blocks();
        let block_ranges: Vec<(u32, Range<u32>)> = (order.iter().map(|&block| &self.blocks[block as usize]))
            .map(|block| (block.context, block.bytecodes.clone()))
            .collect_in(self.arena);
        for blocks in block_ranges.chunk_by(|left, right| left.0 == right.0) {
            for handler in self.code.handlers.iter() {
                let first_index = blocks.partition_point(|(_, bytecodes)| bytecodes.end <= handler.start.into());
                if blocks.get(first_index).is_some_and(|(_, bytecodes)| bytecodes.start < handler.end.into()) {
                    self.stack.enter_handler();
                    self.resolve_target(blocks[0].0, handler.target.into());
                }
            }
        }
        Ok(())
    }

    fn translate_block(&mut self, block: usize) -> Result<()> {
        let Block { context, stack, bytecodes: Range { start, .. }, .. } = self.blocks[block];
        let (first_index, mut bci) = (self.stack.insns.len(), start);
        self.stack.bci = start as u16;
        self.stack.enter_block(stack);
        match self.offset_kinds.get(start as usize).ok_or(TranslateError::Unverified)? {
            OffsetKind::LoopHeader => self.emit_counter(true),
            OffsetKind::Interior if block == 0 => {}
            _ => self.emit_counter(false),
        }
        let fallthrough = loop {
            let (instruction, mut end) = decode_instruction(self.code.bytecode, bci)?;
            self.stack.bci = bci as u16;
            let falls_through = self.translate_bytecode(context, instruction, &mut end)?;
            bci = end;
            if self.stack.base.to_index() + self.stack.max_depth > MAX_SLOTS {
                return Err(TranslateError::TooManySlots);
            }
            if !falls_through {
                break None;
            } else if self.offset_kinds[bci as usize] != OffsetKind::Interior {
                self.stack.materialize_below(0);
                break Some(self.get_or_create_block(context, bci));
            }
        };
        let block = &mut self.blocks[block];
        (block.bytecodes.end, block.insns, block.fallthrough) = (bci, first_index..self.stack.insns.len(), fallthrough);
        Ok(())
    }

    /// Translates one bytecode, or two if they fuse, and returns whether control falls through to `end`.
    fn translate_bytecode(&mut self, context: u32, instruction: Instruction, end: &mut u32) -> Result<bool> {
        use Instruction as I;
        match instruction {
            I::Compare(kind, nan_result)
                if self.options.passes.contains(Pass::BranchFusion)
                    && self.offset_kinds[*end as usize] == OffsetKind::Interior
                    && let (I::If(condition, BranchOperands::IntZero, target), branch_end) =
                        decode_instruction(self.code.bytecode, *end)? =>
            {
                *end = branch_end;
                self.emit_compare_branch(context, select::get_branch_op(kind, condition, nan_result), target)?;
            }
            I::If(condition, BranchOperands::IntInt | BranchOperands::RefRef, target) => match self.options.machine {
                Machine::Register => {
                    self.emit_compare_branch(context, select::get_branch_op(Kind::Int, condition, 0), target)?
                }
                Machine::Stack => {
                    self.emit_compare_branch(context, (select::get_stack_branch_op(condition), false), target)?
                }
            },
            I::If(condition, _, target) => {
                let (op, imm) =
                    select::get_range_branch(IntRange::from_condition(condition, 0).ok_or(TranslateError::Unverified)?);
                self.stack.materialize_below(1);
                self.stack.emit_op(op, None)?.imm = imm;
                self.set_branch_target(context, target);
            }
            I::Goto(target) => self.emit_goto(context, target),
            I::Jsr(target) => self.call_subroutine(context, target, *end)?,
            I::Ret(local) => self.return_from_subroutine(context, local)?,
            I::Switch(switch) => self.emit_switch(context, switch)?,
            I::Return(kind) => self.emit_return(kind)?,
            I::Throw => self.emit_operation(Op::Throw, None)?,
            I::Store(_, local) if let subroutine @ 1.. = self.stack.get_top_entries(1)?[0].subroutine => {
                self.return_addresses.insert((context, local), subroutine);
                self.translate_straight_line(instruction)?;
            }
            _ => self.translate_straight_line(instruction)?,
        }
        Ok(instruction.can_fall_through())
    }

    fn emit_compare_branch(&mut self, context: u32, (op, is_swapped): (Op, bool), target: u32) -> Result<()> {
        self.stack.materialize_below(2);
        self.emit_binary(op, is_swapped, None)?;
        self.set_branch_target(context, target);
        Ok(())
    }

    /// Sets the target of the last emitted branch, and emits the counter of its fallthrough edge.
    fn set_branch_target(&mut self, context: u32, target: u32) {
        let (block, last) = (self.resolve_target(context, target), self.stack.insns.len() - 1);
        self.stack.insns[last].link = block;
        if self.stack.insns[last].op != Op::Goto {
            self.emit_counter(false);
        }
    }

    fn emit_goto(&mut self, context: u32, target: u32) {
        self.stack.materialize_below(0);
        self.stack.append_insn(Insn::new(Op::Goto, 0));
        self.set_branch_target(context, target);
    }

    fn emit_switch(&mut self, context: u32, switch: classfile::Switch) -> Result<()> {
        let keys = switch.iter_cases().map(|case| i64::from(case.0));
        let key_span = keys.clone().max().unwrap_or(0) - keys.clone().min().unwrap_or(0);
        let op = if key_span < 8 * keys.len() as i64 + 16 { Op::TableSwitch } else { Op::LookupSwitch };
        self.stack.materialize_below(1);
        self.stack.emit_op(op, None)?.link = self.function.switches.len() as u32;
        let mut table = Switch { cases: switch.iter_cases().collect(), default: switch.default };
        table.map_targets(|target| self.resolve_target(context, target));
        self.function.switches.push(table);
        Ok(())
    }

    /// Whether the only predecessor of the current bytecode is the preceding one, and that produces a `boolean`.
    fn is_after_boolean(&self) -> Result<bool> {
        let bci = u32::from(self.stack.bci);
        let Some(last) = self.last_boolean_bci.filter(|_| self.offset_kinds[bci as usize] == OffsetKind::Interior)
        else {
            return Ok(false);
        };
        Ok(decode_instruction(self.code.bytecode, last.into())?.1 == bci)
    }

    fn emit_return(&mut self, kind: Option<Kind>) -> Result<()> {
        self.emit_monitor_check(MonitorCheck::BeforeReturn)?;
        self.emit_method_monitor(Op::MonitorExit)?;
        let op = match self.return_type {
            _ if kind.is_none() => Op::ReturnVoid,
            _ if self.options.is_trusted => Op::Return,
            FieldType::Boolean if !self.is_after_boolean()? => Op::ReturnBoolean,
            narrow @ (FieldType::Byte | FieldType::Char | FieldType::Short) => {
                self.emit_operation(select::get_conversion_op(Kind::Int, narrow), kind)?;
                Op::Return
            }
            _ => Op::Return,
        };
        self.emit_operation(op, None)
    }

    /// Concatenates the blocks in bytecode order, and replaces block indices with instruction indices.
    fn assemble_function(mut self, prologue: Range<usize>, epilogues: &[Range<usize>]) -> Function {
        let order = self.sort_blocks();
        let starts = self.arena.alloc_slice_fill_copy(self.blocks.len(), 0);
        let (stack, function) = (&mut self.stack, &mut self.function);
        function.insns.reserve_exact(stack.insns.len());
        let append_insns = |function: &mut Function, insns: Range<usize>| {
            function.stack_tops.extend_from_slice(stack.stack_tops.get(insns.clone()).unwrap_or_default());
            function.insns.extend(&stack.insns[insns]);
        };
        append_insns(function, prologue.clone());
        let mut contexts: Vec<(u32, usize)> = Vec::new_in(self.arena);
        for (position, &block_index) in order.iter().enumerate() {
            let block = &self.blocks[block_index as usize];
            starts[block_index as usize] = function.insns.len() as u32;
            if contexts.last().is_none_or(|last| last.0 != block.context) {
                contexts.push((block.context, function.insns.len()));
            }
            debug_assert!(block.fallthrough.is_none_or(|next| order[position + 1] == next));
            append_insns(function, block.insns.clone());
        }
        let body_end = function.insns.len();
        epilogues.iter().for_each(|epilogue| append_insns(function, epilogue.clone()));
        function.renumber_insns(|block| starts[block as usize]);

        // A call's frame header and appendix, and a shuffle's copies, are just above the operand stack.
        function.slots.end = stack.base.add_slots(stack.max_depth + 3);
        function.lists = std::mem::take(&mut stack.lists);

        for (position, &(context, first_index)) in contexts.iter().enumerate() {
            let end = contexts.get(position + 1).map_or(body_end, |next| next.1);
            for classfile::Handler { start, end: end_bci, target, catch_type } in self.code.handlers.iter() {
                let insns = &self.function.insns[first_index..end];
                let find_insn_index = |bci: u16| (first_index + insns.partition_point(|insn| insn.origin < bci)) as u32;
                let range = find_insn_index(start)..find_insn_index(end_bci);
                if let Some(block) = self.find_block(context, target.into()).filter(|_| !range.is_empty()) {
                    self.function.handlers.push(Handler { range, target: starts[block as usize], catch_type });
                }
            }
        }
        // Each epilogue covers the body and the epilogues before it.
        let mut target = body_end as u32;
        for epilogue in epilogues {
            self.function.handlers.push(Handler { range: prologue.end as u32..target, target, catch_type: 0 });
            target += epilogue.len() as u32;
        }
        self.function
    }
}
