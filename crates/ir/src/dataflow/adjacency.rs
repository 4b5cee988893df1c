//! Adjacency lists of a directed graph, in compressed sparse row form.

/// For each node, a list of entries: its predecessors or successors, with any data about the edges.
pub struct AdjacencyLists<T> {
    /// The index in `entries` of each node's list, followed by the number of entries.
    starts: Vec<u32>,
    entries: Vec<T>,
}

impl<T: Copy + Default> AdjacencyLists<T> {
    /// Groups `edges`, each a node and an entry of its list, by a stable counting sort.
    pub fn new(node_count: usize, edges: &[(u32, T)]) -> AdjacencyLists<T> {
        let (mut starts, mut entries) = (vec![0; node_count + 1], vec![T::default(); edges.len()]);
        edges.iter().for_each(|&(node, _)| starts[node as usize] += 1);
        (0..node_count).for_each(|node| starts[node + 1] += starts[node]);
        for &(node, entry) in edges.iter().rev() {
            starts[node as usize] -= 1;
            entries[starts[node as usize] as usize] = entry;
        }
        AdjacencyLists { starts, entries }
    }

    pub fn get_node_count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, node: u32) -> &[T] {
        &self.entries[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

impl AdjacencyLists<u32> {
    /// The graph with every edge reversed.
    pub fn to_reversed(&self) -> AdjacencyLists<u32> {
        let nodes = 0..self.get_node_count() as u32;
        let edges: Vec<_> = nodes.flat_map(|node| self.get(node).iter().map(move |&other| (other, node))).collect();
        AdjacencyLists::new(self.get_node_count(), &edges)
    }
}
