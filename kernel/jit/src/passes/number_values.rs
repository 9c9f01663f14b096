//! Value numbering: one walk in block order that folds each node, and removes it if an earlier node has its value.
//!
//! The same walk removes the loads and the tests whose results are known, and the branches that those decide,
//! because each of these uncovers more of the others.

use super::known_loads::KnownLoads;
use super::known_tests::KnownTests;
use super::{Changed, tidy};
use crate::ir::facts::Facts;
use crate::ir::{Access, BlockId, Graph, Inputs, Node, Op, Table, Ty, Value, cfg::Cfg};
use core::mem::take;
use hashbrown::{HashMap, hash_map::Entry};

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    let mut pass = Numbering {
        cfg,
        numbers: HashMap::with_capacity(graph.nodes.len() / 4),
        tests: KnownTests::new(graph, cfg),
        loads_after: Table::beside(&graph.blocks, KnownLoads::default()),
        changed: Changed::Values,
        graph,
    };
    cfg.order.iter().for_each(|&block| pass.block(block));
    pass.changed
}

struct Numbering<'a, 'vm> {
    graph: &'a mut Graph<'vm>,
    cfg: &'a Cfg,
    numbers: HashMap<(Op, Ty, Inputs), Value>,
    tests: KnownTests<'a>,
    loads_after: Table<BlockId, KnownLoads>,
    changed: Changed,
}

impl Numbering<'_, '_> {
    fn block(&mut self, block: BlockId) {
        if block != BlockId::ENTRY && self.graph[block].preds.iter().all(|&pred| self.cfg.dominates(block, pred)) {
            for succ in self.graph[block].succs.clone() {
                self.graph.remove_edge(block, succ);
            }
            return;
        }
        self.tests.block = block;
        self.learn_from_branch(block);
        tidy::remove_trivial_phis(self.graph, block);
        let mut loads = self.loads_before(block);
        let mut nodes = take(&mut self.graph[block].nodes);
        nodes.retain(|&value| self.is_needed(value, &mut loads));
        self.graph[block].nodes = nodes;
        self.loads_after[block] = loads;
        self.fold_terminator(block);
    }

    fn learn_from_branch(&mut self, block: BlockId) {
        if let [pred] = self.graph[block].preds[..]
            && self.cfg.rank(pred) < self.cfg.rank(block)
            && let Some(test) = self.graph[self.graph[pred].terminator()].test()
        {
            self.tests.learn(self.graph, if self.graph[pred].succs[0] == block { test } else { test.negated() });
        }
    }

    fn loads_before(&mut self, block: BlockId) -> KnownLoads {
        let mut known: Option<KnownLoads> = None;
        for &pred in &self.graph[block].preds {
            if self.cfg.dominates(block, pred) {
                continue;
            }
            // A predecessor that is yet to be visited knows nothing.
            match &mut known {
                Some(known) => known.intersect(&self.loads_after[pred]),
                None if self.graph[pred].succs.len() == 1 => known = Some(take(&mut self.loads_after[pred])),
                None => known = Some(self.loads_after[pred].clone()),
            }
        }
        let mut known = known.unwrap_or_default();
        if let Some(id) = self.cfg.loop_headed_by(block) {
            known.forget(self.cfg.kills(self.graph, id));
        }
        known
    }

    fn is_needed(&mut self, value: Value, loads: &mut KnownLoads) -> bool {
        self.graph.resolve_inputs(value);
        let known = match self.graph[value].op {
            Op::Guard(_) => {
                let outcome = self.decide(value);
                if let (None, Some(test)) = (outcome, self.graph[value].test()) {
                    self.tests.learn(self.graph, test);
                }
                return outcome != Some(true);
            }
            Op::Select(_) => {
                let chosen = self.decide(value).map(|holds| self.graph[value].inputs[if holds { 2 } else { 3 }]);
                chosen.or_else(|| self.fold(value))
            }
            Op::Binary(_) | Op::Unary(_) | Op::Load(_) | Op::Store(_) => self.fold(value),
            _ => None,
        };
        let known = known.or_else(|| match self.graph[value].op.is_pure() {
            true => self.number(value),
            false => loads.visit(self.graph, value),
        });
        known.map(|known| self.graph.replace(value, known)).is_none()
    }

    fn fold(&mut self, value: Value) -> Option<Value> {
        let mut node = core::mem::replace(&mut self.graph[value], Node::new(Op::Poll, Ty::Void, &[]));
        let known = self.graph.fold(&mut node);
        self.graph[value] = node;
        known
    }

    fn number(&mut self, value: Value) -> Option<Value> {
        let node = &self.graph[value];
        let mut inputs = Inputs::from(&node.inputs[..]);
        if matches!(node.op, Op::Binary(op) if op.is_commutative()) && inputs[0] > inputs[1] {
            inputs.swap(0, 1);
        }
        match self.numbers.entry((node.op, node.ty, inputs)) {
            Entry::Occupied(entry) if self.cfg.dominates(self.graph[*entry.get()].block, node.block) => {
                let earlier = *entry.get();
                let class = (node.op == Op::Load(Access::CLASS)).then(|| self.tests.constant(self.graph, earlier));
                Some(class.flatten().unwrap_or(earlier))
            }
            entry => {
                entry.insert(value);
                None
            }
        }
    }

    fn decide(&mut self, value: Value) -> Option<bool> {
        let test = self.graph.canonical(self.graph[value].test()?);
        self.graph[value].set_test(test);
        self.tests.decide(self.graph, test)
    }

    fn fold_terminator(&mut self, block: BlockId) {
        let terminator = self.graph[block].terminator();
        let taken = match self.graph[terminator].op {
            Op::Branch(..) => self.decide(terminator).map(|holds| usize::from(!holds)),
            Op::Switch(table) => {
                let index = self.graph.bits(self.graph[terminator].inputs[0]);
                index.and_then(|index| self.graph.jump_tables[table].entries.get(index as usize)).map(|&at| at.into())
            }
            Op::Goto => return self.propagate_non_null(block),
            _ => None,
        };
        if let Some(taken) = taken {
            self.graph.keep_only_successor(block, self.graph[block].succs[taken]);
            self.changed = Changed::Edges;
        }
    }

    /// At the last edge into a merge, marks the phis whose inputs are not null on any edge.
    fn propagate_non_null(&mut self, block: BlockId) {
        let merge = self.graph[block].succs[0];
        let preds = self.graph[merge].preds.clone();
        if preds.iter().any(|&pred| self.cfg.rank(pred) > self.cfg.rank(block)) {
            return;
        }
        for index in 0..self.graph[merge].phis.len() {
            let phi = self.graph[merge].phis[index];
            let is_non_null = self.graph[phi].ty == Ty::Ref
                && self.graph[phi].inputs.iter().zip(&preds).all(|(&input, &pred)| {
                    self.tests.block = pred;
                    self.tests.is_non_null(self.graph, self.graph.resolve(input))
                });
            if is_non_null {
                self.graph[phi].facts = Facts { non_null: true, ..self.graph[phi].facts };
            }
        }
    }
}
