//! Moves a test of a phi of constants up to where the constants are chosen. Such phis are what an inlined
//! `boolean` method or an `instanceof` leaves, and value numbering then decides each copy of the test.

use super::Changed;
use crate::ir::{BlockId, Graph, Node, Op, Table, Value, cfg::Cfg};
use alloc::vec::Vec;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    let is_candidate = |&block: &BlockId| cfg.loop_headed_by(block).is_none() && tested_phi(graph, block).is_some();
    let mut candidates: Vec<_> = cfg.order.iter().rev().copied().filter(is_candidate).collect();
    if candidates.is_empty() {
        return Changed::Nodes;
    }
    let uses = count_uses(graph, cfg);
    let mut changed = Changed::Nodes;
    while let Some(block) = candidates.pop() {
        let Some(phi) = tested_phi(graph, block).filter(|&phi| uses[phi] == 1) else { continue };
        let test = graph[block].nodes[0];
        if matches!(graph[test].op, Op::Guard(_)) {
            copy_guard(graph, block, phi, test);
            changed = changed.max(Changed::Values);
        } else {
            // Where an input is itself such a phi, the test goes further up.
            let chooses = |pred: &&BlockId| graph[**pred].nodes.len() == 1 && graph[**pred].phis.len() == 1;
            let is_merge = |pred: &&BlockId| cfg.loop_headed_by(**pred).is_none();
            candidates.extend(graph[block].preds.iter().filter(chooses).filter(is_merge));
            copy_branch(graph, block, phi, test);
            changed = Changed::Edges;
        }
    }
    changed
}

/// The only phi of a block that begins by comparing it with a constant.
fn tested_phi(graph: &Graph, block: BlockId) -> Option<Value> {
    let [phi] = graph[block].phis[..] else { return None };
    let first = &graph[graph[block].nodes[0]];
    let test = first.test().filter(|_| !matches!(first.op, Op::Select(_)))?;
    let is_known = |&input: &Value| graph.is_constant(input);
    let is_chosen = |&input: &Value| {
        matches!(graph[input].op, Op::Phi | Op::Select(_)) && graph[input].inputs.iter().rev().take(2).all(is_known)
    };
    let has_constant = graph[phi].inputs.iter().any(|input| is_known(input) || is_chosen(input));
    (test.left == phi && graph.is_constant(test.right) && has_constant).then_some(phi)
}

fn count_uses(graph: &Graph, cfg: &Cfg) -> Table<Value, u32> {
    let mut uses = Table::beside(&graph.nodes, 0);
    let nodes = cfg.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes));
    nodes.flat_map(|&node| &graph[node].inputs).chain(&graph.state_values).for_each(|&input| uses[input] += 1);
    uses
}

fn copy_for(graph: &Graph, test: Value, input: Value) -> Node {
    let mut copy = graph[test].clone();
    copy.inputs[0] = input;
    copy
}

fn copy_guard(graph: &mut Graph, block: BlockId, phi: Value, guard: Value) {
    for (pred, input) in graph[block].preds.clone().into_iter().zip(graph[phi].inputs.clone()) {
        let copy = graph.add(copy_for(graph, guard, input));
        graph.move_to_end(pred, copy);
    }
    graph[block].phis.clear();
    graph[block].nodes.remove(0);
}

fn copy_branch(graph: &mut Graph, block: BlockId, phi: Value, branch: Value) {
    let targets = graph[block].succs.clone();
    for (pred, input) in graph[block].preds.clone().into_iter().zip(graph[phi].inputs.clone()) {
        graph.remove_edge(pred, block);
        graph[pred].nodes.pop();
        let copy = copy_for(graph, branch, input);
        if let Some(holds) = copy.test().and_then(|test| graph.decide(graph.canonical(test))) {
            graph.goto(pred, targets[usize::from(!holds)]);
            continue;
        }
        graph.append(pred, copy);
        for &target in &targets {
            let edge = graph.new_successor(pred);
            graph.goto(edge, target);
        }
    }
    targets.iter().for_each(|&target| graph.remove_edge(block, target));
}
