//! Slot allocation by graph coloring with move coalescing. Slots are plentiful and moves cost time, so moves are
//! coalesced in order of decreasing frequency. Coalescing also computes call arguments directly in their slots.

use bumpalo::collections::{CollectIn, Vec};
use unstack_ir::dataflow::bit_set;
use unstack_ir::{Insn, Op, Reg};

use crate::dead_code;
use crate::graph::{Block, Graph, OUTGOING_REGISTERS};
use crate::liveness::{RegisterSets, iter_registers};

/// A union-find of coalesced registers, and the registers that each class interferes with.
struct InterferenceGraph<'a> {
    parents: &'a mut [Reg],
    neighbors: RegisterSets<'a>,
    /// The slot of each colored class. An outgoing argument is a relative index until the frame size is known.
    slots: &'a mut [Option<Slot>],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Local(Reg),
    Outgoing(usize),
}

impl InterferenceGraph<'_> {
    fn find_representative(&self, mut register: Reg) -> Reg {
        while self.parents[register.to_index()] != register {
            register = self.parents[register.to_index()];
        }
        register
    }

    fn add_interference(&mut self, left: Reg, right: Reg) {
        bit_set::insert(self.neighbors.get_mut(left.to_index()), right.to_index());
        bit_set::insert(self.neighbors.get_mut(right.to_index()), left.to_index());
    }

    fn try_coalesce(&mut self, left: Reg, right: Reg, scratch: &mut [u64]) {
        let [left, right] = [left, right].map(|register| self.find_representative(register));
        let (representative, merged) = (left.min(right), left.max(right));
        // Precolored registers have the lowest numbers.
        if representative != merged
            && self.slots[merged.to_index()].is_none()
            && !bit_set::contains(self.neighbors.get(representative.to_index()), merged.to_index())
        {
            scratch.copy_from_slice(self.neighbors.get(merged.to_index()));
            iter_registers(scratch)
                .for_each(|neighbor| self.add_interference(representative, self.find_representative(neighbor)));
            self.parents[merged.to_index()] = representative;
        }
    }
}

/// Reorders `t = i + 1; use(i)` to `use(i); t = i + 1`, so that `t` and `i` do not interfere.
fn sink_increments(graph: &mut Graph) {
    let function = &graph.function;
    for Block { insns, .. } in &mut graph.blocks {
        for index in (0..insns.len()).rev() {
            let Insn { op: Op::AddImm, dst, src: [source, ..], .. } = insns[index] else { continue };
            let is_independent = |insn: &&Insn| {
                let is_in_frame_state =
                    function.iter_frame_state_reads(insn.origin).any(|(register, _)| register == dst);
                let is_straight_line = insn.op.falls_through()
                    && !insn.op.get_descriptor().is_branch
                    && !insn.op.get_descriptor().has_list;
                is_straight_line
                    && insn.dst != source
                    && insn.dst != dst
                    && !insn.get_sources().contains(&dst)
                    && !is_in_frame_state
            };
            let independent_insns = insns[index + 1..].iter().take(16).take_while(is_independent).zip(index + 1..);
            if let Some((_, last_use)) =
                independent_insns.filter(|(insn, _)| insn.get_sources().contains(&source)).last()
            {
                insns[index..=last_use].rotate_left(1);
            }
        }
    }
}

