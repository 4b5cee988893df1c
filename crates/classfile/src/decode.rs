//! The bytecode decoder. Related opcodes are consecutive, so most are decoded by indexing a small table.

use crate::reader::{Reader, Truncated};
use crate::{BinaryOp, BranchOperands, Condition, FieldType, Instruction, InvokeKind, Kind, Shuffle, Switch};

/// An invalid instruction encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("The code ends within an instruction")]
    Truncated,
    #[error("Bad instruction {0:#04x}")]
    Opcode(u8),
    #[error("Bad wide instruction {0:#04x}")]
    WideOpcode(u8),
    #[error("Illegal primitive array type {0}")]
    ArrayType(u8),
    #[error("A switch has a negative number of cases")]
    SwitchSize,
}

impl From<Truncated> for DecodeError {
    fn from(_: Truncated) -> Self {
        Self::Truncated
    }
}

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ELEMENTS: [FieldType; 8] = {
    use FieldType::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const NEW_ARRAY_ELEMENTS: [FieldType; 8] = {
    use FieldType::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};
const CONVERSION_RESULTS: [FieldType; 15] = {
    use FieldType::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float, Byte, Char, Short]
};
const SHUFFLES: [Shuffle; 9] = {
    use Shuffle::*;
    [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap]
};
const ARITHMETIC: [BinaryOp; 5] = {
    use BinaryOp::*;
    [Add, Sub, Mul, Div, Rem]
};
const BITWISE: [BinaryOp; 6] = {
    use BinaryOp::*;
    [Shl, Shr, Ushr, And, Or, Xor]
};
const CONDITIONS: [Condition; 6] = {
    use Condition::*;
    [Eq, Ne, Lt, Ge, Gt, Le]
};

