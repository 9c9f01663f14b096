//! Arithmetic and conversions. The result may share its register with any input.

use super::{Emitter, precision, size, xmm};
use crate::ir::{Binary, Ty, Unary};
use crate::regalloc::Instruction;
use hotplate_asm::prelude::*;
use hotplate_classfile::JavaType;

impl<'a> Emitter<'a> {
    pub(super) fn integer_binary(&mut self, run: &'a Instruction, op: Binary) {
        let (size, result) = (size(self.graph[run.node].ty), run.register());
        let (mut left, mut right) = (self.operand(run.operands[0]), self.operand(run.operands[1]));
        if op.is_commutative() && op != Binary::MulHigh && right == result.into() {
            (left, right) = (right, left);
        }
        match (op, left, right) {
            (Binary::Div | Binary::Rem, ..) => self.divide(run, op, size),
            (Binary::MulHigh, ..) => {
                self.asm.mov(Q, rax, left);
                self.asm.imul_wide(Q, right);
                self.mov(Q, result, rdx.into());
            }
            (Binary::Add, Operand::Reg(base), Operand::Imm(offset)) => self.asm.lea(size, result, mem(base, offset)),
            (Binary::Add, Operand::Reg(a), Operand::Reg(b)) => self.asm.lea(size, result, indexed(a, b, 1, 0)),
            // These forms leave the flags alone, which saves an emulator work.
            (Binary::Shl, Operand::Reg(value), Operand::Imm(count @ 1..=3)) => {
                self.asm.lea(size, result, scaled(value, 1 << count, 0))
            }
            (Binary::Mul, Operand::Reg(value), Operand::Imm(factor @ (3 | 5 | 9))) => {
                self.asm.lea(size, result, indexed(value, value, factor as u8 - 1, 0))
            }
            (Binary::And, Operand::Reg(value), Operand::Imm(0xff)) => self.asm.movzx(D, result, B, value),
            (Binary::And, Operand::Reg(value), Operand::Imm(0xffff)) => self.asm.movzx(D, result, W, value),
            (Binary::RotateLeft, Operand::Reg(value), Operand::Imm(count)) if self.features.bmi => {
                self.asm.rorx(size, result, value, size.bytes() * 8 - count as u8)
            }
            (Binary::Mul, Operand::Reg(_), Operand::Imm(factor)) => self.asm.imul_imm(size, result, left, factor),
            (Binary::Shl | Binary::Shr | Binary::Ushr, _, Operand::Reg(count)) => self.shift(run, op, size, count),
            _ => {
                let target = if right == result.into() && left != right { rax } else { result };
                self.mov(size, target, left);
                self.operate(op, size, target, right);
                self.mov(size, result, target.into());
            }
        }
    }

    pub(super) fn mov(&mut self, size: Size, to: Reg, from: Operand) {
        if from != to.into() {
            self.asm.mov(size, to, from);
        }
    }

    fn operate(&mut self, op: Binary, size: Size, target: Reg, right: Operand) {
        match op {
            Binary::Add => self.asm.add(size, target, right),
            Binary::Sub => self.asm.sub(size, target, right),
            Binary::Mul => self.asm.imul(size, target, right),
            Binary::And => self.asm.and(size, target, right),
            Binary::Or => self.asm.or(size, target, right),
            Binary::Xor => self.asm.xor(size, target, right),
            Binary::Shl => self.asm.shl(size, target, right),
            Binary::Shr => self.asm.sar(size, target, right),
            Binary::Ushr => self.asm.shr(size, target, right),
            Binary::RotateLeft => self.asm.rol(size, target, right),
            Binary::Div | Binary::Rem | Binary::MulHigh => unreachable!("{op:?} has no two-address form"),
        }
    }

    fn shift(&mut self, run: &Instruction, op: Binary, size: Size, count: Reg) {
        let (result, mut value) = (run.register(), self.operand(run.operands[0]));
        if !self.features.bmi || matches!(value, Operand::Imm(_)) {
            self.asm.mov(size, rax, value);
            value = rax.into();
        }
        match op {
            _ if !self.features.bmi => {
                self.asm.mov(D, rcx, count);
                self.operate(op, size, rax, rcx.into());
                self.asm.mov(size, result, rax);
            }
            Binary::Shl => self.asm.shlx(size, result, value, count),
            Binary::Shr => self.asm.sarx(size, result, value, count),
            _ => self.asm.shrx(size, result, value, count),
        }
    }

    /// `idiv` faults on the least integer over -1, so that divisor takes a path of its own.
    fn divide(&mut self, run: &'a Instruction, op: Binary, size: Size) {
        let may_be_minus_one = size == Q || self.graph.range(self.graph[run.node].inputs[1]).low < 0;
        let slow_path = may_be_minus_one.then(|| self.defer_slow_path(run));
        self.asm.mov(size, rax, self.operand(run.operands[0]));
        if let Some((by_minus_one, _)) = slow_path {
            self.asm.cmp(size, run.input(1), -1);
            self.asm.jump_if(Cond::E, by_minus_one);
        }
        self.asm.sign_extend_rax(size);
        self.may_fault(run);
        self.asm.idiv(size, run.input(1));
        self.mov(size, run.register(), if op == Binary::Div { rax } else { rdx }.into());
        slow_path.into_iter().for_each(|(_, done)| self.asm.bind(done));
    }

