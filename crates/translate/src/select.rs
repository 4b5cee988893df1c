//! Instruction selection: the IR operation for each bytecode, and its immediate form.

use unstack_classfile::{BinaryOp, Condition, FieldType, Kind};
use unstack_ir::Op::{self, *};
use unstack_ir::semantics::{IntRange, compute_reciprocal};
use unstack_ir::{Effect, ImmediateForm, MemoryKind};

pub(super) fn get_binary_op(kind: Kind, op: BinaryOp) -> Op {
    let row: &[Op] = match kind {
        Kind::Long => &[Add, Sub, Mul, LongDiv, LongRem, LongShl, LongShr, LongUshr, And, Or, Xor],
        Kind::Float => &[FloatAdd, FloatSub, FloatMul, FloatDiv, FloatRem],
        Kind::Double => &[DoubleAdd, DoubleSub, DoubleMul, DoubleDiv, DoubleRem],
        _ => &[Add, Sub, Mul, IntDiv, IntRem, IntShl, IntShr, IntUshr, And, Or, Xor],
    };
    row[op as usize]
}

pub(super) fn get_negation_op(kind: Kind) -> Op {
    [Neg, Neg, FloatNeg, DoubleNeg][kind as usize]
}

/// Returns `Move` for a conversion that keeps the low bits.
pub fn get_conversion_op(from: Kind, to: FieldType) -> Op {
    let row = match from {
        Kind::Long => [Move, Move, Move, Move, Move, LongToFloat, Move, LongToDouble],
        Kind::Float => [Move, Move, Move, Move, FloatToInt, Move, FloatToLong, FloatToDouble],
        Kind::Double => [Move, Move, Move, Move, DoubleToInt, DoubleToFloat, DoubleToLong, Move],
        _ => [Move, IntToByte, IntToChar, IntToShort, Move, IntToFloat, IntToLong, IntToDouble],
    };
    row[to as usize]
}

pub(super) fn get_comparison_op(kind: Kind, nan_result: i8) -> Op {
    match (kind, nan_result) {
        (Kind::Float, -1) => FloatCompareLess,
        (Kind::Float, _) => FloatCompareGreater,
        (Kind::Double, -1) => DoubleCompareLess,
        (Kind::Double, _) => DoubleCompareGreater,
        _ => LongCompare,
    }
}

/// The stack code branch on two `int`s or references.
pub(super) fn get_stack_branch_op(condition: Condition) -> Op {
    [IfEq, IfNe, IfLt, IfGe, IfGt, IfLe][condition as usize]
}

/// The branch on two values, and whether its operands are swapped. `nan_result` is the comparison's result for NaN.
pub(super) fn get_branch_op(kind: Kind, condition: Condition, nan_result: i8) -> (Op, bool) {
    use Condition::*;
    let [equal, not_equal, less, less_equal, not_less, not_less_equal] = match kind {
        Kind::Long => [IfLongEq, IfLongNe, IfLongLt, IfLongLe, Nop, Nop],
        Kind::Float => [IfFloatEq, IfFloatNe, IfFloatLt, IfFloatLe, IfFloatNotLt, IfFloatNotLe],
        Kind::Double => [IfDoubleEq, IfDoubleNe, IfDoubleLt, IfDoubleLe, IfDoubleNotLt, IfDoubleNotLe],
        _ => [IfEq, IfNe, IfLt, IfLe, Nop, Nop],
    };
    match (condition, nan_result) {
        (Eq, _) => (equal, false),
        (Ne, _) => (not_equal, false),
        (Lt, -1) => (not_less_equal, true),
        (Le, -1) => (not_less, true),
        (Gt, 1) => (not_less_equal, false),
        (Ge, 1) => (not_less, false),
        (Lt, _) => (less, false),
        (Le, _) => (less_equal, false),
        (Gt, _) => (less, true),
        (Ge, _) => (less_equal, true),
    }
}

/// The branch that is taken if an `int` is in `range`, with its immediate.
pub(super) fn get_range_branch(range: IntRange) -> (Op, i64) {
    match range {
        IntRange::ZERO => (IfZero, 0),
        IntRange::NOT_ZERO => (IfNotZero, 0),
        _ => (IfInRange, range.to_bits()),
    }
}

/// The immediate form of the binary `op` whose operand at `source_index` is `constant`, with its immediate.
pub fn get_immediate_form(op: Op, source_index: usize, constant: i64) -> Option<(Op, i64)> {
    let descriptor = op.get_descriptor();
    let compare = |condition| IntRange::from_condition(condition, constant as i32).map(get_range_branch);
    let try_immediate = |op, value: i64| i32::try_from(value).is_ok().then_some((op, value));
    match (descriptor.immediate_form?, source_index) {
        (ImmediateForm::RangeTest(Condition::Lt), 0) => compare(Condition::Gt),
        (ImmediateForm::RangeTest(Condition::Le), 0) => compare(Condition::Ge),
        (_, 0) if !descriptor.is_commutative => None,
        (ImmediateForm::RangeTest(condition), _) => compare(condition),
        (ImmediateForm::Plain(op), _) => try_immediate(op, constant),
        (ImmediateForm::Negated(op), _) => try_immediate(op, constant.wrapping_neg()),
        (ImmediateForm::Masked(op, mask), _) => Some((op, constant & i64::from(mask))),
        (ImmediateForm::Reciprocal(op), _) => Some((op, compute_reciprocal(constant as i32)?)),
    }
}

/// The loads, the stores and the volatile stores, each by memory kind and by the field type in their descriptors.
static ACCESS_OPS: [[[Op; FieldType::Void as usize]; 3]; 3] = {
    let mut table = [[[Nop; _]; _]; _];
    let mut index = 0;
    while index < Op::ALL.len() {
        let descriptor = Op::ALL[index].get_descriptor();
        if let Some(access) = descriptor.memory_access {
            let variant = access.is_store as usize + matches!(descriptor.effect, Effect::Synchronizes) as usize;
            table[variant][access.kind as usize][access.field_type as usize] = Op::ALL[index];
        }
        index += 1;
    }
    table
};

pub fn get_load_op(kind: MemoryKind, field_type: FieldType) -> Op {
    let loaded_type = match field_type {
        FieldType::Boolean => FieldType::Byte,
        FieldType::Float | FieldType::Reference => FieldType::Int,
        FieldType::Double => FieldType::Long,
        _ => field_type,
    };
    ACCESS_OPS[0][kind as usize][loaded_type as usize]
}

pub fn get_store_op(kind: MemoryKind, field_type: FieldType, is_volatile: bool) -> Op {
    let stored_type = match field_type {
        FieldType::Boolean if kind == MemoryKind::Element => FieldType::Byte,
        FieldType::Short => FieldType::Char,
        FieldType::Float => FieldType::Int,
        FieldType::Double => FieldType::Long,
        _ => field_type,
    };
    ACCESS_OPS[1 + usize::from(is_volatile)][kind as usize][stored_type as usize]
}
