//! Dispatch strategies: how a handler finds the next one.

mod direct;
mod switch;
mod token;

pub use direct::Direct;
pub use switch::Switch;
pub use token::{ByteToken, Token};
