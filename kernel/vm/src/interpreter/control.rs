//! Templates for branches, switches and `athrow`. They count which way they go, for the compiler.

use super::{
    Interpreted,
    cells::*,
    generator::{Generator, frame, top, word},
};
use crate::{
    prelude::*,
    stack::InterpretedFrame,
    stubs::{RuntimeCall, thread_field},
};
use hotplate_asm::prelude::*;
use hotplate_classfile::Condition;
use hotplate_code::RelocationKind;

impl Generator<'_> {
    /// Compares two operands, or one with zero. Ints and references are both 32 bits.
    pub fn branch(&mut self, condition: Condition, operands: usize) {
        let not_taken = self.label();
        self.mov(D, rax, top(operands - 1));
        if operands == 2 {
            self.cmp(D, rax, top(0))
        } else {
            self.cmp(D, rax, 0)
        }
        self.drop_slots(operands as i32);
        let holds = match condition {
            Condition::Eq => Cond::E,
            Condition::Ne => Cond::Ne,
            Condition::Lt => Cond::L,
            Condition::Ge => Cond::Ge,
            Condition::Gt => Cond::G,
            Condition::Le => Cond::Le,
        };
        self.jump_if(holds.negate(), not_taken);
        self.take_branch();
        self.bind(not_taken);
        self.add(D, word(NOT_TAKEN), 1);
    }

    pub fn take_branch(&mut self) {
        self.add(D, word(TAKEN), 1);
        self.go_to(word(TARGET));
    }

    fn go_to(&mut self, target: Mem) {
        let back_edge = self.shared.back_edge;
        self.mov(D, rax, target);
        self.cmp(D, rax, r13);
        self.mov(D, r13, rax);
        self.jump_to_if(Cond::Be, back_edge.get());
        self.next(0);
    }

    /// At a loop's header: polls, counts, and perhaps replaces the frame with a compiled one.
    pub fn back_edge(&mut self) {
        let (hot, go_on) = (self.label(), self.label());
        self.save_state();
        self.poll(RelocationKind::Poll);
        self.mov(D, rbx, frame(InterpretedFrame::METHOD));
        self.sub(D, mem(rbx, Interpreted::BACK_EDGES_LEFT), 1);
        self.jump_if(Cond::S, hot);
        self.bind(go_on);
        self.next(0);

        self.bind(hot);
        self.call_vm(RuntimeCall::HotLoop);
        self.test(D, rax, rax);
        self.jump_if(Cond::E, go_on);
        self.mov(Q, rsi, thread_field(Thread::STUB_ARGUMENTS));
        self.leave();
        self.jump_indirect(rax);
    }

    pub fn jsr(&mut self, length: u16) {
        self.lea(D, rax, mem(r13, i32::from(length) * CELL_SIZE));
        self.push(rax);
        self.take_branch();
    }

    pub fn ret_from_subroutine(&mut self) {
        let return_cell = self.local();
        self.go_to(return_cell);
    }

    pub fn switch(&mut self, is_table: bool) {
        let (key, case, count) = (rax, rcx, rdx);
        self.pop(key);
        self.mov(D, count, word(CASE_COUNT));
        if is_table {
            self.sub(D, key, word(LOW_KEY));
            self.mov(D, case, count);
            self.cmp(D, key, count);
            self.cmov(Cond::B, D, case, key);
        } else {
            self.search_cases(key, case, count);
        }
        let of_case = self.case_words(case);
        self.add(D, of_case(CASE_TAKEN), 1);
        self.go_to(of_case(CASE_TARGET));
    }

    /// Clobbers `rbx`.
    fn case_words(&mut self, case: Reg) -> impl Fn(Word) -> Mem + use<> {
        self.imul_imm(D, rbx, case, 4 * CASE_WORDS as i32);
        |word| indexed(r13, rbx, 1, 4 * word.0 as i32)
    }

    /// A binary search, which ends with `case` at `count` if no key matches.
    fn search_cases(&mut self, key: Reg, case: Reg, count: Reg) {
        let (low, high, found) = (rsi, rdi, self.label());
        self.xor(D, low, low);
        self.mov(D, high, count);
        let step = self.here();
        self.mov(D, case, count);
        self.cmp(D, low, high);
        self.jump_if(Cond::Ae, found);
        self.lea(D, case, indexed(low, high, 1, 0));
        self.shr(D, case, 1);
        let of_case = self.case_words(case);
        self.cmp(D, key, of_case(CASE_KEY));
        self.jump_if(Cond::E, found);
        self.lea(D, rbx, mem(case, 1));
        self.cmov(Cond::L, D, high, case);
        self.cmov(Cond::G, D, low, rbx);
        self.jump(step);
        self.bind(found);
    }

    pub fn throw(&mut self) {
        let rethrow = self.stubs.rethrow;
        self.mov(D, rax, top(0));
        self.load_class(rcx, rax);
        self.save_state();
        self.call_to(rethrow.get());
        self.int3();
    }
}
