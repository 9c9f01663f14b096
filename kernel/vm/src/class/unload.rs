//! Class unloading: a full collection finds which domains are alive, and then everything forgets the others.

use super::{Domain, DomainRef, Lifetime};
use crate::{exception::OutOfMemory, gc, prelude::*, safepoint::Safepoint, stack::FrameKind, vm::at_address};
use core::sync::atomic::AtomicUsize;
use hotplate_heap::Oop;

/// Metadata may grow to this before it alone causes a collection.
const FIRST_THRESHOLD: usize = 32 << 20;

#[derive(Default)]
pub struct Metaspace {
    /// The sum of [`Class::metadata_size`].
    pub used: AtomicUsize,
    pub unloaded_classes: AtomicUsize,
    used_after_collection: AtomicUsize,
}

impl Metaspace {
    /// Makes sure that there is room for another class, by unloading others if need be.
    pub(super) fn make_room(&self, t: &mut Thread) -> Result<()> {
        let limit = vm().config.flags.max_metaspace_size as usize;
        let threshold = (2 * self.used_after_collection.load(Relaxed)).max(FIRST_THRESHOLD);
        if self.used.load(Relaxed) > threshold.min(limit) && vm().universe.can_throw() {
            gc::collect(t);
            if self.used.load(Relaxed) > limit {
                gc::collect_all(t);
            }
            if self.used.load(Relaxed) > limit {
                return Err(t.throw_out_of_memory(OutOfMemory::Metaspace));
            }
        }
        Ok(())
    }
}

/// The domains that a full collection has not reached yet.
pub struct Unreached {
    waiting: Vec<DomainRef>,
    /// Reached, but their objects are not marked yet.
    fresh: Vec<DomainRef>,
}

impl Unreached {
    /// Before marking. Whatever has a frame or a pin, or is needed for good, is reached already.
    pub fn begin(stopped: &Safepoint) -> Self {
        let waiting: Vec<DomainRef> = vm().classes.domains.lock().iter().copied().filter(|d| d.is_mortal()).collect();
        let mut unreached = Self { waiting, fresh: Vec::new() };
        for domain in &unreached.waiting {
            domain.is_reached.store(false, Relaxed);
            domain.held.lock().classes.iter().for_each(|class| class.shape.has_instances.store(false, Relaxed));
        }
        let pinned: Vec<_> =
            unreached.waiting.iter().copied().filter(|domain| domain.pins.load(Acquire) != 0).collect();
        let running = stopped.threads().flat_map(Thread::frames).filter_map(|frame| match frame.kind() {
            FrameKind::Interpreted(frame) => Some(frame.method().holder.domain),
            FrameKind::Compiled(frame) => Some(frame.code.domain),
            FrameKind::Entry | FrameKind::Stub => None,
        });
        for permanent in vm().classes.domains.lock().iter().filter(|d| !d.is_mortal()).chain([&Loader::boot().domain]) {
            permanent.held.lock().needs.iter().for_each(|need| unreached.reach(need));
        }
        pinned.into_iter().chain(running).for_each(|domain| unreached.reach(domain));
        unreached
    }

    fn reach(&mut self, domain: DomainRef) {
        if !domain.is_reached.swap(true, Relaxed) {
            self.fresh.push(domain);
        }
    }

    /// Visits the objects of the domains that marking has led to since the last call.
    pub fn visit_reached(&mut self, is_marked: &dyn Fn(Oop) -> bool, visit: &mut dyn FnMut(&mut Oop)) -> bool {
        for domain in core::mem::take(&mut self.waiting).into_iter().filter(|domain| !domain.is_alive()) {
            let held = domain.held.lock();
            let is_reached = match domain.lifetime {
                Lifetime::Code => held.needs.iter().all(|need| need.is_alive()),
                _ => {
                    held.anchors.iter().any(|cell| !cell.oop().is_null() && is_marked(cell.oop()))
                        || held.classes.iter().any(|class| class.shape.has_instances.load(Relaxed))
                }
            };
            if is_reached { self.reach(domain) } else { self.waiting.push(domain) }
        }
        let found_any = !self.fresh.is_empty();
        while let Some(domain) = self.fresh.pop() {
            domain.visit(visit);
            domain.held.lock().needs.iter().for_each(|need| self.reach(need));
        }
        found_any
    }

    /// After the collection: removes every weak pointer into the dead domains, and frees them.
    pub fn unload(self, stopped: &Safepoint) {
        let (classes, metaspace) = (&vm().classes, &vm().classes.metaspace);
        if !self.waiting.is_empty() {
            let _samples_are_named = crate::recorder::before_freeing();
            crate::compiled::forget_unloaded(stopped);
            crate::invoke::forget_unloaded();
            classes.constraints.forget_unloaded();
            let mut all = classes.all.lock();
            for class in all.extract_if(.., |class| !class.domain.is_alive()) {
                log!(Class, "unloaded {class}");
                metaspace.used.fetch_sub(class.metadata_size(), Relaxed);
                metaspace.unloaded_classes.fetch_add(usize::from(!class.is_array()), Relaxed);
            }
            all.iter().for_each(|class| class.subtypes.lock().retain(|subtype| subtype.domain.is_alive()));
            drop(all);
            classes.loaders.lock().retain(|loader| loader.domain.is_alive());
            classes.loaders.lock().iter().copied().chain([Loader::boot()]).for_each(Loader::forget_unloaded_modules);
            classes.domains.lock().iter().copied().chain([Loader::boot().domain]).for_each(forget_profiled_classes);
            // SAFETY: the collection has removed their instances, and the lines above all else that named them.
            unsafe { Domain::free_where(|domain| !domain.is_alive()) };
        }
        if vm().universe.can_throw() {
            vm().universe.known().reflect_invoke.forget_finished(stopped);
        }
        metaspace.used_after_collection.store(metaspace.used.load(Relaxed), Relaxed);
    }
}

fn forget_profiled_classes(domain: DomainRef) {
    for profile in &domain.held.lock().profiles {
        for (class, count) in profile.classes.iter().zip(&profile.counts) {
            // SAFETY: a profile holds zero or a class, and none is freed yet.
            if class.load(Relaxed) != 0 && !unsafe { at_address::<Class>(class.load(Relaxed)) }.domain.is_alive() {
                class.store(0, Relaxed);
                count.store(0, Relaxed);
            }
        }
    }
}
