//! When to collect, and the VM's roots. `hotplate_heap` does the collecting.

use crate::{prelude::*, safepoint::Safepoint, stack::ReferenceSlots};
use core::sync::atomic::AtomicU32;
use hotplate_heap::{Collection, Oop, Roots};

#[derive(Default)]
pub struct Collections {
    count: AtomicU32,
    /// Changes when a collection leaves references for the library's handler thread.
    pending_references: AtomicU32,
}

/// How many collections there have been.
pub fn count() -> u32 {
    vm().collections.count.load(Acquire)
}

/// `System.gc`.
pub fn collect(t: &mut Thread) {
    t.at_safepoint("collect", |t, stopped| collect_now(t, stopped, Collection { full: true, ..Collection::default() }));
}

/// Collects ever harder until `allocate` succeeds. `seen` is the [`count`] from before the allocation failed.
pub fn collect_for(t: &mut Thread, seen: u32, needed: usize, allocate: impl Fn(&Thread, bool) -> Option<usize>) -> Option<usize> {
    t.at_safepoint("collect", |t, stopped| {
        let after_another = (count() != seen).then(|| allocate(t, false)).flatten();
        after_another.or_else(|| {
            [(false, false), (true, false), (true, true)].into_iter().find_map(|(full, clear_soft)| {
                collect_now(t, stopped, Collection { full, clear_soft, needed });
                allocate(t, true)
            })
        })
    })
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

fn collect_now(t: &Thread, stopped: &Safepoint, request: Collection) {
    let start = platform().monotonic_time();
    vm().monitors.deflate_idle(t, stopped);
    let mut frame_slots = ReferenceSlots::default();
    for thread in stopped.threads() {
        thread.tlab_top.set(0);
        thread.tlab_end.set(0);
        thread.frames().for_each(|frame| frame.find_references(&mut frame_slots));
    }
    let mut heap = vm().heap.lock();
    // SAFETY: the world is stopped, these are all the roots, and every buffer was given up above.
    let report = unsafe { heap.collect(request, &mut VmRoots { stopped, frame_slots }) };
    let collections = &vm().collections;
    collections.count.fetch_add(1, Release);
    if heap.has_pending_references() {
        collections.pending_references.fetch_add(1, Release);
        platform().wake(&collections.pending_references, 1);
    }
    log!(
        Gc,
        "{} {}K->{}K({}K) {} us",
        if report.full { "full" } else { "young" },
        report.used_before >> 10,
        report.used_after >> 10,
        report.capacity >> 10,
        (platform().monotonic_time() - start).as_micros()
    );
}

struct VmRoots<'a> {
    stopped: &'a Safepoint,
    frame_slots: ReferenceSlots,
}

impl Roots for VmRoots<'_> {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut Oop)) {
        // SAFETY: the slots are in stopped frames, and each is listed once.
        self.frame_slots.iter().for_each(|&slot| visit(unsafe { &mut *slot.cast() }));
        self.stopped.threads().for_each(|thread| thread.visit_roots(visit));
        vm().roots.visit(visit);
        vm().monitors.visit(visit);
        vm().classes.all.lock().iter().for_each(|class| class.mirror_cell.visit(visit));
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut Oop)) {
        vm().strings.visit_weakly(visit);
    }
}
