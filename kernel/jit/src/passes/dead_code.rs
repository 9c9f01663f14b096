//! Removes the nodes whose values nothing needs, and the loop entries, whose passes are over.

use super::Changed;
use crate::ir::{Graph, Op, Table, Value, cfg::Cfg};
use alloc::vec::Vec;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    let mut needed = Table::beside(&graph.nodes, false);
    let mut seen_states = Table::beside(&graph.states, false);
    let is_root = |&value: &Value| {
        let node = &graph[value];
        node.lands() || !node.op.is_removable() && node.op != Op::LoopEntry
    };
    let mut work: Vec<_> = cfg.order.iter().flat_map(|&block| &graph[block].nodes).copied().filter(is_root).collect();
    work.iter().for_each(|&root| needed[root] = true);
    while let Some(value) = work.pop() {
        let node = &graph[value];
        let states = graph.frames(node).take_while(|&state| !core::mem::replace(&mut seen_states[state], true));
        for &input in node.inputs.iter().chain(states.flat_map(|state| graph.values_of(state))) {
            if !core::mem::replace(&mut needed[input], true) {
                work.push(input);
            }
        }
    }
    for &block in &cfg.order {
        graph[block].phis.retain(|&phi| needed[phi]);
        graph[block].nodes.retain(|&node| needed[node]);
    }
    Changed::Nodes
}
