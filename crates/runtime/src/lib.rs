//! The runtime that both engines share: classes and their loaders, linking, threads, monitors and exceptions.
//!
//! It is independent of instruction encodings and JDK versions. It runs Java code through [`Engine`] and calls
//! the class library through [`Library`].
//!
//! Whatever can reach a safepoint takes `&mut Thread`, and a [`Ref`](unstack_heap::Ref) borrows the [`Thread`], whose
//! documentation shows what that rejects. One rule is left to the programmer: no Rust lock is held across a safepoint,
//! and every wait happens inside [`Thread::run_blocking`].

mod classes;
pub mod console;
pub mod error;
mod linking;
mod loading;
mod objects;
mod threads;
mod vm;

pub use classes::class::{Class, ClassState};
pub use classes::field_layout::{FIRST_SUBWORD_OFFSET, STATICS_START};
pub use classes::member::{Arguments, Field, Intrinsic, IntrinsicKind, IntrinsicRow, Method, NativeFunction};
pub use classes::signature_polymorphic::is_signature_polymorphic;
pub use classes::well_known::WellKnownClasses;
pub use error::{JResult, Thrown};
pub use linking::dynamic_resolution::LinkedCallSite;
pub use linking::resolve::MethodTarget;
pub use loading::define::{ClassDefinition, HiddenClassOptions};
pub use loading::loader::{Loader, Package};
pub use objects::handle::Handle;
pub use objects::location::{FieldCache, FieldValue, Location, ToRef};
pub use objects::string::JavaString;
pub use objects::value::{FromValue, Value};
pub use threads::memory_fault::install_bus_error_handler;
pub use threads::monitor::LockStack;
pub use threads::safepoint::Threads;
pub use threads::shared::{SharedThread, ThreadRef};
pub use threads::thread::{FrameAnchor, Thread, ThreadContext, ThreadState};
pub use vm::{CodeValidity, Engine, Library, Options, Verification, VirtualFrame, Vm, get_vm};

/// Whether this crate has debug assertions. The engine tests it, since it is built without its own to keep tail calls.
pub const HAS_DEBUG_ASSERTIONS: bool = cfg!(debug_assertions);
