//! Dataflow analysis: the worklist solvers and the bit sets that all analyses share.
//!
//! | Analysis | Solver |
//! | --- | --- |
//! | Liveness of slots, and the optimizer's liveness of virtual registers | [`solve_backward`] |
//! | Retained locals, the IR checker, and the translator's check of structured locking | [`solve_forward`] |

mod adjacency;
pub mod bit_set;

use std::collections::BinaryHeap;

pub use adjacency::AdjacencyLists;

use crate::Function;

/// Finds the fixed point of a backward problem on the blocks `0..block_count`.
///
/// `update_block` recomputes the state at the start of a block. If that has changed, it passes each predecessor to
/// [`Worklist::add_block`].
#[inline]
pub fn solve_backward(block_count: usize, mut update_block: impl FnMut(u32, &mut Worklist)) {
    let (sweep, is_queued) = ((0..block_count as u32).collect(), vec![true; block_count]);
    let mut worklist = Worklist { current_block: 0, sweep, next_sweep: Vec::new(), is_queued };
    while !worklist.sweep.is_empty() {
        while let Some(block) = worklist.sweep.pop() {
            (worklist.current_block, worklist.is_queued[block as usize]) = (block, false);
            update_block(block, &mut worklist);
        }
        worklist.sweep.extend(worklist.next_sweep.drain(..));
    }
}

/// The blocks to update, in sweeps from the last to the first, so that a switch is not updated once for each case.
pub struct Worklist {
    current_block: u32,
    sweep: BinaryHeap<u32>,
    next_sweep: Vec<u32>,
    is_queued: Vec<bool>,
}

impl Worklist {
    #[inline]
    pub fn add_block(&mut self, block: u32) {
        if !std::mem::replace(&mut self.is_queued[block as usize], true) {
            if block < self.current_block { self.sweep.push(block) } else { self.next_sweep.push(block) }
        }
    }
}

/// Finds the fixed point of a forward problem on the reachable instructions of `function`, or the first error.
///
/// `merge` combines the state at a label with an incoming one, and returns whether it changed. `transfer` applies the
/// instruction at an index to the state, and appends each exception handler that it may reach, with the state there.
/// Its last call for an instruction has the final state.
pub fn solve_forward<State: Clone, Error>(
    function: &Function,
    entry_state: State,
    merge: impl Fn(&mut State, &State) -> Result<bool, Error>,
    mut transfer: impl FnMut(usize, &mut State, &mut Vec<(u32, State)>) -> Result<(), Error>,
) -> Result<(), Error> {
    let labels = function.compute_labels();
    let mut states_at_labels: Vec<Option<State>> = vec![None; labels.len()];
    let mut worklist = vec![(0, entry_state)];
    while let Some((start, incoming)) = worklist.pop() {
        let start = start as usize;
        let mut state = match &mut states_at_labels[start] {
            Some(state) => match merge(state, &incoming)? {
                true => state.clone(),
                false => continue,
            },
            unvisited => unvisited.insert(incoming).clone(),
        };
        for (index, insn) in function.insns.iter().enumerate().skip(start) {
            if index > start && labels[index] {
                worklist.push((index as u32, state));
                break;
            }
            transfer(index, &mut state, &mut worklist)?;
            function.for_each_target(insn, |target| worklist.push((target, state.clone())));
            if !insn.op.falls_through() {
                break;
            }
        }
    }
    Ok(())
}
