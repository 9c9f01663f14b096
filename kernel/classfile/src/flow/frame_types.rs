//! What each local and operand-stack slot holds at a bci. The collector reads interpreted frames by it.
//!
//! It needs no stack map. States are kept for the start of each block, and a query replays the block up to its bci.

use super::fixpoint::{self, Interpreter, State, Variants};
use crate::*;
use alloc::vec::Vec;
use core::convert::Infallible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Never written, written differently on different paths, or the first slot of a long or a double.
    Unusable,
    /// A long or a double is in the second of its two slots.
    Value(Kind),
    /// Pushed by the `jsr` that precedes this bci.
    ReturnAddress(Bci),
}

impl Slot {
    pub fn kind(self) -> Option<Kind> {
        if let Self::Value(kind) = self { Some(kind) } else { None }
    }

    pub fn is_reference(self) -> bool {
        self == Self::Value(Kind::Reference)
    }
}

/// The slots of a frame just before an instruction, so with that instruction's operands still on the stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameSlots {
    /// As many as `max_locals`.
    pub locals: Vec<Slot>,
    /// The bottom comes first.
    pub stack: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub struct FrameTypes {
    flow: ControlFlow,
    states: Vec<Variants<FrameSlots>>,
}

impl FrameTypes {
    pub fn compute(code: &Code, pool: &ConstantPool, descriptor: &[u8], is_static: bool) -> Self {
        let mut locals = Vec::with_capacity(code.max_locals.into());
        let receiver = (!is_static).then_some(Kind::Reference);
        let arguments = receiver.into_iter().chain(parameter_types(descriptor).filter_map(JavaType::kind));
        arguments.for_each(|kind| push(&mut locals, kind));
        locals.resize(code.max_locals.into(), Slot::Unusable);

        let flow = ControlFlow::compute(code);
        let Ok(states) = fixpoint::solve(&mut Kinds { pool }, code, &flow, FrameSlots { locals, stack: Vec::new() });
        Self { flow, states }
    }

    pub fn control_flow(&self) -> &ControlFlow {
        &self.flow
    }

    /// What holds at `bci` on every path. None if the instruction is unreachable.
    ///
    /// Inside a subroutine this hides a reference that only some callers have, so a collector needs [`Self::in_frame`].
    pub fn at(&self, code: &Code, pool: &ConstantPool, bci: Bci) -> Option<FrameSlots> {
        self.in_frame(code, pool, bci, |_, _| true)
    }

    /// What holds at `bci` in one running frame. `holds(slot, bci)` says whether a slot of that frame has the return
    /// address that leads to `bci`; stack slots are numbered after the locals. It is only called in a subroutine.
    pub fn in_frame(
        &self,
        code: &Code,
        pool: &ConstantPool,
        bci: Bci,
        holds: impl Fn(usize, Bci) -> bool,
    ) -> Option<FrameSlots> {
        let block = self.flow.block_at(bci);
        let replay = |mut slots: FrameSlots| {
            let before = self.flow[block].instructions(code).take_while(|instruction| instruction.bci < bci);
            before.for_each(|instruction| slots.execute(pool, instruction));
            slots
        };
        let variants = self.states[block.index()].iter().cloned().map(replay);
        let possible = variants.filter(|slots| slots.return_addresses().all(|(slot, target)| holds(slot, target)));
        possible.reduce(|mut merged, other| {
            merged.merge(&other);
            merged
        })
    }
}

fn push(slots: &mut Vec<Slot>, kind: Kind) {
    if kind.slots() == 2 {
        slots.push(Slot::Unusable);
    }
    slots.push(Slot::Value(kind));
}

