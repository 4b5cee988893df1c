//! Intrinsics in optimized code: builds the instruction for an [`IntrinsicOp`] from the VM's object layout.

use unstack_classfile::access;
use unstack_ir::intrinsics::IntrinsicOp;
use unstack_ir::{Flags, Insn, Op, Operand};
use unstack_runtime::{Class, Method, get_vm};

use super::constant_loads::ConstantObjects;
use crate::code::stubs::find_intrinsic_op;

/// The instruction that replaces a call of `method`, given its partly constant `arguments`, and the argument index of
/// each source. An instruction marked `DEOPTIMIZES_ON_FAILURE` falls back to the call.
pub fn build_intrinsic_insn(
    constants: &ConstantObjects,
    method: &'static Method,
    arguments: &[Operand],
) -> Option<(Insn, [usize; 3])> {
    let create_insn = |op, imm| Insn { imm, ..Insn::new(op, 0) };
    let well_known = get_vm().get_well_known();
    let string_offsets = (well_known.string_coder_offset << 8 | well_known.string_value_offset) as i64;
    Some(match (find_intrinsic_op(method)?, arguments) {
        (IntrinsicOp::Static(op) | IntrinsicOp::Virtual(op), _) => (create_insn(op, 0), [0, 1, 2]),
        (IntrinsicOp::IsInstance, &[Operand::Object(cell), _]) => {
            let mirror = constants.get_object(cell);
            // In unreachable code, the receiver may be of any class.
            let class = (Class::from_object(mirror) == well_known.class).then(|| Class::from_mirror(mirror))?;
            (create_insn(Op::InstanceOf, class.get_id().into()), [1; 3])
        }
        (IntrinsicOp::StringLength, _) => (create_insn(Op::StringLength, string_offsets), [0; 3]),
        (IntrinsicOp::CharAt, _) => {
            (Insn { flags: Flags::DEOPTIMIZES_ON_FAILURE, ..create_insn(Op::CharAt, string_offsets) }, [0, 1, 0])
        }
        (IntrinsicOp::LoadUtf16, _) => (create_insn(Op::LoadUtf16, 0), [0, 1, 0]),
        (IntrinsicOp::RawLoad { op, is_volatile }, [_, _, _]) if method.has_any_flag(access::NATIVE) => {
            let flags = if is_volatile { Flags::VOLATILE } else { Flags::empty() };
            (Insn { flags, ..create_insn(op, well_known.class.get_id().into()) }, [1, 2, 0])
        }
        _ => return None,
    })
}

/// Whether the optimizer must not see the body of `method`, because the call itself has an effect.
pub fn is_optimization_barrier(method: &'static Method) -> bool {
    matches!(
        find_intrinsic_op(method),
        Some(IntrinsicOp::OptimizationBarrier | IntrinsicOp::Static(Op::ReachabilityFence))
    )
}
