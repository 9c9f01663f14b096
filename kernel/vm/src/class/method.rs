//! [`Method`]: a declaration, and the two entries through which it is called.

use super::{Source, dotted};
use crate::{
    interpreter::Interpreted,
    object::RootCell,
    prelude::*,
    safepoint::Safepoint,
    vm::{address_of, at_address},
};
use core::{
    fmt,
    mem::offset_of,
    ptr,
    sync::atomic::{AtomicU32, AtomicU64},
};
use hotplate_classfile::{
    Code, ConstantPool, Method as MethodInfo, has_annotation, parameter_slots, parameter_types, parameters,
    result_type, return_type,
};
use hotplate_code::CodeAddr;
use spin::Once;

pub type MethodRef = &'static Method;

bitflags::bitflags! {
    /// The annotations that the VM honours in the JDK's own classes.
    #[derive(Clone, Copy)]
    pub struct MethodFlags: u8 {
        /// Left out of stack traces.
        const HIDDEN = 1;
        const CALLER_SENSITIVE = 2;
        const FORCE_INLINE = 4;
        const DONT_INLINE = 8;
        const LAMBDA_FORM = 16;
    }
}

const ANNOTATIONS: [(&[u8], MethodFlags); 5] = [
    (b"Ljdk/internal/vm/annotation/Hidden;", MethodFlags::HIDDEN),
    (b"Ljdk/internal/reflect/CallerSensitive;", MethodFlags::CALLER_SENSITIVE),
    (b"Ljdk/internal/vm/annotation/ForceInline;", MethodFlags::FORCE_INLINE),
    (b"Ljdk/internal/vm/annotation/DontInline;", MethodFlags::DONT_INLINE),
    (b"Ljava/lang/invoke/LambdaForm$Compiled;", MethodFlags::LAMBDA_FORM),
];

/// Where generated code jumps. Changing it redirects every later call, and patches no instruction.
#[repr(transparent)]
pub struct Entry(AtomicU64);

impl Entry {
    pub fn new(address: CodeAddr) -> Self {
        Self(AtomicU64::new(address.get().into()))
    }

    pub fn get(&self) -> CodeAddr {
        CodeAddr::new(self.0.load(Acquire) as u32)
    }

    pub fn set(&self, address: CodeAddr) {
        self.0.store(address.get().into(), Release);
    }
}

#[repr(C)]
pub struct Method {
    /// For callers that pass arguments in registers.
    pub compiled_entry: Entry,
    /// For callers that pass arguments in stack slots.
    pub interpreted_entry: Entry,
    pub interpreted: Interpreted,
    /// The receiver included.
    pub argument_slots: u32,
    /// Its slot's offset in the receiver's class, or zero if it has none.
    pub(super) vtable_offset: u32,
    /// An interface method's key in interface tables, or zero before its first call is linked.
    pub(super) selector: AtomicU32,
    /// Rules out most methods before names are compared.
    pub(super) key: u32,
    pub holder: ClassRef,
    /// The class file that it comes from, whose pool its bytecodes index.
    pub source: &'static Source,
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
    pub access: Access,
    pub flags: MethodFlags,
    pub result: JavaType,
    /// It comes from a redefinition.
    pub is_replacement: bool,
    /// The address of a later version, to which both entries lead, or zero.
    replaced_by: AtomicU32,
    /// None for a method that the VM made up.
    pub info: Option<MethodInfo>,
    /// What its `StackTraceElement`s are copied from.
    pub trace_element: Once<&'static RootCell>,
}

impl Method {
    pub const COMPILED_ENTRY: i32 = offset_of!(Self, compiled_entry) as i32;
    pub const INTERPRETED_ENTRY: i32 = offset_of!(Self, interpreted_entry) as i32;
    pub const INTERPRETED: i32 = offset_of!(Self, interpreted) as i32;
    pub const ARGUMENT_SLOTS: i32 = offset_of!(Self, argument_slots) as i32;
    pub const ACCESS: i32 = offset_of!(Self, access) as i32;
    pub const HOLDER: i32 = offset_of!(Self, holder) as i32;
    pub const VTABLE_OFFSET: i32 = offset_of!(Self, vtable_offset) as i32;
    pub const REPLACED_BY: i32 = offset_of!(Self, replaced_by) as i32;
    pub const SELECTOR: i32 = offset_of!(Self, selector) as i32;

