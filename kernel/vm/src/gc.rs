//! When to collect, and the VM's roots. `hotplate_heap` does the collecting.

use crate::{
    class::Unreached,
    exception::OutOfMemory,
    object::RootCell,
    prelude::*,
    safepoint::Safepoint,
    stack::ReferenceSlots,
    statistics::Collected,
    stress::{self, Mode},
};
use core::{sync::atomic::AtomicU32, time::Duration};
use hotplate_heap::{Collection, Heap, Oop, Report, Roots};
use hotplate_protocol::events::Activity;

#[derive(Default)]
pub struct Collections {
    count: AtomicU32,
    /// Changes when a collection leaves references for the library's handler thread.
    pending_references: AtomicU32,
    overhead: hotplate_platform::sync::Mutex<Overhead>,
}

/// Counts the collections in a row that took nine tenths of the time and left less than a tenth of the heap free.
#[derive(Default)]
struct Overhead {
    last_end: Duration,
    futile: u32,
}

impl Overhead {
    const LIMIT: u32 = 5;

    fn record(&mut self, start: Duration, used: usize, capacity: usize) {
        let end = platform().monotonic_time();
        let is_futile = end - start > 9 * start.saturating_sub(self.last_end) && used > capacity / 10 * 9;
        *self = Self { last_end: end, futile: if is_futile { self.futile + 1 } else { 0 } };
    }

    fn take_excess(&mut self) -> bool {
        let is_exceeded = self.futile >= Self::LIMIT;
        self.futile %= Self::LIMIT;
        is_exceeded
    }
}

/// How many collections there have been.
pub fn count() -> u32 {
    vm().collections.count.load(Acquire)
}

/// `System.gc`.
pub fn collect(t: &mut Thread) {
    t.at_safepoint("collect", |t, stopped| collect_now(t, stopped, Collection { full: true, ..Collection::default() }));
}

/// Also clears soft references, as is due before an `OutOfMemoryError`.
pub fn collect_all(t: &mut Thread) {
    t.at_safepoint("collect", |t, stopped| {
        collect_now(t, stopped, Collection { clear_soft: true, ..Collection::default() })
    });
}

/// Collects ever harder until `allocate` succeeds. `seen` is the [`count`] from before the allocation failed.
pub fn collect_for(
    t: &mut Thread,
    seen: u32,
    needed: usize,
    allocate: impl Fn(&Thread, bool) -> Option<usize>,
) -> core::result::Result<usize, OutOfMemory> {
    t.at_safepoint("collect", |t, stopped| {
        if let Some(address) = (count() != seen).then(|| allocate(t, false)).flatten() {
            return Ok(address);
        }
        for (full, clear_soft) in [(false, false), (true, false), (true, true)] {
            collect_now(t, stopped, Collection { full, clear_soft, needed });
            if vm().config.flags.use_gc_overhead_limit && vm().collections.overhead.lock().take_excess() {
                return Err(OutOfMemory::GcOverhead);
            }
            if let Some(address) = allocate(t, true) {
                return Ok(address);
            }
        }
        Err(OutOfMemory::Heap)
    })
}

/// Some may be dead. Eden has gaps that cannot be walked, so this empties it first.
pub fn instances_of(t: &Thread, stopped: &Safepoint, class: ClassRef) -> Vec<Obj> {
    collect_now(t, stopped, Collection::default());
    let (cell, mut instances) = (RootCell::default(), Vec::new());
    let visit = |oop| {
        cell.set_oop(oop);
        // SAFETY: the cell outlives the handle, and nothing moves meanwhile.
        if unsafe { Obj::in_slot((&raw const cell).cast()) }.is_some_and(|object| object.is_instance_of(t, class)) {
            instances.extend(t.handle(oop));
        }
    };
    // SAFETY: the world has been stopped since the collection.
    unsafe { vm().heap.lock().for_each_object(visit) };
    instances
}

pub fn wait_for_pending_references(t: &mut Thread) {
    let events = &vm().collections.pending_references;
    loop {
        let seen = events.load(Acquire);
        if vm().heap.lock().has_pending_references() {
            return;
        }
        t.blocked(|| platform().wait(events, seen, None));
    }
}

pub fn collect_now(t: &Thread, stopped: &Safepoint, request: Collection) -> Report {
    let start = platform().monotonic_time();
    vm().monitors.deflate_idle(t, stopped);
    let mut frame_slots = ReferenceSlots::default();
    for thread in stopped.threads() {
        thread.replace_buffer(0..0);
        thread.frames().for_each(|frame| frame.find_references(&mut frame_slots));
    }
    crate::compiled::sweep(stopped);
    let mut roots = VmRoots { stopped, frame_slots, unreached: None };
    let mut heap = vm().heap.lock();
    let before = heap.usage();
    let (flags, verification) = (&vm().config.flags, stress::turn(Mode::VerifyHeap));
    let verify = |heap: &Heap, roots: &mut VmRoots, is_wanted: bool, when: &str| {
        if let Some(turn) = verification.filter(|_| is_wanted) {
            // SAFETY: the world is stopped.
            turn.take(|| unsafe { heap.verify(roots) });
            log!(Gc, "verified the heap {when} the collection");
        }
    };
    verify(&heap, &mut roots, flags.verify_before_gc, "before");
    // SAFETY: the world is stopped, these are all the roots, and every buffer was given up above.
    let report = unsafe { heap.collect(request, &mut roots) };
    if let Some(unreached) = roots.unreached.take() {
        unreached.unload(stopped);
    }
    verify(&heap, &mut roots, flags.verify_after_gc, "after");
    let time = platform().monotonic_time() - start;
    let collected =
        Collected { start: start - vm().started, end: start + time - vm().started, before, after: heap.usage() };
    vm().statistics.lock().note_collection(report.full, collected);
    let collections = &vm().collections;
    collections.overhead.lock().record(start, report.used_after, heap.max_capacity());
    collections.count.fetch_add(1, Release);
    if heap.has_pending_references() {
        collections.pending_references.fetch_add(1, Release);
        platform().wake(&collections.pending_references, 1);
    }
    let kind = if report.full { "full" } else { "young" };
    let [before, after, capacity] = [report.used_before, report.used_after, report.capacity].map(|bytes| bytes >> 10);
    let outcome = format_args!("{kind} {before}K->{after}K({capacity}K)");
    t.trace(Activity::Collection, Some(start), outcome);
    log!(Gc, "{outcome} {} us", time.as_micros());
    report
}

struct VmRoots<'a> {
    stopped: &'a Safepoint,
    frame_slots: ReferenceSlots,
    /// In a full collection.
    unreached: Option<Unreached>,
}

impl Roots for VmRoots<'_> {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut Oop)) {
        // SAFETY: the slots are in stopped frames, and each is listed once.
        self.frame_slots.iter().for_each(|&slot| visit(unsafe { &mut *slot.cast() }));
        self.stopped.threads().for_each(|thread| thread.visit_roots(visit));
        vm().roots.visit(visit);
        vm().monitors.visit(visit);
        Loader::boot().domain.visit(visit);
        vm().classes.domains.lock().iter().filter(|domain| domain.is_alive()).for_each(|domain| domain.visit(visit));
    }

    fn begin_marking(&mut self) {
        self.unreached = Some(Unreached::begin(self.stopped));
    }

    fn conditional(&mut self, is_marked: &dyn Fn(Oop) -> bool, visit: &mut dyn FnMut(&mut Oop)) -> bool {
        self.unreached.as_mut().is_some_and(|unreached| unreached.visit_reached(is_marked, visit))
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut Oop)) {
        vm().strings.visit_weakly(visit);
    }
}
