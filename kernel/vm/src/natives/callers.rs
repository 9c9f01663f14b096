//! Who is calling: the stack inspections behind caller-sensitive methods and access control.

use super::{reflect::mirrors, system::nothing_to_do};
use crate::{
    class::{MethodFlags, Type},
    prelude::*,
    stack::{Frame, FrameKind},
};

natives! {
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" => caller_class,
    }
    "jdk/internal/misc/VM" {
        "latestUserDefinedLoader0" => latest_user_loader,
    }
    "java/lang/SecurityManager" {
        "getClassContext" => class_context,
    }
    "java/security/AccessController" {
        "getProtectionDomain" => protection_domain,
        "getStackAccessControlContext" => stack_context,
        "getInheritedAccessControlContext" => |t: &mut Thread| {
            t.java_thread().and_then(|thread| thread.object(t, "inheritedAccessControlContext"))
        },
        // The call itself is what keeps its argument in the caller's frame.
        "ensureMaterializedForStackWalk" => nothing_to_do,
    }
    "java/lang/Class" {
        "getProtectionDomain0" => protection_domain,
    }
}

fn extends(class: ClassRef, library_class: &[u8]) -> bool {
    class.ancestors().any(|ancestor| ancestor.name == library_class && ancestor.loader.is_boot())
}

/// The methods on the stack, from the caller of the running native method outwards.
fn callers(t: &Thread) -> impl Iterator<Item = MethodRef> {
    t.java_frames().skip(1).map(|frame| frame.method)
}

fn caller_class(t: &mut Thread) -> Result<Option<Obj>> {
    let (asking, caller) = {
        let mut methods = callers(t);
        (methods.next(), methods.find(|method| !method.is_go_between()))
    };
    if !asking.is_some_and(|method| method.flags.contains(MethodFlags::CALLER_SENSITIVE)) {
        return Err(t.throw(throws::INTERNAL_ERROR, "CallerSensitive annotation expected at frame 1"));
    }
    Ok(caller.map(|method| method.holder.mirror()))
}

fn latest_user_loader(t: &mut Thread) -> Option<Obj> {
    let mut classes = callers(t).map(|method| method.holder);
    classes.find(|class| !class.is_magic_accessor() && !class.loader.belongs_to_jdk)?.loader.object()
}

fn class_context(t: &mut Thread) -> Result<Obj> {
    let methods = callers(t).filter(|method| !method.is_go_between() && !method.is_native());
    let classes: Vec<_> = methods.map(|method| method.holder).collect();
    mirrors(t, classes)
}

/// An array has its element's.
fn protection_domain(t: &mut Thread, ty: Type) -> Option<Obj> {
    ty.class()?.bottom().mirror().object(t, "vmProtectionDomain")
}

/// The protection domains on the stack, as far as the caller of the innermost `doPrivileged`.
/// Null if that is all the system's own code, privileged with no limit.
fn stack_context(t: &mut Thread) -> Result<Option<Obj>> {
    let mut classes = Vec::new();
    let mut privileged = None;
    for frame in t.frames() {
        if let Some([context, caller]) = privileged_call(frame) {
            classes.extend(caller.and_then(|caller| caller.mirrored_class(t)));
            privileged = Some(context);
            break;
        }
        classes.extend(frame.java_frames().map(|frame| frame.method.holder));
    }
    let mut domains: Vec<Obj> = Vec::new();
    for class in classes.into_iter().filter(|class| !class.loader.is_boot()) {
        let domain = protection_domain(t, Type::Class(class));
        domains.extend(domain.filter(|&domain| !domains.iter().any(|seen| seen.is(t, domain))));
    }
    if domains.is_empty() && matches!(privileged, Some(None)) {
        return Ok(None);
    }
    let domain_class = t.boot_class("java/security/ProtectionDomain")?;
    let has_domains = !domains.is_empty();
    let domains = has_domains.then(|| t.new_object_array(domain_class, domains, |_, domain| Ok(domain))).transpose()?;
    let class = t.boot_class("java/security/AccessControlContext")?;
    let context = t.new_instance(class)?;
    context.set(t, "context", domains);
    context.set(t, "privilegedContext", privileged.flatten());
    context.set(t, "isPrivileged", privileged.is_some());
    context.set(t, "isAuthorized", true);
    Ok(Some(context))
}

/// For the frame that runs a privileged action: the context that limits it, and the caller of `doPrivileged`.
fn privileged_call(frame: Frame) -> Option<[Option<Obj>; 2]> {
    let FrameKind::Interpreted(frame) = frame.kind() else { return None };
    // SAFETY: these parameters are references, and the method uses them again after the action.
    frame.method().runs_privileged_action().then(|| [1, 2].map(|index| unsafe { Obj::in_slot(frame.local(index)) }))
}

impl Method {
    /// Whether it only passes a call on, for reflection or for a method handle.
    pub fn is_go_between(&'static self) -> bool {
        self.flags.contains(MethodFlags::LAMBDA_FORM)
            || self.info.is_none()
            || vm().universe.known().reflect_invoke.is_same_method(self)
            || extends(self.holder, b"jdk/internal/reflect/MethodAccessorImpl")
    }

    /// Access control reads the locals of such a method's frame, so it is neither compiled nor inlined.
    pub fn runs_privileged_action(&self) -> bool {
        self.name == b"executePrivileged" && extends(self.holder, b"java/security/AccessController")
    }
}
