//! Memory for generated code.
#![no_std]

extern crate alloc;

mod address;
mod buffer;
mod oop_map;
mod relocation;

pub use address::CodeAddr;
pub use buffer::CodeBuffer;
pub use oop_map::OopMap;
pub use relocation::{Relocation, RelocationKind};
