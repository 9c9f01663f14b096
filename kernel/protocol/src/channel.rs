//! The bytes between the kernel and the launcher: one stream each way, shared by all calls in progress.
//!
//! ```text
//! to the host    (FragmentHeader, bytes)...      joined, the bytes are a Call and then its input
//! to the guest   AnswerHeader, answer, output    in one piece
//! ```
//!
//! Calls and answers are encoded by postcard. Fragments of different calls may alternate, and answers come in any
//! order. A call's number is free again once it is answered.

use crate::{Reply, STATUS_FAILURE, VmConfig};
use core::time::Duration;
use serde::{Deserialize, Serialize};

pub const MAX_CPUS: usize = 8;
/// The virtio serial port that carries the streams. Port 0 is for consoles, which may drop bytes.
pub const PORT: u16 = 1;
/// The most bytes that follow one [`FragmentHeader`].
pub const MAX_FRAGMENT: usize = 64 << 10;
/// What the size of a ramdisk is a multiple of: a large page.
pub const RAMDISK_GRAIN: u64 = 2 << 20;
/// After a crash report the kernel writes [`CRASH_CODE`] here, and QEMU exits with twice that plus one.
pub const CRASH_PORT: u16 = 0xf4;
pub const CRASH_CODE: u8 = (STATUS_FAILURE / 2) as u8;

/// `R` is a [`crate::Request`], or a reference to one.
#[derive(Debug, Serialize, Deserialize)]
pub enum Call<R> {
    /// Answered by a [`Start`].
    Start,
    /// Answered by a `Result<Reply, Errno>`.
    Host { request: R, output_length: u32 },
    /// Never answered.
    Exit(i32),
}

/// What would take the kernel long to find out, and the program to run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Start {
    pub cpus: u32,
    /// The rate of the time-stamp counter.
    pub ticks_per_second: u64,
    pub wall_time: Duration,
    /// No firmware has written to the usable memory above the kernel.
    pub memory_is_zero: bool,
    /// The physical address of the [`crate::mailbox`].
    pub mailbox: Option<u64>,
    pub config: VmConfig,
}

/// Three little-endian words.
pub type HeaderBytes = [[u8; 4]; 3];
pub const HEADER_SIZE: usize = size_of::<HeaderBytes>();

#[derive(Clone, Copy, Debug)]
pub struct FragmentHeader {
    pub call: u32,
    pub length: u32,
    pub is_last: bool,
}

impl FragmentHeader {
    pub fn encode(self) -> HeaderBytes {
        [self.call, self.length, self.is_last.into()].map(u32::to_le_bytes)
    }

    pub fn decode(bytes: HeaderBytes) -> Self {
        let [call, length, is_last] = bytes.map(u32::from_le_bytes);
        Self { call, length, is_last: is_last != 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct AnswerHeader {
    pub call: u32,
    pub answer_length: u32,
    pub output_length: u32,
}

impl AnswerHeader {
    pub fn encode(self) -> HeaderBytes {
        [self.call, self.answer_length, self.output_length].map(u32::to_le_bytes)
    }

    pub fn decode(bytes: HeaderBytes) -> Self {
        let [call, answer_length, output_length] = bytes.map(u32::from_le_bytes);
        Self { call, answer_length, output_length }
    }
}

impl Reply {
    /// How many bytes the host has put into an output of this length.
    pub fn filled(&self, output_length: usize) -> usize {
        if let Self::Number(count) = *self { output_length.min(count as usize) } else { output_length }
    }
}
