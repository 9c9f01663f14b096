//! The constant pool: the class file's own bytes, and where each entry begins in them.
//!
//! Entries are decoded on demand. [`ConstantPool::get`] takes any index. The other accessors panic on an entry of
//! the wrong type, which no index from a parsed class or from verified code is.

use crate::error::well_formed;
use crate::reader::{Reader, Truncated};
use crate::{Access, CpIndex, FormatError, JavaType, Kind};
use alloc::{boxed::Box, vec::Vec};

pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
}

/// Floats are bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    /// Index 0, the second index of a long or a double, or an index out of range.
    Unusable,
    Utf8(&'a [u8]),
    Integer(i32),
    Float(u32),
    Long(i64),
    Double(u64),
    /// The index of its name.
    Class(CpIndex),
    /// The index of its text.
    String(CpIndex),
    Field {
        class: CpIndex,
        name_and_type: CpIndex,
    },
    Method {
        class: CpIndex,
        name_and_type: CpIndex,
    },
    InterfaceMethod {
        class: CpIndex,
        name_and_type: CpIndex,
    },
    NameAndType {
        name: CpIndex,
        descriptor: CpIndex,
    },
    MethodHandle {
        kind: HandleKind,
        member: CpIndex,
    },
    /// The index of its descriptor.
    MethodType(CpIndex),
    /// `bootstrap` indexes the class's bootstrap methods.
    Dynamic {
        bootstrap: u16,
        name_and_type: CpIndex,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: CpIndex,
    },
}

/// What a method handle does. The discriminants are those of the class file and of `java.lang.invoke`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum HandleKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl HandleKind {
    pub fn from_number(number: u8) -> Option<Self> {
        use HandleKind::*;
        let all = [
            GetField,
            GetStatic,
            PutField,
            PutStatic,
            InvokeVirtual,
            InvokeStatic,
            InvokeSpecial,
            NewInvokeSpecial,
            InvokeInterface,
        ];
        all.get(usize::from(number.wrapping_sub(1))).copied()
    }
}

/// A reference to a field or a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class: CpIndex,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub is_interface: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ConstantPool {
    /// From the count to the end of the last entry.
    bytes: Box<[u8]>,
    /// Where each entry's tag is, or zero for an unusable index.
    offsets: Box<[u32]>,
}

impl ConstantPool {
    /// Finds the entries. What they refer to is not checked here.
    pub(crate) fn read(r: &mut Reader, major: u16) -> Result<Self, FormatError> {
        let start = r.rest;
        let count = usize::from(r.u16()?);
        well_formed!(count > 0, "Illegal constant pool size 0");
        let mut offsets = Vec::with_capacity(count);
        offsets.push(0);
        let mut module_tag = None;
        while offsets.len() < count {
            offsets.push((start.len() - r.rest.len()) as u32);
            let tag = r.u8()?;
            if tag == tag::UTF8 {
                r.table(1)?;
                continue;
            }
            const SIZES: [u8; 21] = [0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2];
            let size = SIZES.get(usize::from(tag)).copied().unwrap_or(0);
            well_formed!(size != 0, "Unknown constant tag {tag}");
            r.bytes(size.into())?;
            module_tag = module_tag.or((tag > tag::INVOKE_DYNAMIC).then_some(tag));
            if size == 8 {
                well_formed!(offsets.len() < count, "Invalid constant pool entry {}", count - 1);
                offsets.push(0);
            }
        }
        // The access flags come next.
        if major >= 53 && Access::from_bits_retain(Reader::new(r.rest).u16()?).contains(Access::MODULE) {
            return Err(FormatError::Module);
        }
        if let Some(tag) = module_tag {
            return Err(crate::error::malformed!("Unknown constant tag {tag}"));
        }
        Ok(Self { bytes: start[..start.len() - r.rest.len()].into(), offsets: offsets.into() })
    }

