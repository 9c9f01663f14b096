//! Forward abstract interpretation, for [`crate::FrameTypes`] and for the verifier's type inference.
//!
//! A return address is a value that knows where it leads, and two states that hold different ones are never merged.
//! So a subroutine has one variant of its states for each caller, and the locals that it leaves alone keep their
//! types. A return address is forgotten when it is used or its local is dead, which lets the variants join again.

use crate::{Bci, Block, Code, ControlFlow, Handler, Instruction, InvokeKind, Liveness, Op};
use alloc::{vec, vec::Vec};
use smallvec::SmallVec;

/// An abstract frame.
pub(crate) trait State: Clone {
    /// Each return address and its slot. Stack slots are numbered after the locals.
    fn return_addresses(&self) -> impl Iterator<Item = (usize, Bci)>;
    /// Makes the locals that hold a return address unusable, if `is_spent` says so of their slot and address.
    fn forget_return_addresses(&mut self, is_spent: impl Fn(usize, Bci) -> bool);
}

pub(crate) trait Interpreter {
    type State: State;
    type Error;

    /// For a `ret` it must fail unless the local holds a return address that is inside the code.
    fn execute(&mut self, state: &mut Self::State, instruction: Instruction) -> Result<(), Self::Error>;
    /// The state at `handler` if an exception is thrown in `state`.
    fn catch(&mut self, state: &Self::State, handler: &Handler) -> Self::State;
    /// Widens `into` so that it covers `from`, and says whether it changed.
    fn merge(&mut self, into: &mut Self::State, from: &Self::State) -> Result<bool, Self::Error>;
    /// Is told how many variants a block is about to have, and may refuse.
    fn allow_variants(&mut self, count: usize) -> Result<(), Self::Error>;
}

/// The states at the start of a block: none if it is unreachable, and more than one only in a subroutine.
pub(crate) type Variants<S> = SmallVec<S, 1>;

/// The variants of each block.
pub(crate) fn solve<I: Interpreter>(
    interpreter: &mut I,
    code: &Code,
    flow: &ControlFlow,
    entry: I::State,
) -> Result<Vec<Variants<I::State>>, I::Error> {
    let mut solver = Solver {
        interpreter,
        code,
        flow,
        liveness: flow.has_subroutines.then(|| Liveness::compute(code, flow)),
        states: vec![Variants::new(); flow.blocks.len()],
        is_pending: vec![false; flow.blocks.len()],
    };
    solver.reach(Bci(0), &entry)?;
    // Sweeps in the order of the code see most of a block's predecessors before the block.
    while solver.is_pending.contains(&true) {
        for (index, block) in flow.blocks.iter().enumerate() {
            if core::mem::take(&mut solver.is_pending[index]) {
                solver.states[index].clone().into_iter().try_for_each(|state| solver.run(block, state))?;
            }
        }
    }
    Ok(solver.states)
}

struct Solver<'a, I: Interpreter> {
    interpreter: &'a mut I,
    code: &'a Code,
    flow: &'a ControlFlow,
    /// Only for code with subroutines.
    liveness: Option<Liveness>,
    states: Vec<Variants<I::State>>,
    is_pending: Vec<bool>,
}

impl<I: Interpreter> Solver<'_, I> {
    fn run(&mut self, block: &Block, mut state: I::State) -> Result<(), I::Error> {
        self.throw(block, &state)?;
        for instruction in block.instructions(self.code) {
            self.interpreter.execute(&mut state, instruction)?;
            // Handlers see every state of the locals, except after a store that ends their range. A constructor
            // changes the types of locals too, and can throw when it has done so.
            match instruction.op {
                Op::Store(..) if instruction.bci != block.last => self.throw(block, &state)?,
                Op::Invoke(InvokeKind::Special, _) => self.throw(block, &state)?,
                Op::Ret(local) => return self.ret(local.into(), state),
                _ => {}
            }
        }
        block.successors.iter().try_for_each(|&next| self.reach(self.flow[next].start, &state))
    }

    fn ret(&mut self, local: usize, mut state: I::State) -> Result<(), I::Error> {
        let (_, target) = state.return_addresses().find(|&(slot, _)| slot == local).expect("ret needs an address");
        state.forget_return_addresses(|_, address| address == target);
        self.reach(target, &state)
    }

    fn throw(&mut self, block: &Block, state: &I::State) -> Result<(), I::Error> {
        block.handlers.iter().try_for_each(|edge| {
            let handler = &self.code.handlers[usize::from(edge.entry)];
            let caught = self.interpreter.catch(state, handler);
            self.reach(handler.handler, &caught)
        })
    }

    fn reach(&mut self, bci: Bci, state: &I::State) -> Result<(), I::Error> {
        let block = self.flow.block_at(bci).index();
        let variants = &mut self.states[block];
        let mut pruned;
        let (state, variant) = match &self.liveness {
            None => (state, variants.first_mut()),
            Some(liveness) => {
                pruned = state.clone();
                pruned.forget_return_addresses(|local, _| !liveness.at(bci).contains(local));
                (&pruned, variants.iter_mut().find(|known| known.return_addresses().eq(pruned.return_addresses())))
            }
        };
        if let Some(known) = variant {
            self.is_pending[block] |= self.interpreter.merge(known, state)?;
        } else {
            self.interpreter.allow_variants(variants.len() + 1)?;
            variants.push(state.clone());
            self.is_pending[block] = true;
        }
        Ok(())
    }
}