impl FrameSlots {
    /// Steps over one instruction.
    pub fn execute(&mut self, pool: &ConstantPool, instruction: Instruction) {
        match instruction.op {
            Op::Shuffle(shuffle) => shuffle.apply(&mut self.stack),
            Op::Jsr(_) => self.stack.push(Slot::ReturnAddress(instruction.next())),
            Op::Store(kind, _) => {
                let written = instruction.op.local_slots();
                // If a long or a double ends just above, this overwrites its first half.
                if let Some(above @ Slot::Value(Kind::Long | Kind::Double)) = self.locals.get_mut(written.end) {
                    *above = Slot::Unusable;
                }
                let rest = self.stack.len() - kind.slots();
                self.locals[written].copy_from_slice(&self.stack[rest..]);
                self.stack.truncate(rest);
            }
            op => {
                let (popped, pushed) = stack_effect(op, pool);
                self.stack.truncate(self.stack.len() - popped);
                pushed.into_iter().for_each(|kind| push(&mut self.stack, kind));
            }
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (slot, other) in self.locals.iter_mut().zip(&other.locals).chain(self.stack.iter_mut().zip(&other.stack)) {
            if slot != other && *slot != Slot::Unusable {
                (*slot, changed) = (Slot::Unusable, true);
            }
        }
        changed
    }
}

/// How many slots an instruction pops, and what it pushes.
pub(super) fn stack_effect(op: Op, pool: &ConstantPool) -> (usize, Option<Kind>) {
    let field = |index| JavaType::from_descriptor(pool.descriptor(index)[0]);
    match op {
        Op::Shuffle(_) | Op::Jsr(_) => unreachable!("{op:?} pushes no plain value"),
        Op::Nop | Op::Increment(..) | Op::Goto(_) | Op::Ret(_) => (0, None),
        Op::Const(literal) => (0, Some(literal.kind())),
        Op::Ldc(index) => (0, pool.constant_kind(index)),
        Op::Load(kind, _) => (0, Some(kind)),
        Op::Store(kind, _) => (kind.slots(), None),
        Op::ArrayLoad(element) => (2, element.kind()),
        Op::ArrayStore(element) => (2 + element.slots(), None),
        Op::Binary(kind, op) => (kind.slots() + if op.is_shift() { 1 } else { kind.slots() }, Some(kind)),
        Op::Neg(kind) => (kind.slots(), Some(kind)),
        Op::Convert(from, to) => (from.slots(), to.kind()),
        Op::Compare(kind, _) => (2 * kind.slots(), Some(Kind::Int)),
        Op::If(..) | Op::Switch(_) | Op::Throw | Op::MonitorEnter | Op::MonitorExit => (1, None),
        Op::IfCompare(..) => (2, None),
        Op::Return(kind) => (kind.map_or(0, Kind::slots), None),
        Op::GetStatic(index) => (0, field(index).kind()),
        Op::PutStatic(index) => (field(index).slots(), None),
        Op::GetField(index) => (1, field(index).kind()),
        Op::PutField(index) => (1 + field(index).slots(), None),
        Op::Invoke(kind, index) => {
            let descriptor = pool.descriptor(index);
            (usize::from(kind.has_receiver()) + parameter_slots(descriptor), result_type(descriptor).kind())
        }
        Op::New(_) => (0, Some(Kind::Reference)),
        Op::NewArray(_) | Op::NewObjectArray(_) | Op::CheckCast(_) => (1, Some(Kind::Reference)),
        Op::NewMultiArray(_, dimensions) => (dimensions.into(), Some(Kind::Reference)),
        Op::ArrayLength | Op::InstanceOf(_) => (1, Some(Kind::Int)),
    }
}

impl State for FrameSlots {
    fn return_addresses(&self) -> impl Iterator<Item = (usize, Bci)> {
        self.locals.iter().chain(&self.stack).enumerate().filter_map(|(index, slot)| match *slot {
            Slot::ReturnAddress(target) => Some((index, target)),
            _ => None,
        })
    }

    fn forget_return_addresses(&mut self, is_spent: impl Fn(usize, Bci) -> bool) {
        for (index, slot) in self.locals.iter_mut().enumerate() {
            if matches!(*slot, Slot::ReturnAddress(target) if is_spent(index, target)) {
                *slot = Slot::Unusable;
            }
        }
    }
}

struct Kinds<'a> {
    pool: &'a ConstantPool,
}

impl Interpreter for Kinds<'_> {
    type State = FrameSlots;
    type Error = Infallible;

    fn execute(&mut self, slots: &mut FrameSlots, instruction: Instruction) -> Result<(), Infallible> {
        slots.execute(self.pool, instruction);
        Ok(())
    }

    fn catch(&mut self, slots: &FrameSlots, _: &Handler) -> FrameSlots {
        FrameSlots { locals: slots.locals.clone(), stack: alloc::vec![Slot::Value(Kind::Reference)] }
    }

    fn merge(&mut self, into: &mut FrameSlots, from: &FrameSlots) -> Result<bool, Infallible> {
        Ok(into.merge(from))
    }

    /// The verifier has bounded the same variants.
    fn allow_variants(&mut self, _: usize) -> Result<(), Infallible> {
        Ok(())
    }
}