    pub(super) fn divide_by_minus_one(&mut self, run: &Instruction, op: Binary) {
        let factor = if op == Binary::Div { -1 } else { 0 };
        self.asm.imul_imm(size(self.graph[run.node].ty), run.register(), rax, factor);
    }

    pub(super) fn float_binary(&mut self, run: &Instruction, op: Binary) {
        let (precision, result) = (precision(self.graph[run.node].ty), run.xmm());
        let (mut left, mut right) = (run.operands[0], run.operands[1]);
        if op.is_commutative() && right == run.result_place() {
            (left, right) = (right, left);
        }
        let mut operand = self.operand(right);
        if right == run.result_place() && left != right {
            self.asm.fmov(precision, xmm15, operand);
            operand = xmm15.into();
        }
        self.copy(run.result_place(), left);
        match op {
            Binary::Add => self.asm.fadd(precision, result, operand),
            Binary::Sub => self.asm.fsub(precision, result, operand),
            Binary::Mul => self.asm.fmul(precision, result, operand),
            Binary::Div => self.asm.fdiv(precision, result, operand),
            _ => unreachable!("floats have no {op:?}"),
        }
    }

    pub(super) fn fused_multiply_add(&mut self, run: &Instruction) {
        let precision = precision(self.graph[run.node].ty);
        self.asm.fmov(precision, xmm15, xmm(run.operands[2]));
        self.asm.fma(precision, xmm15, xmm(run.operands[0]), xmm(run.operands[1]));
        self.asm.fmov(precision, run.xmm(), xmm15);
    }

    pub(super) fn unary(&mut self, run: &'a Instruction, op: Unary) {
        let (from, to, input) = (self.input_type(run, 0), self.graph[run.node].ty, self.operand(run.operands[0]));
        let sign = 1u64 << (to.bits() - 1);
        match op {
            Unary::Neg | Unary::Abs if to.is_float() => {
                self.asm.mov_imm(rax, if op == Unary::Neg { sign } else { sign - 1 });
                self.asm.movbits(Q, xmm15, rax);
                self.copy(run.result_place(), run.operands[0]);
                if op == Unary::Neg { self.asm.fxor(run.xmm(), xmm15) } else { self.asm.fand(run.xmm(), xmm15) }
            }
            Unary::Neg => {
                self.mov(size(to), run.register(), input);
                self.asm.neg(size(to), run.register());
            }
            Unary::ReverseBytes => {
                self.mov(size(to), run.register(), input);
                self.asm.bswap(size(to), run.register());
            }
            Unary::Narrow(JavaType::Byte) => self.asm.movsx(D, run.register(), B, input),
            Unary::Narrow(JavaType::Short) => self.asm.movsx(D, run.register(), W, input),
            Unary::Narrow(_) => self.asm.movzx(D, run.register(), W, input),
            Unary::Convert => self.convert(run, from, to),
            Unary::Reinterpret => self.asm.movbits(size(to), self.operand(run.result_place()), input),
            Unary::Sqrt => self.asm.fsqrt(precision(to), run.xmm(), input),
            Unary::Rint => self.asm.fround(precision(to), run.xmm(), input, 0),
            Unary::Floor => self.asm.fround(precision(to), run.xmm(), input, 1),
            Unary::Ceil => self.asm.fround(precision(to), run.xmm(), input, 2),
            Unary::PopCount => self.asm.popcnt(size(from), run.register(), input),
            Unary::LeadingZeros => self.asm.lzcnt(size(from), run.register(), input),
            Unary::TrailingZeros => self.asm.tzcnt(size(from), run.register(), input),
            Unary::Abs => unreachable!("an integer's absolute value is a select"),
        }
    }

    fn convert(&mut self, run: &'a Instruction, from: Ty, to: Ty) {
        let input = self.operand(run.operands[0]);
        match (from.is_float(), to.is_float()) {
            (false, false) if to == Ty::Long => self.asm.movsx(Q, run.register(), D, input),
            (false, false) => self.asm.mov(D, run.register(), input),
            (false, true) => {
                // The conversion would otherwise wait for the register's old value.
                self.asm.fxor(run.xmm(), run.xmm());
                self.asm.int_to_float(precision(to), run.xmm(), size(from), input);
            }
            (true, true) => self.asm.float_to_float(precision(to), run.xmm(), input),
            (true, false) => {
                // What does not fit gives the least integer.
                let (saturate, done) = self.defer_slow_path(run);
                self.asm.float_to_int(size(to), run.register(), precision(from), input);
                self.asm.mov_imm(rax, 1 << (to.bits() - 1));
                self.asm.cmp(size(to), run.register(), rax);
                self.asm.jump_if(Cond::E, saturate);
                self.asm.bind(done);
            }
        }
    }

    /// Turns the least integer into the greatest for a positive input, and into zero for a NaN.
    pub(super) fn saturate(&mut self, run: &Instruction) {
        let (size, result) = (size(self.graph[run.node].ty), run.register());
        self.asm.fxor(xmm15, xmm15);
        self.asm.lea(size, rax, mem(result, -1));
        self.asm.fcompare(precision(self.input_type(run, 0)), xmm(run.operands[0]), xmm15);
        self.asm.cmov(Cond::A, size, result, rax);
        self.asm.mov(D, rax, 0);
        self.asm.cmov(Cond::P, size, result, rax);
    }
}
