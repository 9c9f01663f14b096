//! An x86-64 assembler with labels, for the interpreter, the stubs and the compiler.
//!
//! The destination comes first. Operands that no instruction takes are a bug in the caller, and panic.
//!
//! ```
//! use hotplate_asm::prelude::*;
//!
//! let mut asm = Assembler::new();
//! let again = asm.here();
//! asm.add(D, rax, indexed(rsi, rcx, 4, 16));
//! asm.dec(D, rcx);
//! asm.jump_if(Cond::Ns, again);
//! asm.ret();
//! assert_eq!(asm.finish().code, [0x03, 0x44, 0x8e, 0x10, 0xff, 0xc9, 0x79, 0xf8, 0xc3]);
//! ```
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

#[macro_use]
mod encoder;

mod assembler;
mod condition;
mod control;
mod float;
mod integer;
mod operand;
mod poll;
mod vector;

pub use assembler::{Assembler, Label};
pub use condition::Cond;
pub use operand::{
    Mem, Operand, Precision, Reg, Size, Xmm, absolute, indexed, mem, registers::*, scaled, sign_extended,
};
pub use poll::{POLL_SCRATCH, PollForm, RETURN_POLL_SCRATCH};
pub use vector::Lanewise;

pub mod prelude {
    pub use crate::{
        Assembler, Cond, Label, Mem, Operand,
        Precision::{self, Double, Single},
        Reg,
        Size::{self, B, D, Q, W},
        Xmm, absolute, indexed, mem,
        operand::registers::*,
        scaled,
    };
}
