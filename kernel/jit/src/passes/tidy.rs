//! Cleans up after the builder and after each pass, so that those may leave unreachable blocks, chains of blocks,
//! phis that choose nothing, and uses of replaced values.

use crate::ir::cfg::{Cfg, reverse_postorder};
use crate::ir::{BlockId, Graph, Op, Table, Value};
use core::mem::take;

/// After a change of edges.
pub fn control_flow(graph: &mut Graph) -> Cfg {
    let order = reverse_postorder(graph);
    let mut reachable = Table::beside(&graph.blocks, false);
    order.iter().for_each(|&block| reachable[block] = true);
    for &block in &order {
        graph[block].is_open = false;
        while let Some(&pred) = graph[block].preds.iter().find(|&&pred| !reachable[pred]) {
            graph.remove_edge(pred, block);
        }
    }
    values(graph, &order);
    order.iter().for_each(|&block| absorb_successors(graph, block));
    Cfg::new(graph)
}

/// After a replacement of values.
pub fn values(graph: &mut Graph, order: &[BlockId]) {
    while order.iter().fold(false, |changed, &block| remove_trivial_phis(graph, block) | changed) {}
    graph.apply_replacements(order);
}

pub fn remove_trivial_phis(graph: &mut Graph, block: BlockId) -> bool {
    if graph[block].phis.is_empty() {
        return false;
    }
    let mut phis = take(&mut graph[block].phis);
    let before = phis.len();
    phis.retain(|&phi| only_input(graph, phi).map(|input| graph.replace(phi, input)).is_none());
    graph[block].phis = phis;
    graph[block].phis.len() != before
}

fn only_input(graph: &Graph, phi: Value) -> Option<Value> {
    let mut inputs = graph[phi].inputs.iter().map(|&input| graph.resolve(input)).filter(|&input| input != phi);
    inputs.next().filter(|&first| inputs.all(|input| input == first))
}

fn absorb_successors(graph: &mut Graph, block: BlockId) {
    while let [succ] = graph[block].succs[..]
        && graph[succ].preds.len() == 1
        && graph[graph[block].terminator()].op == Op::Goto
    {
        let absorbed = take(&mut graph[succ]);
        absorbed.nodes.iter().for_each(|&node| graph[node].block = block);
        for &next in &absorbed.succs {
            let index = graph[next].pred_index(succ);
            graph[next].preds[index] = block;
        }
        let block = &mut graph[block];
        block.nodes.pop();
        block.nodes.extend(absorbed.nodes);
        block.succs = absorbed.succs;
    }
}
