//! The protocol by which a requester stops threads: for a safepoint, all of them, and for a handshake, one.
//!
//! A thread is running or blocked. The requester marks it as held, and from then on it cannot go from blocked to
//! running. One that was running counts as late until it blocks. A held thread that wants to run says so, and the
//! release itself makes it running, so it gets to its next poll between two stops, however close they are.
//!
//! There is one requester at a time. The protocol knows its atomics only through [`Word`], so `tests/rendezvous.rs`
//! runs this very code through every interleaving.

use crate::platform;
use core::{
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    time::Duration,
};

const BLOCKED: u32 = 0;
const RUNNING: u32 = 1;
/// Set and cleared by the requester.
const HELD: u32 = 2;
/// Only beside `HELD`: the thread wants to run, and whether it has gone to sleep over it.
const WAITING: u32 = 4;
const ASLEEP: u32 = 8;

/// How long either side of a stop spins before it sleeps. Most stops are over sooner than a sleeper wakes.
const SPIN: Duration = Duration::from_micros(50);
/// How often a sleeping requester looks after the late threads.
const REMINDER: Duration = Duration::from_millis(1);

/// A sequentially consistent word that threads can sleep on.
pub trait Word: From<u32> {
    fn get(&self) -> u32;
    fn set(&self, value: u32);
    /// Changes it atomically, and returns what it was.
    fn modify(&self, change: impl Fn(u32) -> u32) -> u32;
    /// Whether it held `old`.
    fn replace_if(&self, old: u32, new: u32) -> bool {
        self.modify(|value| if value == old { new } else { value }) == old
    }
    /// Sleeps while it holds `expected`. May return early.
    fn sleep(&self, expected: u32, timeout: Option<Duration>);
    fn wake(&self, urgently: bool);
    /// Tries for a short while, and says whether the condition has come true.
    fn spin_until(condition: impl Fn() -> bool) -> bool;
}

impl Word for AtomicU32 {
    #[inline]
    fn get(&self) -> u32 {
        self.load(SeqCst)
    }

    #[inline]
    fn set(&self, value: u32) {
        self.store(value, SeqCst);
    }

    #[inline]
    fn modify(&self, change: impl Fn(u32) -> u32) -> u32 {
        self.update(SeqCst, SeqCst, change)
    }

    #[inline]
    fn replace_if(&self, old: u32, new: u32) -> bool {
        self.compare_exchange(old, new, SeqCst, SeqCst).is_ok()
    }

    fn sleep(&self, expected: u32, timeout: Option<Duration>) {
        platform().wait(self, expected, timeout);
    }

    fn wake(&self, urgently: bool) {
        if urgently { platform().wake_urgently(self) } else { platform().wake(self, 1) }
    }

    fn spin_until(condition: impl Fn() -> bool) -> bool {
        let mut deadline = None;
        while !(0..200).any(|_| condition()) {
            let now = platform().monotonic_time();
            if now >= *deadline.get_or_insert(now + SPIN) {
                return false;
            }
        }
        true
    }
}

/// What the requester and all threads share.
pub struct Rendezvous<W = AtomicU32> {
    /// It dips below zero if a thread blocks before the requester has counted it.
    late: W,
    /// The requester is on a CPU and expects to keep it, so a held thread may as well spin.
    is_brisk: W,
}

impl<W: Word> Default for Rendezvous<W> {
    fn default() -> Self {
        Self { late: 0.into(), is_brisk: 0.into() }
    }
}

impl<W: Word> Rendezvous<W> {
    /// Counts the threads that were running when they were held.
    pub fn expect(&self, late: u32, is_brisk: bool) {
        self.is_brisk.set(is_brisk.into());
        self.late.modify(|count| count.wrapping_add(late));
    }

    /// Returns once they have all blocked. It calls `look_after` each time that it wakes.
    pub fn gather(&self, may_spin: bool, mut look_after: impl FnMut()) {
        if may_spin && self.is_brisk.get() != 0 && W::spin_until(|| self.late.get() == 0) {
            return;
        }
        self.is_brisk.set(0);
        while let late @ 1.. = self.late.get() {
            self.late.sleep(late, Some(REMINDER));
            look_after();
        }
    }

    fn arrive(&self) {
        if self.late.modify(|count| count.wrapping_sub(1)) == 1 && self.is_brisk.get() == 0 {
            self.late.wake(true);
        }
    }
}

/// One thread's part.
pub struct Status<W = AtomicU32>(W);

impl<W: Word> Status<W> {
    /// A new thread is blocked, and during a safepoint it is held too.
    pub fn new(is_held: bool) -> Self {
        Self(if is_held { HELD } else { BLOCKED }.into())
    }

    /// From running to blocked. If the requester waits for that, `on_arrival` comes just before.
    #[inline]
    pub fn leave(&self, rendezvous: &Rendezvous<W>, on_arrival: impl FnOnce()) {
        if !self.0.replace_if(RUNNING, BLOCKED) {
            on_arrival();
            self.0.set(HELD);
            rendezvous.arrive();
        }
    }

    /// From blocked to running, once the thread is not held.
    #[inline]
    pub fn enter(&self, rendezvous: &Rendezvous<W>) {
        if self.0.modify(|status| if status & HELD == 0 { RUNNING } else { HELD | WAITING }) & HELD != 0 {
            self.wait_for_release(rendezvous);
        }
    }

    /// At a poll: blocks until the release, if it is held. Returns whether it was.
    pub fn pause(&self, rendezvous: &Rendezvous<W>, on_arrival: impl FnOnce()) -> bool {
        let is_held = self.0.get() & HELD != 0;
        if is_held {
            on_arrival();
            self.0.set(HELD | WAITING);
            rendezvous.arrive();
            self.wait_for_release(rendezvous);
        }
        is_held
    }

    fn wait_for_release(&self, rendezvous: &Rendezvous<W>) {
        W::spin_until(|| self.is_running() || rendezvous.is_brisk.get() == 0);
        let asleep = HELD | WAITING | ASLEEP;
        if self.0.replace_if(HELD | WAITING, asleep) {
            while !self.is_running() {
                self.0.sleep(asleep, None);
            }
        }
    }

    /// Returns whether the thread is running, and so is late.
    pub fn hold(&self) -> bool {
        self.0.modify(|status| status | HELD) & RUNNING != 0
    }

    pub fn release(&self) {
        if self.0.modify(|status| if status & (WAITING | RUNNING) == 0 { BLOCKED } else { RUNNING }) & ASLEEP != 0 {
            self.0.wake(false);
        }
    }

    pub fn is_running(&self) -> bool {
        self.0.get() & RUNNING != 0
    }
}
