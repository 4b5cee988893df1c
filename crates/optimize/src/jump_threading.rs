//! Jump threading: a path that sets the operand of the next branch to a constant jumps directly to the known target.
//!
//! This removes the materialization and test of 0 or 1 that inlining a `boolean` method produces.

use smallvec::SmallVec;
use unstack_ir::{Insn, Op, Reg};

use crate::graph::Graph;

const MAX_DUPLICATED_INSNS: usize = 6;

pub fn thread_jumps(graph: &mut Graph) {
    for block in 0..graph.blocks.len() as u32 {
        let sets_constant =
            |insns: &[Insn]| insns.iter().rev().take(MAX_DUPLICATED_INSNS).any(|insn| insn.op == Op::Const);
        let insns = &graph.blocks[block as usize].insns;
        if !sets_constant(insns) || insns.last().is_some_and(|last| last.op.get_descriptor().is_branch) {
            continue;
        }
        while let Some((copies, target)) = find_threading_target(graph, block) {
            graph.get_block_mut(block).insns.extend(copies);
            graph.get_block_mut(block).fallthrough = Some(target);
        }
    }
    remove_unreachable_blocks(graph);
}

/// The constant in `register` after `insns`, which are given in reverse order.
fn find_constant<'i>(insns: impl Iterator<Item = &'i Insn>, mut register: Reg) -> Option<i64> {
    for insn in insns {
        match insn.op {
            _ if insn.dst != register => {}
            Op::Move => register = insn.src[0],
            Op::Const => return Some(insn.imm),
            _ => break,
        }
    }
    None
}

/// The known target of the next branch after `block`, with the moves and constants to duplicate on the way.
fn find_threading_target(graph: &Graph, block: u32) -> Option<(SmallVec<Insn, MAX_DUPLICATED_INSNS>, u32)> {
    let (start_block, mut copies) = (&graph.blocks[block as usize], SmallVec::new());
    let mut current = start_block;
    for _ in 0..MAX_DUPLICATED_INSNS {
        // A loop must keep its single entry and its safepoint poll.
        let block_index = current.fallthrough.filter(|&next| {
            graph.loops.iter().all(|loop_info| loop_info.header != next && loop_info.preheader != next)
        })?;
        current = &graph.blocks[block_index as usize];
        for (index, insn) in current.insns.iter().enumerate() {
            match insn.op {
                Op::Move | Op::Const
                    if start_block.insns.len() + copies.len() < 256 && copies.len() < MAX_DUPLICATED_INSNS =>
                {
                    copies.push(*insn)
                }
                _ if block_index > block
                    && let Some(taken_range) = insn.get_taken_range() =>
                {
                    let value = find_constant(start_block.insns.iter().chain(&copies).rev(), insn.src[0])?;
                    let is_taken = taken_range.contains(value as i32);
                    let fallthrough = current.fallthrough.filter(|_| index + 1 == current.insns.len());
                    let target = if is_taken { insn.link } else { fallthrough? };
                    return (target > block_index).then_some((copies, target));
                }
                op if op.is_switch() && block_index > block => {
                    let key = find_constant(start_block.insns.iter().chain(&copies).rev(), insn.src[0])?;
                    return Some((copies, graph.function.switches[insn.link as usize].get_target(key as i32)));
                }
                _ => return None,
            }
        }
    }
    None
}

fn remove_unreachable_blocks(graph: &mut Graph) {
    let is_reached = graph.arena.alloc_slice_fill_copy(graph.blocks.len(), false);
    let mut worklist = bumpalo::vec![in graph.arena; 0];
    while let Some(block) = worklist.pop() {
        if !std::mem::replace(&mut is_reached[block as usize], true) {
            graph.for_each_successor(block, |successor| worklist.push(successor));
        }
    }
    for (block, _) in graph.blocks.iter_mut().zip(&*is_reached).filter(|(_, is_reached)| !**is_reached) {
        block.insns.clear();
        block.fallthrough = None;
    }
}
