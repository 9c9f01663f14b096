//! Loads, stores, atomics and the card mark.

use super::{Emitter, precision};
use crate::ir::{Access, Atomic};
use crate::regalloc::Instruction;
use hotplate_asm::prelude::*;
use hotplate_classfile::JavaType;
use hotplate_heap::{ARRAY_BASE, CARD_DIRTY, CARD_SHIFT};
use hotplate_platform::layout::CARD_TABLE;

impl Instruction {
    pub(super) fn address(&self, access: Access) -> Mem {
        match access.scale {
            Some(scale) => indexed(self.input(0), self.input(1), 1 << scale, access.offset),
            None => mem(self.input(0), access.offset),
        }
    }
}

fn width(ty: JavaType) -> Size {
    [B, W, D, Q][ty.size().ilog2() as usize]
}

impl<'a> Emitter<'a> {
    pub(super) fn load(&mut self, run: &'a Instruction, access: Access) {
        let address = run.address(access);
        self.may_fault(run);
        match access.ty {
            JavaType::Boolean | JavaType::Char => self.asm.movzx(D, run.register(), width(access.ty), address),
            JavaType::Byte | JavaType::Short => self.asm.movsx(D, run.register(), width(access.ty), address),
            JavaType::Float | JavaType::Double => self.asm.fmov(precision(access.ty.into()), run.xmm(), address),
            _ => self.asm.mov(width(access.ty), run.register(), address),
        }
    }

    /// A word at a time. The last one may hold padding, which is still part of the array.
    pub(super) fn mismatch(&mut self, run: &Instruction) {
        let (index, count, done, differs) =
            (run.register(), self.operand(run.operands[2]), self.asm.label(), self.asm.label());
        self.asm.mov(D, index, 0);
        self.asm.cmp(D, index, count);
        self.asm.jump_if(Cond::Ae, done);
        let next = self.asm.here();
        self.asm.mov(Q, rax, indexed(run.input(0), index, 1, ARRAY_BASE as i32));
        self.asm.xor(Q, rax, indexed(run.input(1), index, 1, ARRAY_BASE as i32));
        self.asm.jump_if(Cond::Ne, differs);
        self.asm.add(D, index, 8);
        self.asm.cmp(D, index, count);
        self.asm.jump_if(Cond::B, next);
        self.asm.jump(done);
        self.asm.bind(differs);
        self.asm.bsf(Q, rax, rax);
        self.asm.shr(D, rax, 3);
        self.asm.add(D, index, rax);
        self.asm.bind(done);
    }

    pub(super) fn store(&mut self, run: &'a Instruction, access: Access) {
        let (address, width) = (run.address(access), width(access.ty));
        self.may_fault(run);
        match (self.operand(run.operands[access.address_inputs()]), width) {
            (value @ Operand::Xmm(_), _) => self.asm.fmov(precision(access.ty.into()), address, value),
            (Operand::Imm(value), B) => self.asm.mov(B, address, i32::from(value as i8)),
            (Operand::Imm(value), W) => self.asm.mov(W, address, i32::from(value as i16)),
            (value, _) => self.asm.mov(width, address, value),
        }
    }

    pub(super) fn mark_card(&mut self, run: &Instruction, access: Access) {
        self.asm.lea(D, rax, run.address(access));
        self.asm.shr(D, rax, CARD_SHIFT as i32);
        self.asm.mov(B, mem(rax, CARD_TABLE.start as i32), i32::from(CARD_DIRTY));
    }

    pub(super) fn atomic(&mut self, run: &Instruction, op: Atomic, access: Access) {
        let (address, width) = (run.address(access), width(access.ty));
        self.copy_to(rax.into(), run.operands[2]);
        match op {
            Atomic::CompareExchange => self.asm.lock_cmpxchg(width, address, run.input(3)),
            Atomic::Exchange => self.asm.xchg(width, address, rax),
            Atomic::Add => self.asm.lock_xadd(width, address, rax),
        }
        self.take_result(run);
    }
}