    /// A method with no declaration behind it, such as one signature of `MethodHandle.invokeBasic`.
    pub fn new(holder: ClassRef, name: &'static [u8], descriptor: &'static [u8], access: Access) -> Self {
        let stubs = &vm().stubs;
        let [compiled, interpreted] = match access.contains(Access::ABSTRACT) {
            true => [stubs.throw_abstract_method; 2],
            false => [stubs.wrong_method, vm().interpreter.prepare],
        };
        Self {
            compiled_entry: Entry::new(compiled),
            interpreted_entry: Entry::new(interpreted),
            interpreted: Interpreted::default(),
            argument_slots: parameter_slots(descriptor) as u32 + u32::from(!access.contains(Access::STATIC)),
            vtable_offset: 0,
            selector: AtomicU32::new(0),
            key: Self::key_of(name, descriptor),
            holder,
            source: holder.file(),
            name,
            descriptor,
            access,
            flags: MethodFlags::empty(),
            result: result_type(descriptor),
            is_replacement: false,
            replaced_by: AtomicU32::new(0),
            info: None,
            trace_element: Once::new(),
        }
    }

    pub(super) fn declare(holder: ClassRef, source: &'static Source, mut info: MethodInfo) -> Self {
        let pool = &source.pool;
        if holder.loader.is_boot() && crate::natives::math::replaces_code(holder.name, pool.utf8(info.name)) {
            (info.access, info.code) = (info.access | Access::NATIVE, None);
        }
        let mut method = Self::new(holder, pool.utf8(info.name), pool.utf8(info.descriptor), info.access);
        if holder.is_hidden {
            method.flags |= MethodFlags::HIDDEN;
        }
        if let Some(annotations) = info.extras.annotations().filter(|_| holder.loader.belongs_to_jdk) {
            let present = ANNOTATIONS.iter().filter(|(name, _)| has_annotation(annotations, pool, name));
            method.flags.extend(present.map(|&(_, flag)| flag));
        }
        Self { source, info: Some(info), ..method }
    }

    /// The version that a call of this method runs.
    pub fn newest(&'static self) -> MethodRef {
        match self.replaced_by.load(Acquire) {
            0 => self,
            // SAFETY: `replace_with` stored a method of the same class.
            later => unsafe { at_address::<Self>(later) }.newest(),
        }
    }

    pub fn is_obsolete(&self) -> bool {
        self.replaced_by.load(Acquire) != 0
    }

    /// Every later call runs `later`. Nothing changes the entries again.
    pub fn replace_with(&self, _: &Safepoint, later: MethodRef) {
        let [interpreted, compiled] = vm().stubs.forward_to_replacement;
        self.replaced_by.store(later.address(), Release);
        self.interpreted_entry.set(interpreted);
        self.compiled_entry.set(compiled);
    }

    pub(super) fn key_of(name: &[u8], descriptor: &[u8]) -> u32 {
        let last = name.last().copied().unwrap_or(0);
        u32::from_le_bytes([name.len() as u8, descriptor.len() as u8, name.get(name.len() / 2).map_or(0, |&b| b), last])
    }

    #[inline]
    pub(super) fn matches(&self, key: u32, name: &[u8], descriptor: &[u8]) -> bool {
        self.key == key && self.name == name && self.descriptor == descriptor
    }

    pub fn address(&self) -> u32 {
        address_of(self)
    }

    pub fn pool(&self) -> &'static ConstantPool {
        &self.source.pool
    }

    pub fn code(&self) -> Option<&Code> {
        self.info.as_ref()?.code.as_ref()
    }

    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    pub fn is_native(&self) -> bool {
        self.access.contains(Access::NATIVE)
    }

    pub fn is_abstract(&self) -> bool {
        self.access.contains(Access::ABSTRACT)
    }

    pub fn is_synchronized(&self) -> bool {
        self.access.contains(Access::SYNCHRONIZED)
    }

    pub fn is_constructor(&self) -> bool {
        self.name == b"<init>"
    }

    pub fn is_object_constructor(&self) -> bool {
        self.holder.superclass.is_none() && self.is_constructor()
    }

    /// The receiver first.
    pub fn argument_types(&self) -> impl Iterator<Item = JavaType> + use<> {
        let receiver = (!self.is_static()).then_some(JavaType::Reference);
        receiver.into_iter().chain(parameter_types(self.descriptor))
    }

    /// As linkage errors show it: `'void p.C.m(int, java.lang.String[])'`.
    pub fn quoted(&self) -> String {
        quoted(Some(self.holder), self.name, self.descriptor)
    }
}

pub(super) fn quoted(holder: Option<ClassRef>, name: &[u8], descriptor: &[u8]) -> String {
    let parameters = parameters(descriptor).map(source_name).collect::<Vec<_>>().join(", ");
    let holder = holder.map_or(String::new(), |holder| format!("{holder}."));
    format!("'{} {holder}{}({parameters})'", source_name(return_type(descriptor)), text(name))
}

/// A field descriptor as Java source writes the type.
pub fn source_name(descriptor: &[u8]) -> String {
    match descriptor {
        [b'[', element @ ..] => source_name(element) + "[]",
        [b'L', name @ .., b';'] => dotted(name),
        _ => JavaType::from_descriptor(descriptor[0]).name().into(),
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.holder, text(self.name))
    }
}
