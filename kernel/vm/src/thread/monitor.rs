//! Locks and identity hashes, which share the mark word (`docs/conventions.md` has its states).
//!
//! An object is locked thinly until it is contended, waited on, or both locked and hashed. Then any thread may
//! inflate it, on its owner's behalf: that is why even the owner changes the mark only by compare-and-swap.
//! Each collection deflates the monitors that nobody uses.

use super::{Signal, Status};
use crate::{
    object::RootCell,
    prelude::*,
    safepoint::Safepoint,
    statistics::Delays,
    vm::{address_of, at_address},
};
use alloc::collections::VecDeque;
use core::{mem::offset_of, ptr, sync::atomic::AtomicU32, time::Duration};
use hotplate_heap::Oop;
use hotplate_platform::sync::Mutex;

const TAG_MASK: u32 = 0b11;
const THIN: u32 = 0b01;
pub const INFLATED: u32 = 0b10;
pub const ONE_MORE: u32 = 1 << 2;
pub const COUNT_MASK: u32 = 0xff << 2;
/// In a monitor's `owner`: some thread sleeps until it is free.
pub const CONTENDED: u32 = 0b10;
/// How long a thread leaves a contended monitor alone between tries, before it sleeps. Meanwhile the owner goes in
/// and out undisturbed: it has nobody to wake, and keeps the monitor's cache line.
const BACK_OFFS: [Duration; 5] = [micros(1), micros(2), micros(4), micros(8), micros(16)];

const fn micros(count: u64) -> Duration {
    Duration::from_micros(count)
}

pub(super) fn lock_word(thread_id: u32) -> u32 {
    thread_id << 10 | THIN
}

enum Mark {
    /// Zero until the object is first hashed.
    Unlocked {
        hash: u32,
    },
    Thin {
        owner: u32,
        recursions: u32,
    },
    Inflated(&'static Monitor),
}

impl Mark {
    fn decode(word: u32) -> Self {
        match word & TAG_MASK {
            THIN => Self::Thin { owner: word & !COUNT_MASK, recursions: (word & COUNT_MASK) / ONE_MORE },
            // SAFETY: `inflate` stored the address, and a monitor is freed only after it is taken out of the mark.
            INFLATED => Self::Inflated(unsafe { at_address(word & !TAG_MASK) }),
            _ => Self::Unlocked { hash: word >> 2 },
        }
    }
}

#[derive(Default)]
pub struct Monitor {
    object: RootCell,
    /// The owner's lock word, or zero.
    owner: AtomicU32,
    recursions: AtomicU32,
    hash: AtomicU32,
    /// Threads that are blocked on it, entering or waiting.
    users: AtomicU32,
    waiters: Mutex<VecDeque<&'static Signal>>,
}

impl Monitor {
    pub const OWNER: i32 = offset_of!(Self, owner) as i32;
    pub const RECURSIONS: i32 = offset_of!(Self, recursions) as i32;

    fn is_owned_by(&self, t: &Thread) -> bool {
        self.owner.load(Relaxed) & !CONTENDED == t.lock_word
    }

    fn acquire(&self, t: &mut Thread) {
        let me = t.lock_word;
        if self.owner.compare_exchange(0, me, Acquire, Relaxed).is_ok() {
            return;
        }
        self.users.fetch_add(1, Relaxed);
        t.waits.monitor = address_of(self);
        let wait = t.waits.blocked.begin();
        t.set_status(Status::Blocked);
        t.blocked(|| {
            let mut claim = me;
            while !self.try_for_a_while(claim) {
                let owner = self.owner.load(Relaxed);
                if owner != 0 && self.owner.compare_exchange(owner, owner | CONTENDED, Relaxed, Relaxed).is_ok() {
                    platform().wait(&self.owner, owner | CONTENDED, None);
                    // Having slept, this thread cannot know that it was the only one, so it passes the flag on.
                    claim = me | CONTENDED;
                }
            }
        });
        t.set_status(Status::Runnable);
        t.waits.blocked.end(wait);
        t.waits.monitor = 0;
        self.users.fetch_sub(1, Relaxed);
    }

