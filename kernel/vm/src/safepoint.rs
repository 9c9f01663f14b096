//! Stopping the world.
//!
//! One word counts the running threads. To stop them, a thread raises the request in that word and arms the polling
//! page; each one in Java then faults into a `SafepointBlob`, which blocks. A thread that wants to run during a
//! safepoint counts itself as waiting, and the release counts all of those as running at once. So each makes
//! progress between two safepoints, however close they are.

use crate::prelude::*;
use core::{
    marker::PhantomData,
    sync::atomic::{AtomicU32, AtomicU64},
};
use hotplate_platform::sync::Mutex;

const RUNNING: u64 = 1;
const WAITING: u64 = 1 << 20;
const COUNT_MASK: u64 = WAITING - 1;
const REQUESTED: u64 = 1 << 40;
const EPOCH: u64 = 1 << 41;

#[derive(Default)]
pub struct Safepoints {
    state: AtomicU64,
    /// Changes when the requester is the last thread that runs.
    arrivals: AtomicU32,
    /// Changes at each release.
    releases: AtomicU32,
    /// Held by the requester. It is taken while blocked, since its holder waits for all that run.
    requester: Mutex<()>,
}

/// Proof that every other thread is stopped.
pub struct Safepoint(PhantomData<*const ()>);

impl Safepoints {
    /// From running to blocked.
    pub fn leave(&self) {
        let state = self.state.fetch_sub(RUNNING, SeqCst) - RUNNING;
        if state & REQUESTED != 0 && state & COUNT_MASK == 1 {
            self.arrivals.fetch_add(1, SeqCst);
            platform().wake(&self.arrivals, 1);
        }
    }

    /// From blocked to running, once no safepoint is in progress.
    pub fn enter(&self) {
        let before = self.update(|state| state + if state & REQUESTED == 0 { RUNNING } else { WAITING });
        if before & REQUESTED != 0 {
            self.wait_on(&self.releases, |state| state / EPOCH != before / EPOCH);
        }
    }

    fn update(&self, change: impl Fn(u64) -> u64) -> u64 {
        self.state.fetch_update(SeqCst, SeqCst, |state| Some(change(state))).expect("the change always applies")
    }

    fn wait_on(&self, events: &AtomicU32, is_reached: impl Fn(u64) -> bool) {
        loop {
            let seen = events.load(SeqCst);
            if is_reached(self.state.load(SeqCst)) {
                return;
            }
            platform().wait(events, seen, None);
        }
    }

    fn release(&self) {
        let before = self.update(|state| {
            let waiting = state / WAITING & COUNT_MASK;
            (state - REQUESTED - waiting * WAITING + waiting * RUNNING).wrapping_add(EPOCH)
        });
        if before / WAITING & COUNT_MASK != 0 {
            self.releases.fetch_add(1, SeqCst);
            platform().wake(&self.releases, u32::MAX);
        }
    }
}

impl Thread {
    /// Runs `operation` while every other thread is stopped. It must not block, allocate objects or run Java code.
    pub fn at_safepoint<R>(&mut self, name: &str, operation: impl FnOnce(&Self, &Safepoint) -> R) -> R {
        let safepoints = &vm().safepoints;
        let requester = self.blocked(|| safepoints.requester.lock());
        let start = platform().monotonic_time();
        let others = (safepoints.state.fetch_or(REQUESTED, SeqCst) & COUNT_MASK) - 1;
        if others > 0 {
            platform().arm_polling_page(true);
            safepoints.wait_on(&safepoints.arrivals, |state| state & COUNT_MASK == 1);
            platform().arm_polling_page(false);
        }
        let reached = platform().monotonic_time();
        let result = operation(self, &Safepoint(PhantomData));
        let (to_stop, stopped) = (reached - start, platform().monotonic_time() - reached);
        safepoints.release();
        drop(requester);
        log!(Safepoint, "{name}: stopped {others} running threads in {} us, held for {} us", to_stop.as_micros(), stopped.as_micros());
        result
    }
}
