//! Which values are live into each block, and how far away their next uses are.
//!
//! A distance counts nodes, plus penalties: so a value is [`NEAR`] only if the likely path uses it before it calls
//! anything or leaves the loop. A use by a frame state keeps a value alive but never brings it near.

use crate::ir::{BlockId, Graph, Id, Op, Table, Value, cfg::Cfg};
use alloc::vec::Vec;

pub const NEAR: u32 = 1 << 10;
const LOOP_EXIT: u32 = 1 << 16;
pub const NEVER: u32 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Live {
    pub value: Value,
    pub distance: u32,
}

pub struct Liveness<'a> {
    graph: &'a Graph<'a>,
    cfg: &'a Cfg,
    frequencies: &'a Table<BlockId, u64>,
    /// A block's own phis are among them.
    pub live_in: Table<BlockId, Vec<Live>>,
    set: LiveSet,
}

/// A sparse set, which keeps the least distance of each value.
struct LiveSet {
    members: Vec<Live>,
    index: Vec<u32>,
}

impl LiveSet {
    #[inline]
    fn add(&mut self, value: Value, distance: u32) {
        let index = &mut self.index[value.index()];
        match self.members.get_mut(*index as usize) {
            Some(member) if member.value == value => member.distance = member.distance.min(distance),
            _ => {
                *index = self.members.len() as u32;
                self.members.push(Live { value, distance: distance.min(NEVER) });
            }
        }
    }
}

/// The distance that passing a node adds.
pub fn cost(op: Op) -> u32 {
    if op.clobbers_all_registers() { NEAR } else { 1 }
}

impl<'a> Liveness<'a> {
    pub fn new(graph: &'a Graph<'a>, cfg: &'a Cfg, frequencies: &'a Table<BlockId, u64>) -> Self {
        let set = LiveSet { members: Vec::with_capacity(64), index: alloc::vec![0; graph.nodes.len()] };
        let mut this = Self { graph, cfg, frequencies, live_in: Table::beside(&graph.blocks, Vec::new()), set };
        let mut lengths = Table::beside(&graph.blocks, 0);
        let mut state_seen_in = Table::beside(&graph.states, None);
        for &block in &cfg.order {
            this.set.members.clear();
            for &user in &graph[block].nodes {
                let node = &graph[user];
                node.inputs.iter().for_each(|&input| this.add_use(block, input, lengths[block]));
                for state in graph.frames(node).take_while(|&state| state_seen_in[state].replace(block) != Some(block))
                {
                    graph.values_of(state).iter().for_each(|&value| this.add_use(block, value, NEVER));
                }
                lengths[block] += cost(node.op);
            }
            this.live_in[block].clone_from(&this.set.members);
        }
        this.propagate(&lengths);
        this
    }

    fn add_use(&mut self, block: BlockId, value: Value, distance: u32) {
        let node = &self.graph[value];
        if !node.op.is_constant() && (node.block != block || node.op == Op::Phi) {
            self.set.add(value, distance);
        }
    }

    fn propagate(&mut self, lengths: &Table<BlockId, u32>) {
        let mut is_stale = Table::beside(&self.graph.blocks, true);
        let mut out = Vec::new();
        let mut again = true;
        while core::mem::take(&mut again) {
            for &block in self.cfg.order.iter().rev() {
                if !core::mem::take(&mut is_stale[block]) {
                    continue;
                }
                self.live_out(block, &mut out);
                self.set.members.clear();
                self.live_in[block].iter().for_each(|live| self.set.add(live.value, live.distance));
                out.iter().for_each(|live| self.add_use(block, live.value, live.distance + lengths[block]));
                if self.set.members != self.live_in[block] {
                    self.live_in[block].clone_from(&self.set.members);
                    for &pred in &self.graph[block].preds {
                        is_stale[pred] = true;
                        again |= self.cfg.rank(pred) >= self.cfg.rank(block);
                    }
                }
            }
        }
    }

    /// What is live at the end of a block. A value may be listed more than once.
    pub fn live_out(&self, block: BlockId, out: &mut Vec<Live>) {
        out.clear();
        for &succ in &self.graph[block].succs {
            let penalty = match self.cfg.loop_of(block) {
                Some(id) if !self.cfg.contains(id, succ) => LOOP_EXIT,
                _ if self.frequencies[succ] * 16 < self.frequencies[block] => NEAR,
                _ => 0,
            };
            let index = self.graph[succ].pred_index(block);
            for live in &self.live_in[succ] {
                let value = self.graph.value_on_edge(live.value, succ, index);
                if !self.graph.is_constant(value) {
                    out.push(Live { value, distance: (live.distance + penalty).min(NEVER) });
                }
            }
        }
    }
}
