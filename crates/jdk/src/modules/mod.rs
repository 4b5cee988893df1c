//! The boot layer: where its classes come from, and when its module graph is built.

pub mod boot_path;
pub mod lazy_module_graph;
