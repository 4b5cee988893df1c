//! The IR instruction set, defined in one table.
//!
//! A row is `Name: descriptor`, and for a pure operation `=> semantics`; `descriptor.rs` defines the columns. `a`, `b`
//! and `c` are the source registers and `imm` is the immediate; an `Imm` operation takes it instead of `b`. A number in
//! a name is a width in bits.
//!
//! A slot has 64 bits, of which an `int`, a `float` or a reference uses the low 32 and ignores the rest. So one `Add`
//! implements `int` and `long` addition, and one `GetField32` loads an `int`, a `float` or a reference: with fewer
//! operations, each superinstruction covers more code.

use unstack_classfile::{Condition, FieldType};

use crate::descriptor::ImmediateForm::*;
use crate::descriptor::Inverse::*;
use crate::descriptor::MemoryKind::*;
use crate::descriptor::ValueForm::*;
use crate::descriptor::{ControlKind, ImmediateKind, MemoryAccess, MemoryKind, OpDescriptor};
use crate::semantics::{self, IntRange, Semantics, SlotValue};

const fn with_sources(source_count: usize) -> OpDescriptor {
    OpDescriptor::DEFAULT.with_sources(source_count)
}

const UNARY: OpDescriptor = with_sources(1).with_result();
const BINARY: OpDescriptor = with_sources(2).with_result();
const UNARY_BRANCH: OpDescriptor = with_sources(1).with_target();
const BINARY_BRANCH: OpDescriptor = with_sources(2).with_target();
const GET_RAW: OpDescriptor = BINARY.with_imm(4).may_throw().with_wide_sources(1);
const GET_LENGTH: OpDescriptor = UNARY.may_throw().with_null_check().without_other_checks().as_immutable();

/// All calls have the same layout, so that an unresolved call can be quickened to any of them.
const STATIC_CALL: OpDescriptor = with_sources(0)
    .with_imm(4)
    .with_list()
    .with_explicit_sources()
    .with_explicit_result()
    .as_call()
    .as_blocking()
    .may_synchronize();
const INSTANCE_CALL: OpDescriptor = STATIC_CALL.with_sources(1).with_null_check();

/// The operands that specify a location of `kind`, and its checks.
const fn describe_location(kind: MemoryKind) -> OpDescriptor {
    match kind {
        Field => with_sources(1).with_imm(2).may_throw().with_null_check().without_other_checks(),
        Static => with_sources(0).with_imm(4),
        Element => with_sources(2).may_throw().with_null_check(),
    }
}

const fn describe_load(kind: MemoryKind, field_type: FieldType) -> OpDescriptor {
    let load = describe_location(kind).with_result().with_access(MemoryAccess { kind, field_type, is_store: false });
    if matches!(field_type, FieldType::Long) { load.with_f64_result() } else { load }
}

/// The stored value is the last source.
const fn describe_store(kind: MemoryKind, field_type: FieldType) -> OpDescriptor {
    describe_location(kind)
        .with_sources(describe_location(kind).source_count + 1)
        .with_wide_sources(matches!(field_type, FieldType::Long) as usize)
        .with_access(MemoryAccess { kind, field_type, is_store: true })
        .may_write()
}

