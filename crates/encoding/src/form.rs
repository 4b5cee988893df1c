//! Instruction encoding.
//!
//! Code is a sequence of superinstructions. Each is an opcode, which identifies a handler, followed by the operands of
//! one to five instructions. It is padded to a multiple of the opcode size.
//!
//! ```text
//! | opcode | immediate | result: u8 | sources: u8 ... | list end: u8 | target: u32 | ... | call's result: u16 |
//! ```
//!
//! An instruction has only the operands that its descriptor and form require. If they do not fit or are unresolved, it
//! is encoded with token 0, which exits to the slow path. The argument moves of an unresolved call take the slow path
//! with it.

use unstack_ir::{ControlKind, Op, Reg};
use unstack_translate::Machine;

use crate::Dispatch;

/// The slot that operand byte 0 encodes.
pub const MIN_SLOT: Reg = Reg(Reg::HEADER.0 - 32);

/// An operation, with its use of the accumulator.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Form {
    pub op: Op,
    /// The index of the source that is read from the accumulator.
    pub accumulator_source: Option<u8>,
    /// The result is written only to the accumulator, not to its slot.
    pub is_transient: bool,
}

/// The byte offsets of an instruction's operands.
#[derive(Clone, Copy)]
pub struct OperandLayout {
    pub target: Option<u8>,
    pub result: Option<u8>,
    pub sources: [Option<u8>; 3],
    pub list_end: Option<u8>,
    pub size: u8,
    /// How many values stack code pops.
    pub pop_count: u8,
}

impl OperandLayout {
    /// With one-byte opcodes, a branch target is a 16-bit offset from the opcode instead of an address.
    #[inline(always)]
    pub const fn get_size(&self, dispatch: Dispatch) -> usize {
        self.size as usize - if matches!(dispatch, Dispatch::ByteToken) && self.target.is_some() { 2 } else { 0 }
    }
}

/// Reserves the next `operand_size` bytes of a layout if `is_present`, and returns their offset.
const fn reserve_operand(size: &mut u8, is_present: bool, operand_size: u8) -> Option<u8> {
    *size += is_present as u8 * operand_size;
    if is_present { Some(*size - operand_size) } else { None }
}

impl Form {
    /// `flags` is as in the superinstruction tables: `accumulator_source` plus 1 (0 for none), plus 4 if transient.
    #[inline]
    pub const fn new(op: Op, flags: u8) -> Form {
        Form { op, accumulator_source: (flags & 3).checked_sub(1), is_transient: flags & 4 != 0 }
    }

    #[inline]
    pub const fn from_op(op: Op) -> Form {
        Form::new(op, 0)
    }

    #[inline]
    pub const fn reads_accumulator(self, source: usize) -> bool {
        matches!(self.accumulator_source, Some(accumulator_source) if accumulator_source as usize == source)
    }

    const fn compute_layout(self, is_stack: bool) -> OperandLayout {
        let descriptor = self.op.get_descriptor();
        let pop_count = if is_stack && !descriptor.has_explicit_sources { descriptor.source_count } else { 0 };
        let (explicit_count, size) = (descriptor.source_count - pop_count, &mut (descriptor.immediate_size as u8));
        OperandLayout {
            result: reserve_operand(
                size,
                descriptor.has_result && !self.is_transient && (!is_stack || descriptor.has_explicit_result),
                1,
            ),
            sources: [
                reserve_operand(size, explicit_count > 0 && !self.reads_accumulator(0), 1),
                reserve_operand(size, explicit_count > 1 && !self.reads_accumulator(1), 1),
                reserve_operand(size, explicit_count > 2 && !self.reads_accumulator(2), 1),
            ],
            list_end: reserve_operand(size, descriptor.has_list, 1),
            target: reserve_operand(size, descriptor.is_branch, 4),
            size: if matches!(descriptor.control, ControlKind::Calls) { 8 } else { *size },
            pop_count: pop_count as u8,
        }
    }

    #[inline]
    pub const fn get_layout(self, machine: Machine) -> &'static OperandLayout {
        const FORM_COUNT: usize = 8 * Op::ALL.len();
        const LAYOUTS: &[OperandLayout; 2 * FORM_COUNT] = &{
            let mut layouts = [Form::from_op(Op::Nop).compute_layout(false); 2 * FORM_COUNT];
            let mut index = 0;
            while index < 2 * FORM_COUNT {
                layouts[index] =
                    Form::new(Op::ALL[index % FORM_COUNT / 8], index as u8 % 8).compute_layout(index >= FORM_COUNT);
                index += 1;
            }
            layouts
        };
        let flags = 4 * self.is_transient as u8
            + if let Some(accumulator_source) = self.accumulator_source { accumulator_source + 1 } else { 0 };
        &LAYOUTS[FORM_COUNT * machine as usize + 8 * self.op as usize + flags as usize]
    }
}

/// Parses the output of [`Display`](std::fmt::Display).
impl std::str::FromStr for Form {
    type Err = String;

    fn from_str(text: &str) -> Result<Form, String> {
        let (name, flags) = text.split_once('(').unwrap_or((text, ""));
        let op = Op::ALL.iter().find(|op| format!("{op:?}") == name).ok_or(format!("unknown operation '{name}'"))?;
        let accumulator_source =
            ['a', 'b', 'c'].iter().position(|&flag| flags.contains(flag)).map(|source| source as u8);
        Ok(Form { op: *op, accumulator_source, is_transient: flags.contains('t') })
    }
}

/// The syntax of the superinstruction tables, such as `Add(a t)`.
impl std::fmt::Display for Form {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let accumulator_source =
            self.accumulator_source.map(|accumulator_source| ["a", "b", "c"][usize::from(accumulator_source)]);
        let flags: Vec<&str> = accumulator_source.into_iter().chain(self.is_transient.then_some("t")).collect();
        write!(f, "{:?}", self.op)?;
        if flags.is_empty() { Ok(()) } else { write!(f, "({})", flags.join(" ")) }
    }
}
