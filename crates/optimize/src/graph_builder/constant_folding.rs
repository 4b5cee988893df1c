//! Constant folding and algebraic simplification of instructions and branches.

use unstack_ir::semantics::IntRange;
use unstack_ir::{Flags, Insn, Op, Operand, Reg};
use unstack_translate::{Pass, select};

use super::abstract_state::Fact;
use super::straight_line::UNUSED;
use super::{GraphBuilder, Path, ProgramPoint};

impl GraphBuilder<'_> {
    pub fn select_immediate_form(&self, insn: Insn, operands: [Operand; 3]) -> (Insn, [Operand; 3]) {
        let candidates = if insn.op.get_descriptor().source_count == 2 && self.passes.contains(Pass::ImmediateOperands)
        {
            &[1, 0][..]
        } else {
            &[]
        };
        let immediate_form = candidates.iter().find_map(|&source_index| {
            let Operand::Constant(constant) = operands[source_index] else { return None };
            let (op, imm) = select::get_immediate_form(insn.op, source_index, constant)?;
            let mut immediate_form = Insn { op, imm, flags: Flags::empty(), ..insn };
            immediate_form.set_source(0, Reg::NONE, insn.is_reference_source(1 - source_index));
            Some((immediate_form, [operands[1 - source_index], UNUSED, UNUSED]))
        });
        immediate_form.unwrap_or((insn, operands))
    }

    /// The result of a pure operation on constants.
    fn fold_constants(&self, insn: &Insn, operands: [Operand; 3]) -> Option<i64> {
        let [Operand::Constant(a), Operand::Constant(b), _] = operands else { return None };
        insn.op
            .fold_constants(a, if insn.op.get_descriptor().source_count == 2 { b } else { insn.imm })
            .filter(|_| self.passes.contains(Pass::ConstantFolding))
    }

    pub fn simplify_insn(
        &self,
        program_point: &ProgramPoint,
        path: &Path,
        insn: &Insn,
        operands: [Operand; 3],
    ) -> Option<Operand> {
        use Op::*;
        let value = operands[0];
        match (insn.op, insn.imm) {
            (InstanceOf, class) => {
                let is_non_null = self.evaluate_fact(path, value, Fact::InRange(IntRange::NOT_ZERO))?;
                Some(Operand::Constant(
                    (is_non_null && self.evaluate_fact(path, value, Fact::Subtype(class as u32))?).into(),
                ))
            }
            (GetClass, _) => self.vm.get_mirror(self.get_exact_class(path, value)?),
            // Only the low 32 bits of a boolean are known, so this must not apply to a `long` operation.
            (AndImm, 1) if program_point.baseline.get_function().insns[program_point.index].op == ReturnBoolean => {
                (self.evaluate_fact(path, value, Fact::InRange(IntRange::BOOLEAN)) == Some(true)).then_some(value)
            }
            _ if !self.passes.contains(Pass::ConstantFolding) => None,
            (op, imm) if op.get_descriptor().identity.map(i64::from) == Some(imm) => Some(value),
            (op, _) if op.is_pure() => self.fold_constants(insn, operands).map(Operand::Constant),
            (op, _) if op.get_descriptor().source_count == 0 || matches!(value, Operand::Object(_)) => {
                self.vm.fold_constant_load(program_point.baseline, insn, [value, operands[1]])
            }
            _ => None,
        }
    }

    /// Returns `Ok(is_taken)` if the branch outcome is known, and otherwise `Err` with the simplest equivalent branch.
    pub fn fold_branch(&self, path: &Path, insn: Insn, operands: [Operand; 3]) -> Result<bool, (Insn, [Operand; 3])> {
        let (insn, operands) = self.select_immediate_form(insn, operands);
        let outcome = match (insn.op, operands) {
            (Op::IfEq | Op::IfNe, [Operand::Object(left), Operand::Object(right), _]) => {
                Some(self.vm.is_same_object(left, right) == (insn.op == Op::IfEq))
            }
            (Op::IfEq | Op::IfNe, [left, right, _]) if self.get_root(left) == self.get_root(right) => {
                Some(insn.op == Op::IfEq)
            }
            _ => insn.get_taken_range().and_then(|range| self.evaluate_fact(path, operands[0], Fact::InRange(range))),
        };
        if let Some(outcome) = outcome.or(self.fold_constants(&insn, operands).map(|taken| taken != 0)) {
            return Ok(outcome);
        }
        Err(match (insn.op, self.get_definition(operands[0])) {
            (Op::IfZero | Op::IfNotZero, Some(test))
                if test.op == Op::InstanceOf && self.vm.is_leaf_class(test.imm as u32) =>
            {
                let op = if insn.op == Op::IfZero { Op::IfNotClass } else { Op::IfClass };
                (Insn { op, ..*test }, [Operand::Register(test.src[0]), UNUSED, UNUSED])
            }
            _ => (insn, operands),
        })
    }
}
