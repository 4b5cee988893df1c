//! Creation of the VM, and the interface through which its runtime calls the JDK layer.

pub mod boot;
pub mod embedding;
mod library;
