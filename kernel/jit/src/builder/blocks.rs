//! Walks the bytecode's blocks in reverse postorder, and merges the frames of the edges into each.
//!
//! A loop header is parsed once, with a phi for each live local that the loop assigns. Any other block is parsed
//! when all edges into it are known; only in a cycle with several entries can one come late, and it then gets a
//! copy of the block.

use super::frame::{Frame, Slot};
use super::parser::Parser;
use super::{Flow, Stop, UNBALANCED, survive};
use crate::ir::facts::Facts;
use crate::ir::{BlockId, Exit, ExitKind, Node, Op, Ty, Value};
use crate::{Bailout, TrapReason};
use alloc::vec::Vec;
use core::mem::take;
use hotplate_classfile::{self as classfile, Bci};
use smallvec::SmallVec;

const MAX_NODES: usize = 40_000;
const MAX_STATE_VALUES: usize = 500_000;

#[derive(Default)]
pub struct Worklist {
    /// The edges into blocks that are yet to be parsed, the next block's last.
    edges: Vec<Edge>,
    /// None stands for the header around the loop at which on-stack replacement enters.
    headers: Vec<(Option<classfile::BlockId>, Header)>,
}

impl Worklist {
    pub fn is_empty(&self) -> bool {
        self.edges.is_empty()
    }
}

struct Edge {
    rank: u16,
    block: BlockId,
    frame: Frame,
}

struct Header {
    block: BlockId,
    /// The live slots, then the monitors.
    values: Vec<Value>,
}

impl Parser<'_, '_> {
    pub(super) fn parse(&mut self) -> Result<(), Bailout> {
        while let Some(rank) = self.worklist.edges.last().map(|edge| edge.rank) {
            if self.graph.nodes.len() > MAX_NODES || self.graph.state_values.len() > MAX_STATE_VALUES {
                return Err(Bailout("its graph is too large"));
            }
            self.source = self.analysis.order[usize::from(rank)];
            survive(self.parse_block(rank))?;
        }
        Ok(())
    }

    fn parse_block(&mut self, rank: u16) -> Flow {
        let (analysis, source) = (self.analysis, self.source);
        self.merge_edges(rank)?;
        if let Some(assigned) = analysis.assigned_in_loop(source) {
            self.mark_loop_entry(analysis.flow[source].start);
            let header = self.open_header((!analysis.is_irreducible).then_some(assigned));
            self.worklist.headers.push((Some(source), header));
            self.frame.count *= 4;
        }
        for instruction in analysis.flow[source].instructions(self.code) {
            self.begin_instruction(instruction.bci);
            self.instruction(instruction)?;
        }
        self.goto(analysis.flow[source].end)
    }

    pub(super) fn begin_instruction(&mut self, bci: Bci) {
        (self.bci, self.top_before, self.before) = (bci, self.frame.top, None);
    }

    /// Ends the path with a jump, and a poll if that goes backwards.
    pub(super) fn goto(&mut self, target: Bci) -> Flow {
        if target <= self.bci {
            let exit = Exit { state: self.state_at(target), kind: ExitKind::Unwind };
            self.append(Node { exit: Some(exit), ..Node::new(Op::Poll, Ty::Void, &[]) });
        }
        let to = self.analysis.flow.block_at(target);
        let key = (!self.analysis.reenters(self.source, to)).then_some(to);
        match self.worklist.headers.iter().position(|(header, _)| *header == key) {
            Some(index) => self.close_loop(index)?,
            None => self.enqueue(to),
        }
        Err(Stop::PathEnded)
    }

    /// Hands the frame to an edge.
    pub(super) fn enqueue(&mut self, to: classfile::BlockId) {
        let rank = self.analysis.ranks[to.index()];
        let index = self.worklist.edges.partition_point(|edge| edge.rank >= rank);
        self.worklist.edges.insert(index, Edge { rank, block: self.block, frame: take(&mut self.frame) });
    }

    fn is_live(&self, slot: usize) -> bool {
        slot >= self.locals() || self.analysis.liveness.at(self.analysis.flow[self.source].start).contains(slot)
    }

    fn merge_edges(&mut self, rank: u16) -> Flow {
        let first = self.worklist.edges.partition_point(|edge| edge.rank > rank);
        let mut edges: SmallVec<Edge, 2> = self.worklist.edges.drain(first..).collect();
        self.merge_blocks(edges.iter().map(|edge| edge.block))?;
        self.frame = take(&mut edges[0].frame);
        let others = &edges[1..];
        if others.is_empty() {
            return Ok(());
        }
        if others.iter().any(|edge| edge.frame.monitors.len() != self.frame.monitors.len()) {
            return Err(UNBALANCED.into());
        }
        for index in 0..self.frame.top {
            let slots = [self.frame.slots[index]].into_iter().chain(others.iter().map(|edge| edge.frame.slots[index]));
            self.frame.slots[index] = if self.is_live(index) { self.merge_slots(slots) } else { Slot::DEAD };
        }
        for index in 0..self.frame.monitors.len() {
            let monitors = others.iter().map(|edge| edge.frame.monitors[index]);
            let slots =
                [self.frame.monitors[index]].into_iter().chain(monitors).map(|value| Slot { value, ..Slot::DEAD });
            self.frame.monitors[index] = self.merge_slots(slots).value;
        }
        self.frame.count += others.iter().map(|edge| edge.frame.count).sum::<u64>();
        Ok(())
    }

