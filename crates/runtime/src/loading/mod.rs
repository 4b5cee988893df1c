//! Class loading (JVMS 5.3): loaders, class definition and loader constraints.

pub mod define;
pub mod loader;
pub mod loader_constraints;
pub mod package_access;
pub mod supertypes;
