//! What compiled code assumes, and what happens when that stops being true.
//!
//! The broker marks a class as watched and then checks its subtypes; a loader adds a subtype and then looks for the
//! mark. So one of them sees the other, and loading a class takes no lock while none of its supertypes is watched.
//! Code stays listed until the safepoint that deoptimizes it, so no second loader can overtake the first.

use super::{
    CompiledMethod, State,
    method::method_of,
    queries::{class_of, object_of},
};
use crate::map::Map;
use crate::{prelude::*, safepoint::Safepoint, stack::FrameKind};
use core::{fmt::Display, sync::atomic::fence};
use hotplate_jit::{Assumption, ClassId};

/// A hierarchy with more classes than this is not searched for a unique method.
const MAX_SUBTYPES: usize = 128;

type Dependents = Vec<(Assumption, &'static CompiledMethod)>;

#[derive(Default)]
pub struct Dependencies {
    on_classes: Map<ClassId, Dependents>,
    on_call_sites: Dependents,
}

fn context(assumption: Assumption) -> Option<ClassId> {
    match assumption {
        Assumption::UniqueMethod { context, .. }
        | Assumption::LeafClass(context)
        | Assumption::NoFinalizer(context) => Some(context),
        Assumption::CallSiteTarget { .. } => None,
    }
}

impl Dependencies {
    pub fn add(&mut self, code: &'static CompiledMethod, assumptions: &[Assumption]) {
        for &assumption in assumptions {
            let dependents = match context(assumption) {
                Some(class) => self.on_classes.entry(class).or_default(),
                None => &mut self.on_call_sites,
            };
            dependents.retain(|(_, other)| !other.is_broken.load(Relaxed));
            dependents.push((assumption, code));
        }
    }

    pub fn retain_contexts(&mut self, keep: impl Fn(ClassId) -> bool) {
        self.on_classes.retain(|&class, _| keep(class));
    }

    pub fn retain_code(&mut self, keep: impl Fn(&CompiledMethod) -> bool) {
        for dependents in self.on_classes.values_mut().chain([&mut self.on_call_sites]) {
            dependents.retain(|(_, code)| keep(code));
        }
    }

    fn broken_by(&self, new: ClassRef) -> Vec<&'static CompiledMethod> {
        let dependents = supertypes(new).filter_map(|class| self.on_classes.get(&ClassId(class.address()))).flatten();
        still_valid(dependents.filter(|(assumption, _)| match *assumption {
            Assumption::UniqueMethod { declared, target, .. } => {
                is_instantiable(new)
                    && new.select(method_of(declared)).ok().map(Method::newest) != Some(method_of(target))
            }
            Assumption::NoFinalizer(_) => new.has_finalizer,
            _ => true,
        }))
    }

    fn on_call_site(&self, t: &Thread, changed: Obj) -> Vec<&'static CompiledMethod> {
        still_valid(self.on_call_sites.iter().filter(
            |(assumption, _)| matches!(*assumption, Assumption::CallSiteTarget { site, .. } if object_of(site).is(t, changed)),
        ))
    }
}

fn still_valid<'a>(
    dependents: impl Iterator<Item = &'a (Assumption, &'static CompiledMethod)>,
) -> Vec<&'static CompiledMethod> {
    dependents.map(|&(_, code)| code).filter(|code| !code.is_broken.load(Relaxed)).collect()
}

fn supertypes(class: ClassRef) -> impl Iterator<Item = ClassRef> {
    let superclasses = class.ancestors().skip(1).filter(move |_| !class.is_interface());
    superclasses.chain(class.all_interfaces.iter().copied())
}

fn is_instantiable(class: ClassRef) -> bool {
    !class.access.intersects(Access::ABSTRACT | Access::INTERFACE)
}

/// What every instantiable subtype of `context` selects for `declared`, if they agree.
pub(super) fn unique_method(context: ClassRef, declared: MethodRef) -> Option<MethodRef> {
    // Arrays are missing from the lists of subtypes, and implement only interfaces that have no methods of their own.
    if context.is_array() || context.is_interface() && !declared.holder.is_interface() {
        return None;
    }
    let (mut pending, mut unique) = (alloc::vec![context], None);
    for _ in 0..MAX_SUBTYPES {
        let Some(class) = pending.pop() else { return unique };
        if is_instantiable(class) {
            let selected = class.select(declared).ok()?.newest();
            if *unique.get_or_insert(selected) != selected {
                return None;
            }
        }
        pending.extend(class.subtypes.lock().iter());
    }
    None
}

/// Arrays count: they extend `Object`, and each other as their elements do.
pub(super) fn has_subclasses(class: ClassRef) -> bool {
    class.is_array() || class.superclass.is_none() || !class.subtypes.lock().is_empty()
}

/// Returns whether the assumption holds. From now on, whatever breaks it waits for the lock that the caller holds.
pub(super) fn watch(t: &Thread, assumption: Assumption) -> bool {
    if let Some(class) = context(assumption) {
        class_of(class).is_watched.store(true, SeqCst);
    }
    match assumption {
        Assumption::UniqueMethod { context, declared, target } => {
            unique_method(class_of(context), method_of(declared)) == Some(method_of(target))
        }
        Assumption::LeafClass(class) => !has_subclasses(class_of(class)),
        Assumption::NoFinalizer(class) => !class_of(class).may_have_finalizer.load(SeqCst),
        Assumption::CallSiteTarget { site, target } => {
            let current = object_of(site).object(t, "target");
            Obj::oop_or_null(current, t) == object_of(target).oop(t)
        }
    }
}

/// For a class that has just entered the hierarchy, and has no instance yet.
pub fn class_added(t: &mut Thread, class: ClassRef) {
    let state = &vm().compiler.state;
    if supertypes(class).any(|supertype| supertype.is_watched.load(SeqCst))
        && !state.lock().dependencies.broken_by(class).is_empty()
    {
        t.at_safepoint("deoptimize", |_, stopped| {
            let mut state = state.lock();
            let broken = state.dependencies.broken_by(class);
            state.invalidate(stopped, &broken, &format_args!("{class} was loaded"));
        });
    }
}

/// No thread runs the old target once any has seen the new.
pub fn set_call_site_target(t: &mut Thread, site: Obj, target: Obj) {
    let store = |t: &Thread| {
        site.set(t, "target", Some(target));
        fence(SeqCst);
    };
    let state = vm().compiler.state.lock();
    if state.dependencies.on_call_site(t, site).is_empty() {
        return store(t);
    }
    drop(state);
    t.at_safepoint("deoptimize", |t, stopped| {
        let mut state = vm().compiler.state.lock();
        let broken = state.dependencies.on_call_site(t, site);
        state.invalidate(stopped, &broken, &"a call site changed");
        store(t);
    });
}

impl State {
    /// Lazy deoptimization: each frame of the broken code is unpacked when its thread returns to it.
    pub(super) fn invalidate(&mut self, stopped: &Safepoint, broken: &[&'static CompiledMethod], cause: &dyn Display) {
        for code in broken {
            code.is_broken.store(true, Relaxed);
            self.make_not_entrant(code, cause);
        }
        for frame in stopped.threads().flat_map(Thread::frames) {
            if let FrameKind::Compiled(frame) = frame.kind()
                && frame.code.is_broken.load(Relaxed)
            {
                super::on_demand::deoptimize_frame(stopped, frame);
            }
        }
    }
}