    /// One more than the highest index.
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() <= 1
    }

    /// The tag of an entry, and a reader of its contents.
    #[inline]
    fn open(&self, index: CpIndex) -> Option<(u8, Reader<'_>)> {
        let offset = *self.offsets.get(index.index()).filter(|&&offset| offset != 0)?;
        let (&tag, contents) = self.bytes.get(offset as usize..)?.split_first()?;
        Some((tag, Reader::new(contents)))
    }

    #[inline]
    pub(crate) fn tag(&self, index: CpIndex) -> Option<u8> {
        self.open(index).map(|(tag, _)| tag)
    }

    #[inline]
    pub(crate) fn has_tag(&self, index: CpIndex, tags: &[u8]) -> bool {
        self.tag(index).is_some_and(|tag| tags.contains(&tag))
    }

    pub fn get(&self, index: CpIndex) -> Entry<'_> {
        self.open(index).and_then(|(tag, contents)| read_entry(tag, contents).ok()).unwrap_or(Entry::Unusable)
    }

    #[inline]
    pub fn try_utf8(&self, index: CpIndex) -> Option<&[u8]> {
        match self.open(index)? {
            (tag::UTF8, mut contents) => contents.table(1).ok(),
            _ => None,
        }
    }

    #[inline]
    pub fn utf8(&self, index: CpIndex) -> &[u8] {
        self.try_utf8(index).unwrap_or_else(|| wrong_entry(index, "text"))
    }

    /// The name of a `Class` entry.
    #[inline]
    pub fn class_name(&self, index: CpIndex) -> &[u8] {
        match self.get(index) {
            Entry::Class(name) => self.utf8(name),
            _ => wrong_entry(index, "a class"),
        }
    }

    /// The name and descriptor of a `NameAndType` entry, or of any entry that has one: a field, a method, a dynamic
    /// constant or a call site.
    pub fn name_and_type(&self, index: CpIndex) -> (&[u8], &[u8]) {
        match self.get(index) {
            Entry::NameAndType { name, descriptor } => (self.utf8(name), self.utf8(descriptor)),
            Entry::Field { name_and_type, .. }
            | Entry::Method { name_and_type, .. }
            | Entry::InterfaceMethod { name_and_type, .. }
            | Entry::Dynamic { name_and_type, .. }
            | Entry::InvokeDynamic { name_and_type, .. } => self.name_and_type(name_and_type),
            _ => wrong_entry(index, "a name and type"),
        }
    }

    /// The second half of [`Self::name_and_type`].
    pub fn descriptor(&self, index: CpIndex) -> &[u8] {
        self.name_and_type(index).1
    }

    pub fn member(&self, index: CpIndex) -> MemberRef<'_> {
        let (class, name_and_type, is_interface) = match self.get(index) {
            Entry::Field { class, name_and_type } | Entry::Method { class, name_and_type } => {
                (class, name_and_type, false)
            }
            Entry::InterfaceMethod { class, name_and_type } => (class, name_and_type, true),
            _ => wrong_entry(index, "a member"),
        };
        let (name, descriptor) = self.name_and_type(name_and_type);
        MemberRef { class, name, descriptor, is_interface }
    }

    /// What `ldc` pushes for this entry. None if it is not loadable.
    pub fn constant_kind(&self, index: CpIndex) -> Option<Kind> {
        match self.tag(index)? {
            tag::INTEGER => Some(Kind::Int),
            tag::FLOAT => Some(Kind::Float),
            tag::LONG => Some(Kind::Long),
            tag::DOUBLE => Some(Kind::Double),
            tag::CLASS | tag::STRING | tag::METHOD_HANDLE | tag::METHOD_TYPE => Some(Kind::Reference),
            tag::DYNAMIC => JavaType::from_descriptor(self.descriptor(index)[0]).kind(),
            _ => None,
        }
    }
}

#[inline]
fn read_entry(tag: u8, mut r: Reader<'_>) -> Result<Entry<'_>, Truncated> {
    Ok(match tag {
        tag::UTF8 => Entry::Utf8(r.table(1)?),
        tag::INTEGER => Entry::Integer(r.u32()? as i32),
        tag::FLOAT => Entry::Float(r.u32()?),
        tag::LONG => Entry::Long(r.u64()? as i64),
        tag::DOUBLE => Entry::Double(r.u64()?),
        tag::CLASS => Entry::Class(r.index()?),
        tag::STRING => Entry::String(r.index()?),
        tag::FIELD => Entry::Field { class: r.index()?, name_and_type: r.index()? },
        tag::METHOD => Entry::Method { class: r.index()?, name_and_type: r.index()? },
        tag::INTERFACE_METHOD => Entry::InterfaceMethod { class: r.index()?, name_and_type: r.index()? },
        tag::NAME_AND_TYPE => Entry::NameAndType { name: r.index()?, descriptor: r.index()? },
        tag::METHOD_HANDLE => match HandleKind::from_number(r.u8()?) {
            Some(kind) => Entry::MethodHandle { kind, member: r.index()? },
            None => Entry::Unusable,
        },
        tag::METHOD_TYPE => Entry::MethodType(r.index()?),
        tag::DYNAMIC => Entry::Dynamic { bootstrap: r.u16()?, name_and_type: r.index()? },
        tag::INVOKE_DYNAMIC => Entry::InvokeDynamic { bootstrap: r.u16()?, name_and_type: r.index()? },
        _ => Entry::Unusable,
    })
}

#[cold]
fn wrong_entry(index: CpIndex, expected: &str) -> ! {
    panic!("constant pool entry {index} is not {expected}")
}
