//! Implicit null checks: removes a null check that the next access repeats. That access inherits the check's origin.

use unstack_ir::{Effect, Flags, Insn, Op};

use crate::graph::Graph;

pub fn make_checks_implicit(graph: &mut Graph) {
    for block in 0..graph.blocks.len() {
        let mut kept_count: usize = 0;
        for index in 0..graph.blocks[block].insns.len() {
            let insns = &graph.blocks[block].insns;
            let merged = kept_count.checked_sub(1).and_then(|last| try_merge_check(graph, &insns[last], &insns[index]));
            kept_count += usize::from(merged.is_none());
            graph.blocks[block].insns[kept_count - 1] = merged.unwrap_or(insns[index]);
        }
        graph.blocks[block].insns.truncate(kept_count);
    }
}

fn try_merge_check(graph: &Graph, check: &Insn, access: &Insn) -> Option<Insn> {
    if !access.op.get_descriptor().throws_only_on_null || access.src[0] != check.src[0] {
        return None;
    }
    let (origin, may_deoptimize) = match check.op {
        Op::CheckNull => (check.origin, check.flags.contains(Flags::DEOPTIMIZES_ON_FAILURE)),
        Op::IfZero => {
            (graph.blocks[check.link as usize].insns.first().filter(|insn| insn.op == Op::Deoptimize)?.origin, true)
        }
        _ => return None,
    };
    let mut merged = Insn { origin, ..*access };
    merged.flags.set(Flags::DEOPTIMIZES_ON_FAILURE, may_deoptimize);
    // A store also takes the slow path for the write barrier, which must not deoptimize.
    (!may_deoptimize || access.op.get_descriptor().effect == Effect::Throws).then_some(merged)
}
