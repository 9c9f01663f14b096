//! Who runs where: one first-come queue for all CPUs, futex-style waiting, and time-outs.
//!
//! One lock guards it all. A thread holds it across a switch and the next thread releases it, so no CPU can pick up
//! a thread that is still leaving another. Nothing here allocates, since interrupt handlers wake threads.
//!
//! A CPU's timer runs only for a reason. Some CPU's alarm is no later than the first time-out. A thread that becomes
//! ready either claims an idle CPU or starts a time slice on the CPU that woke it. Under TCG a busy CPU also
//! ticks to check its TLB.

use super::{Thread, switch};
use crate::{
    clock::Instant,
    cpu::{self, Cpu, apic, features, preemption},
    interrupt::{Frame, Vector},
    lock::{IrqGuard, IrqLock},
    memory::{tcg_tlb::Checks, tlb},
    sampling,
};
use core::{
    ptr,
    sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering::*},
    time::Duration,
};
use hotplate_protocol::channel::MAX_CPUS;
use intrusive_collections::{
    KeyAdapter, LinkedList, LinkedListAtomicLink, RBTree, RBTreeAtomicLink, intrusive_adapter,
};
use x86_64::instructions::interrupts;

const TIME_SLICE: Duration = Duration::from_millis(3);
/// How long an idle CPU watches for work before it halts. Ending a halt costs the waker an IPI and the host a wake-up.
const WATCH: Duration = Duration::from_micros(50);
const WAITER_LISTS: usize = 1 << 10;

