//! Instructions and their operands.

use crate::semantics::IntRange;
use crate::{ImmediateKind, Inverse, Op};

/// A frame slot, which holds one value of any type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Reg(pub u16);

impl Reg {
    pub const NONE: Reg = Reg(u16::MAX);
    /// The slot at the frame pointer. The arguments end just below it.
    pub const HEADER: Reg = Reg(256);
    pub const FIRST_LOCAL: Reg = Reg(258);

    #[inline]
    pub fn add_slots(self, slot_count: usize) -> Reg {
        Reg(self.0 + slot_count as u16)
    }

    #[inline]
    pub fn sub_slots(self, slot_count: usize) -> Reg {
        Reg(self.0 - slot_count as u16)
    }

    /// The distance from the frame pointer, in slots.
    #[inline]
    pub fn get_frame_offset(self) -> isize {
        self.0 as isize - Reg::HEADER.0 as isize
    }

    #[inline]
    pub fn to_index(self) -> usize {
        self.0.into()
    }
}

bitflags::bitflags! {
    /// Properties of an instruction that its operation does not determine.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Flags: u8 {
        /// Which sources are references.
        const REFERENCE_A = 1;
        const REFERENCE_B = 2;
        const REFERENCE_C = 4;
        /// The operation is provisional and the immediate unknown until the bytecode has been resolved.
        const UNRESOLVED = 8;
        /// A load of a volatile field.
        const VOLATILE = 16;
        /// Only the next instruction reads the result.
        const DEAD_AFTER_NEXT = 32;
        /// The result is a reference.
        const REFERENCE_RESULT = 64;
        /// If the instruction fails, it deoptimizes with the frame state of its origin instead of throwing.
        const DEOPTIMIZES_ON_FAILURE = 128;
    }
}

impl Flags {
    #[inline]
    pub fn from_reference_source(source_index: usize) -> Flags {
        Flags::from_bits_retain(1 << source_index)
    }
}

/// One instruction. The [`OpDescriptor`](crate::OpDescriptor) of `op` specifies which fields are used.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Insn {
    pub op: Op,
    pub flags: Flags,
    /// The result's register, or [`Reg::NONE`].
    pub dst: Reg,
    pub src: [Reg; 3],
    /// The bytecode offset, or in optimized code an index into `Function::origins`.
    pub origin: u16,
    /// A branch's target, a switch's index in `Function::switches`, or a list's in `Function::lists`.
    /// For an `IncrementCounter`, 1 at the method entry or a loop header.
    pub link: u32,
    pub imm: i64,
}

impl Insn {
    #[inline]
    pub fn new(op: Op, origin: u16) -> Insn {
        Insn { op, flags: Flags::empty(), dst: Reg::NONE, src: [Reg::NONE; 3], origin, link: 0, imm: 0 }
    }

    /// `dst = value`, as `Const` if `value` fits in 32 bits and as `Const64` otherwise.
    pub fn new_constant(dst: Reg, value: i64, origin: u16) -> Insn {
        let op = if i32::try_from(value).is_ok() { Op::Const } else { Op::Const64 };
        Insn { dst, imm: value, ..Insn::new(op, origin) }
    }

    /// `dst = source`.
    pub fn new_move(dst: Reg, source: Reg, is_reference: bool, origin: u16) -> Insn {
        let mut copy = Insn { dst, ..Insn::new(Op::Move, origin) };
        copy.set_source(0, source, is_reference);
        copy.with_reference_result(is_reference)
    }

    #[inline]
    pub fn with_reference_result(mut self, is_reference: bool) -> Insn {
        self.flags.set(Flags::REFERENCE_RESULT, is_reference);
        self
    }

    #[inline]
    pub fn has_reference_result(&self) -> bool {
        self.flags.contains(Flags::REFERENCE_RESULT)
    }

    /// Whether it counts the entries to a method or the iterations of a loop, where optimized code can start.
    #[inline]
    pub fn is_entry_counter(&self) -> bool {
        self.op == Op::IncrementCounter && self.link != 0
    }

    #[inline]
    pub fn set_source(&mut self, index: usize, source: Reg, is_reference: bool) {
        self.src[index] = source;
        self.flags.set(Flags::from_reference_source(index), is_reference);
    }

    #[inline]
    pub fn get_sources(&self) -> &[Reg] {
        &self.src[..self.op.get_descriptor().source_count]
    }

    #[inline]
    pub fn get_result(&self) -> Option<Reg> {
        (self.dst != Reg::NONE).then_some(self.dst)
    }

    #[inline]
    pub fn is_reference_source(&self, source_index: usize) -> bool {
        self.flags.contains(Flags::from_reference_source(source_index))
    }

    #[inline]
    pub fn is_unresolved(&self) -> bool {
        self.flags.contains(Flags::UNRESOLVED)
    }

    /// The slot after the list. A call puts its callee's header there.
    #[inline]
    pub fn get_list_end(&self) -> Reg {
        self.src[2]
    }

    pub fn swap_sources(&mut self) {
        let Insn { src: [a, b, _], .. } = *self;
        let references = [self.is_reference_source(0), self.is_reference_source(1)];
        self.set_source(0, b, references[1]);
        self.set_source(1, a, references[0]);
    }

    /// Negates the condition of a branch. Returns `false` if no operation implements the negation.
    pub fn try_invert_branch(&mut self) -> bool {
        match self.op.get_descriptor().inverse {
            Some(Inverse::SameOperands(op)) => self.op = op,
            Some(Inverse::SwappedOperands(op)) => {
                self.op = op;
                self.swap_sources();
            }
            Some(Inverse::ComplementRange) => self.imm = IntRange::from_bits(self.imm as u64).to_complement().to_bits(),
            None => return false,
        }
        true
    }

    /// The values of its only source for which a branch is taken, if they are a range of `int`s.
    #[inline]
    pub fn get_taken_range(&self) -> Option<IntRange> {
        let descriptor = self.op.get_descriptor();
        let has_range = descriptor.is_branch && descriptor.immediate_kind == ImmediateKind::Range;
        if has_range { Some(IntRange::from_bits(self.imm as u64)) } else { descriptor.taken_range }
    }
}

/// The effect of a `Shuffle` on the top `copy_count + skip_count` slots.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StackShuffle {
    /// The number of top values that are copied to below the next `skip_count` values.
    pub copy_count: usize,
    pub skip_count: usize,
    /// The number of values that are popped after the copy.
    pub pop_count: usize,
}

impl StackShuffle {
    pub fn to_bits(self) -> i64 {
        (self.copy_count | self.skip_count << 2 | self.pop_count << 4) as i64
    }

    #[inline(always)]
    pub fn from_bits(bits: i64) -> StackShuffle {
        let bits = bits as usize;
        StackShuffle { copy_count: bits & 3, skip_count: bits >> 2 & 3, pop_count: bits >> 4 }
    }
}

/// The position of a `CheckMonitors`, which determines how many monitors the method must hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MonitorCheck {
    /// At least one.
    BeforeExit,
    /// None.
    BeforeReturn,
    /// None; any others are released before the check throws.
    Unwinding,
}
