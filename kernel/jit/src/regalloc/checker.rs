//! Checks an allocation by running it on symbols, in checked builds.
//!
//! Each block starts from what the allocator claims for its entry, and must then establish the claims of its
//! successors. At a safepoint, every reference that the oop map leaves out is forgotten, as if it had moved.

use super::registers::{self, FIRST_XMM};
use super::{Allocator, Instruction, Place, Step};
use crate::Location;
use crate::ir::{BlockId, Node, Op, StateId, Ty, Value};
use alloc::{format, string::String, vec::Vec};
use hashbrown::HashMap;

type Contents = HashMap<Place, Value>;

pub(super) fn check(allocator: &Allocator) -> Result<(), String> {
    let checker = Checker(allocator);
    allocator.cfg.order.iter().try_for_each(|&block| checker.block(block).map_err(|why| format!("in {block:?}, {why}")))
}

struct Checker<'a>(&'a Allocator<'a>);

impl Checker<'_> {
    fn claims(&self, block: BlockId) -> Vec<(Place, Value)> {
        let entry = &self.0.entries[self.0.cfg.rank(block) as usize];
        let mut claims = Vec::new();
        for live in &self.0.liveness.live_in[block] {
            let register = entry.find(live.value);
            claims.extend(register.map(|register| (Place::Register(register), live.value)));
            if register.is_none_or(|register| entry.saved.has(register)) {
                claims.push((Place::Slot(self.0.values[live.value].slot), live.value));
            }
        }
        claims
    }

    fn block(&self, block: BlockId) -> Result<(), String> {
        let mut contents: Contents = self.claims(block).into_iter().collect();
        for step in self.0.out.steps_of(block) {
            match step {
                Step::Move { to, from } => {
                    contents.insert(*to, read(&contents, *from).ok_or_else(|| format!("{step:?} reads nothing"))?);
                }
                Step::Run(run) => self.run(run, &mut contents).map_err(|why| format!("at {:?}, {why}", run.node))?,
            }
        }
        let is_landing_pad = |succ: BlockId| self.0.graph[self.0.graph[succ].nodes[0]].op == Op::CaughtException;
        let mut succs = self.0.graph[block].succs.iter().filter(|&&succ| !is_landing_pad(succ));
        succs.try_for_each(|&succ| self.edge(block, succ, &contents))
    }

    fn edge(&self, block: BlockId, succ: BlockId, contents: &Contents) -> Result<(), String> {
        let (graph, index) = (self.0.graph, self.0.graph[succ].pred_index(block));
        let mut claims = self.claims(succ).into_iter();
        claims.try_for_each(|(place, value)| expect(contents, place, graph.value_on_edge(value, succ, index)))
    }

    fn run(&self, run: &Instruction, contents: &mut Contents) -> Result<(), String> {
        let (graph, node) = (self.0.graph, &self.0.graph[run.node]);
        if let Some(register) = registers::clobbered(graph, node, self.0.features) {
            contents.remove(&Place::Register(register));
        }
        if let Some(register) = run.result.filter(|_| registers::writes_early(node.op)) {
            contents.remove(&Place::Register(register));
        }
        run.operands.iter().zip(&node.inputs).try_for_each(|(&place, &input)| expect(contents, place, input))?;
        if node.op.clobbers_all_registers() {
            registers::call_inputs(graph, node).try_for_each(|(input, place)| expect(contents, place.into(), input))?;
            contents.retain(|place, _| matches!(place, Place::Slot(_)));
        }
        if let Some(site) = run.site {
            let after = self.site(node, site, contents)?;
            if let (true, Some(&pad)) = (node.lands(), graph[node.block].succs.last()) {
                self.edge(node.block, pad, &after)?;
            }
            if node.op.is_safepoint() {
                *contents = after;
            }
        }
        contents.extend(run.result.map(|register| (Place::Register(register), run.node)));
        Ok(())
    }

    /// Returns what is left after a collection at the site.
    fn site(&self, node: &Node, site: u32, contents: &Contents) -> Result<Contents, String> {
        let (graph, site) = (self.0.graph, &self.0.out.sites[site as usize]);
        let in_registers = (0..FIRST_XMM).filter(|register| site.references.registers >> register & 1 != 0);
        let in_slots = site.references.slots.iter().copied().map(Place::Slot);
        let mapped: Vec<_> = in_registers.map(Place::Register).chain(in_slots).collect();
        for (index, place) in mapped.iter().enumerate() {
            if contents.get(place).is_none_or(|&value| graph[value].ty != Ty::Ref) || mapped[..index].contains(place) {
                return Err(format!("the oop map wrongly names {place:?}"));
            }
        }
        let mut after = contents.clone();
        after.retain(|place, value| match (graph[*value].op, graph[*value].ty) {
            (Op::Address(_), _) => false,
            (Op::Const(_), _) => true,
            (_, ty) => ty != Ty::Ref || mapped.contains(place),
        });
        let scopes = &self.0.out.scopes;
        let chain = core::iter::successors(Some(&scopes[site.scope as usize]), |s| Some(&scopes[s.caller? as usize]));
        let is_object = |state: &StateId| graph.states[*state].is_object;
        let objects = graph.frames(node).filter(is_object).zip(&self.0.out.objects[site.objects[0] as usize..]);
        let in_objects = objects.flat_map(|(state, object)| {
            let values = graph.values_of(state)[1..].iter().filter(|&&value| graph.bits(value) != Some(0));
            values.zip(object.fields.iter().map(|(_, _, location)| location))
        });
        let in_frames = graph.frames(node).skip_while(is_object).zip(chain).flat_map(|(state, scope)| {
            graph.values_of(state).iter().zip(scope.locals.iter().chain(&scope.stack).chain(&scope.monitors))
        });
        let described = &self.0.out.objects[site.objects[0] as usize..site.objects[1] as usize];
        for (&value, &location) in in_objects.chain(in_frames) {
            let place = match location {
                Location::Register(register) => Place::Register(register),
                Location::Xmm(register) => Place::Register(FIRST_XMM + register),
                Location::Frame(offset) => Place::Slot(offset),
                Location::Eliminated(number) if described.iter().any(|object| object.number == number) => continue,
                Location::Dead | Location::Bits(_) | Location::Object(_) if graph.is_constant(value) => continue,
                _ => return Err(format!("{value:?} has no place")),
            };
            expect(&after, place, value)?;
        }
        Ok(after)
    }
}

fn read(contents: &Contents, place: Place) -> Option<Value> {
    if let Place::Constant(value) = place { Some(value) } else { contents.get(&place).copied() }
}

fn expect(contents: &Contents, place: Place, value: Value) -> Result<(), String> {
    let found = read(contents, place);
    if found == Some(value) { Ok(()) } else { Err(format!("{place:?} holds {found:?} instead of {value:?}")) }
}
