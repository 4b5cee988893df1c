//! A Java virtual machine that translates bytecode to a register IR and interprets it.
//!
//! This library re-exports the crates that need no running VM. It must not name `unstack-engine` or `unstack-jdk`,
//! or the VM would be linked into `unstack-lab`.

#![forbid(unsafe_code)]

#[doc(inline)]
pub use {
    unstack_classfile as classfile, unstack_config as config, unstack_encoding as encoding, unstack_ir as ir,
    unstack_report as report, unstack_verify as verify,
};

/// Bytecode to baseline IR, and baseline IR to optimized IR.
pub mod translate {
    #[doc(inline)]
    pub use {unstack_optimize as optimize, unstack_translate::*};
}
