//! [`Countdown`]: a counter that costs the interpreter one subtraction and one branch.

use crate::prelude::*;
use core::sync::atomic::{AtomicI32, AtomicU64};

/// Threads race on it, so its count is close and not exact.
#[derive(Default)]
#[repr(C)]
pub struct Countdown {
    /// First, for generated code, which calls Rust when it falls below zero.
    left: AtomicI32,
    /// What the count will be when `left` is zero.
    goal: AtomicU64,
}

impl Countdown {
    /// All events so far.
    pub fn count(&self) -> u64 {
        self.goal.load(Relaxed).saturating_add_signed(-i64::from(self.left.load(Relaxed)))
    }

    /// Lets this many more events pass.
    pub fn restart(&self, events: u64) {
        let left = i32::try_from(events).unwrap_or(i32::MAX);
        self.goal.store(self.count() + left as u64, Relaxed);
        self.left.store(left, Relaxed);
    }
}
