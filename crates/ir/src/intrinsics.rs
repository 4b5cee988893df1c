//! The intrinsic registry's rows that give an IR operation, by class, name and descriptor.
//!
//! The translator reads them directly, so that it needs no VM. The JDK layer extends them with the rows that give a
//! Rust function, and the VM reads both through `Library::find_intrinsic`.

use self::IntrinsicOp::{Static, Virtual};
use crate::Op::{self, *};

/// The IR that replaces a JDK method. The translator applies only `Static` and `Virtual`; the others need the VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicOp {
    /// An operation on the arguments of a static method. `Move` keeps the bits and changes their type.
    Static(Op),
    /// An operation on the receiver and the arguments of a final instance method.
    Virtual(Op),
    /// `InstanceOf`, if the receiver is a constant.
    IsInstance,
    StringLength,
    CharAt,
    LoadUtf16,
    /// A load from an object and an offset, if the method is native.
    RawLoad {
        op: Op,
        is_volatile: bool,
    },
    /// A call that is never inlined, because the call itself has an effect.
    OptimizationBarrier,
    /// A tail call of the target of a method handle's lambda form.
    InvokeBasic,
    /// A tail call of the method that the last argument identifies.
    LinkToStatic,
    /// Like `LinkToStatic`, after a null check of the receiver.
    LinkToSpecial,
    /// Like `LinkToStatic`, with method selection on the receiver.
    LinkToSelected,
}

/// The row for a method of the boot loader's class `class_name`.
///
/// Only the JDK can define `java.*`, so the name alone identifies the method of a `Static` or `Virtual` row.
pub fn find_intrinsic_op(class_name: &[u8], name: &[u8], descriptor: &[u8]) -> Option<IntrinsicOp> {
    let Some(relative_name) = class_name.strip_prefix(b"java/lang/") else {
        return if class_name == b"jdk/internal/misc/Unsafe" { find_raw_load(name, descriptor) } else { None };
    };
    Some(match (relative_name, name, descriptor) {
        (b"Math" | b"StrictMath", name, descriptor) => match (name, descriptor) {
            (b"sqrt", b"(D)D") => Static(DoubleSqrt),
            (b"abs", b"(I)I") => Static(IntAbs),
            (b"abs", b"(J)J") => Static(LongAbs),
            (b"abs", b"(F)F") => Static(FloatAbs),
            (b"abs", b"(D)D") => Static(DoubleAbs),
            (b"min", b"(II)I") => Static(IntMin),
            (b"max", b"(II)I") => Static(IntMax),
            (b"min", b"(JJ)J") => Static(LongMin),
            (b"max", b"(JJ)J") => Static(LongMax),
            _ => return None,
        },
        (b"Integer", b"bitCount", b"(I)I") => Static(IntBitCount),
        (b"Integer", b"numberOfLeadingZeros", b"(I)I") => Static(IntLeadingZeros),
        (b"Integer", b"numberOfTrailingZeros", b"(I)I") => Static(IntTrailingZeros),
        (b"Integer", b"rotateLeft", b"(II)I") => Static(IntRotate),
        (b"Long", b"bitCount", b"(J)I") => Static(LongBitCount),
        (b"Long", b"numberOfLeadingZeros", b"(J)I") => Static(LongLeadingZeros),
        (b"Long", b"numberOfTrailingZeros", b"(J)I") => Static(LongTrailingZeros),
        (b"Long", b"rotateLeft", b"(JI)J") => Static(LongRotate),
        (b"Long", b"compare", b"(JJ)I") => Static(LongCompare),
        (b"Float", b"floatToRawIntBits", b"(F)I") | (b"Float", b"intBitsToFloat", b"(I)F") => Static(Move),
        (b"Double", b"doubleToRawLongBits", b"(D)J") | (b"Double", b"longBitsToDouble", b"(J)D") => Static(Move),
        (b"Thread", b"currentThread", b"()Ljava/lang/Thread;") => Static(CurrentThread),
        (b"ref/Reference", b"reachabilityFence", b"(Ljava/lang/Object;)V") => Static(ReachabilityFence),
        (b"Object", b"getClass", b"()Ljava/lang/Class;") => Virtual(GetClass),
        (b"Class", b"isInstance", b"(Ljava/lang/Object;)Z") => IntrinsicOp::IsInstance,
        (b"String", b"length", b"()I") => IntrinsicOp::StringLength,
        (b"String", b"charAt", b"(I)C") => IntrinsicOp::CharAt,
        (b"StringUTF16", b"getChar", b"([BI)C") => IntrinsicOp::LoadUtf16,
        // A spin loop that calls it must reload its condition.
        (b"Thread", b"onSpinWait", _) => IntrinsicOp::OptimizationBarrier,
        (b"invoke/MethodHandle", name, _) => match name {
            // The `form` of a constant method handle is constant-folded, but this method must read its latest store.
            b"updateForm" => IntrinsicOp::OptimizationBarrier,
            b"invokeBasic" => IntrinsicOp::InvokeBasic,
            b"linkToStatic" => IntrinsicOp::LinkToStatic,
            b"linkToSpecial" => IntrinsicOp::LinkToSpecial,
            b"linkToVirtual" | b"linkToInterface" => IntrinsicOp::LinkToSelected,
            _ => return None,
        },
        _ => return None,
    })
}

fn find_raw_load(name: &[u8], descriptor: &[u8]) -> Option<IntrinsicOp> {
    let op = match descriptor.strip_prefix(b"(Ljava/lang/Object;J)")?.first()? {
        b'I' | b'F' | b'L' | b'[' => GetRaw32,
        b'J' | b'D' => GetRaw64,
        b'B' => GetRawByte,
        _ => return None,
    };
    name.starts_with(b"get").then(|| IntrinsicOp::RawLoad { op, is_volatile: name.ends_with(b"Volatile") })
}
