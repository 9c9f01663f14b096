//! A thread's side of a stop: running and blocked, held and released.
//!
//! A held thread that wants to run says so, and the release itself makes it running. So it gets to its next poll
//! between two stops, however close they are.

use super::{Poll, Trap, now, spin_until};
use crate::prelude::*;
use core::{cell::Cell, mem::offset_of, sync::atomic::AtomicU32, time::Duration};
use hotplate_platform::{
    NativeThread,
    layout::{ARMED_PAGE, POLLING_PAGE},
};

const BLOCKED: u32 = 0;
const RUNNING: u32 = 1;
/// Set and cleared by the requester.
const HELD: u32 = 2;
/// Only beside `HELD`: the thread wants to run, and whether it has gone to sleep over it.
const WAITING: u32 = 4;
const ASLEEP: u32 = 8;

/// The values of the poll word. They are addresses, so that a poll can load through the word or compare it.
pub const UNARMED: u32 = POLLING_PAGE as u32;
pub const ARMED: u32 = ARMED_PAGE as u32;

/// The cells are the thread's own while it runs, and the requester's while it is held and blocked.
pub struct StopState {
    pub poll_word: AtomicU32,
    status: AtomicU32,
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
            status: AtomicU32::new(if vm().safepoints.holds_all.load(Relaxed) { HELD } else { BLOCKED }),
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
        if self.status.compare_exchange(RUNNING, BLOCKED, SeqCst, SeqCst).is_err() {
            self.arrive(HELD);
        }
    }

    /// At a poll. It arrives as one that wants to run, so the next stop does not find it still here.
    pub fn pause(&self, poll: Poll) {
        if self.status.load(SeqCst) & HELD == 0 {
            return self.trap.set(None);
        }
        self.poll.set(Some(poll));
        self.arrive(HELD | WAITING);
        self.wait_for_release();
    }

    fn arrive(&self, status: u32) {
        self.parked.set((now(), platform().current_cpu()));
        self.status.store(status, SeqCst);
        vm().safepoints.arrive();
    }

    /// From blocked to running, once the thread is not held.
    #[inline]
    pub fn enter(&self) {
        if self.update(|status| if status & HELD == 0 { RUNNING } else { HELD | WAITING }) & HELD != 0 {
            self.wait_for_release();
        }
    }

    fn wait_for_release(&self) {
        spin_until(|| self.is_running() || !vm().safepoints.is_brisk.load(Relaxed));
        let asleep = HELD | WAITING | ASLEEP;
        if self.status.compare_exchange(HELD | WAITING, asleep, SeqCst, SeqCst).is_ok() {
            while !self.is_running() {
                platform().wait(&self.status, asleep, None);
            }
        }
    }

    /// Returns the status from before.
    fn update(&self, change: impl Fn(u32) -> u32) -> u32 {
        self.status.fetch_update(SeqCst, SeqCst, |status| Some(change(status))).expect("the change always applies")
    }

    /// Returns whether the thread is running, and so will arrive.
    pub(super) fn hold(&self) -> bool {
        self.status.fetch_or(HELD, SeqCst) & RUNNING != 0
    }

    pub(super) fn release(&self) {
        if self.update(|status| if status & (WAITING | RUNNING) == 0 { BLOCKED } else { RUNNING }) & ASLEEP != 0 {
            platform().wake(&self.status, 1);
        }
    }

    pub(super) fn is_running(&self) -> bool {
        self.status.load(SeqCst) & RUNNING != 0
    }

    pub(super) fn has_started(&self) -> bool {
        self.native.is_completed()
    }

    pub fn native(&self) -> NativeThread {
        *self.native.get().expect("a thread that runs has started")
    }
}
