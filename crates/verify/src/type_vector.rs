//! Persistent vectors of verification types, with structural sharing.
//!
//! A method may have 65,535 locals and thousands of frames, so frames are never copied or compared in full. A vector
//! is a 16-way trie in an arena: a copy shares the root, a write uses path copying, and a comparison skips shared
//! subtrees. Most vectors are a single node.

use crate::error::{Result, require};
use crate::types::Type;

const BITS_PER_LEVEL: u32 = 4;
const BRANCHING_FACTOR: usize = 1 << BITS_PER_LEVEL;
/// 256 MB. Only type inference on pathological code approaches this limit.
const MAX_NODES: usize = 1 << 22;
/// This node is all zeros, so it is both a leaf of `TOP` types and an interior node that points to such leaves.
const EMPTY_NODE: u32 = 0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct TypeVector {
    root: u32,
    /// The number of low bits of a slot index that the levels below the root consume.
    shift: u32,
}

impl TypeVector {
    /// Returns a vector of at least `len` words, all `TOP`.
    pub fn with_len(len: usize) -> Self {
        Self { root: EMPTY_NODE, shift: (len.max(2) - 1).ilog2() / BITS_PER_LEVEL * BITS_PER_LEVEL }
    }

    pub fn to_empty(self) -> Self {
        Self { root: EMPTY_NODE, ..self }
    }
}

/// A slot in which two vectors differ, with its type in each.
pub(super) type Difference = (usize, Type, Type);

#[derive(Default)]
pub(super) struct TypeVectorArena {
    nodes: Vec<[u32; BRANCHING_FACTOR]>,
    /// Nodes below this index may be shared. The others have one owner and are mutated in place.
    frozen_count: usize,
}

impl TypeVectorArena {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.nodes.push([EMPTY_NODE; BRANCHING_FACTOR]);
        self.freeze_nodes();
    }

    /// Must be called before a copy of a vector is stored.
    pub fn freeze_nodes(&mut self) {
        self.frozen_count = self.nodes.len();
    }

    pub fn check_size(&self) -> Result {
        require!(self.nodes.len() <= MAX_NODES, "Method is too complex to verify");
        Ok(())
    }

    #[inline]
    pub fn get(&self, vector: TypeVector, slot: usize) -> Type {
        let (mut node, mut shift) = (vector.root, vector.shift);
        while shift > 0 {
            node = self.nodes[node as usize][(slot >> shift) % BRANCHING_FACTOR];
            shift -= BITS_PER_LEVEL;
        }
        Type(self.nodes[node as usize][slot % BRANCHING_FACTOR])
    }

    #[inline]
    pub fn set(&mut self, vector: &mut TypeVector, slot: usize, value: Type) {
        if vector.shift > 0 || (vector.root as usize) < self.frozen_count {
            vector.root = self.set_in_subtree(vector.root, vector.shift, slot, value);
        } else {
            self.nodes[vector.root as usize][slot % BRANCHING_FACTOR] = value.0;
        }
    }

    /// Returns `node`, or its copy if it is frozen and the write changes it.
    fn set_in_subtree(&mut self, node: u32, shift: u32, slot: usize, value: Type) -> u32 {
        let (mut node, index) = (node as usize, (slot >> shift) % BRANCHING_FACTOR);
        let old = self.nodes[node][index];
        let new = if shift == 0 { value.0 } else { self.set_in_subtree(old, shift - BITS_PER_LEVEL, slot, value) };
        if new != old && node < self.frozen_count {
            self.nodes.push(self.nodes[node]);
            node = self.nodes.len() - 1;
        }
        self.nodes[node][index] = new;
        node as u32
    }

    /// Returns the first slot in `start..end` where `target` is not `TOP` and `source` differs from it.
    #[inline]
    pub fn find_difference(
        &self,
        source: TypeVector,
        target: TypeVector,
        start: usize,
        end: usize,
    ) -> Option<Difference> {
        self.find_difference_in_subtree(source.root, target.root, target.shift, 0, start, end)
    }

    /// Returns the first slot in `start..end` that is not `TOP`.
    pub fn find_used_slot(&self, vector: TypeVector, start: usize, end: usize) -> Option<(usize, Type)> {
        self.find_difference(vector.to_empty(), vector, start, end).map(|(slot, _, found)| (slot, found))
    }

    fn find_difference_in_subtree(
        &self,
        source: u32,
        target: u32,
        shift: u32,
        base: usize,
        start: usize,
        end: usize,
    ) -> Option<Difference> {
        let (sources, targets) = (&self.nodes[source as usize], &self.nodes[target as usize]);
        let end_index = (end - base).div_ceil(1 << shift).min(BRANCHING_FACTOR);
        (start.saturating_sub(base) >> shift..end_index).find_map(|index| {
            let (source, target, slot) = (sources[index], targets[index], base + (index << shift));
            match shift {
                _ if source == target || target == EMPTY_NODE => None,
                0 => Some((slot, Type(source), Type(target))),
                _ => self.find_difference_in_subtree(source, target, shift - BITS_PER_LEVEL, slot, start, end),
            }
        })
    }
}
