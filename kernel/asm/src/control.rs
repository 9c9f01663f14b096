//! Jumps, calls, returns and the stack.

use crate::{Assembler, Cond, Label, Operand, Reg, Size, assembler::Reference, mem, rsp, scaled};
use cranelift_assembler_x64::{Amode, CodeSink, DeferredTarget, inst};
use hotplate_code::{CodeAddr, RelocationKind};

const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;
const JUMP_SHORT: u8 = 0xeb;
const JUMP_IF_SHORT: u8 = 0x70;
const ADDRESS_SIZE_32: u8 = 0x67;
const LEAVE: u8 = 0xc9;
const PUSH_FLAGS: u8 = 0x9c;
const POP_FLAGS: u8 = 0x9d;
const TRAP_FLAG: i32 = 1 << 8;

const fn jump_if_opcode(cond: Cond) -> [u8; 2] {
    [0x0f, 0x80 + cond as u8]
}

impl Assembler {
    pub fn jump(&mut self, label: Label) {
        self.branch(JUMP_SHORT, &[JUMP], label);
    }

    pub fn jump_if(&mut self, cond: Cond, label: Label) {
        self.branch(JUMP_IF_SHORT + cond as u8, &jump_if_opcode(cond), label);
    }

    pub fn call_label(&mut self, label: Label) {
        self.transfer_to_label(&[CALL], label);
    }

    pub fn jump_to(&mut self, target: u32) {
        self.transfer_to_address(&[JUMP], target);
    }

    pub fn jump_to_if(&mut self, cond: Cond, target: u32) {
        self.transfer_to_address(&jump_if_opcode(cond), target);
    }

    pub fn call_to(&mut self, target: u32) {
        self.transfer_to_address(&[CALL], target);
    }

    /// Only a backward branch can be short, so an offset is final as soon as it is known.
    fn branch(&mut self, short_opcode: u8, opcode: &[u8], label: Label) {
        let end = self.offset() as i32 + 2;
        match self.bound(label).and_then(|target| i8::try_from(target as i32 - end).ok()) {
            Some(distance) => self.data(&[short_opcode, distance as u8]),
            None => self.transfer_to_label(opcode, label),
        }
    }

    fn transfer_to_label(&mut self, opcode: &[u8], label: Label) {
        self.data(opcode);
        self.out.put4(0);
        self.refer_to(label, Reference::Relative);
    }

    fn transfer_to_address(&mut self, opcode: &[u8], target: u32) {
        self.data(opcode);
        self.relocation(RelocationKind::Relative { target: CodeAddr::new(target) });
        self.out.put4(0);
    }

    /// To a 64-bit address in a register or in memory.
    pub fn jump_indirect(&mut self, target: impl Into<Operand>) {
        encode!(self.out, jmpq_m(self.out.reg_or_mem(target.into())));
    }

    /// To a 64-bit address in a register or in memory.
    pub fn call_indirect(&mut self, target: impl Into<Operand>) {
        encode!(self.out, callq_m(self.out.reg_or_mem(target.into())));
    }

    /// Jumps through a table of [`label_address`](Self::label_address) entries. Only the low 32 bits of `index`
    /// count, and `scratch` may be the same register.
    pub fn jump_table(&mut self, index: Reg, scratch: Reg, table: Label) {
        self.data(&[ADDRESS_SIZE_32]);
        self.mov(Size::D, scratch, scaled(index, 4, 0));
        self.refer_to(table, Reference::Absolute);
        self.jump_indirect(scratch);
    }

    pub fn lea_label(&mut self, dst: Reg, label: Label) {
        encode!(self.out, leaq_rm(dst.number(), Amode::RipRelative { target: DeferredTarget::None }));
        self.refer_to(label, Reference::Relative);
    }

    pub fn push(&mut self, src: impl Into<Operand>) {
        match src.into() {
            Operand::Reg(reg) => encode!(self.out, pushq_o(reg.number())),
            Operand::Imm(value) => match i8::try_from(value) {
                Ok(small) => inst::pushq_i8::new(small).encode(&mut self.out),
                Err(_) => inst::pushq_i32::new(value).encode(&mut self.out),
            },
            src => encode!(self.out, pushq_m(self.out.reg_or_mem(src))),
        }
    }

    pub fn pop(&mut self, dst: impl Into<Operand>) {
        match dst.into() {
            Operand::Reg(reg) => encode!(self.out, popq_o(reg.number())),
            dst => encode!(self.out, popq_m(self.out.reg_or_mem(dst))),
        }
    }

    pub fn leave(&mut self) {
        self.data(&[LEAVE]);
    }

    pub fn ret(&mut self) {
        inst::retq_zo::new().encode(&mut self.out);
    }

    /// Returns, and drops `bytes` of arguments.
    pub fn ret_pop(&mut self, bytes: u16) {
        inst::retq_i::new(bytes).encode(&mut self.out);
    }

    /// Starts single-stepping. The first trap comes after the instruction that follows.
    pub fn set_trap_flag(&mut self) {
        self.data(&[PUSH_FLAGS]);
        self.or(Size::D, mem(rsp, 0), TRAP_FLAG);
        self.data(&[POP_FLAGS]);
    }

    pub fn int3(&mut self) {
        inst::int3_zo::new().encode(&mut self.out);
    }

    pub fn ud2(&mut self) {
        inst::ud2_zo::new(crate::encoder::UNUSED_TRAP).encode(&mut self.out);
    }
}