    /// Goes on in a block that these blocks jump to.
    pub(super) fn merge_blocks(&mut self, mut blocks: impl ExactSizeIterator<Item = BlockId>) -> Flow {
        if blocks.len() <= 1 {
            self.block = blocks.next().ok_or(Stop::PathEnded)?;
            return Ok(());
        }
        let merge = self.graph.new_block();
        blocks.for_each(|block| self.graph.goto(block, merge));
        self.block = merge;
        Ok(())
    }

    /// The slots come in the order of the current block's predecessors.
    pub(super) fn merge_slots(&mut self, slots: impl Iterator<Item = Slot> + Clone) -> Slot {
        let first = slots.clone().next().unwrap_or(Slot::DEAD);
        let ty = self.graph[first.value].ty;
        if slots.clone().any(|slot| self.graph[slot.value].ty != ty) {
            return Slot::DEAD;
        }
        let mut facts = Facts::UNKNOWN;
        if ty == Ty::Ref {
            let objects = slots.clone().filter(|slot| !self.graph.is_null(slot.value)).map(|slot| slot.facts);
            facts = objects.reduce(|a, b| a.or(self.vm, b)).unwrap_or(facts);
            facts.non_null = slots.clone().all(|slot| slot.facts.non_null && !self.graph.is_null(slot.value));
        }
        if slots.clone().all(|slot| slot.value == first.value) {
            return Slot { facts, ..first };
        }
        let inputs = slots.map(|slot| slot.value).collect();
        Slot { value: self.append(Node { inputs, facts, ..Node::new(Op::Phi, ty, &[]) }), facts }
    }

    fn mark_loop_entry(&mut self, header: Bci) {
        if !self.vm.has_trapped(self.method, header, TrapReason::LoopPredicate) {
            let exit = Exit { state: self.state_at(header), kind: ExitKind::Trap(TrapReason::LoopPredicate) };
            self.append(Node { exit: Some(exit), ..Node::new(Op::LoopEntry, Ty::Void, &[]) });
        }
    }

    pub(super) fn open_replacement_entry(&mut self) {
        let header = self.open_header(None);
        self.worklist.headers.push((None, header));
        self.enqueue(self.analysis.entry);
    }

    /// Without `assigned`, everything gets a phi.
    fn open_header(&mut self, assigned: Option<&[bool]>) -> Header {
        let (preheader, block) = (self.block, self.graph.new_block());
        self.graph.goto(preheader, block);
        self.graph[block].is_open = true;
        self.block = block;
        let phi = |this: &mut Self, value: Value| this.append(Node::new(Op::Phi, this.graph[value].ty, &[value]));
        for index in 0..self.frame.top {
            let value = self.frame.slots[index].value;
            if !self.is_live(index) || value == Value::NONE {
                self.frame.slots[index] = Slot::DEAD;
            } else if assigned.and_then(|assigned| assigned.get(index)) != Some(&false) {
                self.frame.slots[index] = Slot { value: phi(self, value), ..Slot::DEAD };
            }
        }
        // Entered in the middle, a loop may leave a synchronized block and come back to it with another object.
        let may_relock = assigned.is_none() || self.task.osr.is_some();
        for index in (0..self.frame.monitors.len()).filter(|_| may_relock) {
            self.frame.monitors[index] = phi(self, self.frame.monitors[index]);
        }
        Header { block, values: self.frame.values().collect() }
    }

    fn close_loop(&mut self, index: usize) -> Result<(), Bailout> {
        let (header, graph) = (&self.worklist.headers[index].1, &mut self.builder.graph);
        if header.values.len() != self.frame.top + self.frame.monitors.len() {
            return Err(UNBALANCED);
        }
        for (&expected, value) in header.values.iter().zip(self.frame.values()) {
            if graph.is_phi_of(expected, header.block) && graph[expected].ty == graph[value].ty {
                graph[expected].inputs.push(value);
            } else if expected != Value::NONE && expected != value {
                return Err(Bailout("a loop changes a value that has no phi"));
            }
        }
        graph.goto(self.block, header.block);
        Ok(())
    }
}

impl Frame {
    fn values(&self) -> impl Iterator<Item = Value> {
        self.slots[..self.top].iter().map(|slot| slot.value).chain(self.monitors.iter().copied())
    }
}
