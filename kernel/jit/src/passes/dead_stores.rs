//! Removes a store that a later one in its block overwrites, with no site between them and nothing that could read it.

use super::Changed;
use crate::ir::{Graph, Op, Value, cfg::Cfg};
use smallvec::SmallVec;

/// Keeps each lookup short.
const CAPACITY: usize = 8;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    for &block in &cfg.order {
        let mut nodes = core::mem::take(&mut graph[block].nodes);
        let mut later: SmallVec<Value, CAPACITY> = SmallVec::new();
        for value in nodes.iter_mut().rev() {
            let node = &graph[*value];
            match node.op {
                Op::Store(access) if access.alias.is_tracked() => {
                    let address = |store: Value| &graph[store].inputs[..access.address_inputs()];
                    if later.iter().any(|&other| graph[other].op == node.op && address(other) == address(*value)) {
                        *value = Value::NONE;
                    } else if later.len() < CAPACITY {
                        later.push(*value);
                    }
                }
                op if op.is_pure() => {}
                Op::Load(access) => later.retain(|store| !graph[*store].op.kills().overlaps(access.alias.set())),
                _ => later.clear(),
            }
        }
        nodes.retain(|&value| value != Value::NONE);
        graph[block].nodes = nodes;
    }
    Changed::Nodes
}
