//! Liveness analysis: which slots a later instruction reads, and which of those it reads as references.
//!
//! Verified code uses a value only as its own type, so the second set is a sufficient oop map. It is computed lazily,
//! when the collector or the optimizer first queries a method.

use std::ops::Range;

use smallvec::SmallVec;

use crate::dataflow::{AdjacencyLists, bit_set, solve_backward};
use crate::{Flags, Function, Insn, Op, Reg, StackShuffle};

/// Longer blocks are split, since a query about an instruction scans its block.
const MAX_BLOCK_LENGTH: usize = 32;

/// Two bits for each slot of a frame: whether it is live, and whether it is read as a reference.
#[derive(Clone, PartialEq, Eq)]
pub struct LiveSet {
    first_slot: Reg,
    words: SmallVec<u64, 2>,
}

impl LiveSet {
    fn new(slots: &Range<Reg>) -> LiveSet {
        LiveSet {
            first_slot: slots.start,
            words: smallvec::from_elem(0, (slots.end.to_index() - slots.start.to_index()) / 32 + 1),
        }
    }

    #[inline]
    fn get_live_bit(&self, slot: Reg) -> usize {
        2 * (slot.to_index() - self.first_slot.to_index())
    }

    #[inline]
    fn remove(&mut self, slot: Reg) {
        let (bit, words) = (self.get_live_bit(slot), &mut *self.words);
        bit_set::remove(words, bit);
        bit_set::remove(words, bit + 1);
    }

    #[inline]
    pub(super) fn insert(&mut self, (slot, is_reference): (Reg, bool)) {
        let (bit, words) = (self.get_live_bit(slot), &mut *self.words);
        bit_set::insert(words, bit);
        bit_set::insert(words, bit + usize::from(is_reference));
    }

    fn union_with(&mut self, other: &LiveSet) {
        bit_set::union_with(&mut self.words, &other.words);
    }

    #[inline]
    pub fn contains(&self, slot: Reg) -> bool {
        bit_set::contains(&self.words, self.get_live_bit(slot))
    }

    /// The live slots in order, and whether each holds a reference.
    pub fn iter(&self) -> impl Iterator<Item = (Reg, bool)> {
        let live_bits = bit_set::iter(&self.words).filter(|bit| bit % 2 == 0);
        live_bits.map(|bit| (self.first_slot.add_slots(bit / 2), bit_set::contains(&self.words, bit + 1)))
    }
}

struct Block {
    start: u32,
    /// The live slots at the start and at the end of the block.
    live_in: LiveSet,
    live_out: LiveSet,
    /// The slots that are live on entry to the block's exception handlers.
    live_in_handlers: LiveSet,
}

pub struct Liveness {
    blocks: Vec<Block>,
}

impl Liveness {
    pub fn from_function(function: &Function) -> Liveness {
        let mut starts = function.compute_labels();
        starts.push(false);
        for (index, insn) in function.insns.iter().enumerate() {
            starts[index] |= index % MAX_BLOCK_LENGTH == 0;
            starts[index + 1] |= insn.op.get_descriptor().is_branch || !insn.op.falls_through();
        }
        for handler in &function.handlers {
            (starts[handler.range.start as usize], starts[handler.range.end as usize]) = (true, true);
        }
        let empty = || LiveSet::new(&function.slots);
        let blocks = (0..function.insns.len() as u32).filter(|&index| starts[index as usize]);
        let blocks = blocks
            .map(|start| Block { start, live_in: empty(), live_out: empty(), live_in_handlers: empty() })
            .collect();
        let mut liveness = Liveness { blocks };
        liveness.solve_dataflow(function);
        liveness
    }

    fn find_block(&self, index: usize) -> usize {
        self.blocks.partition_point(|block| block.start as usize <= index) - 1
    }

    fn get_block_range(&self, function: &Function, block: usize) -> Range<usize> {
        let end = self.blocks.get(block + 1).map_or(function.insns.len(), |next| next.start as usize);
        self.blocks[block].start as usize..end
    }

