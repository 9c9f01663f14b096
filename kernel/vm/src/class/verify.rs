//! Answers the verifier's questions about other classes, loading them as it asks.

use super::Source;
use crate::prelude::*;
use hotplate_classfile::{Hierarchy, Verifier, VerifyError};

struct Questions<'t> {
    t: &'t mut Thread,
    class: ClassRef,
}

impl Questions<'_> {
    fn load(&mut self, name: &[u8]) -> Result<ClassRef> {
        // A hidden class cannot be found by its name.
        if name == self.class.name_in_file() { Ok(self.class) } else { self.class.loader.resolve(self.t, name) }
    }
}

impl Hierarchy<'static> for Questions<'_> {
    type Error = Thrown;

    fn superclass(&mut self, class: &[u8]) -> Result<Option<&'static [u8]>> {
        Ok(self.load(class)?.superclass.map(|superclass| superclass.name))
    }

    fn is_interface(&mut self, class: &[u8]) -> Result<bool> {
        Ok(self.load(class)?.is_interface())
    }

    fn is_protected_elsewhere(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> Result<bool> {
        let named = self.load(class)?;
        let member = if descriptor.starts_with(b"(") {
            named.lookup_method(name, descriptor, named.is_interface()).map(|method| (method.holder, method.access))
        } else {
            named.lookup_field(name, descriptor).map(|field| (field.holder, field.access))
        };
        Ok(member
            .is_ok_and(|(holder, access)| access.contains(Access::PROTECTED) && !holder.is_in_package_of(self.class)))
    }
}

impl Class {
    fn name_in_file(&self) -> &'static [u8] {
        self.pool().class_name(self.file().this_class)
    }

    /// `methods` come from `source`, which is the class's own or a redefinition's.
    pub(super) fn verify(
        &'static self,
        t: &mut Thread,
        source: &'static Source,
        methods: &'static [Method],
    ) -> Result<()> {
        let verifier = Verifier {
            version: source.version,
            pool: &source.pool,
            access: self.access,
            name: self.name_in_file(),
            super_name: self.superclass.map(|superclass| superclass.name),
            interfaces: &source.interfaces,
        };
        for method in methods {
            let Some(code) = method.code() else { continue };
            let mut questions = Questions { t, class: self };
            match verifier.verify_method(&mut questions, method.access, method.name, method.descriptor, code) {
                Ok(()) => {}
                Err(VerifyError::Rejected(message)) => return Err(t.throw(throws::VERIFY, message)),
                Err(VerifyError::Vm(thrown)) => return Err(thrown),
            }
        }
        Ok(())
    }
}
