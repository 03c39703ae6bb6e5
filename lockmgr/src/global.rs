//! The global deadlock detector's reasoning: from the waits on all nodes to the transactions that must be cancelled.
//!
//! A transaction runs on several nodes at once, so it can wait on several, and a cycle of waits need not be a
//! deadlock. An edge is *solid* if its lock is held until the holder's transaction ends, and *dotted* if it can be
//! let go sooner, as soon as the holder gets on with its work on that one node. The graph is reduced by removing
//! whatever could still move:
//!
//! 1. a transaction that waits for nobody, since it will end;
//! 2. one that nobody waits for, since it is on no cycle;
//! 3. the dotted edges into a transaction on a node where it waits for nobody.
//!
//! Each rule only ever makes the others apply, so their order does not matter. What is left cannot move.
//!
//! ```text
//! node 0: B => A      node 1: B => C, A -> B      C is idle
//! ```
//!
//! C goes by rule 1. Then B waits for nobody on node 1, so rule 3 takes A -> B, and A and B follow: no deadlock.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

/// Transactions are numbered in the order in which they began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlobalEdge {
    pub node: i32,
    pub waiter: u64,
    pub holder: u64,
    pub solid: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reduction {
    /// The positions of the edges that no rule removes.
    pub stuck: Vec<usize>,
    /// The youngest transaction left is cancelled, repeatedly, until none is left. It need not lie on a cycle.
    pub victims: Vec<u64>,
}

/// The reduction takes time in proportion to the number of edges.
pub fn reduce(edges: &[GlobalEdge]) -> Reduction {
    let mut graph = GlobalGraph::new(edges);
    graph.settle();
    let mut reduction =
        Reduction { stuck: (0..edges.len()).filter(|it| !graph.removed[*it]).collect(), victims: Vec::new() };
    while let Some((youngest, vertex)) = graph.vertices.pop_last() {
        if vertex.waits > 0 {
            reduction.victims.push(youngest);
            graph.doomed.extend(vertex.edges);
            graph.settle();
        }
    }
    reduction
}

struct GlobalGraph<'a> {
    edges: &'a [GlobalEdge],
    removed: Vec<bool>,
    /// The edges that a rule has chosen and that are yet to be removed.
    doomed: Vec<usize>,
    vertices: BTreeMap<u64, Vertex>,
    /// A vertex for each transaction on each node. Its `edges` are the dotted edges into it on that node.
    local: FxHashMap<(u64, i32), Vertex>,
}

#[derive(Default)]
struct Vertex {
    /// How many edges out of the vertex, and into it, are left.
    waits: usize,
    blocks: usize,
    /// The edges that are removed with the vertex.
    edges: Vec<usize>,
}

impl GlobalGraph<'_> {
    fn new(edges: &[GlobalEdge]) -> GlobalGraph<'_> {
        let (mut vertices, mut local) = (BTreeMap::<_, Vertex>::new(), FxHashMap::<_, Vertex>::default());
        for (position, edge) in edges.iter().enumerate() {
            vertices.entry(edge.waiter).or_default().waits += 1;
            vertices.entry(edge.holder).or_default().blocks += 1;
            for end in [edge.waiter, edge.holder] {
                vertices.entry(end).or_default().edges.push(position);
            }
            local.entry((edge.waiter, edge.node)).or_default().waits += 1;
            local.entry((edge.holder, edge.node)).or_default().edges.extend((!edge.solid).then_some(position));
        }
        let free = vertices.values_mut().filter(|it| it.waits == 0 || it.blocks == 0);
        let free = free.chain(local.values_mut().filter(|it| it.waits == 0));
        let doomed = free.flat_map(|it| std::mem::take(&mut it.edges)).collect();
        GlobalGraph { edges, removed: vec![false; edges.len()], doomed, vertices, local }
    }

    fn settle(&mut self) {
        while let Some(position) = self.doomed.pop() {
            if std::mem::replace(&mut self.removed[position], true) {
                continue;
            }
            let edge = self.edges[position];
            let mut lower = |vertex: Option<&mut Vertex>, count: fn(&mut Vertex) -> &mut usize| {
                let Some(vertex) = vertex else { return };
                *count(vertex) -= 1;
                if *count(vertex) == 0 {
                    self.doomed.append(&mut vertex.edges);
                }
            };
            lower(self.vertices.get_mut(&edge.waiter), |it| &mut it.waits);
            lower(self.vertices.get_mut(&edge.holder), |it| &mut it.blocks);
            lower(self.local.get_mut(&(edge.waiter, edge.node)), |it| &mut it.waits);
        }
    }
}
