//! Safepoint polls: the one place that says which instructions a poll is, for the interpreter and the compiler.

use crate::prelude::*;
use hotplate_code::{CodeAddr, RelocationKind};

/// The instructions of a poll.
#[derive(Clone, Copy, Debug, Default)]
pub enum PollForm {
    /// A load that faults while its page is armed.
    Load(Mem),
    /// The same through the 32-bit address that this word holds.
    LoadThrough(Mem),
    /// If `word` holds `armed`, a jump to one of the two blobs, with the poll's address in [`POLL_SCRATCH`] or
    /// [`RETURN_POLL_SCRATCH`].
    Branch { word: Mem, armed: i32, loop_blob: CodeAddr, return_blob: CodeAddr },
    /// Only an address to stop at. In a loop it is a one-byte `nop`, so that no other path shares it.
    #[default]
    Mark,
}

/// What a poll in a loop may overwrite, besides the flags.
pub const POLL_SCRATCH: Reg = rax;
/// The same at a return, where `rax` holds the result.
pub const RETURN_POLL_SCRATCH: Reg = rcx;

/// Where a branching poll goes, out of line.
pub(crate) struct PollExit {
    entry: Label,
    poll: Label,
    scratch: Reg,
    blob: CodeAddr,
}

impl PollForm {
    /// From the address of a poll in a loop to the instruction after it.
    pub const fn length(self) -> u32 {
        match self {
            Self::Load(_) => 7,
            Self::LoadThrough(_) => 2,
            Self::Branch { .. } => 6,
            Self::Mark => 1,
        }
    }
}

impl Assembler {
    /// Emits a poll, and returns the offset that a thread stops at, which gets the relocation `kind`.
    pub fn poll(&mut self, form: PollForm, kind: RelocationKind) -> u32 {
        let in_loop = kind == RelocationKind::Poll;
        let scratch = if in_loop { POLL_SCRATCH } else { RETURN_POLL_SCRATCH };
        match form {
            PollForm::LoadThrough(pointer) => self.mov(D, scratch, pointer),
            PollForm::Branch { word, armed, .. } => self.cmp(D, word, armed),
            PollForm::Load(_) | PollForm::Mark => {}
        }
        let offset = self.offset();
        self.relocation(kind);
        match form {
            PollForm::Load(page) => self.test(D, rax, page),
            PollForm::LoadThrough(_) => self.test(D, rax, mem(scratch, 0)),
            PollForm::Branch { loop_blob, return_blob, .. } => {
                let blob = if in_loop { loop_blob } else { return_blob };
                let (poll, entry) = (self.here(), self.label());
                self.jump_if(Cond::E, entry);
                self.poll_exits.push(PollExit { entry, poll, scratch, blob });
            }
            PollForm::Mark => self.nop(in_loop.into()),
        }
        debug_assert!(!in_loop || self.offset() - offset == form.length());
        offset
    }

    pub(crate) fn emit_poll_exits(&mut self) {
        for PollExit { entry, poll, scratch, blob } in core::mem::take(&mut self.poll_exits) {
            self.bind(entry);
            self.lea_label(scratch, poll);
            self.jump_to(blob.get());
        }
    }
}
