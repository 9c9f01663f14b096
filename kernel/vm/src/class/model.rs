//! [`Class`]: what the VM knows of a class, an interface or an array class.

use super::{dispatch::InterfaceTable, dotted, initialize::Initialization};
use crate::{object::RootCell, prelude::*, vm::address_of};
use core::{
    fmt, iter,
    mem::offset_of,
    ptr,
    sync::atomic::{AtomicBool, AtomicU8, AtomicU32},
};
use hotplate_classfile::{ClassAttributes, ConstantPool, InnerClass, Version, package_of};
use hotplate_heap::Shape;
use hotplate_platform::sync::Mutex;
use spin::Once;

pub type ClassRef = &'static Class;

/// Classes this deep in the hierarchy, or less, are found in `supertypes` at their own depth.
pub const DISPLAY_DEPTH: usize = 8;
/// The other supertypes share this many slots by hash.
const SECONDARY_SLOTS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Loaded,
    Linked,
    Initializing,
    Erroneous,
    Initialized,
}

/// The vtable, an array of 32-bit method addresses, follows the struct.
#[repr(C)]
pub struct Class {
    /// First, because the collector reads it through each object's header.
    pub shape: Shape,
    /// Another class is a subtype of this one if it holds this one at this offset, which lies in `supertypes`.
    pub check_offset: u32,
    pub(super) supertypes: [AtomicU32; DISPLAY_DEPTH + SECONDARY_SLOTS],
    /// Every supertype that is not in the display, ending in zero. A check scans it when its slot holds another.
    pub(super) secondaries: AtomicU32,
    pub(super) itable: InterfaceTable,
    pub mirror_cell: RootCell,
    /// An object array's element class.
    pub element: Option<ClassRef>,
    /// `Void` for a class that is no array.
    pub element_type: JavaType,
    pub(super) state: AtomicU8,

    /// In internal form: `java/lang/String`, `[I`. A hidden class's ends in `+` and a suffix of its own.
    pub name: &'static [u8],
    pub access: Access,
    /// As the source declares them, which for a nested class is not what its class file's header says.
    pub modifiers: Access,
    pub is_hidden: bool,
    pub has_finalizer: bool,
    /// It has a finalizer, or a subclass has.
    pub may_have_finalizer: AtomicBool,
    pub(super) file_size: u32,
    pub loader: LoaderRef,
    pub domain: super::DomainRef,
    pub superclass: Option<ClassRef>,
    /// Those that it declares.
    pub interfaces: Box<[ClassRef]>,
    /// Those that it inherits too, each once.
    pub all_interfaces: Box<[ClassRef]>,
    /// Direct subclasses, subinterfaces and implementors.
    pub subtypes: Mutex<Vec<ClassRef>>,
    /// Compiled code has made an assumption about its subtypes.
    pub is_watched: AtomicBool,
    /// For an interface, the selectors of calls that name it and a method of a supertype.
    pub(super) inherited_selectors: Mutex<Vec<(MethodRef, u32)>>,
    pub(super) vtable_length: AtomicU32,
    pub(super) members: Once<Members>,
    /// None for an array class.
    pub source: Option<&'static Source>,
    /// The address of its array class, or zero.
    pub(super) array: AtomicU32,
    pub(super) nest_host: Once<ClassRef>,
    pub(super) initialization: Initialization,
}

/// What is kept of a class file.
pub struct Source {
    pub pool: ConstantPool,
    pub version: Version,
    pub this_class: CpIndex,
    pub(super) interfaces: Vec<CpIndex>,
    pub attributes: ClassAttributes,
    /// For each entry of the pool, the address of what it resolved to, or zero.
    pub(super) resolved: Box<[AtomicU32]>,
}

impl Source {
    pub(super) fn new(
        pool: ConstantPool,
        version: Version,
        this_class: CpIndex,
        interfaces: Vec<CpIndex>,
        attributes: ClassAttributes,
    ) -> Self {
        let resolved = (0..pool.len()).map(|_| AtomicU32::new(0)).collect();
        Self { pool, version, this_class, interfaces, attributes, resolved }
    }

