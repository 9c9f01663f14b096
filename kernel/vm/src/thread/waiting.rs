//! Sleeping, parking and being interrupted. All of a thread's waits are on one word of its [`Signal`].

use crate::{prelude::*, vm::at_address};
use core::{
    sync::atomic::{AtomicBool, AtomicU32},
    time::Duration,
};

/// `Thread.threadStatus`, in JVMTI's bits.
#[derive(Clone, Copy)]
pub enum Status {
    New = 0,
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

/// The part of a thread that other threads touch.
#[derive(Default)]
pub struct Signal {
    pub id: u32,
    /// Counts wake-ups.
    events: AtomicU32,
    /// `LockSupport`'s permit.
    permit: AtomicBool,
    pub(super) notified: AtomicBool,
    pub(super) is_suspended: AtomicBool,
}

impl Signal {
    pub(super) fn new(id: u32) -> Self {
        Self { id, ..Self::default() }
    }

    pub(super) fn reset(&self) {
        self.permit.store(false, Relaxed);
        self.is_suspended.store(false, Relaxed);
    }

    /// That of a `java.lang.Thread`, if it is alive.
    pub fn of(t: &Thread, thread: Obj) -> Option<&'static Self> {
        let address = thread.get(t, vm().universe.known().thread_signal);
        // SAFETY: `adopt` stored the address, and signals are never freed.
        (address != 0).then(|| unsafe { at_address(address as u32) })
    }

    pub(super) fn wake(&self) {
        self.events.fetch_add(1, SeqCst);
        platform().wake(&self.events, 1);
    }

    pub(super) fn wait_for_resumption(&self) {
        while let (seen, true) = (self.events.load(SeqCst), self.is_suspended.load(SeqCst)) {
            platform().wait(&self.events, seen, None);
        }
    }

    pub fn unpark(&self) {
        if !self.permit.swap(true, SeqCst) {
            self.wake();
        }
    }

    /// The library has set the thread's `interrupted` field.
    pub fn interrupt(&self) {
        self.permit.store(true, SeqCst);
        self.wake();
    }
}

impl Thread {
    pub fn set_status(&self, status: Status) {
        if let Some(thread) = self.object_now() {
            thread.set(self, vm().universe.known().thread_status, status as i32);
        }
    }

    /// The cell itself as a handle, so that a loop makes no new ones.
    fn object_now(&self) -> Option<Obj> {
        // SAFETY: the cell is a root, and outlives the handle.
        unsafe { Obj::in_slot((&raw const self.object).cast()) }
    }

    fn is_interrupted(&self) -> bool {
        self.object_now().is_some_and(|thread| thread.get(self, vm().universe.known().thread_interrupted))
    }

    /// Clears the interrupt, and says whether there was one.
    pub(super) fn take_interrupt(&self) -> bool {
        let thread = self.object_now().filter(|_| self.is_interrupted());
        thread.inspect(|thread| thread.set(self, vm().universe.known().thread_interrupted, false)).is_some()
    }

    /// Blocks until `is_done`, an interrupt, or the time-out.
    pub(super) fn wait_until(&mut self, status: Status, timeout: Option<Duration>, is_done: impl Fn(&Signal) -> bool) {
        let signal = self.signal;
        let deadline = timeout.map(|timeout| platform().monotonic_time().saturating_add(timeout));
        let wait = self.waits.waited.begin();
        self.set_status(status);
        loop {
            let seen = signal.events.load(SeqCst);
            let left = deadline.map(|deadline| deadline.saturating_sub(platform().monotonic_time()));
            if is_done(signal) || self.is_interrupted() || left == Some(Duration::ZERO) {
                break;
            }
            self.blocked(|| platform().wait(&signal.events, seen, left));
        }
        self.set_status(Status::Runnable);
        self.waits.waited.end(wait);
    }

    pub fn park(&mut self, timeout: Option<Duration>) {
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        self.wait_until(status, timeout, |signal| signal.permit.swap(false, SeqCst));
    }

    pub fn sleep(&mut self, duration: Duration) -> Result<()> {
        self.wait_until(Status::Sleeping, Some(duration), |_| false);
        if self.take_interrupt() { Err(self.throw(throws::INTERRUPTED, "sleep interrupted")) } else { Ok(()) }
    }
}
