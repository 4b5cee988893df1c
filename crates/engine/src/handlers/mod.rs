//! The fast path: micro-operations, and the threaded-code handlers that are composed from them.

pub mod dispatch;
pub mod generated;
pub mod micro_op;
mod strategies;
pub mod switch_tree;