pub fn assign_slots(graph: &mut Graph) {
    sink_increments(graph);
    let (arena, register_count) = (graph.arena, graph.register_count);
    let mut interference = InterferenceGraph {
        parents: arena.alloc_slice_fill_with(register_count, |index| Reg(index as u16)),
        neighbors: RegisterSets::new(arena, register_count, register_count),
        slots: arena.alloc_slice_fill_with(register_count, |index| {
            (index < OUTGOING_REGISTERS).then_some(Slot::Outgoing(index))
        }),
    };
    graph
        .precolored
        .iter()
        .for_each(|&(register, slot)| interference.slots[register.to_index()] = Some(Slot::Local(slot)));

    let (crosses_call, mut max_outgoing_count) = (arena.alloc_slice_fill_copy(register_count.div_ceil(64), 0), 0);
    dead_code::remove_dead_code_with(graph, |insn, live| {
        if let Some(result) = insn.get_result() {
            let move_source = if insn.op == Op::Move { insn.src[0] } else { result };
            iter_registers(live).for_each(|other| {
                if other != move_source && other != result {
                    interference.add_interference(result, other)
                }
            });
        }
        if insn.op.get_descriptor().has_list {
            max_outgoing_count = max_outgoing_count.max(insn.get_list_end().to_index());
            bit_set::union_with(crosses_call, live);
        }
    });
    iter_registers(crosses_call).for_each(|register| {
        (0..max_outgoing_count).for_each(|index| interference.add_interference(register, Reg(index as u16)))
    });

    let moves = graph.blocks.iter().flat_map(|block| block.insns.iter().map(move |insn| (block.frequency, insn)));
    let mut moves: Vec<_> = moves.filter(|(_, insn)| insn.op == Op::Move).collect_in(arena);
    moves.sort_by(|one, other| other.0.total_cmp(&one.0));
    moves.iter().for_each(|(_, insn)| interference.try_coalesce(insn.dst, insn.src[0], crosses_call));
    drop(moves);

    let end = color_graph(graph, &mut interference);
    graph.function.slots.end = end.add_slots(max_outgoing_count + 3);
    rewrite_registers(graph, end, |register| {
        match interference.slots[interference.find_representative(register).to_index()] {
            Some(Slot::Local(slot)) => slot,
            Some(Slot::Outgoing(index)) => end.add_slots(index),
            None => unreachable!("color_graph assigns a slot to every class"),
        }
    });
}

/// Assigns each class the lowest slot that no neighbor has, and returns the slot after the highest one assigned.
fn color_graph(graph: &Graph, interference: &mut InterferenceGraph) -> Reg {
    let mut end = graph.precolored.iter().map(|precolored| precolored.1.add_slots(1)).fold(Reg::FIRST_LOCAL, Reg::max);
    let blocked_for_class = graph.arena.alloc_slice_fill_copy(end.to_index() + graph.register_count, 0);
    for class in OUTGOING_REGISTERS..graph.register_count {
        if interference.slots[class].is_some() || interference.parents[class].to_index() != class {
            continue;
        }
        iter_registers(interference.neighbors.get(class)).for_each(|neighbor| {
            if let Some(Slot::Local(slot)) = interference.slots[interference.find_representative(neighbor).to_index()] {
                blocked_for_class[slot.to_index()] = class;
            }
        });
        let mut slots = (graph.function.slots.start.0..Reg::HEADER.0).chain(Reg::FIRST_LOCAL.0..).map(Reg);
        let slot = slots.find(|slot| blocked_for_class[slot.to_index()] != class).unwrap_or(end);
        (interference.slots[class], end) = (Some(Slot::Local(slot)), end.max(slot.add_slots(1)));
    }
    end
}

fn rewrite_registers(graph: &mut Graph, outgoing: Reg, get_slot: impl Fn(Reg) -> Reg) {
    for block in &mut graph.blocks {
        block.insns.retain_mut(|insn| {
            let descriptor = insn.op.get_descriptor();
            insn.src[..descriptor.source_count].iter_mut().for_each(|source| *source = get_slot(*source));
            insn.dst = insn.get_result().map_or(Reg::NONE, &get_slot);
            if descriptor.has_list {
                insn.src[2] = outgoing.add_slots(insn.get_list_end().to_index());
            }
            insn.op != Op::Move || insn.dst != insn.src[0]
        });
    }
    graph.for_each_frame_state_register(|register| *register = get_slot(*register));
    graph.has_slots = true;
}
