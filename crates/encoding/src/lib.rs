//! The instruction encoding: operand layouts, and the selection of superinstructions that cover a function.

#![forbid(unsafe_code)]

mod byte_opcodes;
mod dispatch;
mod fixed;
mod form;
mod superinstructions;

pub use byte_opcodes::{get_byte_opcodes, index_by_byte_opcode};
pub use dispatch::Dispatch;
pub use fixed::get_fixed_superinstructions;
pub use form::{Form, MIN_SLOT, OperandLayout};
pub use superinstructions::{SuperinstructionSet, Tiling};
