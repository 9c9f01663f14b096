//! `java.lang.ref`, for both collectors.
//!
//! A trace does not follow the referent of an active reference. It *discovers* the reference instead: links it, through
//! its `discovered` field, into a list for its kind. After the trace the lists are settled from strongest to weakest,
//! and each reference whose referent was not reached goes on the pending list.

use core::mem::take;

use crate::{
    Oop, ShapeKind,
    cards::dirty_card,
    slots::{Object, Slot},
};

/// Field offsets in `java.lang.ref.Reference`, and of `timestamp` in `SoftReference`.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceLayout {
    pub referent: u32,
    pub discovered: u32,
    pub next: u32,
    /// Counts the full collections since the last `get`, which resets it to `SoftReference.clock`. That stays zero.
    pub soft_timestamp: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SoftPolicy {
    Keep,
    /// Clears those that have not been used for [`IDLE_COLLECTIONS`].
    ClearIdle,
    ClearAll,
}

const IDLE_COLLECTIONS: u64 = 4;

/// What lasts from one collection to the next.
#[derive(Default)]
pub struct References {
    pub layout: Option<ReferenceLayout>,
    /// A root.
    pub pending: Oop,
}

/// What settling the references needs from a collector.
pub trait Tracer {
    fn discovery(&mut self) -> &mut Discovery;
    /// Where `object` is now, if it has been reached or is not being collected.
    fn survivor(&self, object: Oop) -> Option<Oop>;
    /// Traces `slot`, and all that it leads to.
    fn keep_alive(&mut self, slot: Slot);
}

/// The references that one trace has discovered.
pub struct Discovery {
    /// `None` turns discovery off.
    layout: Option<ReferenceLayout>,
    /// `None` in a young collection, where soft references are strong and do not age.
    soft: Option<SoftPolicy>,
    soft_and_weak: Oop,
    finals: Oop,
    phantoms: Oop,
}

/// A `java.lang.ref.Reference`, at the address that it keeps until the references are settled.
#[derive(Clone, Copy)]
struct Reference {
    oop: Oop,
    layout: ReferenceLayout,
}

impl Reference {
    fn field(self, offset: u32) -> Slot {
        // SAFETY: every `Reference` has the reference fields that the layout names.
        unsafe { Slot::at(self.oop.0 as usize + offset as usize) }
    }

    fn referent(self) -> Slot {
        self.field(self.layout.referent)
    }

    fn discovered(self) -> Slot {
        self.field(self.layout.discovered)
    }

    /// Null while a final reference is active.
    fn next(self) -> Slot {
        self.field(self.layout.next)
    }

    fn push_onto(self, list: &mut Oop) {
        store(self.discovered(), core::mem::replace(list, self.oop));
    }

    /// Ages a soft reference, and returns how many full collections it had been idle for.
    fn age(self) -> u64 {
        let timestamp = (self.oop.0 as usize + self.layout.soft_timestamp as usize) as *mut u64;
        // SAFETY: a `SoftReference` has this field.
        unsafe { timestamp.replace((*timestamp).saturating_add(1)) }
    }
}

fn store(slot: Slot, value: Oop) {
    slot.set(value);
    dirty_card(slot.address());
}

/// Takes the references off a list, one by one.
fn drain(mut list: Oop, layout: ReferenceLayout) -> impl Iterator<Item = Reference> {
    core::iter::from_fn(move || {
        let reference = (!list.is_null()).then_some(Reference { oop: list, layout })?;
        list = reference.discovered().get();
        reference.discovered().set(Oop::NULL);
        Some(reference)
    })
}

impl Discovery {
    pub fn new(references: &References, soft: Option<SoftPolicy>) -> Self {
        Self { layout: references.layout, soft, soft_and_weak: Oop::NULL, finals: Oop::NULL, phantoms: Oop::NULL }
    }

    /// Discovers `object` if it is an active reference. If so, returns the two slots that the trace must skip.
    pub fn discover(&mut self, object: &Object) -> Option<[usize; 2]> {
        let reference = Reference { oop: Oop(object.address as u32), layout: self.layout? };
        if reference.referent().get().is_null() || !reference.discovered().get().is_null() {
            return None;
        }
        let list = match object.kind {
            ShapeKind::SoftReference => match (self.soft?, reference.age()) {
                (SoftPolicy::ClearAll, _) | (SoftPolicy::ClearIdle, IDLE_COLLECTIONS..) => &mut self.soft_and_weak,
                _ => return None,
            },
            ShapeKind::WeakReference => &mut self.soft_and_weak,
            ShapeKind::FinalReference if reference.next().get().is_null() => &mut self.finals,
            ShapeKind::PhantomReference => &mut self.phantoms,
            _ => return None,
        };
        reference.push_onto(list);
        Some([reference.referent().address(), reference.discovered().address()])
    }
}

/// Settles what `tracer` has discovered, once it has traced all that is strongly reachable.
/// `after_revival` runs when all that finalizers can reach has been traced too.
pub fn settle<T: Tracer>(tracer: &mut T, pending: &mut Oop, after_revival: impl FnOnce(&mut T)) {
    // From here on discovery is off: a reference that only a finalizer can reach is strong for this collection.
    let Some(layout) = tracer.discovery().layout.take() else { return };

    let soft_and_weak = take(&mut tracer.discovery().soft_and_weak);
    clear_unreached(tracer, drain(soft_and_weak, layout), pending);

    // All are judged before any referent is revived, since one finalizable object may reach another.
    let mut finalizable = Oop::NULL;
    for reference in drain(take(&mut tracer.discovery().finals), layout) {
        match tracer.survivor(reference.referent().get()) {
            Some(referent) => store(reference.referent(), referent),
            None => reference.push_onto(&mut finalizable),
        }
    }
    for reference in drain(finalizable, layout) {
        tracer.keep_alive(reference.referent());
        store(reference.next(), reference.oop);
        reference.push_onto(pending);
    }

    after_revival(tracer);

    let phantoms = take(&mut tracer.discovery().phantoms);
    clear_unreached(tracer, drain(phantoms, layout), pending);
}

fn clear_unreached(tracer: &impl Tracer, references: impl Iterator<Item = Reference>, pending: &mut Oop) {
    for reference in references {
        let referent = tracer.survivor(reference.referent().get());
        store(reference.referent(), referent.unwrap_or(Oop::NULL));
        if referent.is_none() {
            reference.push_onto(pending);
        }
    }
}
