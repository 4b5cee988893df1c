//! The VM's options, and the tokenizer for argument files and option variables.

pub mod settings;
pub mod tokenizer;
