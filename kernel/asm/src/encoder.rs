//! The bridge to `cranelift-assembler-x64`, which has one type for each form of each instruction.
//!
//! The library lacks addresses without a base and a few opcodes. Both are encoded as their nearest relative, and
//! then a few bits are changed.

use crate::{Mem, Operand, Size, rsp};
use alloc::vec::Vec;
use cranelift_assembler_x64::{
    self as x64, Amode, AmodeOffsetPlusKnownOffset, CodeSink, GprMem, NonRspGpr, Scale, XmmMem,
};

/// Encodes one form, or the form that a [`Size`] or a [`Precision`](crate::Precision) selects.
macro_rules! encode {
    ($out:expr, $form:ident($($operand:expr),*)) => {
        cranelift_assembler_x64::inst::$form::<$crate::encoder::Numbers>::new($($operand),*).encode(&mut $out)
    };
    ($out:expr, $selector:expr, {$($case:pat => $form:ident),*} $operands:tt) => {
        match $selector {
            $($case => encode!($out, $form $operands),)*
            #[allow(unreachable_patterns)]
            other => panic!("{} has no form for {other:?}", [$(stringify!($form)),*][0]),
        }
    };
    ($out:expr, $size:expr, [$b:ident $w:ident $d:ident $q:ident] $operands:tt) => {
        encode!($out, $size, {Size::B => $b, Size::W => $w, Size::D => $d, Size::Q => $q} $operands)
    };
    ($out:expr, $size:expr, [$w:ident $d:ident $q:ident] $operands:tt) => {
        encode!($out, $size, {Size::W => $w, Size::D => $d, Size::Q => $q} $operands)
    };
    ($out:expr, $size:expr, [$d:ident $q:ident] $operands:tt) => {
        encode!($out, $size, {Size::D => $d, Size::Q => $q} $operands)
    };
    ($out:expr, $precision:expr, [$single:ident | $double:ident] $operands:tt) => {
        encode!($out, $precision, {Precision::Single => $single, Precision::Double => $double} $operands)
    };
}

/// The library wants a code for each instruction that traps; nothing reads it.
pub const UNUSED_TRAP: x64::TrapCode = x64::TrapCode(core::num::NonZeroU8::MIN);

/// Tells the library that registers are plain numbers.
pub struct Numbers;

impl x64::Registers for Numbers {
    type ReadGpr = u8;
    type ReadWriteGpr = u8;
    type WriteGpr = u8;
    type ReadXmm = u8;
    type ReadWriteXmm = u8;
    type WriteXmm = u8;
}

#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    /// The displacement of the instruction at hand, if its address has no base.
    baseless: Option<i32>,
}

impl Encoder {
    /// An address without a base is encoded with `rsp` and a 32-bit displacement, and `put4` takes `rsp` out again.
    pub fn address(&mut self, operand: Operand) -> Amode<u8> {
        let Operand::Mem(Mem { base, index, scale_log2, mut displacement }) = operand else {
            panic!("{operand:?} cannot be used here")
        };
        if base.is_none() {
            self.baseless = Some(displacement);
            displacement = i32::MAX;
        }
        let (base, simm32) = (base.unwrap_or(rsp).number(), displacement.into());
        match index {
            None => Amode::ImmReg { base, simm32: AmodeOffsetPlusKnownOffset { simm32, offset: None }, trap: None },
            Some(index) => {
                let (index, scale) = (NonRspGpr::new(index.number()), Scale::new(scale_log2));
                Amode::ImmRegRegShift { base, index, scale, simm32, trap: None }
            }
        }
    }

    pub fn reg_or_mem(&mut self, operand: Operand) -> GprMem<u8, u8> {
        match operand {
            Operand::Reg(reg) => GprMem::Gpr(reg.number()),
            _ => GprMem::Mem(self.address(operand)),
        }
    }

    pub fn xmm_or_mem(&mut self, operand: Operand) -> XmmMem<u8, u8> {
        match operand {
            Operand::Xmm(xmm) => XmmMem::Xmm(xmm.number()),
            _ => XmmMem::Mem(self.address(operand)),
        }
    }

    /// Encodes `relative`, and gives it another last opcode byte.
    pub fn with_opcode(&mut self, opcode: u8, relative: impl FnOnce(&mut Self)) {
        let start = self.bytes.len();
        relative(self);
        let is_prefix = |byte: u8| matches!(byte, 0x0f | 0x40..=0x4f | 0x66);
        // `cmov` has opcodes that look like REX prefixes, so an escape byte ends the search.
        let mut at = start;
        while is_prefix(self.bytes[at]) {
            at += 1;
            if self.bytes[at - 1] == 0x0f {
                break;
            }
        }
        self.bytes[at] = opcode;
    }

    /// An instruction that has the shape of `mov operand, reg`, where `reg` may be a digit that extends the opcode.
    pub fn like_store(&mut self, opcode: u8, size: Size, operand: Operand, reg: u8) {
        let operand = self.reg_or_mem(operand);
        self.with_opcode(opcode, |out| encode!(*out, size, [movb_mr movw_mr movl_mr movq_mr](operand, reg)));
    }
}

impl CodeSink for Encoder {
    fn put1(&mut self, value: u8) {
        self.bytes.push(value);
    }

    fn put2(&mut self, value: u16) {
        self.bytes.extend_from_slice(&value.to_le_bytes());
    }

    fn put4(&mut self, mut value: u32) {
        // A displacement is the first 32-bit field of its instruction. Mode 0 with base 5 means "no base".
        if let (Some(displacement), [.., mod_rm, sib]) = (self.baseless.take(), &mut self.bytes[..]) {
            *mod_rm &= 0b0011_1111;
            *sib = *sib & !0b111 | 5;
            value = displacement as u32;
        }
        self.bytes.extend_from_slice(&value.to_le_bytes());
    }

    fn put8(&mut self, value: u64) {
        self.bytes.extend_from_slice(&value.to_le_bytes());
    }

    /// Faults are recorded as relocations, by the caller.
    fn add_trap(&mut self, _: x64::TrapCode) {}

    /// The assembler keeps its own labels.
    fn use_target(&mut self, _: x64::DeferredTarget) {}

    fn known_offset(&self, _: x64::KnownOffset) -> i32 {
        unreachable!("`address` makes no deferred offset")
    }
}

/// An immediate for a field of any width. It may be given signed or unsigned, but must fit.
#[derive(Clone, Copy)]
pub struct Immediate(pub i32);

macro_rules! immediate_fields {
    ($($field:ident($type:ty))*) => {$(
        impl From<Immediate> for x64::$field {
            fn from(Immediate(value): Immediate) -> Self {
                let bits = <$type>::BITS;
                assert!((-1 << (bits - 1)..1 << bits).contains(&i64::from(value)), "{value} does not fit {bits} bits");
                Self::new(value as $type)
            }
        }
    )*};
}

immediate_fields!(Imm8(u8) Simm8(i8) Imm16(u16) Simm16(i16) Imm32(u32) Simm32(i32));

impl Operand {
    pub(crate) fn reg(self) -> u8 {
        let Self::Reg(reg) = self else { panic!("expected a general register, not {self:?}") };
        reg.number()
    }

    pub(crate) fn xmm(self) -> u8 {
        let Self::Xmm(xmm) = self else { panic!("expected an XMM register, not {self:?}") };
        xmm.number()
    }
}
