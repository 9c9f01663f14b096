//! The assembler's state: bytes, labels and what is recorded about them.

use crate::{encoder::Encoder, poll::PollExit};
use alloc::{string::String, vec::Vec};
use cranelift_assembler_x64::{CodeSink, inst};
use hotplate_code::{CodeBuffer, OopMap, RelocationKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

/// How a 32-bit field names a label.
#[derive(Clone, Copy)]
pub(crate) enum Reference {
    /// By its distance from the end of the field.
    Relative,
    Absolute,
}

#[derive(Default)]
pub struct Assembler {
    pub(crate) out: Encoder,
    /// Everything but the bytes, until `finish`.
    pub(crate) buffer: CodeBuffer,
    labels: Vec<Option<u32>>,
    references: Vec<(u32, Label, Reference)>,
    /// They go at the start of the stubs, or else at the end.
    pub(crate) poll_exits: Vec<PollExit>,
}

impl Assembler {
    pub fn new() -> Self {
        let mut assembler = Self::default();
        assembler.out.bytes.reserve(256);
        assembler
    }

    /// Where the next byte goes.
    pub fn offset(&self) -> u32 {
        self.out.bytes.len() as u32
    }

    /// A label that is not bound yet.
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let offset = self.offset();
        assert!(self.labels[label.0 as usize].replace(offset).is_none(), "{label:?} is bound twice");
    }

    /// A new label, bound here.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn label_offset(&self, label: Label) -> u32 {
        self.bound(label).unwrap_or_else(|| panic!("{label:?} is not bound"))
    }

    pub(crate) fn bound(&self, label: Label) -> Option<u32> {
        self.labels[label.0 as usize]
    }

    /// Makes the last four bytes name `label`.
    pub(crate) fn refer_to(&mut self, label: Label, reference: Reference) {
        self.references.push((self.offset() - 4, label, reference));
    }

    /// The label's 32-bit address as data: an entry of a jump table.
    pub fn label_address(&mut self, label: Label) {
        self.out.put4(0);
        self.refer_to(label, Reference::Absolute);
    }

    pub fn data(&mut self, bytes: &[u8]) {
        self.out.bytes.extend_from_slice(bytes);
    }

    /// `length` bytes that do nothing, in as few instructions as can be.
    pub fn nop(&mut self, mut length: u32) {
        while length > 0 {
            let step = length.min(9);
            let out = &mut self.out;
            match step {
                1 => inst::nop_1b::new().encode(out),
                2 => inst::nop_2b::new().encode(out),
                3 => inst::nop_3b::new().encode(out),
                4 => inst::nop_4b::new().encode(out),
                5 => inst::nop_5b::new().encode(out),
                6 => inst::nop_6b::new().encode(out),
                7 => inst::nop_7b::new().encode(out),
                8 => inst::nop_8b::new().encode(out),
                _ => inst::nop_9b::new().encode(out),
            }
            length -= step;
        }
    }

    /// Pads with no-ops to an offset that is a multiple of `alignment`.
    pub fn align(&mut self, alignment: u32) {
        self.nop(self.offset().next_multiple_of(alignment) - self.offset());
    }

    /// Describes the next instruction in listings.
    pub fn comment(&mut self, text: impl Into<String>) {
        self.buffer.add_comment(self.offset(), text);
    }

    /// Records how the next instruction may fault.
    pub fn relocation(&mut self, kind: RelocationKind) {
        self.buffer.add_relocation(self.offset(), kind);
    }

    /// Records the references that are live at a return address or at a poll.
    pub fn oop_map(&mut self, offset: u32, map: OopMap) {
        self.buffer.add_oop_map(offset, map);
    }

    /// Records that the frame is built from here on, with `size` bytes below `rbp`.
    pub fn frame_complete(&mut self, size: u32) {
        (self.buffer.frame_complete, self.buffer.frame_size) = (self.offset(), size);
    }

    /// Starts the section of out-of-line code.
    pub fn start_stubs(&mut self) {
        self.buffer.stubs_start = Some(self.offset());
        self.emit_poll_exits();
    }

    /// Starts the section of tables and literals, which comes last.
    pub fn start_constants(&mut self) {
        self.buffer.constants_start = Some(self.offset());
    }

    /// Resolves the labels. Each one that is used must be bound.
    pub fn finish(mut self) -> CodeBuffer {
        self.emit_poll_exits();
        for &(field, label, reference) in &self.references {
            let target = self.label_offset(label);
            match reference {
                Reference::Relative => {
                    let distance = target.wrapping_sub(field + 4);
                    self.out.bytes[field as usize..][..4].copy_from_slice(&distance.to_le_bytes());
                }
                Reference::Absolute => self.buffer.add_relocation(field, RelocationKind::Internal { target }),
            }
        }
        CodeBuffer { code: self.out.bytes, ..self.buffer }
    }
}
