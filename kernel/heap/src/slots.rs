//! Reading objects: their sizes, and where their references lie.
//!
//! All of it is inlined into the collectors' loops, since a call is dear under emulation.

use core::ops::Range;

use crate::{ARRAY_BASE, CLASS_OFFSET, LENGTH_OFFSET, MIRROR_SHAPE_OFFSET, Oop, Shape, ShapeKind};

pub const WORD: usize = 8;
const SLOT_SIZE: usize = size_of::<Oop>();

/// The size in bytes of an array, header and padding included.
#[inline(always)]
pub const fn array_size(element_shift: u8, length: u32) -> usize {
    (ARRAY_BASE as usize + ((length as usize) << element_shift) + WORD - 1) & !(WORD - 1)
}

/// # Safety
/// `object` is a current reference to an object whose header is written.
#[inline(always)]
pub unsafe fn object_size(object: Oop) -> usize {
    // SAFETY: the caller's promise.
    unsafe { Object::at(object.0 as usize) }.size
}

/// The address of a reference field or array element.
#[derive(Clone, Copy)]
pub struct Slot(usize);

impl Slot {
    /// # Safety
    /// An object has a reference at `address` for as long as the slot is used, and the world is stopped.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn get(self) -> Oop {
        // SAFETY: promised to `at`.
        unsafe { *(self.0 as *const Oop) }
    }

    #[inline(always)]
    pub fn set(self, value: Oop) {
        // SAFETY: promised to `at`.
        unsafe { *(self.0 as *mut Oop) = value }
    }
}

/// An object with its header decoded.
#[derive(Clone, Copy)]
pub struct Object {
    pub address: usize,
    pub size: usize,
    pub kind: ShapeKind,
    pub shape: &'static Shape,
}

impl Object {
    /// # Safety
    /// An object with its header written lies at `address` for as long as the result is used.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        // SAFETY: the header is written, and a shape outlives its instances.
        unsafe {
            let word = |offset: u32| *((address + offset as usize) as *const u32);
            let mut shape = &*(word(CLASS_OFFSET) as usize as *const Shape);
            let kind = shape.kind;
            let size = match kind {
                ShapeKind::PrimitiveArray | ShapeKind::ObjectArray => {
                    array_size(shape.element_shift, word(LENGTH_OFFSET))
                }
                ShapeKind::Mirror => {
                    shape = &*(word(MIRROR_SHAPE_OFFSET) as usize as *const Shape);
                    shape.size as usize
                }
                _ => shape.size as usize,
            };
            Self { address, size, kind, shape }
        }
    }

    #[inline(always)]
    pub fn end(&self) -> usize {
        self.address + self.size
    }

    #[inline(always)]
    pub fn is_reference(&self) -> bool {
        use ShapeKind::*;
        matches!(self.kind, SoftReference | WeakReference | FinalReference | PhantomReference)
    }

    #[inline(always)]
    pub fn for_each_slot(&self, visit: impl FnMut(Slot)) {
        self.for_each_slot_within(0..usize::MAX, visit);
    }

    /// The cost of visiting part of an array does not depend on its length.
    #[inline(always)]
    pub fn for_each_slot_within(&self, bounds: Range<usize>, mut visit: impl FnMut(Slot)) {
        if self.kind == ShapeKind::ObjectArray {
            // SAFETY: an array has a length.
            let length = unsafe { *((self.address + LENGTH_OFFSET as usize) as *const u32) };
            let elements = self.address + ARRAY_BASE as usize;
            let end = bounds.end.min(elements + length as usize * SLOT_SIZE);
            let mut address = bounds.start.max(elements);
            while address < end {
                visit(Slot(address));
                address += SLOT_SIZE;
            }
        } else {
            for &offset in self.shape.references {
                let address = self.address + offset as usize;
                if bounds.contains(&address) {
                    visit(Slot(address));
                }
            }
        }
    }

    /// Copies the object, lowest word first.
    ///
    /// # Safety
    /// `self.size` bytes at `destination` are committed, and free or part of this object and below its address.
    #[inline(always)]
    pub unsafe fn copy_to(&self, destination: usize) {
        // Volatile keeps these loops from becoming a call to `memmove`, whose `rep movs` is slow under emulation.
        let copy_word = |offset: usize| {
            // SAFETY: the loops stay within `self.size` bytes.
            unsafe {
                let word = ((self.address + offset) as *const u64).read_volatile();
                ((destination + offset) as *mut u64).write_volatile(word);
            }
        };
        let mut offset = 0;
        while offset + 4 * WORD <= self.size {
            (0..4).for_each(|index| copy_word(offset + index * WORD));
            offset += 4 * WORD;
        }
        while offset < self.size {
            copy_word(offset);
            offset += WORD;
        }
    }
}
