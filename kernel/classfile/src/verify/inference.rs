//! Verification by type inference (JVMS 4.10.2), for class files without stack maps.
//!
//! A subroutine is verified once for each caller, as [`fixpoint`] explains. That needs none of the special rules
//! of JVMS 4.10.2.5, and accepts a few harmless methods that they refuse.

use super::frame::Frame;
use super::types::Type;
use super::{Checked, Failure, Hierarchy, MethodVerifier, require};
use crate::flow::fixpoint::{self, Interpreter};
use crate::{ControlFlow, Handler, Instruction};
use alloc::vec;

/// Nested subroutines multiply the variants of a block, so a small method could otherwise take for ever.
const MAX_VARIANTS: usize = 1024;

impl<'a, H: Hierarchy<'a>> MethodVerifier<'a, '_, H> {
    pub(super) fn infer_types(&mut self) -> Checked<'a, H> {
        let (code, entry) = (self.code, self.entry_frame());
        fixpoint::solve(self, code, &ControlFlow::compute(code), entry).map(drop)
    }
}

impl<'a, H: Hierarchy<'a>> Interpreter for MethodVerifier<'a, '_, H> {
    type State = Frame<'a>;
    type Error = Failure<H::Error>;

    fn execute(&mut self, frame: &mut Frame<'a>, instruction: Instruction) -> Checked<'a, H> {
        self.step(frame, instruction)
    }

    fn catch(&mut self, frame: &Frame<'a>, handler: &Handler) -> Frame<'a> {
        Frame { locals: frame.locals.clone(), stack: vec![self.caught_type(handler)], ..*frame }
    }

    fn merge(&mut self, into: &mut Frame<'a>, from: &Frame<'a>) -> Checked<'a, H, bool> {
        let (depth, other) = (into.stack.len(), from.stack.len());
        require!(depth == other, "Paths meet with {depth} and {other} slots on the operand stack");
        let mut changed = from.is_this_uninitialized && !into.is_this_uninitialized;
        into.is_this_uninitialized |= from.is_this_uninitialized;
        for (slot, &other) in into.stack.iter_mut().zip(&from.stack) {
            let joined = self.join(*slot, other)?;
            require!(joined != Type::Top, "Paths meet with {slot} and {other} on the operand stack");
            changed |= core::mem::replace(slot, joined) != joined;
        }
        for (index, slot) in into.locals.iter_mut().enumerate() {
            let joined = self.join(*slot, from.local(index))?;
            changed |= core::mem::replace(slot, joined) != joined;
        }
        Ok(changed)
    }

    fn allow_variants(&mut self, count: usize) -> Checked<'a, H> {
        require!(count <= MAX_VARIANTS, "A subroutine is reached in more than {MAX_VARIANTS} ways");
        Ok(())
    }
}
