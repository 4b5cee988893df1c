//! Configuration that the VM and the lab share: engine options, JDK discovery and class path wildcards.

mod class_path;
mod jdk_home;
mod options;

pub use class_path::expand_wildcards;
pub use jdk_home::{Jdk, get_jdk};
pub use options::Options;
