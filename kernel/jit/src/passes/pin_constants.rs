//! Loads the constants that are no immediates (objects, floats and wide longs) once before a loop. Only innermost
//! loops without calls gain from that: elsewhere the register would be lost, and a reload is no cheaper.

use super::Changed;
use crate::ir::{Graph, LoopId, Node, Op, Ty, Value, cfg::Cfg};
use alloc::vec::Vec;

const MAX_PER_LOOP: usize = 6;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    for id in cfg.loops.ids() {
        let Some(preheader) = cfg.preheader(graph, id).filter(|_| is_simple(graph, cfg, id)) else { continue };
        let mut pinned: Vec<(Value, Value)> = Vec::new();
        for &block in &cfg.loops[id].blocks {
            for position in 0..graph[block].nodes.len() {
                let user = graph[block].nodes[position];
                for index in 0..graph[user].inputs.len() {
                    let input = graph[user].inputs[index];
                    if !is_costly(graph, input) {
                        continue;
                    }
                    if pinned.len() < MAX_PER_LOOP && pinned.iter().all(|&(constant, _)| constant != input) {
                        let copy = graph.add(Node::new(Op::Materialize, graph[input].ty, &[input]));
                        graph.move_to_end(preheader, copy);
                        pinned.push((input, copy));
                    }
                    if let Some(&(_, copy)) = pinned.iter().find(|&&(constant, _)| constant == input) {
                        graph[user].inputs[index] = copy;
                    }
                }
            }
        }
    }
    Changed::Nodes
}

fn is_simple(graph: &Graph, cfg: &Cfg, id: LoopId) -> bool {
    cfg.loops[id].blocks.iter().all(|&block| {
        cfg.loop_of(block) == Some(id)
            && graph[block].nodes.iter().all(|&node| !graph[node].op.clobbers_all_registers())
    })
}

fn is_costly(graph: &Graph, value: Value) -> bool {
    match (graph[value].op, graph[value].ty) {
        (Op::Object(_), _) | (Op::Const(_), Ty::Float | Ty::Double) => true,
        (Op::Const(bits), _) => i32::try_from(bits).is_err(),
        _ => false,
    }
}
