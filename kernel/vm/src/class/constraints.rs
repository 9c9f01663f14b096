//! Loader constraints (JVMS 5.3.4): where code of two loaders meets, both must mean the same class by each name.

use super::{LinkError, dotted};
use crate::{map::Map, prelude::*};
use hotplate_classfile::{parameters, return_type};
use hotplate_platform::sync::Mutex;

type Linked = core::result::Result<(), LinkError>;

/// For each name, sets of loaders that must agree on it.
#[derive(Default)]
pub struct Constraints(Mutex<Map<Box<[u8]>, Vec<Agreeing>>>);

type Agreeing = Vec<LoaderRef>;

fn violation(name: &[u8]) -> LinkError {
    let message =
        format!("loader constraint violation: two loaders have different Class objects for the type {}", dotted(name));
    LinkError::new(throws::LINKAGE, message)
}

fn agree<'a>(name: &[u8], loaders: impl Iterator<Item = &'a LoaderRef>, mut class: Option<ClassRef>) -> Linked {
    let mut known = loaders.filter_map(|loader| loader.find(name));
    if known.all(|other| *class.get_or_insert(other) == other) { Ok(()) } else { Err(violation(name)) }
}

impl Constraints {
    /// For each class that a field's or a method's descriptor names.
    pub fn impose(&self, one: LoaderRef, other: LoaderRef, descriptor: &[u8]) -> Linked {
        if one == other {
            return Ok(());
        }
        if descriptor.starts_with(b"(") {
            return parameters(descriptor)
                .chain([return_type(descriptor)])
                .try_for_each(|ty| self.impose(one, other, ty));
        }
        match &descriptor[hotplate_classfile::array_dimensions(descriptor)..] {
            // Only the JDK's loaders define classes in java.*.
            [b'L', name @ .., b';'] if !name.starts_with(b"java/") => self.unite(name, [one, other]),
            _ => Ok(()),
        }
    }

    fn unite(&self, name: &[u8], pair: [LoaderRef; 2]) -> Linked {
        let mut table = self.0.lock();
        let sets = table.entry(name.into()).or_default();
        let is_joined = |set: &Vec<LoaderRef>| pair.iter().any(|loader| set.contains(loader));
        let mut united: Vec<LoaderRef> = sets.iter().filter(|set| is_joined(set)).flatten().copied().collect();
        let missing: Vec<_> = pair.into_iter().filter(|loader| !united.contains(loader)).collect();
        united.extend(missing);
        agree(name, united.iter(), None)?;
        sets.retain(|set| !is_joined(set));
        sets.push(united);
        Ok(())
    }

    /// Lets `record` note that `loader` means `class`, unless that would break a constraint.
    pub(super) fn admit<R>(
        &self,
        loader: LoaderRef,
        class: ClassRef,
        record: impl FnOnce() -> R,
    ) -> core::result::Result<R, LinkError> {
        let table = self.0.lock();
        let set = table.get(class.name).and_then(|sets| sets.iter().find(|set| set.contains(&loader)));
        agree(class.name, set.into_iter().flatten(), Some(loader.find(class.name).unwrap_or(class))).map(|()| record())
    }

    pub(super) fn forget_unloaded(&self) {
        self.0.lock().retain(|_, sets| {
            sets.iter_mut().for_each(|set| set.retain(|loader| loader.domain.is_alive()));
            sets.retain(|set| set.len() > 1);
            !sets.is_empty()
        });
    }
}
