//! Intrinsics: Rust implementations of the JDK's hottest small methods, which run at the call site without a frame.
//!
//! An intrinsic either has exactly the method's behavior, or bails out before any side effect.

mod adapter;
mod arrays;
mod buffers;
pub(super) mod concat;
mod decimals;
mod digests;
mod hash_tables;
mod math;
mod objects;
mod registry;
mod startup;
mod string_builders;
mod string_coding;
mod string_slice;
mod strings;
mod system_services;
mod unsafe_access;

pub use registry::{as_native, find_row};
