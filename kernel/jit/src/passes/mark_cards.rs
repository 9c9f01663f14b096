//! Adds the collector's barrier after each store of a reference. A null needs none, and nor does an object that
//! was allocated with no safepoint since.

use super::Changed;
use crate::ir::{Graph, Node, Op, Ty, Value, cfg::Cfg};
use hotplate_classfile::JavaType;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    for &block in &cfg.order {
        let mut fresh = Value::NONE;
        let mut index = 0;
        while let Some(&value) = graph[block].nodes.get(index) {
            index += 1;
            let node = &graph[value];
            match node.op {
                Op::New { .. } | Op::NewArray { .. } => fresh = value,
                op if op.is_safepoint() => fresh = Value::NONE,
                Op::Store(access) | Op::Atomic(_, access)
                    if access.ty == JavaType::Reference
                        && node.inputs[0] != fresh
                        && !graph.is_null(node.inputs[node.inputs.len() - 1]) =>
                {
                    let mark = Node::new(Op::MarkCard(access), Ty::Void, &node.inputs[..access.address_inputs()]);
                    let mark = graph.add(Node { block, ..mark });
                    graph[block].nodes.insert(index, mark);
                }
                _ => {}
            }
        }
    }
    Changed::Nodes
}
