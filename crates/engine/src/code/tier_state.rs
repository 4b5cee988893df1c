//! The tiering state of one translation: its optimized code and its failed speculations.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;
use thin_vec::ThinVec;

use super::Code;

/// The recompilation backoff doubles after every this many compilations of one method.
const RECOMPILE_BACKOFF_INTERVAL: u32 = 24;

/// The tiering state of one `Code`.
#[derive(Default)]
pub struct TierState {
    /// Of baseline code.
    pub versions: Mutex<CompiledVersions>,
    /// The indices of the baseline branches, loops and calls at which a speculation has failed.
    pub failed_speculations: Mutex<ThinVec<u32>>,
    pub has_failed_speculations: AtomicBool,
    /// How many more deoptimizations invalidate this optimized code.
    pub remaining_deopt_count: AtomicU32,
    /// The baseline index of the `IncrementCounter` at which this code is entered: a loop header or the method entry.
    pub osr_entry_index: AtomicU32,
}

#[derive(Default)]
pub struct CompiledVersions {
    /// Optimized code, by the baseline index of the `IncrementCounter` at which it is entered.
    pub optimized: ThinVec<(usize, &'static Code)>,
    pub compile_count: u32,
    pub has_bailed_out: bool,
    /// The total instruction count of all re-encodings.
    pub reencoded_count: usize,
    /// The baseline code, quickened and without counters, and the map from baseline indices to its indices.
    pub reencoded: Option<(&'static Code, ThinVec<u32>)>,
}

impl CompiledVersions {
    pub fn get_backoff_factor(&self) -> u32 {
        1 << (self.compile_count / RECOMPILE_BACKOFF_INTERVAL).min(20)
    }
}

impl TierState {
    pub fn has_failed_speculation(&self, index: usize) -> bool {
        self.has_failed_speculations.load(Relaxed) && self.failed_speculations.lock().contains(&(index as u32))
    }

    pub fn is_baseline_only(&self) -> bool {
        let versions = self.versions.lock();
        versions.compile_count == 0 && versions.reencoded.is_none()
    }

    pub fn record_failed_speculation(&self, index: usize) {
        if !self.has_failed_speculation(index) {
            self.failed_speculations.lock().push(index as u32);
            self.has_failed_speculations.store(true, Relaxed);
        }
    }

    /// Stops new calls and OSR transitions from entering the optimized code of `baseline` for which `is_invalid` holds.
    pub fn invalidate_code(baseline: &Code, recompile_delay: u32, is_invalid: impl Fn(&Code) -> bool) {
        for (index, code) in
            baseline.tier_state.versions.lock().optimized.extract_if(.., |version| is_invalid(version.1))
        {
            baseline.get_counter(index).postpone_overflow(recompile_delay);
            _ = baseline.method.entry.compare_exchange(
                code.get_entry_address(),
                baseline.get_entry_address(),
                Release,
                Relaxed,
            );
        }
    }
}
