//! If-conversion: replaces an unbiased branch that only selects between a few cheap values with `Select` instructions,
//! which avoids branch mispredictions.

use smallvec::SmallVec;
use unstack_ir::{Insn, Op, Reg, ValueForm};

use crate::graph::{Graph, OUTGOING_REGISTERS, is_removable};

/// The minimum probability of the less frequent arm.
const MIN_ARM_PROBABILITY: f32 = 0.15;
const MAX_ARM_LENGTH: usize = 6;
/// The maximum number of instructions that replace the branch and its arms, excluding the condition.
const MAX_SPECULATED_INSNS: usize = 4;

/// The instructions of one arm of a branch, up to the merge with the other arm.
struct BranchArm {
    blocks: SmallVec<u32, 4>,
    insns: SmallVec<Insn, MAX_ARM_LENGTH>,
    merge_block: u32,
}

pub fn convert_branches(graph: &mut Graph) {
    let predecessors = graph.compute_predecessors();
    let predecessor_counts =
        graph.arena.alloc_slice_fill_with(graph.blocks.len(), |block| predecessors.get(block as u32).len() as u32);
    let write_counts = graph.count_writes();
    for block in 0..graph.blocks.len() as u32 {
        try_convert_branch(graph, block, predecessor_counts, write_counts);
    }
}

fn find_arm(graph: &Graph, first_block: u32, predecessor_counts: &[u32]) -> Option<BranchArm> {
    let mut arm = BranchArm { blocks: SmallVec::new(), insns: SmallVec::new(), merge_block: first_block };
    while predecessor_counts[arm.merge_block as usize] == 1 {
        let block = &graph.blocks[arm.merge_block as usize];
        let is_cheap =
            |insn: &Insn| insn.op.is_pure() && is_removable(insn) && !insn.op.get_descriptor().has_double_sources;
        let is_within_limit = arm.insns.len() + arm.blocks.len() / 4 + block.insns.len() <= MAX_ARM_LENGTH;
        (is_within_limit && block.insns.iter().all(is_cheap)).then_some(())?;
        arm.blocks.push(arm.merge_block);
        arm.insns.extend(&block.insns);
        arm.merge_block = block.fallthrough?;
    }
    Some(arm)
}

/// An instruction that computes the condition of `branch`, and whether a nonzero result means that it is taken.
fn get_condition(branch: Insn) -> Option<(Insn, bool)> {
    let mut test = Insn { link: 0, ..branch };
    let (op, is_taken) = match branch.op.get_descriptor().value_form? {
        ValueForm::NonzeroIfTaken(op) => (op, true),
        ValueForm::ZeroIfTaken(op) => (op, false),
        ValueForm::SwappedZeroIfTaken(op) => {
            test.swap_sources();
            (op, false)
        }
    };
    Some((Insn { op, ..test }, is_taken))
}

/// For each register that an arm writes: the register that then holds its value, and whether that is a reference.
type ArmValues = SmallVec<(Reg, Reg, bool), MAX_ARM_LENGTH>;

/// Appends the instructions of `arm` to `insns` with fresh result registers, so that they can execute unconditionally.
fn speculate_arm(graph: &mut Graph, arm: &BranchArm, insns: &mut Vec<Insn>) -> ArmValues {
    let mut values = ArmValues::new();
    for &insn in &arm.insns {
        let src = insn.src.map(|source| values.iter().rfind(|entry| entry.0 == source).map_or(source, |entry| entry.1));
        let value = if insn.op == Op::Move { src[0] } else { graph.new_register() };
        insns.extend((insn.op != Op::Move).then_some(Insn { dst: value, src, ..insn }));
        values.retain(|entry| entry.0 != insn.dst);
        values.push((insn.dst, value, insn.has_reference_result()));
    }
    values
}

fn try_convert_branch(
    graph: &mut Graph,
    block: u32,
    predecessor_counts: &mut [u32],
    write_counts: &[u8],
) -> Option<()> {
    let (branch, next) = (*graph.get_block_mut(block).insns.last()?, graph.get_block_mut(block).fallthrough?);
    let (test, is_taken) = get_condition(branch)?;
    let first_blocks = if is_taken { [branch.link, next] } else { [next, branch.link] };
    let [if_true, if_false] = first_blocks.map(|first_block| graph.get_block_mut(first_block).frequency);
    (if_true.min(if_false) >= MIN_ARM_PROBABILITY * (if_true + if_false)).then_some(())?;
    let arms =
        [find_arm(graph, first_blocks[0], predecessor_counts)?, find_arm(graph, first_blocks[1], predecessor_counts)?];
    (arms[0].merge_block == arms[1].merge_block).then_some(())?;

    let (mut insns, mut moves) = (Vec::new(), Vec::new());
    let [true_values, false_values] = arms.each_ref().map(|arm| speculate_arm(graph, arm, &mut insns));
    let is_shared = |entry: &&(Reg, Reg, bool)| {
        entry.0.to_index() < OUTGOING_REGISTERS || write_counts.get(entry.0.to_index()).is_some_and(|&count| count > 1)
    };
    (true_values.iter().filter(is_shared).count() == false_values.iter().filter(is_shared).count()).then_some(())?;
    let condition = graph.new_register();
    let is_test_reference = test.op == Op::Move && test.is_reference_source(0);
    insns.push(Insn { dst: condition, ..test }.with_reference_result(is_test_reference));
    for &(register, if_true, is_true_reference) in true_values.iter().filter(is_shared) {
        let &(_, if_false, is_false_reference) = false_values.iter().find(|entry| entry.0 == register)?;
        let (is_reference, selected) = (is_true_reference || is_false_reference, graph.new_register());
        let mut select = Insn::new_move(selected, if_true, is_reference, 0);
        if if_true != if_false {
            select = Insn { op: Op::Select, ..Insn::new_move(selected, condition, is_test_reference, 0) };
            select = select.with_reference_result(is_reference);
            select.set_source(1, if_true, is_reference);
            select.set_source(2, if_false, is_reference);
        }
        insns.push(select);
        moves.push(Insn::new_move(register, selected, is_reference, 0));
    }
    (insns.iter().filter(|insn| !matches!(insn.op, Op::Move | Op::Const)).count() <= 1 + MAX_SPECULATED_INSNS)
        .then_some(())?;

    let branch_block = graph.get_block_mut(block);
    branch_block.insns.pop();
    branch_block.insns.extend(insns.into_iter().chain(moves));
    branch_block.fallthrough = Some(arms[0].merge_block);
    predecessor_counts[arms[0].merge_block as usize] -= 1;
    for &emptied in arms.iter().flat_map(|arm| &arm.blocks) {
        graph.get_block_mut(emptied).insns.clear();
        graph.get_block_mut(emptied).fallthrough = None;
    }
    Some(())
}
