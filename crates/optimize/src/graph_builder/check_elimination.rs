//! Check elimination: facts about ranges and classes, which decide null checks, casts and branches.

use unstack_classfile::FieldType;
use unstack_ir::semantics::IntRange;
use unstack_ir::{Insn, Op, Operand, Reg};
use unstack_translate::Pass;

use super::abstract_state::Fact;
use super::straight_line::UNUSED;
use super::{GraphBuilder, Path, ProgramPoint};

impl GraphBuilder<'_> {
    /// The fact that the definition of `value` implies.
    pub fn get_defining_fact(&self, value: Operand) -> Option<Fact> {
        match (value, self.get_definition(value)) {
            (Operand::Constant(value), _) => Some(Fact::InRange(IntRange { first: value as i32, last: value as i32 })),
            (Operand::Object(root_slot), _) => Some(Fact::ExactClass(self.vm.get_object_class(root_slot))),
            (_, Some(insn)) => match insn.op {
                op if op.get_descriptor().is_allocation => Some(Fact::ExactClass(insn.imm as u32)),
                Op::Load32 if insn.imm == FieldType::Reference as i64 => {
                    let array =
                        self.get_definition(Operand::Register(insn.src[0])).filter(|load| load.op == Op::ConstObject);
                    array
                        .and_then(|array| self.vm.get_element_class(self.vm.get_object_class(array.imm as u32)))
                        .map(Fact::Subtype)
                }
                Op::AndImm if insn.imm >= 0 => Some(Fact::InRange(IntRange { first: 0, last: insn.imm as i32 })),
                op => op.get_descriptor().result_range.map(Fact::InRange),
            },
            _ => None,
        }
    }

    /// All the facts about `value` on `path`.
    pub fn iter_facts(&self, path: &Path, value: Operand) -> impl Iterator<Item = Fact> {
        let root = self.get_root(value);
        let register = if let Operand::Register(register) = root { register } else { Reg::NONE };
        let facts = self.get_defining_fact(root).into_iter().chain(path.state.iter_facts(register));
        facts.filter(|_| self.passes.contains(Pass::CheckElimination))
    }

    pub fn add_fact(&self, path: &mut Path, value: Operand, fact: Fact) {
        if let Operand::Register(root) = self.get_root(value) {
            path.state.add_fact(root, fact, Reg::NONE);
        }
    }

    /// Whether `fact` is true of `value`, or `None` if that is unknown.
    pub fn evaluate_fact(&self, path: &Path, value: Operand, fact: Fact) -> Option<bool> {
        if let Fact::ExactClass(class) = fact {
            let is_null =
                || (self.evaluate_fact(path, value, Fact::InRange(IntRange::ZERO)) == Some(true)).then_some(false);
            return self.get_exact_class(path, value).map(|known| known == class).or_else(is_null);
        }
        self.iter_facts(path, value).find_map(|known| match (known, fact) {
            (Fact::ExactClass(_) | Fact::InRange(_), Fact::InRange(queried)) => {
                let known = if let Fact::InRange(range) = known { range } else { IntRange::NOT_ZERO };
                queried
                    .contains_range(known)
                    .then_some(true)
                    .or(queried.to_complement().contains_range(known).then_some(false))
            }
            (Fact::InRange(IntRange::ZERO), Fact::Subtype(_)) => Some(true),
            (Fact::ExactClass(known), Fact::Subtype(queried)) => Some(self.vm.is_subtype(known, queried)),
            (Fact::Subtype(known), Fact::Subtype(queried)) => self.vm.is_subtype(known, queried).then_some(true),
            _ => None,
        })
    }

    pub fn is_non_null(&self, path: &Path, value: Operand) -> bool {
        self.evaluate_fact(path, value, Fact::InRange(IntRange::NOT_ZERO)) == Some(true)
    }

    /// The exact class of `value`, if it is known and `value` is not null.
    pub fn get_exact_class(&self, path: &Path, value: Operand) -> Option<u32> {
        self.iter_facts(path, value).find_map(|fact| match fact {
            Fact::ExactClass(class) => Some(class),
            Fact::Subtype(class) if self.vm.is_leaf_class(class) && self.is_non_null(path, value) => Some(class),
            _ => None,
        })
    }

    /// Adds the facts that the outcome `is_taken` of the emitted `branch` implies.
    pub fn add_branch_facts(&self, path: &mut Path, branch: &Insn, is_taken: bool) {
        let value = Operand::Register(branch.src[0]);
        if let Some(range) = branch.get_taken_range().map(|range| if is_taken { range } else { range.to_complement() })
        {
            self.add_fact(path, value, Fact::InRange(range));
            if let Some(test) =
                self.get_definition(value).filter(|test| test.op == Op::InstanceOf && !range.contains(0))
            {
                self.add_fact(path, Operand::Register(test.src[0]), Fact::Subtype(test.imm as u32));
                self.add_fact(path, Operand::Register(test.src[0]), Fact::InRange(IntRange::NOT_ZERO));
            }
        } else if branch.op == if is_taken { Op::IfClass } else { Op::IfNotClass } {
            path.state.add_fact(self.roots[branch.src[0].to_index()], Fact::ExactClass(branch.imm as u32), branch.dst);
        } else if branch.op == Op::IfNotMethod && !is_taken {
            self.add_fact(path, value, Fact::InRange(IntRange::NOT_ZERO));
        }
    }

    /// Emits `cast` unless it is known to succeed, and returns `value` with its refined type.
    pub fn emit_cast(&mut self, program_point: &ProgramPoint, path: &mut Path, cast: Insn, value: Operand) -> Operand {
        let class = cast.imm as u32;
        if self.evaluate_fact(path, value, Fact::Subtype(class)) == Some(true) {
            return self.narrow_after_cast(path, value, class);
        }
        self.emit_insn(program_point, path, cast, [value, UNUSED, UNUSED]);
        let narrowed = self.pin_value(path, value, class);
        if let Operand::Register(witness) = narrowed {
            path.state.add_fact(self.roots[witness.to_index()], Fact::Subtype(class), witness);
        }
        narrowed
    }

    /// Whether the object that `Object.<init>` is constructing is known to have no finalizer.
    pub fn lacks_finalizer(&self, program_point: &ProgramPoint, path: &Path, object: Operand) -> bool {
        let scopes = &self.graph.function.scopes;
        let caller =
            scopes[usize::from(program_point.scope)].caller.map(|position| scopes[usize::from(position.scope)].method);
        match self.get_exact_class(path, object) {
            Some(class) => !self.vm.has_finalizer(class),
            None => caller.is_some_and(|caller| self.vm.is_non_finalizing_constructor(caller)),
        }
    }
}
