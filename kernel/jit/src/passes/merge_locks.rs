//! Keeps a lock that a block gives up and takes again, with no site between at which a frame state would miss it.
//!
//! The memory model lets code move into a critical section. Every loop keeps a poll outside of it, or at least one
//! unlock, so other threads still get their turn.

use super::Changed;
use crate::ir::{Graph, Op, Value, cfg::Cfg};

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    for &block in &cfg.order {
        let mut nodes = core::mem::take(&mut graph[block].nodes);
        let mut last_unlock = None;
        for index in 0..nodes.len() {
            let node = &graph[nodes[index]];
            match (node.op, last_unlock) {
                (Op::Unlock, _) => last_unlock = Some(index),
                (Op::Lock, Some(unlock)) if graph[nodes[unlock]].inputs[0] == node.inputs[0] && !node.lands() => {
                    (nodes[unlock], nodes[index], last_unlock) = (Value::NONE, Value::NONE, None);
                }
                (Op::Load(_) | Op::Store(_), _) if node.exit.is_none() => {}
                (op, _) if op.is_pure() && node.exit.is_none() => {}
                _ => last_unlock = None,
            }
        }
        nodes.retain(|&value| value != Value::NONE);
        graph[block].nodes = nodes;
    }
    Changed::Nodes
}
