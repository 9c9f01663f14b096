//! The passes, one to a file. Each takes a tidy graph, and says whether it has changed more than the node lists.

mod counters;
pub mod dead_code;
pub mod dead_stores;
pub mod division;
mod escapes;
pub mod hoist;
pub mod implicit_checks;
pub mod initialize;
mod iterations;
mod known_loads;
mod known_tests;
pub mod mark_cards;
pub mod merge_locks;
pub mod number_values;
pub mod pin_constants;
pub mod range_checks;
pub mod scalar_replacement;
pub mod selects;
pub mod thread_jumps;
pub mod tidy;
pub mod unroll;
mod vectorize;

use crate::ir::{Graph, cfg::Cfg};

pub type Pass = fn(&mut Graph, &Cfg) -> Changed;

/// What a pass leaves for [`tidy`] to do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changed {
    Nodes,
    /// It has replaced values.
    Values,
    Edges,
}
