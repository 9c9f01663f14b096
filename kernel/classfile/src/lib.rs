//! Class files and their bytecode: reading, checking and analysing them, with no knowledge of a running VM.
//!
//! Names and descriptors stay as the class file has them, in modified UTF-8, and are passed as `&[u8]`.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod annotations;
mod bytecode;
mod check;
mod class;
mod decode;
mod descriptor;
mod error;
mod flow;
mod jimage;
mod names;
mod parse;
mod pool;
mod reader;
mod types;
mod utf8;
mod verify;

pub use annotations::*;
pub use bytecode::*;
pub use class::*;
pub use decode::*;
pub use descriptor::*;
pub use error::*;
pub use flow::*;
pub use jimage::*;
pub use names::*;
pub use pool::*;
pub use types::*;
pub use utf8::*;
pub use verify::*;
