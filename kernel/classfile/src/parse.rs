//! Reads a class file in one pass.
//!
//! This pass checks the structure: lengths, and the type of each entry that a declaration or an attribute names.
//! The costlier rules are in `check`, which trusted classes skip.

use crate::error::well_formed;
use crate::pool::tag;
use crate::reader::Reader;
use crate::*;
use alloc::{boxed::Box, vec::Vec};

type Result<T> = core::result::Result<T, FormatError>;

const MAGIC: u32 = 0xcafe_babe;

impl ClassFile {
    /// Parses any bytes, and checks the format as JVMS 4.8 asks. The bytecode is left to the verifier.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let class = Self::parse_trusted(bytes)?;
        check::class(&class)?;
        Ok(class)
    }

    /// Parses one of the JDK's own classes. Names, descriptors, flags and references inside the pool are believed.
    pub fn parse_trusted(bytes: &[u8]) -> Result<Self> {
        well_formed!(u32::try_from(bytes.len()).is_ok(), "More than 4 GB");
        let r = &mut Reader::new(bytes);
        let magic = r.u32()?;
        let version = Version { minor: r.u16()?, major: r.u16()? };
        if magic != MAGIC {
            return Err(FormatError::BadMagic(magic));
        }
        if !version.is_supported() {
            return Err(FormatError::UnsupportedVersion(version));
        }
        let pool = ConstantPool::read(r, version.major)?;
        let parser = Parser { pool: &pool, major: version.major };
        let class = Self {
            version,
            access: parser.class_access(r)?,
            this_class: parser.index(r, tag::CLASS)?,
            super_class: parser.optional_index(r, tag::CLASS)?,
            interfaces: parser.classes(r)?,
            fields: list(r, |r| parser.field(r))?,
            methods: list(r, |r| parser.method(r))?,
            attributes: parser.class_attributes(r)?,
            pool,
        };
        if r.rest.is_empty() { Ok(class) } else { Err(FormatError::ExtraBytes) }
    }
}

/// A 16-bit count, then that many items.
#[inline]
fn list<'a, T>(r: &mut Reader<'a>, mut item: impl FnMut(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
    let count = usize::from(r.u16()?);
    let mut items = Vec::with_capacity(count.min(r.rest.len()));
    for _ in 0..count {
        items.push(item(r)?);
    }
    Ok(items)
}

/// Fills the place of an attribute that may appear once.
#[inline]
fn set_once<T>(place: &mut Option<T>, name: &[u8], value: T) -> Result<()> {
    well_formed!(place.is_none(), "Multiple '{}' attributes", to_string_lossy(name));
    *place = Some(value);
    Ok(())
}

/// Takes the rest of an attribute as it is.
fn raw<'a>(r: &mut Reader<'a>) -> &'a [u8] {
    core::mem::take(&mut r.rest)
}

/// The entries of a code attribute that may appear many times. Nearly always there is one, which is not copied.
fn append<'a>(entries: &mut alloc::borrow::Cow<'a, [u8]>, more: &'a [u8]) {
    if entries.is_empty() { *entries = more.into() } else { entries.to_mut().extend(more) }
}

struct Parser<'a> {
    pool: &'a ConstantPool,
    major: u16,
}

