//! Translation of straight-line instructions into the graph: each is folded, reused or emitted.

use unstack_ir::semantics::IntRange;
use unstack_ir::{Effect, Flags, FrameStateKind, Insn, MemoryKind, Op, Operand, Reg};

use super::abstract_state::{ExpressionKey, Fact};
use super::{GraphBuilder, Path, ProgramPoint};

pub const UNUSED: Operand = Operand::Constant(0);

impl<'a> GraphBuilder<'a> {
    pub fn get_operands(&self, program_point: &ProgramPoint, path: &Path, insn: &Insn) -> [Operand; 3] {
        std::array::from_fn(|index| {
            insn.get_sources().get(index).map_or(UNUSED, |&slot| self.get_slot(path, program_point.flatten_slot(slot)))
        })
    }

    pub fn get_definition(&self, value: Operand) -> Option<&Insn> {
        let Operand::Register(register) = value else { return None };
        self.definitions[register.to_index()].as_ref()
    }

    /// Visits an instruction that neither branches nor ends its block. Returns `None` if its successor is unreachable.
    pub fn visit_insn(&mut self, program_point: &ProgramPoint<'a>, mut path: Path<'a>) -> Option<Path<'a>> {
        let insn = program_point.baseline.get_insn(program_point.index);
        let operands = self.get_operands(program_point, &path, &insn);
        let result = match insn.op {
            Op::IncrementCounter | Op::Nop => None,
            Op::RegisterFinalizer if self.lacks_finalizer(program_point, &path, operands[0]) => None,
            Op::Move => Some(operands[0]),
            op if op.get_descriptor().is_constant => Some(Operand::Constant(insn.imm)),
            // A type test stays unresolved for as long as its operand has always been null.
            op if op.get_descriptor().is_type_test && insn.is_unresolved() => {
                self.emit_guard(
                    program_point,
                    &mut path,
                    Insn { op: Op::IfNotZero, flags: Flags::REFERENCE_A, ..insn },
                    operands[0],
                );
                self.set_slot(&mut path, program_point.flatten_slot(insn.src[0]), Operand::Constant(0));
                Some(Operand::Constant(0))
            }
            _ if insn.is_unresolved() => {
                self.emit_deoptimize(program_point, path, program_point.index);
                return None;
            }
            Op::CheckCast => {
                let narrowed = self.emit_cast(program_point, &mut path, insn, operands[0]);
                self.set_slot(&mut path, program_point.flatten_slot(insn.src[0]), narrowed);
                None
            }
            op if op.is_call() => return self.visit_call(program_point, path, insn),
            Op::NewMultiArray => {
                let arguments = self.get_arguments(program_point, &path, &insn);
                self.emit_list(program_point, &mut path, insn, &arguments)
            }
            _ => self.fold_or_emit(program_point, &mut path, insn, operands),
        };
        if let Some((slot, value)) = insn.get_result().zip(result) {
            self.set_slot(&mut path, program_point.flatten_slot(slot), value);
        }
        Some(path)
    }

    /// Returns `insn` with `operands` materialized in registers, and with no result or origin.
    pub fn bind_operands(&mut self, path: &mut Path, mut insn: Insn, operands: [Operand; 3]) -> Insn {
        (insn.dst, insn.src, insn.origin) = (Reg::NONE, [Reg::NONE; 3], 0);
        insn.flags -= Flags::DEAD_AFTER_NEXT;
        for (source_index, &operand) in operands[..insn.op.get_descriptor().source_count].iter().enumerate() {
            // A null or identity test needs no type refinement, and can be hoisted further without one.
            let needs_no_type = insn.op == Op::CheckNull || (insn.op.is_pure() && insn.op.get_descriptor().is_branch);
            let operand = if needs_no_type { self.get_root(operand) } else { operand };
            let key = ExpressionKey { op: Op::Const, imm: 0, operands: [operand, UNUSED], is_reference: true };
            let available = if matches!(operand, Operand::Object(_)) { path.state.find_expression(&key) } else { None };
            insn.src[source_index] = match available.unwrap_or(operand) {
                Operand::Register(register) => register,
                _ => {
                    let register = self.new_register(None);
                    self.emit_move(path.block, register, operand, insn.is_reference_source(source_index));
                    self.definitions[register.to_index()] = self.graph.get_block_mut(path.block).insns.last().copied();
                    if matches!(operand, Operand::Object(_)) {
                        path.state.add_expression(key, Operand::Register(register));
                    }
                    register
                }
            };
        }
        insn
    }

    /// Emits `insn` without simplification, and applies its effects to the abstract state.
    pub fn emit_insn(
        &mut self,
        program_point: &ProgramPoint,
        path: &mut Path,
        insn: Insn,
        operands: [Operand; 3],
    ) -> Option<Operand> {
        let (descriptor, access) = (insn.op.get_descriptor(), insn.op.get_memory_access());
        let mut emitted = self.bind_operands(path, insn, operands);
        let cannot_throw = descriptor.effect == Effect::None
            || access.is_some_and(|access| access.kind == MemoryKind::Static)
            || descriptor.throws_only_on_null && self.is_non_null(path, operands[0]);
        if insn.flags.contains(Flags::DEOPTIMIZES_ON_FAILURE) {
            emitted.origin =
                self.create_origin(program_point, path, Some((program_point.index, FrameStateKind::Before)));
        } else if !cannot_throw {
            let may_be_caught = insn.op != Op::TryIntrinsic && program_point.may_be_caught();
            let resume = (may_be_caught || insn.op.may_block())
                .then_some((program_point.index, FrameStateKind::During { may_be_caught }));
            emitted.origin = self.create_origin(program_point, path, resume);
        }
        if descriptor.has_list {
            emitted.src[2] = insn.get_list_end();
        }
        if insn.dst != Reg::NONE {
            emitted.dst = self.new_register(Some(emitted));
        }
        self.append_insn(path.block, emitted);

        if descriptor.effect == Effect::Synchronizes || insn.flags.contains(Flags::VOLATILE) {
            path.state.kill_loads();
        } else if let Some(access) = access.filter(|access| access.is_store) {
            self.record_store(path, &insn, access, operands);
        }
        if descriptor.throws_on_null && !cannot_throw {
            self.add_fact(path, operands[0], Fact::InRange(IntRange::NOT_ZERO));
        }
        emitted.get_result().map(Operand::Register)
    }

    /// Returns the result of `insn`, and emits it only if it cannot be folded or reused.
    pub fn fold_or_emit(
        &mut self,
        program_point: &ProgramPoint,
        path: &mut Path,
        insn: Insn,
        operands: [Operand; 3],
    ) -> Option<Operand> {
        let (mut insn, operands) = self.select_immediate_form(insn, operands);
        match insn.op {
            Op::CheckNull if self.is_non_null(path, operands[0]) => return None,
            _ if self.is_redundant_zero_store(path, &insn, operands) => return None,
            op if !op.get_descriptor().has_result => return self.emit_insn(program_point, path, insn, operands),
            _ => insn.dst = Reg(0),
        }
        if let Some(result) = self.simplify_insn(program_point, path, &insn, operands) {
            return Some(result);
        }
        self.reuse_or_emit(program_point, path, insn, operands)
    }
}
