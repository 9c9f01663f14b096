//! What the VM records for `--profile`, `--trace` and the lab.
//!
//! A recording is a run of [`Event`]s, each encoded by postcard. The VM sends it in pieces, by [`Request::Record`].
//! A name always comes before the events that use it, and a later one may take its id.
//!
//! [`Request::Record`]: crate::Request::Record

use alloc::{string::String, vec::Vec};
use core::time::Duration;
use serde::{Deserialize, Serialize};

/// A function of the VM whose address [`Event::Landmark`] gives.
pub const LANDMARK_SYMBOL: &str = "hotplate_sample";

/// The operation of the safepoints that `-XX:GuaranteedSafepointInterval` asks for.
pub const PERIODIC_SAFEPOINT: &str = "periodic";

/// What the VM is to record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// Without a start it is an instant. All times are the platform's monotonic time.
    Span {
        activity: Activity,
        actor: Actor,
        start: Option<Duration>,
        end: Duration,
        name: String,
    },
    /// `code` names the blob that holds the PC.
    Fault {
        cause: FaultCause,
        actor: Actor,
        time: Duration,
        pc: u64,
        code: String,
        address: Option<u64>,
    },
    FaultsLost {
        time: Duration,
        count: u32,
    },
    Stop(Stop),
    /// The VM's whole life.
    Exit {
        start: Duration,
        end: Duration,
    },
}

/// A thread, and the CPU that it is on as an event ends.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Actor {
    pub cpu: u32,
    pub thread: ThreadId,
}

impl Actor {
    /// For what belongs to no thread.
    pub const VM: Self = Self { cpu: 0, thread: ThreadId(0) };
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Activity {
    Compilation,
    Deoptimization,
    Collection,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum FaultCause {
    Poll,
    Interrupt,
    NullCheck,
    Division,
    StackOverflow,
}

/// A safepoint or a handshake.
#[derive(Debug, Serialize, Deserialize)]
pub struct Stop {
    pub operation: String,
    pub is_handshake: bool,
    pub requester: Actor,
    pub requested: Duration,
    pub reached: Duration,
    pub released: Duration,
    pub arrivals: Vec<Arrival>,
}

/// How one running thread came to a [`Stop`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Arrival {
    pub actor: Actor,
    pub name: String,
    /// `Class.method@bci`.
    pub place: String,
    pub armed: Duration,
    /// By a page fault or an interrupt.
    pub trapped: Option<Duration>,
    /// The `SafepointBlob`. A thread that blocks in the VM by itself does not.
    pub entered: Option<Duration>,
    pub parked: Duration,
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
