//! What the guards and branches on the way to a block have shown: nulls, classes and bounds alike.
//!
//! Each value has a list of the tests that it has passed, with the block from which on each holds. Blocks are
//! visited in order, so an entry applies wherever its block dominates.

use crate::ir::range::IntRange;
use crate::ir::{Binary, BlockId, Cond, Graph, Id, Op, Test, Ty, Value, cfg::Cfg};
use alloc::vec::Vec;

/// Bounds the time spent on a value that is tested again and again.
const SEARCH_LIMIT: usize = 48;

struct Entry {
    cond: Cond,
    other: Value,
    block: BlockId,
    previous: Option<u32>,
}

pub struct KnownTests<'a> {
    cfg: &'a Cfg,
    latest: Vec<Option<u32>>,
    entries: Vec<Entry>,
    pub block: BlockId,
}

impl<'a> KnownTests<'a> {
    pub fn new(graph: &Graph, cfg: &'a Cfg) -> Self {
        Self { cfg, latest: alloc::vec![None; graph.nodes.len()], entries: Vec::new(), block: BlockId::ENTRY }
    }

    pub fn learn(&mut self, graph: &Graph, test: Test) {
        for Test { cond, left, right } in [Some(test), test.swapped()].into_iter().flatten() {
            if !graph.is_constant(left) {
                let previous = self.latest[left.index()].replace(self.entries.len() as u32);
                self.entries.push(Entry { cond, other: right, block: self.block, previous });
            }
        }
    }

    fn about(&self, value: Value) -> impl Iterator<Item = (Cond, Value)> {
        let entry = |index: Option<u32>| index.map(|index| &self.entries[index as usize]);
        let latest = self.latest.get(value.index()).copied().flatten();
        core::iter::successors(entry(latest), move |known| entry(known.previous))
            .take(SEARCH_LIMIT)
            .filter(|known| self.cfg.dominates(known.block, self.block))
            .map(|known| (known.cond, known.other))
    }

    pub fn is_non_null(&self, graph: &Graph, value: Value) -> bool {
        graph[value].facts.non_null || self.about(value).any(|(cond, other)| cond == Cond::Ne && graph.is_null(other))
    }

    /// The constant that an int, which may be a class, has been found equal to.
    pub fn constant(&self, graph: &Graph, value: Value) -> Option<Value> {
        self.about(value).find(|&(cond, other)| cond == Cond::Eq && graph.is_constant(other)).map(|(_, other)| other)
    }

    /// The outcome of a canonical test.
    pub fn decide(&self, graph: &Graph, test: Test) -> Option<bool> {
        if let Some(outcome) = graph.decide(test) {
            return Some(outcome);
        }
        for (cond, other) in self.about(test.left) {
            if other == test.right && cond.implies(test.cond) {
                return Some(true);
            } else if other == test.right && cond.implies(test.cond.negated()) {
                return Some(false);
            }
        }
        if test.cond.is_subtype_test() {
            self.is_subtype(graph, test).map(|is_subtype| is_subtype == (test.cond == Cond::Subtype))
        } else if graph[test.left].ty == Ty::Int {
            let (left, right) = (self.range(graph, test.left), self.range(graph, test.right));
            left.decide(test.cond, right).or_else(|| self.is_in_bounds(graph, test, left, right).then_some(true))
        } else {
            None
        }
    }

    fn is_subtype(&self, graph: &Graph, test: Test) -> Option<bool> {
        let sup = graph.as_class(test.right)?;
        self.about(test.left).find_map(|(cond, other)| match cond {
            Cond::Eq => Some(graph.vm.is_subtype(graph.as_class(other)?, sup)),
            Cond::Subtype => graph.vm.is_subtype(graph.as_class(other)?, sup).then_some(true),
            _ => None,
        })
    }

    /// Whether a range check is one of `0 <= i < n`, `x & (n - 1)` or `n - c`.
    fn is_in_bounds(&self, graph: &Graph, test: Test, index: IntRange, length: IntRange) -> bool {
        if test.cond != Cond::Below {
            return false;
        }
        let is_less_than_length = |value| {
            let (base, offset) = graph.split_offset(value);
            base == test.right && offset < 0 && length.low + offset >= 0
        };
        let node = &graph[test.left];
        is_less_than_length(test.left)
            || node.op == Op::Binary(Binary::And) && node.inputs.iter().copied().any(is_less_than_length)
            || index.low >= 0 && self.about(test.left).any(|known| known == (Cond::Lt, test.right))
    }

    pub fn range(&self, graph: &Graph, value: Value) -> IntRange {
        let tested = |value, range: IntRange| {
            self.about(value).fold(range, |range, (cond, other)| range.given(cond, graph.range(other)))
        };
        let own = match graph.with_constant(value, Binary::Add) {
            Some((base, offset)) => tested(base, graph.range(base)).plus(IntRange::new(offset, offset)),
            None => graph.range(value),
        };
        tested(value, own)
    }
}
