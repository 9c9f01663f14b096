//! `java.lang.Class`: what kind of type it is, its supertypes, and its own attributes.

use super::{mirrors, pool_text, raw_attribute};
use crate::{
    class::Type,
    natives::{clone_object, system::nothing_to_do},
    prelude::*,
    universe::primitives,
};
use hotplate_classfile::ClassAttributes;

natives! {
    "java/lang/Class" {
        "getPrimitiveClass" => primitive_class,
        "initClassName" => class_name,
        "isPrimitive" => |t: &mut Thread, this: Obj| this.mirrored_class(t).is_none(),
        "isArray" => |t: &mut Thread, this: Obj| this.mirrored_class(t).is_some_and(Class::is_array),
        "isInterface" => |t: &mut Thread, this: Obj| this.mirrored_class(t).is_some_and(Class::is_interface),
        "isHidden" => |t: &mut Thread, this: Obj| this.mirrored_class(t).is_some_and(|class| class.is_hidden),
        "isRecord0" => |_: &mut Thread, this| attributes(this).is_some_and(|own| own.record_components.is_some()),
        "isInstance" => is_instance,
        "isAssignableFrom" => is_assignable_from,
        "getSuperclass" => superclass,
        "getInterfaces0" => interfaces,
        "getModifiers" => |_: &mut Thread, this: Type| flags(this, |class| class.modifiers),
        "getSigners" => signers,
        "setSigners" => set_signers,
        "getGenericSignature0" => generic_signature,
        "getRawAnnotations" => |t: &mut Thread, this| {
            raw_attribute(t, attributes(this).and_then(|own| own.extras.annotations()))
        },
        "getRawTypeAnnotations" => |t: &mut Thread, this| {
            raw_attribute(t, attributes(this).and_then(|own| own.extras.type_annotations()))
        },
    }
    "jdk/internal/reflect/Reflection" {
        "getClassAccessFlags" => |_: &mut Thread, ty: Type| flags(ty, |class| class.access),
    }
    "java/io/ObjectStreamClass" {
        "initNative" => nothing_to_do,
        "hasStaticInitializer" => has_static_initializer,
    }
}

fn flags(ty: Type, of_class: fn(ClassRef) -> Access) -> i32 {
    ty.class().map_or(Access::ABSTRACT | Access::FINAL | Access::PUBLIC, of_class).bits().into()
}

fn attributes(ty: Type) -> Option<&'static ClassAttributes> {
    ty.declared().map(|class| &class.file().attributes)
}

fn primitive_class(t: &mut Thread, name: Obj) -> Result<Obj> {
    let name = name.to_text(t);
    let ty = primitives().find(|ty| ty.name() == name);
    ty.map(|ty| Type::Primitive(ty).mirror()).ok_or_else(|| t.throw(throws::CLASS_NOT_FOUND, name))
}

/// What `getName` returns. The mirror keeps it.
pub fn class_name(t: &mut Thread, mirror: Obj) -> Result<Obj> {
    if let Some(name) = mirror.object(t, "name") {
        return Ok(name);
    }
    let name = match mirror.mirrored_type(t) {
        Type::Primitive(ty) => t.intern_modified(ty.name().as_bytes()),
        Type::Class(class) => t.intern_modified(&class.external_name()),
    }?;
    mirror.set(t, "name", Some(name));
    Ok(name)
}

fn is_instance(t: &mut Thread, this: Obj, object: Option<Obj>) -> bool {
    this.mirrored_class(t).zip(object).is_some_and(|(class, object)| object.is_instance_of(t, class))
}

fn is_assignable_from(t: &mut Thread, this: Obj, other: Obj) -> bool {
    let classes = this.mirrored_class(t).zip(other.mirrored_class(t));
    classes.map_or(this.is(t, other), |(class, other)| other.is_subtype_of(class))
}

fn superclass(_: &mut Thread, this: Type) -> Option<Obj> {
    match this.class()? {
        class if class.is_interface() => None,
        class if class.is_array() => Some(vm().universe.known().object.mirror()),
        class => class.superclass.map(Class::mirror),
    }
}

fn interfaces(t: &mut Thread, this: Type) -> Result<Obj> {
    mirrors(t, this.class().map_or(&[][..], |class| &class.interfaces).iter().copied())
}

fn signers(t: &mut Thread, this: Obj) -> Result<Option<Obj>> {
    this.object(t, "vmSigners").map(|signers| clone_object(t, signers)).transpose()
}

fn set_signers(t: &mut Thread, this: Type, signers: Option<Obj>) {
    if let Some(class) = this.declared() {
        class.mirror().set(t, "vmSigners", signers);
    }
}

fn generic_signature(t: &mut Thread, this: Type) -> Result<Option<Obj>> {
    this.declared().map_or(Ok(None), |class| pool_text(t, class, class.file().attributes.signature))
}

fn has_static_initializer(t: &mut Thread, ty: Type) -> Result<bool> {
    let Some(class) = ty.declared() else { return Ok(false) };
    class.initialize(t).map(|()| class.declared_method(b"<clinit>", b"()V").is_some())
}
