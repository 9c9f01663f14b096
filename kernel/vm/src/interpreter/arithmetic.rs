//! Templates for constants, locals, shuffles and arithmetic.

use super::{
    cells::{CONSTANT, INCREMENT, LOCAL, LONG_CONSTANT},
    generator::{Generator, size_of_type, top, word},
};
use crate::{prelude::*, stubs::Emit};
use hotplate_asm::prelude::*;
use hotplate_classfile::{BinaryOp, Kind, Literal, Shuffle};

fn size(kind: Kind) -> Size {
    size_of_type(kind.java_type())
}

/// None for an integer.
fn precision(kind: Kind) -> Option<Precision> {
    match kind {
        Kind::Float => Some(Single),
        Kind::Double => Some(Double),
        _ => None,
    }
}

impl Generator<'_> {
    pub fn constant(&mut self, literal: Literal, length: u16) {
        match literal {
            _ if length > 1 => self.mov(D, rax, word(CONSTANT)),
            Literal::Null => self.mov_imm(rax, 0),
            Literal::Int(value) => self.mov_imm(rax, u64::from(value as u32)),
            Literal::Long(value) => self.mov_imm(rax, value as u64),
            Literal::Float(bits) => self.mov_imm(rax, bits.into()),
            Literal::Double(bits) => self.mov_imm(rax, bits),
        }
        self.push_value(literal.kind().slots(), rax);
    }

    pub fn push_word(&mut self, length: u16, is_in_root: bool) {
        self.mov(D, rax, word(CONSTANT));
        if is_in_root {
            self.mov(D, rax, mem(rax, 0));
        }
        self.push(rax);
        self.next(length);
    }

    pub fn push_long(&mut self) {
        self.mov(Q, rax, word(LONG_CONSTANT));
        self.push_value(2, rax);
    }

    /// Clobbers `rcx`.
    pub fn local(&mut self) -> Mem {
        self.mov(D, rcx, word(LOCAL));
        indexed(rbp, rcx, 1, 0)
    }

    pub fn load_local(&mut self, kind: Kind) {
        let local = self.local();
        self.mov(Q, rax, local);
        self.push_value(kind.slots(), rax);
    }

    pub fn store_local(&mut self, kind: Kind) {
        let local = self.local();
        self.mov(Q, rax, top(0));
        self.drop_slots(kind.slots() as i32);
        self.mov(Q, local, rax);
    }

    pub fn increment(&mut self) {
        let local = self.local();
        self.mov(D, rax, word(INCREMENT));
        self.add(Q, local, rax);
    }

    pub fn shuffle(&mut self, shuffle: Shuffle) {
        let (popped, pushed) = (shuffle.pops(), shuffle.pushes());
        let registers = [rax, rcx, rdx, rsi];
        for index in (0..popped).filter(|index| pushed.contains(index)) {
            self.mov(Q, registers[index], top(popped - 1 - index));
        }
        self.drop_slots(popped as i32 - pushed.len() as i32);
        for (position, &index) in pushed.iter().enumerate().filter(|&(position, &index)| position != index) {
            self.mov(Q, top(pushed.len() - 1 - position), registers[index]);
        }
    }

    pub fn binary(&mut self, kind: Kind, operation: BinaryOp) {
        let right_slots = if operation.is_shift() { 1 } else { kind.slots() };
        let (left, right) = (top(right_slots), top(0));
        match precision(kind) {
            Some(precision) => self.float_binary(precision, operation, left, right),
            None => self.integer_binary(size(kind), operation, left, right),
        }
        self.drop_slots(right_slots as i32);
    }

    fn integer_binary(&mut self, size: Size, operation: BinaryOp, left: Mem, right: Mem) {
        self.mov(size, rax, left);
        self.mov(size, rcx, right);
        match operation {
            BinaryOp::Add => self.add(size, rax, rcx),
            BinaryOp::Sub => self.sub(size, rax, rcx),
            BinaryOp::Mul => self.imul(size, rax, rcx),
            BinaryOp::Div | BinaryOp::Rem => self.divide(size, operation),
            BinaryOp::Shl => self.shl(size, rax, rcx),
            BinaryOp::Shr => self.sar(size, rax, rcx),
            BinaryOp::Ushr => self.shr(size, rax, rcx),
            BinaryOp::And => self.and(size, rax, rcx),
            BinaryOp::Or => self.or(size, rax, rcx),
            BinaryOp::Xor => self.xor(size, rax, rcx),
        }
        self.mov(Q, left, rax);
    }

    /// The processor faults on the least integer over -1, where Java wraps. So that divisor negates instead.
    fn divide(&mut self, size: Size, operation: BinaryOp) {
        let (ordinary, done, by_zero) = (self.label(), self.label(), self.shared.division_by_zero);
        self.cmp(size, rcx, -1);
        self.jump_if(Cond::Ne, ordinary);
        self.neg(size, rax);
        self.xor(D, rdx, rdx);
        self.jump(done);
        self.bind(ordinary);
        self.sign_extend_rax(size);
        self.on_fault(by_zero);
        self.idiv(size, rcx);
        self.bind(done);
        if operation == BinaryOp::Rem {
            self.mov(size, rax, rdx);
        }
    }

    fn float_binary(&mut self, precision: Precision, operation: BinaryOp, left: Mem, right: Mem) {
        if operation == BinaryOp::Rem {
            return self.float_remainder(precision, left, right);
        }
        self.fmov(precision, xmm0, left);
        match operation {
            BinaryOp::Add => self.fadd(precision, xmm0, right),
            BinaryOp::Sub => self.fsub(precision, xmm0, right),
            BinaryOp::Mul => self.fmul(precision, xmm0, right),
            _ => self.fdiv(precision, xmm0, right),
        }
        self.fmov(precision, left, xmm0);
    }

    pub fn negate(&mut self, kind: Kind) {
        match precision(kind) {
            Some(_) => self.xor(B, top(0).offset(i32::from(size(kind).bytes()) - 1), 0x80),
            None => self.neg(Q, top(0)),
        }
    }

    pub fn convert(&mut self, from: Kind, to: JavaType) {
        let to_kind = to.kind().expect("nothing converts to void");
        match (precision(from), precision(to_kind)) {
            (None, None) if to == JavaType::Long => self.movsx(Q, rax, D, top(0)),
            (None, None) => self.load_typed(to, rax, top(0)),
            (Some(precision), None) => self.truncate(precision, size(to_kind)),
            (from_precision, Some(precision)) => {
                match from_precision {
                    Some(_) => self.float_to_float(precision, xmm0, top(0)),
                    None => self.int_to_float(precision, xmm0, size(from), top(0)),
                }
                self.movbits(size(to_kind), rax, xmm0);
            }
        }
        self.replace(from.slots(), to.slots(), rax);
    }

    /// The processor gives the least integer for whatever does not fit; Java saturates, and makes NaN zero.
    fn truncate(&mut self, precision: Precision, size: Size) {
        let done = self.label();
        self.fmov(precision, xmm0, top(0));
        self.float_to_int(size, rax, precision, xmm0);
        self.cmp(size, rax, 1);
        self.jump_if(Cond::No, done);
        self.fxor(xmm1, xmm1);
        self.fcompare(precision, xmm1, xmm0);
        self.jump_if(Cond::A, done);
        self.not(size, rax);
        self.jump_if(Cond::Np, done);
        self.xor(D, rax, rax);
        self.bind(done);
    }

    pub fn compare(&mut self, kind: Kind, if_nan: i8) {
        let (left, right, done) = (top(kind.slots()), top(0), self.label());
        self.xor(D, rcx, rcx);
        let (greater, less) = match precision(kind) {
            Some(precision) => {
                self.mov(D, rax, i32::from(if_nan));
                self.fmov(precision, xmm0, left);
                self.fcompare(precision, xmm0, right);
                self.jump_if(Cond::P, done);
                (Cond::A, Cond::B)
            }
            None => {
                self.mov(Q, rax, left);
                self.cmp(Q, rax, right);
                (Cond::G, Cond::L)
            }
        };
        self.mov_imm(rax, 0);
        self.set(greater, rax);
        self.set(less, rcx);
        self.sub(D, rax, rcx);
        self.bind(done);
        self.replace(2 * kind.slots(), 1, rax);
    }
}
