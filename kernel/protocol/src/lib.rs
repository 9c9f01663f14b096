//! What the launcher and the VM say to each other: how to start, and the requests for files and streams.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod bundle;
pub mod channel;
mod config;
mod errno;
pub mod events;
mod flags;
mod host;
pub mod mailbox;
mod safepoint_poll;
pub mod serial;

pub use config::*;
pub use errno::Errno;
pub use flags::*;
pub use host::*;
pub use safepoint_poll::SafepointPoll;
