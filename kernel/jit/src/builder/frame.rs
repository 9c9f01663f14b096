//! The interpreter's frame, with values in place of data, and its snapshots.
//!
//! A long or a double takes two slots and is in the second. Popping leaves the slots as they are, so the frame
//! from before an instruction can be recorded until the instruction pushes its result.

use super::parser::Parser;
use crate::ir::facts::Facts;
use crate::ir::{FrameState, StateId, Ty, Value};
use alloc::vec::Vec;
use hotplate_classfile::Bci;
use smallvec::SmallVec;

/// A value, with what is known about it on this path.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub value: Value,
    pub facts: Facts,
}

impl Slot {
    pub const DEAD: Self = Self { value: Value::NONE, facts: Facts::UNKNOWN };
}

#[derive(Clone, Default)]
pub struct Frame {
    /// The locals, then room for the operand stack.
    pub slots: Vec<Slot>,
    /// The first free slot.
    pub top: usize,
    pub monitors: SmallVec<Value, 2>,
    /// About how often the interpreter has come this way, in 256ths.
    pub count: u64,
}

impl Frame {
    pub fn learn(&mut self, value: Value, facts: Facts) {
        self.slots.iter_mut().filter(|slot| slot.value == value).for_each(|slot| slot.facts = facts);
    }
}

impl Parser<'_, '_> {
    pub(super) fn locals(&self) -> usize {
        self.code.max_locals.into()
    }

    pub(super) fn slot(&self, value: Value) -> Slot {
        Slot { value, facts: self.graph[value].facts }
    }

    /// Writes a value from `index` on, and returns the index after it.
    pub(super) fn write(&mut self, mut index: usize, slot: Slot) -> usize {
        if self.graph[slot.value].ty.is_wide() {
            self.frame.slots[index] = Slot::DEAD;
            index += 1;
        }
        self.frame.slots[index] = slot;
        index + 1
    }

    /// Does nothing for the result of a `void` call.
    pub(super) fn push_slot(&mut self, slot: Slot) {
        if self.graph[slot.value].ty != Ty::Void {
            self.frame.top = self.write(self.frame.top, slot);
        }
    }

    pub(super) fn push(&mut self, value: Value) {
        self.push_slot(self.slot(value));
    }

    pub(super) fn pop_slot(&mut self) -> Slot {
        let slot = self.frame.slots[self.frame.top - 1];
        self.frame.top -= 1 + usize::from(self.graph[slot.value].ty.is_wide());
        slot
    }

    pub(super) fn pop(&mut self) -> Value {
        self.pop_slot().value
    }

    /// The frame in which the current instruction can run again.
    pub(super) fn state_before(&mut self) -> StateId {
        let state = self.before.unwrap_or_else(|| self.snapshot(self.bci, self.top_before));
        *self.before.insert(state)
    }

    /// The frame as it is now, for an interpreter that is at `bci`.
    pub(super) fn state_at(&mut self, bci: Bci) -> StateId {
        self.snapshot(bci, self.frame.top)
    }

    fn snapshot(&mut self, bci: Bci, top: usize) -> StateId {
        let (live, locals) = (self.analysis.liveness.at(bci), self.locals());
        let graph = &mut self.builder.graph;
        let start = graph.state_values.len();
        let slots = self.frame.slots[..top].iter().enumerate();
        let values = slots.map(|(at, slot)| if at >= locals || live.contains(at) { slot.value } else { Value::NONE });
        graph.state_values.extend(values);
        graph.state_values.extend_from_slice(&self.frame.monitors);
        graph.states.push(FrameState {
            is_object: false,
            method: self.method,
            bci,
            caller: self.context.caller,
            locals: locals as u16,
            stack: (top - locals) as u16,
            values: start..graph.state_values.len(),
        })
    }
}
