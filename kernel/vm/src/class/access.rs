//! Access control (JVMS 5.4.4).

use crate::prelude::*;

impl Class {
    /// Reflection's generated accessors may touch anything.
    pub fn is_magic_accessor(&'static self) -> bool {
        self.ancestors().any(|class| class.name == b"jdk/internal/reflect/MagicAccessorImpl" && class.loader.is_boot())
    }

    pub fn can_access_class(&'static self, other: ClassRef) -> bool {
        let other = other.bottom();
        let is_public = other.access.contains(Access::PUBLIC);
        is_public && self.can_see_package_of(other) || self.is_in_package_of(other) || self.is_magic_accessor()
    }

    fn can_see_package_of(&'static self, other: ClassRef) -> bool {
        // The JDK's own code is consistent, and the checks would slow every start.
        if self.loader.is_boot() || other.is_array() {
            return true;
        }
        let (from, to) = (self.module(), other.module());
        let is_unnamed = from.name.is_none();
        let reads = || {
            is_unnamed
                || to == &vm().classes.java_base
                || to.name.is_none() && from.reads_all_unnamed.load(Relaxed)
                || from.reads.lock().contains(&to)
        };
        let is_exported = || {
            other.loader.packages.lock().get(other.package()).is_none_or(|package| {
                package.exported_to_all
                    || package.exported_to_unnamed && is_unnamed
                    || package.exported_to.contains(&from)
            })
        };
        from == to || reads() && is_exported()
    }

    /// For a member of `holder` that was reached through the class `named`. A private one needs both nest hosts.
    pub fn can_access_member(&'static self, named: ClassRef, holder: ClassRef, access: Access) -> bool {
        let is_related = || access.contains(Access::STATIC) || self.is_subtype_of(named) || named.is_subtype_of(self);
        let allowed = if access.contains(Access::PUBLIC) || self == holder {
            true
        } else if access.contains(Access::PRIVATE) {
            self.nest_host.get().is_some_and(|host| holder.nest_host.get() == Some(host))
        } else {
            self.is_in_package_of(holder)
                || access.contains(Access::PROTECTED) && self.is_subtype_of(holder) && is_related()
        };
        allowed || self.is_magic_accessor()
    }

    /// Loads what [`Self::can_access_member`] needs.
    pub fn prepare_access(&'static self, t: &mut Thread, holder: ClassRef, access: Access) {
        if access.contains(Access::PRIVATE) && self != holder {
            self.nest_host(t);
            holder.nest_host(t);
        }
    }

    /// A class whose claim to a nest is not confirmed by the host is its own host.
    pub fn nest_host(&'static self, t: &mut Thread) -> ClassRef {
        if let Some(host) = self.nest_host.get() {
            return host;
        }
        let claimed = self.source.filter(|_| !self.is_hidden).and_then(|source| source.attributes.nest_host);
        let claimed = claimed.and_then(|index| self.resolve_class(t, index).map_err(|thrown| t.catch(thrown)).ok());
        let confirms = |host: &ClassRef| {
            let lists = |source: &super::model::Source| {
                source.attributes.nest_members.iter().any(|&member| source.pool.class_name(member) == self.name)
            };
            host.is_in_package_of(self) && host.source.is_some_and(lists)
        };
        let host = claimed.filter(confirms).unwrap_or(self);
        self.nest_host.call_once(|| host)
    }
}
