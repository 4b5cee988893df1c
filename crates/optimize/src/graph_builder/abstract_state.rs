//! The abstract state at one point of a path: slot values, facts about values, and available expressions.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use unstack_ir::semantics::IntRange;
use unstack_ir::{Op, Operand, Reg};

/// The oldest facts and expressions are evicted at this count, since every lookup is a linear search.
const MAX_ENTRIES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fact {
    /// The low 32 bits of the value are in this range.
    InRange(IntRange),
    /// The value is not null, and has exactly this class.
    ExactClass(u32),
    /// The value is null, or an instance of this class.
    Subtype(u32),
}

#[derive(Clone, Copy)]
struct FactEntry {
    register: Reg,
    fact: Fact,
    /// A refinement of the register that the fact's guard defines, or [`Reg::NONE`].
    witness: Reg,
}

/// The value numbering key of an available expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ExpressionKey {
    pub op: Op,
    pub imm: i64,
    pub operands: [Operand; 2],
    /// One operation loads both `int` and reference fields, which may have the same offset in unrelated classes.
    pub is_reference: bool,
}

#[derive(Clone)]
pub struct AbstractState<'a> {
    /// The slots of all the baseline frames, starting at the first slot of the outermost frame.
    pub slots: Vec<'a, Operand>,
    facts: Vec<'a, FactEntry>,
    available_expressions: Vec<'a, (ExpressionKey, Operand)>,
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() == MAX_ENTRIES {
        list.drain(..MAX_ENTRIES / 4);
    }
    list.push(item);
}

impl<'a> AbstractState<'a> {
    pub fn new(arena: &'a Bump) -> AbstractState<'a> {
        AbstractState {
            slots: Vec::new_in(arena),
            facts: Vec::new_in(arena),
            available_expressions: Vec::new_in(arena),
        }
    }

    pub fn iter_facts(&self, register: Reg) -> impl Iterator<Item = Fact> {
        self.facts.iter().filter(move |entry| entry.register == register).map(|entry| entry.fact)
    }

    /// The facts about `register` that have a witness, each paired with that witness.
    pub fn iter_witnesses(&self, register: Reg) -> impl Iterator<Item = (Fact, Reg)> {
        let facts = self.facts.iter().filter(move |entry| entry.register == register && entry.witness != Reg::NONE);
        facts.map(|entry| (entry.fact, entry.witness))
    }

    pub fn add_fact(&mut self, register: Reg, fact: Fact, witness: Reg) {
        match self.facts.iter_mut().find(|entry| (entry.register, entry.fact) == (register, fact)) {
            Some(entry) if entry.witness == Reg::NONE => entry.witness = witness,
            Some(_) => {}
            None => push_bounded(&mut self.facts, FactEntry { register, fact, witness }),
        }
    }

    /// Replaces the refinement `old`, which only slots and facts refer to, with `new`.
    pub fn replace_refinement(&mut self, old: Reg, new: Reg) {
        let slots = self.slots.iter_mut().filter(|slot| **slot == Operand::Register(old));
        slots.for_each(|slot| *slot = Operand::Register(new));
        self.facts.iter_mut().filter(|entry| entry.witness == old).for_each(|entry| entry.witness = new);
    }

    pub fn find_expression(&self, key: &ExpressionKey) -> Option<Operand> {
        self.available_expressions.iter().find(|entry| entry.0 == *key).map(|entry| entry.1)
    }

    pub fn add_expression(&mut self, key: ExpressionKey, value: Operand) {
        push_bounded(&mut self.available_expressions, (key, value));
    }

    /// Invalidates all available loads.
    pub fn kill_loads(&mut self) {
        self.available_expressions.retain(|entry| entry.0.op.get_memory_access().is_none());
    }

    /// Invalidates the available loads that `store` with immediate `imm` may alias.
    pub fn kill_aliased_loads(&mut self, store: Op, imm: i64) {
        self.available_expressions.retain(|entry| !may_alias(store, imm, entry.0.op, entry.0.imm));
    }

    /// Invalidates the facts about `register`, which is written more than once.
    pub fn kill_facts(&mut self, register: Reg) {
        self.facts.retain(|entry| entry.register != register);
    }

    pub fn kill_all(&mut self) {
        self.facts.clear();
        self.available_expressions.clear();
    }

    /// Keeps only the facts and available expressions that `other` also has.
    pub fn intersect_with(&mut self, other: &AbstractState) {
        self.facts.retain_mut(|entry| {
            let matching = other
                .facts
                .iter()
                .find(|candidate| (candidate.register, candidate.fact) == (entry.register, entry.fact));
            if matching.is_some_and(|matching| matching.witness != entry.witness) {
                entry.witness = Reg::NONE;
            }
            matching.is_some()
        });
        self.available_expressions.retain(|expression| other.available_expressions.contains(expression));
    }
}

/// Alias analysis: whether `store` may write the location that `load` reads, given their immediates.
pub fn may_alias(store: Op, store_imm: i64, load: Op, load_imm: i64) -> bool {
    store_imm == load_imm && store.get_memory_kind().is_some() && store.get_memory_kind() == load.get_memory_kind()
}
