//! A parsed class file. It owns its data, so the VM can move the pieces out and keep them.
//!
//! Each [`CpIndex`] here names an entry of the right type: a class where the field speaks of a class, and text for
//! a name, a descriptor or a signature. Raw attributes are their contents, without name and length.

use crate::reader::Reader;
use crate::{Access, Bci, ConstantPool, CpIndex, Instruction, Instructions};
use alloc::{boxed::Box, vec::Vec};
use core::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl Version {
    /// Java 17.
    pub const NEWEST: Self = Self { major: 61, minor: 0 };
    pub(crate) const PREVIEW_MINOR: u16 = u16::MAX;

    /// Whether it needs the preview features of the newest version, which a VM has only on request.
    pub fn is_preview(self) -> bool {
        self.major == Self::NEWEST.major && self.minor == Self::PREVIEW_MINOR
    }

    pub(crate) fn is_supported(self) -> bool {
        let is_final =
            (45..56).contains(&self.major) || (56..=Self::NEWEST.major).contains(&self.major) && self.minor == 0;
        is_final || self.is_preview()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[derive(Clone, Debug, Default)]
pub struct ClassFile {
    pub version: Version,
    pub pool: ConstantPool,
    pub access: Access,
    pub this_class: CpIndex,
    /// None only for `java/lang/Object`.
    pub super_class: Option<CpIndex>,
    pub interfaces: Vec<CpIndex>,
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
    pub attributes: ClassAttributes,
}

impl ClassFile {
    /// In internal form.
    pub fn name(&self) -> &[u8] {
        self.pool.class_name(self.this_class)
    }

    pub fn super_name(&self) -> Option<&[u8]> {
        self.super_class.map(|class| self.pool.class_name(class))
    }
}

#[derive(Clone, Debug, Default)]
pub struct ClassAttributes {
    pub source_file: Option<CpIndex>,
    pub signature: Option<CpIndex>,
    pub inner_classes: Vec<InnerClass>,
    pub enclosing_method: Option<EnclosingMethod>,
    pub nest_host: Option<CpIndex>,
    pub nest_members: Vec<CpIndex>,
    /// Some for a sealed class.
    pub permitted_subclasses: Option<Vec<CpIndex>>,
    /// Some for a record.
    pub record_components: Option<Vec<RecordComponent>>,
    pub bootstrap_methods: Vec<BootstrapMethod>,
    pub extras: Extras,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InnerClass {
    pub inner: CpIndex,
    /// None for a local or anonymous class.
    pub outer: Option<CpIndex>,
    /// None for an anonymous class.
    pub name: Option<CpIndex>,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EnclosingMethod {
    pub class: CpIndex,
    /// A name and type. None in an initializer.
    pub method: Option<CpIndex>,
}

#[derive(Clone, Debug, Default)]
pub struct RecordComponent {
    pub name: CpIndex,
    pub descriptor: CpIndex,
    pub signature: Option<CpIndex>,
    pub extras: Extras,
}

#[derive(Clone, Debug)]
pub struct BootstrapMethod {
    /// A method handle.
    pub method: CpIndex,
    pub arguments: Vec<CpIndex>,
}

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub access: Access,
    pub name: CpIndex,
    pub descriptor: CpIndex,
    /// Only a static field has one.
    pub constant_value: Option<CpIndex>,
    pub signature: Option<CpIndex>,
    pub extras: Extras,
}

#[derive(Clone, Debug, Default)]
pub struct Method {
    pub access: Access,
    pub name: CpIndex,
    pub descriptor: CpIndex,
    /// None for a native or abstract method.
    pub code: Option<Code>,
    /// The classes of its `throws` clause.
    pub exceptions: Box<[CpIndex]>,
    pub signature: Option<CpIndex>,
    pub extras: Extras,
}

/// The attributes that few declarations have. It takes one word when there are none.
#[derive(Clone, Debug, Default)]
pub struct Extras(Option<Box<RareAttributes>>);

#[derive(Clone, Debug, Default)]
pub(crate) struct RareAttributes {
    pub annotations: Option<Box<[u8]>>,
    pub type_annotations: Option<Box<[u8]>>,
    pub parameter_annotations: Option<Box<[u8]>>,
    pub annotation_default: Option<Box<[u8]>>,
    pub parameters: Option<Box<[MethodParameter]>>,
}

impl Extras {
    pub(crate) fn get_or_create(&mut self) -> &mut RareAttributes {
        self.0.get_or_insert_default()
    }

    /// Raw `RuntimeVisibleAnnotations`.
    pub fn annotations(&self) -> Option<&[u8]> {
        self.0.as_ref()?.annotations.as_deref()
    }

    /// Raw `RuntimeVisibleTypeAnnotations`.
    pub fn type_annotations(&self) -> Option<&[u8]> {
        self.0.as_ref()?.type_annotations.as_deref()
    }

    /// A method's raw `RuntimeVisibleParameterAnnotations`.
    pub fn parameter_annotations(&self) -> Option<&[u8]> {
        self.0.as_ref()?.parameter_annotations.as_deref()
    }

    /// A method's raw `AnnotationDefault`.
    pub fn annotation_default(&self) -> Option<&[u8]> {
        self.0.as_ref()?.annotation_default.as_deref()
    }

    /// A method's `MethodParameters`.
    pub fn parameters(&self) -> Option<&[MethodParameter]> {
        self.0.as_ref()?.parameters.as_deref()
    }

    /// See [`crate::has_annotation`].
    pub fn has_annotation(&self, pool: &ConstantPool, descriptor: &[u8]) -> bool {
        self.annotations().is_some_and(|raw| crate::has_annotation(raw, pool, descriptor))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodParameter {
    /// Not checked, because reflection reports a bad one: use [`ConstantPool::try_utf8`].
    pub name: Option<CpIndex>,
    pub flags: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: Bci,
    /// Exclusive.
    pub end: Bci,
    pub handler: Bci,
    /// None catches everything.
    pub catch_type: Option<CpIndex>,
}

impl Handler {
    pub fn covers(&self, bci: Bci) -> bool {
        (self.start..self.end).contains(&bci)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable {
    pub start: Bci,
    pub length: u16,
    pub name: CpIndex,
    pub descriptor: CpIndex,
    pub slot: u16,
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: Box<[u8]>,
    /// In the order in which they are tried.
    pub handlers: Box<[Handler]>,
    /// In one allocation: the entries of the line tables, those of the local-variable tables, and the stack map.
    pub(crate) tables: Box<[u8]>,
    pub(crate) lines_end: u32,
    pub(crate) variables_end: u32,
}

impl Code {
    pub(crate) const LINE_SIZE: usize = 4;
    pub(crate) const VARIABLE_SIZE: usize = 10;

    /// Code without line numbers, variable names or a stack map.
    pub fn new(max_stack: u16, max_locals: u16, bytes: &[u8], handlers: &[Handler]) -> Self {
        Self { max_stack, max_locals, bytes: bytes.into(), handlers: handlers.into(), ..Self::default() }
    }

    /// See [`crate::decode()`].
    pub fn decode(&self, bci: Bci) -> Instruction<'_> {
        crate::decode(&self.bytes, bci)
    }

    pub fn instructions(&self) -> Instructions<'_> {
        crate::instructions(&self.bytes)
    }

    /// Where each source line begins, in no particular order.
    pub fn lines(&self) -> impl Iterator<Item = (Bci, u16)> {
        let mut r = Reader::new(&self.tables[..self.lines_end as usize]);
        core::iter::from_fn(move || Some((r.bci().ok()?, r.u16().ok()?)))
    }

    pub fn line_number(&self, bci: Bci) -> Option<u16> {
        let exact = self.lines().find(|&(start, _)| start == bci);
        let nearest = || self.lines().filter(|&(start, _)| start < bci).max_by_key(|&(start, _)| start);
        exact.or_else(nearest).map(|(_, line)| line)
    }

    pub fn local_variables(&self) -> impl Iterator<Item = LocalVariable> {
        let mut r = Reader::new(&self.tables[self.lines_end as usize..self.variables_end as usize]);
        core::iter::from_fn(move || {
            Some(LocalVariable {
                start: r.bci().ok()?,
                length: r.u16().ok()?,
                name: r.index().ok()?,
                descriptor: r.index().ok()?,
                slot: r.u16().ok()?,
            })
        })
    }

    /// The raw `StackMapTable`, or nothing.
    pub fn stack_map(&self) -> &[u8] {
        &self.tables[self.variables_end as usize..]
    }
}
