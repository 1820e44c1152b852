//! Makes the order of steps acyclic, and finds the longest chain behind each step.

use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Step, Work};
use crate::model::verdict::Refusal;

/// How readily an edge gives way when it is part of a cycle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Firmness {
    /// Keeps a resource working in case its own delete is refused.
    Careful,
    /// Clears a resource away before a stack's delete would fail on it.
    Preferred,
    /// AWS is expected to refuse otherwise. In a cycle, its refusals settle the order.
    Expected,
    /// Between the steps of one resource.
    Fixed,
}

pub struct Edge {
    pub first: usize,
    pub then: usize,
    pub firmness: Firmness,
}

/// Fails if the edges that cannot give way form a cycle, since none of its steps could ever start.
pub fn connect(steps: &mut [Step], mut edges: Vec<Edge>) -> Result<(), Refusal> {
    for firmness in [Firmness::Careful, Firmness::Preferred, Firmness::Expected] {
        let mut component = vec![0; steps.len()];
        for (number, members) in kosaraju_scc(&graph(steps.len(), &edges)).into_iter().enumerate() {
            for member in members {
                component[member.index()] = number;
            }
        }
        edges.retain(|edge| edge.firmness > firmness || component[edge.first] != component[edge.then]);
    }
    for edge in &edges {
        steps[edge.then].after.push(edge.first);
    }
    let graph = graph(steps.len(), &edges);
    let order = toposort(&graph, None).map_err(|cycle| {
        let members = kosaraju_scc(&graph).into_iter().filter(|members| members.contains(&cycle.node_id()));
        Refusal::Cycle(members.flatten().map(|at| steps[at.index()].subject().id.clone()).collect())
    })?;
    for at in order.into_iter().rev().map(NodeIndex::index) {
        let step = &mut steps[at];
        step.after.sort_unstable();
        step.after.dedup();
        step.chain += match &step.work {
            Work::Await(resource, _) => resource.kind.takes,
            Work::Act(_) => 1,
            Work::Gate(_) => 0,
        };
        let chain = step.chain;
        for earlier in step.after.clone() {
            steps[earlier].chain = steps[earlier].chain.max(chain);
        }
    }
    Ok(())
}

fn graph(size: usize, edges: &[Edge]) -> DiGraph<(), (), usize> {
    let mut graph = DiGraph::with_capacity(size, edges.len());
    for _ in 0..size {
        graph.add_node(());
    }
    graph.extend_with_edges(edges.iter().map(|edge| (edge.first, edge.then)));
    graph
}