    fn try_for_a_while(&self, claim: u32) -> bool {
        let take = || self.owner.compare_exchange(0, claim, Acquire, Relaxed).is_ok();
        let take_later = |&pause: &Duration| {
            let end = platform().monotonic_time() + pause;
            while platform().monotonic_time() < end {}
            take()
        };
        // A monitor that others sleep for is not about to be free.
        let may_be_brief = |_: &&Duration| platform().cpu_count() > 1 && self.owner.load(Relaxed) & CONTENDED == 0;
        take() || BACK_OFFS.iter().take_while(may_be_brief).any(take_later)
    }

    fn release(&self) {
        if self.owner.swap(0, Release) & CONTENDED != 0 {
            platform().wake(&self.owner, 1);
        }
    }
}

/// What a thread dump says of a thread's waiting.
#[derive(Default)]
pub struct Waits {
    /// The address of the monitor that it is entering or waiting on, or zero.
    monitor: u32,
    pub blocked: Delays,
    pub waited: Delays,
}

#[derive(Default)]
pub struct Monitors {
    #[expect(clippy::vec_box, reason = "mark words hold their addresses")]
    inflated: Mutex<Vec<Box<Monitor>>>,
    hashes: AtomicU32,
}

impl Monitors {
    pub fn deflate_idle(&self, t: &Thread, _stopped: &Safepoint) {
        self.inflated.lock().retain(|monitor| {
            let in_use = monitor.owner.load(Relaxed) != 0 || monitor.users.load(Relaxed) != 0;
            // SAFETY: the cell is a root, and outlives the handle.
            if let Some(object) = unsafe { Obj::in_slot((&raw const monitor.object).cast()) }.filter(|_| !in_use) {
                object.mark(t).store(monitor.hash.load(Relaxed) << 2, Relaxed);
            }
            in_use
        });
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&mut Oop)) {
        self.inflated.lock().iter().for_each(|monitor| monitor.object.visit(visit));
    }

    /// 30 well-spread bits, never zero.
    fn next_hash(&self) -> u32 {
        let spread = self.hashes.fetch_add(1, Relaxed).wrapping_add(1).wrapping_mul(0x9e37_79b9);
        ((spread ^ spread >> 15).wrapping_mul(0x85eb_ca6b) >> 2).max(1)
    }
}

impl Obj {
    fn swap_mark(self, t: &Thread, old: u32, new: u32) -> bool {
        self.mark(t).compare_exchange(old, new, AcqRel, Relaxed).is_ok()
    }

    /// Valid until the next safepoint, unless the caller owns or uses it.
    fn inflate(self, t: &Thread) -> &'static Monitor {
        loop {
            let word = self.mark(t).load(Acquire);
            let monitor = Box::new(match Mark::decode(word) {
                Mark::Inflated(monitor) => return monitor,
                Mark::Unlocked { hash } => Monitor { hash: hash.into(), ..Monitor::default() },
                Mark::Thin { owner, recursions } => {
                    Monitor { owner: owner.into(), recursions: recursions.into(), ..Monitor::default() }
                }
            });
            monitor.object.set(t, Some(self));
            if self.swap_mark(t, word, address_of(&*monitor) | INFLATED) {
                vm().monitors.inflated.lock().push(monitor);
            }
        }
    }

    pub fn identity_hash(self, t: &Thread) -> i32 {
        loop {
            match Mark::decode(self.mark(t).load(Acquire)) {
                Mark::Unlocked { hash: 0 } => drop(self.swap_mark(t, 0, vm().monitors.next_hash() << 2)),
                Mark::Unlocked { hash } => return hash as i32,
                Mark::Thin { .. } => drop(self.inflate(t)),
                Mark::Inflated(monitor) => match monitor.hash.load(Relaxed) {
                    0 => drop(monitor.hash.compare_exchange(0, vm().monitors.next_hash(), Relaxed, Relaxed)),
                    hash => return hash as i32,
                },
            }
        }
    }
}

