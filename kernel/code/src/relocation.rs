//! Places in code that depend on its address, or that may fault.

use crate::CodeAddr;
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};

/// A place in code that holds an address, or that may fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// From the start of the code: of the 32-bit field for an address, of the instruction for a fault.
    pub offset: u32,
    /// What is there.
    pub kind: RelocationKind,
}

/// What a [`Relocation`] marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The `rel32` that ends a call or a jump to other code.
    Relative {
        /// Where it leads.
        target: CodeAddr,
    },
    /// The absolute address of offset `target` in the same code.
    Internal {
        /// From the start of the code.
        target: u32,
    },
    /// Where a thread stops in a loop.
    Poll,
    /// Where a thread stops once the frame is gone.
    PollReturn {
        /// Whether `rax` holds one.
        returns_reference: bool,
    },
    /// A probe of the stack below the frame to come.
    StackBang,
    /// An access or a division that goes on at offset `continuation` if it faults.
    ImplicitCheck {
        /// From the start of the code.
        continuation: u32,
    },
}

impl RelocationKind {
    /// Whether it marks an instruction that may fault, and not an address.
    pub fn is_fault(self) -> bool {
        !matches!(self, Self::Relative { .. } | Self::Internal { .. })
    }
}

impl Relocation {
    /// What the field holds once the code begins at `address`. A fault has no field.
    pub(crate) fn field(self, address: CodeAddr) -> Option<[u8; 4]> {
        let value = match self.kind {
            RelocationKind::Relative { target } => target.get().wrapping_sub((address + self.offset + 4).get()),
            RelocationKind::Internal { target } => (address + target).get(),
            _ => return None,
        };
        Some(value.to_le_bytes())
    }

    fn fits(self, code_size: u32) -> bool {
        let length = if self.kind.is_fault() { 1 } else { 4 };
        let target_fits = match self.kind {
            RelocationKind::Internal { target } => target <= code_size,
            RelocationKind::ImplicitCheck { continuation } => continuation < code_size,
            _ => true,
        };
        target_fits && self.offset.saturating_add(length) <= code_size
    }
}

/// A relocation in a blob's table, which ascends by offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PackedRelocation {
    offset_and_tag: u32,
    argument: u32,
}

const TAG_BITS: u32 = 3;

/// The most code that one blob can describe.
pub(crate) const MAX_CODE_SIZE: u32 = u32::MAX >> TAG_BITS;

impl PackedRelocation {
    pub fn table(relocations: &[Relocation], code_size: u32) -> Vec<Self> {
        if let Some(stray) = relocations.iter().find(|relocation| !relocation.fits(code_size)) {
            panic!("{stray:?} lies outside {code_size} bytes of code");
        }
        let mut table: Vec<Self> = relocations.iter().map(Self::pack).collect();
        table.sort_unstable_by_key(|entry| entry.offset());
        for pair in table.windows(2) {
            assert!(pair[0].offset() != pair[1].offset(), "offset {} has two relocations", pair[0].offset());
        }
        table
    }

    #[inline]
    pub fn find(table: &[Self], offset: u32) -> Option<RelocationKind> {
        let index = table.binary_search_by_key(&offset, |entry| entry.offset()).ok()?;
        Some(table[index].unpack().kind)
    }

    fn offset(self) -> u32 {
        self.offset_and_tag >> TAG_BITS
    }

    fn pack(relocation: &Relocation) -> Self {
        let (tag, argument) = match relocation.kind {
            RelocationKind::Relative { target } => (0, target.get()),
            RelocationKind::Internal { target } => (1, target),
            RelocationKind::Poll => (2, 0),
            RelocationKind::PollReturn { returns_reference } => (3, returns_reference.into()),
            RelocationKind::StackBang => (4, 0),
            RelocationKind::ImplicitCheck { continuation } => (5, continuation),
        };
        Self { offset_and_tag: relocation.offset << TAG_BITS | tag, argument }
    }

    #[inline]
    pub fn unpack(self) -> Relocation {
        let kind = match self.offset_and_tag % (1 << TAG_BITS) {
            0 => RelocationKind::Relative { target: CodeAddr::new(self.argument) },
            1 => RelocationKind::Internal { target: self.argument },
            2 => RelocationKind::Poll,
            3 => RelocationKind::PollReturn { returns_reference: self.argument != 0 },
            4 => RelocationKind::StackBang,
            5 => RelocationKind::ImplicitCheck { continuation: self.argument },
            tag => unreachable!("no relocation has tag {tag}"),
        };
        Relocation { offset: self.offset(), kind }
    }
}
