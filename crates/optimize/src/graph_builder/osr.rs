//! On-stack replacement (OSR): optimized code whose entry is a loop header of the baseline code.
//!
//! Such code continues the baseline frame, since the slots that are live at any entry are precolored registers. It ends
//! with a `Deoptimize` at the back edge of an enclosing loop.

/// The assumed trip count of a loop that is entered by OSR.
const OSR_TRIP_COUNT_ESTIMATE: f32 = 10.0;

pub fn is_osr_entry(entry: usize) -> bool {
    entry != 0
}

/// The estimated number of executions of the block at `entry` per entry to the optimized code.
pub fn estimate_entry_frequency(entry: usize) -> f32 {
    if is_osr_entry(entry) { OSR_TRIP_COUNT_ESTIMATE } else { 1.0 }
}

/// Whether a jump to `target` repeats a loop that encloses the one at `entry`. If it were compiled, the two loops would
/// appear to share a header, and nothing would be invariant in the inner one.
pub fn exits_osr_region(entry: usize, target: u32) -> bool {
    (target as usize) < entry
}
