//! The Java Native Interface (JNI), and the other symbols that `libjvm.so` exports.
//!
//! A thread that runs native code does not block safepoints; each JNI function transitions it into the VM and back.
//! A `jobject` is a [`Handle`], and method and field IDs are pointers to the VM's metadata.
//!
//! A JNI function enters the VM through an `EnvToken`, which native code supplies. It is `unsafe` if it also trusts a
//! raw pointer or an object's type; any other function panics if an object has the wrong type.

mod abi;
mod arrays;
mod bind;
mod calls;
mod env;
mod exports;
pub mod invocation;
mod native_memory;
mod objects;
mod shared_library;
mod strings;
mod table;

pub use bind::bind_native_method;
pub use env::Env;
pub use objects::new_direct_buffer;
pub use shared_library::SharedLibrary;
pub use strings::new_platform_string;
