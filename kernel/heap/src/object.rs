//! How objects lie in memory.
//!
//! ```text
//! 0        4       8         12       16
//! | class  | mark  | fields...                  an instance
//! | class  | mark  | length  | unused | data... an array
//! | class  | mark  | shape   | fields, statics  a mirror (java.lang.Class)
//! ```
//!
//! Objects are 8-byte aligned. `class` is the address of a [`Shape`], which begins each class. The mark word
//! belongs to the VM (lock or hash), and the collector only copies it.

use core::sync::atomic::AtomicBool;

pub const CLASS_OFFSET: u32 = 0;
pub const MARK_OFFSET: u32 = 4;
pub const HEADER_SIZE: u32 = 8;
pub const LENGTH_OFFSET: u32 = 8;
pub const ARRAY_BASE: u32 = 16;
pub const MIRROR_SHAPE_OFFSET: u32 = 8;

/// After a reference is stored at `address`, the byte at `CARD_TABLE.start + (address >> CARD_SHIFT)` is set to this.
pub const CARD_DIRTY: u8 = 1;
pub const CARD_SHIFT: u32 = 9;

/// A reference as the heap stores it: the object's address, or zero. The next collection makes it stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Oop(pub u32);

impl Oop {
    pub const NULL: Self = Self(0);
    /// What a stress mode writes over dead slots and objects. It is never mapped, and too large to pass for null.
    pub const ZAPPED: Self = Self(0x03de_ad00);

    pub const fn is_null(self) -> bool {
        self.0 == 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ShapeKind {
    Instance,
    /// The object names its own shape, at [`MIRROR_SHAPE_OFFSET`], since it holds its class's static fields.
    Mirror,
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
    PrimitiveArray,
    ObjectArray,
}

/// All that the collector knows of a class.
#[derive(Debug)]
#[repr(C)]
pub struct Shape {
    pub kind: ShapeKind,
    /// For an array, log2 of an element's size.
    pub element_shift: u8,
    /// A full collection sets it on meeting an instance. Only the VM clears it.
    pub has_instances: AtomicBool,
    /// For anything else, its size in bytes: a multiple of 8.
    pub size: u32,
    /// Where its reference fields lie, ascending. `Reference.referent` and `Reference.discovered` are among them.
    pub references: &'static [u32],
}
