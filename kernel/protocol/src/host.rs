//! Files and streams, served by the host with Linux's meanings and error numbers.

use alloc::vec::Vec;
use serde::{Deserialize, Serialize};

/// An open file of the guest. 0, 1 and 2 are the standard streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fd(pub i32);

/// A Linux error number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Errno(pub i32);

/// Bulk bytes travel beside a request, not inside it: `input` goes to the host, and the host fills `output`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Takes Linux's `O_*` flags. Replies with the descriptor as a `Number`.
    Open { path: Vec<u8>, flags: i32, mode: u32 },
    Close { fd: Fd },
    /// Fills `output`, from `offset` or else from the file's position. Replies with the count as a `Number`.
    Read { fd: Fd, offset: Option<u64> },
    /// Writes all of `input`. Replies with the count as a `Number`.
    Write { fd: Fd, offset: Option<u64> },
    Stat { path: Vec<u8>, follow_links: bool },
    StatOpen { fd: Fd },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Number(u64),
    Stat(Stat),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Stat {
    pub mode: u32,
    pub size: u64,
}

/// Whatever answers requests. A call may block, and many threads call at once.
pub trait Host: Sync {
    fn call(&self, request: &Request, input: &[u8], output: &mut [u8]) -> Result<Reply, Errno>;
}
