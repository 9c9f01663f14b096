//! The mailbox: shared memory through which a call that closely follows another takes no thread a wake-up.
//!
//! ```text
//! | state | call or answer length | output length | bytes: a Call and its input, then the answer and the output |
//! ```
//!
//! After serving a call, a thread of the host watches the mailbox for a moment. Whoever tires of waiting closes it, by
//! compare-and-swap. A call that is closed before it is taken goes over the stream instead; after that, its answer does.

/// The bytes that the mailbox takes, and the offsets of its parts.
pub const SIZE: usize = 128 << 10;
pub const STATE: usize = 0;
pub const MESSAGE_LENGTH: usize = 4;
pub const OUTPUT_LENGTH: usize = 8;
pub const BYTES: usize = 64;
pub const CAPACITY: usize = SIZE - BYTES;

/// The two states that belong to no call.
pub const CLOSED: u32 = 0;
pub const OPEN: u32 = 1;

/// The other states, in order. Each also holds the number of its call.
#[derive(Clone, Copy)]
pub enum Phase {
    Filling = 2,
    Posted,
    Copying,
    Taken,
    Answering,
    Answered,
}

const PHASE_BITS: u32 = 3;

impl Phase {
    pub fn of_call(self, call: u32) -> u32 {
        call << PHASE_BITS | self as u32
    }

    /// The call's number, if the state is in this phase.
    pub fn call_in(self, state: u32) -> Option<u32> {
        Some(state >> PHASE_BITS).filter(|&call| self.of_call(call) == state)
    }
}
