//! Frame states: the deoptimization metadata that maps optimized code to baseline code.

use crate::{Op, Reg};

/// One method in optimized code: the root method, or an inlined callee.
#[derive(Clone, Copy, Debug)]
pub struct InlineScope {
    pub method: u32,
    pub caller: Option<SourcePosition>,
    /// The distance in slots from the outermost frame pointer to this method's, had nothing been inlined.
    pub frame_offset: usize,
}

/// An instruction in the baseline code of a scope's method.
#[derive(Clone, Copy, Debug, Default)]
pub struct SourcePosition {
    pub scope: u16,
    pub bci: u16,
    pub index: u32,
}

/// The source position and frame state of an optimized instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub position: SourcePosition,
    /// Present for an instruction that may deoptimize or block, and for one whose exceptions some scope may catch.
    pub frame_state: Option<u16>,
    /// For the first instruction of a loop, the origin whose frame state is valid before it.
    pub loop_header: Option<u16>,
}

/// An abstract value in the translator or optimizer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    Register(Reg),
    Constant(i64),
    /// A constant, non-null object: the address of the root slot that holds it.
    Object(u32),
    /// An object removed by scalar replacement: an index into [`FrameState::virtual_objects`].
    VirtualObject(u16),
}

/// The location that deoptimization writes a value to.
#[derive(Clone, Copy, Debug)]
pub enum ValueLocation {
    /// A slot, relative to the outermost frame.
    Slot(Reg),
    /// The field of a virtual object that `store` writes.
    Field { object: u16, store: Op, offset: u32 },
}

#[derive(Clone, Copy, Debug)]
pub struct FrameStateValue {
    pub location: ValueLocation,
    pub value: Operand,
    pub is_reference: bool,
}

/// The progress of the baseline instruction at which a frame state resumes.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum FrameStateKind {
    /// The instruction has not started.
    #[default]
    Before,
    /// The instruction has consumed its operands, and will throw or produce its result.
    During {
        /// Some scope has an exception handler that covers the instruction.
        may_be_caught: bool,
    },
}

/// The state from which deoptimization rebuilds the baseline frames.
#[derive(Clone, Debug, Default)]
pub struct FrameState {
    /// The baseline instruction at which the innermost method resumes.
    pub resume_index: u32,
    pub kind: FrameStateKind,
    pub values: Vec<FrameStateValue>,
    /// The classes of the virtual objects to materialize.
    pub virtual_objects: Vec<u32>,
}

impl FrameState {
    /// The registers that it reads, and whether each is a reference.
    pub fn iter_registers(&self) -> impl Iterator<Item = (Reg, bool)> {
        self.values.iter().filter_map(|entry| match entry.value {
            Operand::Register(register) => Some((register, entry.is_reference)),
            _ => None,
        })
    }
}
