//! Copies one iteration of an innermost counted loop, without its test of the counter and without its poll.
//!
//! Nothing after the loop ever uses a copy's values. Where the original would leave the loop, a copy goes back to the
//! original's header instead, which runs that iteration again. So a loop can be copied only if it has changed nothing
//! by the time it leaves.

use super::counters::{Counter, Induction};
use crate::ir::{AliasSet, BlockId, Cond, Exit, FrameState, Graph, Node, Op, StateId, Table, Test, Ty, Value};
use alloc::vec::Vec;
use hashbrown::HashMap;

/// A loop that can be copied.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub induction: Induction<'a>,
    pub counter: Counter,
    /// In nodes.
    pub size: usize,
    pub has_side_exits: bool,
}

impl<'a> Body<'a> {
    pub fn of(graph: &Graph, induction: Induction<'a>) -> Option<Self> {
        let Induction { cfg, id, header, .. } = induction;
        let counter = graph[header].nodes.iter().find_map(|&node| {
            let test = staying_test(graph, induction, node)?;
            // A counter that is short of its limit differs from it, and copies run only then.
            let conds = if test.cond == Cond::Ne { [Cond::Lt, Cond::Gt] } else { [test.cond; 2] };
            conds.into_iter().find_map(|cond| induction.counter(graph, Test { cond, ..test }))
        })?;
        let mut body = Self { induction, counter, size: 0, has_side_exits: false };
        let mut has_effects = false;
        for &block in induction.blocks() {
            for node in graph[block].nodes.iter().map(|&node| &graph[node]) {
                if node.op.clobbers_all_registers() || node.lands() {
                    return None;
                }
                has_effects |= node.op.kills() != AliasSet::NONE;
                body.size += usize::from(!matches!(node.op, Op::Goto | Op::Poll));
            }
            for &succ in &graph[block].succs {
                let is_side_exit = !cfg.contains(id, succ) && !body.is_implied(graph, graph[block].terminator());
                let is_inner_cycle = cfg.contains(id, succ) && succ != header && cfg.rank(succ) <= cfg.rank(block);
                if is_side_exit && has_effects || is_inner_cycle {
                    return None;
                }
                body.has_side_exits |= is_side_exit;
            }
        }
        Some(body)
    }

    /// Whether the node is a test that lets each iteration go on while the counter is within its limit.
    pub fn is_implied(self, graph: &Graph, node: Value) -> bool {
        let Counter { phi, step, limit, slack, .. } = self.counter;
        let within = [[Cond::Ge, Cond::Gt], [Cond::Le, Cond::Lt]][usize::from(step > 0)][usize::from(slack != 0)];
        let tests = staying_test(graph, self.induction, node).into_iter().flat_map(|test| [Some(test), test.swapped()]);
        tests.flatten().any(|test| (test.left, test.right) == (phi, limit) && within.implies(test.cond))
    }
}

/// What a guard, or a branch out of the loop, asks of an iteration that goes on.
fn staying_test(graph: &Graph, induction: Induction, node: Value) -> Option<Test> {
    let node = &graph[node];
    let stays = |index: usize| induction.cfg.contains(induction.id, graph[node.block].succs[index]);
    match node.op {
        Op::Guard(_) => node.test(),
        Op::Branch(..) if stays(0) != stays(1) => node.test().map(|test| if stays(0) { test } else { test.negated() }),
        _ => None,
    }
}

/// A block without a terminator, and what the header's phis would be if it jumped there.
pub type Position = (BlockId, Vec<Value>);

pub struct Copier<'a, 'vm> {
    pub graph: &'a mut Graph<'vm>,
    body: Body<'a>,
    /// The latest copy of each of the loop's values, blocks and states.
    values: Table<Value, Value>,
    blocks: Table<BlockId, BlockId>,
    states: HashMap<StateId, StateId>,
    /// For each access that every iteration makes: the first copy's index, which later ones differ from by a constant.
    first_indices: HashMap<Value, Value>,
    copies: i64,
    /// Where copies give their iteration back to the original.
    pub retreats: Vec<Position>,
}

impl<'a, 'vm> Copier<'a, 'vm> {
    pub fn new(graph: &'a mut Graph<'vm>, body: Body<'a>) -> Self {
        let (values, blocks) = (Table::beside(&graph.nodes, Value::NONE), Table::beside(&graph.blocks, BlockId::ENTRY));
        let (states, first_indices) = Default::default();
        Self { graph, body, values, blocks, states, first_indices, copies: 0, retreats: Vec::new() }
    }