    /// What `InnerClasses` says of the class itself. None for a top-level class.
    pub fn own_entry(&self) -> Option<&InnerClass> {
        let name = self.pool.class_name(self.this_class);
        self.attributes.inner_classes.iter().find(|entry| self.pool.class_name(entry.inner) == name)
    }

    /// The class that the file describes, which its own entry resolves to from the start.
    pub fn class(&self) -> ClassRef {
        // SAFETY: a class entry resolves to a class.
        unsafe { self.cached(self.this_class) }.expect("the class is built")
    }
}

#[derive(Default)]
pub(super) struct Members {
    pub fields: Box<[Field]>,
    pub methods: Box<[Method]>,
}

impl Class {
    pub const CHECK_OFFSET: i32 = offset_of!(Self, check_offset) as i32;
    pub const SUPERTYPES: i32 = offset_of!(Self, supertypes) as i32;
    pub const SECONDARIES: i32 = offset_of!(Self, secondaries) as i32;
    pub const ITABLE: i32 = offset_of!(Self, itable) as i32;
    pub const MIRROR: i32 = offset_of!(Self, mirror_cell) as i32;
    pub const ELEMENT: i32 = offset_of!(Self, element) as i32;
    pub const ARRAY: i32 = offset_of!(Self, array) as i32;
    pub const ELEMENT_TYPE: i32 = offset_of!(Self, element_type) as i32;
    pub const HAS_FINALIZER: i32 = offset_of!(Self, has_finalizer) as i32;
    pub const ACCESS: i32 = offset_of!(Self, access) as i32;
    pub const MODIFIERS: i32 = offset_of!(Self, modifiers) as i32;
    pub const VTABLE: i32 = size_of::<Self>() as i32;
    /// The least `check_offset` of a secondary supertype.
    pub const FIRST_SECONDARY: i32 = Self::SUPERTYPES + 4 * DISPLAY_DEPTH as i32;

    pub fn address(&self) -> u32 {
        address_of(self)
    }

    pub fn is_array(&self) -> bool {
        self.element_type != JavaType::Void
    }

    pub fn is_interface(&self) -> bool {
        self.access.contains(Access::INTERFACE)
    }

    pub fn is_secondary(&self) -> bool {
        self.check_offset as i32 >= Self::FIRST_SECONDARY
    }

    pub fn state(&self) -> State {
        use State::*;
        [Loaded, Linked, Initializing, Erroneous, Initialized][usize::from(self.state.load(Acquire))]
    }

    pub fn is_initialized(&self) -> bool {
        self.state.load(Acquire) == State::Initialized as u8
    }

