//! Superinstruction selection: minimum-cost tiling by dynamic programming.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use unstack_ir::Op;

use crate::Form;

/// Superinstructions, indexed by token.
pub struct SuperinstructionSet<'a> {
    superinstructions: Vec<&'a [Form]>,
    /// A trie of operation sequences, whose first nodes are the single operations: each node's tokens, and the edges.
    node_tokens: Vec<SmallVec<u16, 8>>,
    edges: FxHashMap<(u16, Op), u16>,
}

/// For each instruction, the optimal choice if a superinstruction starts there.
pub struct Tiling {
    /// The token, or 0 for the slow path.
    pub tokens: Vec<u16>,
    /// The total cost from that instruction to the end, followed by a sentinel 0.
    pub costs: Vec<u32>,
}

impl<'a> SuperinstructionSet<'a> {
    /// The entries of `table` for which `is_enabled` holds. A token is an index into `table`.
    pub fn new(table: &[&'a [Form]], is_enabled: impl Fn(usize, &[Form]) -> bool) -> SuperinstructionSet<'a> {
        let edges = FxHashMap::with_capacity_and_hasher(table.len(), Default::default());
        let mut set = SuperinstructionSet {
            superinstructions: Vec::with_capacity(table.len()),
            node_tokens: vec![SmallVec::new(); Op::ALL.len()],
            edges,
        };
        table
            .iter()
            .enumerate()
            .for_each(|(token, &forms)| set.insert(if is_enabled(token, forms) { forms } else { &[] }));
        set
    }

    pub fn insert(&mut self, forms: &'a [Form]) {
        let SuperinstructionSet { superinstructions, node_tokens, edges } = self;
        if let Some((first, rest)) = forms.split_first() {
            let node = rest.iter().fold(first.op as u16, |node, form| {
                *edges.entry((node, form.op)).or_insert_with(|| {
                    node_tokens.push(SmallVec::new());
                    node_tokens.len() as u16 - 1
                })
            });
            node_tokens[usize::from(node)].push(superinstructions.len() as u16);
        }
        superinstructions.push(forms);
    }

    #[inline]
    pub fn get_forms(&self, token: u16) -> &'a [Form] {
        self.superinstructions[usize::from(token)]
    }

    /// Tiles a function. `best_forms` has each instruction's best form, and whether it can fuse with its predecessor.
    pub fn compute_tiling(&self, best_forms: &[(Form, bool)], is_encodable: impl Fn(usize) -> bool) -> Tiling {
        let (mut tokens, mut costs) = (vec![0; best_forms.len()], vec![0u32; best_forms.len() + 1]);
        for (start, (first, _)) in best_forms.iter().enumerate().rev() {
            costs[start] = u32::MAX;
            let mut node = is_encodable(start).then_some(first.op as u16);
            let mut end = start + 1;
            while let Some(prefix) = node {
                for &token in &self.node_tokens[usize::from(prefix)] {
                    let cost = SuperinstructionSet::estimate_cost(self.get_forms(token), &best_forms[start..end])
                        .map(|cost| cost + costs[end]);
                    if let Some(cost) = cost.filter(|&cost| cost < costs[start]) {
                        (costs[start], tokens[start]) = (cost, token);
                    }
                }
                let next = best_forms.get(end).filter(|(_, can_fuse)| *can_fuse);
                (node, end) = (next.and_then(|(form, _)| self.edges.get(&(prefix, form.op)).copied()), end + 1);
            }
            if tokens[start] == 0 {
                costs[start] = costs[start + 1];
            }
        }
        Tiling { tokens, costs }
    }

    /// Estimates the machine instruction count of `forms`, or returns `None` if `best_forms` does not permit them.
    #[inline]
    pub fn estimate_cost(forms: &[Form], best_forms: &[(Form, bool)]) -> Option<u32> {
        const DISPATCH_COST: u32 = 12;
        forms.iter().zip(best_forms).try_fold(DISPATCH_COST, |sum, (form, (best_form, _))| {
            let (reads_slot, writes_slot) =
                (form.accumulator_source != best_form.accumulator_source, form.is_transient != best_form.is_transient);
            let is_allowed = !(reads_slot && form.accumulator_source.is_some() || writes_slot && form.is_transient);
            is_allowed.then_some(sum + 3 * u32::from(reads_slot) + 2 * u32::from(writes_slot))
        })
    }
}
