//! What the parser must know of a method before it begins: the order of its blocks, and what its loops assign.

use crate::{Bailout, MethodInfo};
use alloc::{vec, vec::Vec};
use hotplate_classfile::{Bci, BlockId, Code, ControlFlow, Liveness, Op};
use smallvec::SmallVec;

const MAX_CODE_SIZE: usize = 16_000;

pub struct Analysis {
    pub flow: ControlFlow,
    pub liveness: Liveness,
    pub entry: BlockId,
    /// The reachable blocks in reverse postorder, and each block's place in that.
    pub order: Vec<BlockId>,
    pub ranks: Vec<u16>,
    /// For each loop header, the locals that need a phi there.
    assigned: Vec<(BlockId, Vec<bool>)>,
    /// Some cycle has several entries, so any value may differ on any edge into a header.
    pub is_irreducible: bool,
}

impl Analysis {
    pub fn new(method: &MethodInfo, osr: Option<Bci>) -> Result<Self, Bailout> {
        let code = method.code.ok_or(Bailout("it has no bytecode"))?;
        if code.bytes.len() > MAX_CODE_SIZE {
            return Err(Bailout("it is too long"));
        }
        let flow = ControlFlow::compute(code);
        if flow.has_subroutines {
            return Err(Bailout("it has subroutines"));
        }
        let (liveness, entry) = (Liveness::compute(code, &flow), flow.block_at(osr.unwrap_or_default()));
        if flow[entry].start != osr.unwrap_or_default() {
            return Err(Bailout("no loop begins there"));
        }
        let order = reverse_postorder(&flow, entry);
        let mut ranks = vec![u16::MAX; flow.blocks.len()];
        order.iter().enumerate().for_each(|(rank, block)| ranks[block.index()] = rank as u16);
        let mut analysis = Self { flow, liveness, entry, order, ranks, assigned: Vec::new(), is_irreducible: false };
        analysis.find_loops(code);
        Ok(analysis)
    }

    /// None unless the block is a loop's header.
    pub fn assigned_in_loop(&self, header: BlockId) -> Option<&[bool]> {
        self.assigned.iter().find(|(block, _)| *block == header).map(|(_, locals)| &locals[..])
    }

    /// Whether an edge comes to the loop at which on-stack replacement enters from a loop around it. Such edges get
    /// a header of their own, so that the inner loop keeps its invariants.
    pub fn reenters(&self, from: BlockId, to: BlockId) -> bool {
        to == self.entry && from < to
    }

    fn find_loops(&mut self, code: &Code) {
        let edges = || {
            let all = self.order.iter().flat_map(|&from| successors(&self.flow, from).map(move |to| (from, to)));
            all.filter(|&(from, to)| !self.reenters(from, to))
        };
        let mut back_edges: Vec<_> =
            edges().filter(|(from, to)| self.ranks[to.index()] <= self.ranks[from.index()]).collect();
        if back_edges.is_empty() {
            return;
        }
        let mut preds = vec![SmallVec::<BlockId, 4>::new(); self.flow.blocks.len()];
        edges().for_each(|(from, to)| preds[to.index()].push(from));
        back_edges.sort_unstable_by_key(|&(_, header)| header);
        let mut visited_for = vec![None; self.flow.blocks.len()];
        for edges in back_edges.chunk_by(|a, b| a.1 == b.1) {
            let (header, mut assigned) = (edges[0].1, vec![false; code.max_locals.into()]);
            let mut work: Vec<_> = edges.iter().map(|&(from, _)| from).chain([header]).collect();
            while let Some(block) = work.pop() {
                if visited_for[block.index()].replace(header) == Some(header) {
                    continue;
                }
                for instruction in self.flow[block].instructions(code) {
                    if matches!(instruction.op, Op::Store(..) | Op::Increment(..)) {
                        assigned[instruction.op.local_slots()].fill(true);
                    }
                }
                if block != header {
                    self.is_irreducible |= block == self.entry;
                    work.extend(&preds[block.index()]);
                }
            }
            self.assigned.push((header, assigned));
        }
    }

    /// How many monitors the method's code has entered when it gets to the entry block.
    pub fn monitors_at_entry(&self, code: &Code) -> usize {
        let mut depths = vec![None; self.flow.blocks.len()];
        for id in reverse_postorder(&self.flow, BlockId(0)) {
            let (block, before) = (&self.flow[id], *depths[id.index()].get_or_insert(0usize));
            let after = block.instructions(code).fold(before, |depth, instruction| match instruction.op {
                Op::MonitorEnter => depth + 1,
                Op::MonitorExit => depth.saturating_sub(1),
                _ => depth,
            });
            block.successors.iter().for_each(|next| _ = depths[next.index()].get_or_insert(after));
            block.handlers.iter().for_each(|edge| _ = depths[edge.block.index()].get_or_insert(before));
        }
        depths[self.entry.index()].unwrap_or(0)
    }
}

fn successors(flow: &ControlFlow, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> {
    flow[block].successors.iter().copied().chain(flow[block].handlers.iter().map(|edge| edge.block))
}

fn reverse_postorder(flow: &ControlFlow, entry: BlockId) -> Vec<BlockId> {
    if flow.blocks.len() == 1 {
        return vec![entry];
    }
    let mut seen = vec![false; flow.blocks.len()];
    seen[entry.index()] = true;
    let (mut order, mut stack) = (Vec::with_capacity(seen.len()), vec![(entry, successors(flow, entry))]);
    while let Some((block, rest)) = stack.last_mut() {
        match rest.rfind(|next| !core::mem::replace(&mut seen[next.index()], true)) {
            Some(next) => stack.push((next, successors(flow, next))),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
