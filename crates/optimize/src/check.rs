//! The IR checker for optimized code, which `--check-ir` runs after every pass.

use unstack_ir::{self as ir, Flags, FrameStateKind, Function, Insn, Op, Reg, ValueLocation};

use crate::CompilerInterface;
use crate::graph::{Graph, OUTGOING_REGISTERS};

/// Panics, naming the pass and the instruction, if the optimizer has violated an invariant.
pub struct Checker<'w> {
    pub vm: &'w dyn CompilerInterface,
    /// The slots that have values on entry, and whether each is a reference.
    pub entry_slots: Vec<(Reg, bool)>,
}

impl Checker<'_> {
    pub fn check_graph(&self, graph: &Graph, pass_name: &str) {
        for (block_index, block) in (0..).zip(&graph.blocks) {
            let moved = block.insns.iter().find(|insn| insn.op == Op::Refine && insn.link != block_index);
            assert!(moved.is_none(), "invalid IR after {pass_name}: {moved:?} has moved to block {block_index}");
        }
        let mut function = concatenate_blocks(graph);
        if graph.has_slots {
            return self.check_function(&function, pass_name);
        }
        function.slots.end = Reg(graph.register_count as u16);
        let entry_registers =
            graph.precolored.iter().zip(&self.entry_slots).map(|(precolored, slot)| (precolored.0, slot.1));
        self.check_invariants(&function, entry_registers, Reg(OUTGOING_REGISTERS as u16), pass_name);
    }

    pub fn check_function(&self, function: &Function, pass_name: &str) {
        self.check_invariants(function, self.entry_slots.iter().copied(), function.slots.end, pass_name);
    }

    fn check_invariants(
        &self,
        function: &Function,
        entry_slots: impl Iterator<Item = (Reg, bool)>,
        call_clobber_end: Reg,
        pass_name: &str,
    ) {
        let fail = |problem: &dyn std::fmt::Display| {
            let lines = function.insns.iter().enumerate().map(|(index, insn)| format!("\n{index:4}  {insn:?}"));
            panic!("invalid IR after {pass_name}: {problem}{}", lines.collect::<String>())
        };
        ir::check_function(function, entry_slots, call_clobber_end).unwrap_or_else(|error| fail(&error));
        for (index, insn) in function.insns.iter().enumerate() {
            let result = self.check_frame_states(function, insn);
            result.unwrap_or_else(|problem| fail(&ir::CheckError { index, insn: *insn, problem }));
        }
        if has_cycle_without_frame_state(function) {
            fail(&"a loop has no frame state at its header");
        }
    }

    fn check_frame_states(&self, function: &Function, insn: &Insn) -> Result<(), String> {
        let kind = function.get_frame_state(insn).map(|frame_state| frame_state.kind);
        let may_deoptimize = insn.op == Op::Deoptimize || insn.flags.contains(Flags::DEOPTIMIZES_ON_FAILURE);
        if insn.op.may_block() && !matches!(kind, Some(FrameStateKind::During { .. })) {
            return Err("may block, and has no frame state to resume in".into());
        } else if may_deoptimize && kind != Some(FrameStateKind::Before) {
            return Err("may deoptimize, and has no frame state to do so".into());
        }
        [Some(insn.origin), function.get_loop_header(insn)]
            .into_iter()
            .flatten()
            .try_for_each(|origin| self.check_complete(function, origin))
    }

    /// Checks that the frame state of `origin` has each slot that is live in its scope's or a caller's baseline code.
    fn check_complete(&self, function: &Function, origin: u16) -> Result<(), String> {
        let Some(frame_state) = function.get_origin_frame_state(origin) else { return Ok(()) };
        let innermost = function.origins[usize::from(origin)].position.scope;
        let mut next = Some((innermost, frame_state.resume_index, frame_state.kind == FrameStateKind::Before));
        while let Some((scope, index, is_before)) = next {
            let scope = function.scopes[usize::from(scope)];
            let baseline = self.vm.get_profiled_method(scope.method).ok_or("has a scope without baseline code")?;
            let live = match is_before {
                true => baseline.get_liveness().compute_live_in(baseline.get_function(), index as usize),
                false => baseline.get_liveness().compute_live_across(baseline.get_function(), index as usize),
            };
            for (slot, is_reference) in
                live.iter().map(|(slot, is_reference)| (slot.add_slots(scope.frame_offset), is_reference))
            {
                let mut saved = frame_state.values.iter().filter(|saved| saved.is_reference == is_reference);
                if !saved.any(|saved| matches!(saved.location, ValueLocation::Slot(location) if location == slot)) {
                    return Err(format!("has a frame state without {slot:?}"));
                }
            }
            next = scope.caller.map(|caller| (caller.scope, caller.index, false));
        }
        Ok(())
    }
}

/// The graph as a function, with its blocks in index order.
fn concatenate_blocks(graph: &Graph) -> Function {
    let (mut function, mut starts) = (graph.function.clone(), Vec::new());
    for block in &graph.blocks {
        starts.push(function.insns.len() as u32);
        function.insns.extend(&block.insns);
        function.insns.extend(block.preheader_deopt_origin.map(|origin| Insn::new(Op::Nop, origin)));
        function.insns.extend(block.fallthrough.map(|next| Insn { link: next, ..Insn::new(Op::Goto, 0) }));
    }
    // An unreachable block is empty, and may be the last.
    function.insns.push(Insn::new(Op::ReturnVoid, 0));
    function.renumber_insns(|block| starts[block as usize]);
    function
}

/// Removes the loop headers, and tries to sort the other instructions topologically.
fn has_cycle_without_frame_state(function: &Function) -> bool {
    let visit_successors = |index: usize, visit: &mut dyn FnMut(u32)| {
        let insn = &function.insns[index];
        if insn.op != Op::Nop && function.get_loop_header(insn).is_none() {
            function.for_each_target(insn, &mut *visit);
            insn.op.falls_through().then(|| visit(index as u32 + 1));
        }
    };
    let mut predecessor_counts = vec![0u32; function.insns.len()];
    (0..function.insns.len()).for_each(|index| visit_successors(index, &mut |to| predecessor_counts[to as usize] += 1));
    let mut worklist = Vec::from_iter((0..function.insns.len()).filter(|&index| predecessor_counts[index] == 0));
    while let Some(index) = worklist.pop() {
        visit_successors(index, &mut |to| {
            predecessor_counts[to as usize] -= 1;
            worklist.extend((predecessor_counts[to as usize] == 0).then_some(to as usize));
        });
    }
    predecessor_counts.iter().any(|&count| count > 0)
}
