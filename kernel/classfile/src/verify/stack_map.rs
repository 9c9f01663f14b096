//! Verification by type checking (JVMS 4.10.1): one pass, in which every jump has to fit a declared frame.

use super::frame::Frame;
use super::structure::Starts;
use super::types::Type;
use super::{Checked, Failure, Hierarchy, MethodVerifier, reject, require};
use crate::pool::tag;
use crate::reader::{Reader, Truncated};
use crate::{Bci, InvokeKind, Op};
use alloc::vec::Vec;

/// The declared frames, in the order of the code.
type StackMap<'a> = [(Bci, Frame<'a>)];

impl<E> From<Truncated> for Failure<E> {
    fn from(_: Truncated) -> Self {
        Self::Invalid("Truncated StackMapTable".into())
    }
}

impl<'a, H: Hierarchy<'a>> MethodVerifier<'a, '_, H> {
    pub(super) fn check_against_stack_map(&mut self, starts: &Starts) -> Checked<'a, H> {
        let map = self.read_stack_map(starts)?;
        let mut declared = map.iter().peekable();
        let mut frame = self.entry_frame();
        let mut is_reached = true;
        let mut targets = Vec::new();
        for instruction in self.code.instructions() {
            self.bci = instruction.bci;
            if let Some((bci, next)) = declared.next_if(|(bci, _)| *bci == instruction.bci) {
                if is_reached {
                    self.check_jump(&map, *bci, &frame, &frame.stack)?;
                }
                frame.clone_from(next);
            } else {
                require!(is_reached, "Expecting a stack map frame");
            }
            require!(!matches!(instruction.op, Op::Jsr(_) | Op::Ret(_)), "A stack map cannot describe a subroutine");

            self.check_handlers(&map, &frame)?;
            self.step(&mut frame, instruction)?;
            // A constructor can throw when it has initialized its object.
            if let Op::Invoke(InvokeKind::Special, _) = instruction.op {
                self.check_handlers(&map, &frame)?;
            }
            instruction.op.for_each_target(|target| targets.push(target));
            targets.drain(..).try_for_each(|target| self.check_jump(&map, target, &frame, &frame.stack))?;
            is_reached = instruction.op.falls_through();
        }
        Ok(())
    }

    fn check_handlers(&mut self, map: &StackMap<'a>, frame: &Frame<'a>) -> Checked<'a, H> {
        let bci = self.bci;
        let mut covering = self.code.handlers.iter().filter(|handler| handler.covers(bci));
        covering.try_for_each(|handler| self.check_jump(map, handler.handler, frame, &[self.caught_type(handler)]))
    }

    /// Checks that the locals of `frame`, with `stack`, fit the frame that is declared for `target`.
    fn check_jump(&mut self, map: &StackMap<'a>, target: Bci, frame: &Frame<'a>, stack: &[Type<'a>]) -> Checked<'a, H> {
        let Ok(index) = map.binary_search_by_key(&target, |(bci, _)| *bci) else {
            reject!("Expecting a stack map frame at branch target {target}");
        };
        let declared = &map[index].1;
        let (depth, wanted) = (stack.len(), declared.stack.len());
        require!(depth == wanted, "The stack map frame at {target} has {wanted} stack slots, not {depth}");
        require!(
            declared.is_this_uninitialized || !frame.is_this_uninitialized,
            "The stack map frame at {target} loses the uninitialized this"
        );
        let locals = declared.locals.iter().enumerate().map(|(index, to)| ("local", index, frame.local(index), *to));
        let stack = declared.stack.iter().enumerate().map(|(index, to)| ("stack slot", index, stack[index], *to));
        for (place, index, from, to) in locals.chain(stack) {
            require!(
                self.is_assignable(from, to)?,
                "The stack map frame at {target} has {to} in {place} {index}, not {from}"
            );
        }
        Ok(())
    }

    fn read_stack_map(&mut self, starts: &Starts) -> Checked<'a, H, Vec<(Bci, Frame<'a>)>> {
        let r = &mut Reader::new(self.code.stack_map());
        let mut map = Vec::new();
        if r.rest.is_empty() {
            return Ok(map);
        }
        let mut frame = self.entry_frame();
        for _ in 0..r.u16()? {
            let delta = self.read_frame(r, starts, &mut frame)?;
            self.bci = Bci(map.last().map_or(delta, |(previous, _)| delta.saturating_add(previous.0 + 1)));
            require!(starts.contains(self.bci), "A stack map frame is not at an instruction");
            let fits =
                frame.locals.len() <= self.code.max_locals.into() && frame.stack.len() <= self.code.max_stack.into();
            require!(fits, "A stack map frame exceeds max_locals or max_stack");
            frame.is_this_uninitialized = frame.locals.contains(&Type::UninitializedThis);
            map.push((self.bci, frame.clone()));
        }
        require!(r.rest.is_empty(), "Extra bytes at the end of the StackMapTable");
        Ok(map)
    }

    /// Turns the previous frame into the next, and returns the distance between them (JVMS 4.7.4).
    fn read_frame(&self, r: &mut Reader, starts: &Starts, frame: &mut Frame<'a>) -> Checked<'a, H, u16> {
        let read_types = |r: &mut Reader, count: u16, slots: &mut Vec<Type<'a>>| {
            (0..count).try_for_each(|_| self.read_type(r, starts).map(|value| slots.extend(value.slots())))
        };
        let form = u16::from(r.u8()?);
        let delta = if form < 128 { form % 64 } else { r.u16()? };
        frame.stack.clear();
        match form {
            0..=63 => {}
            64..=127 | 247 => read_types(r, 1, &mut frame.stack)?,
            248..=250 => {
                for _ in form..251 {
                    frame.locals.pop_if(|last| *last == Type::SecondHalf);
                    require!(frame.locals.pop().is_some(), "A stack map frame removes more locals than there are");
                }
            }
            251..=254 => read_types(r, form - 251, &mut frame.locals)?,
            255 => {
                frame.locals.clear();
                for slots in [&mut frame.locals, &mut frame.stack] {
                    let count = r.u16()?;
                    read_types(r, count, slots)?;
                }
            }
            _ => reject!("Reserved stack map frame type {form}"),
        }
        Ok(delta)
    }

    fn read_type(&self, r: &mut Reader, starts: &Starts) -> Checked<'a, H, Type<'a>> {
        use Type::*;
        Ok(match r.u8()? {
            plain @ 0..=6 => [Top, Int, Float, Double, Long, Null, UninitializedThis][usize::from(plain)],
            7 => {
                let class = r.index()?;
                require!(self.class.pool.has_tag(class, &[tag::CLASS]), "Bad class index {class} in the StackMapTable");
                self.class_at(class)
            }
            8 => {
                let bci = r.bci()?;
                let is_new = starts.contains(bci) && matches!(self.code.decode(bci).op, Op::New(_));
                require!(is_new, "The StackMapTable expects a new instruction at {bci}");
                Uninitialized(bci)
            }
            unknown => reject!("Unknown type {unknown} in the StackMapTable"),
        })
    }
}
