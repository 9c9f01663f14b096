//! The host's side of [`hotplate_protocol::mailbox`]. The guest may change any byte at any time, so a call is copied
//! out before it is looked at.

use hotplate_protocol::{
    channel::RAMDISK_GRAIN,
    mailbox::{BYTES, CAPACITY, CLOSED, MESSAGE_LENGTH, OPEN, OUTPUT_LENGTH, Phase, SIZE, STATE},
};
use rustix::fs::{MemfdFlags, memfd_create};
use std::{
    fs::File,
    io,
    path::PathBuf,
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};
use vm_memory::{FileOffset, MmapRegion, VolatileMemory, VolatileSlice};

/// Where the guest has it: above the kernel, and below what firmware works in.
pub const ADDRESS: u64 = 10 << 20;
/// About what a call over the stream takes.
const WATCH: Duration = Duration::from_micros(100);

pub struct Mailbox {
    memory: MmapRegion,
    /// The name under which QEMU finds the file, whose descriptor it inherits.
    pub path: PathBuf,
}

impl Mailbox {
    pub fn new() -> io::Result<Self> {
        let file = File::from(memfd_create("mailbox", MemfdFlags::empty())?);
        file.set_len(RAMDISK_GRAIN)?;
        let path = crate::inherit(&file)?;
        Ok(Self { memory: MmapRegion::from_file(FileOffset::new(file, 0), SIZE).map_err(io::Error::other)?, path })
    }

    fn word(&self, offset: usize) -> &AtomicU32 {
        self.memory.get_atomic_ref(offset).expect("the word is in the mailbox")
    }

    fn bytes(&self, start: usize, length: usize) -> VolatileSlice<'_> {
        self.memory.get_slice(BYTES + start, length).expect("the length has been checked")
    }

    fn change(&self, from: u32, to: u32) -> bool {
        self.word(STATE).compare_exchange(from, to, SeqCst, SeqCst).is_ok()
    }

    /// Returns false if it is in use.
    pub fn open(&self) -> bool {
        self.change(CLOSED, OPEN)
    }

    /// The number and the bytes of the next call, if one comes soon.
    pub fn take(&self) -> Option<(u32, Vec<u8>)> {
        let deadline = Instant::now() + WATCH;
        while let state = self.word(STATE).load(SeqCst)
            && state != CLOSED
        {
            if let Some(call) = Phase::Posted.call_in(state)
                && self.change(state, Phase::Copying.of_call(call))
            {
                let mut message = vec![0; CAPACITY.min(self.word(MESSAGE_LENGTH).load(SeqCst) as usize)];
                self.bytes(0, message.len()).copy_to(&mut message);
                self.word(STATE).store(Phase::Taken.of_call(call), SeqCst);
                return Some((call, message));
            }
            if Instant::now() >= deadline {
                self.change(OPEN, CLOSED);
                break;
            }
            // The guest's CPU may be waiting for this very core.
            thread::yield_now();
        }
        None
    }

    /// Returns false if the answer has to go over the stream.
    pub fn answer(&self, call: u32, answer: &[u8], output: &[u8]) -> bool {
        let fits = answer.len() + output.len() <= CAPACITY;
        let next = if fits { Phase::Answering.of_call(call) } else { CLOSED };
        if !(self.change(Phase::Taken.of_call(call), next) && fits) {
            return false;
        }
        self.bytes(0, answer.len()).copy_from(answer);
        self.bytes(answer.len(), output.len()).copy_from(output);
        self.word(MESSAGE_LENGTH).store(answer.len() as u32, SeqCst);
        self.word(OUTPUT_LENGTH).store(output.len() as u32, SeqCst);
        self.word(STATE).store(Phase::Answered.of_call(call), SeqCst);
        true
    }
}
