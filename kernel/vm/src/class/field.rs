//! [`Field`], and where fields lie in an object.

use super::mirror::{MIRROR_FIELDS_START, MIRROR_STATICS_START};
use crate::prelude::*;
use hotplate_classfile::{ConstantPool, Field as FieldInfo, has_annotation};
use hotplate_heap::HEADER_SIZE;

pub type FieldRef = &'static Field;

/// Fields that the VM adds to library classes for its own use. An `I` among them holds the address of metadata.
const INJECTED: &[(&[u8], &[u8], &[u8])] = &[
    (b"java/lang/Class", b"vmProtectionDomain", b"Ljava/lang/Object;"),
    (b"java/lang/Class", b"vmSigners", b"Ljava/lang/Object;"),
    (b"java/lang/ClassLoader", b"vmLoader", b"I"),
    (b"java/lang/Module", b"vmModule", b"I"),
    (b"java/lang/Throwable", b"vmClasses", b"Ljava/lang/Object;"),
    (b"java/lang/invoke/MemberName", b"vmTarget", b"I"),
];

pub struct Field {
    pub holder: ClassRef,
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
    pub ty: JavaType,
    pub access: Access,
    /// In an instance, or for a static field in the holder's mirror.
    pub offset: u32,
    /// None for an injected field, which Java code cannot see.
    pub info: Option<FieldInfo>,
}

impl Field {
    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    pub fn is_volatile(&self) -> bool {
        self.access.contains(Access::VOLATILE)
    }

    pub fn is_final(&self) -> bool {
        self.access.contains(Access::FINAL)
    }

    /// Whether even reflection cannot change it.
    pub fn is_trusted_final(&self) -> bool {
        self.is_final()
            && (self.is_static() || self.holder.is_hidden || self.holder.file().attributes.record_components.is_some())
    }

    pub fn is_stable(&self) -> bool {
        let annotations =
            self.info.as_ref().and_then(|info| info.extras.annotations()).filter(|_| self.holder.loader.belongs_to_jdk);
        annotations.is_some_and(|raw| has_annotation(raw, self.holder.pool(), b"Ljdk/internal/vm/annotation/Stable;"))
    }
}

/// A class's fields with their offsets, before the class itself exists.
pub(super) struct Layout {
    fields: Vec<Placed>,
    pub instance_end: u32,
}

struct Placed {
    name: &'static [u8],
    descriptor: &'static [u8],
    access: Access,
    offset: u32,
    info: Option<FieldInfo>,
}

impl Placed {
    fn ty(&self) -> JavaType {
        JavaType::from_descriptor(self.descriptor[0])
    }

    fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }
}

impl Layout {
    pub fn new(
        boot_name: Option<&[u8]>,
        superclass: Option<ClassRef>,
        pool: &'static ConstantPool,
        declared: impl IntoIterator<Item = FieldInfo>,
    ) -> Self {
        let declared = declared.into_iter().map(|info| Placed {
            name: pool.utf8(info.name),
            descriptor: pool.utf8(info.descriptor),
            access: info.access,
            offset: 0,
            info: Some(info),
        });
        let injected = INJECTED.iter().filter(|(class, ..)| Some(*class) == boot_name).map(|&(_, name, descriptor)| {
            let (name, descriptor) = (&*name.to_vec().leak(), &*descriptor.to_vec().leak());
            Placed { name, descriptor, access: Access::PRIVATE, offset: 0, info: None }
        });
        let mut fields: Vec<Placed> = declared.chain(injected).collect();
        let start = match superclass {
            _ if boot_name == Some(b"java/lang/Class") => MIRROR_FIELDS_START,
            Some(superclass) => superclass.ancestors().find_map(|class| end_of(class, false)).unwrap_or(HEADER_SIZE),
            None => HEADER_SIZE,
        };
        let instance_end = place(&mut fields, false, start);
        place(&mut fields, true, MIRROR_STATICS_START);
        Self { fields, instance_end }
    }

    pub fn instance_references(&self) -> impl Iterator<Item = u32> {
        let references = self.fields.iter().filter(|field| !field.is_static() && field.ty() == JavaType::Reference);
        references.map(|field| field.offset)
    }

    pub fn into_fields(self, holder: ClassRef) -> Box<[Field]> {
        let finish = |placed: Placed| {
            let ty = placed.ty();
            let Placed { name, descriptor, access, offset, info } = placed;
            Field { holder, name, descriptor, ty, access, offset, info }
        };
        self.fields.into_iter().map(finish).collect()
    }
}

/// Where the class's own static or instance fields end, if it has any.
pub(super) fn end_of(class: &Class, statics: bool) -> Option<u32> {
    let fields = class.fields().iter().filter(|field| field.is_static() == statics);
    fields.map(|field| field.offset + field.ty.size() as u32).max()
}

/// Packs fields from `start`: each step takes the largest that is aligned there, and pads only if none is.
fn place(fields: &mut [Placed], statics: bool, start: u32) -> u32 {
    let mut by_size: [Vec<&mut Placed>; 4] = Default::default();
    for field in fields.iter_mut().rev().filter(|field| field.is_static() == statics) {
        by_size[field.ty().size().trailing_zeros() as usize].push(field);
    }
    let mut end = start;
    while by_size.iter().any(|fields| !fields.is_empty()) {
        let aligned = (0..4).rev().filter(|shift| end.is_multiple_of(1 << shift));
        end += match aligned.into_iter().find_map(|shift| Some((by_size[shift].pop()?, shift))) {
            Some((field, shift)) => {
                field.offset = end;
                1 << shift
            }
            None => 1,
        };
    }
    end
}
