//! The shape of the control flow: block order, dominators, loops and frequencies.
//!
//! A cycle with several entries is no loop here. Its blocks are ordered like any others, and passes only see
//! that some predecessor comes later in the order.

use super::{AliasSet, BlockId, Graph, LoopId, Table};
use alloc::vec::Vec;

const UNREACHABLE: u32 = u32::MAX;

/// The frequency of the entry block.
pub const ONCE: u64 = 1 << 20;

pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// In order, inner loops' blocks included.
    pub blocks: Vec<BlockId>,
}

#[derive(Clone, Copy)]
struct Position {
    rank: u32,
    dominator: BlockId,
    /// The blocks that it dominates are numbered `preorder..preorder + descendants`.
    preorder: u32,
    descendants: u32,
    innermost_loop: Option<LoopId>,
}

pub struct Cfg {
    /// The reachable blocks in reverse postorder, with the likeliest successor next where that is possible.
    pub order: Vec<BlockId>,
    /// Inner loops come before the loops around them.
    pub loops: Table<LoopId, Loop>,
    positions: Table<BlockId, Position>,
}

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        let unreachable = Position {
            rank: UNREACHABLE,
            dominator: BlockId::ENTRY,
            preorder: 0,
            descendants: 1,
            innermost_loop: None,
        };
        let positions = Table::beside(&graph.blocks, unreachable);
        let mut cfg = Self { order: reverse_postorder(graph), loops: Table::default(), positions };
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.positions[block].rank = rank as u32;
        }
        cfg.find_dominators(graph);
        cfg.number_dominator_tree();
        cfg.find_loops(graph);
        cfg
    }

    #[inline]
    pub fn rank(&self, block: BlockId) -> u32 {
        self.positions[block].rank
    }

    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.positions[block].dominator
    }

    #[inline]
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let above = &self.positions[above];
        self.positions[below].preorder.wrapping_sub(above.preorder) < above.descendants
    }

    pub fn loop_of(&self, block: BlockId) -> Option<LoopId> {
        self.positions[block].innermost_loop
    }

    pub fn loop_headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.loop_of(block).filter(|&id| self.loops[id].header == block)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        core::iter::successors(self.loop_of(block), |&inner| self.loops[inner].parent).any(|outer| outer == id)
    }

    /// The one block from which a loop is entered, if there is only one.
    pub fn preheader(&self, graph: &Graph, id: LoopId) -> Option<BlockId> {
        let mut entries = graph[self.loops[id].header].preds.iter().filter(|&&pred| !self.contains(id, pred));
        entries.next().copied().filter(|_| entries.next().is_none())
    }

    /// Whether `block` runs in each iteration that is followed by another.
    pub fn dominates_back_edges(&self, graph: &Graph, id: LoopId, block: BlockId) -> bool {
        let preds = &graph[self.loops[id].header].preds;
        preds.iter().all(|&pred| self.dominates(block, pred) || !self.contains(id, pred))
    }

    pub fn kills(&self, graph: &Graph, id: LoopId) -> AliasSet {
        let nodes = self.loops[id].blocks.iter().flat_map(|&block| &graph[block].nodes);
        nodes.fold(AliasSet::NONE, |kills, &node| kills.union(graph[node].op.kills()))
    }

    /// Cooper, Harvey and Kennedy's iteration. One round is enough unless a cycle has several entries.
    fn find_dominators(&mut self, graph: &Graph) {
        for round in 0.. {
            let mut changed = false;
            for &block in &self.order[1..] {
                let is_known = |pred: &BlockId| round > 0 || self.rank(*pred) < self.rank(block);
                let preds = graph[block].preds.iter().copied().filter(is_known);
                let dominator = preds.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(BlockId::ENTRY);
                changed |= core::mem::replace(&mut self.positions[block].dominator, dominator) != dominator;
            }
            if !changed {
                return;
            }
        }
    }

    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.dominator(*later);
        }
        a
    }

    fn number_dominator_tree(&mut self) {
        // Backwards, each block takes the next free numbers of its dominator; forwards, they become absolute.
        for &block in self.order[1..].iter().rev() {
            let Position { dominator, descendants, .. } = self.positions[block];
            self.positions[block].preorder = self.positions[dominator].descendants;
            self.positions[dominator].descendants += descendants;
        }
        for &block in &self.order[1..] {
            self.positions[block].preorder += self.positions[self.positions[block].dominator].preorder;
        }
    }

    fn find_loops(&mut self, graph: &Graph) {
        let mut work = Vec::new();
        for &header in self.order.iter().rev() {
            work.extend(graph[header].preds.iter().filter(|&&pred| self.dominates(header, pred)));
            if work.is_empty() {
                continue;
            }
            let id = self.loops.push(Loop { header, parent: None, blocks: Vec::new() });
            self.positions[header].innermost_loop = Some(id);
            while let Some(block) = work.pop() {
                let outermost = core::iter::successors(self.loop_of(block), |&inner| self.loops[inner].parent).last();
                match outermost {
                    None => {
                        self.positions[block].innermost_loop = Some(id);
                        work.extend(&graph[block].preds);
                    }
                    Some(inner) if inner != id => {
                        self.loops[inner].parent = Some(id);
                        work.extend(&graph[self.loops[inner].header].preds);
                    }
                    Some(_) => {}
                }
            }
        }
        for &block in &self.order {
            let mut next = self.positions[block].innermost_loop;
            while let Some(id) = next {
                self.loops[id].blocks.push(block);
                next = self.loops[id].parent;
            }
        }
    }

    /// How often each block runs for each [`ONCE`] of the entry, by Wu and Larus's propagation.
    pub fn frequencies(&self, graph: &Graph) -> Table<BlockId, u64> {
        const MAX_TRIPS: u64 = 2048;
        const MAX_FREQUENCY: u64 = ONCE << 24;
        let mut frequencies = Table::beside(&graph.blocks, 0);
        let mut leaving: Table<LoopId, u64> = Table::beside(&self.loops, ONCE);
        for region in self.loops.ids().map(Some).chain([None]) {
            let blocks = region.map_or(&self.order, |id| &self.loops[id].blocks);
            blocks.iter().for_each(|&block| frequencies[block] = 0);
            frequencies[blocks[0]] = ONCE;
            let mut returning = 0;
            for &block in blocks {
                if let Some(id) = self.loop_headed_by(block) {
                    frequencies[block] = (frequencies[block] * (ONCE * 16 / leaving[id]) / 16).min(MAX_FREQUENCY);
                }
                let frequency = frequencies[block].clamp(1, MAX_FREQUENCY);
                frequencies[block] = frequency;
                for (index, &succ) in graph[block].succs.iter().enumerate() {
                    let flow = graph.edge_probability(block, index).map_or(frequency, |p| p.scale(frequency));
                    if succ == blocks[0] {
                        returning += flow;
                    } else if self.rank(succ) > self.rank(block) {
                        frequencies[succ] += flow;
                    }
                }
            }
            if let Some(id) = region {
                leaving[id] = ONCE.saturating_sub(returning).max(ONCE / MAX_TRIPS);
            }
        }
        frequencies
    }
}

pub fn reverse_postorder(graph: &Graph) -> Vec<BlockId> {
    let mut seen = Table::beside(&graph.blocks, false);
    let mut order = Vec::with_capacity(graph.blocks.len());
    let mut stack = Vec::with_capacity(32);
    stack.push((BlockId::ENTRY, 0));
    while let Some((block, visited)) = stack.last_mut() {
        let succs = &graph[*block].succs;
        if *visited == succs.len() {
            order.push(*block);
            stack.pop();
            continue;
        }
        // The successor that is visited last comes first in the order.
        let prefers_second = succs.len() == 2 && graph.edge_probability(*block, 1) > graph.edge_probability(*block, 0);
        let succ = succs[if prefers_second { *visited } else { succs.len() - 1 - *visited }];
        *visited += 1;
        if !core::mem::replace(&mut seen[succ], true) {
            stack.push((succ, 0));
        }
    }
    order.reverse();
    order
}
