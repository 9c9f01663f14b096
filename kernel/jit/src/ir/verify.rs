//! Checks the invariants that the `ir` module opens with. Checked builds run it after each pass.

use super::cfg::Cfg;
use super::{BlockId, ExitKind, Graph, Op, StateId, Table, Ty, Value};
use alloc::{format, string::String};

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

pub fn verify(graph: &Graph, cfg: &Cfg) -> Result<(), String> {
    let mut verifier = Verifier {
        graph,
        cfg,
        listed: Table::beside(&graph.nodes, false),
        state_checked_in: Table::beside(&graph.states, None),
    };
    for &block in &cfg.order {
        verifier.edges(block)?;
        for &value in graph[block].phis.iter().chain(&graph[block].nodes) {
            verifier.node(block, value).map_err(|problem| format!("{value:?} in {block:?}: {problem}"))?;
        }
    }
    cfg.order.iter().try_for_each(|&block| verifier.phi_inputs(block))
}

struct Verifier<'a> {
    graph: &'a Graph<'a>,
    cfg: &'a Cfg,
    /// The nodes that the walk has passed.
    listed: Table<Value, bool>,
    state_checked_in: Table<StateId, Option<BlockId>>,
}

impl Verifier<'_> {
    fn edges(&self, id: BlockId) -> Result<(), String> {
        let (graph, block) = (self.graph, &self.graph[id]);
        require!(!block.nodes.is_empty(), "{id:?} is empty");
        let last = &graph[block.terminator()];
        let expected = match last.op {
            Op::Goto => 1,
            Op::Branch(..) | Op::Catch => 2,
            Op::Switch(table) => graph.jump_tables[table].probabilities.len(),
            _ => usize::from(last.lands()),
        };
        require!(block.succs.len() == expected, "{id:?} should have {expected} successors");
        for &succ in &block.succs {
            require!(graph[succ].preds.contains(&id), "{succ:?} does not list {id:?}");
            require!(last.op == Op::Goto || graph[succ].preds.len() == 1, "the edge {id:?} -> {succ:?} is critical");
        }
        require!(block.preds.iter().all(|&pred| graph[pred].succs.contains(&id)), "{id:?} has a stale predecessor");
        let landing = block.nodes.iter().filter(|&&value| graph[value].lands()).count();
        require!(landing == usize::from(last.op == Op::Catch || last.lands()), "{id:?} mismatches its landing pad");
        Ok(())
    }

    fn node(&mut self, block: BlockId, value: Value) -> Result<(), String> {
        let (graph, node) = (self.graph, &self.graph[value]);
        require!(node.block == block && !self.listed[value] && !node.op.is_constant(), "misplaced");
        require!(node.op.is_terminator() == (graph[block].terminator() == value), "misplaced terminator");
        let traps = node.exit.is_some_and(|exit| matches!(exit.kind, ExitKind::Trap(_)));
        require!(traps || !matches!(node.op, Op::Guard(_) | Op::Trap), "no trap");
        require!(node.op.is_safepoint() == (node.exit.is_some() && !traps), "wrong kind of exit");
        if node.op != Op::Phi {
            for &input in &node.inputs {
                require!(graph[input].ty != Ty::Void && self.is_available(input, block), "uses {input:?}");
            }
            self.types(value)?;
        }
        for state in graph.frames(node) {
            if self.state_checked_in[state].replace(block) == Some(block) {
                break;
            }
            for &input in graph.values_of(state) {
                require!(self.is_available(input, block), "its state uses {input:?}");
            }
        }
        self.listed[value] = true;
        Ok(())
    }

    fn types(&self, value: Value) -> Result<(), String> {
        let node = &self.graph[value];
        let ty = |index: usize| self.graph[node.inputs[index]].ty;
        if let Some(test) = node.test() {
            require!(ty(0) == ty(1) && ty(0).is_float() == test.cond.is_float(), "compares unlike values");
        }
        let agrees = match node.op {
            Op::Binary(op) => ty(0) == node.ty && ty(1) == if op.is_shift() { Ty::Int } else { node.ty },
            Op::Select(_) => ty(2) == node.ty && ty(3) == node.ty,
            Op::Load(access) => node.inputs.len() == access.address_inputs() && node.ty == access.ty.into(),
            Op::Store(access) => ty(access.address_inputs()) == access.ty.into(),
            _ => true,
        };
        require!(agrees, "its types disagree");
        Ok(())
    }

    fn phi_inputs(&self, block: BlockId) -> Result<(), String> {
        let preds = &self.graph[block].preds;
        for &phi in &self.graph[block].phis {
            let node = &self.graph[phi];
            require!(node.inputs.len() == preds.len() && preds.len() > 1, "{phi:?} has the wrong number of inputs");
            for (&input, &pred) in node.inputs.iter().zip(preds) {
                require!(self.graph[input].ty == node.ty && self.is_available(input, pred), "{phi:?} uses {input:?}");
            }
        }
        Ok(())
    }

    fn is_available(&self, value: Value, block: BlockId) -> bool {
        self.graph.is_constant(value) || self.listed[value] && self.cfg.dominates(self.graph[value].block, block)
    }
}