intrusive_adapter!(pub(super) Queued = &'static Thread: Thread { queue_link => LinkedListAtomicLink });
intrusive_adapter!(ByDeadline = &'static Thread: Thread { timeout_link => RBTreeAtomicLink });

impl KeyAdapter<'_> for ByDeadline {
    type Key = Instant;

    fn get_key(&self, thread: &Thread) -> Instant {
        Instant(thread.deadline.load(Relaxed))
    }
}

// What a CPU is doing. Whoever has work for an idle CPU claims it by making it busy.
const OFFLINE: u8 = 0;
const BUSY: u8 = 1;
const WATCHING: u8 = 2;
const HALTED: u8 = 3;

/// The part of a CPU's state that is read without the lock.
pub struct CpuState {
    activity: AtomicU8,
    idle_thread: Thread,
}

impl CpuState {
    pub const fn new() -> Self {
        Self { activity: AtomicU8::new(OFFLINE), idle_thread: Thread::new() }
    }

    pub fn is_online(&self) -> bool {
        self.activity.load(SeqCst) != OFFLINE
    }

    pub fn is_busy(&self) -> bool {
        self.activity.load(SeqCst) == BUSY
    }
}

#[derive(Clone, Copy)]
pub(super) struct Seat {
    /// `None` while the CPU is idle.
    pub(super) running: Option<&'static Thread>,
    running_since: Instant,
    /// What its threads have had of it before that, in nanoseconds.
    cpu_time: u64,
    /// When the CPU's timer fires.
    alarm: Instant,
    /// The next tick ends a time slice.
    is_slicing: bool,
    tlb_checks: Checks,
    samples: sampling::Schedule,
}

impl Seat {
    /// Books the time that has passed to the thread that runs here.
    fn charge(&mut self) {
        let now = Instant::now().max(self.running_since);
        let passed = now.0 - core::mem::replace(&mut self.running_since, now).0;
        if let Some(thread) = self.running {
            self.cpu_time += passed;
            thread.cpu_time.store(thread.cpu_time.load(Relaxed) + passed, Relaxed);
        }
    }
}

pub(super) struct Scheduler {
    pub(super) ready: LinkedList<Queued>,
    /// By a hash of the word's address.
    waiters: [LinkedList<Queued>; WAITER_LISTS],
    timeouts: RBTree<ByDeadline>,
    pub(super) seats: [Seat; MAX_CPUS],
    /// The interrupts to send once the lock is free, by CPU.
    pub(super) to_send: [Option<Vector>; MAX_CPUS],
}

static SCHEDULER: IrqLock<Scheduler> = IrqLock::new(Scheduler {
    ready: LinkedList::new(Queued::NEW),
    waiters: [const { LinkedList::new(Queued::NEW) }; WAITER_LISTS],
    timeouts: RBTree::new(ByDeadline::NEW),
    seats: [Seat {
        running: None,
        running_since: Instant(0),
        cpu_time: 0,
        alarm: Instant::NEVER,
        is_slicing: false,
        tlb_checks: Checks::new(),
        samples: sampling::Schedule::new(),
    }; MAX_CPUS],
    to_send: [None; MAX_CPUS],
});

/// A hint, for a thread that could spin or sleep: whether the ready queue has anyone in it.
static HAS_READY: AtomicBool = AtomicBool::new(false);

pub fn has_ready_threads() -> bool {
    HAS_READY.load(Relaxed)
}

pub(super) fn start(thread: &'static Thread) {
    waking(|scheduler| scheduler.make_ready(thread));
}

/// With preemption off it returns at once, as any wait may.
pub fn wait(word: &AtomicU32, expected: u32, deadline: Instant) {
    if !preemption::is_enabled() || word.load(Relaxed) != expected {
        return;
    }
    let mut scheduler = SCHEDULER.lock();
    if word.load(SeqCst) != expected {
        return;
    }
    let thread = scheduler.seat().running.expect("only a thread can wait");
    thread.word.store(word.as_ptr() as usize, Relaxed);
    scheduler.waiters_for(word.as_ptr() as usize).push_back(thread);
    if deadline != Instant::NEVER {
        thread.deadline.store(deadline.0, Relaxed);
        scheduler.timeouts.insert(thread);
        scheduler.set_alarm(deadline);
    }
    run_next(&mut scheduler);
}

/// Returns whether an interrupt handler that calls this should preempt the thread that it has interrupted.
pub fn wake(word: &AtomicU32, count: u32) -> bool {
    waking(|scheduler| {
        (0..count).all(|_| scheduler.wake_one(word).is_some());
        scheduler.should_preempt()
    })
}

#[inline(never)]
pub fn yield_now() {
    if !preemption::is_enabled() {
        return;
    }
    let mut scheduler = SCHEDULER.lock();
    Cpu::current().clear_preemption_request();
    if let Some(thread) = scheduler.seat().running.filter(|_| !scheduler.ready.is_empty()) {
        scheduler.ready.push_back(thread);
        run_next(&mut scheduler);
    }
}

/// Of one thread, or of all.
pub fn cpu_time(thread: Option<&Thread>) -> Duration {
    let seats = &mut SCHEDULER.lock().seats[..cpu::all().len()];
    seats.iter_mut().for_each(Seat::charge);
    let total = || seats.iter().map(|seat| seat.cpu_time).sum();
    Duration::from_nanos(thread.map_or_else(total, |thread| thread.cpu_time.load(Relaxed)))
}

pub fn set_sample_context(context: usize) {
    let mut scheduler = SCHEDULER.lock();
    scheduler.seat().running.expect("only a thread has a context").sample_context.store(context, Relaxed);
    // This CPU may have been busy since before the sampling began.
    scheduler.set_alarm(Instant::now());
}

/// Handles a tick. Returns whether to preempt the interrupted thread.
pub fn tick(interrupted: &Frame) -> bool {
    waking(|scheduler| {
        scheduler.seat().alarm = Instant::NEVER;
        let now = Instant::now();
        while let Some(thread) = scheduler.timeouts.front().clone_pointer() {
            let deadline = ByDeadline::NEW.get_key(thread);
            if deadline > now {
                scheduler.set_alarm(deadline);
                break;
            }
            scheduler.timeouts.front_mut().remove();
            // SAFETY: a thread with a time-out is among the waiters for its word.
            unsafe { scheduler.waiters_for(thread.word.load(Relaxed)).cursor_mut_from_ptr(thread) }.remove();
            scheduler.make_ready(thread);
            if thread.sleeps_urgently.load(Relaxed) {
                scheduler.move_to_front(thread);
            }
        }
        if let Some(thread) = scheduler.seat().running {
            scheduler.plan_tlb_check(Checks::run);
            let next_sample = scheduler.seat().samples.run(interrupted, thread.sample_context.load(Relaxed));
            scheduler.set_alarm(next_sample);
        }
        let should_preempt = scheduler.should_preempt();
        if should_preempt {
            scheduler.share_the_slicing();
        }
        scheduler.seat().is_slicing = false;
        should_preempt
    })
}

/// What a CPU does when it has no thread, on a stack of its own.
pub extern "C" fn idle() -> ! {
    let activity = &Cpu::current().scheduling.activity;
    loop {
        let mut scheduler = SCHEDULER.lock();
        while !scheduler.ready.is_empty() {
            activity.store(BUSY, SeqCst);
            tlb::catch_up();
            scheduler.plan_tlb_check(Checks::resume);
            let next_sample = scheduler.seat().samples.resume();
            scheduler.set_alarm(next_sample);
            run_next(&mut scheduler);
            scheduler.seat().samples.pause();
        }
        activity.store(WATCHING, SeqCst);
        drop(scheduler);

        interrupts::enable();
        let deadline = Instant::after(WATCH);
        while !spin_until(|| activity.load(Relaxed) == BUSY) && !deadline.has_passed() {}
        interrupts::disable();
        if activity.compare_exchange(WATCHING, HALTED, SeqCst, SeqCst).is_ok() {
            while activity.load(SeqCst) == HALTED {
                interrupts::enable_and_hlt();
                interrupts::disable();
            }
        }
    }
}

/// Tests a condition for a fraction of a microsecond, which keeps a spinning loop off the clock and off locks.
pub fn spin_until(condition: impl Fn() -> bool) -> bool {
    (0..100).any(|_| condition())
}

/// # Safety
/// The caller is a new thread, which has the lock from the thread that switched to it.
pub(super) unsafe fn finish_first_switch() {
    // SAFETY: by the caller's promise.
    unsafe { SCHEDULER.force_unlock() };
    interrupts::enable();
}

/// Runs an action that may claim other CPUs, and interrupts them once they can get the lock.
pub(super) fn waking<R>(action: impl FnOnce(&mut Scheduler) -> R) -> R {
    let mut scheduler = SCHEDULER.lock();
    let result = action(&mut scheduler);
    let to_send = core::mem::take(&mut scheduler.to_send);
    drop(scheduler);
    for (cpu, vector) in to_send.into_iter().enumerate().take(cpu::all().len()) {
        if let Some(vector) = vector {
            apic::send(cpu, vector);
        }
    }
    result
}

/// Gives this CPU to the first ready thread, or to its idle loop. Returns when the caller runs again, on any CPU.
fn run_next(scheduler: &mut IrqGuard<Scheduler>) {
    let cpu = Cpu::current();
    let next = scheduler.ready.pop_front();
    let others_are_ready = !scheduler.ready.is_empty();
    HAS_READY.store(others_are_ready, Relaxed);
    if others_are_ready {
        scheduler.start_slice();
    }
    cpu.clear_preemption_request();
    scheduler.seat().charge();
    let previous = core::mem::replace(&mut scheduler.seat().running, next);
    let [previous, next] = [previous, next].map(|thread| thread.unwrap_or(&cpu.scheduling.idle_thread));
    debug_assert!(!ptr::eq(previous, next));
    previous.has_cpu.store(false, Relaxed);
    next.has_cpu.store(true, Relaxed);
    let is_page_armed = next.is_page_armed.load(Relaxed);
    if is_page_armed != previous.is_page_armed.load(Relaxed) {
        cpu.arm_page(is_page_armed);
    }
    // SAFETY: `next` was in no queue but the ready one, so no CPU runs it, and its stack is as `switch` left it.
    unsafe { switch(previous.stack_pointer.as_ptr(), next.stack_pointer.load(Relaxed)) };
}

impl Scheduler {
    pub(super) fn seat(&mut self) -> &mut Seat {
        &mut self.seats[Cpu::current().index()]
    }

    fn waiters_for(&mut self, address: usize) -> &mut LinkedList<Queued> {
        const GOLDEN_RATIO: usize = 0x9e37_79b9_7f4a_7c15;
        &mut self.waiters[address.wrapping_mul(GOLDEN_RATIO) >> (usize::BITS - WAITER_LISTS.ilog2())]
    }

    pub(super) fn wake_one(&mut self, word: &AtomicU32) -> Option<&'static Thread> {
        let address = word.as_ptr() as usize;
        let mut waiters = self.waiters_for(address).front_mut();
        while waiters.get().is_some_and(|thread| thread.word.load(Relaxed) != address) {
            waiters.move_next();
        }
        let thread = waiters.remove()?;
        if thread.timeout_link.is_linked() {
            // SAFETY: the link is for this tree only.
            unsafe { self.timeouts.cursor_mut_from_ptr(thread) }.remove();
        }
        self.make_ready(thread);
        Some(thread)
    }

    fn make_ready(&mut self, thread: &'static Thread) {
        thread.word.store(0, Relaxed);
        self.ready.push_back(thread);
        HAS_READY.store(true, Relaxed);

        // The cheapest to claim is this CPU, if an interrupt has found it idle; then one that has not halted yet.
        let here = Cpu::current();
        let activity = |cpu: &Cpu| cpu.scheduling.activity.load(Relaxed);
        let doing = |wanted| cpu::all().iter().find(|cpu| activity(cpu) == wanted);
        let idle = (activity(here) != BUSY).then_some(here).or_else(|| doing(WATCHING)).or_else(|| doing(HALTED));
        match idle {
            Some(cpu) => {
                if cpu.scheduling.activity.swap(BUSY, SeqCst) == HALTED && !cpu.is_current() {
                    self.to_send[cpu.index()] = Some(Vector::NUDGE);
                }
            }
            None => self.start_slice(),
        }
    }

    fn should_preempt(&mut self) -> bool {
        self.seat().is_slicing && self.seat().running.is_some() && !self.ready.is_empty()
    }

    fn start_slice(&mut self) {
        if !core::mem::replace(&mut self.seat().is_slicing, true) {
            self.set_alarm(Instant::after(TIME_SLICE));
        }
    }

    /// Threads have waited for a whole slice, so the other CPUs take turns too.
    fn share_the_slicing(&mut self) {
        for (seat, to_send) in self.seats.iter_mut().zip(&mut self.to_send) {
            if seat.running.is_some() && !core::mem::replace(&mut seat.is_slicing, true) {
                *to_send = Some(Vector::TICK);
            }
        }
    }

    fn plan_tlb_check(&mut self, next_check: fn(&mut Checks) -> Instant) {
        if features::is_tcg() {
            let due = next_check(&mut self.seat().tlb_checks);
            self.set_alarm(due);
        }
    }

    /// Makes sure of a tick on this CPU no later than `deadline`. An alarm is never put off, since a tick too many
    /// costs less than setting the timer at every wait.
    fn set_alarm(&mut self, deadline: Instant) {
        if deadline < self.seat().alarm {
            self.seat().alarm = deadline;
            apic::set_timer(deadline.0.saturating_sub(Instant::now().0));
        }
    }
}
