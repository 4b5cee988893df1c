//! Loop-invariant code motion (LICM): hoists arithmetic, constants, loads and type guards into the loop preheader.
//!
//! A guard, or an instruction that may throw, is hoisted speculatively. If it fails in the preheader, the code
//! deoptimizes to the baseline loop header, and is recompiled without speculative hoisting for that loop.
//!
//! An access is type-safe wherever its sources are defined: see `guard_dependence.rs`.

use bumpalo::collections::Vec;
use unstack_ir::{Effect, Flags, Insn, Op, OpDescriptor, Reg};

use crate::dominators::DominatorTree;
use crate::graph::{Graph, Loop, OUTGOING_REGISTERS};
use crate::graph_builder::abstract_state::may_alias;

pub fn hoist_invariants(graph: &mut Graph) {
    if graph.loops.is_empty() {
        return;
    }
    let (dominators, write_counts) = (DominatorTree::new(graph.compute_predecessors()), graph.count_writes());
    for index in (0..graph.loops.len()).rev() {
        let Loop { preheader, header } = graph.loops[index];
        // An earlier pass may have removed the back edges or changed the entry.
        if let Some(natural_loop) = dominators.find_natural_loop(header)
            && natural_loop.entry_blocks == [preheader]
        {
            hoist_from_loop(graph, write_counts, index, &natural_loop.body);
        }
        graph.get_block_mut(preheader).preheader_deopt_origin = None;
    }
}

/// The registers that one loop writes, and its side effects.
struct LoopEffects<'a> {
    is_variant: &'a mut [bool],
    /// The number of writes of each register in the whole graph.
    write_counts: &'a [u8],
    stores: Vec<'a, (Op, i64)>,
    synchronizes: bool,
    /// An exit edge has executed, so the loop is not spin-waiting for another thread to set a non-volatile field.
    has_exited: bool,
}

impl<'a> LoopEffects<'a> {
    fn from_body(graph: &Graph<'a>, write_counts: &'a [u8], body: &[u32]) -> LoopEffects<'a> {
        let (is_variant, stores) =
            (graph.arena.alloc_slice_fill_default(graph.register_count), Vec::new_in(graph.arena));
        let mut effects = LoopEffects { is_variant, write_counts, stores, synchronizes: false, has_exited: false };
        for &block in body {
            for insn in &graph.blocks[block as usize].insns {
                insn.get_result().inspect(|result| effects.is_variant[result.to_index()] = true);
                effects.synchronizes |=
                    insn.op.get_descriptor().effect == Effect::Synchronizes || insn.flags.contains(Flags::VOLATILE);
                if insn.op.get_descriptor().effect == Effect::Writes && !effects.stores.contains(&(insn.op, insn.imm)) {
                    effects.stores.push((insn.op, insn.imm));
                }
            }
        }
        for &block in body {
            let last_two = graph.blocks[block as usize].insns.last_chunk();
            if !last_two.is_some_and(|[load, next]| effects.is_spin_wait(load, next)) {
                graph.for_each_successor(block, |to| {
                    effects.has_exited |=
                        !graph.is_deopt_block(graph.skip_empty_blocks(to)) && body.binary_search(&to).is_err()
                });
            }
        }
        effects
    }

    /// Whether `load` reads the same value in every iteration. A spin-wait on a non-volatile flag is excluded: it may
    /// hang in compiled code, but terminates in an interpreter.
    fn is_invariant_load(&self, load: &Insn, next: Option<&Insn>) -> bool {
        !self.synchronizes
            && (self.has_exited || !next.is_some_and(|next| self.is_spin_wait(load, next)))
            && self.stores.iter().all(|store| !may_alias(store.0, store.1, load.op, load.imm))
    }

    /// Whether `next` branches on the result of `load`, and does not compare it with an induction variable.
    fn is_spin_wait(&self, load: &Insn, next: &Insn) -> bool {
        let is_induction_variable =
            |source: &Reg| self.is_variant[source.to_index()] && self.write_counts[source.to_index()] > 1;
        let is_test = load.op.get_memory_access().is_some() && next.op.get_descriptor().is_branch;
        is_test && next.get_sources().contains(&load.dst) && !next.get_sources().iter().any(is_induction_variable)
    }
}

fn hoist_from_loop<'a>(graph: &mut Graph<'a>, write_counts: &'a [u8], index: usize, body: &[u32]) {
    let Loop { preheader, header } = graph.loops[index];
    let deopt_origin = graph.get_block_mut(preheader).preheader_deopt_origin;
    let (effects, mut deopt_block) = (LoopEffects::from_body(graph, write_counts, body), None);
    let min_frequency = graph.get_block_mut(header).frequency / 4.0;
    for &block in body {
        if graph.get_block_mut(block).frequency < min_frequency {
            continue;
        }
        let empty = Vec::new_in(graph.arena);
        let insns = std::mem::replace(&mut graph.get_block_mut(block).insns, empty);
        for (position, &insn) in insns.iter().enumerate() {
            let has_single_definition =
                |result: Reg| result.to_index() >= OUTGOING_REGISTERS && write_counts[result.to_index()] == 1;
            let is_invariant = insn.get_sources().iter().all(|source| !effects.is_variant[source.to_index()])
                && insn.get_result().is_none_or(has_single_definition);
            let is_invariant_load = || effects.is_invariant_load(&insn, insns.get(position + 1));
            let may_move = is_invariant
                && match insn.op.get_descriptor() {
                    OpDescriptor { is_branch: true, .. } => graph.is_deopt_block(insn.link),
                    OpDescriptor { is_hoistable: true, .. } => true,
                    OpDescriptor { memory_access: Some(access), .. } => !access.is_store && is_invariant_load(),
                    _ => insn.op.is_pure(),
                };
            let moved = match (insn.op.get_descriptor(), deopt_origin) {
                _ if !may_move => None,
                (OpDescriptor { is_branch: false, effect: Effect::None, .. }, _) => Some(insn),
                (_, None) => None,
                (OpDescriptor { is_branch: true, .. }, Some(origin)) => {
                    Some(Insn { link: *deopt_block.get_or_insert_with(|| graph.new_deopt_block(origin)), ..insn })
                }
                (_, Some(origin)) => Some(Insn { origin, flags: insn.flags | Flags::DEOPTIMIZES_ON_FAILURE, ..insn }),
            };
            let Some(moved) = moved else {
                graph.get_block_mut(block).insns.push(insn);
                continue;
            };
            insn.get_result().inspect(|result| effects.is_variant[result.to_index()] = false);
            graph.get_block_mut(preheader).insns.push(moved);
        }
    }
}
