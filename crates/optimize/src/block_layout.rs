//! Block layout: places each block before its more frequent successor, since a taken branch costs a dispatch.

use bumpalo::collections::Vec;
use unstack_ir::{Function, Insn, Liveness, Op};

use crate::frame_state_tables::remove_unused_origins;
use crate::graph::Graph;

const UNPLACED: u32 = u32::MAX;
const MAX_TAIL_LENGTH: usize = 5;

/// Whether `block` ends in a branch of which both edges have executed.
fn has_two_way_branch(graph: &Graph, block: u32) -> bool {
    let last = graph.blocks[block as usize].insns.last();
    last.is_some_and(|last| {
        last.op.get_descriptor().is_branch && !graph.is_deopt_block(graph.skip_empty_blocks(last.link))
    })
}

/// The number of blocks to duplicate in place of a jump to `block`: all up to a branch, switch or return, if they fit
/// in `MAX_TAIL_LENGTH`. This inverts loops, and gives each case of an interpreter loop its own copy of the switch.
fn count_tail_blocks(graph: &Graph, block: u32) -> usize {
    let get_successor = |&block: &u32| {
        graph.blocks[block as usize]
            .fallthrough
            .filter(|_| !has_two_way_branch(graph, block))
            .map(|next| graph.skip_empty_blocks(next))
    };
    let tail = std::iter::successors(Some(block), get_successor).take(MAX_TAIL_LENGTH + 1);
    let size = |insn: &Insn| {
        1 + if insn.op.is_switch() { graph.function.switches[insn.link as usize].cases.len() / 128 } else { 0 }
    };
    let sizes = tail
        .clone()
        .map(|block| graph.blocks[block as usize].insns.iter().take(MAX_TAIL_LENGTH + 1).map(size).sum::<usize>());
    let length: usize = sizes.map(|size| size.max(1)).sum();
    if length <= MAX_TAIL_LENGTH { tail.count() } else { 0 }
}

pub fn linearize_graph(graph: Graph, duplicates_tails: bool) -> Function {
    let starts = graph.arena.alloc_slice_fill_copy(graph.blocks.len(), UNPLACED);
    let mut insns = std::vec::Vec::with_capacity(graph.iter_insns().count() + 8);
    let (mut worklist, mut deopt_blocks) =
        (bumpalo::vec![in graph.arena; graph.skip_empty_blocks(0)], Vec::new_in(graph.arena));
    let mut switches = graph.function.switches.clone();
    switches.iter_mut().for_each(|switch| switch.map_targets(|target| graph.skip_empty_blocks(target)));
    while let Some(first) = worklist.pop().or_else(|| deopt_blocks.pop()) {
        let mut next = Some(first).filter(|&first| starts[first as usize] == UNPLACED);
        let mut remaining_copies = (!duplicates_tails).then_some(0);
        while let Some(block_index) = next {
            let (block, is_two_way) = (&graph.blocks[block_index as usize], has_two_way_branch(&graph, block_index));
            if starts[block_index as usize] == UNPLACED {
                starts[block_index as usize] = insns.len() as u32;
                remaining_copies = (!duplicates_tails).then_some(0);
            } else if let Some(remaining) =
                remaining_copies.get_or_insert_with(|| count_tail_blocks(&graph, block_index)).checked_sub(1)
            {
                remaining_copies = Some(remaining);
            } else {
                insns.push(Insn { link: block_index, ..Insn::new(Op::Goto, 0) });
                break;
            }
            let start = insns.len();
            insns.extend(block.insns.iter().copied());
            next = block.fallthrough.map(|next| graph.skip_empty_blocks(next));
            if let (true, Some(branch), Some(fallthrough), Some(untaken)) =
                (is_two_way, insns.last_mut(), block.fallthrough, next)
            {
                let taken = graph.skip_empty_blocks(branch.link);
                let rank =
                    |edge: u32, end: u32| (starts[end as usize] == UNPLACED, graph.blocks[edge as usize].frequency);
                let (taken_rank, untaken_rank) = (rank(branch.link, taken), rank(fallthrough, untaken));
                // If both are placed, the more frequent successor is reached by one jump and the other by two.
                let should_invert =
                    if taken_rank.0 || untaken_rank.0 { taken_rank > untaken_rank } else { taken_rank < untaken_rank };
                if should_invert && branch.try_invert_branch() {
                    (branch.link, next) = (untaken, Some(taken));
                }
            }
            for insn in &mut insns[start..] {
                let mut defer = |target: u32| {
                    if graph.is_deopt_block(target) { deopt_blocks.push(target) } else { worklist.push(target) }
                };
                if insn.op.get_descriptor().is_branch {
                    insn.link = graph.skip_empty_blocks(insn.link);
                    defer(insn.link);
                } else if insn.op.is_switch() {
                    switches[insn.link as usize].iter_targets().for_each(defer);
                }
            }
        }
    }
    insns.iter_mut().filter(|insn| insn.op == Op::ConstObject).for_each(|insn| insn.op = Op::GetStatic32);
    let mut function = Function { insns, switches, ..graph.function };
    function.renumber_insns(|block| starts[block as usize]);
    Liveness::mark_dead_after_next(&mut function);
    remove_unused_origins(&mut function);
    function.insns.shrink_to_fit();
    function
}
