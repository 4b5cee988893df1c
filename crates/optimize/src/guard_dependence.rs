//! Guard dependence: the guard that makes an access type-safe is a data dependence of that access.
//!
//! Invariant: wherever baseline code treats a reference as narrower than the type that it was defined with, optimized
//! code reads it from a register that the guard defines (a pi node). That register is the result either of a type
//! guard, which defines it wherever it moves, or of a `Refine`, which never moves. So definitions that dominate their
//! uses imply guards that dominate their dependents, through any move, return, merge or scalar-replaced field.
//!
//! A refined register has the same value as its root. Facts and available expressions are keyed by the root, and after
//! all code motion, [`remove_refinements`] replaces each refined register with its root.

use unstack_ir::semantics::IntRange;
use unstack_ir::{Insn, Op, Operand, Reg};

use crate::graph::Graph;
use crate::graph_builder::abstract_state::Fact;
use crate::graph_builder::{GraphBuilder, Path};

/// Whether the instruction's result is its first source with a narrower type.
pub fn is_refinement(insn: &Insn) -> bool {
    insn.op == Op::Refine || (insn.op.get_descriptor().is_branch && insn.get_result().is_some())
}

impl GraphBuilder<'_> {
    /// The value that `value` refines, or `value` itself.
    pub fn get_root(&self, value: Operand) -> Operand {
        let Operand::Register(register) = value else { return value };
        Operand::Register(self.roots[register.to_index()])
    }

    /// Returns a refinement of `value` whose uses cannot move above the current point. `class` is its type here, or 0.
    pub fn pin_value(&mut self, path: &mut Path, value: Operand, class: u32) -> Operand {
        if value == Operand::Constant(0) {
            return value;
        }
        let refine = Insn { op: Op::Refine, imm: class.into(), ..Insn::new_move(Reg::NONE, Reg::NONE, true, 0) };
        let mut refine = self.bind_operands(path, refine, [value; 3]);
        (refine.dst, refine.link) = (self.new_register(Some(refine)), path.block);
        self.roots[refine.dst.to_index()] = self.roots[refine.src[0].to_index()];
        self.graph.get_block_mut(path.block).insns.push(refine);
        Operand::Register(refine.dst)
    }

    /// Pins a `value` that trusted code treats as some type without a cast. Every type test of a constant or of a new
    /// object has been folded, so those need no guard.
    pub fn pin_unchecked(&mut self, path: &mut Path, value: Operand) -> Operand {
        if self.has_class_by_definition(value) { value } else { self.pin_value(path, value, 0) }
    }

    /// Refines `value`, which is known to be an instance of `class`, for use only as that type.
    pub fn narrow_type(&mut self, path: &mut Path, value: Operand, class: u32) -> Operand {
        self.find_witness(path, value, class).unwrap_or_else(|| self.pin_value(path, value, class))
    }

    /// Refines `value` after a cast to `class` that is known to succeed, keeping the types from earlier casts.
    pub fn narrow_after_cast(&mut self, path: &mut Path, value: Operand, class: u32) -> Operand {
        if self.evaluate_fact(path, value, Fact::InRange(IntRange::ZERO)) == Some(true) {
            return Operand::Constant(0);
        }
        let witness = self.find_witness(path, value, class);
        let keeps_earlier_types = |&witness: &Operand| witness == value || self.get_root(value) == value;
        witness.filter(keeps_earlier_types).unwrap_or_else(|| self.pin_value(path, value, class))
    }

    /// A register or constant with the same value, whose definition already implies that it is an instance of `class`.
    fn find_witness(&self, path: &Path, value: Operand, class: u32) -> Option<Operand> {
        let is_subtype = |known: u32| known != 0 && self.vm.is_subtype(known, class);
        let implies_class = |fact| matches!(fact, Fact::ExactClass(known) | Fact::Subtype(known) if is_subtype(known));
        let refinement = self.get_definition(value).filter(|insn| matches!(insn.op, Op::Refine | Op::IfNotClass));
        let Operand::Register(root) = self.get_root(value) else {
            return self.get_defining_fact(value).is_some_and(implies_class).then_some(value);
        };
        if refinement.is_some_and(|insn| is_subtype(insn.imm as u32))
            || self.get_defining_fact(Operand::Register(root)).is_some_and(implies_class)
        {
            return Some(value);
        }
        path.state
            .iter_witnesses(root)
            .find(|&(fact, _)| implies_class(fact))
            .map(|(_, witness)| Operand::Register(witness))
    }

    fn has_class_by_definition(&self, value: Operand) -> bool {
        matches!(self.get_defining_fact(value), Some(Fact::ExactClass(_)))
    }
}

/// Replaces every refined register with its root. No instruction may move afterwards.
pub fn remove_refinements(graph: &mut Graph) {
    let parents = graph.arena.alloc_slice_fill_with(graph.register_count, |index| Reg(index as u16));
    graph.iter_insns().filter(|insn| is_refinement(insn)).for_each(|insn| parents[insn.dst.to_index()] = insn.src[0]);
    let replace = |register: &mut Reg| {
        while parents[register.to_index()] != *register {
            *register = parents[register.to_index()];
        }
    };
    for block in &mut graph.blocks {
        block.insns.retain_mut(|insn| {
            insn.src[..insn.op.get_descriptor().source_count].iter_mut().for_each(replace);
            if is_refinement(insn) {
                insn.dst = Reg::NONE;
            }
            insn.op != Op::Refine
        });
    }
    graph.for_each_frame_state_register(replace);
}
