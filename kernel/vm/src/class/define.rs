//! From bytes to a loaded class (JVMS 5.3.5).

use super::{
    Domain, DomainRef, Lifetime,
    dispatch::{InterfaceTable, may_take_vtable_slot},
    dotted,
    field::Layout,
    model::{Members, Source},
};
use crate::prelude::*;
use alloc::alloc::{Layout as Block, alloc_zeroed, dealloc, handle_alloc_error};
use core::sync::atomic::AtomicU32;
use hotplate_classfile::{ClassFile, ConstantPool, FormatError, Method as MethodInfo, Version};
use hotplate_heap::{HEADER_SIZE, Shape, ShapeKind};

/// How a class comes to be defined.
#[derive(Default)]
pub struct Definition<'a> {
    /// The name that it is expected to have, in internal form.
    pub name: Option<&'a [u8]>,
    pub protection_domain: Option<Obj>,
    /// For the log.
    pub source: Option<String>,
    pub hidden: bool,
    /// For a hidden class that may be unloaded before its loader is.
    pub weak: bool,
    /// For a hidden class that joins a nest.
    pub nest_host: Option<ClassRef>,
    pub class_data: Option<Obj>,
    /// The boot loader found it in the JDK. Threads may race to do so, and the first one wins.
    pub from_image: bool,
}

struct Supertypes {
    superclass: Option<ClassRef>,
    interfaces: Box<[ClassRef]>,
}

/// A class's memory, for its domain to free.
struct Placed {
    class: *mut Class,
    block: Block,
}

impl Drop for Placed {
    fn drop(&mut self) {
        // SAFETY: `place_with_vtable` allocated the block and wrote the class.
        unsafe {
            self.class.drop_in_place();
            dealloc(self.class.cast(), self.block);
        }
    }
}

impl Loader {
    pub fn define(&'static self, t: &mut Thread, bytes: &[u8], definition: Definition) -> Result<ClassRef> {
        let parsed = if self.is_boot() { ClassFile::parse_trusted(bytes) } else { ClassFile::parse(bytes) };
        let is_enabled = |version: Version| !version.is_preview() || vm().config.enables_preview;
        let parsed = parsed.and_then(|file| {
            if is_enabled(file.version) { Ok(file) } else { Err(FormatError::UnsupportedVersion(file.version)) }
        });
        let file = parsed.map_err(|error| throw_format_error(t, &error, definition.name))?;
        if let Some(expected) = definition.name.filter(|&name| name != file.name() && !definition.hidden) {
            let message = format_args!("{} (wrong name: {})", text(expected), text(file.name()));
            return Err(t.throw(throws::NO_CLASS_DEF_FOUND, message));
        }
        if file.name().starts_with(b"java/") && !self.belongs_to_jdk {
            let (loader, package) = (self.description(t), dotted(hotplate_classfile::package_of(file.name())));
            let message =
                format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}");
            return Err(t.throw(throws::SECURITY, message));
        }
        vm().classes.metaspace.make_room(t)?;
        let own_domain = definition.weak.then(|| Domain::create(Lifetime::Classes));
        let domain = own_domain.as_ref().map_or(self.domain, |pin| pin.0);
        domain.need(self.domain);
        let class = self.build(t, domain, file, bytes.len(), &definition)?;
        class.check_supertypes(t)?;
        class.publish(t)?;
        t.hold_class(class);
        if let Some(mirror) = class.mirror_cell.as_handle().filter(|_| !definition.from_image) {
            mirror.set(t, "vmProtectionDomain", definition.protection_domain);
            mirror.set(t, "classData", definition.class_data);
        }
        let winner = if class.is_hidden { class } else { self.record(class).map_err(|error| error.throw(t))? };
        if winner != class && !definition.from_image {
            let loader = self.description(t);
            let place = class.whereabouts(t);
            let message =
                format!("loader {loader} attempted duplicate class definition for {class}. ({class} is in {place})");
            return Err(t.throw(throws::LINKAGE, message));
        }
        if let Some(loader) = self.object().filter(|_| !class.is_hidden) {
            t.call(vm().universe.known().loader_add_class.get(), &[loader.into(), class.mirror().into()])?;
        }
        log!(
            Class,
            "loaded {class} from {}",
            definition.source.as_deref().unwrap_or(if definition.from_image { "the JDK" } else { "memory" })
        );
        Ok(winner)
    }

    fn build(
        &'static self,
        t: &mut Thread,
        domain: DomainRef,
        file: ClassFile,
        file_size: usize,
        definition: &Definition,
    ) -> Result<ClassRef> {
        let ClassFile { version, pool, access, this_class, super_class, interfaces, fields, methods, attributes } =
            file;
        let source = domain.keep(Source::new(pool, version, this_class, interfaces, attributes));
        let pool = &source.pool;
        let mut name = pool.class_name(this_class);
        if definition.hidden {
            let number = vm().classes.hidden_count.fetch_add(1, Relaxed);
            name = domain.keep_slice([definition.name.unwrap_or(name), format!("+{number:#018x}").as_bytes()].concat());
        }
        let Supertypes { superclass, interfaces } = self.load_supertypes(t, name, source, super_class)?;

        let boot_name = self.is_boot().then_some(name);
        let layout = Layout::new(boot_name, superclass, pool, fields);
        let is_interface = access.contains(Access::INTERFACE);
        let class = Class {
            check_offset: Class::check_offset_for(
                (!is_interface).then(|| superclass.map_or(0, |s| s.ancestors().count())),
            ),
            modifiers: source.own_entry().map_or(access, |entry| entry.access) - Access::SUPER - Access::MODULE,
            is_hidden: definition.hidden,
            has_finalizer: has_finalizer(superclass, pool, &methods),
            source: Some(source),
            file_size: file_size as u32,
            ..Class::new(
                name,
                access,
                self,
                domain,
                instance_shape(domain, boot_name, superclass, &layout),
                superclass,
                interfaces,
            )
        };
        let new_slots = methods.iter().filter(|method| !is_interface && may_take_vtable_slot(method.access)).count();
        let class = class.place_with_vtable(new_slots);

        let mut methods: Box<[Method]> = methods.into_iter().map(|info| Method::declare(class, source, info)).collect();
        if !is_interface {
            class.override_methods(&mut methods).map_err(|error| error.throw(t))?;
        }
        class.members.call_once(|| Members { fields: layout.into_fields(class), methods });
        class.record_supertypes(class.ancestors().chain(class.all_interfaces.iter().copied()));
        source.resolved[this_class.index()].store(class.address(), Relaxed);
        if let Some(host) = definition.nest_host {
            domain.need(host.domain);
            class.nest_host.call_once(|| host);
        }
        Ok(class)
    }

    fn load_supertypes(
        &'static self,
        t: &mut Thread,
        name: &'static [u8],
        source: &Source,
        superclass: Option<CpIndex>,
    ) -> Result<Supertypes> {
        if t.defining.contains(&(self, name)) {
            return Err(t.throw(throws::CLASS_CIRCULARITY, text(name)));
        }
        t.defining.push((self, name));
        let mut load = |index: CpIndex| self.resolve(t, source.pool.class_name(index));
        let interfaces = source.interfaces.iter().map(|&index| load(index)).collect::<Result<_>>();
        let supertypes = interfaces
            .and_then(|interfaces| Ok(Supertypes { interfaces, superclass: superclass.map(load).transpose()? }));
        t.defining.pop();
        supertypes
    }
}

