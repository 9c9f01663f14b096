//! Instruction sequences that the stubs and the interpreter share.

use super::{Code, RuntimeCall};
use crate::{
    prelude::*,
    stack::{Anchor, SavedRegisters},
};
use core::mem::offset_of;
use hotplate_asm::prelude::*;
use hotplate_code::CodeAddr;
use hotplate_heap::{CARD_DIRTY, CARD_SHIFT};
use hotplate_platform::layout::CARD_TABLE;

/// Whether a stub keeps the registers across its call of Rust, where the collector and deoptimization see them.
#[derive(Clone, Copy, PartialEq)]
pub enum Saving {
    Nothing,
    AllRegisters,
}

pub fn thread_field(offset: i32) -> Mem {
    mem(r15, offset)
}

const SAVED: i32 = -(size_of::<SavedRegisters>() as i32);

fn saved_general() -> impl Iterator<Item = (Reg, Mem)> {
    let registers = (0..16).map(Reg::from_number).filter(|register| ![rsp, rbp, r15].contains(register));
    registers.map(|register| (register, Assembler::saved(register)))
}

fn saved_xmm() -> impl Iterator<Item = (Xmm, Mem)> {
    (0..16).map(|n| (Xmm::from_number(n), mem(rbp, SAVED + offset_of!(SavedRegisters, xmm) as i32 + 8 * i32::from(n))))
}

pub trait Emit {
    /// Where `enter_stub` has saved a register.
    fn saved(register: Reg) -> Mem;
    /// With a return address on the stack: builds a stub's frame, and makes it the thread's anchor.
    fn enter_stub(&mut self, saving: Saving);
    /// Takes its arguments in `rsi` and `rdx`. Afterwards ZF is clear if it threw, and `rsp` is lost.
    fn call_rust(&mut self, code: &Code, call: RuntimeCall);
    /// Leaves the flags alone, and the return address on the stack.
    fn leave_stub(&mut self, saving: Saving);
    /// Goes on where [`Thread::resume_at`] has said, with `rax` as it is.
    fn resume_as_told(&mut self);
    /// With the class in `eax`, puts the method in `ebx`. On a miss, jumps with the selector in `eax`.
    fn look_up_interface(&mut self, selector: Operand, miss: CodeAddr);
    /// `left %= right`, which only the x87 unit has. Clobbers `rax`.
    fn float_remainder(&mut self, precision: Precision, left: Mem, right: Mem);
    /// Dirties the card of the slot whose address is in `slot`, and clobbers that.
    fn dirty_card(&mut self, slot: Reg);
}

impl Emit for Assembler {
    fn saved(register: Reg) -> Mem {
        mem(rbp, SAVED + 8 * i32::from(register.number()))
    }

    fn enter_stub(&mut self, saving: Saving) {
        self.push(rbp);
        self.mov(Q, rbp, rsp);
        if saving == Saving::Nothing {
            self.mov(Q, thread_field(Thread::ANCHOR), rbp);
            return self.frame_complete(0);
        }
        self.add(Q, rsp, SAVED);
        saved_general().for_each(|(register, slot)| self.mov(Q, slot, register));
        saved_xmm().for_each(|(register, slot)| self.fmov(Double, slot, register));
        self.lea(Q, rdi, mem(rbp, Anchor::HAS_REGISTERS));
        self.mov(Q, thread_field(Thread::ANCHOR), rdi);
        self.frame_complete(-SAVED as u32);
    }

    fn call_rust(&mut self, code: &Code, call: RuntimeCall) {
        self.and(Q, rsp, -16);
        self.mov(Q, rdi, r15);
        self.call_indirect(absolute(code.runtime_call(call)));
        code.mechanism().emit_return_to_java(self);
        self.test(D, rdx, rdx);
    }

    fn leave_stub(&mut self, saving: Saving) {
        if saving == Saving::AllRegisters {
            saved_general().for_each(|(register, slot)| self.mov(Q, register, slot));
            saved_xmm().for_each(|(register, slot)| self.fmov(Double, register, slot));
        }
        self.leave();
    }

    fn resume_as_told(&mut self) {
        let told = thread_field(Thread::STUB_ARGUMENTS);
        self.mov(Q, rbp, told.offset(8));
        self.mov(Q, rsp, told.offset(16));
        self.jump_indirect(told);
    }

    fn look_up_interface(&mut self, selector: Operand, miss: CodeAddr) {
        self.mov(D, r10, mem(rax, Class::ITABLE));
        self.mov(D, rax, selector);
        self.mov(D, rbx, mem(r10, 0));
        self.and(D, rbx, rax);
        self.mov(Q, rbx, indexed(r10, rbx, 1, 8));
        self.cmp(D, rbx, rax);
        self.jump_to_if(Cond::Ne, miss.get());
        self.shr(Q, rbx, 32);
    }

    fn float_remainder(&mut self, precision: Precision, left: Mem, right: Mem) {
        const INCOMPLETE: i32 = 1 << 10;
        self.fld(precision, right);
        self.fld(precision, left);
        let step = self.here();
        self.fprem();
        self.fnstsw_ax();
        self.test(D, rax, INCOMPLETE);
        self.jump_if(Cond::Ne, step);
        self.fstp(precision, left);
        self.fpop();
    }

    fn dirty_card(&mut self, slot: Reg) {
        self.shr(Q, slot, CARD_SHIFT as i32);
        self.mov(B, mem(slot, CARD_TABLE.start as i32), i32::from(CARD_DIRTY));
    }
}
