//! Class loaders: which class a name means to each, and how to ask when that is not known yet.

use super::{
    Definition, Domain, DomainRef, Lifetime, LinkError, Module, Package, Type, constraints::Constraints,
    jdk_image::JdkImage, unload::Metaspace,
};
use crate::map::Map;
use crate::{
    object::RootCell,
    prelude::*,
    vm::{address_of, at_address, leak},
};
use core::{
    ptr,
    sync::atomic::{AtomicU32, AtomicUsize},
};
use hotplate_classfile::{array_dimensions, package_of};
use hotplate_platform::sync::Mutex;

pub type LoaderRef = &'static Loader;

const PLATFORM_LOADER: &[u8] = b"jdk/internal/loader/ClassLoaders$PlatformClassLoader";
pub const MAX_DIMENSIONS: usize = 255;

pub struct Loader {
    pub domain: DomainRef,
    /// It is the boot loader or the platform loader, whose classes may have natives and the VM's annotations.
    pub belongs_to_jdk: bool,
    /// None for the boot loader.
    object: Option<&'static RootCell>,
    /// The classes that it has defined or been asked for.
    classes: Mutex<Map<&'static [u8], ClassRef>>,
    pub packages: Mutex<Map<Box<[u8]>, Package>>,
    pub unnamed_module: Module,
}

pub struct Classes {
    pub boot_loader: Loader,
    pub java_base: Module,
    pub image: JdkImage,
    /// Every class, in the order of creation.
    pub all: Mutex<Vec<ClassRef>>,
    /// All but the boot loader, and all but its domain.
    pub(super) loaders: Mutex<Vec<LoaderRef>>,
    pub domains: Mutex<Vec<DomainRef>>,
    pub metaspace: Metaspace,
    pub(super) constraints: Constraints,
    /// By selector. That of an unloaded method is never asked for again.
    pub(super) selectors: Mutex<Vec<super::InterfaceCall>>,
    pub(super) secondary_count: AtomicUsize,
    pub(super) hidden_count: AtomicU32,
}

impl Classes {
    pub fn new(java_home: &str) -> Self {
        let domain = leak(Domain::permanent());
        Self {
            boot_loader: Loader::new(domain, None, true),
            java_base: Module::new(domain, Some("java.base".into()), false),
            image: JdkImage::open(java_home),
            all: Mutex::default(),
            selectors: Mutex::default(),
            secondary_count: AtomicUsize::new(0),
            hidden_count: AtomicU32::new(0),
            loaders: Mutex::default(),
            domains: Mutex::default(),
            metaspace: Metaspace::default(),
            constraints: Constraints::default(),
        }
    }
}

impl Loader {
    fn new(domain: DomainRef, object: Option<&'static RootCell>, belongs_to_jdk: bool) -> Self {
        let unnamed_module = Module::new(domain, None, false);
        Self { domain, belongs_to_jdk, object, classes: Mutex::default(), packages: Mutex::default(), unnamed_module }
    }

    pub fn boot() -> LoaderRef {
        &vm().classes.boot_loader
    }

    /// The record of a `java.lang.ClassLoader`; null is the boot loader.
    pub fn of(t: &Thread, object: Option<Obj>) -> LoaderRef {
        let Some(object) = object else { return Self::boot() };
        let mut loaders = vm().classes.loaders.lock();
        match object.get::<u32>(t, "vmLoader") {
            0 => {
                let is_built_in = object.class(t).name.starts_with(b"jdk/internal/loader/ClassLoaders$")
                    && object.class(t).loader.is_boot();
                let is_platform = is_built_in && object.class(t).name == PLATFORM_LOADER;
                let domain = Domain::create(if is_built_in { Lifetime::Permanent } else { Lifetime::Classes }).0;
                let loader = domain.keep(Self::new(domain, Some(domain.keep_anchor(t, object)), is_platform));
                loaders.push(loader);
                object.set(t, "vmLoader", address_of(loader));
                if let Some(module) = object.object(t, "unnamedModule") {
                    loader.unnamed_module.bind(t, module);
                }
                loader
            }
            // SAFETY: the other arm stored the address.
            address => unsafe { at_address(address) },
        }
    }

    pub fn is_boot(&self) -> bool {
        self.object.is_none()
    }

    pub fn object(&self) -> Option<Obj> {
        self.object?.as_handle()
    }

    pub fn description(&self, t: &Thread) -> String {
        let name = self.object().and_then(|loader| loader.object(t, "nameAndId"));
        name.map_or("'bootstrap'".into(), |name| name.to_text(t))
    }

