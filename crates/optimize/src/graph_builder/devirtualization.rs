//! Devirtualization: binds a virtual call to the profiled targets, behind type guards or a method guard.

use bumpalo::collections::{CollectIn, Vec};
use unstack_ir::{Flags, Insn, Op, Operand};
use unstack_translate::Pass;

use super::abstract_state::Fact;
use super::inlining::Argument;
use super::straight_line::UNUSED;
use super::{GraphBuilder, Path, ProgramPoint};
use crate::{ProfiledMethod, ReceiverProfile};

/// The maximum number of receiver classes that one call site tests for.
const MAX_TYPE_GUARDS: usize = 3;

impl<'a> GraphBuilder<'a> {
    pub fn visit_virtual_call(
        &mut self,
        program_point: &ProgramPoint<'a>,
        mut path: Path<'a>,
        insn: Insn,
        profile: &ReceiverProfile,
        arguments: &[Argument],
    ) -> Option<Path<'a>> {
        let receiver = arguments[0].0;
        if let Some(class) = self.get_exact_class(&path, receiver)
            && let Some(method) = self.vm.select_method(&insn, class)
        {
            let narrowed = self.narrow_type(&mut path, receiver, class);
            return self.visit_direct_call(program_point, path, method, &self.replace_receiver(arguments, narrowed));
        }
        let test = |op, imm: u64| Insn { imm: imm as i64, flags: Flags::REFERENCE_A, ..Insn::new(op, 0) };
        let is_monomorphic = profile.is_complete && profile.receivers.len() == 1;
        if let Some(method) = profile.unique_target.filter(|_| !is_monomorphic && profile.uncached_op.is_some())
            && self.is_guard_profitable(program_point, method)
        {
            self.vm.add_method_dependency(method);
            let test = test(Op::IfNotMethod, u64::from(method) << 32 | u64::from(profile.method));
            let (_, guarded) = self.emit_guard(program_point, &mut path, test, receiver);
            return self.visit_direct_call(
                program_point,
                path,
                method,
                &self.replace_receiver(arguments, Operand::Register(guarded)),
            );
        }

        let (mut paths, mut remaining_probability) = (Vec::new_in(self.arena), 1.0);
        for (rank, &(class, method, probability)) in profile.receivers.iter().take(MAX_TYPE_GUARDS).enumerate() {
            let guarded_point = ProgramPoint { frequency: program_point.frequency * probability, ..*program_point };
            // A type guard that most calls fail costs more than it saves.
            let is_likely = probability >= remaining_probability * 0.2;
            if !is_likely
                || self.evaluate_fact(&path, receiver, Fact::ExactClass(class)) == Some(false)
                || !self.is_guard_profitable(&guarded_point, method)
            {
                break;
            }
            self.vm.add_class_dependency(class);
            let cast = self.take_cast(&path, receiver, class);
            let tested = cast.map_or(receiver, |[cast, _]| Operand::Register(cast.src[0]));
            if profile.is_complete && rank + 1 == profile.receivers.len() {
                let (deopt_block, guarded) =
                    self.emit_guard(program_point, &mut path, test(Op::IfNotClass, class.into()), tested);
                self.restore_cast(deopt_block, cast);
                let mut arguments = self.replace_receiver(arguments, Operand::Register(guarded));
                match cast {
                    // With no other path to merge with, the guard can replace the cast in the callers' slots too.
                    Some([_, refine]) if rank == 0 => {
                        path.state.replace_refinement(refine.dst, guarded);
                        let aliases = arguments.iter_mut().filter(|entry| entry.0 == Operand::Register(refine.dst));
                        aliases.for_each(|alias| alias.0 = Operand::Register(guarded));
                    }
                    _ => self.restore_refinement(path.block, cast),
                }
                paths.extend(self.visit_direct_call(&guarded_point, path, method, &arguments));
                return self.merge_paths(program_point, program_point.index + 1, paths);
            }
            remaining_probability -= probability;
            let branch = self.bind_operands(&mut path, test(Op::IfClass, class.into()), [tested, UNUSED, UNUSED]);
            let mut taken = self.fork_path(
                &mut path,
                branch,
                [guarded_point.frequency, program_point.frequency * remaining_probability.max(0.001)],
            );
            self.restore_cast(path.block, cast);
            self.add_branch_facts(&mut taken, &branch, true);
            let guarded = self.pin_value(&mut taken, tested, class);
            self.restore_refinement(taken.block, cast);
            paths.extend(self.visit_direct_call(
                &guarded_point,
                taken,
                method,
                &self.replace_receiver(arguments, guarded),
            ));
        }
        // An inline cache hit yields the method through a predicted branch, with lower latency than a vtable or itable.
        let miss_probability = 1.0 - profile.receivers.iter().map(|entry| entry.2).sum::<f32>();
        let mostly_misses = !profile.is_complete && miss_probability > remaining_probability / 2.0;
        let call =
            profile.uncached_op.filter(|_| mostly_misses).map_or((insn.op, insn.imm as u32), |op| (op, profile.method));
        paths.push(self.emit_call(program_point, path, call, arguments));
        self.merge_paths(program_point, program_point.index + 1, paths)
    }

    fn replace_receiver(&self, arguments: &[Argument], receiver: Operand) -> Vec<'a, Argument> {
        [(receiver, true)].into_iter().chain(arguments[1..].iter().copied()).collect_in(self.arena)
    }

    fn is_guard_profitable(&self, program_point: &ProgramPoint, method: u32) -> bool {
        let has_intrinsic = |baseline: &dyn ProfiledMethod| {
            baseline.get_function().has_intrinsic() && self.passes.contains(Pass::Inline)
        };
        self.vm
            .get_profiled_method(method)
            .is_some_and(|baseline| has_intrinsic(baseline) || self.plan_inlining(program_point, baseline).is_some())
    }
}
