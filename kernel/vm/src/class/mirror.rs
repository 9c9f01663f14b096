//! Mirrors: the `java.lang.Class` of each type, which also holds the class's static fields.
//!
//! ```text
//! 0        8       12      16                          128
//! | header | shape | class | fields of java.lang.Class | static fields
//! ```

use super::{LinkError, field::end_of};
use crate::{
    object::Slot,
    prelude::*,
    vm::{address_of, at_address},
};
use hotplate_classfile::Entry;
use hotplate_heap::{MIRROR_SHAPE_OFFSET, Shape, ShapeKind};

/// Zero in a primitive's mirror.
pub const MIRROR_CLASS_OFFSET: u32 = 12;
pub(super) const MIRROR_FIELDS_START: u32 = 16;
/// Fixed, so that classes can be laid out before `java.lang.Class` is loaded.
pub(super) const MIRROR_STATICS_START: u32 = 128;

/// What a mirror stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Primitive(JavaType),
    Class(ClassRef),
}

impl Type {
    pub fn mirror(self) -> Obj {
        match self {
            Self::Primitive(ty) => vm().universe.primitive_mirror(ty),
            Self::Class(class) => class.mirror(),
        }
    }

    pub fn java_type(self) -> JavaType {
        match self {
            Self::Primitive(ty) => ty,
            Self::Class(_) => JavaType::Reference,
        }
    }

    pub fn append_descriptor(self, out: &mut Vec<u8>) {
        match self {
            Self::Primitive(ty) => out.push(ty.descriptor()),
            Self::Class(class) if class.is_array() => out.extend(class.name),
            Self::Class(class) => out.extend([b"L", class.name, b";"].concat()),
        }
    }

    pub fn array_class(self, t: &mut Thread) -> Result<ClassRef> {
        match self {
            Self::Primitive(ty) => Ok(vm().universe.primitive_array(ty)),
            Self::Class(class) => class.array_class(t),
        }
    }

    /// The type that a field descriptor (or `V`) names in `loader`.
    pub fn load(t: &mut Thread, loader: LoaderRef, descriptor: &[u8]) -> Result<Self> {
        Ok(match descriptor {
            [b'[', ..] => Self::Class(loader.resolve(t, descriptor)?),
            [b'L', name @ .., b';'] => Self::Class(loader.resolve(t, name)?),
            [b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D' | b'V'] => {
                Self::Primitive(JavaType::from_descriptor(descriptor[0]))
            }
            _ => return Err(LinkError::new(throws::NO_CLASS_DEF_FOUND, text(descriptor)).throw(t)),
        })
    }
}

impl Obj {
    /// For a mirror: its class, or None for a primitive.
    #[inline]
    pub fn mirrored_class(self, t: &Thread) -> Option<ClassRef> {
        assert!(self.class(t).shape.kind == ShapeKind::Mirror);
        // SAFETY: a mirror holds the address of its class there, or zero.
        unsafe {
            let address = u32::load(t, self.address(t, MIRROR_CLASS_OFFSET));
            (address != 0).then(|| at_address(address))
        }
    }

    pub fn mirrored_type(self, t: &Thread) -> Type {
        self.mirrored_class(t).map_or_else(|| Type::Primitive(vm().universe.primitive_of(t, self)), Type::Class)
    }
}

impl Thread {
    /// A mirror with room for `class`'s static fields, or a primitive's.
    pub fn allocate_mirror(&mut self, class: Option<ClassRef>) -> Result<Obj> {
        let class_class = vm().universe.class_class().expect("java.lang.Class is loaded");
        assert!(class_class.shape.size <= MIRROR_STATICS_START);
        let shape = match class.and_then(|class| Some((class, end_of(class, true)?))) {
            None => &class_class.shape,
            Some((class, end)) => {
                let statics =
                    class.fields().iter().filter(|field| field.is_static() && field.ty == JavaType::Reference);
                let references = class_class.shape.references.iter().copied().chain(statics.map(|field| field.offset));
                let references = class.domain.keep_slice(references.collect());
                class.domain.keep(Shape {
                    kind: ShapeKind::Mirror,
                    element_shift: 0,
                    has_instances: false.into(),
                    size: end.next_multiple_of(8),
                    references,
                })
            }
        };
        let mirror = self.allocate(class_class, shape.size as usize)?;
        // SAFETY: both words are reserved in every mirror, and no safepoint has passed.
        unsafe {
            address_of(shape).store(self, mirror.address(self, MIRROR_SHAPE_OFFSET));
            class.map_or(0, Class::address).store(self, mirror.address(self, MIRROR_CLASS_OFFSET));
        }
        Ok(mirror)
    }
}

impl Class {
    #[inline]
    pub fn mirror(&'static self) -> Obj {
        self.mirror_cell.as_handle().expect("only genesis sees a class without a mirror")
    }

    /// An array's element type.
    pub fn component(&self) -> Option<Type> {
        self.is_array().then(|| self.element.map_or(Type::Primitive(self.element_type), Type::Class))
    }

    pub fn create_mirror(&'static self, t: &mut Thread) -> Result<()> {
        let mirror = t.allocate_mirror(Some(self))?;
        self.mirror_cell.set(t, Some(mirror));
        if let Some(loader) = self.loader.object() {
            mirror.set(t, "classLoader", Some(loader));
        }
        if let Some(component) = self.component() {
            mirror.set(t, "componentType", Some(component.mirror()));
        }
        mirror.set(t, "module", self.module().object());
        Ok(())
    }

    /// Gives static fields their `ConstantValue`s.
    pub(super) fn assign_constants(&'static self, t: &mut Thread) -> Result<()> {
        for field in self.fields().iter().filter(|field| field.is_static()) {
            let Some(index) = field.info.as_ref().and_then(|info| info.constant_value) else { continue };
            t.scope(|t| {
                let value = match self.pool().get(index) {
                    Entry::String(text) => t.intern_modified(self.pool().utf8(text))?.into(),
                    _ => self.file().resolve_constant(t, index)?,
                };
                // SAFETY: the parser checked that the constant fits the field.
                unsafe { value.store(t, field.ty, self.mirror().address(t, field.offset)) };
                Ok(())
            })?;
        }
        Ok(())
    }
}