impl Parser<'_> {
    #[inline]
    fn index(&self, r: &mut Reader, tag: u8) -> Result<CpIndex> {
        let index = r.index()?;
        well_formed!(self.pool.tag(index) == Some(tag), "Invalid constant pool index {index}");
        Ok(index)
    }

    fn optional_index(&self, r: &mut Reader, tag: u8) -> Result<Option<CpIndex>> {
        if r.rest.starts_with(&[0, 0]) { Ok(r.u16().map(|_| None)?) } else { self.index(r, tag).map(Some) }
    }

    fn classes(&self, r: &mut Reader) -> Result<Vec<CpIndex>> {
        list(r, |r| self.index(r, tag::CLASS))
    }

    fn class_access(&self, r: &mut Reader) -> Result<Access> {
        let mut access = Access::from_bits_retain(r.u16()?);
        if self.major < 53 {
            access -= Access::MODULE;
        }
        // Old compilers left this flag out.
        if self.major < 50 && access.contains(Access::INTERFACE) {
            access |= Access::ABSTRACT;
        }
        Ok(access)
    }

    /// Gives each attribute's name and contents to `read`, which has to consume all of them.
    #[inline]
    fn attributes<'r>(
        &self,
        r: &mut Reader<'r>,
        mut read: impl FnMut(&[u8], &mut Reader<'r>) -> Result<()>,
    ) -> Result<()> {
        for _ in 0..r.u16()? {
            let name = self.pool.utf8(self.index(r, tag::UTF8)?);
            let length = r.u32()?;
            let contents = &mut Reader::new(r.bytes(length as usize)?);
            let fits = match read(name, contents) {
                Err(FormatError::Truncated) => false,
                result => result.map(|()| contents.rest.is_empty())?,
            };
            well_formed!(fits, "Wrong {} attribute length {length}", to_string_lossy(name));
        }
        Ok(())
    }

    /// Reads an attribute that any declaration may have, or skips an unknown one.
    fn common_attribute(
        &self,
        name: &[u8],
        r: &mut Reader,
        signature: &mut Option<CpIndex>,
        extras: &mut Extras,
    ) -> Result<()> {
        let place = match name {
            b"Signature" if self.major >= 49 => return set_once(signature, name, self.index(r, tag::UTF8)?),
            b"RuntimeVisibleAnnotations" if self.major >= 49 => &mut extras.get_or_create().annotations,
            b"RuntimeVisibleTypeAnnotations" if self.major >= 49 => &mut extras.get_or_create().type_annotations,
            _ => {
                raw(r);
                return Ok(());
            }
        };
        set_once(place, name, raw(r).into())
    }

    fn field(&self, r: &mut Reader) -> Result<Field> {
        let mut field = Field {
            access: Access::from_bits_retain(r.u16()?),
            name: self.index(r, tag::UTF8)?,
            descriptor: self.index(r, tag::UTF8)?,
            ..Field::default()
        };
        self.attributes(r, |name, r| match name {
            b"ConstantValue" if field.access.contains(Access::STATIC) => {
                set_once(&mut field.constant_value, name, r.index()?)
            }
            _ => self.common_attribute(name, r, &mut field.signature, &mut field.extras),
        })?;
        Ok(field)
    }

    fn method(&self, r: &mut Reader) -> Result<Method> {
        let mut method = Method {
            access: Access::from_bits_retain(r.u16()?),
            name: self.index(r, tag::UTF8)?,
            descriptor: self.index(r, tag::UTF8)?,
            ..Method::default()
        };
        // A class initializer's flags mean nothing, except that since version 51 it has to say `static`.
        if self.pool.utf8(method.name) == b"<clinit>" {
            well_formed!(self.major < 51 || method.access.contains(Access::STATIC), "Method <clinit> is not static");
            method.access = method.access & Access::STRICT | Access::STATIC;
        }
        let mut exceptions = None;
        let extras = &mut method.extras;
        self.attributes(r, |name, r| match name {
            b"Code" => set_once(&mut method.code, name, self.code(r)?),
            b"Exceptions" => set_once(&mut exceptions, name, self.classes(r)?),
            b"MethodParameters" => set_once(&mut extras.get_or_create().parameters, name, method_parameters(r)?),
            b"AnnotationDefault" => set_once(&mut extras.get_or_create().annotation_default, name, raw(r).into()),
            b"RuntimeVisibleParameterAnnotations" => {
                set_once(&mut extras.get_or_create().parameter_annotations, name, raw(r).into())
            }
            _ => self.common_attribute(name, r, &mut method.signature, extras),
        })?;
        method.exceptions = exceptions.unwrap_or_default().into();
        Ok(method)
    }

    fn code(&self, r: &mut Reader) -> Result<Code> {
        let (max_stack, max_locals, length) = (r.u16()?, r.u16()?, r.u32()?);
        well_formed!((1..=0xffff).contains(&length), "Invalid method Code length {length}");
        let bytes = r.bytes(length as usize)?.into();
        let handlers = list(r, |r| {
            let (start, end, handler) = (r.bci()?, r.bci()?, r.bci()?);
            Ok(Handler { start, end, handler, catch_type: self.optional_index(r, tag::CLASS)? })
        })?;
        let (mut lines, mut variables, mut stack_map) = Default::default();
        self.attributes(r, |name, r| {
            match name {
                b"LineNumberTable" => append(&mut lines, r.table(Code::LINE_SIZE)?),
                b"LocalVariableTable" => append(&mut variables, r.table(Code::VARIABLE_SIZE)?),
                b"StackMapTable" if self.major >= 50 => set_once(&mut stack_map, name, raw(r))?,
                _ => _ = raw(r),
            }
            Ok(())
        })?;
        Ok(Code {
            max_stack,
            max_locals,
            bytes,
            handlers: handlers.into(),
            tables: [&*lines, &*variables, stack_map.unwrap_or_default()].concat().into(),
            lines_end: lines.len() as u32,
            variables_end: (lines.len() + variables.len()) as u32,
        })
    }

    fn class_attributes(&self, r: &mut Reader) -> Result<ClassAttributes> {
        let mut class = ClassAttributes::default();
        let (mut inner_classes, mut nest_members, mut bootstrap_methods) = (None, None, None);
        self.attributes(r, |name, r| match (name, self.major) {
            (b"SourceFile", _) => set_once(&mut class.source_file, name, self.index(r, tag::UTF8)?),
            (b"InnerClasses", _) => set_once(&mut inner_classes, name, list(r, |r| self.inner_class(r))?),
            (b"EnclosingMethod", 49..) => set_once(&mut class.enclosing_method, name, self.enclosing_method(r)?),
            (b"BootstrapMethods", 51..) => set_once(&mut bootstrap_methods, name, list(r, |r| self.bootstrap(r))?),
            (b"NestHost", 55..) => set_once(&mut class.nest_host, name, self.index(r, tag::CLASS)?),
            (b"NestMembers", 55..) => set_once(&mut nest_members, name, self.classes(r)?),
            (b"Record", 60..) => set_once(&mut class.record_components, name, list(r, |r| self.component(r))?),
            (b"PermittedSubclasses", 61..) => set_once(&mut class.permitted_subclasses, name, self.classes(r)?),
            _ => self.common_attribute(name, r, &mut class.signature, &mut class.extras),
        })?;
        well_formed!(class.nest_host.is_none() || nest_members.is_none(), "Both NestHost and NestMembers attributes");
        class.inner_classes = inner_classes.unwrap_or_default();
        class.nest_members = nest_members.unwrap_or_default();
        class.bootstrap_methods = bootstrap_methods.unwrap_or_default();
        Ok(class)
    }

    fn inner_class(&self, r: &mut Reader) -> Result<InnerClass> {
        Ok(InnerClass {
            inner: self.index(r, tag::CLASS)?,
            outer: self.optional_index(r, tag::CLASS)?,
            name: self.optional_index(r, tag::UTF8)?,
            access: self.class_access(r)?,
        })
    }

    fn enclosing_method(&self, r: &mut Reader) -> Result<EnclosingMethod> {
        Ok(EnclosingMethod { class: self.index(r, tag::CLASS)?, method: self.optional_index(r, tag::NAME_AND_TYPE)? })
    }

    fn bootstrap(&self, r: &mut Reader) -> Result<BootstrapMethod> {
        Ok(BootstrapMethod { method: self.index(r, tag::METHOD_HANDLE)?, arguments: list(r, |r| Ok(r.index()?))? })
    }

    fn component(&self, r: &mut Reader) -> Result<RecordComponent> {
        let (name, descriptor) = (self.index(r, tag::UTF8)?, self.index(r, tag::UTF8)?);
        let (mut signature, mut extras) = Default::default();
        self.attributes(r, |name, r| self.common_attribute(name, r, &mut signature, &mut extras))?;
        Ok(RecordComponent { name, descriptor, signature, extras })
    }
}

fn method_parameters(r: &mut Reader) -> Result<Box<[MethodParameter]>> {
    (0..r.u8()?)
        .map(|_| Ok(MethodParameter { name: Some(r.index()?).filter(|name| name.0 != 0), flags: r.u16()? }))
        .collect()
}
