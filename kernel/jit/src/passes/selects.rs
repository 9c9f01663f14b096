//! Turns a branch that only chooses between values into conditional moves, unless it is easy to predict.

use super::Changed;
use crate::ir::{Binary, BlockId, Graph, Node, Op, Probability, cfg::Cfg};
use core::mem::take;

const MAX_SELECTS: usize = 2;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    let mut changed = Changed::Nodes;
    for &block in &cfg.order {
        if let Some(merge) = diamond_below(graph, block) {
            convert(graph, block, merge);
            changed = Changed::Edges;
        }
    }
    changed
}

fn diamond_below(graph: &Graph, block: BlockId) -> Option<BlockId> {
    let Op::Branch(cond, taken) = graph[graph[block].terminator()].op else { return None };
    let [first, second] = [0, 1].map(|index| cheap_arm(graph, graph[block].succs[index]));
    let merge = first.filter(|_| first == second)?;
    let phis = &graph[merge].phis;
    let is_unpredictable = (Probability::UNLIKELY..=Probability::UNLIKELY.complement()).contains(&taken);
    let is_worthwhile = phis.iter().all(|&phi| {
        let chooses_constants = graph[phi].inputs.iter().all(|&input| graph.bits(input).is_some());
        !graph[phi].ty.is_float() && (is_unpredictable || chooses_constants)
    });
    let limit = if cond.is_subtype_test() { 1 } else { MAX_SELECTS };
    (graph[merge].preds.len() == 2 && phis.len() <= limit && is_worthwhile).then_some(merge)
}

/// Where an arm leads, if it does at most one cheap thing that is safe on the other arm too.
fn cheap_arm(graph: &Graph, arm: BlockId) -> Option<BlockId> {
    let is_cheap = match graph[arm].nodes[..] {
        [_] => true,
        [only, _] => {
            use Binary::*;
            matches!(graph[only].op, Op::Binary(Add | Sub | And | Or | Xor)) && !graph[only].ty.is_float()
        }
        _ => false,
    };
    (is_cheap && graph[graph[arm].terminator()].op == Op::Goto).then(|| graph[arm].succs[0])
}

fn convert(graph: &mut Graph, block: BlockId, merge: BlockId) {
    let Some(test) = graph[graph[block].terminator()].test() else { return };
    let arms = graph[block].succs.clone();
    for &arm in &arms {
        if graph[arm].nodes.len() > 1 {
            let only = graph[arm].nodes.remove(0);
            graph.move_to_end(block, only);
        }
    }
    for phi in take(&mut graph[merge].phis) {
        let [first, second] = [0, 1].map(|arm| graph[phi].inputs[graph[merge].pred_index(arms[arm])]);
        let select = Node::new(Op::Select(test.cond), graph[phi].ty, &[test.left, test.right, first, second]);
        graph[phi] = Node { facts: graph[phi].facts, ..select };
        graph.move_to_end(block, phi);
    }
    graph.keep_only_successor(block, arms[0]);
}
