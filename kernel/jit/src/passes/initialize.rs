//! Finds the words of a new object that are stored before anything can see it, so that they need no zeroing.

use super::Changed;
use crate::ir::{Graph, Op, Value, cfg::Cfg};

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    for &block in &cfg.order {
        for index in 0..graph[block].nodes.len() {
            let object = graph[block].nodes[index];
            if let Op::New { class, size, .. } = graph[object].op {
                let stored = stored_bytes(graph, object, &graph[block].nodes[index + 1..]);
                let is_stored = |word: &u32| stored >> (4 * word) & 0xf == 0xf;
                let stored = (0..u128::BITS / 4).filter(is_stored).fold(0, |words, word| words | 1 << word);
                graph[object].op = Op::New { class, size, stored };
            }
        }
    }
    Changed::Nodes
}

fn stored_bytes(graph: &Graph, object: Value, following: &[Value]) -> u128 {
    let mut bytes = 0;
    for node in following.iter().map(|&value| &graph[value]) {
        match node.op {
            _ if node.exit.is_some() => break,
            Op::Store(access) if access.scale.is_none() && node.inputs[0] == object && node.inputs[1] != object => {
                bytes |= ((1u128 << access.ty.size()) - 1).checked_shl(access.offset as u32).unwrap_or(0);
            }
            _ if node.inputs.contains(&object) => break,
            _ => {}
        }
    }
    bytes
}
