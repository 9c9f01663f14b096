//! Core reflection. A `Field`, `Method` or `Constructor` names its member by its class and its position there.

pub mod array;
mod boxes;
pub mod class;
pub mod constant_pool;
pub mod invocation;
pub mod members;
pub mod nesting;

pub use boxes::{box_value, unbox};
pub use class::class_name;
pub use members::{reflected_field, reflected_method};

use super::binding::Parameter;
use crate::{class::Type, prelude::*};

/// A native method may take a `java.lang.Class` as the type that it stands for.
impl Parameter for Type {
    #[inline]
    unsafe fn from_word(t: &mut Thread, word: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Obj::from_word(t, word) }.map(|mirror| mirror.mirrored_type(t))
    }
}

impl Type {
    pub fn class(self) -> Option<ClassRef> {
        if let Self::Class(class) = self { Some(class) } else { None }
    }

    /// The class or interface, if a class file declares it: None for a primitive or an array.
    pub fn declared(self) -> Option<ClassRef> {
        self.class().filter(|class| !class.is_array())
    }
}

/// A `Class[]`.
pub fn mirrors(
    t: &mut Thread,
    classes: impl IntoIterator<Item = ClassRef, IntoIter: ExactSizeIterator>,
) -> Result<Obj> {
    t.new_object_array(vm().universe.known().class, classes, |_, class| Ok(class.mirror()))
}

pub fn interned(t: &mut Thread, text: Option<&[u8]>) -> Result<Option<Obj>> {
    text.map(|text| t.intern_modified(text)).transpose()
}

/// A generic signature, or any other text of `class`'s constant pool that may be absent.
fn pool_text(t: &mut Thread, class: ClassRef, index: Option<CpIndex>) -> Result<Option<Obj>> {
    interned(t, index.map(|index| class.pool().utf8(index)))
}

/// An attribute that the library parses itself.
fn raw_attribute(t: &mut Thread, bytes: Option<&[u8]>) -> Result<Option<Obj>> {
    bytes.map(|bytes| t.new_primitive_array(bytes)).transpose()
}
