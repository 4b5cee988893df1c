//! Tiered execution: recompilation of hot methods, on-stack replacement (OSR) and deoptimization.

pub mod deoptimize;
pub mod policy;