/// Invokes the macro `$consumer` with the tokens `$before`, followed by the table of operations.
#[macro_export]
macro_rules! with_operations {
    ($consumer:ident $($before:tt)*) => { $consumer! { $($before)*
        pure {
            Const: with_sources(0).with_result().with_imm(4).as_constant().with_short_forms(&[Op::Const8, Op::Const16])
                => |_: i64, imm: i64| imm;
            Const64: with_sources(0).with_result().with_imm(8).with_f64_result().as_constant()
                => |_: i64, imm: i64| imm;
            /// Encoder-only short forms of `Const`, `AddImm` and `IfInRange`, for code with one-byte opcodes.
            Const8: with_sources(0).with_result().with_imm(1) => |_: i64, imm: i32| i64::from(imm as i8);
            Const16: with_sources(0).with_result().with_imm(2) => |_: i64, imm: i32| i64::from(imm as i16);
            AddImm8: UNARY.with_imm(1) => |a: i64, imm: i8| a.wrapping_add(imm.into());
            IfEqImm8: UNARY_BRANCH.with_imm(1).with_imm_kind(ImmediateKind::IncludedValue)
                => |a: i32, imm: i8| a == i32::from(imm);
            /// The immediate is the constant plus 1.
            IfNeImm8: UNARY_BRANCH.with_imm(1).with_imm_kind(ImmediateKind::ExcludedValue)
                => |a: i32, imm: i8| a != i32::from(imm) - 1;
            Move: UNARY.as_copy() => |a: i64| a;

            Add: BINARY.as_commutative().with_imm_form(Plain(Op::AddImm)) => i64::wrapping_add;
            Sub: BINARY.with_imm_form(Negated(Op::AddImm)) => i64::wrapping_sub;
            Mul: BINARY.as_commutative().with_imm_form(Plain(Op::MulImm)) => i64::wrapping_mul;
            And: BINARY.as_commutative().with_imm_form(Plain(Op::AndImm)) => |a: i64, b: i64| a & b;
            Or: BINARY.as_commutative().with_imm_form(Plain(Op::OrImm)) => |a: i64, b: i64| a | b;
            Xor: BINARY.as_commutative().with_imm_form(Plain(Op::XorImm)) => |a: i64, b: i64| a ^ b;
            Neg: UNARY => i64::wrapping_neg;
            AddImm: UNARY.with_imm(4).with_identity(0).with_short_forms(&[Op::AddImm8]) => i64::wrapping_add;
            MulImm: UNARY.with_imm(4).with_identity(1) => i64::wrapping_mul;
            AndImm: UNARY.with_imm(4).with_identity(-1) => |a: i64, b: i64| a & b;
            OrImm: UNARY.with_imm(4).with_identity(0) => |a: i64, b: i64| a | b;
            XorImm: UNARY.with_imm(4).with_identity(0) => |a: i64, b: i64| a ^ b;

            /// Conditions for a `Select`.
            IsLess: BINARY => |a: i32, b: i32| a < b;
            IsInRange: UNARY.with_imm(8).with_imm_kind(ImmediateKind::Range)
                => |a: i32, range: u64| semantics::IntRange::from_bits(range).contains(a);

            IntDiv: BINARY.may_throw().with_imm_form(Reciprocal(Op::IntDivImm))
                => |a: i32, b: i32| (b != 0).then(|| a.wrapping_div(b));
            IntRem: BINARY.may_throw().with_imm_form(Reciprocal(Op::IntRemImm))
                => |a: i32, b: i32| (b != 0).then(|| a.wrapping_rem(b));
            IntShl: BINARY.with_imm_form(Masked(Op::IntShlImm, 31)) => i32::wrapping_shl;
            IntShr: BINARY.with_imm_form(Masked(Op::IntShrImm, 31)) => i32::wrapping_shr;
            IntUshr: BINARY.with_imm_form(Masked(Op::IntUshrImm, 31)) => u32::wrapping_shr;
            IntRotate: BINARY.with_imm_form(Masked(Op::IntRotateImm, 31)) => u32::rotate_left;
            IntDivImm: UNARY.with_imm(8).with_imm_kind(ImmediateKind::Reciprocal) => semantics::divide_by_reciprocal;
            IntRemImm: UNARY.with_imm(8).with_imm_kind(ImmediateKind::Reciprocal) => semantics::compute_remainder;
            IntShlImm: UNARY.with_imm(1).with_identity(0) => i32::wrapping_shl;
            IntShrImm: UNARY.with_imm(1).with_identity(0) => i32::wrapping_shr;
            IntUshrImm: UNARY.with_imm(1).with_identity(0) => u32::wrapping_shr;
            IntRotateImm: UNARY.with_imm(1) => u32::rotate_left;
            IntMin: BINARY.as_commutative() => <i32 as Ord>::min;
            IntMax: BINARY.as_commutative() => <i32 as Ord>::max;
            IntAbs: UNARY => i32::wrapping_abs;
            IntBitCount: UNARY => u32::count_ones;
            IntLeadingZeros: UNARY => u32::leading_zeros;
            IntTrailingZeros: UNARY => u32::trailing_zeros;

            LongDiv: BINARY.may_throw() => |a: i64, b: i64| (b != 0).then(|| a.wrapping_div(b));
            LongRem: BINARY.may_throw() => |a: i64, b: i64| (b != 0).then(|| a.wrapping_rem(b));
            LongShl: BINARY.with_imm_form(Masked(Op::LongShlImm, 63)) => i64::wrapping_shl;
            LongShr: BINARY.with_imm_form(Masked(Op::LongShrImm, 63)) => i64::wrapping_shr;
            LongUshr: BINARY.with_imm_form(Masked(Op::LongUshrImm, 63)) => u64::wrapping_shr;
            LongRotate: BINARY.with_imm_form(Masked(Op::LongRotateImm, 63)) => u64::rotate_left;
            LongShlImm: UNARY.with_imm(1).with_identity(0) => i64::wrapping_shl;
            LongShrImm: UNARY.with_imm(1).with_identity(0) => i64::wrapping_shr;
            LongUshrImm: UNARY.with_imm(1).with_identity(0) => u64::wrapping_shr;
            LongRotateImm: UNARY.with_imm(1) => u64::rotate_left;
            LongMin: BINARY.as_commutative() => <i64 as Ord>::min;
            LongMax: BINARY.as_commutative() => <i64 as Ord>::max;
            LongAbs: UNARY => i64::wrapping_abs;
            LongBitCount: UNARY => u64::count_ones;
            LongLeadingZeros: UNARY => u64::leading_zeros;
            LongTrailingZeros: UNARY => u64::trailing_zeros;
            LongCompare: BINARY => |a: i64, b: i64| a.cmp(&b) as i32;

            FloatAdd: BINARY.as_commutative() => |a: f32, b: f32| a + b;
            FloatSub: BINARY => |a: f32, b: f32| a - b;
            FloatMul: BINARY.as_commutative() => |a: f32, b: f32| a * b;
            FloatDiv: BINARY => |a: f32, b: f32| a / b;
            FloatRem: BINARY.as_rare() => |a: f32, b: f32| a % b;
            FloatNeg: UNARY => |a: f32| -a;
            FloatAbs: UNARY => f32::abs;
            FloatCompareLess: BINARY => |a: f32, b: f32| a.partial_cmp(&b).map_or(-1, |order| order as i32);
            FloatCompareGreater: BINARY => |a: f32, b: f32| a.partial_cmp(&b).map_or(1, |order| order as i32);
            DoubleAdd: BINARY.as_commutative().with_f64_sources().with_f64_result() => |a: f64, b: f64| a + b;
            DoubleSub: BINARY.with_f64_sources().with_f64_result() => |a: f64, b: f64| a - b;
            DoubleMul: BINARY.as_commutative().with_f64_sources().with_f64_result() => |a: f64, b: f64| a * b;
            DoubleDiv: BINARY.with_f64_sources().with_f64_result() => |a: f64, b: f64| a / b;
            DoubleRem: BINARY.with_f64_sources().with_f64_result() => |a: f64, b: f64| a % b;
            DoubleNeg: UNARY.with_f64_sources().with_f64_result() => |a: f64| -a;
            DoubleAbs: UNARY.with_f64_sources().with_f64_result() => f64::abs;
            DoubleSqrt: UNARY.with_f64_sources().with_f64_result() => f64::sqrt;
            DoubleCompareLess: BINARY.with_f64_sources()
                => |a: f64, b: f64| a.partial_cmp(&b).map_or(-1, |order| order as i32);
            DoubleCompareGreater: BINARY.with_f64_sources()
                => |a: f64, b: f64| a.partial_cmp(&b).map_or(1, |order| order as i32);

            IntToByte: UNARY => |a: i32| i32::from(a as i8);
            IntToChar: UNARY.with_result_in(IntRange::CHAR) => |a: i32| i32::from(a as u16);
            IntToShort: UNARY => |a: i32| i32::from(a as i16);
            IntToLong: UNARY => |a: i32| i64::from(a);
            IntToFloat: UNARY => |a: i32| a as f32;
            IntToDouble: UNARY.with_f64_result() => |a: i32| f64::from(a);
            LongToFloat: UNARY => |a: i64| a as f32;
            LongToDouble: UNARY.with_f64_result() => |a: i64| a as f64;
            FloatToInt: UNARY => |a: f32| a as i32;
            FloatToLong: UNARY => |a: f32| a as i64;
            FloatToDouble: UNARY.with_f64_result() => |a: f32| f64::from(a);
            DoubleToInt: UNARY.with_f64_sources() => |a: f64| a as i32;
            DoubleToLong: UNARY.with_f64_sources() => |a: f64| a as i64;
            DoubleToFloat: UNARY.with_f64_sources() => |a: f64| a as f32;

            Goto: with_sources(0).with_target().as_terminator() => |_: i32| true;
            IfZero: UNARY_BRANCH.taken_in(IntRange::ZERO).with_inverse(SameOperands(Op::IfNotZero))
                .with_value_form(ZeroIfTaken(Op::Move)) => |a: i32| a == 0;
            IfNotZero: UNARY_BRANCH.taken_in(IntRange::NOT_ZERO).with_inverse(SameOperands(Op::IfZero))
                .with_value_form(NonzeroIfTaken(Op::Move)) => |a: i32| a != 0;
            /// Every comparison with a constant: the immediate is a `semantics::IntRange`.
            IfInRange: UNARY_BRANCH.with_imm(8).with_imm_kind(ImmediateKind::Range).with_inverse(ComplementRange)
                .with_value_form(NonzeroIfTaken(Op::IsInRange)).with_short_forms(&[Op::IfEqImm8, Op::IfNeImm8])
                => |a: i32, range: u64| semantics::IntRange::from_bits(range).contains(a);
            IfEq: BINARY_BRANCH.as_commutative().with_imm_form(RangeTest(Condition::Eq))
                .with_inverse(SameOperands(Op::IfNe)).with_value_form(ZeroIfTaken(Op::Xor)) => |a: i32, b: i32| a == b;
            IfNe: BINARY_BRANCH.as_commutative().with_imm_form(RangeTest(Condition::Ne))
                .with_inverse(SameOperands(Op::IfEq)).with_value_form(NonzeroIfTaken(Op::Xor))
                => |a: i32, b: i32| a != b;
            IfLt: BINARY_BRANCH.with_imm_form(RangeTest(Condition::Lt)).with_inverse(SwappedOperands(Op::IfLe))
                .with_value_form(NonzeroIfTaken(Op::IsLess)) => |a: i32, b: i32| a < b;
            IfLe: BINARY_BRANCH.with_imm_form(RangeTest(Condition::Le)).with_inverse(SwappedOperands(Op::IfLt))
                .with_value_form(SwappedZeroIfTaken(Op::IsLess)) => |a: i32, b: i32| a <= b;
            /// Only stack code needs these two, as it cannot swap operands.
            IfGt: BINARY_BRANCH => |a: i32, b: i32| a > b;
            IfGe: BINARY_BRANCH => |a: i32, b: i32| a >= b;
            IfLongEq: BINARY_BRANCH.as_commutative().with_inverse(SameOperands(Op::IfLongNe))
                => |a: i64, b: i64| a == b;
            IfLongNe: BINARY_BRANCH.as_commutative().with_inverse(SameOperands(Op::IfLongEq))
                => |a: i64, b: i64| a != b;
            IfLongLt: BINARY_BRANCH.with_inverse(SwappedOperands(Op::IfLongLe)) => |a: i64, b: i64| a < b;
            IfLongLe: BINARY_BRANCH.with_inverse(SwappedOperands(Op::IfLongLt)) => |a: i64, b: i64| a <= b;
            IfFloatEq: BINARY_BRANCH.as_commutative().with_inverse(SameOperands(Op::IfFloatNe))
                => |a: f32, b: f32| a == b;
            IfFloatNe: BINARY_BRANCH.as_commutative().with_inverse(SameOperands(Op::IfFloatEq))
                => |a: f32, b: f32| a != b;
            IfFloatLt: BINARY_BRANCH.with_inverse(SameOperands(Op::IfFloatNotLt)) => |a: f32, b: f32| a < b;
            IfFloatLe: BINARY_BRANCH.with_inverse(SameOperands(Op::IfFloatNotLe)) => |a: f32, b: f32| a <= b;
            IfFloatNotLt: BINARY_BRANCH.with_inverse(SameOperands(Op::IfFloatLt)) => |a: f32, b: f32| !a.lt(&b);
            IfFloatNotLe: BINARY_BRANCH.with_inverse(SameOperands(Op::IfFloatLe)) => |a: f32, b: f32| !a.le(&b);
            IfDoubleEq: BINARY_BRANCH.as_commutative().with_f64_sources().with_inverse(SameOperands(Op::IfDoubleNe))
                => |a: f64, b: f64| a == b;
            IfDoubleNe: BINARY_BRANCH.as_commutative().with_f64_sources().with_inverse(SameOperands(Op::IfDoubleEq))
                => |a: f64, b: f64| a != b;
            IfDoubleLt: BINARY_BRANCH.with_f64_sources().with_inverse(SameOperands(Op::IfDoubleNotLt))
                => |a: f64, b: f64| a < b;
            IfDoubleLe: BINARY_BRANCH.with_f64_sources().with_inverse(SameOperands(Op::IfDoubleNotLe))
                => |a: f64, b: f64| a <= b;
            IfDoubleNotLt: BINARY_BRANCH.with_f64_sources().with_inverse(SameOperands(Op::IfDoubleLt))
                => |a: f64, b: f64| !a.lt(&b);
            IfDoubleNotLe: BINARY_BRANCH.with_f64_sources().with_inverse(SameOperands(Op::IfDoubleLe))
                => |a: f64, b: f64| !a.le(&b);

            /// Stack code's `iload` and `dup`, `istore`, and `iinc`.
            LoadLocal: UNARY.with_explicit_sources().with_f64_result().as_copy() => |a: i64| a;
            StoreLocal: UNARY.with_explicit_result().as_copy() => |a: i64| a;
            Increment: UNARY.with_imm(4).with_explicit_sources().with_explicit_result() => i64::wrapping_add;
        }
        other {
            Nop: with_sources(0);
            Pop: with_sources(1);
            /// `a != 0 ? b : c`
            Select: with_sources(3).with_result().with_wide_sources(2);
            /// Stack code's other stack manipulations, on the list's slots: the immediate is a `StackShuffle`.
            Shuffle: with_sources(0).with_imm(1).with_list().may_write().without_exceptions();

            /// `a.imm`, where `imm` is an offset.
            GetFieldByte: describe_load(Field, FieldType::Byte);
            GetFieldChar: describe_load(Field, FieldType::Char);
            GetFieldShort: describe_load(Field, FieldType::Short);
            GetField32: describe_load(Field, FieldType::Int);
            GetField64: describe_load(Field, FieldType::Long);
            /// `a.imm = b`
            PutFieldBoolean: describe_store(Field, FieldType::Boolean);
            PutField8: describe_store(Field, FieldType::Byte);
            PutField16: describe_store(Field, FieldType::Char);
            PutField32: describe_store(Field, FieldType::Int);
            PutField64: describe_store(Field, FieldType::Long);
            PutFieldReference: describe_store(Field, FieldType::Reference);
            PutVolatileBoolean: describe_store(Field, FieldType::Boolean).may_synchronize();
            PutVolatile8: describe_store(Field, FieldType::Byte).may_synchronize();
            PutVolatile16: describe_store(Field, FieldType::Char).may_synchronize();
            PutVolatile32: describe_store(Field, FieldType::Int).may_synchronize();
            PutVolatile64: describe_store(Field, FieldType::Long).may_synchronize();
            PutVolatileReference: describe_store(Field, FieldType::Reference).may_synchronize();
            /// `*imm`: a static field or a resolved constant.
            GetStaticByte: describe_load(Static, FieldType::Byte);
            GetStaticChar: describe_load(Static, FieldType::Char);
            GetStaticShort: describe_load(Static, FieldType::Short);
            GetStatic32: describe_load(Static, FieldType::Int);
            GetStatic64: describe_load(Static, FieldType::Long);
            /// `*imm = a`
            PutStaticBoolean: describe_store(Static, FieldType::Boolean);
            PutStatic8: describe_store(Static, FieldType::Byte);
            PutStatic16: describe_store(Static, FieldType::Char);
            PutStatic32: describe_store(Static, FieldType::Int);
            PutStatic64: describe_store(Static, FieldType::Long);
            PutStaticReference: describe_store(Static, FieldType::Reference);
            PutStaticVolatileBoolean: describe_store(Static, FieldType::Boolean).may_synchronize();
            PutStaticVolatile8: describe_store(Static, FieldType::Byte).may_synchronize();
            PutStaticVolatile16: describe_store(Static, FieldType::Char).may_synchronize();
            PutStaticVolatile32: describe_store(Static, FieldType::Int).may_synchronize();
            PutStaticVolatile64: describe_store(Static, FieldType::Long).may_synchronize();
            PutStaticVolatileReference: describe_store(Static, FieldType::Reference).may_synchronize();

            /// `a[b]`. The immediate is not encoded: it is the element type, for alias analysis.
            LoadByte: describe_load(Element, FieldType::Byte);
            LoadChar: describe_load(Element, FieldType::Char).with_result_in(IntRange::CHAR);
            LoadShort: describe_load(Element, FieldType::Short);
            Load32: describe_load(Element, FieldType::Int);
            Load64: describe_load(Element, FieldType::Long);
            /// `a[b] = c`
            Store8: describe_store(Element, FieldType::Byte);
            Store16: describe_store(Element, FieldType::Char);
            Store32: describe_store(Element, FieldType::Int);
            Store64: describe_store(Element, FieldType::Long);
            StoreReference: describe_store(Element, FieldType::Reference);
            /// Loads character `b` from the byte array of a UTF-16 string. The JDK has checked the index.
            LoadUtf16: BINARY.may_throw();
            /// An `Unsafe` load at offset `b` in object `a`, or at address `b` if `a` is null. The immediate is the
            /// class of mirrors, since a mirror is the base object of its class's static fields.
            GetRawByte: GET_RAW;
            GetRaw32: GET_RAW;
            GetRaw64: GET_RAW;
            ArrayLength: GET_LENGTH.as_hoistable().with_result_in(IntRange::NON_NEGATIVE);
            /// `String.length` and `charAt`. The immediate's bytes are the offsets of `value` and `coder`.
            StringLength: GET_LENGTH.with_imm(2).as_hoistable().with_result_in(IntRange::NON_NEGATIVE);
            CharAt: BINARY.with_imm(2).may_throw().with_null_check().as_immutable().as_hoistable()
                .with_result_in(IntRange::CHAR);

            New: with_sources(0).with_result().with_imm(4).may_throw().with_imm_kind(ImmediateKind::Class)
                .as_allocation();
            NewArray: UNARY.with_imm(4).may_throw().with_imm_kind(ImmediateKind::Class).as_allocation();
            NewMultiArray: with_sources(0).with_result().with_imm(4).with_list().may_throw().with_explicit_result()
                .with_imm_kind(ImmediateKind::Class).as_unfusible().as_rare();
            CheckCast: with_sources(1).with_imm(4).may_throw().with_explicit_sources()
                .with_imm_kind(ImmediateKind::Class).as_type_test();
            InstanceOf: UNARY.with_imm(4).with_imm_kind(ImmediateKind::Class).as_immutable().as_type_test()
                .with_result_in(IntRange::BOOLEAN);
            IfClass: UNARY_BRANCH.with_imm(4).with_imm_kind(ImmediateKind::Class)
                .with_inverse(SameOperands(Op::IfNotClass));
            IfNotClass: UNARY_BRANCH.with_imm(4).with_imm_kind(ImmediateKind::Class)
                .with_inverse(SameOperands(Op::IfClass));
            /// Method guard: branches unless the method in the low half of `imm` selects the high half's for `a`.
            IfNotMethod: UNARY_BRANCH.with_imm(8);
            /// A pi node: `a`, with a type that depends on control flow (the class `imm`, or 0 if unspecified). It is
            /// pinned to its block, so no use of it can move above the guard. It exists only in the optimizer.
            Refine: UNARY.as_rare();
            /// The constant object in the root slot at `imm`. The optimizer lowers it to `GetStatic32`.
            ConstObject: describe_load(Static, FieldType::Reference).as_hoistable().as_rare();
            /// The body of `Object.<init>`: registers `a` for finalization if its class has a finalizer.
            RegisterFinalizer: with_sources(1).may_synchronize().with_explicit_sources().as_blocking();
            CheckNull: with_sources(1).may_throw().with_explicit_sources().with_null_check().as_hoistable();
            /// Loads the mirror of the method's declaring class. Like an `ldc`, it is quickened to `GetStatic32`.
            LoadClassMirror: with_sources(0).with_result().with_imm(4).as_unfusible().as_rare();
            GetClass: UNARY.may_throw().with_null_check().as_immutable().with_result_in(IntRange::NOT_ZERO);
            CurrentThread: with_sources(0).with_result().with_result_in(IntRange::NOT_ZERO);
            /// `Reference.reachabilityFence`.
            ReachabilityFence: with_sources(1).may_write();
            MonitorEnter: with_sources(1).may_synchronize().with_null_check().as_blocking();
            MonitorExit: with_sources(1).may_synchronize();
            /// Enforces structured locking in a method that holds `a` monitors: the immediate is a `MonitorCheck`.
            CheckMonitors: with_sources(1).with_imm(1).may_synchronize().as_rare();
            Throw: with_sources(1).may_throw().as_terminator().as_unfusible().as_rare();

            /// The immediate is the address of the encoded table.
            TableSwitch: with_sources(1).with_imm(4).as_terminator().as_switch();
            LookupSwitch: with_sources(1).with_imm(4).as_terminator().as_switch();
            CallStatic: STATIC_CALL.with_imm_kind(ImmediateKind::Method);
            CallDirect: INSTANCE_CALL.with_imm_kind(ImmediateKind::Method);
            CallVirtual: INSTANCE_CALL.with_imm_kind(ImmediateKind::Method).as_virtual();
            CallInterface: INSTANCE_CALL.with_imm_kind(ImmediateKind::Method).as_virtual();
            /// Dispatches through the inline cache at `imm`.
            CallCached: INSTANCE_CALL.as_virtual();
            /// Appends the appendix of the linked call site at `imm` to the arguments.
            CallDynamic: STATIC_CALL;
            /// Runs the intrinsic at `imm`, and calls the intrinsic's method if it bails out.
            CallIntrinsic: STATIC_CALL;
            Return: with_sources(1).as_terminator().with_wide_sources(1).as_return();
            ReturnBoolean: with_sources(1).as_terminator().as_return();
            ReturnVoid: with_sources(0).as_terminator().as_return();

            /// Runs the method's intrinsic, at `imm`, and returns from the method unless it bails out.
            TryIntrinsic: with_sources(0).with_imm(4).may_synchronize();
            /// Runs the body of the native method `imm`.
            Native: with_sources(0).with_imm(4).with_result().with_list().may_synchronize().as_unfusible();
            /// The bodies of `MethodHandle.invokeBasic`, and of its `linkTo` methods.
            InvokeBasic: with_sources(1).with_imm(8).with_list().may_synchronize().with_explicit_sources()
                .as_terminator();
            LinkToDirect: with_sources(1).with_imm(4).with_list().may_synchronize().with_explicit_sources()
                .as_terminator();
            LinkToSelected: with_sources(2).with_imm(4).with_list().may_synchronize().with_explicit_sources()
                .as_terminator();

            /// Increments the block's execution counter at `imm`, which triggers optimization.
            IncrementCounter: with_sources(0).with_imm(4).may_write().without_exceptions();
            /// Transfers execution from optimized code to baseline code.
            Deoptimize: with_sources(0).may_synchronize().as_terminator().as_unfusible().as_rare();
        }
    }};
}

