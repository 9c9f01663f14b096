//! Replaces the range checks of a counted loop with predicates before it, on the first and the last index.
//!
//! The loop has a phi that starts at `first` and moves by a constant step, and each iteration passes a test of
//! it against an invariant limit. The predicates are computed in longs, so they cannot overflow, and one of them
//! shows that the phi cannot either. They may fail for a loop that would have ended early, or never begun; the
//! method is then compiled again with this loop's checks in place.

use super::Changed;
use super::hoist::{is_invariant, loop_entry};
use crate::TrapReason;
use crate::ir::cfg::Cfg;
use crate::ir::{Binary, BlockId, Cond, Exit, ExitKind, Graph, LoopId, Node, Op, Test, Ty, Unary, Value};
use alloc::vec::Vec;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    for id in cfg.loops.ids() {
        let Some(preheader) = cfg.preheader(graph, id) else { continue };
        let Some(entry) = loop_entry(graph, preheader) else { continue };
        let mut pass = Predication { graph, cfg, id, preheader, entry, counters: Vec::new() };
        for &block in &cfg.loops[id].blocks {
            if cfg.dominates_back_edges(pass.graph, id, block) {
                pass.block(block);
            }
        }
    }
    Changed::Nodes
}

/// A phi that lies between `first` and `limit + slack`, from the test that bounds it to the end of the iteration.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    first: Value,
    step: i64,
    limit: Value,
    slack: i64,
}

struct Predication<'a, 'vm> {
    graph: &'a mut Graph<'vm>,
    cfg: &'a Cfg,
    id: LoopId,
    preheader: BlockId,
    entry: Exit,
    counters: Vec<Counter>,
}

impl Predication<'_, '_> {
    fn block(&mut self, block: BlockId) {
        if let [pred] = self.graph[block].preds[..]
            && let Some(test) = self.graph[self.graph[pred].terminator()].test()
        {
            self.note_bound(if self.graph[pred].succs[0] == block { test } else { test.negated() });
        }
        let mut nodes = core::mem::take(&mut self.graph[block].nodes);
        nodes.retain(|&value| {
            let node = &self.graph[value];
            let (Op::Guard(_), Some(test), Some(exit)) = (node.op, node.test(), node.exit) else { return true };
            self.note_bound(test);
            // Any other guard may be the way out of the loop.
            let is_check = matches!(exit.kind, ExitKind::Trap(TrapReason::RangeCheck | TrapReason::Intrinsic));
            !(is_check && self.predicate(test) || self.is_implied(test))
        });
        self.graph[block].nodes = nodes;
    }

    fn is_invariant(&self, value: Value) -> bool {
        is_invariant(self.graph, self.cfg, self.id, value)
    }

    fn note_bound(&mut self, test: Test) {
        let counter = self.counter(test).or_else(|| self.counter(test.swapped()?));
        self.counters.extend(counter);
    }

    fn counter(&self, Test { cond, left: phi, right: limit }: Test) -> Option<Counter> {
        let (graph, header) = (&*self.graph, self.cfg.loops[self.id].header);
        let node = &graph[phi];
        if node.op != Op::Phi || node.block != header || node.ty != Ty::Int || !self.is_invariant(limit) {
            return None;
        }
        let entry = graph[header].pred_index(self.preheader);
        let mut nexts = node.inputs.iter().enumerate().filter(|&(index, _)| index != entry).map(|(_, &next)| next);
        let (base, step) = graph.split_offset(nexts.next()?);
        if base != phi || nexts.any(|next| graph.split_offset(next) != (phi, step)) {
            return None;
        }
        let slack = match (cond, step.signum()) {
            (Cond::Lt, 1) => -1,
            (Cond::Gt, -1) => 1,
            (Cond::Le, 1) | (Cond::Ge, -1) => 0,
            _ => return None,
        };
        Some(Counter { phi, first: node.inputs[entry], step, limit, slack })
    }

    /// Whether a guard is `i >= 0` for an `i` that counts up by one from there, as `String.charAt` has it.
    fn is_implied(&self, test: Test) -> bool {
        let counts_up = |counter: &Counter| {
            (counter.phi, counter.step, counter.slack) == (test.left, 1, -1) && self.graph.range(counter.first).low >= 0
        };
        test.cond == Cond::Ge && self.graph.bits(test.right) == Some(0) && self.counters.iter().any(counts_up)
    }

    /// Tries to replace the check of `counter + invariant + constant` against an invariant length.
    fn predicate(&mut self, Test { cond, left: index, right: length }: Test) -> bool {
        if cond != Cond::Below || self.graph[index].ty != Ty::Int || !self.is_invariant(length) {
            return false;
        }
        let (sum, offset) = self.graph.split_offset(index);
        let (variable, invariant) = match (self.graph[sum].op, &self.graph[sum].inputs[..]) {
            (Op::Binary(Binary::Add), &[a, b]) if self.is_invariant(b) => (a, Some(b)),
            (Op::Binary(Binary::Add), &[a, b]) if self.is_invariant(a) => (b, Some(a)),
            _ => (sum, None),
        };
        let Some(&counter) = self.counters.iter().find(|counter| counter.phi == variable) else { return false };
        let (first, last) = ((counter.first, 0), (counter.limit, counter.slack));
        let (lowest, highest) = if counter.step > 0 { (first, last) } else { (last, first) };
        let zero = self.graph.int(0);
        self.require(lowest.0, invariant, lowest.1 + offset, Cond::Ge, zero);
        self.require(highest.0, invariant, highest.1 + offset, Cond::Lt, length);
        let (cond, end) = if counter.step > 0 { (Cond::Le, i32::MAX) } else { (Cond::Ge, i32::MIN) };
        let end = self.graph.int(end);
        self.require(counter.limit, None, counter.slack + counter.step, cond, end);
        true
    }

    /// Guards `value + addend + constant cond bound` before the loop.
    fn require(&mut self, value: Value, addend: Option<Value>, constant: i64, cond: Cond, bound: Value) {
        let test = match (addend, constant, cond) {
            (None, 0, _) => Test::new(cond, value, bound),
            (None, -1, Cond::Lt) => Test::new(Cond::Le, value, bound),
            _ => {
                let mut sum = self.widen(value);
                let terms = [addend.map(|addend| self.widen(addend)), Some(self.graph.constant(Ty::Long, constant))];
                for term in terms.into_iter().flatten() {
                    sum = self.compute(Op::Binary(Binary::Add), &[sum, term]);
                }
                Test::new(cond, sum, self.widen(bound))
            }
        };
        let test = self.graph.canonical(test);
        if self.graph.decide(test) != Some(true) {
            let guard = self.graph.add(Node::guard(test, self.entry));
            self.graph.move_to_end(self.preheader, guard);
        }
    }

    fn widen(&mut self, value: Value) -> Value {
        self.compute(Op::Unary(Unary::Convert), &[value])
    }

    fn compute(&mut self, op: Op, inputs: &[Value]) -> Value {
        let mut node = Node::new(op, Ty::Long, inputs);
        self.graph.fold(&mut node).unwrap_or_else(|| {
            let value = self.graph.add(node);
            self.graph.move_to_end(self.preheader, value);
            value
        })
    }
}
