//! Walks a stack that an interrupt has caught at any instruction.
//!
//! Unlike [`crate::stack`] it believes nothing. It reads only mapped words between the stack pointer and the top of
//! the stack, moves only upwards, and ends at the first return address that is not in generated code. It takes no
//! lock, does not allocate, and follows no pointer out of the stack: [`super::names`] checks those later.

use crate::{
    compiled::CompiledMethod,
    prelude::*,
    stack::{Anchor, CompiledFrame, InterpretedFrame},
};
use core::{cell::Cell, iter, ops::Range};
use hotplate_code::CodeAddr;
use hotplate_platform::{
    Interrupted,
    layout::{CODE, PAGE},
};

const WORD: usize = size_of::<usize>();
const _: () = assert!(InterpretedFrame::METHOD == CompiledFrame::ORIGINAL_PC);

#[derive(Clone, Copy, Default)]
pub struct RawFrame {
    pub pc: CodeAddr,
    /// The word below `rbp`: an interpreted frame's method, or the original PC of a diverted compiled frame.
    pub first_slot: u32,
}

/// Where a frame is. One that is not built yet, or is already taken down, has no `fp`.
#[derive(Clone, Copy)]
struct Position {
    pc: CodeAddr,
    fp: Option<usize>,
}

struct Stack<'a> {
    interrupted: &'a Interrupted,
    live: Range<usize>,
    /// The page that was last found to be mapped.
    mapped_page: Cell<usize>,
}

/// The frames of generated code, innermost first.
pub fn frames<'a>(thread: &Thread, interrupted: &'a Interrupted) -> impl Iterator<Item = RawFrame> + use<'a> {
    let live = interrupted.sp.max(thread.stack.start)..thread.stack.end;
    let stack = Stack { interrupted, live, mapped_page: Cell::new(0) };
    let mut next = match generated(interrupted.pc) {
        // The poll's address is not on the stack yet. An emulator delivers each interrupt that the fault held up here.
        Some(pc) if pc == vm().stubs.loop_poll.after_fault => {
            generated(thread.fault_pc.get()).map(|pc| Position { pc, fp: Some(interrupted.fp) })
        }
        Some(pc) => Some(Position { pc, fp: stack.frameless_return(pc).is_none().then_some(interrupted.fp) }),
        None => stack.linked_from(thread.anchor.get().link() as usize),
    };
    iter::from_fn(move || {
        let position = next?;
        next = stack.caller(position);
        let first_slot = position.fp.and_then(|fp| stack.slot(fp, InterpretedFrame::METHOD));
        Some(RawFrame { pc: position.pc, first_slot: first_slot.unwrap_or(0) as u32 })
    })
}

fn generated(pc: usize) -> Option<CodeAddr> {
    CodeAddr::from_pc(pc).filter(|_| CODE.contains(&pc))
}

impl Stack<'_> {
    fn read(&self, address: usize) -> Option<usize> {
        if !self.live.contains(&address) || !address.is_multiple_of(WORD) {
            return None;
        }
        if address / PAGE != self.mapped_page.get() && !(self.interrupted.is_mapped)(address) {
            return None;
        }
        self.mapped_page.set(address / PAGE);
        // SAFETY: the word is aligned, mapped, and in the stack of the thread that this handler has interrupted.
        Some(unsafe { (address as *const usize).read_volatile() })
    }

    fn slot(&self, fp: usize, offset: i32) -> Option<usize> {
        self.read(fp.wrapping_add_signed(offset as isize))
    }

    fn linked_from(&self, link: usize) -> Option<Position> {
        let fp = self.read(link).filter(|&fp| fp > link)?;
        Some(Position { pc: generated(self.read(link + WORD)?)?, fp: Some(fp) })
    }

    fn caller(&self, position: Position) -> Option<Position> {
        let Some(fp) = position.fp else {
            return Some(Position { pc: self.frameless_return(position.pc)?, fp: Some(self.interrupted.fp) });
        };
        if position.pc != vm().stubs.call_stub_return {
            return self.linked_from(fp);
        }
        let link = self.slot(fp, Anchor::SAVED_AT)? & !(Anchor::HAS_REGISTERS as usize);
        self.linked_from(link).filter(|_| link > fp)
    }

    /// The return address of the interrupted code, if `rbp` belongs to its caller.
    fn frameless_return(&self, pc: CodeAddr) -> Option<CodeAddr> {
        let &Interrupted { sp, fp, .. } = self.interrupted;
        // The top of an interpreter's stack is any Java value, so its prologue counts towards its caller.
        let blob = vm().code.cache.find(pc).filter(|_| !vm().interpreter.contains(pc))?;
        // A stub does not say where it has a frame, and is judged by the top of the stack alone.
        let has_frame = CompiledMethod::containing(pc)
            .is_some_and(|code| blob.is_frame_complete_at(pc) && !code.has_left_frame_at(pc));
        if has_frame || fp == sp {
            return None;
        }
        let top = self.read(sp)?;
        let has_pushed_fp = top == fp;
        generated(if has_pushed_fp { self.read(sp + WORD)? } else { top })
    }
}
