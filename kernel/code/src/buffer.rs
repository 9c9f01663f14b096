//! Code that has no address yet, with all that is known about it.
//!
//! ```text
//! instructions     offset 0, the entry
//! stubs            stubs_start: slow paths, out of line
//! constants        constants_start: jump tables and literals
//! ```
//!
//! The sections share one run of bytes, so a label reaches across them and every offset counts from the entry.

use crate::{CodeAddr, OopMap, Relocation, RelocationKind};
use alloc::{string::String, vec::Vec};

/// Relocations, oop maps and comments may be added in any order.
#[derive(Clone, Debug, Default)]
pub struct CodeBuffer {
    /// All three sections.
    pub code: Vec<u8>,
    /// None if there are no slow paths.
    pub stubs_start: Option<u32>,
    /// None if there are no constants.
    pub constants_start: Option<u32>,
    /// What to keep within one page, if not all the instructions.
    pub hottest: Option<core::ops::Range<u32>>,
    /// Bytes that the blob keeps for its owner.
    pub data: Vec<u8>,
    /// Addresses to fill in, and instructions that may fault.
    pub relocations: Vec<Relocation>,
    /// By the offset of a return address or of a poll. An offset has one map.
    pub oop_maps: Vec<(u32, OopMap)>,
    /// By offset, for a disassembly.
    pub comments: Vec<(u32, String)>,
    /// Bytes of the frame below `rbp`.
    pub frame_size: u32,
    /// The offset from which on the frame is built.
    pub frame_complete: u32,
}

impl CodeBuffer {
    /// An empty buffer.
    pub fn new() -> Self {
        Self::default()
    }

    /// The offset of the next instruction.
    pub fn code_size(&self) -> u32 {
        self.code.len() as u32
    }

    /// See [`Relocation::offset`] for what `offset` points at.
    pub fn add_relocation(&mut self, offset: u32, kind: RelocationKind) {
        self.relocations.push(Relocation { offset, kind });
    }

    /// `offset` is that of a return address or of a poll.
    pub fn add_oop_map(&mut self, offset: u32, map: OopMap) {
        self.oop_maps.push((offset, map));
    }

    /// A disassembly shows `text` before the instruction at `offset`.
    pub fn add_comment(&mut self, offset: u32, text: impl Into<String>) {
        self.comments.push((offset, text.into()));
    }

    /// Fills `out` with the code as it runs at `address`.
    pub(crate) fn copy_relocated(&self, address: CodeAddr, out: &mut [u8]) {
        out.copy_from_slice(&self.code);
        for relocation in &self.relocations {
            if let Some(field) = relocation.field(address) {
                out[relocation.offset as usize..][..field.len()].copy_from_slice(&field);
            }
        }
    }
}
