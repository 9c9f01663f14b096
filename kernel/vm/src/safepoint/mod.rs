//! Stopping threads: all of them (a safepoint) or one (a handshake). `docs/safepoints.md` is the tour.
//!
//! The requester marks each thread as held. A blocked thread then cannot run again; a running one is *asked*: the
//! [`Mechanism`] arms its polls, and the requester waits until it has blocked. There is one requester at a time, and
//! no thread ends while there is one.

mod mechanisms;
mod periodic;
mod record;
mod report;
mod state;

pub use mechanisms::{Mechanism, mechanism};
pub use periodic::start_periodic_safepoints;
pub use record::{Poll, Stop, StoppedThread, Summary, Trap};
pub use state::{ARMED, StopState, UNARMED};

use crate::prelude::*;
use core::{marker::PhantomData, sync::atomic::AtomicBool, time::Duration};
use hotplate_platform::{
    rendezvous::Rendezvous,
    sync::{Mutex, MutexGuard, NoPreemption},
};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Safepoints {
    /// Held by the requester, and counts the stops. It is taken while blocked, since its holder waits for those that run.
    requester: Mutex<u64>,
    rendezvous: Rendezvous,
    /// A safepoint is in progress, so a new thread starts out held. It changes under the lock of the thread list.
    holds_all: AtomicBool,
}

/// Proof that every other thread is stopped.
pub struct Safepoint {
    /// As in its [`Summary`].
    pub number: u64,
    pub requested: Duration,
    pub reached: Duration,
    _on_requester: PhantomData<*const ()>,
}

/// The threads that were running when they were marked as held.
type Asked<'a> = SmallVec<&'a Thread, 4>;

fn now() -> Duration {
    platform().monotonic_time()
}

impl Safepoints {
    /// Keeps requesters away, for a blocked thread that is about to end.
    pub fn exclude_requesters(&self) -> MutexGuard<'_, u64> {
        self.requester.lock()
    }

    /// Arms the polls of the asked threads, waits until all have blocked, and leaves each its [`Stop`].
    fn gather(&self, t: &mut Thread, asked: &[&Thread], summary: &mut Summary) {
        (summary.armed, summary.reached) = (summary.requested, summary.requested);
        if asked.is_empty() {
            return;
        }
        self.rendezvous.expect(asked.len() as u32, asked.len() < platform().cpu_count());
        mechanism().arm(asked);
        summary.armed = now();
        let without_cpu = asked.iter().filter(|thread| !platform().hurry(thread.stop.native())).count();
        self.rendezvous.gather(without_cpu == 0, || look_after(t, asked, summary));
        summary.reached = now();
        mechanism().disarm(asked);
        for thread in asked {
            let stop = Stop::of(thread, summary);
            thread.last_stop.set(Some(stop));
            if summary.timed_out || report::is_observed() {
                let name = t.scope(|t| thread.name_as_seen_by(t));
                summary.threads.push(StoppedThread {
                    id: thread.recorded_id(),
                    name,
                    frame: thread.java_frames().next(),
                    stop,
                });
            }
        }
    }
}

/// Reminds the threads that are still late, and names them if their time is up.
fn look_after(t: &mut Thread, asked: &[&Thread], summary: &mut Summary) {
    let flags = &vm().config.flags;
    let deadline = summary.requested + Duration::from_millis(flags.safepoint_timeout_delay);
    let stragglers: Asked = asked.iter().copied().filter(|thread| thread.stop.status.is_running()).collect();
    if flags.safepoint_timeout && !summary.timed_out && !stragglers.is_empty() && now() >= deadline {
        summary.timed_out = true;
        t.scope(|t| report::time_out(t, summary, &stragglers));
    }
    for thread in stragglers {
        mechanism().remind(thread);
        platform().hurry(thread.stop.native());
    }
}

impl Thread {
    /// Runs `operation` while every other thread is stopped. It must not block, allocate objects or run Java code.
    pub fn at_safepoint<R>(&mut self, name: &str, operation: impl FnOnce(&Self, &Safepoint) -> R) -> R {
        let (safepoints, requester) = (&vm().safepoints, self.signal.id);
        let (turn, mut summary) = self.become_requester(name, false);
        let mut asked = Asked::new();
        // SAFETY: no thread that has run ends while there is a requester, and only those are kept.
        unsafe {
            vm().threads.with_all(|all| {
                safepoints.holds_all.store(true, Relaxed);
                asked.extend(all.filter(|thread| thread.signal.id != requester && thread.stop.status.hold()));
            });
        }
        safepoints.gather(self, &asked, &mut summary);
        let Summary { number, requested, reached, .. } = summary;
        let stopped = Safepoint { number, requested, reached, _on_requester: PhantomData };
        crate::compiled::settle_inline_caches(&stopped);
        let result = operation(self, &stopped);
        summary.released = now();

        // SAFETY: no thread is kept.
        let pinned = unsafe {
            vm().threads.with_all(|all| {
                // A thread that wakes must not take this one's CPU while the others are still held.
                let pinned = NoPreemption::enter();
                safepoints.holds_all.store(false, Relaxed);
                all.for_each(|thread| thread.stop.status.release());
                pinned
            })
        };
        drop((turn, pinned));
        report::finished(self, &summary);
        result
    }

    /// Runs `operation` while the thread of a `java.lang.Thread` is stopped, under the rules of a safepoint. The
    /// others run on, unless the mechanism can only stop them all. Gives nothing for a thread that has not started
    /// or has ended.
    pub fn handshake<R>(&mut self, name: &str, target: Obj, operation: impl FnOnce(&Self, &Self) -> R) -> Option<R> {
        let is_target = |t: &Self, thread: &Self| thread.object.oop() == target.oop(t) && thread.stop.has_started();
        if is_target(self, self) {
            return Some(operation(self, self));
        }
        if !mechanism().can_stop_one_thread() {
            return self.at_safepoint(name, |t, stopped| {
                stopped.threads().find(|thread| is_target(t, thread)).map(|thread| operation(t, thread))
            });
        }
        let (turn, mut summary) = self.become_requester(name, true);
        // SAFETY: the thread has started, so it does not end while there is a requester.
        let thread =
            unsafe { vm().threads.with_all(|mut all| Iterator::find(&mut all, |thread| is_target(self, thread))) }?;
        let asked = thread.stop.status.hold().then_some(thread);
        vm().safepoints.gather(self, asked.as_slice(), &mut summary);
        let result = operation(self, thread);
        summary.released = now();
        thread.stop.status.release();
        drop(turn);
        report::finished(self, &summary);
        Some(result)
    }

    fn become_requester<'a>(&mut self, name: &'a str, is_handshake: bool) -> (MutexGuard<'static, u64>, Summary<'a>) {
        let mut turn = self.blocked(|| vm().safepoints.requester.lock());
        *turn += 1;
        let summary = Summary { number: *turn, operation: name, is_handshake, requested: now(), ..Summary::default() };
        (turn, summary)
    }
}
