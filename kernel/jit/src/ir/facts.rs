//! What is known about a reference.

use crate::{ClassId, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    /// Unless it is null, it is an instance of this class.
    pub class: Option<ClassId>,
    pub exact: bool,
    pub non_null: bool,
}

impl Facts {
    pub const UNKNOWN: Self = Self { class: None, exact: false, non_null: false };
    pub const NON_NULL: Self = Self { non_null: true, ..Self::UNKNOWN };

    pub fn exactly(class: ClassId) -> Self {
        Self { class: Some(class), exact: true, non_null: true }
    }

    /// For a value that has passed a check.
    pub fn instance_of(vm: &dyn Vm, class: ClassId) -> Self {
        Self { class: Some(class), exact: vm.class(class).is_final, non_null: false }
    }

    /// For a value that is only declared so. The verifier lets any object pass for an interface.
    pub fn declared(vm: &dyn Vm, class: Option<ClassId>) -> Self {
        let Some(class) = class else { return Self::UNKNOWN };
        let info = vm.class(class);
        let mut innermost = info;
        while let Some((_, Some(element))) = innermost.element {
            innermost = vm.class(element);
        }
        if innermost.is_interface {
            return Self::UNKNOWN;
        }
        Self { class: Some(class), exact: info.is_final, non_null: false }
    }

    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.exact)
    }

    /// What holds when both do.
    pub fn and(self, vm: &dyn Vm, other: Self) -> Self {
        let keeps_own = match (self.class, other.class) {
            (Some(own), Some(new)) => self.exact || (!other.exact && (own == new || vm.is_subtype(own, new))),
            (_, new) => new.is_none(),
        };
        Self { non_null: self.non_null || other.non_null, ..if keeps_own { self } else { other } }
    }

    /// What holds when either does.
    pub fn or(self, vm: &dyn Vm, other: Self) -> Self {
        let class = match (self.class, other.class) {
            (Some(a), Some(b)) if a == b || vm.is_subtype(b, a) => Some(a),
            (Some(a), Some(b)) if vm.is_subtype(a, b) => Some(b),
            _ => None,
        };
        let exact = self.exact && other.exact && self.class == other.class;
        Self { class, exact, non_null: self.non_null && other.non_null }
    }

    /// Whether the object, if it is not null, is an instance of `class`. None if that is open.
    pub fn is_instance(self, vm: &dyn Vm, class: ClassId) -> Option<bool> {
        let own = self.class?;
        if own == class || vm.is_subtype(own, class) { Some(true) } else { self.exact.then_some(false) }
    }
}
