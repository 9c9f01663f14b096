//! Which instruction pushed each operand. A `NullPointerException` names the null expression by it.

use super::{
    fixpoint::{self, Interpreter, State, Variants},
    frame_types::stack_effect,
};
use crate::*;
use alloc::{vec, vec::Vec};
use core::{convert::Infallible, iter};

/// The frame just before an instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Operands {
    /// The bottom comes first. None where paths disagree.
    stack: Vec<Option<Bci>>,
    /// A bit for each of the first 64 locals that some path has stored to.
    written: u64,
}

impl Operands {
    /// The instruction that pushed the slot this far below the top.
    pub fn origin(&self, depth: usize) -> Option<Bci> {
        *self.stack.iter().rev().nth(depth)?
    }

    /// Whether a local is known to be as it was on entry.
    pub fn is_unchanged(&self, local: u16) -> bool {
        1_u64.checked_shl(local.into()).is_some_and(|bit| self.written & bit == 0)
    }

    fn execute(&mut self, pool: &ConstantPool, Instruction { bci, op, .. }: Instruction) {
        match op {
            Op::Shuffle(shuffle) => return shuffle.apply(&mut self.stack),
            Op::CheckCast(_) => return,
            Op::Store(..) => op.local_slots().filter(|&local| local < 64).for_each(|local| self.written |= 1 << local),
            _ => {}
        }
        let (popped, pushed) = stack_effect(op, pool);
        self.stack.truncate(self.stack.len() - popped);
        self.stack.extend(iter::repeat_n(Some(bci), pushed.map_or(0, Kind::slots)));
    }
}

pub struct Origins<'a> {
    code: &'a Code,
    pool: &'a ConstantPool,
    flow: ControlFlow,
    states: Vec<Variants<Operands>>,
}

impl<'a> Origins<'a> {
    /// None for code with subroutines.
    pub fn compute(code: &'a Code, pool: &'a ConstantPool) -> Option<Self> {
        let flow = Some(ControlFlow::compute(code)).filter(|flow| !flow.has_subroutines)?;
        let Ok(states) = fixpoint::solve(&mut Tracer { pool }, code, &flow, Operands::default());
        Some(Self { code, pool, flow, states })
    }

    /// None if the instruction is unreachable.
    pub fn at(&self, bci: Bci) -> Option<Operands> {
        let block = self.flow.block_at(bci);
        let mut operands = self.states[block.index()].first()?.clone();
        let before = self.flow[block].instructions(self.code).take_while(|instruction| instruction.bci < bci);
        before.for_each(|instruction| operands.execute(self.pool, instruction));
        Some(operands)
    }
}

impl State for Operands {
    fn return_addresses(&self) -> impl Iterator<Item = (usize, Bci)> {
        iter::empty()
    }

    fn forget_return_addresses(&mut self, _: impl Fn(usize, Bci) -> bool) {}
}

struct Tracer<'a> {
    pool: &'a ConstantPool,
}

impl Interpreter for Tracer<'_> {
    type State = Operands;
    type Error = Infallible;

    fn execute(&mut self, operands: &mut Operands, instruction: Instruction) -> Result<(), Infallible> {
        operands.execute(self.pool, instruction);
        Ok(())
    }

    fn catch(&mut self, operands: &Operands, _: &Handler) -> Operands {
        Operands { stack: vec![None], written: operands.written }
    }

    fn merge(&mut self, into: &mut Operands, from: &Operands) -> Result<bool, Infallible> {
        let agreed = into.stack.iter().zip(&from.stack).map(|(&one, &other)| one.filter(|_| one == other));
        let merged = Operands { stack: agreed.collect(), written: into.written | from.written };
        Ok(core::mem::replace(into, merged) != *into)
    }

    fn allow_variants(&mut self, _: usize) -> Result<(), Infallible> {
        Ok(())
    }
}
