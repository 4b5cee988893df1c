//! Platform abstraction layer: the code that is specific to x86-64 or to Linux with glibc.
//!
//! No other crate uses `libc` or `std::arch`. A port adds a sibling of `x86_64` or `linux` that has the same public
//! modules.

#![deny(clippy::undocumented_unsafe_blocks)]

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
compile_error!("unstack supports only x86-64 Linux with glibc");

mod linux;
mod x86_64;

pub use linux::{bus_error, cgroup, clock, dynamic_linker, malloc, memory, process, resources, signal, thread};
pub use x86_64::{bulk, cpu, handler_abi, native_abi};
