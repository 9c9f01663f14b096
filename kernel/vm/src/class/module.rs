//! Modules and packages, as `java.lang.Module` tells them to the VM.

use crate::{object::RootCell, prelude::*, vm::address_of};
use core::{ptr, sync::atomic::AtomicBool};
use hotplate_platform::sync::Mutex;
use spin::Once;

pub type ModuleRef = &'static Module;

pub struct Module {
    /// Its loader's.
    domain: super::DomainRef,
    /// None for a loader's unnamed module.
    pub name: Option<String>,
    pub version: Once<String>,
    pub location: Once<String>,
    pub is_open: bool,
    pub reads: Mutex<Vec<ModuleRef>>,
    pub reads_all_unnamed: AtomicBool,
    object: Once<&'static RootCell>,
}

/// A package of a named module.
pub struct Package {
    pub module: ModuleRef,
    pub exported_to_all: bool,
    pub exported_to_unnamed: bool,
    pub exported_to: Vec<ModuleRef>,
}

impl Module {
    pub fn new(domain: super::DomainRef, name: Option<String>, is_open: bool) -> Self {
        let (version, location, object) = (Once::new(), Once::new(), Once::new());
        Self {
            domain,
            name,
            version,
            location,
            is_open,
            reads: Mutex::default(),
            reads_all_unnamed: false.into(),
            object,
        }
    }

    /// None only early in the boot, for `java.base` and the boot loader's unnamed module.
    pub fn object(&self) -> Option<Obj> {
        self.object.get()?.as_handle()
    }

    pub fn bind(&'static self, t: &Thread, object: Obj) {
        object.set(t, "vmModule", address_of(self));
        let root = self.domain.keep_anchor(t, object);
        self.object.call_once(|| root);
    }

    /// The record of a `java.lang.Module`; None for a named one that is not defined yet.
    pub fn of(t: &Thread, object: Obj) -> Option<ModuleRef> {
        match object.get::<u32>(t, "vmModule") {
            0 if object.object(t, "name").is_some() => None,
            0 => Some(&Loader::of(t, object.object(t, "loader")).unnamed_module),
            // SAFETY: `bind` stored the address.
            address => Some(unsafe { crate::vm::at_address(address) }),
        }
    }
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Package {
    pub fn new(module: ModuleRef) -> Self {
        Self { module, exported_to_all: module.is_open, exported_to_unnamed: false, exported_to: Vec::new() }
    }
}

impl Loader {
    pub(super) fn forget_unloaded_modules(&self) {
        for package in self.packages.lock().values_mut() {
            package.exported_to.retain(|module| module.domain.is_alive());
            package.module.reads.lock().retain(|module| module.domain.is_alive());
        }
    }

    /// The named module that holds this package.
    pub fn module_of(&self, package: &[u8]) -> Option<ModuleRef> {
        let java_base = &vm().classes.java_base;
        // Until the module system starts, all that the boot loader finds is in java.base.
        if self.is_boot() && java_base.object.get().is_none() {
            return Some(java_base);
        }
        self.packages.lock().get(package).map(|package| package.module)
    }
}

impl Class {
    pub fn module(&'static self) -> ModuleRef {
        match self.bottom() {
            class if class.is_array() => &vm().classes.java_base,
            class => class.loader.module_of(class.package()).unwrap_or(&class.loader.unnamed_module),
        }
    }

    /// As the messages of linkage and cast errors place it: `module java.base of loader 'bootstrap'`.
    pub fn whereabouts(&'static self, t: &Thread) -> String {
        let module = self.module().name.as_ref().map_or("unnamed module".into(), |name| format!("module {name}"));
        format!("{module} of loader {}", self.loader.description(t))
    }

    /// The parenthesis of an error's message that says where two classes come from.
    pub fn whereabouts_with(&'static self, t: &Thread, other: ClassRef) -> String {
        if self.module() == other.module() {
            return format!("({self} and {other} are in {})", self.whereabouts(t));
        }
        format!("({self} is in {}; {other} is in {})", self.whereabouts(t), other.whereabouts(t))
    }
}
