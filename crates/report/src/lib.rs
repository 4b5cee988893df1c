//! The reports that the VM writes and the lab reads: their JSON schema, its migration, and the names in them.

#![forbid(unsafe_code)]

mod migration;
mod names;
mod schema;

pub use migration::ReadError;
pub use names::{MethodPattern, format_pool_entry, format_pool_operand, shorten_class_name, suggest_similar_names};
pub use schema::{
    CallSiteProfile, Counts, FORMAT_VERSION, FusibleSequence, ListingLine, MethodProfile, Profile, StackNode, Stats,
    Translation,
};
