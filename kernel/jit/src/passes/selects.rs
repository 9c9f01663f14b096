//! Turns a branch that only chooses between values into conditional moves, unless it is easy to predict.

use super::Changed;
use crate::ir::{Alias, BlockId, Graph, Node, Op, Probability, Ty, Unary, Value, cfg::Cfg};
use core::mem::take;

const MAX_SELECTS: usize = 2;
const MAX_ARM_SIZE: usize = 2;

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
    let tested = graph[graph[block].terminator()].inputs[0];
    let [first, second] = [0, 1].map(|index| cheap_arm(graph, graph[block].succs[index], tested));
    let merge = first.filter(|_| first == second)?;
    let phis = &graph[merge].phis;
    let is_unpredictable = (Probability::UNLIKELY..=Probability::UNLIKELY.complement()).contains(&taken);
    let is_worthwhile = phis.iter().all(|&phi| {
        let chooses_constants = graph[phi].inputs.iter().all(|&input| graph.bits(input).is_some());
        !graph[phi].ty.is_float() && (is_unpredictable || chooses_constants || graph.features.is_emulated)
    });
    let limit = if cond.is_subtype_test() { 1 } else { MAX_SELECTS };
    (graph[merge].preds.len() == 2 && phis.len() <= limit && is_worthwhile).then_some(merge)
}

/// Where an arm leads, if it does little, and nothing that is unsafe on the other arm.
fn cheap_arm(graph: &Graph, arm: BlockId, tested: Value) -> Option<BlockId> {
    let is_cheap = |&value: &Value| match graph[value].op {
        Op::Binary(op) => !op.is_division() && !graph[value].ty.is_float(),
        // A field is safe to read unless the branch has just shown that its object exists, or has it.
        Op::Load(access) => {
            let is_about_objects = graph[tested].ty == Ty::Ref || graph.object_of_class(tested).is_some();
            matches!(access.alias, Alias::Field(_)) && !is_about_objects
        }
        op => matches!(op, Op::Goto | Op::Unary(Unary::Narrow(_))),
    };
    let is_cheap = graph[arm].nodes.len() <= MAX_ARM_SIZE + 1 && graph[arm].nodes.iter().all(is_cheap);
    is_cheap.then(|| graph[arm].succs[0])
}

fn convert(graph: &mut Graph, block: BlockId, merge: BlockId) {
    let Some(test) = graph[graph[block].terminator()].test() else { return };
    let arms = graph[block].succs.clone();
    for &arm in &arms {
        while graph[arm].nodes.len() > 1 {
            let first = graph[arm].nodes.remove(0);
            graph.move_to_end(block, first);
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
