//! Whether a class file differs from a loaded class in more than the bodies of its methods.

use super::{define::has_finalizer, dotted, method::quoted, source_name};
use crate::prelude::*;
use alloc::collections::BTreeSet;
use hotplate_classfile::{ClassAttributes, ClassFile, ConstantPool};

/// Each declaration in words, with its modifiers. Their order does not matter: the loaded class's stays.
type Declarations = BTreeSet<(String, u16)>;

/// The first difference, as in "adds method 'void m()'".
pub fn shape_change(class: ClassRef, file: &ClassFile) -> Option<String> {
    let (old, new) = (loaded(class), in_file(file));
    let is_in = |declarations: &Declarations, what: &String| declarations.iter().any(|(other, _)| other == what);
    if let Some((what, _)) = new.difference(&old).next() {
        return Some(format!("{} {what}", if is_in(&old, what) { "changes the modifiers of" } else { "adds" }));
    }
    if let Some((what, _)) = old.difference(&new).next() {
        return Some(format!("removes {what}"));
    }
    let is_finalized = has_finalizer(class.superclass, &file.pool, &file.methods);
    (is_finalized != class.has_finalizer).then(|| "changes whether its instances are finalized".into())
}

fn loaded(class: ClassRef) -> Declarations {
    let fields = class.fields().iter().filter(|field| field.info.is_some());
    let supertypes = class.superclass.iter().chain(&class.interfaces);
    header(class.access, supertypes.map(|supertype| supertype.name), class.pool(), &class.file().attributes)
        .chain(fields.map(|own| field(own.name, own.descriptor, own.access)))
        .chain(class.methods().iter().map(|own| method(own.name, own.descriptor, own.access)))
        .collect()
}

fn in_file(
    ClassFile { pool, access, super_class, interfaces, fields, methods, attributes, .. }: &ClassFile,
) -> Declarations {
    let supertypes = super_class.iter().chain(interfaces);
    header(*access, supertypes.map(|&index| pool.class_name(index)), pool, attributes)
        .chain(fields.iter().map(|own| field(pool.utf8(own.name), pool.utf8(own.descriptor), own.access)))
        .chain(methods.iter().map(|own| method(pool.utf8(own.name), pool.utf8(own.descriptor), own.access)))
        .collect()
}

/// All but the members.
fn header<'a>(
    access: Access,
    supertypes: impl Iterator<Item = &'a [u8]>,
    pool: &'a ConstantPool,
    attributes: &'a ClassAttributes,
) -> impl Iterator<Item = (String, u16)> {
    let named = |role: &'static str| move |&index: &CpIndex| format!("{role} {}", dotted(pool.class_name(index)));
    let components = attributes.record_components.iter().flatten();
    let relations = supertypes
        .map(|name| format!("supertype {}", dotted(name)))
        .chain(attributes.nest_host.iter().map(named("nest host")))
        .chain(attributes.nest_members.iter().map(named("nest member")))
        .chain(attributes.permitted_subclasses.iter().flatten().map(named("permitted subclass")))
        .chain(components.map(|component| format!("record component {}", text(pool.utf8(component.name)))));
    relations.map(|relation| (relation, 0)).chain([("the class".into(), access.bits())])
}

fn field(name: &[u8], descriptor: &[u8], access: Access) -> (String, u16) {
    (format!("field '{} {}'", source_name(descriptor), text(name)), access.bits())
}

fn method(name: &[u8], descriptor: &[u8], access: Access) -> (String, u16) {
    (format!("method {}", quoted(None, name, descriptor)), access.bits())
}