    /// The predecessors of each block, and whether each edge is an exception edge.
    fn compute_predecessors(&self, function: &Function) -> AdjacencyLists<(u32, bool)> {
        let find_block = |index: u32| self.find_block(index as usize) as u32;
        let mut edges = Vec::with_capacity(2 * self.blocks.len());
        for block in 0..self.blocks.len() as u32 {
            let last = &function.insns[self.get_block_range(function, block as usize).end - 1];
            function.for_each_target(last, |target| edges.push((find_block(target), (block, false))));
            if last.op.falls_through() && block as usize + 1 < self.blocks.len() {
                edges.push((block + 1, (block, false)));
            }
        }
        for handler in &function.handlers {
            let covered = find_block(handler.range.start)..=find_block(handler.range.end - 1);
            edges.extend(covered.map(|block| (find_block(handler.target), (block, true))));
        }
        AdjacencyLists::new(self.blocks.len(), &edges)
    }

    fn solve_dataflow(&mut self, function: &Function) {
        let predecessors = self.compute_predecessors(function);
        solve_backward(self.blocks.len(), |block, worklist| {
            let live_in = self.compute_live_in(function, self.blocks[block as usize].start as usize);
            if live_in == self.blocks[block as usize].live_in {
                return;
            }
            for &(predecessor, is_exception_edge) in predecessors.get(block) {
                let Block { live_out, live_in_handlers, .. } = &mut self.blocks[predecessor as usize];
                if is_exception_edge {
                    live_in_handlers.union_with(&live_in);
                    live_in_handlers.remove(function.stack_base);
                } else {
                    live_out.union_with(&live_in);
                }
                worklist.add_block(predecessor);
            }
            self.blocks[block as usize].live_in = live_in;
        });
    }

    /// The slots that must be preserved while the instruction at `index` executes; its own operands do not count.
    pub fn compute_live_across(&self, function: &Function, index: usize) -> LiveSet {
        let block = self.find_block(index);
        let Block { live_out, live_in_handlers, .. } = &self.blocks[block];
        let mut live = live_out.clone();
        for insn in function.insns[index + 1..self.get_block_range(function, block).end].iter().rev() {
            transfer_result(function, insn, live_in_handlers, &mut live);
            transfer_sources(function, insn, &mut live);
        }
        transfer_result(function, &function.insns[index], live_in_handlers, &mut live);
        live
    }

    /// Sets [`Flags::DEAD_AFTER_NEXT`] on each instruction whose result only the next instruction reads.
    pub fn mark_dead_after_next(function: &mut Function) {
        let liveness = Liveness::from_function(function);
        for (block_index, block) in liveness.blocks.iter().enumerate() {
            let mut live = block.live_out.clone();
            for index in liveness.get_block_range(function, block_index).rev() {
                transfer_result(function, &function.insns[index], &block.live_in_handlers, &mut live);
                if let Some(previous) = function.insns[..index].last_mut() {
                    previous.flags.set(
                        Flags::DEAD_AFTER_NEXT,
                        previous.get_result().is_some_and(|result| !live.contains(result)),
                    );
                }
                transfer_sources(function, &function.insns[index], &mut live);
            }
        }
    }

    /// The slots that are live just before the instruction at `index`.
    pub fn compute_live_in(&self, function: &Function, index: usize) -> LiveSet {
        let mut live = self.compute_live_across(function, index);
        transfer_sources(function, &function.insns[index], &mut live);
        live
    }
}

#[inline]
fn transfer_result(function: &Function, insn: &Insn, live_in_handlers: &LiveSet, live: &mut LiveSet) {
    if let Some(result) = insn.get_result() {
        live.remove(result);
    } else if insn.op == Op::Shuffle {
        let StackShuffle { copy_count, skip_count, .. } = StackShuffle::from_bits(insn.imm);
        (0..2 * copy_count + skip_count)
            .for_each(|index| live.remove(insn.get_list_end().sub_slots(copy_count + skip_count).add_slots(index)));
    }
    live.union_with(live_in_handlers);
    function.iter_frame_state_reads(insn.origin).for_each(|read| live.insert(read));
}

#[inline]
fn transfer_sources(function: &Function, insn: &Insn, live: &mut LiveSet) {
    function.iter_reads(insn).for_each(|read| live.insert(read));
}
