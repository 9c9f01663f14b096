//! The Java heap and its collector: precise, moving, generational and stop-the-world.
//!
//! The crate knows classes only as [`Shape`]s, and knows neither threads nor safepoints: the VM stops the world
//! and supplies [`Roots`]. `docs/collector.md` has the design.
#![no_std]

extern crate alloc;

mod bitmap;
mod cards;
mod full;
mod heap;
mod memory;
mod object;
mod references;
mod sizing;
mod slots;
mod spaces;
mod verify;
mod young;

pub use cards::{dirty_card, dirty_cards};
pub use heap::{Collection, Heap, HeapConfig, HeapError, Report, Roots, SavedHeap, SpaceUsage};
pub use memory::{Memory, PlatformMemory};
pub use object::*;
pub use references::ReferenceLayout;
pub use slots::{array_size, object_size};
