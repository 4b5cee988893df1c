//! Inlining: replaces a call with an intrinsic, with the target of a constant method handle, or with its callee's body.

use bumpalo::collections::{CollectIn, Vec};
use unstack_ir::{Flags, InlineScope, Insn, Op, Operand, Reg};
use unstack_translate::Pass;

use super::block_order::BlockOrder;
use super::straight_line::UNUSED;
use super::{GraphBuilder, Path, ProgramPoint};
use crate::graph::OUTGOING_REGISTERS;
use crate::{Callee, InliningPolicy, ProfiledMethod};

/// A callee of at most this many instructions is no larger than its call sequence.
const MAX_TRIVIAL_SIZE: usize = 8;
/// The size limits for a callee at a call that executes once per entry, and at a call in a hot loop.
const MAX_INLINE_SIZE: f32 = 50.0;
const MAX_HOT_INLINE_SIZE: f32 = 150.0;
/// Above the soft budget of emitted instructions, only trivial and forced callees are inlined; above the hard, none.
const SOFT_INLINE_BUDGET: usize = 400;
const HARD_INLINE_BUDGET: usize = 3000;
const MAX_INLINE_DEPTH: usize = 24;

/// A value, and whether it is a reference.
pub type Argument = (Operand, bool);

impl<'a> GraphBuilder<'a> {
    pub fn get_arguments(&self, program_point: &ProgramPoint, path: &Path, insn: &Insn) -> Vec<'a, Argument> {
        let list = program_point.baseline.get_function().lists.iter_registers(insn);
        list.map(|(slot, is_reference)| (self.get_slot(path, program_point.flatten_slot(slot)), is_reference))
            .collect_in(self.arena)
    }

    /// Emits an instruction whose list is `arguments`.
    pub fn emit_list(
        &mut self,
        program_point: &ProgramPoint,
        path: &mut Path,
        mut insn: Insn,
        arguments: &[Argument],
    ) -> Option<Operand> {
        if arguments.len() > OUTGOING_REGISTERS {
            self.has_bailed_out = true;
            return Some(UNUSED);
        }
        for (index, &(value, is_reference)) in arguments.iter().enumerate() {
            self.emit_move(path.block, Reg(index as u16), value, is_reference);
        }
        insn.link = self.graph.function.lists.add_list(arguments.iter().map(|argument| argument.1));
        insn.src[2] = Reg(arguments.len() as u16);
        insn.flags = Flags::REFERENCE_A | (insn.flags & Flags::REFERENCE_RESULT);
        let receiver = arguments.first().map(|first| first.0).filter(|first| matches!(first, Operand::Register(_)));
        let result =
            self.emit_insn(program_point, path, insn, [receiver.unwrap_or(Operand::Register(Reg(0))), UNUSED, UNUSED]);
        path.state.kill_facts(Reg(0));
        result
    }

    pub fn visit_call(&mut self, program_point: &ProgramPoint<'a>, path: Path<'a>, insn: Insn) -> Option<Path<'a>> {
        let mut arguments = self.get_arguments(program_point, &path, &insn);
        match self.vm.get_callee(program_point.baseline, &insn) {
            Callee::Direct(method, appendix) => {
                arguments.extend(appendix.map(|appendix| (appendix, true)));
                self.visit_direct_call(program_point, path, method, &arguments)
            }
            Callee::Virtual(profile) => self.visit_virtual_call(program_point, path, insn, &profile, &arguments),
        }
    }

    fn finish_call(&self, program_point: &ProgramPoint, mut path: Path<'a>, result: Option<Operand>) -> Path<'a> {
        if let Some((slot, value)) =
            program_point.baseline.get_function().insns[program_point.index].get_result().zip(result)
        {
            self.set_slot(&mut path, program_point.flatten_slot(slot), value);
        }
        path
    }

    pub fn emit_call(
        &mut self,
        program_point: &ProgramPoint,
        mut path: Path<'a>,
        (op, imm): (Op, u32),
        arguments: &[Argument],
    ) -> Path<'a> {
        let insn = Insn { op, imm: imm.into(), ..program_point.baseline.get_function().insns[program_point.index] };
        let result = self.emit_list(program_point, &mut path, insn, arguments);
        self.finish_call(program_point, path, result)
    }

    pub fn visit_direct_call(
        &mut self,
        program_point: &ProgramPoint<'a>,
        mut path: Path<'a>,
        method: u32,
        arguments: &[Argument],
    ) -> Option<Path<'a>> {
        let source = self.vm.get_profiled_method(method).expect("a selected method has baseline code");
        let (call, block_order) = (self.vm.get_direct_call(method), self.plan_inlining(program_point, source));
        self.vm.add_method_dependency(method);
        let primitive = source.get_function().insns.last().filter(|last| last.op.get_descriptor().has_list);
        let values: Vec<Operand> = arguments.iter().map(|argument| argument.0).collect_in(self.arena);
        let intrinsic =
            self.passes.contains(Pass::Intrinsics).then(|| self.vm.get_intrinsic_insn(method, &values)).flatten();
        let may_deoptimize = intrinsic.is_some_and(|(insn, _)| insn.flags.contains(Flags::DEOPTIMIZES_ON_FAILURE));
        let intrinsic = intrinsic
            .filter(|_| !may_deoptimize || !program_point.baseline.has_failed_speculation(program_point.index));
        if source.has_receiver()
            && (block_order.is_some() || (intrinsic.is_some() && !may_deoptimize) || primitive.is_some())
        {
            let check = Insn { flags: Flags::REFERENCE_A, ..Insn::new(Op::CheckNull, 0) };
            self.fold_or_emit(program_point, &mut path, check, [values[0], UNUSED, UNUSED]);
        }
        if let Some((mut insn, argument_indices)) = intrinsic {
            let argument_indices = &argument_indices[..insn.op.get_descriptor().source_count];
            argument_indices
                .iter()
                .enumerate()
                .for_each(|(source, &argument_index)| insn.set_source(source, Reg::NONE, arguments[argument_index].1));
            let operands = std::array::from_fn(|source| {
                argument_indices.get(source).map_or(UNUSED, |&argument_index| values[argument_index])
            });
            let is_reference = program_point.baseline.get_function().insns[program_point.index].has_reference_result();
            let result =
                self.fold_or_emit(program_point, &mut path, insn.with_reference_result(is_reference), operands);
            return Some(self.finish_call(program_point, path, result));
        }
        if let Some(primitive) = primitive.filter(|_| self.passes.contains(Pass::Inline)) {
            let target_index = if primitive.op == Op::InvokeBasic { 0 } else { arguments.len() - 1 };
            let target_arguments =
                &arguments[..if primitive.op == Op::InvokeBasic { arguments.len() } else { target_index }];
            if let Operand::Object(root_slot) = values[target_index]
                && let Some(target) = self.vm.get_method_handle_target(primitive, root_slot)
            {
                self.vm.add_method_dependency(target);
                let mut target_arguments = Vec::from_iter_in(target_arguments.iter().copied(), self.arena);
                if !self.vm.get_profiled_method(target).is_some_and(|target| target.is_lambda_form()) {
                    for (value, _) in target_arguments.iter_mut().filter(|argument| argument.1) {
                        *value = self.pin_unchecked(&mut path, *value);
                    }
                }
                if primitive.op == Op::LinkToSelected {
                    let (op, imm) = self.vm.get_virtual_call(target);
                    let insn = Insn { op, imm: imm.into(), ..*primitive };
                    if let Callee::Virtual(profile) = self.vm.get_callee(program_point.baseline, &insn) {
                        return self.visit_virtual_call(program_point, path, insn, &profile, &target_arguments);
                    }
                }
                if self.vm.get_profiled_method(target).is_some() {
                    return self.visit_direct_call(program_point, path, target, &target_arguments);
                }
            }
        }
        match block_order {
            Some(block_order) => self.inline_call(program_point, path, source, &block_order, &values),
            None => Some(self.emit_call(program_point, path, call, arguments)),
        }
    }

    /// The block order of `callee`, or `None` if the inlining heuristic rejects it.
    pub fn plan_inlining(
        &self,
        program_point: &ProgramPoint,
        callee: &'static dyn ProfiledMethod,
    ) -> Option<BlockOrder<'a>> {
        let insns = &callee.get_function().insns;
        if !self.passes.contains(Pass::Inline)
            || insns[0].op != Op::IncrementCounter
            || insns.len() > 500
            || self.insn_count > HARD_INLINE_BUDGET
        {
            return None;
        }
        let scopes = &self.graph.function.scopes;
        let callers = std::iter::successors(Some(program_point.scope), |&scope| {
            scopes[usize::from(scope)].caller.map(|caller| caller.scope)
        });
        let recursion_depth =
            callers.clone().filter(|&scope| scopes[usize::from(scope)].method == callee.get_method_id()).count();
        let max_size = match callee.get_inlining_policy() {
            _ if callers.count() >= MAX_INLINE_DEPTH || callee.get_count(0) == 0 => return None,
            InliningPolicy::Never => return None,
            InliningPolicy::Always if recursion_depth < 4 => usize::MAX,
            _ if recursion_depth > 2 => return None,
            _ if self.insn_count > SOFT_INLINE_BUDGET * if program_point.frequency >= 10.0 { 2 } else { 1 } => {
                MAX_TRIVIAL_SIZE
            }
            _ => MAX_TRIVIAL_SIZE
                .max((MAX_INLINE_SIZE * program_point.frequency.sqrt()).min(MAX_HOT_INLINE_SIZE) as usize),
        };
        let block_order = BlockOrder::new(self.arena, callee, 0);
        // Call overhead is small relative to a loop, so the size limit is halved for a callee that has one.
        (block_order.insn_count * (1 + usize::from(block_order.has_loops())) <= max_size).then_some(block_order)
    }

    fn inline_call(
        &mut self,
        program_point: &ProgramPoint<'a>,
        mut path: Path<'a>,
        baseline: &'static dyn ProfiledMethod,
        block_order: &BlockOrder<'a>,
        arguments: &[Operand],
    ) -> Option<Path<'a>> {
        let function = program_point.baseline.get_function();
        let first_slot = program_point.flatten_slot(function.lists.get_start(&function.insns[program_point.index]));
        let (frame_offset, live) =
            (first_slot.add_slots(arguments.len()).get_frame_offset() as usize, program_point.compute_live_across());
        let own_slots = live.iter().map(|(slot, is_reference)| (program_point.flatten_slot(slot), is_reference));
        let outer_slots =
            Vec::from_iter_in(program_point.outer_slots.iter().copied().chain(own_slots), self.arena).into_bump_slice();
        let scope = self.graph.function.scopes.len() as u16;
        self.graph.function.scopes.push(InlineScope {
            method: baseline.get_method_id(),
            caller: Some(program_point.get_position()),
            frame_offset,
        });
        self.insn_count += 1;

        let callee = ProgramPoint {
            baseline,
            scope,
            index: 0,
            frame_offset,
            outer_slots,
            has_outer_handler: program_point.may_be_caught(),
            ..*program_point
        };
        let slot_count = path.state.slots.len();
        self.reserve_frame(&callee, &mut path);
        arguments
            .iter()
            .enumerate()
            .for_each(|(index, &value)| self.set_slot(&mut path, first_slot.add_slots(index), value));
        let is_result_unchecked = baseline.is_lambda_form()
            && !program_point.baseline.is_lambda_form()
            && function.insns[program_point.index].has_reference_result();
        let arena = self.arena;
        let return_paths = self.build_scope(callee, block_order, path).into_iter().map(|(mut path, result)| {
            path.state.slots.truncate(slot_count);
            let result =
                result.map(|value| if is_result_unchecked { self.pin_unchecked(&mut path, value) } else { value });
            self.finish_call(program_point, path, result)
        });
        let paths = return_paths.collect_in(arena);
        self.merge_paths(program_point, program_point.index + 1, paths)
    }
}
