//! Shared by all native methods and intrinsics: boxing, signature adapters and process exit.

pub mod boxing;
pub mod exit;
mod native;

pub use native::{
    NativeBuilder, make_noop_native, make_nullary_native, make_unsupported_native, throw_unsupported, wrap_native,
    wrap_untyped_native,
};
