//! Code that is specific to Linux and glibc.

pub mod bus_error;
pub mod cgroup;
pub mod clock;
pub mod dynamic_linker;
pub mod malloc;
pub mod memory;
pub mod process;
pub mod resources;
pub mod signal;
pub mod thread;