/// A body that only returns does not count.
pub(super) fn has_finalizer(superclass: Option<ClassRef>, pool: &ConstantPool, methods: &[MethodInfo]) -> bool {
    match methods.iter().find(|m| pool.utf8(m.name) == b"finalize" && pool.utf8(m.descriptor) == b"()V") {
        Some(own) => own.code.as_ref().is_none_or(|code| code.bytes.len() > 1),
        None => superclass.is_some_and(|superclass| superclass.has_finalizer),
    }
}

fn throw_format_error(t: &mut Thread, error: &FormatError, name: Option<&[u8]>) -> Thrown {
    let class = match error {
        FormatError::UnsupportedVersion(_) => throws::UNSUPPORTED_CLASS_VERSION,
        FormatError::Module => throws::NO_CLASS_DEF_FOUND,
        _ => throws::CLASS_FORMAT,
    };
    t.throw(class, error.message(&name.map_or("<Unknown>".into(), text)))
}

fn instance_shape(domain: DomainRef, boot_name: Option<&[u8]>, superclass: Option<ClassRef>, layout: &Layout) -> Shape {
    let kind = match boot_name {
        Some(b"java/lang/Class") => ShapeKind::Mirror,
        Some(b"java/lang/ref/SoftReference") => ShapeKind::SoftReference,
        Some(b"java/lang/ref/WeakReference") => ShapeKind::WeakReference,
        Some(b"java/lang/ref/FinalReference") => ShapeKind::FinalReference,
        Some(b"java/lang/ref/PhantomReference") => ShapeKind::PhantomReference,
        _ => superclass.map_or(ShapeKind::Instance, |superclass| superclass.shape.kind),
    };
    let inherited = superclass.map_or(&[][..], |superclass| superclass.shape.references);
    let references = domain.keep_slice(inherited.iter().copied().chain(layout.instance_references()).collect());
    Shape {
        kind,
        element_shift: 0,
        has_instances: false.into(),
        size: layout.instance_end.max(HEADER_SIZE).next_multiple_of(8),
        references,
    }
}

