//! `-Xlog:alloc`: each object that the VM allocates, for itself or because generated code has no room in its buffer.
//!
//! An object cannot be reported where it is allocated: an array has no length yet, a string no characters and a mirror
//! no class. So its event waits in the thread, as a root, until Rust goes back to generated code.

use super::RootCell;
use crate::{gc, prelude::*};
use hotplate_heap::Oop;

struct DeferredObjAllocEvent {
    object: RootCell,
    size: usize,
    /// The Java frame that asked. It is text, since its method may be unloaded before the report.
    place: String,
    /// [`gc::count`] at the allocation.
    collections: u32,
}

#[derive(Default)]
pub struct AllocEvents(Vec<DeferredObjAllocEvent>);

impl AllocEvents {
    pub fn visit(&self, visit: &mut dyn FnMut(&mut Oop)) {
        self.0.iter().for_each(|event| event.object.visit(visit));
    }
}

impl Thread {
    #[cold]
    pub(super) fn defer_alloc_event(&mut self, oop: Oop, size: usize) {
        let place = self.java_frames().next().map(|frame| format!(" at {}@{}", frame.method, frame.bci));
        let (object, place) = (RootCell::default(), place.unwrap_or_default());
        object.set_oop(oop);
        self.alloc_events.0.push(DeferredObjAllocEvent { object, size, place, collections: gc::count() });
    }

    /// It reaches no safepoint.
    #[inline]
    pub fn report_allocations(&mut self) {
        if !self.alloc_events.0.is_empty() {
            self.scope(Self::report_deferred);
        }
    }

    #[cold]
    fn report_deferred(&mut self) {
        // Describing an object takes the classes that genesis finds.
        if !vm().universe.can_throw() {
            return;
        }
        let name = self.name();
        for DeferredObjAllocEvent { object, size, place, collections } in core::mem::take(&mut self.alloc_events.0) {
            let object = object.get(self).expect("an event has an object");
            let delay = match gc::count() - collections {
                0 => String::new(),
                count => format!("; deferred across {count} collections"),
            };
            log!(Alloc, "{}, {size} bytes, by \"{name}\"{place}{delay}", object.describe(self));
        }
    }
}
