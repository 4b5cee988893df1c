//! The registry of native methods: binds each to a built-in Rust function, or else to a JNI function.

#![allow(clippy::unit_arg, reason = "`Ok(action())` keeps the match arm of a native method on one line")]

mod binding;
mod lang;
mod management;
mod properties;
mod system;

pub use binding::bind_native;
