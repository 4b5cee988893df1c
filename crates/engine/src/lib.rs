//! The interpreter: one definition of each operation, shared by the register engine and the stack engine.

mod code;
mod compiler;
mod handlers;
mod interpreter;
mod observe;
mod slow_path;
mod tiering;
mod vm_interface;

pub use vm_interface::create_engine;
