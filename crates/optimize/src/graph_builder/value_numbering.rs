//! Value numbering: elimination of redundant loads, stores and common subexpressions.

use unstack_classfile::FieldType;
use unstack_ir::{Effect, Flags, Insn, MemoryAccess, MemoryKind, Op, Operand};
use unstack_translate::{Pass, select};

use super::abstract_state::ExpressionKey;
use super::straight_line::UNUSED;
use super::{GraphBuilder, Path, ProgramPoint};

impl GraphBuilder<'_> {
    /// Returns the result of `insn`, and emits it only if no equal expression is available.
    pub fn reuse_or_emit(
        &mut self,
        program_point: &ProgramPoint,
        path: &mut Path,
        insn: Insn,
        operands: [Operand; 3],
    ) -> Option<Operand> {
        let is_plain_load = insn.op.get_memory_access().is_some() && !insn.flags.contains(Flags::VOLATILE);
        let is_reusable = is_plain_load || insn.op.is_pure() || insn.op.get_descriptor().is_immutable_load;
        let key = self.create_expression_key(&insn, operands);
        if !is_reusable || !self.passes.contains(Pass::LoadElimination) {
            return self.emit_insn(program_point, path, insn, operands);
        }
        let Some(available) = path.state.find_expression(&key) else {
            return self
                .emit_insn(program_point, path, insn, operands)
                .inspect(|&result| path.state.add_expression(key, result));
        };
        // Through another refinement of the object, the offset may be that of a field of another type. This code is then
        // unreachable, so the uses of the result must not move above it.
        let has_other_refinement = self.get_root(operands[0]) != operands[0]
            && self.get_definition(available).is_none_or(|load| Operand::Register(load.src[0]) != operands[0]);
        let must_pin = is_plain_load && key.is_reference && has_other_refinement;
        Some(if must_pin { self.pin_value(path, available, 0) } else { available })
    }

    /// Invalidates the loads that the store `insn` may alias, and forwards its value to later loads of its location.
    pub fn record_store(&mut self, path: &mut Path, insn: &Insn, access: MemoryAccess, operands: [Operand; 3]) {
        let descriptor = insn.op.get_descriptor();
        path.state.kill_aliased_loads(insn.op, insn.imm);
        let (mut value, mut location) = (operands[descriptor.source_count - 1], operands);
        location[descriptor.source_count - 1] = UNUSED;
        // The store has checked the value against the class of the array, which a later load relies on.
        let is_checked = insn.op == Op::StoreReference;
        if matches!(access.field_type, FieldType::Int | FieldType::Long | FieldType::Reference)
            && !(is_checked && matches!(value, Operand::Object(_)))
        {
            value = if is_checked { self.pin_value(path, value, 0) } else { value };
            let load = Insn { op: select::get_load_op(access.kind, access.field_type), ..*insn };
            let key = self.create_expression_key(
                &load.with_reference_result(access.field_type == FieldType::Reference),
                location,
            );
            path.state.add_expression(key, value);
        }
    }

    /// The key of an available expression. An element of a reference array has a type that depends on the array's.
    fn create_expression_key(&self, insn: &Insn, operands: [Operand; 3]) -> ExpressionKey {
        let Insn { op, imm, .. } = *insn;
        let is_typed_by_source = op == Op::Load32 && imm == FieldType::Reference as i64;
        let first = if is_typed_by_source { operands[0] } else { self.get_root(operands[0]) };
        ExpressionKey { op, imm, operands: [first, operands[1]], is_reference: insn.has_reference_result() }
    }

    /// Whether `insn` stores zero to a field of a newly allocated object that is still zero.
    pub fn is_redundant_zero_store(&self, path: &Path, insn: &Insn, operands: [Operand; 3]) -> bool {
        let [Operand::Register(object), Operand::Constant(0), _] = operands else { return false };
        let is_plain_store = |insn: &Insn| {
            insn.op.get_descriptor().effect == Effect::Writes && insn.op.get_memory_kind() == Some(MemoryKind::Field)
        };
        let is_unrelated = |other: &&Insn| {
            let is_other_field = is_plain_store(other) && other.src[0] == object && other.imm != insn.imm;
            other.dst != object && (other.op.get_descriptor().effect < Effect::Writes || is_other_field)
        };
        let mut preceding_insns = self.graph.blocks[path.block as usize].insns.iter().rev().take(16);
        self.passes.contains(Pass::LoadElimination)
            && is_plain_store(insn)
            && preceding_insns.find(|other| !is_unrelated(other)).is_some_and(|last| last.op == Op::New)
    }
}
