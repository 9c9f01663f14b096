//! Moves what a loop computes anew in each iteration to its preheader, inner loops first.
//!
//! A guard that moves traps to the loop's entry, and is blamed on it. A load is safe only after the tests that
//! precede it, so it stays if an invariant test that may protect it stays.

use super::{Changed, implicit_checks::kept_from_zero};
use crate::ir::cfg::Cfg;
use crate::ir::{Access, Alias, AliasSet, BlockId, Exit, Graph, LoopId, Node, Op, Table, Ty, Value};
use alloc::vec::Vec;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    if cfg.loops.len() == 0 {
        return Changed::Nodes;
    }
    let frequencies = cfg.frequencies(graph);
    for id in cfg.loops.ids() {
        let Some(preheader) = cfg.preheader(graph, id) else { continue };
        let (entry, kills) = (loop_entry(graph, preheader), cfg.kills(graph, id));
        let (objects, numbers) = (Vec::new(), Vec::new());
        let mut pass = Hoisting { graph, cfg, id, preheader, entry, kills, objects, numbers, tests_invariants: false };
        cfg.loops[id].blocks.iter().for_each(|&block| pass.block(block, &frequencies));
    }
    Changed::Nodes
}

/// Where a check that leaves the loop traps. None once such a check has failed.
pub fn loop_entry(graph: &Graph, preheader: BlockId) -> Option<Exit> {
    // What has been hoisted already may follow the entry, but nothing with an effect.
    let mut nodes = graph[preheader].nodes.iter().rev().map(|&value| &graph[value]);
    let is_hoisted = |op: Op| op.is_pure() || matches!(op, Op::Goto | Op::Guard(_) | Op::Load(_));
    nodes.find(|node| !is_hoisted(node.op)).filter(|node| node.op == Op::LoopEntry)?.exit
}

pub fn is_invariant(graph: &Graph, cfg: &Cfg, id: LoopId, value: Value) -> bool {
    graph.is_constant(value) || !cfg.contains(id, graph[value].block)
}

struct Hoisting<'a, 'vm> {
    graph: &'a mut Graph<'vm>,
    cfg: &'a Cfg,
    id: LoopId,
    preheader: BlockId,
    entry: Option<Exit>,
    kills: AliasSet,
    /// The invariant references whose nullness or class a test in the loop has looked at so far.
    objects: Vec<Value>,
    /// The same for invariant numbers and array lengths.
    numbers: Vec<Value>,
    /// Whether such a test has compared two of those numbers.
    tests_invariants: bool,
}

impl Hoisting<'_, '_> {
    fn block(&mut self, block: BlockId, frequencies: &Table<BlockId, u64>) {
        let is_frequent = frequencies[block] >= frequencies[self.preheader];
        let always_runs = self.cfg.dominates_back_edges(self.graph, self.id, block);
        let mut nodes = core::mem::take(&mut self.graph[block].nodes);
        nodes.retain(|&value| {
            let moves = (is_frequent || always_runs) && self.may_move(value, always_runs);
            if !moves {
                self.note_test(value);
                return true;
            }
            if self.graph[value].exit.is_some() {
                self.graph[value].exit = self.entry;
            }
            self.graph.move_to_end(self.preheader, value);
            false
        });
        self.graph[block].nodes = nodes;
    }

    fn is_invariant(&self, value: Value) -> bool {
        is_invariant(self.graph, self.cfg, self.id, value)
    }

    fn may_move(&self, value: Value, always_runs: bool) -> bool {
        let node = &self.graph[value];
        let is_safe = match node.op {
            Op::Guard(_) => always_runs && self.entry.is_some(),
            Op::Load(access) => {
                let is_movable = access.alias.is_tracked() || access.alias == Alias::Immutable;
                is_movable && !access.alias.set().overlaps(self.kills) && !self.may_be_protected(node, access)
            }
            Op::Binary(op) if op.is_division() && !node.ty.is_float() => {
                let (divisor, before) = (node.inputs[1], &self.graph[self.preheader].nodes);
                self.graph.bits(divisor).is_some_and(|divisor| divisor != 0)
                    || before.iter().any(|&guard| kept_from_zero(self.graph, guard) == Some(divisor))
            }
            // What is known about the chosen reference may come from a test in the loop.
            Op::Select(_) => node.ty != Ty::Ref,
            op => op.is_pure(),
        };
        is_safe && node.inputs.iter().all(|&input| self.is_invariant(input))
    }

    /// Whether a test that stays in the loop may be what makes a load safe.
    fn may_be_protected(&self, load: &Node, access: Access) -> bool {
        let base = load.inputs[0];
        if self.graph[base].ty != Ty::Ref {
            // A class may have been tested itself, or through the object that it came from.
            return self.tests_invariants || !self.objects.is_empty();
        }
        let is_element = matches!(access.alias, Alias::Element(_));
        self.graph.is_null(base) || self.objects.contains(&base) || is_element && self.may_be_bounded(load)
    }

    fn may_be_bounded(&self, load: &Node) -> bool {
        let array = &self.graph[load.inputs[0]];
        let index = load.inputs.get(1).map(|&index| [index, self.graph.split_offset(index).0]);
        let length = matches!(array.op, Op::NewArray { .. }).then(|| array.inputs[1]);
        self.tests_invariants
            || self.numbers.iter().any(|&number| {
                index.is_some_and(|index| index.contains(&number))
                    || Some(number) == length
                    || self.is_length(number) && self.graph[number].inputs[0] == load.inputs[0]
            })
    }

    fn is_length(&self, value: Value) -> bool {
        self.graph[value].op == Op::Load(Access::LENGTH)
    }

    fn note_test(&mut self, value: Value) {
        let Some(test) = self.graph[value].test() else { return };
        let object = self.graph.object_of_class(test.left).unwrap_or(test.left);
        if self.graph[object].ty == Ty::Ref {
            self.objects.extend(self.is_invariant(object).then_some(object));
            return;
        }
        let fixed =
            [test.left, test.right].map(|side| (self.is_invariant(side) || self.is_length(side)).then_some(side));
        self.tests_invariants |= fixed.iter().all(Option::is_some);
        self.numbers.extend(fixed.into_iter().flatten());
    }
}
