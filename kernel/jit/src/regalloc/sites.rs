//! Describes the frame at a site: where each interpreter slot's value is, and where the references are.

use super::{Allocator, SiteMap, registers::FIRST_XMM, slot_offset};
use crate::ir::{Exit, ExitKind, FrameState, Id, Op, StateId, Ty, Value};
use crate::{EliminatedObject, Location, Scope};
use hotplate_code::OopMap;

impl Allocator<'_> {
    pub(super) fn site(&mut self, exit: Exit) -> u32 {
        // A trap's state may end at the node's first position.
        let live_from = self.position + u32::from(!matches!(exit.kind, ExitKind::Trap(_)));
        let mut references = OopMap::new();
        for register in self.registers.occupied.iter() {
            let value = self.held(register);
            if self.graph[value].ty == Ty::Ref && self.values[value].last_use >= live_from {
                references.add_register(register);
            }
        }
        self.saved_references.retain(|&value| self.values[value].last_use >= live_from);
        references.slots.reserve_exact(self.saved_references.len());
        for index in 0..self.saved_references.len() {
            references.add_slot(self.slot(self.saved_references[index]));
        }
        let (mut state, first) = (exit.state, self.out.objects.len() as u32);
        while let FrameState { is_object: true, caller: Some(next), .. } = self.graph.states[state] {
            self.eliminated_object(state);
            state = next;
        }
        let (scope, objects) = (self.scope(state), [first, self.out.objects.len() as u32]);
        if self.graph.vm.layout().zaps_dead_locals {
            let is_live = |&value: &Value| self.values[value].last_use >= self.position;
            let numbers = self.values.ids().filter(is_live).filter(|&value| self.graph[value].ty != Ty::Ref);
            self.live_numbers.push(numbers.collect());
        }
        self.out.sites.push(SiteMap { scope, objects, references, unneeded_slots: None });
        self.out.sites.len() as u32 - 1
    }

    pub(super) fn find_unneeded_slots(&mut self) {
        for (site, live) in self.out.sites.iter_mut().zip(&self.live_numbers) {
            let is_unneeded = |&slot: &i32| live.iter().all(|&value| self.values[value].slot != slot);
            site.unneeded_slots = Some((0..self.slots.len()).map(slot_offset).filter(is_unneeded).collect());
        }
    }

    fn eliminated_object(&mut self, state: StateId) {
        let (graph, values) = (self.graph, self.graph.values_of(state));
        let Op::Eliminated(id) = graph[values[0]].op else {
            unreachable!("an object's state begins with its stand-in")
        };
        let fields =
            graph.eliminated[id].accesses.iter().zip(&values[1..]).filter(|(_, value)| graph.bits(**value) != Some(0));
        let fields = fields.map(|(access, &value)| (access.offset, access.ty, self.location(value))).collect();
        self.out.objects.push(EliminatedObject {
            number: id.index() as u32,
            recipe: graph.eliminated[id].recipe,
            fields,
        });
    }

    /// Neighbouring sites mostly share their callers' scopes.
    fn scope(&mut self, id: StateId) -> u32 {
        let state = &self.graph.states[id];
        let caller = state.caller.map(|caller| self.scope(caller));
        self.locations.clear();
        for &value in self.graph.values_of(id) {
            let location = self.location(value);
            self.locations.push(location);
        }
        let (locals, rest) = self.locations.split_at(state.locals.into());
        let (stack, monitors) = rest.split_at(state.stack.into());
        if let Some(index) = self.state_scopes[id]
            && let last = &self.out.scopes[index as usize]
            && (last.caller, &*last.locals, &*last.stack, &*last.monitors) == (caller, locals, stack, monitors)
        {
            return index;
        }
        let (locals, stack, monitors) = (locals.into(), stack.into(), monitors.into());
        self.out.scopes.push(Scope { method: state.method, bci: state.bci, caller, locals, stack, monitors });
        *self.state_scopes[id].insert(self.out.scopes.len() as u32 - 1)
    }

    fn location(&mut self, value: Value) -> Location {
        if value == Value::NONE {
            return Location::Dead;
        }
        // A slot is preferred, since it changes less from site to site.
        match (self.graph[value].op, self.values[value].register.filter(|&at| !self.registers.saved.has(at))) {
            (Op::Const(bits), _) => Location::Bits(bits as u64),
            (Op::Eliminated(id), _) => Location::Eliminated(id.index() as u32),
            (Op::Object(object), _) => Location::Object(object),
            (_, Some(register @ FIRST_XMM..)) => Location::Xmm(register - FIRST_XMM),
            (_, Some(register)) => Location::Register(register),
            (_, None) => Location::Frame(self.slot(value)),
        }
    }
}
