//! The template interpreter: one codelet of generated machine code for each kind of instruction.
//!
//! Before a method first runs, its bytecode is translated to [`cells`]. Each holds its codelet's address, so
//! dispatch is one load and one jump, and its decoded operands and profile, so a codelet needs no other table.
//! Values live on the machine stack, and none is cached in a register between instructions.

mod arithmetic;
mod calls;
mod cells;
mod control;
mod countdown;
mod entries;
mod generator;
mod native;
mod objects;
mod prepared;
mod quicken;
pub mod runtime;

pub use cells::TypeProfile;
pub use prepared::{Interpreted, Prepared};

use crate::map::Map;
use crate::{
    prelude::*,
    stubs::{Code, Stubs},
};
use core::ops::Range;
use hotplate_code::{CodeAddr, RelocationKind};
use hotplate_platform::sync::Mutex;

pub struct Interpreter {
    codelets: generator::Codelets,
    range: Range<CodeAddr>,
    /// Ascending: each instruction that may fault, and how.
    faults: Vec<(CodeAddr, RelocationKind)>,
    /// By opcode, and from 256 by the opcode that follows `wide`. Zero for those that have none.
    templates: Box<[CodeAddr; 512]>,
    quick: Map<quicken::Quick, CodeAddr>,
    /// Every method's first `interpreted_entry`.
    pub prepare: CodeAddr,
    /// For a plain method, then for a synchronized one.
    entries: [CodeAddr; 2],
    /// Reloads `rsp` and the cell from the frame, and runs that instruction.
    pub resume: CodeAddr,
    /// The same with an exception in `rax` to push, for a handler.
    pub catch: CodeAddr,
    /// Throws the thread's pending exception at the frame's instruction.
    pub throw_pending: CodeAddr,
    /// By whether the invoke is five bytes long, then by the result's slots.
    returns: [[CodeAddr; 3]; 2],
    /// By which arguments are references and which take two slots.
    signature_handlers: Mutex<Map<Vec<u8>, CodeAddr>>,
}

impl Interpreter {
    pub fn generate(code: &Code, stubs: &Stubs) -> Self {
        generator::generate(code, stubs)
    }

    #[inline]
    pub fn contains(&self, pc: CodeAddr) -> bool {
        self.range.contains(&pc)
    }

    pub fn fault_at(&self, pc: CodeAddr) -> Option<(RelocationKind, CodeAddr)> {
        let index = self.faults.binary_search_by_key(&pc, |&(address, _)| address).ok()?;
        Some((self.faults[index].1, self.range.start))
    }

    pub fn codelets(&self) -> &generator::Codelets {
        &self.codelets
    }

    pub fn describe(&self, pc: CodeAddr, out: &mut dyn core::fmt::Write) -> core::fmt::Result {
        self.codelets.describe(pc, out)
    }

    /// Where the invoke at `bci` goes on when its callee returns.
    pub fn return_point(&self, method: &Method, bci: Bci) -> CodeAddr {
        let invoke = method.code().expect("the caller has code").decode(bci);
        let result = hotplate_classfile::result_type(method.pool().descriptor(method.invoke_operand(bci).1));
        self.returns[usize::from(invoke.length == 5)][result.slots()]
    }
}
