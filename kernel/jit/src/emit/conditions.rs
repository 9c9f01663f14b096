//! Tests, and the guards, branches and selects that use them. Each test leaves its outcome in the flags.
//!
//! An emulator works the flags out cheaply only for the jump that directly follows their instruction, and for a signed
//! condition only if that was a `cmp`. Anything else costs it a call.

use super::{Deferred, Emitter, precision, size, xmm};
use crate::ir::{self, Ty};
use crate::regalloc::Instruction;
use crate::{ClassId, Stub};
use hotplate_asm::prelude::*;

impl<'a> Emitter<'a> {
    pub(super) fn guard(&mut self, run: &'a Instruction, cond: ir::Cond) {
        if cond == ir::Cond::Ne && self.graph.is_null(self.graph[run.node].inputs[1]) {
            self.may_fault(run);
            self.asm.test(D, rax, mem(run.input(0), 0));
            return;
        }
        let trap = self.asm.label();
        self.jump_if(run, cond.negated(), trap);
        self.deferred.push((Deferred::Trap(trap), run));
    }

    pub(super) fn branch(&mut self, run: &'a Instruction, cond: ir::Cond) {
        let block = self.graph[run.node].block;
        let succs = &self.graph[block].succs;
        let prefers_second = self.graph.edge_probability(block, 1) > self.graph.edge_probability(block, 0);
        let (cond, taken, other) = match self.is_next(succs[0]) || prefers_second && !self.is_next(succs[1]) {
            true => (cond.negated(), succs[1], succs[0]),
            false => (cond, succs[0], succs[1]),
        };
        let taken = self.label(taken);
        self.jump_if(run, cond, taken);
        self.jump(other);
    }

    fn jump_if(&mut self, run: &'a Instruction, cond: ir::Cond, target: Label) {
        if !cond.is_subtype_test() {
            let flags = self.test(run, cond);
            return self.asm.jump_if(flags, target);
        }
        let flags = if cond == ir::Cond::Subtype { Cond::E } else { Cond::Ne };
        if self.compare_supertype(run) {
            return self.asm.jump_if(flags, target);
        }
        let (entry, resume) = (self.asm.label(), self.asm.label());
        if cond == ir::Cond::Subtype {
            self.asm.jump_if(Cond::E, target);
            self.asm.test(D, rax, rax);
        }
        self.asm.jump_if(Cond::Ne, entry);
        self.asm.bind(resume);
        self.deferred.push((Deferred::Search { entry, flags, target, resume }, run));
    }

    pub(super) fn select(&mut self, run: &Instruction, cond: ir::Cond) {
        let (size, result) = (size(self.graph[run.node].ty), run.register());
        let (mut flags, mut chosen, mut otherwise) =
            (self.test(run, cond), self.operand(run.operands[2]), self.operand(run.operands[3]));
        if chosen == result.into() || matches!(chosen, Operand::Imm(_)) && otherwise != result.into() {
            (flags, chosen, otherwise) = (flags.negate(), otherwise, chosen);
        }
        if let (Operand::Imm(1), Operand::Imm(0)) | (Operand::Imm(0), Operand::Imm(1)) = (chosen, otherwise) {
            self.asm.set(if chosen == Operand::Imm(1) { flags } else { flags.negate() }, rax);
            self.asm.movzx(D, result, B, rax);
            return;
        }
        if matches!(chosen, Operand::Imm(_)) {
            self.asm.mov(size, rax, chosen);
            chosen = rax.into();
        }
        self.mov(size, result, otherwise);
        self.asm.cmov(flags, size, result, chosen);
    }

    /// Returns the state of the flags in which the test holds.
    fn test(&mut self, run: &Instruction, cond: ir::Cond) -> Cond {
        use ir::Cond::*;
        let ty = self.input_type(run, 0);
        match cond {
            FloatNe | FloatNotLt | FloatNotLe | NotSubtype => self.test(run, cond.negated()).negate(),
            FloatEq | FloatLt | FloatLe => self.compare_floats(run, cond, ty),
            Subtype => self.test_subtype(run),
            _ => {
                match self.operand(run.operands[1]) {
                    Operand::Imm(0) if matches!(cond, Eq | Ne) => self.asm.test(size(ty), run.input(0), run.input(0)),
                    right => self.asm.cmp(size(ty), run.input(0), right),
                }
                INTEGER_FLAGS[cond as usize]
            }
        }
    }

    fn compare_floats(&mut self, run: &Instruction, cond: ir::Cond, ty: Ty) -> Cond {
        // With the operands exchanged, the flags for a NaN read as "below".
        self.asm.fcompare(precision(ty), xmm(run.operands[1]), xmm(run.operands[0]));
        match cond {
            ir::Cond::FloatLt => Cond::A,
            ir::Cond::FloatLe => Cond::Ae,
            _ => {
                const ZERO: i32 = 0x4000;
                const PARITY: i32 = 0x400;
                self.asm.lahf();
                self.asm.and(D, rax, ZERO | PARITY);
                self.asm.cmp(D, rax, ZERO);
                Cond::E
            }
        }
    }

    fn test_subtype(&mut self, run: &Instruction) -> Cond {
        if !self.compare_supertype(run) {
            let done = self.asm.label();
            self.asm.jump_if(Cond::E, done);
            self.search_supertypes(run);
            self.asm.bind(done);
        }
        Cond::E
    }

    /// Compares the word in which the supertype would be. Returns whether that decides; if not, the word is in `eax`.
    fn compare_supertype(&mut self, run: &Instruction) -> bool {
        let (sub, sup) = (run.input(0), self.operand(run.operands[1]));
        if let Operand::Imm(class) = sup {
            let info = self.graph.vm.class(ClassId(class as u32));
            if !info.is_secondary {
                self.asm.cmp(D, mem(sub, info.check_offset), sup);
                return true;
            }
            self.asm.mov(D, rax, mem(sub, info.check_offset));
        } else {
            self.asm.mov(D, rax, mem(run.input(1), self.layout.class_check_offset));
            self.asm.mov(D, rax, indexed(sub, rax, 1, 0));
        }
        self.asm.cmp(D, rax, sup);
        false
    }

    /// Sets ZF for a subtype. If the word in `eax` is zero there is nothing to search for.
    pub(super) fn search_supertypes(&mut self, run: &Instruction) {
        let done = self.asm.label();
        self.asm.cmp(D, rax, 1);
        self.asm.jump_if(Cond::B, done);
        self.asm.push(run.input(0));
        self.asm.push(self.operand(run.operands[1]));
        self.call_stub(Stub::SubtypeCheck);
        self.asm.bind(done);
    }
}

/// In the order of [`ir::Cond`].
const INTEGER_FLAGS: [Cond; 10] =
    [Cond::E, Cond::Ne, Cond::L, Cond::Ge, Cond::G, Cond::Le, Cond::B, Cond::Ae, Cond::A, Cond::Be];
