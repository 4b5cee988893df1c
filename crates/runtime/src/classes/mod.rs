//! Class metadata: classes, their members, field layout, member lookup and dispatch tables.

pub mod class;
pub mod class_builder;
pub mod dispatch_tables;
pub mod field_layout;
pub mod member;
pub mod member_lookup;
pub mod signature_polymorphic;
pub mod well_known;
