//! Registers, memory operands and their sizes.

use core::fmt;

/// Byte, word, double word and quad word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    B,
    W,
    D,
    Q,
}

impl Size {
    pub const fn bytes(self) -> u8 {
        1 << self as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

macro_rules! register_files {
    ($($(#[$doc:meta])* $file:ident: $($name:ident)*;)*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $file(u8);

            impl $file {
                pub const fn from_number(number: u8) -> Self {
                    assert!(number < 16, "registers are numbered from 0 to 15");
                    Self(number)
                }

                /// As in the instruction encoding.
                pub const fn number(self) -> u8 {
                    self.0
                }
            }

            impl fmt::Debug for $file {
                fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                    f.write_str([$(stringify!($name)),*][usize::from(self.0)])
                }
            }
        )*

        #[expect(non_upper_case_globals, non_camel_case_types, reason = "assembly reads best in lower case")]
        pub mod registers {
            $(
                enum $file { $($name),* }
                $(pub const $name: super::$file = super::$file($file::$name as u8);)*
            )*
        }
    };
}

register_files! {
    /// A general register. The instruction's [`Size`] says how much of it is meant.
    Reg: rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15;
    /// A vector register.
    Xmm: xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 xmm14 xmm15;
}

/// `[base + index * scale + displacement]`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    pub(crate) base: Option<Reg>,
    pub(crate) index: Option<Reg>,
    pub(crate) scale_log2: u8,
    pub(crate) displacement: i32,
}

impl Mem {
    /// The operand that lies `bytes` further on.
    pub const fn offset(self, bytes: i32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }
}

pub const fn mem(base: Reg, displacement: i32) -> Mem {
    Mem { base: Some(base), index: None, scale_log2: 0, displacement }
}

pub const fn indexed(base: Reg, index: Reg, scale: u8, displacement: i32) -> Mem {
    Mem { base: Some(base), ..scaled(index, scale, displacement) }
}

pub const fn scaled(index: Reg, scale: u8, displacement: i32) -> Mem {
    assert!(matches!(scale, 1 | 2 | 4 | 8), "a scale is 1, 2, 4 or 8");
    assert!(index.0 != registers::rsp.0, "rsp cannot be an index");
    Mem { base: None, index: Some(index), scale_log2: scale.ilog2() as u8, displacement }
}

pub const fn absolute(address: u32) -> Mem {
    assert!(address <= i32::MAX as u32, "an absolute address must lie below 2 GB");
    sign_extended(address as i32)
}

/// An address in the lowest or the highest 2 GB.
pub const fn sign_extended(address: i32) -> Mem {
    Mem { base: None, index: None, scale_log2: 0, displacement: address }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    Xmm(Xmm),
    Mem(Mem),
    /// Sign-extended in a quad word instruction.
    Imm(i32),
}

macro_rules! operand_from {
    ($($variant:ident($type:ty)),*) => {$(
        impl From<$type> for Operand {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}

operand_from!(Reg(Reg), Xmm(Xmm), Mem(Mem), Imm(i32));