    /// The class that this loader is known to mean by `name`. Loads nothing.
    pub fn find(&self, name: &[u8]) -> Option<ClassRef> {
        match name {
            [b'[', b'L', element @ .., b';'] => self.find(element)?.existing_array_class(),
            [b'[', element @ ..] if element.starts_with(b"[") => self.find(element)?.existing_array_class(),
            [b'[', _] => Self::boot().classes.lock().get(name).copied(),
            _ => self.classes.lock().get(name).copied(),
        }
    }

    /// Notes that `class`'s name means it here. If another thread was first, returns that one's class.
    pub(super) fn record(&'static self, class: ClassRef) -> core::result::Result<ClassRef, LinkError> {
        self.domain.need(class.domain);
        vm().classes.constraints.admit(self, class, || *self.classes.lock().entry(class.name).or_insert(class))
    }

    /// Loads a class by its internal name. None if the boot loader lacks it; other loaders throw.
    pub fn load(&'static self, t: &mut Thread, name: &[u8]) -> Result<Option<ClassRef>> {
        if let Some(class) = self.find(name) {
            return Ok(Some(class));
        }
        t.scope(|t| match (name, self.object()) {
            ([b'[', ..], _) => self.load_array(t, name),
            (_, None) => self.load_from_image(t, name),
            (_, Some(loader)) => self.ask_java(t, loader, name),
        })
    }

    /// Loads a class that another one refers to: a missing one is a `NoClassDefFoundError`.
    pub fn resolve(&'static self, t: &mut Thread, name: &[u8]) -> Result<ClassRef> {
        match self.load(t, name) {
            Ok(Some(class)) => Ok(class),
            Ok(None) => Err(t.throw(throws::NO_CLASS_DEF_FOUND, text(name))),
            Err(thrown) => {
                let cause = t.catch_only(thrown, throws::CLASS_NOT_FOUND)?;
                Err(t.throw_with_cause(throws::NO_CLASS_DEF_FOUND, text(name), cause))
            }
        }
    }

    fn load_array(&'static self, t: &mut Thread, name: &[u8]) -> Result<Option<ClassRef>> {
        let dimensions = array_dimensions(name);
        let mut ty = match &name[dimensions..] {
            _ if dimensions > MAX_DIMENSIONS => return Ok(None),
            [b'L', element @ .., b';'] if !element.starts_with(b"[") => match self.load(t, element)? {
                Some(class) => Type::Class(class),
                None => return Ok(None),
            },
            element @ [b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D'] => {
                Type::Primitive(JavaType::from_descriptor(element[0]))
            }
            _ => return Ok(None),
        };
        for _ in 1..dimensions {
            ty = Type::Class(ty.array_class(t)?);
        }
        ty.array_class(t).map(Some)
    }

    fn load_from_image(&'static self, t: &mut Thread, name: &[u8]) -> Result<Option<ClassRef>> {
        let Some(module) = self.module_of(package_of(name)).and_then(|module| module.name.as_deref()) else {
            return Ok(None);
        };
        let Some(bytes) = vm().classes.image.read_class(module, name) else { return Ok(None) };
        self.define(t, &bytes, Definition { name: Some(name), from_image: true, ..Definition::default() }).map(Some)
    }

    fn ask_java(&'static self, t: &mut Thread, loader: Obj, name: &[u8]) -> Result<Option<ClassRef>> {
        // Reflection's generated accessors have a loader each, and mean what its parent means.
        if loader.class(t).name == b"jdk/internal/reflect/DelegatingClassLoader" {
            return Self::of(t, loader.object(t, "parent")).load(t, name);
        }
        let binary_name: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let binary_name = t.new_string_modified(&binary_name)?;
        let ask = |t: &mut Thread| {
            t.call_virtual(loader, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", &[binary_name.into()])
        };
        let is_parallel_capable = loader.object(t, "parallelLockMap").is_some();
        let mirror = if is_parallel_capable { ask(t) } else { t.synchronized(loader, ask) }?.object();
        let class = mirror.and_then(|mirror| mirror.mirrored_class(t)).filter(|class| class.name == name);
        class.map(|class| self.record(class)).transpose().map_err(|error| error.throw(t))
    }
}

impl PartialEq for Loader {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Thread {
    /// A class of the boot loader, loaded but not initialized.
    pub fn boot_class(&mut self, name: &str) -> Result<ClassRef> {
        Loader::boot().resolve(self, name.as_bytes())
    }
}
