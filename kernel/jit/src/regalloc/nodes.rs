//! Finds registers for one node's inputs and result.

use super::liveness::NEAR;
use super::registers::{self, Mask, Need};
use super::{Allocator, Instruction, Place, Step, moves};
use crate::ir::{ArgumentPlace, Node, Op, Ty, Value};
use smallvec::SmallVec;

impl Allocator<'_> {
    pub(super) fn node(&mut self, value: Value) {
        let node = &self.graph[value];
        if node.lands() {
            self.save_for_landing(node);
        }
        let (operands, busy) = match node.op.clobbers_all_registers() {
            true => self.pass_arguments(node),
            false => self.fetch_operands(node),
        };
        let result = (node.ty != Ty::Void).then(|| self.choose_result(value, busy));
        let site = node.exit.map(|exit| self.site(exit));
        self.out.steps.push(Step::Run(Instruction { node: value, operands, result, site }));
        for register in if site.is_some() { self.registers.occupied } else { busy }.iter() {
            if self.registers.occupied.has(register) && !self.outlives_node(self.held(register)) {
                self.release(register);
            }
        }
        if let Some(register) = result {
            self.values[value].born = self.position;
            if self.outlives_node(value) {
                self.assign(register, value, false);
            }
        }
    }

    fn outlives_node(&self, value: Value) -> bool {
        self.values[value].last_use > self.position + 1
    }

    /// A landing pad gets no registers.
    fn save_for_landing(&mut self, node: &Node) {
        let pad = self.graph[node.block].succs[self.graph[node.block].succs.len() - 1];
        for index in 0..self.liveness.live_in[pad].len() {
            if let Some(register) = self.values[self.liveness.live_in[pad][index].value].register {
                self.save(register);
            }
        }
    }

    pub(super) fn prefer_argument_registers(&mut self, call: &Node) {
        for (input, place) in registers::call_inputs(self.graph, call) {
            if let ArgumentPlace::Register(register) = place
                && self.graph[input].block == call.block
            {
                self.values[input].preferred = Some(register);
            }
        }
    }

    fn pass_arguments(&mut self, call: &Node) -> (SmallVec<Place, 4>, Mask) {
        let mut pending = moves::Parallel::new();
        for (input, place) in registers::call_inputs(self.graph, call) {
            if let ArgumentPlace::Stack(index) = place {
                self.outgoing_slots = self.outgoing_slots.max(u32::from(index) + 1);
            }
            pending.push((place.into(), self.place(input)));
            self.pass_use(input);
        }
        for register in self.registers.occupied.iter() {
            if self.values[self.held(register)].last_use > self.position {
                self.save(register);
            }
            self.release(register);
        }
        moves::sequence(pending, &mut self.out.steps);
        (SmallVec::new(), Mask::EMPTY)
    }

    fn pass_use(&mut self, input: Value) {
        self.values[input].next_use = self.later_uses.pop().expect("each input was scanned");
    }

    /// Returns the inputs' places, and the registers among them.
    fn fetch_operands(&mut self, node: &Node) -> (SmallVec<Place, 4>, Mask) {
        let held = node.inputs.iter().filter_map(|&input| self.values[input].register);
        let mut busy = held.fold(Mask::EMPTY, Mask::with);
        if let Some(register) = registers::clobbered(self.graph, node, self.features) {
            busy = busy.with(register);
            if self.registers.occupied.has(register) {
                busy = self.vacate(register, busy);
            }
        }
        let mut operands = SmallVec::new();
        for (index, &input) in node.inputs.iter().enumerate() {
            let this_use = self.values[input].next_use;
            self.pass_use(input);
            let can_stay = match registers::need(node, index) {
                Need::Anywhere => true,
                Need::Memory if !self.graph.is_constant(input) => {
                    let has_room = Mask::of(self.graph[input].ty).minus(self.registers.occupied).size() > 1;
                    !has_room || self.values[input].next_use.saturating_sub(this_use) >= NEAR
                }
                need => need >= Need::Immediate && registers::is_immediate(self.graph, node, input),
            };
            if self.values[input].register.is_none() && !can_stay {
                let register = self.take_register(input, busy);
                let from = self.home(input);
                self.out.steps.push(Step::Move { to: Place::Register(register), from });
                self.assign(register, input, true);
            }
            let is_immediate = can_stay && registers::is_immediate(self.graph, node, input);
            operands.push(if is_immediate { Place::Constant(input) } else { self.place(input) });
            busy = self.values[input].register.map_or(busy, |register| busy.with(register));
        }
        (operands, busy)
    }

    /// Moves a register's value to another register, or failing that to its slot.
    fn vacate(&mut self, register: u8, busy: Mask) -> Mask {
        let (value, is_saved) = (self.held(register), self.registers.saved.has(register));
        let Some(other) = Mask::of(self.graph[value].ty).minus(self.registers.occupied).minus(busy).first() else {
            self.evict(register);
            return busy;
        };
        self.out.steps.push(Step::Move { to: Place::Register(other), from: Place::Register(register) });
        self.release(register);
        self.assign(other, value, is_saved);
        busy.with(other)
    }

    fn choose_result(&mut self, value: Value, busy: Mask) -> u8 {
        let node = &self.graph[value];
        if let Op::Parameter(ArgumentPlace::Register(register)) = node.op {
            return register;
        }
        let mut available = Mask::of(node.ty).minus(self.registers.occupied);
        let mut reused = None;
        for &input in node.inputs.iter().rev().filter(|_| !registers::writes_early(node.op)) {
            if let Some(register) = self.values[input].register.filter(|&register| Mask::of(node.ty).has(register))
                && self.values[input].last_use <= self.position
            {
                (available, reused) = (available.with(register), Some(register));
            }
        }
        let wishes = [self.values[self.values[value].feeds].preferred, self.values[value].preferred, reused];
        let wish = wishes.into_iter().flatten().find(|&register| available.has(register));
        wish.unwrap_or_else(|| self.take_register(value, busy))
    }

    /// Frees a register for `value`, if need be by evicting what is needed last.
    fn take_register(&mut self, value: Value, busy: Mask) -> u8 {
        let candidates = Mask::of(self.graph[value].ty).minus(busy);
        let free = candidates.minus(self.registers.occupied);
        self.values[value].preferred.filter(|&register| free.has(register)).or(free.first()).unwrap_or_else(|| {
            let cheapness = |&register: &u8| {
                let held = self.held(register);
                let distance = self.values[held].next_use + if self.graph.is_constant(held) { NEAR } else { 0 };
                (distance, self.registers.saved.has(register))
            };
            let victim = candidates.iter().max_by_key(cheapness).expect("no node has more inputs than registers");
            self.evict(victim);
            victim
        })
    }

    fn evict(&mut self, register: u8) {
        self.save(register);
        self.release(register);
    }

    fn save(&mut self, register: u8) {
        if !self.registers.saved.has(register) {
            let value = self.held(register);
            let to = self.home(value);
            self.out.steps.push(Step::Move { to, from: Place::Register(register) });
            self.registers.saved = self.registers.saved.with(register);
            self.saved_references.extend((self.graph[value].ty == Ty::Ref).then_some(value));
        }
    }
}

impl From<ArgumentPlace> for Place {
    fn from(place: ArgumentPlace) -> Self {
        match place {
            ArgumentPlace::Register(register) => Self::Register(register),
            ArgumentPlace::Stack(index) => Self::Outgoing(index),
        }
    }
}
