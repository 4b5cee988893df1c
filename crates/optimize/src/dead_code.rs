//! Dead code elimination.

use unstack_ir::Insn;

use crate::graph::Graph;
use crate::liveness::LiveInSets;

/// Removes the side-effect-free instructions whose results are unused.
pub fn remove_dead_code(graph: &mut Graph) {
    remove_dead_code_with(graph, |_, _| {});
}

/// Removes dead code, and calls `visit` with each remaining instruction and the registers that are live across it.
pub fn remove_dead_code_with(graph: &mut Graph, mut visit: impl FnMut(&Insn, &[u64])) {
    let live_in = LiveInSets::from_graph(graph);
    let live = graph.arena.alloc_slice_fill_copy(graph.register_count.div_ceil(64), 0);
    let mut live_insns = bumpalo::collections::Vec::new_in(graph.arena);
    for block in 0..graph.blocks.len() {
        live_insns.clear();
        live_in.visit_block(graph, block, live, |insn, live_across| {
            visit(insn, live_across);
            live_insns.push(*insn);
        });
        if live_insns.len() != graph.blocks[block].insns.len() {
            graph.blocks[block].insns.clear();
            graph.blocks[block].insns.extend(live_insns.iter().rev());
        }
    }
}
