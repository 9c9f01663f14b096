//! Places in code that depend on its address, or that may fault.

use crate::CodeAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// From the start of the code: of the 32-bit field for an address, of the instruction for a fault.
    pub offset: u32,
    pub kind: RelocationKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The `rel32` that ends a call or a jump to other code.
    Relative { target: CodeAddr },
    /// The absolute address of offset `target` in the same code.
    Internal { target: u32 },
    /// A load from the polling page in a loop.
    Poll,
    /// A load from the polling page once the frame is gone.
    PollReturn { returns_reference: bool },
    /// A probe of the stack below the frame to come.
    StackBang,
    /// An access or a division that goes on at offset `continuation` if it faults.
    ImplicitCheck { continuation: u32 },
}
