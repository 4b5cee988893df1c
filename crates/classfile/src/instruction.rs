//! Decoded JVM instructions. The short, long and `wide` forms of the 202 opcodes are normalized to a few dozen.

use crate::{FieldType, Kind};

/// A decoded instruction. An unnamed `u16` is a pool index or a local variable index. Targets are absolute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// `wide` marks `ldc2_w`, which pushes two words.
    Ldc {
        index: u16,
        wide: bool,
    },
    Load(Kind, u16),
    Store(Kind, u16),
    Increment {
        local: u16,
        delta: i16,
    },
    /// `Byte` also covers `boolean` arrays.
    ArrayLoad(FieldType),
    /// `Byte` also covers `boolean` arrays.
    ArrayStore(FieldType),
    Shuffle(Shuffle),
    Binary(Kind, BinaryOp),
    Negate(Kind),
    Convert(Kind, FieldType),
    /// Pushes -1, 0 or 1. The second field is the result if an operand is NaN.
    Compare(Kind, i8),
    If(Condition, BranchOperands, u32),
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    NewArray(FieldType),
    ANewArray(u16),
    MultiANewArray {
        index: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

/// An untyped operand stack manipulation instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl Shuffle {
    /// Returns the number of top words that the instruction acts on, and the number of words below that it skips.
    ///
    /// A `Dup` inserts a copy of the top words under the skipped ones, `Swap` moves them there,
    /// and a `Pop` drops them.
    #[inline]
    pub const fn get_word_counts(self) -> (usize, usize) {
        match self {
            Self::Pop | Self::Dup => (1, 0),
            Self::Pop2 | Self::Dup2 => (2, 0),
            Self::DupX1 | Self::Swap => (1, 1),
            Self::DupX2 => (1, 2),
            Self::Dup2X1 => (2, 1),
            Self::Dup2X2 => (2, 2),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    /// A shift takes its distance as an `int`, even when it shifts a `long`.
    pub const fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

/// What a conditional branch compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchOperands {
    IntZero,
    IntInt,
    RefNull,
    RefRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
}

/// A `tableswitch` or a `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    /// Jump offsets for a `tableswitch`; alternating keys and jump offsets for a `lookupswitch`.
    pub(super) words: &'a [[u8; 4]],
    pub(super) bci: u32,
    pub default: u32,
    /// The first key of a `tableswitch`, whose keys are consecutive.
    pub low: Option<i32>,
}

impl<'a> Switch<'a> {
    /// Each key with its target, in file order.
    pub fn iter_cases(self) -> impl ExactSizeIterator<Item = (i32, u32)> + Clone + 'a {
        let stride = if self.low.is_some() { 1 } else { 2 };
        self.words.chunks_exact(stride).enumerate().map(move |(index, case)| {
            let key = self.low.map_or(i32::from_be_bytes(case[0]), |low| low.wrapping_add(index as i32));
            (key, self.bci.wrapping_add_signed(i32::from_be_bytes(case[stride - 1])))
        })
    }
}

impl Instruction<'_> {
    /// Visits every branch target of the instruction, including duplicates.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(u32)) {
        let Ok(()) = self.try_for_each_target(|target| {
            visit(target);
            Ok::<_, std::convert::Infallible>(())
        });
    }

    /// Like [`Self::for_each_target`], but stops at the first error.
    #[inline]
    pub fn try_for_each_target<E>(&self, mut visit: impl FnMut(u32) -> Result<(), E>) -> Result<(), E> {
        match *self {
            Self::If(_, _, target) | Self::Goto(target) | Self::Jsr(target) => visit(target),
            Self::Switch(switch) => {
                visit(switch.default)?;
                switch.iter_cases().try_for_each(|(_, target)| visit(target))
            }
            _ => Ok(()),
        }
    }

    /// Whether control can fall through to the next instruction. False for `jsr`, whose successor is reached by `ret`.
    #[inline]
    pub fn can_fall_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) | Throw)
    }
}
