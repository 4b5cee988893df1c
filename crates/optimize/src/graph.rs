//! The control flow graph of the optimizer: basic blocks over virtual registers.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use unstack_ir::dataflow::AdjacencyLists;
use unstack_ir::{Effect, Flags, Function, Insn, Op, Operand, Reg};

/// Registers below this number are the outgoing arguments of the next call.
pub const OUTGOING_REGISTERS: usize = 32;

/// Branch and switch targets are block indices. A branch before the last instruction targets a deoptimization block.
/// A loop header starts with a `Nop` that carries its frame state.
pub struct Block<'a> {
    pub insns: Vec<'a, Insn>,
    /// The block that this one falls through to.
    pub fallthrough: Option<u32>,
    /// The estimated number of executions per function entry.
    pub frequency: f32,
    /// In a preheader, until LICM ends: an origin with the frame state at the block's end. `None` if speculative
    /// hoisting has failed for this loop.
    pub preheader_deopt_origin: Option<u16>,
}

pub struct Loop {
    /// The only block outside the loop that jumps to `header`.
    pub preheader: u32,
    pub header: u32,
}

pub struct Graph<'a> {
    pub arena: &'a Bump,
    /// Block 0 is the entry. Only an edge that closes a cycle leads to a block with a lower index, or to its source.
    pub blocks: Vec<'a, Block<'a>>,
    /// Outer loops come first.
    pub loops: Vec<'a, Loop>,
    pub register_count: usize,
    /// The registers that have values on entry, each with its slot.
    pub precolored: Vec<'a, (Reg, Reg)>,
    /// Slot allocation has replaced the registers with slots.
    pub has_slots: bool,
    /// The function's tables; its instructions are in `blocks`.
    pub function: Function,
}

impl<'a> Graph<'a> {
    pub fn new(arena: &'a Bump, function: Function) -> Graph<'a> {
        let (blocks, loops, precolored) = (Vec::with_capacity_in(64, arena), Vec::new_in(arena), Vec::new_in(arena));
        Graph { arena, blocks, loops, register_count: OUTGOING_REGISTERS, precolored, has_slots: false, function }
    }

    pub fn new_register(&mut self) -> Reg {
        self.register_count += 1;
        Reg(self.register_count as u16 - 1)
    }

    pub fn new_block(&mut self, frequency: f32) -> u32 {
        self.blocks.push(Block {
            insns: Vec::new_in(self.arena),
            fallthrough: None,
            frequency,
            preheader_deopt_origin: None,
        });
        self.blocks.len() as u32 - 1
    }

    /// Adds a block whose only instruction is a `Deoptimize`.
    pub fn new_deopt_block(&mut self, origin: u16) -> u32 {
        let deopt_block = self.new_block(0.0);
        self.get_block_mut(deopt_block).insns.push(Insn::new(Op::Deoptimize, origin));
        deopt_block
    }

    pub fn get_block_mut(&mut self, block: u32) -> &mut Block<'a> {
        &mut self.blocks[block as usize]
    }

    pub fn is_deopt_block(&self, block: u32) -> bool {
        self.blocks[block as usize].insns.last().is_some_and(|last| last.op == Op::Deoptimize)
    }

    pub fn iter_insns(&self) -> impl Iterator<Item = &Insn> {
        self.blocks.iter().flat_map(|block| &block.insns)
    }

    pub fn for_each_frame_state_register(&mut self, mut visit: impl FnMut(&mut Reg)) {
        for entry in self.function.frame_states.iter_mut().flat_map(|frame_state| &mut frame_state.values) {
            if let Operand::Register(register) = &mut entry.value {
                visit(register);
            }
        }
    }

    /// The number of instructions that write each register, saturating at 255.
    pub fn count_writes(&self) -> &'a [u8] {
        let write_counts = self.arena.alloc_slice_fill_copy(self.register_count, 0u8);
        self.iter_insns()
            .filter_map(Insn::get_result)
            .for_each(|result| write_counts[result.to_index()] = write_counts[result.to_index()].saturating_add(1));
        write_counts
    }

    pub fn for_each_successor(&self, block: u32, mut visit: impl FnMut(u32)) {
        let block = &self.blocks[block as usize];
        block.insns.iter().for_each(|insn| self.function.for_each_target(insn, &mut visit));
        block.fallthrough.into_iter().for_each(visit);
    }

    /// The predecessors of each block, with one entry for each edge.
    pub fn compute_predecessors(&self) -> AdjacencyLists<u32> {
        let mut edges = Vec::with_capacity_in(2 * self.blocks.len(), self.arena);
        for block in 0..self.blocks.len() as u32 {
            self.for_each_successor(block, |successor| edges.push((successor, block)));
        }
        AdjacencyLists::new(self.blocks.len(), &edges)
    }

    /// Follows fallthrough edges from `block` to the first non-empty block. The search is bounded, in case of a cycle.
    pub fn skip_empty_blocks(&self, block: u32) -> u32 {
        let get_successor = |&block: &u32| {
            self.blocks[block as usize].fallthrough.filter(|_| self.blocks[block as usize].insns.is_empty())
        };
        std::iter::successors(Some(block), get_successor).take(16).last().unwrap_or(block)
    }
}

/// Whether `insn` can be removed if its result is unused.
pub fn is_removable(insn: &Insn) -> bool {
    // The graph builder gives an origin to every instruction that may fail.
    let cannot_fail = insn.origin == 0;
    let is_effect_free = match insn.op.get_descriptor().effect {
        Effect::None => true,
        Effect::Throws => cannot_fail || insn.op == Op::New,
        Effect::Writes | Effect::Synchronizes => false,
    };
    insn.dst != Reg::NONE
        && is_effect_free
        && !insn.op.get_descriptor().is_branch
        && !insn.flags.contains(Flags::VOLATILE)
}