impl Class {
    pub(super) fn new(
        name: &'static [u8],
        access: Access,
        loader: LoaderRef,
        domain: DomainRef,
        shape: Shape,
        superclass: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
    ) -> Self {
        let mut all_interfaces = superclass.map_or(Vec::new(), |superclass| superclass.all_interfaces.to_vec());
        for interface in interfaces.iter().flat_map(|own| own.all_interfaces.iter().chain([own])) {
            if !all_interfaces.contains(interface) {
                all_interfaces.push(interface);
            }
        }
        Self {
            shape,
            check_offset: 0,
            supertypes: core::array::from_fn(|_| AtomicU32::new(0)),
            secondaries: AtomicU32::new(0),
            itable: InterfaceTable::empty(domain),
            mirror_cell: Default::default(),
            element: None,
            element_type: JavaType::Void,
            state: Default::default(),
            name,
            access,
            modifiers: access,
            is_hidden: false,
            has_finalizer: false,
            may_have_finalizer: Default::default(),
            file_size: 0,
            loader,
            domain,
            superclass,
            interfaces,
            all_interfaces: all_interfaces.into(),
            subtypes: Default::default(),
            is_watched: Default::default(),
            inherited_selectors: Default::default(),
            vtable_length: AtomicU32::new(superclass.map_or(0, |superclass| superclass.vtable().len() as u32)),
            members: spin::Once::new(),
            source: None,
            array: 0.into(),
            nest_host: spin::Once::new(),
            initialization: Default::default(),
        }
    }

    /// Gives the class its address, with a copy of its superclass's vtable behind it and room for more slots.
    pub(super) fn place_with_vtable(self, new_slots: usize) -> ClassRef {
        let inherited = self.superclass.map_or(&[][..], Self::vtable);
        let size = size_of::<Self>() + 4 * (inherited.len() + new_slots);
        let block = Block::from_size_align(size, align_of::<Self>()).expect("a vtable is small");
        // SAFETY: the block has room for the class and the slots, and lasts as long as the domain.
        unsafe {
            let class = alloc_zeroed(block).cast::<Self>();
            if class.is_null() {
                handle_alloc_error(block);
            }
            self.domain.keep(Placed { class, block });
            class.write(self);
            class.add(1).cast::<AtomicU32>().copy_from_nonoverlapping(inherited.as_ptr(), inherited.len());
            &*class
        }
    }

    fn check_supertypes(&'static self, t: &mut Thread) -> Result<()> {
        let incompatible = |t: &mut Thread, message: String| Err(t.throw(throws::INCOMPATIBLE_CLASS_CHANGE, message));
        match self.superclass {
            Some(parent) if parent.is_interface() => {
                return incompatible(t, format!("class {self} has interface {parent} as super class"));
            }
            Some(parent) if parent.access.contains(Access::FINAL) => {
                return incompatible(t, format!("class {self} cannot inherit from final class {parent}"));
            }
            _ => {}
        }
        if let Some(other) = self.interfaces.iter().find(|interface| !interface.is_interface()) {
            let place = other.whereabouts(t);
            let message = format!(
                "class {self} can not implement {other}, because it is not an interface ({other} is in {place})"
            );
            return incompatible(t, message);
        }
        for parent in self.superclass.into_iter().chain(self.interfaces.iter().copied()) {
            let relation = if parent.is_interface() { "superinterface" } else { "superclass" };
            if !parent.permits(self) {
                let verb =
                    if parent.is_interface() { "implement sealed interface" } else { "inherit from sealed class" };
                return incompatible(t, format!("class {} cannot {verb} {parent}", dotted(self.name)));
            }
            if !self.can_access_class(parent) {
                let message =
                    format!("class {self} cannot access its {relation} {parent} {}", self.whereabouts_with(t, parent));
                return Err(t.throw(throws::ILLEGAL_ACCESS_ERROR, message));
            }
        }
        Ok(())
    }

    fn permits(&'static self, subtype: ClassRef) -> bool {
        self.file().attributes.permitted_subclasses.as_ref().is_none_or(|permitted| {
            self.module() == subtype.module()
                && permitted.iter().any(|&index| self.pool().class_name(index) == subtype.name)
        })
    }

    /// Enters the class in the hierarchy and gives it a mirror. No instance can exist before this returns.
    pub(super) fn publish(&'static self, t: &mut Thread) -> Result<()> {
        self.domain.add_class(self);
        vm().classes.all.lock().push(self);
        vm().classes.metaspace.used.fetch_add(self.metadata_size(), Relaxed);
        if !self.is_array() {
            for parent in self.superclass.iter().filter(|_| !self.is_interface()).chain(&self.interfaces) {
                parent.subtypes.lock().push(self);
            }
            if self.has_finalizer {
                self.ancestors().for_each(|class| class.may_have_finalizer.store(true, SeqCst));
            }
            crate::compiled::class_added(t, self);
        }
        // Genesis gives mirrors to the classes that come before java.lang.Class.
        if vm().universe.class_class().is_some() { self.create_mirror(t) } else { Ok(()) }
    }
}
