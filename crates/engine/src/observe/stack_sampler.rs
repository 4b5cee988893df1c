//! Call stack sampling, by instruction count so that profiles are reproducible.

use std::cell::Cell;
use std::ops::ControlFlow;

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use unstack_report::StackNode;
use unstack_runtime::Thread;

use super::names;

/// In instructions. It is prime, so that few loops alias with it.
const SAMPLE_PERIOD: u32 = 4999;
/// A deeper stack is truncated to its top frames.
const MAX_STACK_DEPTH: usize = 512;

thread_local!(static SAMPLE_COUNTDOWN: Cell<u32> = const { Cell::new(SAMPLE_PERIOD) });

#[derive(Default)]
pub struct StackSampler(Mutex<CallTree>);

#[derive(Default)]
struct CallTree {
    frames: IndexSet<String>,
    /// The index in `frames`, by method id.
    frame_indices: FxHashMap<u32, usize>,
    /// Sample counts, by the caller's node index and the frame index.
    nodes: IndexMap<(Option<usize>, usize), u64, FxBuildHasher>,
}

impl StackSampler {
    /// How many instructions this thread may execute before it must call [`StackSampler::count_insn`].
    #[inline]
    pub fn get_countdown(&self) -> u32 {
        SAMPLE_COUNTDOWN.get()
    }

    #[inline]
    pub fn set_countdown(&self, countdown: u32) {
        SAMPLE_COUNTDOWN.set(countdown);
    }

    /// Called before `thread` executes the instruction at its published position.
    #[inline]
    pub fn count_insn(&self, thread: &Thread, is_sampling: bool) {
        let countdown = SAMPLE_COUNTDOWN.get().checked_sub(1);
        SAMPLE_COUNTDOWN.set(countdown.unwrap_or(SAMPLE_PERIOD - 1));
        if is_sampling && countdown.is_none() {
            self.sample_stack(thread);
        }
    }

    #[cold]
    fn sample_stack(&self, thread: &Thread) {
        let (CallTree { frames, frame_indices, nodes }, mut stack) = (&mut *self.0.lock(), Vec::new());
        thread.for_each_virtual_frame(|activation| {
            let index_entry = frame_indices.entry(activation.method.get_id());
            stack.push(
                *index_entry.or_insert_with(|| frames.insert_full(names::format_method_name(activation.method)).0),
            );
            if stack.len() < MAX_STACK_DEPTH { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let insert_child = |caller, &frame| {
            let entry = nodes.entry((caller, frame));
            let node = entry.index();
            entry.or_default();
            Some(node)
        };
        if let Some(leaf) = stack.iter().rev().fold(None, insert_child) {
            nodes[leaf] += 1;
        }
    }

    /// Called on class unloading, after which method ids may be reused.
    pub fn clear_method_cache(&self) {
        self.0.lock().frame_indices.clear();
    }

    pub fn take_call_tree(&self) -> (Vec<String>, Vec<StackNode>) {
        let CallTree { frames, nodes, .. } = std::mem::take(&mut *self.0.lock());
        let node = |((caller, frame), sample_count)| StackNode {
            caller,
            frame,
            instructions: sample_count * u64::from(SAMPLE_PERIOD),
        };
        (frames.into_iter().collect(), nodes.into_iter().map(node).collect())
    }
}
