//! What can go wrong.

use crate::CodeAddr;
use core::{error::Error, fmt};

/// There is no room for more code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Full;

impl fmt::Display for Full {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("code memory is full")
    }
}

impl Error for Full {}

/// A broken invariant, as a `verify` function reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corruption {
    /// Where it was found.
    pub address: CodeAddr,
    /// What does not hold there.
    pub problem: &'static str,
}

impl Corruption {
    /// Reports `problem` at `address` if the invariant does not hold.
    pub fn unless(holds: bool, address: CodeAddr, problem: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self { address, problem }) }
    }
}

impl fmt::Display for Corruption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "code memory is corrupt at {}: {}", self.address, self.problem)
    }
}

impl Error for Corruption {}