/// An operation as a type, so that handlers can be composed at compile time.
pub trait Operation {
    const OP: Op;
    const DESCRIPTOR: OpDescriptor = *Self::OP.get_descriptor();
}

/// An operation whose result depends only on its operands.
pub trait PureOperation: Operation {
    /// Returns the bits of the result, 1 for a taken branch, or `None` for a division by zero.
    fn evaluate_slots(a: u64, b: u64) -> Option<u64>;
}

macro_rules! define_operations {
    (
        pure { $($(#[$pure_doc:meta])* $pure:ident: $pure_descriptor:expr => $semantics:expr;)* }
        other { $($(#[$doc:meta])* $other:ident: $descriptor:expr;)* }
    ) => {
        /// The operation of an instruction.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
        pub enum Op {
            $($(#[$pure_doc])* $pure,)*
            $($(#[$doc])* $other,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$pure,)* $(Op::$other,)*];
            const DESCRIPTORS: &[OpDescriptor] = &[$($pure_descriptor,)* $($descriptor,)*];

            /// Whether the result depends only on the operands.
            #[inline]
            pub const fn is_pure(self) -> bool {
                (self as usize) < [$(Op::$pure),*].len()
            }

            /// Evaluates a pure operation like [`PureOperation::evaluate_slots`], but sign-extends an `int` result.
            pub fn fold_constants(self, a: i64, b: i64) -> Option<i64> {
                match self {
                    $(Op::$pure => ($semantics).evaluate_slots(a as u64, b as u64).map(SlotValue::to_constant),)*
                    _ => None,
                }
            }
        }

        /// One type for each operation.
        pub mod ops {
            $(pub struct $pure;)*
            $(pub struct $other;)*
        }

        $(impl Operation for ops::$pure { const OP: Op = Op::$pure; })*
        $(impl Operation for ops::$other { const OP: Op = Op::$other; })*
        $(impl PureOperation for ops::$pure {
            #[inline(always)]
            fn evaluate_slots(a: u64, b: u64) -> Option<u64> {
                ($semantics).evaluate_slots(a, b).map(SlotValue::to_slot)
            }
        })*
    };
}
with_operations!(define_operations);

impl Op {
    #[inline]
    pub const fn get_descriptor(self) -> &'static OpDescriptor {
        &Op::DESCRIPTORS[self as usize]
    }

    /// Whether control reaches the next instruction when this one does not branch or throw.
    #[inline]
    pub fn falls_through(self) -> bool {
        self.get_descriptor().control != ControlKind::Terminates
    }

    #[inline]
    pub fn is_call(self) -> bool {
        self.get_descriptor().control == ControlKind::Calls
    }

    #[inline]
    pub fn may_block(self) -> bool {
        self.get_descriptor().may_block
    }

    #[inline]
    pub fn is_switch(self) -> bool {
        self.get_descriptor().is_switch
    }

    #[inline]
    pub fn get_memory_access(self) -> Option<MemoryAccess> {
        self.get_descriptor().memory_access
    }

    #[inline]
    pub fn get_memory_kind(self) -> Option<MemoryKind> {
        self.get_memory_access().map(|access| access.kind)
    }
}
