//! Guards: tests that deoptimize if a speculation fails. `guard_dependence.rs` keeps their dependents below them.

use unstack_ir::{Insn, Op, Operand, Reg};
use unstack_translate::Pass;

use super::straight_line::UNUSED;
use super::{GraphBuilder, Path, ProgramPoint};
use crate::graph::is_removable;

impl GraphBuilder<'_> {
    /// Emits a guard that deoptimizes to the current instruction if `test` branches on `value`. Returns the
    /// deoptimization block and the register that holds the refined `value`.
    pub fn emit_guard(
        &mut self,
        program_point: &ProgramPoint,
        path: &mut Path,
        test: Insn,
        value: Operand,
    ) -> (u32, Reg) {
        let mut test = Insn {
            link: self.create_deopt_block(program_point, path, program_point.index),
            ..self.bind_operands(path, test, [value, UNUSED, UNUSED])
        };
        test.dst = self.new_register(Some(test));
        self.roots[test.dst.to_index()] = self.roots[test.src[0].to_index()];
        self.append_insn(path.block, test.with_reference_result(true));
        self.add_branch_facts(path, &test, false);
        (test.link, test.dst)
    }

    /// Removes the cast that defines `value`, with its `Refine`, if `class` satisfies it and no later instruction
    /// depends on it. After a type guard for `class`, only the failing edge needs the cast.
    pub fn take_cast(&mut self, path: &Path, value: Operand, class: u32) -> Option<[Insn; 2]> {
        let Operand::Register(register) = value else { return None };
        let insns = &self.graph.blocks[path.block as usize].insns;
        let is_independent =
            |insn: &Insn| insn.op.is_pure() && is_removable(insn) && !insn.get_sources().contains(&register);
        let index = insns.iter().rposition(|insn| !is_independent(insn))?.checked_sub(1)?;
        let [cast, refine] = [insns[index], insns[index + 1]];
        let is_pair = (cast.op, cast.imm, cast.src[0]) == (Op::CheckCast, refine.imm, refine.src[0]);
        let defines_value = is_pair && refine.op == Op::Refine && refine.dst == register;
        (defines_value && self.vm.is_subtype(class, cast.imm as u32) && self.passes.contains(Pass::CheckElimination))
            .then(|| {
                self.graph.get_block_mut(path.block).insns.drain(index..index + 2);
                [cast, refine]
            })
    }

    /// Inserts the instructions that [`GraphBuilder::take_cast`] removed at the start of `block`.
    pub fn restore_cast(&mut self, block: u32, cast: Option<[Insn; 2]>) {
        let insns = cast.into_iter().flat_map(|[cast, refine]| [cast, Insn { link: block, ..refine }]);
        self.graph.get_block_mut(block).insns.splice(..0, insns);
    }

    /// Appends the `Refine` that [`GraphBuilder::take_cast`] removed to `block`, where a type guard implies the cast.
    pub fn restore_refinement(&mut self, block: u32, cast: Option<[Insn; 2]>) {
        self.graph.get_block_mut(block).insns.extend(cast.map(|[_, refine]| Insn { link: block, ..refine }));
    }
}