    pub fn file(&self) -> &'static Source {
        self.source.expect("an array class has no class file")
    }

    pub fn pool(&self) -> &'static ConstantPool {
        &self.file().pool
    }

    /// Those that it declares, then those that the VM injects.
    pub fn fields(&self) -> &[Field] {
        self.members.get().map_or(&[], |members| &members.fields)
    }

    pub fn methods(&self) -> &[Method] {
        self.members.get().map_or(&[], |members| &members.methods)
    }

    /// The bytes that its declaration takes. What the interpreter and the compiler add is not counted.
    pub fn metadata_size(&self) -> usize {
        let members = size_of_val(self.fields()) + size_of_val(self.methods());
        size_of::<Self>() + size_of_val(self.vtable()) + members + self.file_size as usize
    }

    /// This class, then its superclasses.
    pub fn ancestors(&'static self) -> impl Iterator<Item = ClassRef> {
        iter::successors(Some(self), |class| class.superclass)
    }

    /// The innermost element class of an object array; otherwise the class itself.
    pub fn bottom(&'static self) -> ClassRef {
        self.element.map_or(self, Self::bottom)
    }

    /// In internal form; empty for the unnamed package.
    pub fn package(&'static self) -> &'static [u8] {
        package_of(self.bottom().name)
    }

    pub fn is_in_package_of(&'static self, other: ClassRef) -> bool {
        ptr::eq(self.loader, other.loader) && self.package() == other.package()
    }

    pub fn declared_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        let key = Method::key_of(name, descriptor);
        self.methods().iter().find(|method| method.matches(key, name, descriptor))
    }

    /// A method that the VM relies on the class library to have.
    pub fn library_method(&'static self, name: &str, descriptor: &str) -> MethodRef {
        self.ancestors()
            .find_map(|class| class.declared_method(name.as_bytes(), descriptor.as_bytes()))
            .unwrap_or_else(|| panic!("{self} has no method {name}{descriptor}"))
    }

    /// In this class or a superclass.
    pub fn field_named(&'static self, name: &[u8]) -> Option<FieldRef> {
        self.ancestors().find_map(|class| class.fields().iter().find(|field| field.name == name))
    }

    #[inline]
    pub fn is_subtype_of(&self, other: &Self) -> bool {
        let slot = (other.check_offset as usize - Self::SUPERTYPES as usize) / 4;
        self.supertypes[slot].load(Relaxed) == other.address()
            || other.is_secondary() && self.secondary_addresses().any(|address| address == other.address())
    }

    fn secondary_addresses(&self) -> impl Iterator<Item = u32> {
        let list = self.secondaries.load(Relaxed) as usize as *const u32;
        // SAFETY: `record_supertypes` leaks a list that ends in zero.
        (0..).map(move |index| unsafe { *list.add(index) }).take_while(|&address| address != 0)
    }

    /// Where subtypes will hold a class with this many superclasses; None makes it a secondary supertype.
    pub(super) fn check_offset_for(depth: Option<usize>) -> u32 {
        let next_secondary = || DISPLAY_DEPTH + vm().classes.secondary_count.fetch_add(1, Relaxed) % SECONDARY_SLOTS;
        let slot = depth.filter(|&depth| depth < DISPLAY_DEPTH).unwrap_or_else(next_secondary);
        Self::SUPERTYPES as u32 + 4 * slot as u32
    }

    /// Takes all the types that an instance has, the class itself included.
    pub(super) fn record_supertypes(&self, supertypes: impl Iterator<Item = ClassRef>) {
        let mut secondaries = Vec::new();
        for supertype in supertypes {
            let slot = &self.supertypes[(supertype.check_offset as usize - Self::SUPERTYPES as usize) / 4];
            if slot.load(Relaxed) == 0 {
                slot.store(supertype.address(), Relaxed);
            }
            if supertype.is_secondary() {
                secondaries.push(supertype.address());
            }
        }
        secondaries.push(0);
        self.secondaries.store(address_of(&self.domain.keep_slice(secondaries)[0]), Relaxed);
    }

    /// The reverse of [`Self::record_supertypes`].
    pub(super) fn all_supertypes(&self) -> impl Iterator<Item = ClassRef> {
        let display = self.supertypes[..DISPLAY_DEPTH].iter().map(|slot| slot.load(Relaxed));
        let addresses = display.filter(|&address| address != 0).chain(self.secondary_addresses());
        // SAFETY: both hold only classes.
        addresses.map(|address| unsafe { crate::vm::at_address(address) })
    }

    /// As `Class.getName` gives it.
    pub fn external_name(&'static self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if self.bottom().is_hidden {
            let separator = name.iter().rposition(|&byte| byte == b'+').expect("a hidden class has a suffix");
            name[separator] = b'/';
        }
        name
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name.iter().rposition(|&byte| byte == b'+').filter(|_| self.is_hidden) {
            Some(at) => write!(f, "{}/{}", dotted(&self.name[..at]), text(&self.name[at + 1..])),
            None => f.write_str(&dotted(self.name)),
        }
    }
}
