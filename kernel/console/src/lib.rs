//! The parts of the console that know no VM: a line editor, reports in two forms, suggestions and a disassembler.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod disassemble;
mod editor;
mod report;
mod suggest;

pub use disassemble::{Instruction, REGISTER_NAMES, disassemble};
pub use editor::{Editor, Event, PROMPT};
pub use report::{Hex, Report, push_line};
pub use suggest::{nearest, unknown};
