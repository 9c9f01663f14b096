//! Swaps the bodies of a class's methods in a running program. `docs/redefinition.md` is the guide.
//!
//! The methods that the class was loaded with keep their identity: tables, resolved entries and reflection go on
//! naming them, and their entries forward to the newest version. A version is a [`Method`] of its own, with its own
//! constant pool, cells and profile, so a frame in progress notices nothing. All checks come before any change.

use super::{Source, dotted, shape_change::shape_change};
use crate::{compiled, prelude::*};
use hotplate_classfile::ClassFile;

/// Redefines every loaded class of the name that `bytes` declare, or none. Returns the name, or the cause of refusal.
pub fn redefine(t: &mut Thread, bytes: &[u8]) -> core::result::Result<String, String> {
    let file = ClassFile::parse(bytes).map_err(|error| error.message("<Unknown>"))?;
    let name = dotted(file.name());
    let mut classes: Vec<ClassRef> =
        vm().classes.all.lock().iter().copied().filter(|class| class.name == file.name()).collect();
    // A definition that failed as a duplicate is listed too.
    classes.retain(|&class| class.loader.find(class.name) == Some(class));
    if classes.is_empty() {
        return Err(format!("no class named {name} is loaded"));
    }
    if let Some(change) = classes.iter().find_map(|class| shape_change(class, &file)) {
        return Err(format!("the new version of {name} {change}; only method bodies may change"));
    }
    t.scope(|t| {
        classes.iter().for_each(|class| t.hold_class(class));
        let mut versions = Vec::new();
        for class in &classes {
            let methods = class.new_versions(t, file.clone()).map_err(|thrown| t.catch_as_text(thrown))?;
            versions.extend(methods.iter().map(|new| (class.counterpart(new), new)));
        }
        t.at_safepoint("redefine", |_, stopped| {
            let reflect_invoke = &vm().universe.known().reflect_invoke;
            classes.iter().for_each(|class| reflect_invoke.add_previous_version(stopped, class));
            compiled::replace_methods(stopped, &versions, &format_args!("{name} was redefined"));
        });
        log!(Class, "redefined {name}");
        Ok(name)
    })
}

impl Class {
    /// The file's methods that have code, verified.
    fn new_versions(&'static self, t: &mut Thread, file: ClassFile) -> Result<&'static [Method]> {
        self.link(t)?;
        let ClassFile { version, pool, this_class, interfaces, methods, attributes, .. } = file;
        let source = self.domain.keep(Source::new(pool, version, this_class, interfaces, attributes));
        source.resolved[this_class.index()].store(self.address(), Relaxed);
        let declare = |info| {
            let mut method = Method::declare(self, source, info);
            method.vtable_offset = self.counterpart(&method).vtable_offset;
            method.is_replacement = true;
            method
        };
        let methods =
            self.domain.keep_slice(methods.into_iter().filter(|info| info.code.is_some()).map(declare).collect());
        self.verify(t, source, methods).map(|()| methods)
    }

    fn counterpart(&'static self, version: &Method) -> MethodRef {
        self.declared_method(version.name, version.descriptor).expect("the shapes agree")
    }
}
