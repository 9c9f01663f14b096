//! Replaces the range checks of a counted loop with predicates before it, on the first and the last index.
//!
//! Each iteration passes a test of the counter against an invariant limit, and each index moves by a constant. The
//! last index is computed in longs, so it cannot overflow, and one predicate shows that the counter cannot either.
//! They may fail for a loop that would have ended early, or never begun; the method is then compiled again with this
//! loop's checks in place.

use super::Changed;
use super::counters::{Counter, Induction};
use super::hoist::loop_entry;
use crate::TrapReason;
use crate::ir::cfg::Cfg;
use crate::ir::{Access, Binary, BlockId, Cond, Exit, ExitKind, Graph, Node, Op, Test, Ty, Unary, Value};

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    for id in cfg.loops.ids() {
        let Some(induction) = Induction::of(graph, cfg, id) else { continue };
        let Some(Exit { state, .. }) = loop_entry(graph, induction.preheader) else { continue };
        if graph.vm.has_trapped(graph.states[state].method, graph.states[state].bci, TrapReason::LoopRange) {
            continue;
        }
        let entry = Exit { state, kind: ExitKind::Trap(TrapReason::LoopRange) };
        let mut pass = Predication { graph, induction, entry, counter: None, steps: None };
        for &block in induction.blocks() {
            if cfg.dominates_back_edges(pass.graph, id, block) {
                pass.block(block);
            }
        }
    }
    Changed::Nodes
}

struct Predication<'a, 'vm> {
    graph: &'a mut Graph<'vm>,
    induction: Induction<'a>,
    entry: Exit,
    counter: Option<Counter>,
    /// How many steps lie between the first iteration and the last, as a long.
    steps: Option<Value>,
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
            let is_replaced = self.is_check(test, exit) && self.predicate(test);
            self.note_bound(test);
            !is_replaced
        });
        self.graph[block].nodes = nodes;
    }

    /// The library has checks of its own, as in `String.charAt`. Any other guard may be the way out of the loop.
    fn is_check(&self, test: Test, exit: Exit) -> bool {
        match test.cond {
            Cond::Below => matches!(exit.kind, ExitKind::Trap(TrapReason::RangeCheck | TrapReason::Intrinsic)),
            Cond::Lt => self.graph[test.right].op == Op::Load(Access::LENGTH),
            Cond::Ge => self.graph.bits(test.right) == Some(0),
            _ => false,
        }
    }

    fn note_bound(&mut self, test: Test) {
        self.counter = self.counter.or_else(|| self.induction.counter(self.graph, test));
    }

    fn predicate(&mut self, Test { cond, left: index, right: length }: Test) -> bool {
        let induction = self.induction;
        let (Some(counter), Some(slope)) = (self.counter, induction.slope(self.graph, index)) else { return false };
        if !induction.is_invariant(self.graph, length) {
            return false;
        }
        let first =
            induction.evaluate(self.graph, induction.preheader, index, &|graph, phi| induction.first(graph, phi));
        let steps = self.steps(counter);
        let last = if index == counter.phi && slope.abs() == 1 {
            (counter.limit, counter.slack)
        } else {
            let distance = self.with_constant(Binary::Mul, steps, slope);
            let first = self.widen(first);
            (self.compute(Op::Binary(Binary::Add), &[first, distance]), 0)
        };
        // An index that passes only half of a check must still not wrap round.
        let (lowest, highest) = if slope > 0 { ((first, 0), last) } else { (last, (first, 0)) };
        let [zero, least, greatest] = [0, i32::MIN, i32::MAX].map(|bound| self.graph.int(bound));
        self.require(lowest, Cond::Ge, if cond == Cond::Lt { least } else { zero });
        match cond {
            Cond::Ge => self.require(highest, Cond::Le, greatest),
            _ => self.require(highest, Cond::Lt, length),
        }
        true
    }

    fn steps(&mut self, Counter { first, step, limit, slack, .. }: Counter) -> Value {
        if let Some(steps) = self.steps {
            return steps;
        }
        let (cond, end) = if step > 0 { (Cond::Le, i32::MAX) } else { (Cond::Ge, i32::MIN) };
        let end = self.graph.int(end);
        self.require((limit, slack + step), cond, end);
        let ends = [limit, first].map(|end| self.widen(end));
        let distance = self.compute(Op::Binary(Binary::Sub), &ends);
        let distance = self.with_constant(Binary::Add, distance, slack + step);
        let iterations = self.with_constant(Binary::Div, distance, step);
        let steps = self.with_constant(Binary::Add, iterations, -1);
        *self.steps.insert(steps)
    }

    /// Guards `value + constant cond bound` before the loop.
    fn require(&mut self, (value, constant): (Value, i64), cond: Cond, bound: Value) {
        let test = match (self.graph[value].ty, constant, cond) {
            (Ty::Int, 0, _) => Test::new(cond, value, bound),
            (Ty::Int, -1, Cond::Lt) => Test::new(Cond::Le, value, bound),
            _ => {
                let moved = self.graph.bits(bound).and_then(|bound| i32::try_from(bound - constant).ok());
                match moved.filter(|_| self.graph[value].ty == Ty::Int) {
                    Some(moved) => Test::new(cond, value, self.graph.int(moved)),
                    None => {
                        let value = self.widen(value);
                        Test::new(cond, self.with_constant(Binary::Add, value, constant), self.widen(bound))
                    }
                }
            }
        };
        let test = self.graph.canonical(test);
        if self.graph.decide(test) != Some(true) {
            let guard = self.graph.add(Node::guard(test, self.entry));
            self.graph.move_to_end(self.induction.preheader, guard);
        }
    }

    fn widen(&mut self, value: Value) -> Value {
        if self.graph[value].ty == Ty::Long { value } else { self.compute(Op::Unary(Unary::Convert), &[value]) }
    }

    fn with_constant(&mut self, op: Binary, left: Value, constant: i64) -> Value {
        let right = self.graph.constant(Ty::Long, constant);
        self.compute(Op::Binary(op), &[left, right])
    }

    fn compute(&mut self, op: Op, inputs: &[Value]) -> Value {
        self.graph.compute_at_end(self.induction.preheader, op, Ty::Long, inputs)
    }
}
