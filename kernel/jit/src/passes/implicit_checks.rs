//! Lets a fault do a guard's work: the first access through a reference takes over its null check, and a
//! division the check of its divisor. Only nodes that neither fail nor change anything may lie between the two.

use super::Changed;
use crate::ir::{Alias, Cond, Graph, Op, Ty, Value, cfg::Cfg};
use hotplate_platform::layout::NULL_GUARD;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    for &block in &cfg.order {
        let mut nodes = core::mem::take(&mut graph[block].nodes);
        for index in 0..nodes.len() {
            let guard = nodes[index];
            if let Some(faulting) = faulting_user(graph, guard, &nodes[index + 1..]) {
                graph[faulting].exit = graph[guard].exit;
                nodes[index] = Value::NONE;
            }
        }
        nodes.retain(|&value| value != Value::NONE);
        graph[block].nodes = nodes;
    }
    Changed::Nodes
}

fn faulting_user(graph: &Graph, guard: Value, following: &[Value]) -> Option<Value> {
    let checked = kept_from_zero(graph, guard)?;
    let is_reference = graph[checked].ty == Ty::Ref;
    for &value in following {
        let node = &graph[value];
        match node.op {
            Op::Load(access) | Op::Store(access) if is_reference && node.inputs[0] == checked => {
                let faults = access.scale.is_none() && NULL_GUARD.contains(&(access.offset as usize));
                return faults.then_some(value);
            }
            Op::Binary(op) if op.is_division() && !node.ty.is_float() => {
                return (node.inputs[1] == checked).then_some(value);
            }
            // The guard may be all that makes some other load safe, unless that is from a constant.
            Op::Load(access) if access.alias == Alias::Any || !graph.is_constant(node.inputs[0]) => return None,
            Op::Load(access) if matches!(access.alias, Alias::Field(_)) => {}
            Op::Binary(_) | Op::Unary(_) => {}
            _ => return None,
        }
    }
    None
}

/// The value that a guard holds to be neither zero nor null.
pub fn kept_from_zero(graph: &Graph, guard: Value) -> Option<Value> {
    let node = &graph[guard];
    (node.op == Op::Guard(Cond::Ne) && graph.bits(node.inputs[1]) == Some(0)).then(|| node.inputs[0])
}
