//! What fields and elements are known to hold at a point, from earlier loads and stores.

use crate::ir::range::IntRange;
use crate::ir::{Access, AliasSet, Graph, Node, Op, Ty, Value};
use alloc::vec::Vec;

/// Keeps each lookup and each merge short. The oldest entry makes room.
const CAPACITY: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot {
    base: Value,
    index: Value,
    access: Access,
}

impl Slot {
    fn of(node: &Node, access: Access) -> Self {
        Self { base: node.inputs[0], index: access.scale.map_or(Value::NONE, |_| node.inputs[1]), access }
    }

    fn may_be(self, other: Self) -> bool {
        let is_fixed = self.index == Value::NONE && other.index == Value::NONE;
        self.access.alias == other.access.alias && !(is_fixed && self.access.offset != other.access.offset)
    }
}

#[derive(Clone, Default)]
pub struct KnownLoads(Vec<(Slot, Value)>);

impl KnownLoads {
    /// Passes a node. If it is a load whose value is known, returns that.
    pub fn visit(&mut self, graph: &Graph, value: Value) -> Option<Value> {
        let node = &graph[value];
        match node.op {
            Op::Load(access) if access.alias.is_tracked() => {
                let slot = Slot::of(node, access);
                if let Some(&(_, known)) = self.0.iter().find(|(other, _)| *other == slot) {
                    return Some(known);
                }
                self.remember(slot, value);
            }
            Op::Store(access) if access.alias.is_tracked() => {
                let (slot, stored) = (Slot::of(node, access), node.inputs[access.address_inputs()]);
                self.0.retain(|(other, _)| !other.may_be(slot));
                if graph[stored].ty != Ty::Int || graph.range(stored).is_within(IntRange::of_type(access.ty)) {
                    self.remember(slot, stored);
                }
            }
            op => self.forget(op.kills()),
        }
        None
    }

    fn remember(&mut self, slot: Slot, value: Value) {
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push((slot, value));
    }

    pub fn forget(&mut self, killed: AliasSet) {
        if killed != AliasSet::NONE {
            self.0.retain(|(slot, _)| !slot.access.alias.set().overlaps(killed));
        }
    }

    pub fn intersect(&mut self, other: &Self) {
        self.0.retain(|entry| other.0.contains(entry));
    }
}
