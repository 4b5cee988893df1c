//! The per-instruction counters behind `--stats` and `--profile`.

use std::sync::atomic::AtomicU64;

use hashbrown::HashMap;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Code;

/// The counters of one instruction.
#[derive(Default)]
pub struct InsnCounters {
    pub execution_count: AtomicU64,
    /// How often it branched or threw.
    pub taken_count: AtomicU64,
    pub cache_hits: AtomicU64,
}

/// The call count per receiver class, keyed by name because the class may be unloaded before the report.
pub type ReceiverCounts = HashMap<Vec<u8>, u64, FxBuildHasher>;

/// The counters of one `Code`.
pub struct ExecutionCounters {
    /// For each instruction: while the JDK booted, and afterwards.
    pub counts: Box<[[InsnCounters; 2]]>,
    /// By the index of the call instruction. Filled only with `--profile`.
    pub receivers: Mutex<FxHashMap<usize, ReceiverCounts>>,
}

impl ExecutionCounters {
    pub fn get_or_create(code: &Code) -> &ExecutionCounters {
        code.execution_counters.get_or_init(|| {
            let counts = code.function.insns.iter().map(|_| Default::default()).collect();
            Box::new(ExecutionCounters { counts, receivers: Mutex::default() })
        })
    }
}
