//! Templates for the caller's side of an invoke.

use super::{
    cells::*,
    generator::{Generator, frame, word},
    quicken::Call,
};
use crate::{
    stack::InterpretedFrame,
    stubs::{Convention, Emit},
};
use hotplate_asm::prelude::*;

impl Generator<'_> {
    pub fn invoke(&mut self, call: Call) {
        let (above_arguments, receiver, class) = (rdi, rsi, rax);
        self.mov(D, above_arguments, word(ARGUMENT_BYTES));
        self.add(Q, above_arguments, rsp);
        if matches!(call, Call::Special | Call::Virtual | Call::Interface) {
            self.mov(D, receiver, mem(above_arguments, -8));
            self.load_class(class, receiver);
        }
        if matches!(call, Call::Virtual | Call::Interface) {
            self.profile_class(class);
        }
        if call == Call::WithAppendix {
            self.mov(D, rcx, word(APPENDIX));
            self.mov(D, rcx, mem(rcx, 0));
            self.push(rcx);
        }
        self.comment("the arguments are the callee's from here on");
        self.mov(Q, frame(InterpretedFrame::CELL), r13);
        self.mov(Q, frame(InterpretedFrame::STACK_TOP), above_arguments);
        self.mov(D, rcx, word(RETURN_POINT));
        self.push(rcx);
        match call {
            Call::Interface => {
                let miss = self.stubs.inline_cache_miss[Convention::Interpreted as usize];
                self.look_up_interface(word(CALLEE).into(), miss);
            }
            Call::Virtual => {
                self.mov(D, rbx, word(CALLEE));
                self.mov(D, rbx, indexed(class, rbx, 1, 0));
            }
            _ => self.mov(D, rbx, word(CALLEE)),
        }
        self.jump_indirect(Convention::Interpreted.entry());
    }

    /// Takes the frame up again, pushes a result from `rax`, and goes on `length` bytes of bytecode further.
    pub fn return_point(&mut self, length: u16, result_slots: usize) {
        self.mov(Q, rsp, frame(InterpretedFrame::STACK_TOP));
        self.mov(Q, r13, frame(InterpretedFrame::CELL));
        self.push_value(result_slots, rax);
        self.next(length);
    }
}
