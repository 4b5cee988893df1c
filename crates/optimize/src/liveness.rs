//! Strong liveness analysis of virtual registers: a read by a dead instruction does not make a register live.

use bumpalo::Bump;
use unstack_ir::dataflow::{bit_set, solve_backward};
use unstack_ir::{Insn, Reg};

use crate::graph::{Graph, is_removable};

/// An array of register bit sets.
pub struct RegisterSets<'a> {
    words: &'a mut [u64],
    words_per_set: usize,
}

impl<'a> RegisterSets<'a> {
    pub fn new(arena: &'a Bump, set_count: usize, register_count: usize) -> RegisterSets<'a> {
        let words_per_set = register_count.div_ceil(64);
        RegisterSets { words: arena.alloc_slice_fill_copy(set_count * words_per_set, 0), words_per_set }
    }

    pub fn get(&self, set: usize) -> &[u64] {
        &self.words[set * self.words_per_set..][..self.words_per_set]
    }

    pub fn get_mut(&mut self, set: usize) -> &mut [u64] {
        &mut self.words[set * self.words_per_set..][..self.words_per_set]
    }
}

#[inline]
pub fn iter_registers(set: &[u64]) -> impl Iterator<Item = Reg> {
    bit_set::iter(set).map(|bit| Reg(bit as u16))
}

/// The live-in set of each block.
pub struct LiveInSets<'a>(RegisterSets<'a>);

impl<'a> LiveInSets<'a> {
    pub fn from_graph(graph: &Graph<'a>) -> LiveInSets<'a> {
        let mut live_in = LiveInSets(RegisterSets::new(graph.arena, graph.blocks.len(), graph.register_count));
        let live = graph.arena.alloc_slice_fill_copy(live_in.0.words_per_set, 0);
        let predecessors = graph.compute_predecessors();
        solve_backward(graph.blocks.len(), |block, worklist| {
            live_in.visit_block(graph, block as usize, live, |_, _| {});
            if live_in.0.get(block as usize) != live {
                live_in.0.get_mut(block as usize).copy_from_slice(live);
                predecessors.get(block).iter().for_each(|&predecessor| worklist.add_block(predecessor));
            }
        });
        live_in
    }

    /// Scans `block` backward, calling `visit` with each live instruction and the registers that are live across it.
    #[inline]
    pub fn visit_block(&self, graph: &Graph, block: usize, live: &mut [u64], mut visit: impl FnMut(&Insn, &[u64])) {
        let (block, function) = (&graph.blocks[block], &graph.function);
        let add_frame_state = |origin: u16, live: &mut [u64]| {
            function
                .iter_frame_state_reads(origin)
                .for_each(|(register, _)| bit_set::insert(live, register.to_index()));
        };
        match block.fallthrough {
            Some(next) => live.copy_from_slice(self.0.get(next as usize)),
            None => live.fill(0),
        }
        if let Some(origin) = block.preheader_deopt_origin {
            add_frame_state(origin, live);
        }
        for insn in block.insns.iter().rev() {
            if let Some(result) = insn.get_result() {
                if !bit_set::contains(live, result.to_index()) && is_removable(insn) {
                    continue;
                }
                bit_set::remove(live, result.to_index());
            }
            function.for_each_target(insn, |target| bit_set::union_with(live, self.0.get(target as usize)));
            add_frame_state(insn.origin, live);
            visit(insn, live);
            insn.get_sources().iter().for_each(|&source| bit_set::insert(live, source.to_index()));
            if insn.op.get_descriptor().has_list {
                live[0] |= (1 << insn.get_list_end().0) - 1;
            }
        }
    }
}
