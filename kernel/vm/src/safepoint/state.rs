//! A thread's side of a stop: its place in the [`rendezvous`](hotplate_platform::rendezvous), and what it has seen.

use super::{Poll, Trap, now};
use crate::prelude::*;
use core::{cell::Cell, mem::offset_of, sync::atomic::AtomicU32, time::Duration};
use hotplate_platform::{
    NativeThread,
    layout::{ARMED_PAGE, POLLING_PAGE},
    rendezvous::Status,
};

/// The values of the poll word. They are addresses, so that a poll can load through the word or compare it.
pub const UNARMED: u32 = POLLING_PAGE as u32;
pub const ARMED: u32 = ARMED_PAGE as u32;

/// The cells are the thread's own while it runs, and the requester's while it is held and blocked.
pub struct StopState {
    pub poll_word: AtomicU32,
    pub(super) status: Status,
    native: spin::Once<NativeThread>,
    /// What has happened since the thread was asked.
    pub trap: Cell<Option<Trap>>,
    pub poll: Cell<Option<Poll>>,
    /// When, and on which CPU.
    pub(super) parked: Cell<(Duration, u32)>,
    /// How many instructions in a row the thread has been stepped through stubs.
    pub(super) steps_in_stubs: Cell<u32>,
}

impl StopState {
    /// From the start of the [`Thread`].
    pub const POLL_WORD: i32 = offset_of!(Thread, stop.poll_word) as i32;

    /// For a thread that is about to be listed, under the list's lock.
    pub fn new() -> Self {
        Self {
            poll_word: AtomicU32::new(UNARMED),
            status: Status::new(vm().safepoints.holds_all.load(Relaxed)),
            native: spin::Once::new(),
            trap: Cell::new(None),
            poll: Cell::new(None),
            parked: Cell::default(),
            steps_in_stubs: Cell::new(0),
        }
    }

    /// The first [`StopState::enter`], on the thread itself.
    pub fn start(&self) {
        self.native.call_once(|| platform().current_thread());
        self.enter();
    }

    /// From running to blocked.
    #[inline]
    pub fn leave(&self) {
        self.status.leave(&vm().safepoints.rendezvous, || self.note_arrival());
    }

    /// At a poll.
    pub fn pause(&self, poll: Poll) {
        let on_arrival = || {
            self.poll.set(Some(poll));
            self.note_arrival();
        };
        if !self.status.pause(&vm().safepoints.rendezvous, on_arrival) {
            self.trap.set(None);
        }
    }

    fn note_arrival(&self) {
        self.parked.set((now(), platform().current_cpu()));
    }

    /// From blocked to running, once the thread is not held.
    #[inline]
    pub fn enter(&self) {
        self.status.enter(&vm().safepoints.rendezvous);
    }

    pub(super) fn has_started(&self) -> bool {
        self.native.is_completed()
    }

    pub fn native(&self) -> NativeThread {
        *self.native.get().expect("a thread that runs has started")
    }
}
