//! Code that is specific to x86-64 and its System V ABI.

pub mod bulk;
pub mod cpu;
pub mod handler_abi;
pub mod native_abi;
