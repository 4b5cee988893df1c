//! Java threads: their stacks, safepoints and monitors.

pub mod calls;
pub mod memory_fault;
pub mod monitor;
pub mod safepoint;
pub mod shared;
pub mod stack;
pub mod thread;
