//! Baseline translation of straight-line bytecodes, which do not end a basic block.

use unstack_classfile::{self as classfile, Constant, FieldType, Instruction, InvokeKind, Kind};
use unstack_ir::intrinsics::{IntrinsicOp, find_intrinsic_op};
use unstack_ir::semantics::SlotValue;
use unstack_ir::{Flags, Insn, MemoryKind, Op, Operand};

use crate::blocks::BaselineTranslator;
use crate::select;
use crate::{Machine, Pass, Result, TranslateError};

impl BaselineTranslator<'_> {
    pub(super) fn translate_straight_line(&mut self, instruction: Instruction) -> Result<()> {
        use Instruction as I;
        let reference = Some(Kind::Reference);
        match instruction {
            I::Nop if self.options.machine == Machine::Stack => _ = self.stack.append_insn(Insn::new(Op::Nop, 0)),
            I::Null => self.push_constant(0, Kind::Reference),
            I::Int(value) => self.push_constant(value, Kind::Int),
            I::Long(value) => self.push_constant(value, Kind::Long),
            I::Float(value) => self.push_constant(value, Kind::Float),
            I::Double(value) => self.push_constant(value, Kind::Double),
            I::Ldc { index, .. } => self.load_constant(index)?,
            I::Load(kind, local) => self.stack.push(Operand::Register(self.get_local_slot(local)), kind),
            I::Store(_, local) => self.stack.store_local(self.get_local_slot(local))?,
            I::Increment { local, delta } => self.stack.increment_local(self.get_local_slot(local), delta),
            I::ArrayLoad(field_type) => {
                self.stack.emit_op(select::get_load_op(MemoryKind::Element, field_type), field_type.get_kind())?.imm =
                    field_type as i64
            }
            I::ArrayStore(field_type) => {
                self.stack.emit_op(select::get_store_op(MemoryKind::Element, field_type, false), None)?.imm =
                    field_type as i64
            }
            I::Shuffle(shuffle) => self.stack.shuffle_entries(shuffle)?,
            I::Binary(kind, op) => self.emit_operation(select::get_binary_op(kind, op), Some(kind))?,
            I::Negate(kind) => self.emit_operation(select::get_negation_op(kind), Some(kind))?,
            I::Convert(from, to) => self.emit_operation(select::get_conversion_op(from, to), to.get_kind())?,
            I::Compare(kind, nan_result) => {
                self.emit_operation(select::get_comparison_op(kind, nan_result), Some(Kind::Int))?
            }
            I::GetStatic(index) => self.emit_field_access(MemoryKind::Static, index, false)?,
            I::PutStatic(index) => self.emit_field_access(MemoryKind::Static, index, true)?,
            I::GetField(index) => self.emit_field_access(MemoryKind::Field, index, false)?,
            I::PutField(index) => self.emit_field_access(MemoryKind::Field, index, true)?,
            I::Invoke(kind, index) => self.translate_invoke(kind, index)?,
            I::InvokeDynamic(index) => {
                self.emit_call(Op::CallDynamic, self.class.pool.get_dynamic_ref(index)?.descriptor)?
            }
            I::New(_) => self.emit_unresolved(Op::New, reference)?,
            I::NewArray(_) | I::ANewArray(_) => self.emit_unresolved(Op::NewArray, reference)?,
            I::MultiANewArray { dimensions, .. } => {
                self.stack.emit_list(Op::NewMultiArray, dimensions.into(), reference)?.flags |= Flags::UNRESOLVED;
            }
            I::ArrayLength => self.emit_operation(Op::ArrayLength, Some(Kind::Int))?,
            I::CheckCast(_) => self.stack.emit_without_pop(Op::CheckCast)?.flags |= Flags::UNRESOLVED,
            I::InstanceOf(_) => self.emit_unresolved(Op::InstanceOf, Some(Kind::Int))?,
            I::MonitorEnter => self.emit_monitor_bytecode(Op::MonitorEnter)?,
            I::MonitorExit => self.emit_monitor_bytecode(Op::MonitorExit)?,
            _ => {}
        }
        Ok(())
    }

    pub(super) fn push_constant(&mut self, value: impl SlotValue, kind: Kind) {
        self.stack.push(Operand::Constant(value.to_constant()), kind);
    }

    fn load_constant(&mut self, index: u16) -> Result<()> {
        match self.class.pool.get(index)? {
            Constant::Int(value) => self.push_constant(value, Kind::Int),
            Constant::Long(value) => self.push_constant(value, Kind::Long),
            Constant::Float(value) => self.push_constant(value, Kind::Float),
            Constant::Double(value) => self.push_constant(value, Kind::Double),
            Constant::Dynamic(constant) => {
                self.emit_load(MemoryKind::Static, FieldType::from_descriptor(constant.descriptor))?
            }
            _ => self.emit_load(MemoryKind::Static, FieldType::Reference)?,
        }
        Ok(())
    }

    /// Emits `op` on the top stack entries, using an immediate form for a constant operand if one exists.
    pub(super) fn emit_operation(&mut self, op: Op, result: Option<Kind>) -> Result<()> {
        match (op, result) {
            (Op::Move, Some(kind)) if self.options.passes.contains(Pass::CopyPropagation) => {
                self.stack.get_top_entries(1)?[0].kind = kind
            }
            _ if op.get_descriptor().source_count == 2 => _ = self.emit_binary(op, false, result)?,
            _ => _ = self.stack.emit_op(op, result)?,
        }
        Ok(())
    }

    pub(super) fn emit_binary(&mut self, op: Op, is_swapped: bool, result: Option<Kind>) -> Result<&mut Insn> {
        let entry_indices = if is_swapped { [1, 0, 0] } else { [0, 1, 0] };
        let operands = self.stack.get_top_entries(2)?;
        let immediate = [1, 0].into_iter().find_map(|source_index| match operands[entry_indices[source_index]].value {
            Operand::Constant(value) => {
                Some((select::get_immediate_form(op, source_index, value)?, entry_indices[1 - source_index]))
            }
            _ => None,
        });
        let Some(((op, imm), other_index)) = immediate else {
            return self.stack.emit_with_sources(op, 2, entry_indices, result);
        };
        let insn = self.stack.emit_with_sources(op, 2, [other_index; 3], result)?;
        insn.imm = imm;
        Ok(insn)
    }

    pub(super) fn emit_unresolved(&mut self, op: Op, result: Option<Kind>) -> Result<()> {
        self.stack.emit_op(op, result)?.flags |= Flags::UNRESOLVED;
        Ok(())
    }

    fn emit_load(&mut self, memory_kind: MemoryKind, field_type: FieldType) -> Result<()> {
        self.last_boolean_bci = (field_type == FieldType::Boolean).then_some(self.stack.bci);
        self.emit_unresolved(
            select::get_load_op(memory_kind, field_type),
            Some(field_type.get_kind().ok_or(TranslateError::Unverified)?),
        )
    }

    fn emit_field_access(&mut self, memory_kind: MemoryKind, index: u16, is_store: bool) -> Result<()> {
        let field_type = FieldType::from_descriptor(self.class.pool.get_member_ref(index)?.descriptor);
        if is_store {
            self.emit_unresolved(select::get_store_op(memory_kind, field_type, false), None)
        } else {
            self.emit_load(memory_kind, field_type)
        }
    }

    fn translate_invoke(&mut self, kind: InvokeKind, index: u16) -> Result<()> {
        let method = self.class.pool.get_member_ref(index)?;
        // Replacing a call skips the resolution of its class. So `Pass::Intrinsics` is set only for a class loader that
        // cannot observe or reject resolution; for other loaders the optimizer replaces it, after resolution.
        let row = (!method.is_interface && self.options.passes.contains(Pass::Intrinsics))
            .then(|| find_intrinsic_op(method.class_name, method.name, method.descriptor));
        let intrinsic = match (kind, row.flatten()) {
            (InvokeKind::Static, Some(IntrinsicOp::Static(op)))
            | (InvokeKind::Virtual, Some(IntrinsicOp::Virtual(op))) => Some(op),
            _ => None,
        };
        // A signature-polymorphic call is linked to a static method, so the call itself does not null-check the
        // receiver. The handles that the JDK invokes are not null.
        // Any other method is resolved before its receiver is checked.
        let polymorphic_prefixes: &[&[u8]] = match method.class_name {
            b"java/lang/invoke/MethodHandle" if method.name != b"invokeBasic" => &[b"invoke"],
            b"java/lang/invoke/VarHandle" => &[b"get", b"set", b"compareAnd", b"weakCompareAnd"],
            _ => &[],
        };
        let is_polymorphic = polymorphic_prefixes.iter().any(|prefix| method.name.starts_with(prefix));
        if is_polymorphic && kind == InvokeKind::Virtual && !self.options.is_trusted {
            self.stack.check_receiver(classfile::iter_parameters(method.descriptor).count())?;
        }
        match intrinsic {
            Some(op) => self.emit_operation(
                op,
                FieldType::from_descriptor(classfile::get_return_descriptor(method.descriptor)).get_kind(),
            ),
            None => self
                .emit_call(if kind == InvokeKind::Static { Op::CallStatic } else { Op::CallDirect }, method.descriptor),
        }
    }

    fn emit_call(&mut self, op: Op, descriptor: &[u8]) -> Result<()> {
        let mut parameters = classfile::iter_parameters(descriptor);
        let argument_count = parameters.by_ref().count() + op.get_descriptor().source_count;
        let result = FieldType::from_descriptor(parameters.get_return_descriptor());
        self.last_boolean_bci = (result == FieldType::Boolean && op != Op::CallDynamic).then_some(self.stack.bci);
        self.stack.emit_list(op, argument_count, result.get_kind())?.flags |= Flags::UNRESOLVED;
        Ok(())
    }
}
