//! The body of a loop that works on many elements at once. It has registers of its own, so it is no part of the graph.

use alloc::vec::Vec;
use hotplate_asm::{Lanewise, Size};

/// The node's inputs are a count of bytes, which is a multiple of a vector's, and then what the steps name.
#[derive(Debug)]
pub struct VectorLoop {
    pub lane: Size,
    /// Each one's result is in the vector register with its index.
    pub steps: Vec<VectorStep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorStep {
    /// Before the loop: this input in each lane.
    Broadcast(u8),
    Load(Elements),
    Store(Elements, u8),
    Compute(Lanewise, u8, u8),
    /// Combines the second vector into the first. After the loop its lanes are combined into the node's value.
    Reduce(Lanewise, u8, u8),
}

/// From this many bytes after the address in an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Elements {
    pub input: u8,
    pub offset: i32,
}
