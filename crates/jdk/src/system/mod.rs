//! Process services: threads, references, time, signals and resource limits.

pub mod assertions;
pub mod flags;
mod limits;
mod out_of_memory;
pub mod reference_handler;
mod shutdown;
pub mod signals;
pub mod thread_dump;
pub mod threads;
mod time;

pub use flags::print_requested_flags;
pub use limits::{compute_default_max_heap, get_container_memory_limit, get_processor_count, raise_descriptor_limit};
pub use out_of_memory::run_out_of_memory_actions;
pub use reference_handler::wake_reference_handler;
pub use shutdown::shut_down_vm;
pub use signals::{install_signal_handlers, start_signal_dispatcher};
pub use threads::{
    attach_thread, create_main_thread_object, detach_thread, get_thread_name, is_virtual_thread, publish_state,
};
pub use time::{get_nano_time, get_time_since_epoch};
