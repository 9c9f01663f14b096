//! Induction: the ints that move by the same amount in each iteration of a loop, and the tests that bound them.

use super::hoist::is_invariant;
use crate::ir::cfg::Cfg;
use crate::ir::{Binary, BlockId, Cond, Graph, LoopId, Node, Op, Test, Ty, Unary, Value};

/// Keeps each product of a slope and a count of iterations within a long.
const MAX_SLOPE: i64 = 1 << 20;
const MAX_DEPTH: u32 = 5;

/// A loop with one way in.
#[derive(Clone, Copy)]
pub struct Induction<'a> {
    pub cfg: &'a Cfg,
    pub id: LoopId,
    pub header: BlockId,
    pub preheader: BlockId,
}

/// A phi that lies between `first` and `limit + slack`, from the test that bounds it to the end of the iteration.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Value,
    pub first: Value,
    pub step: i64,
    pub limit: Value,
    pub slack: i64,
}

impl<'a> Induction<'a> {
    pub fn of(graph: &Graph, cfg: &'a Cfg, id: LoopId) -> Option<Self> {
        Some(Self { cfg, id, header: cfg.loops[id].header, preheader: cfg.preheader(graph, id)? })
    }

    pub fn blocks(self) -> &'a [BlockId] {
        &self.cfg.loops[self.id].blocks
    }

    pub fn is_invariant(self, graph: &Graph, value: Value) -> bool {
        is_invariant(graph, self.cfg, self.id, value)
    }

    /// What a phi of the header begins as.
    pub fn first(self, graph: &Graph, phi: Value) -> Value {
        graph[phi].inputs[graph[self.header].pred_index(self.preheader)]
    }

    fn step(self, graph: &Graph, phi: Value) -> Option<i64> {
        if !graph.is_phi_of(phi, self.header) || graph[phi].ty != Ty::Int {
            return None;
        }
        let edges = graph[phi].inputs.iter().zip(&graph[self.header].preds);
        let mut nexts = edges.filter(|&(_, &pred)| pred != self.preheader).map(|(&next, _)| graph.split_offset(next));
        let (base, step) = nexts.next()?;
        (base == phi && step.abs() <= MAX_SLOPE && nexts.all(|next| next == (phi, step))).then_some(step)
    }

    /// The counter that this test bounds while it holds.
    pub fn counter(self, graph: &Graph, test: Test) -> Option<Counter> {
        [Some(test), test.swapped()].into_iter().flatten().find_map(|Test { cond, left: phi, right: limit }| {
            let step = self.step(graph, phi).filter(|_| self.is_invariant(graph, limit))?;
            let slack = match (cond, step.signum()) {
                (Cond::Lt, 1) => -1,
                (Cond::Gt, -1) => 1,
                (Cond::Le, 1) | (Cond::Ge, -1) => 0,
                _ => return None,
            };
            Some(Counter { phi, first: self.first(graph, phi), step, limit, slack })
        })
    }

    /// By how much an int grows from one iteration to the next, if that is constant.
    pub fn slope(self, graph: &Graph, value: Value) -> Option<i64> {
        self.slope_within(graph, value, MAX_DEPTH).filter(|_| graph[value].ty == Ty::Int)
    }

    fn slope_within(self, graph: &Graph, value: Value, depth: u32) -> Option<i64> {
        if self.is_invariant(graph, value) {
            return Some(0);
        }
        let node = &graph[value];
        let input = |index: usize| self.slope_within(graph, node.inputs[index], depth.checked_sub(1)?);
        let slope = match node.op {
            Op::Binary(Binary::Add) => input(0)? + input(1)?,
            Op::Binary(Binary::Sub) => input(0)? - input(1)?,
            Op::Binary(Binary::Mul) => input(0)? * graph.bits(node.inputs[1])?,
            Op::Binary(Binary::Shl) => input(0)? << graph.bits(node.inputs[1])?,
            Op::Unary(Unary::Neg) => -input(0)?,
            _ => self.step(graph, value)?,
        };
        (slope.abs() <= MAX_SLOPE).then_some(slope)
    }

    /// Computes, at the end of `block`, what an int with a slope is when the header's phis have these values.
    pub fn evaluate(
        self,
        graph: &mut Graph,
        block: BlockId,
        value: Value,
        phis: &impl Fn(&Graph, Value) -> Value,
    ) -> Value {
        if self.is_invariant(graph, value) {
            return value;
        }
        let Node { op, mut inputs, .. } = graph[value].clone();
        if op == Op::Phi {
            return phis(graph, value);
        }
        inputs.iter_mut().for_each(|input| *input = self.evaluate(graph, block, *input, phis));
        graph.compute_at_end(block, op, Ty::Int, &inputs)
    }
}
