//! Linking and initialization (JVMS 5.4 and 5.5): verification, resolution and access control.

pub mod access_control;
pub mod dynamic_resolution;
pub mod initialize;
pub mod link;
pub mod recorded_errors;
pub mod resolve;
