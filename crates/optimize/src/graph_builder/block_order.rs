//! Block ordering and loop detection: the executed blocks of baseline code, in reverse postorder.
//!
//! A block is an `IncrementCounter` and the instructions up to the next one.

use std::ops::Range;

use bumpalo::Bump;
use bumpalo::collections::Vec;
use unstack_ir::dataflow::AdjacencyLists;
use unstack_ir::{Op, Reg};

use super::osr;
use crate::ProfiledMethod;
use crate::dominators::DominatorTree;

const UNVISITED: u16 = u16::MAX;

pub struct BaselineBlock<'a> {
    pub insns: Range<usize>,
    pub count: u32,
    /// The index of the first instruction of each successor that has executed.
    pub successors: &'a [u32],
    pub loop_info: Option<LoopInfo<'a>>,
}

/// The properties of the loop that a block is the header of.
#[derive(Clone, Copy)]
pub enum LoopInfo<'a> {
    /// The header is the only entry. The loop writes only these slots, which are sorted.
    Reducible(&'a [Reg]),
    /// The loop has another entry.
    Irreducible,
}

pub struct BlockOrder<'a> {
    pub blocks: Vec<'a, BaselineBlock<'a>>,
    /// For the first instruction of each block, the block's index in `blocks`.
    block_indices: &'a mut [u16],
    /// The number of instructions, excluding counters.
    pub insn_count: usize,
}

impl<'a> BlockOrder<'a> {
    pub fn new(arena: &'a Bump, baseline: &dyn ProfiledMethod, entry: usize) -> BlockOrder<'a> {
        let block_indices = arena.alloc_slice_fill_copy(baseline.get_function().insns.len(), UNVISITED);
        let (mut blocks, mut insn_count) = (Vec::new_in(arena), 0);
        let mut dfs_stack = bumpalo::vec![in arena; (scan_block(arena, baseline, entry, entry), 0)];
        block_indices[entry] = 0;
        while let Some((block, visited_count)) = dfs_stack.last_mut() {
            let successor = block.successors.get(*visited_count).map(|&successor| successor as usize);
            *visited_count += 1;
            match successor {
                Some(successor) if block_indices[successor] == UNVISITED => {
                    block_indices[successor] = 0;
                    dfs_stack.push((scan_block(arena, baseline, entry, successor), 0));
                }
                Some(_) => {}
                None => blocks.extend(dfs_stack.pop().map(|(block, _)| block)),
            }
        }
        blocks.reverse();
        for (block_index, block) in blocks.iter().enumerate() {
            block_indices[block.insns.start] = block_index as u16;
            insn_count += block.insns.len() - 1;
        }
        let mut block_order = BlockOrder { blocks, block_indices, insn_count };
        block_order.find_loops(arena, baseline);
        block_order
    }

    /// The index of the block that starts at `target`, if the edge to it from block `from` has executed.
    pub fn find_successor(&self, from: usize, target: usize) -> Option<usize> {
        self.blocks[from].successors.contains(&(target as u32)).then(|| self.block_indices[target].into())
    }

    pub fn has_loops(&self) -> bool {
        self.blocks.iter().any(|block| block.loop_info.is_some())
    }

    fn find_loops(&mut self, arena: &'a Bump, baseline: &dyn ProfiledMethod) {
        let edges = self
            .blocks
            .iter()
            .zip(0u32..)
            .flat_map(|(block, source)| block.successors.iter().map(move |&target| (target, source)));
        let edges = edges.map(|(target, source)| (u32::from(self.block_indices[target as usize]), source));
        // In reverse postorder, every cycle has a retreating edge.
        let retreating_edges = edges.clone().filter(|(target, source)| target <= source);
        let mut headers = Vec::from_iter_in(retreating_edges.map(|(header, _)| header), arena);
        if headers.is_empty() {
            return;
        }
        headers.sort_unstable();
        headers.dedup();
        let dominators = DominatorTree::new(AdjacencyLists::new(self.blocks.len(), &Vec::from_iter_in(edges, arena)));
        for header in headers {
            let natural_loop = dominators
                .find_natural_loop(header)
                .filter(|natural_loop| natural_loop.entry_blocks.iter().all(|&source| source < header));
            self.blocks[header as usize].loop_info = Some(match natural_loop {
                Some(natural_loop) => LoopInfo::Reducible(self.list_written_slots(arena, baseline, &natural_loop.body)),
                None => LoopInfo::Irreducible,
            });
        }
    }

    /// The sorted slots that `blocks` write, and the slot in which a handler receives its exception.
    fn list_written_slots(&self, arena: &'a Bump, baseline: &dyn ProfiledMethod, blocks: &[u32]) -> &'a [Reg] {
        let function = baseline.get_function();
        let insns = blocks.iter().flat_map(|&block| &function.insns[self.blocks[block as usize].insns.clone()]);
        let mut slots = Vec::from_iter_in(insns.map(|insn| insn.dst).chain([function.stack_base]), arena);
        slots.sort_unstable();
        slots.dedup();
        slots.into_bump_slice()
    }
}

fn scan_block<'a>(arena: &'a Bump, baseline: &dyn ProfiledMethod, entry: usize, start: usize) -> BaselineBlock<'a> {
    let function = baseline.get_function();
    let counter = start + usize::from(function.insns[start].op == Op::TryIntrinsic);
    let is_block_end = |&index: &usize| {
        !function.insns[index].op.falls_through() || function.insns[index + 1].op == Op::IncrementCounter
    };
    let last = (counter..function.insns.len()).find(is_block_end).expect("baseline code ends in a terminator");
    let (insn, count) = (&function.insns[last], baseline.get_count(counter));
    let mut successors = Vec::new_in(arena);
    let fallthrough_count = if insn.op.falls_through() { baseline.get_count(last + 1) } else { 0 };
    // Only the fallthrough edge of a branch has a counter, so the taken count is the difference.
    if !insn.op.falls_through()
        || count > fallthrough_count
        || (insn.op.get_descriptor().is_branch && baseline.has_failed_speculation(last))
    {
        function.for_each_target(insn, |target| {
            successors.extend((baseline.get_count(target as usize) > 0).then_some(target))
        });
        successors.dedup();
    }
    // An exception from an inlined callee jumps directly to the handler.
    for handler in function.handlers.iter().filter(|handler| baseline.get_count(handler.target as usize) > 0) {
        let covered = start.max(handler.range.start as usize)..(last + 1).min(handler.range.end as usize);
        if covered.into_iter().any(|index| function.insns[index].op == Op::Throw || function.insns[index].op.is_call())
        {
            successors.push(handler.target);
        }
    }
    successors.retain(|&successor| !osr::exits_osr_region(entry, successor));
    successors.extend((fallthrough_count > 0).then_some(last as u32 + 1));
    BaselineBlock { insns: start..last + 1, count, successors: successors.into_bump_slice(), loop_info: None }
}
