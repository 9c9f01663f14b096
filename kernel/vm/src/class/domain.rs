//! [`Domain`]: metadata, and the objects that it names, which live and die together.
//!
//! Each class loader has one, and so has each hidden class that its loader does not hold, and each compiled method.
//! What a domain keeps is lent as `&'static`, and is valid for as long as anything can still lead to the domain:
//! one of its objects, an instance, a frame, a [`Pin`], or another domain that needs it. `unload.rs` decides that.

use crate::{interpreter::TypeProfile, object::RootCell, prelude::*, vm::leak};
use core::{
    any::Any,
    ptr,
    sync::atomic::{AtomicBool, AtomicU32},
};
use hotplate_heap::Oop;
use hotplate_platform::sync::Mutex;
use hotplate_protocol::BootImage;

pub type DomainRef = &'static Domain;

#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    Permanent,
    /// While its loader, a mirror or an instance is reachable.
    Classes,
    /// While all that it needs is alive. It keeps none of that alive, unless it has a frame.
    Code,
}

pub struct Domain {
    pub lifetime: Lifetime,
    /// False only during a full collection, until something is found to lead here.
    pub(super) is_reached: AtomicBool,
    pub(super) pins: AtomicU32,
    pub(super) held: Mutex<Held>,
}

#[derive(Default)]
pub(super) struct Held {
    /// Roots while the domain lives.
    pub objects: Vec<&'static RootCell>,
    /// Those among them that are its loader, modules and mirrors, and so keep it alive.
    pub anchors: Vec<&'static RootCell>,
    pub classes: Vec<ClassRef>,
    /// They name classes weakly.
    pub profiles: Vec<&'static TypeProfile>,
    pub needs: Vec<DomainRef>,
    /// What is dropped with the domain. A permanent one has nothing here, so a boot image has no vtable.
    owned: Vec<Box<dyn Any>>,
}

/// Keeps a domain alive that nothing else leads to yet.
pub struct Pin(pub DomainRef);

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.pins.fetch_sub(1, Release);
    }
}

impl Domain {
    pub fn permanent() -> Self {
        Self { lifetime: Lifetime::Permanent, is_reached: true.into(), pins: 0.into(), held: Mutex::default() }
    }

    pub fn create(lifetime: Lifetime) -> Pin {
        let is_saved = matches!(vm().config.boot_image, BootImage::Save { .. });
        let lifetime = if is_saved { Lifetime::Permanent } else { lifetime };
        let domain = leak(Self { lifetime, pins: 1.into(), ..Self::permanent() });
        vm().classes.domains.lock().push(domain);
        Pin(domain)
    }

    pub fn is_mortal(&self) -> bool {
        self.lifetime != Lifetime::Permanent
    }

    /// False from the end of the collection that found it dead until it is freed.
    pub fn is_alive(&self) -> bool {
        self.is_reached.load(Relaxed)
    }

    /// Marks the domain of retired code for [`Self::free_where`].
    pub fn condemn(&self) {
        self.is_reached.store(false, Relaxed);
    }

    pub fn keep<T: 'static>(&self, value: T) -> &'static T {
        let kept = Box::into_raw(Box::new(value));
        if self.is_mortal() {
            // SAFETY: the box is dropped only with the domain.
            self.held.lock().owned.push(unsafe { Box::from_raw(kept) });
        }
        // SAFETY: see the module's comment.
        unsafe { &*kept }
    }

    pub fn keep_slice<T: 'static>(&self, values: Vec<T>) -> &'static [T] {
        if self.is_mortal() { self.keep(values) } else { values.leak() }
    }

    pub fn keep_object(&self, t: &Thread, object: Option<Obj>) -> &'static RootCell {
        let cell = self.keep(RootCell::default());
        cell.set(t, object);
        self.held.lock().objects.push(cell);
        cell
    }

    /// For an object that also keeps the domain alive.
    pub fn keep_anchor(&self, t: &Thread, object: Obj) -> &'static RootCell {
        let cell = self.keep_object(t, Some(object));
        self.held.lock().anchors.push(cell);
        cell
    }

    pub(super) fn add_class(&self, class: ClassRef) {
        let mut held = self.held.lock();
        held.classes.push(class);
        held.objects.push(&class.mirror_cell);
        held.anchors.push(&class.mirror_cell);
    }

    pub fn new_profile(&self) -> &'static TypeProfile {
        let profile = self.keep(TypeProfile::default());
        self.held.lock().profiles.push(profile);
        profile
    }

    /// This domain's metadata points into `other`'s.
    pub fn need(&self, other: DomainRef) {
        if other.is_mortal() && !ptr::eq(self, other) {
            let needs = &mut self.held.lock().needs;
            if !needs.iter().any(|&known| ptr::eq(known, other)) {
                needs.push(other);
            }
        }
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&mut Oop)) {
        self.held.lock().objects.iter().for_each(|cell| cell.visit(visit));
    }

    /// Frees the listed domains, and what they keep.
    ///
    /// # Safety
    /// Nothing leads to them or into them any more.
    pub unsafe fn free_where(is_dead: impl Fn(&Self) -> bool) {
        let dead: Vec<DomainRef> = vm().classes.domains.lock().extract_if(.., |domain| is_dead(domain)).collect();
        for domain in dead {
            // SAFETY: `create` leaked this box.
            drop(unsafe { Box::from_raw(ptr::from_ref(domain).cast_mut()) });
        }
    }
}

impl Thread {
    /// Keeps the class loaded until the innermost scope ends. Its own mirror cell would not.
    pub fn hold_class(&self, class: ClassRef) {
        if class.domain.is_mortal() {
            class.mirror_cell.get(self);
        }
    }
}
