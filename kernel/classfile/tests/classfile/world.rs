//! Stands in for the VM: one class to verify, its neighbours, and the class library.

use crate::jdk::LIBRARY;
use hotplate_classfile::*;

pub struct World<'a> {
    subject: &'a ClassFile,
    neighbours: &'a [ClassFile],
}

/// The name of a class that does not exist.
#[derive(Debug, PartialEq)]
pub struct Missing(pub String);

impl<'a> World<'a> {
    pub fn new(subject: &'a ClassFile, neighbours: &'a [ClassFile]) -> Self {
        Self { subject, neighbours }
    }

    pub fn verify(mut self) -> Result<(), VerifyError<Missing>> {
        self.subject.verify(&mut self)
    }

    fn load(&self, name: &[u8]) -> Result<&'a ClassFile, Missing> {
        let class = LIBRARY.get(name).or_else(|| self.neighbours.iter().find(|class| class.name() == name));
        class.ok_or_else(|| Missing(to_string_lossy(name)))
    }
}

impl<'a> Hierarchy<'a> for World<'a> {
    type Error = Missing;

    fn superclass(&mut self, class: &[u8]) -> Result<Option<&'a [u8]>, Missing> {
        Ok(self.load(class)?.super_name())
    }

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Missing> {
        Ok(self.load(class)?.access.contains(Access::INTERFACE))
    }

    fn is_protected_elsewhere(&mut self, holder: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool, Missing> {
        let class = self.load(holder)?;
        let fields = class.fields.iter().map(|field| (field.name, field.descriptor, field.access));
        let methods = class.methods.iter().map(|method| (method.name, method.descriptor, method.access));
        let found =
            fields.chain(methods).find(|&(n, d, _)| (class.pool.utf8(n), class.pool.utf8(d)) == (name, descriptor));
        match (found, class.super_name()) {
            (Some((.., access)), _) => {
                Ok(access.contains(Access::PROTECTED) && package_of(holder) != package_of(self.subject.name()))
            }
            (None, Some(parent)) => self.is_protected_elsewhere(parent, name, descriptor),
            (None, None) => Ok(false),
        }
    }
}