/// Decodes the instruction at `bci` and returns it with the offset of the next instruction.
///
/// Operands are not validated against the pool or the code length: a negative branch target wraps around to an
/// offset beyond the end of `code`.
#[inline(always)]
pub fn decode_instruction(code: &[u8], bci: u32) -> Result<(Instruction<'_>, u32), DecodeError> {
    use Instruction as I;
    let mut reader = Reader::new(code.get(bci as usize..).unwrap_or_default());
    let r = &mut reader;
    let opcode = r.read_u8()?;
    let index_from = |base_opcode: u8| usize::from(opcode - base_opcode);
    let read_target = |r: &mut Reader| r.read_u16().map(|offset| bci.wrapping_add_signed((offset as i16).into()));
    let instruction = match opcode {
        0x00 => I::Nop,
        0x01 => I::Null,
        0x02..=0x08 => I::Int(i32::from(opcode) - 0x03),
        0x09..=0x0A => I::Long((opcode - 0x09).into()),
        0x0B..=0x0D => I::Float((opcode - 0x0B).into()),
        0x0E..=0x0F => I::Double((opcode - 0x0E).into()),
        0x10 => I::Int((r.read_u8()? as i8).into()),
        0x11 => I::Int((r.read_u16()? as i16).into()),
        0x12 => I::Ldc { index: r.read_u8()?.into(), wide: false },
        0x13..=0x14 => I::Ldc { index: r.read_u16()?, wide: opcode == 0x14 },
        0x15..=0x19 => I::Load(KINDS[index_from(0x15)], r.read_u8()?.into()),
        0x1A..=0x2D => I::Load(KINDS[index_from(0x1A) / 4], index_from(0x1A) as u16 % 4),
        0x2E..=0x35 => I::ArrayLoad(ELEMENTS[index_from(0x2E)]),
        0x36..=0x3A => I::Store(KINDS[index_from(0x36)], r.read_u8()?.into()),
        0x3B..=0x4E => I::Store(KINDS[index_from(0x3B) / 4], index_from(0x3B) as u16 % 4),
        0x4F..=0x56 => I::ArrayStore(ELEMENTS[index_from(0x4F)]),
        0x57..=0x5F => I::Shuffle(SHUFFLES[index_from(0x57)]),
        0x60..=0x73 => I::Binary(KINDS[index_from(0x60) % 4], ARITHMETIC[index_from(0x60) / 4]),
        0x74..=0x77 => I::Negate(KINDS[index_from(0x74)]),
        0x78..=0x83 => I::Binary(KINDS[index_from(0x78) % 2], BITWISE[index_from(0x78) / 2]),
        0x84 => I::Increment { local: r.read_u8()?.into(), delta: (r.read_u8()? as i8).into() },
        0x85..=0x93 => I::Convert(KINDS[index_from(0x85) / 3 % 4], CONVERSION_RESULTS[index_from(0x85)]),
        0x94 => I::Compare(Kind::Long, 0),
        0x95..=0x98 => I::Compare(KINDS[2 + index_from(0x95) / 2], [-1, 1][index_from(0x95) % 2]),
        0x99..=0x9E => I::If(CONDITIONS[index_from(0x99)], BranchOperands::IntZero, read_target(r)?),
        0x9F..=0xA4 => I::If(CONDITIONS[index_from(0x9F)], BranchOperands::IntInt, read_target(r)?),
        0xA5..=0xA6 => I::If(CONDITIONS[index_from(0xA5)], BranchOperands::RefRef, read_target(r)?),
        0xA7 => I::Goto(read_target(r)?),
        0xA8 => I::Jsr(read_target(r)?),
        0xA9 => I::Ret(r.read_u8()?.into()),
        0xAA..=0xAB => return decode_switch(code, bci, opcode == 0xAA),
        0xAC..=0xB0 => I::Return(Some(KINDS[index_from(0xAC)])),
        0xB1 => I::Return(None),
        0xB2 => I::GetStatic(r.read_u16()?),
        0xB3 => I::PutStatic(r.read_u16()?),
        0xB4 => I::GetField(r.read_u16()?),
        0xB5 => I::PutField(r.read_u16()?),
        0xB6 => I::Invoke(InvokeKind::Virtual, r.read_u16()?),
        0xB7 => I::Invoke(InvokeKind::Special, r.read_u16()?),
        0xB8 => I::Invoke(InvokeKind::Static, r.read_u16()?),
        // The low two bytes of these operands are redundant.
        0xB9 => I::Invoke(InvokeKind::Interface, (r.read_u32()? >> 16) as u16),
        0xBA => I::InvokeDynamic((r.read_u32()? >> 16) as u16),
        0xBB => I::New(r.read_u16()?),
        0xBC => match r.read_u8()? {
            element @ 4..=11 => I::NewArray(NEW_ARRAY_ELEMENTS[usize::from(element - 4)]),
            element => return Err(DecodeError::ArrayType(element)),
        },
        0xBD => I::ANewArray(r.read_u16()?),
        0xBE => I::ArrayLength,
        0xBF => I::Throw,
        0xC0 => I::CheckCast(r.read_u16()?),
        0xC1 => I::InstanceOf(r.read_u16()?),
        0xC2 => I::MonitorEnter,
        0xC3 => I::MonitorExit,
        0xC4 => match (r.read_u8()?, r.read_u16()?) {
            (load @ 0x15..=0x19, local) => I::Load(KINDS[usize::from(load - 0x15)], local),
            (store @ 0x36..=0x3A, local) => I::Store(KINDS[usize::from(store - 0x36)], local),
            (0x84, local) => I::Increment { local, delta: r.read_u16()? as i16 },
            (0xA9, local) => I::Ret(local),
            (opcode, _) => return Err(DecodeError::WideOpcode(opcode)),
        },
        0xC5 => I::MultiANewArray { index: r.read_u16()?, dimensions: r.read_u8()? },
        0xC6..=0xC7 => I::If(CONDITIONS[index_from(0xC6)], BranchOperands::RefNull, read_target(r)?),
        0xC8 => I::Goto(bci.wrapping_add_signed(r.read_i32()?)),
        0xC9 => I::Jsr(bci.wrapping_add_signed(r.read_i32()?)),
        _ => return Err(DecodeError::Opcode(opcode)),
    };
    Ok((instruction, (code.len() - reader.get_remaining().len()) as u32))
}

fn decode_switch(code: &[u8], bci: u32, is_table: bool) -> Result<(Instruction<'_>, u32), DecodeError> {
    let mut reader = Reader::new(code);
    reader.read_bytes((bci as usize + 1).next_multiple_of(4))?;
    let default = bci.wrapping_add_signed(reader.read_i32()?);
    let low = is_table.then(|| reader.read_i32()).transpose()?;
    let words = match (low, reader.read_i32()?) {
        (Some(low), high) if low <= high => high.abs_diff(low) as usize + 1,
        (None, pair_count @ 0..) => pair_count as usize * 2,
        _ => return Err(DecodeError::SwitchSize),
    };
    let (words, _) = reader.read_bytes(words * 4)?.as_chunks();
    let next_bci = (code.len() - reader.get_remaining().len()) as u32;
    Ok((Instruction::Switch(Switch { words, bci, default, low }), next_bci))
}

/// Iterates over the instructions with their offsets. Iteration ends after the first error.
#[inline]
pub fn iter_instructions(code: &[u8]) -> impl Iterator<Item = Result<(u32, Instruction<'_>), DecodeError>> {
    let end = code.len() as u32;
    let mut next_bci = 0;
    std::iter::from_fn(move || {
        let bci = next_bci;
        (bci < end).then(|| {
            let decoded = decode_instruction(code, bci);
            next_bci = decoded.map_or(end, |(_, next_bci)| next_bci);
            decoded.map(|(instruction, _)| (bci, instruction))
        })
    })
}
