//! The intermediate representation (IR) that both engines execute, independent of their encodings.
//!
//! Every instruction specifies the frame slots that it reads and writes. Stack code is the special case in which
//! those are the top of the operand stack, so that its encoding can omit them.
//!
//! ```text
//!  ... arguments | return address | caller's frame | other locals | operand stack ... callee's arguments
//!                ^ frame pointer, Reg::HEADER
//! ```

#![forbid(unsafe_code)]

mod check;
pub mod dataflow;
mod descriptor;
mod frame_state;
mod function;
mod insn;
pub mod intrinsics;
mod liveness;
mod op;
mod print;
mod retained_locals;
pub mod semantics;

pub use check::{CheckError, check_function};
pub use descriptor::{
    ControlKind, Effect, ImmediateForm, ImmediateKind, Inverse, MemoryAccess, MemoryKind, OpDescriptor, ValueForm,
};
pub use frame_state::{
    FrameState, FrameStateKind, FrameStateValue, InlineScope, Operand, Origin, SourcePosition, ValueLocation,
};
pub use function::{Function, Handler, RegisterLists, Switch};
pub use insn::{Flags, Insn, MonitorCheck, Reg, StackShuffle};
pub use liveness::{LiveSet, Liveness};
pub use op::{Op, Operation, PureOperation, ops};
pub use print::{NumericSymbolizer, Symbolizer};
pub use retained_locals::RetainedLocals;
