//! Chooses what the registers hold where a block begins, and makes each edge agree.

use super::liveness::{Live, NEAR};
use super::registers::Mask;
use super::{Allocator, Place, Registers, moves};
use crate::ir::{BlockId, LoopId, Op, Ty, Value};
use smallvec::SmallVec;

/// How many registers a crowded loop leaves for the values that live only within an iteration.
const HEADROOM: usize = 3;

impl Allocator<'_> {
    pub(super) fn enter(&mut self, block: BlockId) {
        let entry = match self.graph[block].preds[..] {
            [] => Registers::EMPTY,
            [_] if self.graph[self.graph[block].nodes[0]].op == Op::CaughtException => Registers::EMPTY,
            [pred] => self.inherit(pred),
            _ => self.merge(block),
        };
        for register in entry.occupied.iter() {
            self.assign(register, entry.values[usize::from(register)], entry.saved.has(register));
        }
        self.saved_references.clear();
        for &Live { value, .. } in &self.liveness.live_in[block] {
            let is_saved = self.values[value].register.is_none_or(|register| entry.saved.has(register));
            self.saved_references.extend((is_saved && self.graph[value].ty == Ty::Ref).then_some(value));
        }
        self.entries.push(entry);
    }

    fn exit(&self, block: BlockId) -> &Registers {
        &self.exits[self.cfg.rank(block) as usize]
    }

    fn inherit(&self, pred: BlockId) -> Registers {
        let mut entry = self.exit(pred).clone();
        for register in entry.occupied.iter() {
            if self.values[entry.values[usize::from(register)]].last_use <= self.position {
                entry.occupied = entry.occupied.without(register);
            }
        }
        entry
    }

    fn merge(&self, block: BlockId) -> Registers {
        let (graph, preds) = (self.graph, &self.graph[block].preds);
        let mut done: SmallVec<usize, 8> =
            (0..preds.len()).filter(|&index| self.cfg.rank(preds[index]) < self.cfg.rank(block)).collect();
        done.sort_unstable_by_key(|&index| core::cmp::Reverse(self.frequencies[preds[index]]));
        let hottest = done[0];
        done.retain(|index| self.frequencies[preds[*index]] * 4 >= self.frequencies[preds[hottest]]);
        done.truncate(4);
        let register_in =
            |index: usize, value: Value| self.exit(preds[index]).find(graph.value_on_edge(value, block, index));
        let header_of = self.cfg.loop_headed_by(block);
        let is_crowded = header_of.is_some_and(|id| self.is_crowded(id));

        let mut wanted: SmallVec<Live, 32> = SmallVec::from(&self.liveness.live_in[block][..]);
        wanted.retain(|&Live { value, distance }| match distance < NEAR {
            true => header_of.is_some() || graph.is_phi_of(value, block) || register_in(hottest, value).is_some(),
            false if graph.is_phi_of(value, block) && header_of.is_some() => !is_crowded,
            false => !is_crowded && done.iter().all(|&index| register_in(index, value).is_some()),
        });
        // A phi that stays in its slot costs a store in each iteration as well as a load.
        wanted.sort_unstable_by_key(|live| (live.distance >= NEAR, !graph.is_phi_of(live.value, block), live.distance));
        let mut room = [Ty::Int, Ty::Double].map(|ty| Mask::of(ty).size() - if is_crowded { HEADROOM } else { 0 });
        wanted.retain(|live| {
            let room = &mut room[usize::from(graph[live.value].ty.is_float())];
            room.checked_sub(1).map(|less| *room = less).is_some()
        });

        let is_saved = |value: Value| {
            let is_saved_in =
                |&index: &usize| register_in(index, value).is_none_or(|at| self.exit(preds[index]).saved.has(at));
            !graph.is_phi_of(value, block) && (is_crowded || done.iter().all(is_saved_in))
        };
        let mut entry = Registers::EMPTY;
        for phis in [false, true] {
            wanted.retain(|&Live { value, .. }| {
                let kept = (graph.is_phi_of(value, block) == phis).then(|| register_in(hottest, value)).flatten();
                let kept = kept.filter(|&register| !entry.occupied.has(register));
                kept.map(|register| entry.put(register, value, is_saved(value))).is_none()
            });
        }
        for Live { value, .. } in wanted {
            let free = Mask::of(graph[value].ty).minus(entry.occupied).first().expect("there was room");
            entry.put(free, value, is_saved(value));
        }
        entry
    }

    /// Whether a loop will often evict values. They are then better stored once, before it.
    fn is_crowded(&self, id: LoopId) -> bool {
        let (graph, this) = (self.graph, &self.cfg.loops[id]);
        let evicts = |&&block: &&BlockId| {
            let floats = self.liveness.live_in[block].iter().filter(|live| graph[live.value].ty.is_float()).count();
            let general = self.liveness.live_in[block].len() - floats;
            general + HEADROOM > Mask::of(Ty::Int).size()
                || floats + HEADROOM > Mask::of(Ty::Double).size()
                || graph[block].nodes.iter().any(|&node| graph[node].op.clobbers_all_registers())
        };
        // The cases of a large switch are each rare, so they are counted together.
        let mut evictions = 0;
        this.blocks.iter().filter(evicts).any(|&block| {
            evictions += self.frequencies[block];
            evictions * 8 >= self.frequencies[this.header]
        })
    }

    /// Adds the moves that take a block's exit to the entry of the merge that it jumps to.
    pub(super) fn resolve_edge(&mut self, block: BlockId) {
        let [succ] = self.graph[block].succs[..] else { return };
        if self.graph[succ].preds.len() == 1 {
            return;
        }
        let (exit, entry) = (self.exit(block).clone(), self.entries[self.cfg.rank(succ) as usize].clone());
        let index = self.graph[succ].pred_index(block);
        let mut pending = moves::Parallel::new();
        for position in 0..self.liveness.live_in[succ].len() {
            let value = self.liveness.live_in[succ][position].value;
            let source = self.graph.value_on_edge(value, succ, index);
            let (had, gets) = (exit.find(source), entry.find(value));
            let from = had.map_or_else(|| self.home(source), Place::Register);
            pending.extend(gets.map(|register| (Place::Register(register), from)));
            let is_in_slot = source == value && had.is_none_or(|register| exit.saved.has(register));
            if gets.is_none_or(|register| entry.saved.has(register)) && !is_in_slot {
                pending.push((self.home(value), from));
            }
        }
        let first = self.out.steps.len();
        moves::sequence(pending, &mut self.out.steps);
        self.out.blocks[block][1] = first..self.out.steps.len();
    }
}
