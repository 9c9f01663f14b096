//! How classes stand to each other in the source: inner and enclosing classes, nests, and sealed hierarchies.

use super::{mirrors, pool_text};
use crate::{class::Type, prelude::*};
use hotplate_classfile::InnerClass;

natives! {
    "java/lang/Class" {
        "getDeclaringClass0" => declaring_class,
        "getDeclaredClasses0" => declared_classes,
        "getSimpleBinaryName0" => simple_name,
        "getEnclosingMethod0" => enclosing_method,
        "getNestHost0" => |t: &mut Thread, this| nest_host(t, this).mirror(),
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => permitted_subclasses,
    }
    "jdk/internal/reflect/Reflection" {
        "areNestMates" => |t: &mut Thread, one, other| nest_host(t, one) == nest_host(t, other),
    }
}

/// The entries of `InnerClasses`, which has one for every nested class that the class file mentions.
fn entries(class: ClassRef) -> impl Iterator<Item = &'static InnerClass> {
    class.file().attributes.inner_classes.iter()
}

/// Whether an entry of `user`'s constant pool has the name of `class`.
fn names(user: ClassRef, index: CpIndex, class: ClassRef) -> bool {
    user == class && index == user.file().this_class || user.pool().class_name(index) == class.name
}

/// A class cannot make itself another's member: both must say so.
fn check_agreement(t: &mut Thread, outer: ClassRef, inner: ClassRef) -> Result<()> {
    let is_listed = |entry: &InnerClass| {
        names(outer, entry.inner, inner) && entry.outer.is_some_and(|index| names(outer, index, outer))
    };
    if !outer.is_array() && entries(outer).any(is_listed) {
        return Ok(());
    }
    let message = format!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(t.throw(throws::INCOMPATIBLE_CLASS_CHANGE, message))
}

fn declaring_class(t: &mut Thread, this: Type) -> Result<Option<Obj>> {
    let Some((class, outer)) = this.declared().and_then(|class| Some((class, class.file().own_entry()?.outer?))) else {
        return Ok(None);
    };
    let outer = class.resolve_class(t, outer)?;
    check_agreement(t, outer, class).map(|()| Some(outer.mirror()))
}

fn declared_classes(t: &mut Thread, this: Type) -> Result<Obj> {
    let mut members = Vec::new();
    if let Some(class) = this.declared() {
        for entry in entries(class).filter(|entry| entry.outer.is_some_and(|outer| names(class, outer, class))) {
            members.push(class.resolve_class(t, entry.inner)?);
        }
    }
    mirrors(t, members)
}

fn simple_name(t: &mut Thread, this: Type) -> Result<Option<Obj>> {
    this.declared().map_or(Ok(None), |class| pool_text(t, class, class.file().own_entry().and_then(|entry| entry.name)))
}

/// The class, then the method's name and descriptor, which are null for an initializer.
fn enclosing_method(t: &mut Thread, this: Type) -> Result<Option<Obj>> {
    let Some(class) = this.declared() else { return Ok(None) };
    let Some(enclosing) = class.file().attributes.enclosing_method else { return Ok(None) };
    let mut parts = [Some(class.resolve_class(t, enclosing.class)?.mirror()), None, None];
    if let Some((name, descriptor)) = enclosing.method.map(|method| class.pool().name_and_type(method)) {
        parts[1] = Some(t.intern_modified(name)?);
        parts[2] = Some(t.intern_modified(descriptor)?);
    }
    t.new_object_array(vm().universe.known().object, parts, |_, part| Ok(part)).map(Some)
}

fn nest_host(t: &mut Thread, ty: Type) -> Type {
    ty.declared().map_or(ty, |class| Type::Class(class.nest_host(t)))
}

/// Those of `indices` that can be loaded. Only a failure of the VM itself is thrown.
fn loadable(t: &mut Thread, class: ClassRef, indices: &[CpIndex]) -> Result<Vec<ClassRef>> {
    let fatal = t.boot_class("java/lang/VirtualMachineError")?;
    let mut classes = Vec::new();
    for &index in indices {
        match class.resolve_class(t, index).map_err(|thrown| t.catch(thrown)) {
            Ok(loaded) => classes.extend(Type::Class(loaded).declared()),
            Err(error) if error.is_instance_of(t, fatal) => return Err(t.throw_object(error)),
            Err(_) => {}
        }
    }
    Ok(classes)
}

/// The host comes first.
fn nest_members(t: &mut Thread, this: Type) -> Result<Option<Obj>> {
    let Some(host) = nest_host(t, this).declared() else { return Ok(None) };
    let claimed = if host.is_hidden { &[][..] } else { &host.file().attributes.nest_members };
    let mut members = loadable(t, host, claimed)?;
    members.retain(|member| member.nest_host(t) == host);
    members.insert(0, host);
    mirrors(t, members).map(Some)
}

/// Null unless the class is sealed.
fn permitted_subclasses(t: &mut Thread, this: Type) -> Result<Option<Obj>> {
    let Some(class) = this.declared() else { return Ok(None) };
    let Some(permitted) = &class.file().attributes.permitted_subclasses else { return Ok(None) };
    let subclasses = loadable(t, class, permitted)?;
    mirrors(t, subclasses).map(Some)
}
