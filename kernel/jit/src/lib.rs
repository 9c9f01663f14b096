//! The optimizing compiler: bytecode to SSA to machine code. `docs/compiler.md` describes it.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod interface;
mod output;

pub use interface::*;
pub use output::*;
