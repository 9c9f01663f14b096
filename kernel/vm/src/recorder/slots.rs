//! Carries raw values out of an interrupt or a signal handler.
//!
//! The handler claims a slot with one atomic operation and fills it in place. It never waits: if the slot is still
//! taken, the value counts as lost. The slots are written once beforehand, so filling one takes no page fault.

use crate::prelude::*;
use core::{
    cell::UnsafeCell,
    sync::atomic::{AtomicU32, AtomicUsize},
};

const FREE: u32 = 1;
const IN_USE: u32 = 2;
const FULL: u32 = 3;

struct Slot<T> {
    state: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: only whoever has made the slot `IN_USE` touches the value.
unsafe impl<T: Send> Sync for Slot<T> {}

impl<T> Slot<T> {
    /// Returns false if the slot is not in the state `from`.
    fn pass(&self, from: u32, to: u32, action: impl FnOnce(&mut T)) -> bool {
        if self.state.load(Relaxed) != from || self.state.compare_exchange(from, IN_USE, Acquire, Relaxed).is_err() {
            return false;
        }
        // SAFETY: see `Sync`.
        action(unsafe { &mut *self.value.get() });
        self.state.store(to, Release);
        true
    }
}

pub struct Slots<T> {
    slots: Box<[Slot<T>]>,
    next: AtomicUsize,
    lost: AtomicU32,
}

impl<T> Slots<T> {
    pub fn new(count: usize, blank: impl Fn() -> T) -> Self {
        let slots = (0..count).map(|_| Slot { state: AtomicU32::new(FREE), value: UnsafeCell::new(blank()) }).collect();
        Self { slots, next: AtomicUsize::new(0), lost: AtomicU32::new(0) }
    }

    pub fn fill(&self, write: impl FnOnce(&mut T)) {
        if !self.slots[self.next.fetch_add(1, Relaxed) % self.slots.len()].pass(FREE, FULL, write) {
            self.lost.fetch_add(1, Relaxed);
        }
    }

    /// Empties the full slots, in any order. Returns how many values were lost since the last time.
    pub fn drain(&self, mut read: impl FnMut(&T)) -> u32 {
        for slot in &self.slots {
            slot.pass(FULL, FREE, |value| read(value));
        }
        self.lost.swap(0, Relaxed)
    }
}
