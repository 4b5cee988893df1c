//! Heap access from Rust: allocation, collection, handles, strings and values.

pub mod allocate;
pub mod collect;
pub mod handle;
pub mod location;
pub mod string;
pub mod value;
