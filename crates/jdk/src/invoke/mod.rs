//! Method handles, dynamic constants and dynamically linked calls.
//!
//! The slow path is an upcall to `MethodHandleNatives`. Initializing `java.lang.invoke` takes longer than most programs
//! run, so the call sites that javac emits are linked to generated hidden classes instead. A direct linker resolves the
//! same symbolic references in the same order as the slow path, so loaders observe the same calls and a failure throws
//! the same error. Any site that the bootstrap method would reject, or link differently, takes the slow path.

mod call_site;
mod class_writer;
mod concat;
mod lambda;
mod linker;
mod records;
mod resolution;
mod var_handle;

pub use linker::{link_call, notify_class_initializing, resolve_constant};
