//! The dominator tree and the natural loops of a control flow graph whose entry is block 0.
//!
//! The algorithm is that of Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).

use unstack_ir::dataflow::AdjacencyLists;

const UNREACHABLE: u32 = u32::MAX;

pub struct DominatorTree {
    predecessors: AdjacencyLists<u32>,
    /// The index of each block in reverse postorder, in which a dominator precedes the blocks that it dominates.
    ranks: Vec<u32>,
    /// The immediate dominator of each block. The entry has itself.
    parents: Vec<u32>,
}

/// The blocks that reach a back edge to a header without passing through that header, which dominates them.
#[derive(Debug, PartialEq, Eq)]
pub struct NaturalLoop {
    /// Sorted, and including the header.
    pub body: Vec<u32>,
    /// The header's predecessors outside the body.
    pub entry_blocks: Vec<u32>,
}

fn compute_postorder(successors: &AdjacencyLists<u32>) -> Vec<u32> {
    let (mut postorder, mut is_visited) = (Vec::new(), vec![false; successors.get_node_count()]);
    let mut dfs_stack = vec![(0, successors.get(0).iter())];
    is_visited[0] = true;
    while let Some((_, remaining)) = dfs_stack.last_mut() {
        match remaining.find(|&&next| !std::mem::replace(&mut is_visited[next as usize], true)) {
            Some(&next) => dfs_stack.push((next, successors.get(next).iter())),
            None => postorder.extend(dfs_stack.pop().map(|(block, _)| block)),
        }
    }
    postorder
}

impl DominatorTree {
    pub fn new(predecessors: AdjacencyLists<u32>) -> DominatorTree {
        let postorder = compute_postorder(&predecessors.to_reversed());
        let mut ranks = vec![UNREACHABLE; predecessors.get_node_count()];
        postorder.iter().rev().zip(0..).for_each(|(&block, rank)| ranks[block as usize] = rank);
        let mut tree = DominatorTree { parents: vec![UNREACHABLE; ranks.len()], predecessors, ranks };
        tree.parents[0] = 0;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in postorder.iter().rev().skip(1) {
                let parent =
                    (tree.iter_predecessors(block).reduce(|left, right| tree.find_common_dominator(left, right)))
                        .expect("a block follows one of its predecessors in reverse postorder");
                has_changed |= std::mem::replace(&mut tree.parents[block as usize], parent) != parent;
            }
        }
        tree
    }

    /// The predecessors of `block` that are in the tree.
    fn iter_predecessors(&self, block: u32) -> impl Iterator<Item = u32> {
        self.predecessors.get(block).iter().copied().filter(|&source| self.parents[source as usize] != UNREACHABLE)
    }

    fn find_common_dominator(&self, mut left: u32, mut right: u32) -> u32 {
        while left != right {
            let later = if self.ranks[left as usize] > self.ranks[right as usize] { &mut left } else { &mut right };
            *later = self.parents[*later as usize];
        }
        left
    }

    /// Whether every path from the entry to `block`, which must be reachable, passes through `dominator`.
    pub fn is_dominated_by(&self, mut block: u32, dominator: u32) -> bool {
        while self.ranks[block as usize] > self.ranks[dominator as usize] {
            block = self.parents[block as usize];
        }
        block == dominator
    }

    /// The loop of all back edges to `header`, or `None` if `header` dominates none of its predecessors.
    pub fn find_natural_loop(&self, header: u32) -> Option<NaturalLoop> {
        let (mut worklist, entry_blocks): (Vec<u32>, _) =
            self.iter_predecessors(header).partition(|&source| self.is_dominated_by(source, header));
        if worklist.is_empty() {
            return None;
        }
        let (mut body, mut is_in_body) = (vec![header], vec![false; self.parents.len()]);
        is_in_body[header as usize] = true;
        while let Some(block) = worklist.pop() {
            if !std::mem::replace(&mut is_in_body[block as usize], true) {
                body.push(block);
                worklist.extend(self.iter_predecessors(block));
            }
        }
        body.sort_unstable();
        Some(NaturalLoop { body, entry_blocks })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_tree(block_count: usize, edges: &[(u32, u32)]) -> DominatorTree {
        DominatorTree::new(AdjacencyLists::new(block_count, edges).to_reversed())
    }

    /// A bit for each block that a path from the entry reaches without passing through `removed_block`.
    fn compute_reachable(edges: &[(u32, u32)], removed_block: Option<u32>) -> u32 {
        let extend_paths = |reached: u32, &(source, target): &(u32, u32)| match Some(source) == removed_block {
            true => reached,
            false => reached | (reached >> source & 1) << target,
        };
        edges.iter().cycle().take(4 * edges.len()).fold(1, extend_paths)
    }

    #[test]
    fn dominance_matches_its_definition_on_every_graph_of_four_blocks() {
        for edge_bits in 0..=u16::MAX {
            let edges = Vec::from_iter((0..16).filter(|bit| edge_bits >> bit & 1 != 0).map(|bit| (bit / 4, bit % 4)));
            let (tree, reachable) = (build_tree(4, &edges), compute_reachable(&edges, None));
            for dominator in 0..4 {
                let bypassing = compute_reachable(&edges, Some(dominator));
                for block in (0..4).filter(|block| reachable >> block & 1 != 0) {
                    let expected = block == dominator || bypassing >> block & 1 == 0;
                    assert_eq!(tree.is_dominated_by(block, dominator), expected, "{block}, {dominator} in {edges:?}");
                }
            }
        }
    }

    #[test]
    fn outer_loop_contains_inner_loop_but_no_unreachable_block() {
        let tree = build_tree(7, &[(0, 4), (4, 2), (2, 3), (3, 2), (3, 1), (1, 4), (4, 5), (6, 3)]);
        assert_eq!(tree.find_natural_loop(4), Some(NaturalLoop { body: vec![1, 2, 3, 4], entry_blocks: vec![0] }));
        assert_eq!(tree.find_natural_loop(2), Some(NaturalLoop { body: vec![2, 3], entry_blocks: vec![4] }));
        assert_eq!(tree.find_natural_loop(6), None);
    }

    #[test]
    fn cycle_with_two_entries_is_not_a_natural_loop() {
        let tree = build_tree(3, &[(0, 1), (0, 2), (1, 2), (2, 1)]);
        assert_eq!([1, 2].map(|header| tree.find_natural_loop(header)), [None, None]);
    }
}