    pub fn iteration(&mut self, (start, values): Position) -> Position {
        let Induction { header, preheader, .. } = self.body.induction;
        let phis = self.graph[header].phis.clone();
        phis.iter().zip(&values).for_each(|(&phi, &value)| self.values[phi] = value);
        self.states.clear();
        for &block in self.body.induction.blocks() {
            self.blocks[block] = if block == header { start } else { self.graph.new_block() };
        }
        self.body.induction.blocks().iter().for_each(|&block| self.block(block, &values));
        let end = self.graph.new_block();
        let mut nexts = alloc::vec![Vec::new(); phis.len()];
        for (edge, latch) in self.graph[header].preds.clone().into_iter().enumerate().filter(|&(_, it)| it != preheader)
        {
            self.graph.add_edge(self.blocks[latch], end);
            nexts.iter_mut().zip(&phis).for_each(|(next, &phi)| next.push(self.value(self.graph[phi].inputs[edge])));
        }
        self.copies += 1;
        let merge = |inputs: Vec<Value>| match inputs.iter().all(|&input| input == inputs[0]) {
            true => inputs[0],
            false => self.graph.append(end, Node::new(Op::Phi, self.graph[inputs[0]].ty, &inputs)),
        };
        (end, nexts.into_iter().map(merge).collect())
    }

    fn value(&self, value: Value) -> Value {
        self.values.get(value).copied().filter(|&copy| copy != Value::NONE).unwrap_or(value)
    }

    fn block(&mut self, block: BlockId, start_values: &[Value]) {
        let (Induction { cfg, id, header, .. }, copy) = (self.body.induction, self.blocks[block]);
        if block != header {
            self.graph[copy].preds = self.graph[block].preds.iter().map(|&pred| self.blocks[pred]).collect();
            self.graph[block].phis.clone().into_iter().for_each(|phi| self.node(phi, copy));
        }
        for node in self.graph[block].nodes.clone() {
            if self.graph[node].op != Op::Poll && !self.body.is_implied(self.graph, node) {
                self.node(node, copy);
            }
        }
        let stays = self.body.is_implied(self.graph, self.graph[block].terminator());
        if stays {
            self.graph.append(copy, Node::new(Op::Goto, Ty::Void, &[]));
        }
        for succ in self.graph[block].succs.clone() {
            if !cfg.contains(id, succ) && !stays {
                self.retreats.push((self.graph.new_successor(copy), start_values.to_vec()));
            } else if cfg.contains(id, succ) && succ != header {
                self.graph[copy].succs.push(self.blocks[succ]);
            }
        }
    }

    fn node(&mut self, original: Value, block: BlockId) {
        let mut node = self.graph[original].clone();
        node.inputs.iter_mut().for_each(|input| *input = self.value(*input));
        node.exit = node.exit.map(|exit| Exit { state: self.state(exit.state), ..exit });
        self.share_index(original, &mut node);
        self.graph.parsing = self.graph.node_origins[original];
        self.values[original] = self.graph.fold(&mut node).unwrap_or_else(|| self.graph.append(block, node));
        self.graph.parsing = None;
    }

    fn share_index(&mut self, original: Value, copy: &mut Node) {
        let (induction, graph) = (self.body.induction, &*self.graph);
        if let Op::Load(access) | Op::Store(access) = &mut copy.op
            && let Some(scale) = access.scale
            && let Some(slope) = induction.slope(graph, graph[original].inputs[1])
            && induction.cfg.dominates_back_edges(graph, induction.id, graph[original].block)
        {
            copy.inputs[1] = *self.first_indices.entry(original).or_insert(copy.inputs[1]);
            access.offset += ((self.copies * slope) << scale) as i32;
        }
    }

    fn state(&mut self, state: StateId) -> StateId {
        if let Some(&copy) = self.states.get(&state) {
            return copy;
        }
        let model = self.graph.states[state].clone();
        let caller = model.caller.map(|caller| self.state(caller));
        let values: Vec<_> = self.graph.values_of(state).iter().map(|&value| self.value(value)).collect();
        let is_same = caller == model.caller && values == self.graph.values_of(state);
        let copy = if is_same { state } else { self.graph.add_state(FrameState { caller, ..model }, values) };
        self.states.insert(state, copy);
        copy
    }
}
