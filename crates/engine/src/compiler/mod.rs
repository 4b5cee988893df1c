//! The VM's side of the optimizing compiler: the answers to its queries about classes, constants and intrinsics.

pub mod compiler_interface;
pub mod constant_loads;
pub mod finalization;
mod intrinsics;
