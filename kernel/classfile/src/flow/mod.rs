//! Analyses of verified or trusted bytecode. They take it that any instruction can throw.

mod blocks;
pub(crate) mod fixpoint;
mod frame_types;
mod liveness;
mod origins;

pub use blocks::*;
pub use frame_types::*;
pub use liveness::*;
pub use origins::*;
