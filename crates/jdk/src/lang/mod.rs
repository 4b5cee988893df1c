//! Native methods for reflection, class loading, modules and stack inspection.

mod accessor_frames;
pub mod array;
pub mod callers;
pub mod class;
pub mod constant_pool;
pub mod loader;
mod loader_fast_path;
pub mod member_name;
pub mod members;
pub mod module;
mod npe_message;
pub mod object;
mod open_jar;
pub mod reflective_call;
pub mod stack_trace;
pub mod stack_walker;
pub mod unsafe_natives;

pub use class::{get_protection_domain, has_security_manager, initialize_mirror};
pub use loader::{LoaderExt, define_class, load_class};
pub(super) use members::{find_reflected_field, new_mirror_array};
pub use members::{get_reflected_field, get_reflected_method, reflect_field, reflect_method};
pub use module::{
    create_java_base_stub, describe_loader, describe_origins, get_module, get_module_access_error, is_same_module,
};
pub use reflective_call::find_intrinsic;
pub use stack_trace::{StackTrace, get_source_position};

pub use object::is_cloneable;
