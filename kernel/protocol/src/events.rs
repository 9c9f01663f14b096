//! What the VM records for `--profile`, `--trace` and the lab.
//!
//! A recording is a run of [`Event`]s, each encoded by postcard. The VM sends it in pieces, by [`Request::Record`].
//! A name always comes before the events that use it, and a later one may take its id.
//!
//! [`Request::Record`]: crate::Request::Record

use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Serialize};

/// A function of the VM whose address [`Event::Landmark`] gives.
pub const LANDMARK_SYMBOL: &str = "hotplate_sample";

/// What the VM is to record.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Subjects {
    pub samples: bool,
    pub timeline: bool,
}

impl Subjects {
    pub fn any(self) -> bool {
        self.samples || self.timeline
    }
}

/// Once a thread has ended, the next may get its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ThreadId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NameId(pub u32);

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// Where [`LANDMARK_SYMBOL`] is in memory. Linux loads the twin at any address.
    Landmark(u64),
    Thread {
        id: ThreadId,
        name: String,
    },
    Name {
        id: NameId,
        text: String,
    },
    /// The frames are innermost first. A thread of the kernel's own has no id.
    Sample {
        thread: Option<ThreadId>,
        frames: Vec<SampledFrame>,
    },
    /// This many samples found no room.
    SamplesLost(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SampledFrame {
    Interpreted(NameId),
    Native(NameId),
    Compiled(NameId),
    Inlined(NameId),
    /// A stub, or a codelet of the interpreter.
    Stub(NameId),
    /// By its PC, which the launcher looks up in the ELF file.
    Rust(u64),
    /// The outer frames of a very deep stack.
    Omitted,
}