impl Thread {
    pub fn lock(&mut self, object: Obj) {
        loop {
            let word = object.mark(self).load(Acquire);
            let thin = match Mark::decode(word) {
                Mark::Unlocked { hash: 0 } => self.lock_word,
                Mark::Thin { owner, .. } if owner == self.lock_word && word & COUNT_MASK != COUNT_MASK => {
                    word + ONE_MORE
                }
                _ => break,
            };
            if object.swap_mark(self, word, thin) {
                return;
            }
        }
        let monitor = object.inflate(self);
        if monitor.is_owned_by(self) {
            monitor.recursions.store(monitor.recursions.load(Relaxed) + 1, Relaxed);
        } else {
            monitor.acquire(self);
        }
    }

    /// Never blocks. Returns false if this thread does not own the monitor.
    pub fn unlock(&self, object: Obj) -> bool {
        loop {
            let word = object.mark(self).load(Acquire);
            match Mark::decode(word) {
                Mark::Thin { owner, recursions } if owner == self.lock_word => {
                    if object.swap_mark(self, word, if recursions == 0 { 0 } else { word - ONE_MORE }) {
                        return true;
                    }
                }
                Mark::Inflated(monitor) if monitor.is_owned_by(self) => {
                    match monitor.recursions.load(Relaxed) {
                        0 => monitor.release(),
                        count => monitor.recursions.store(count - 1, Relaxed),
                    }
                    return true;
                }
                _ => return false,
            }
        }
    }

    pub fn synchronized<R>(&mut self, object: Obj, action: impl FnOnce(&mut Self) -> R) -> R {
        self.lock(object);
        let result = action(self);
        self.unlock(object);
        result
    }

    pub fn holds_lock(&self, object: Obj) -> bool {
        match Mark::decode(object.mark(self).load(Acquire)) {
            Mark::Unlocked { .. } => false,
            Mark::Thin { owner, .. } => owner == self.lock_word,
            Mark::Inflated(monitor) => monitor.is_owned_by(self),
        }
    }

    /// The object that this thread is entering or waiting on, and the `java.lang.Thread` that owns it.
    pub fn awaited_monitor(&self, t: &Self, stopped: &Safepoint) -> Option<(Obj, Option<Obj>)> {
        // SAFETY: a monitor is not freed while a thread uses it.
        let monitor = (self.waits.monitor != 0).then(|| unsafe { at_address::<Monitor>(self.waits.monitor) })?;
        let owner = stopped.threads().find(|&other| !ptr::eq(other, self) && monitor.is_owned_by(other));
        Some((monitor.object.get(t)?, owner.and_then(|owner| owner.object.get(t))))
    }

    pub fn throw_not_owner(&mut self) -> Thrown {
        self.throw(throws::ILLEGAL_MONITOR_STATE, "current thread is not owner")
    }

    pub fn wait(&mut self, object: Obj, timeout: Option<Duration>) -> Result<()> {
        if !self.holds_lock(object) {
            return Err(self.throw_not_owner());
        }
        let (monitor, signal) = (object.inflate(self), self.signal);
        monitor.users.fetch_add(1, Relaxed);
        signal.notified.store(false, Relaxed);
        monitor.waiters.lock().push_back(signal);
        let recursions = monitor.recursions.swap(0, Relaxed);
        monitor.release();
        let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
        self.waits.monitor = address_of(monitor);
        self.wait_until(status, timeout, |signal| signal.notified.load(SeqCst));
        self.waits.monitor = 0;
        monitor.acquire(self);
        monitor.recursions.store(recursions, Relaxed);
        monitor.users.fetch_sub(1, Relaxed);
        // A notified thread returns normally even if it was interrupted too, so that the notification is not lost.
        if !signal.notified.load(SeqCst) {
            monitor.waiters.lock().retain(|&waiter| !ptr::eq(waiter, signal));
            if self.take_interrupt() {
                return Err(self.throw_without_message(throws::INTERRUPTED));
            }
        }
        Ok(())
    }

    pub fn notify(&mut self, object: Obj, all: bool) -> Result<()> {
        if !self.holds_lock(object) {
            return Err(self.throw_not_owner());
        }
        if let Mark::Inflated(monitor) = Mark::decode(object.mark(self).load(Acquire)) {
            let mut waiters = monitor.waiters.lock();
            let count = if all { waiters.len() } else { waiters.len().min(1) };
            for waiter in waiters.drain(..count) {
                waiter.notified.store(true, SeqCst);
                waiter.wake();
            }
        }
        Ok(())
    }
}
