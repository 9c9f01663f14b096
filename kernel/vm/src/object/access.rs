//! Reading and writing fields and array elements.

use crate::{prelude::*, vm::at_address};
use core::{marker::PhantomData, slice, sync::atomic::AtomicU32};
use hotplate_heap::{ARRAY_BASE, CLASS_OFFSET, LENGTH_OFFSET, MARK_OFFSET, Oop, dirty_card};

/// A Rust type for what a field or an element holds.
pub trait Slot: Copy {
    const TYPE: JavaType;

    /// # Safety
    /// `address` is a slot of this type.
    unsafe fn load(t: &Thread, address: usize) -> Self;

    /// # Safety
    /// As for `load`.
    unsafe fn store(self, t: &Thread, address: usize);
}

/// A slot that is plain bits, and so can be borrowed.
pub trait Primitive: Slot {}

macro_rules! primitive_slots {
    ($($rust:ty: $java:ident),*) => {$(
        impl Primitive for $rust {}

        impl Slot for $rust {
            const TYPE: JavaType = JavaType::$java;

            unsafe fn load(_: &Thread, address: usize) -> Self {
                // SAFETY: the caller's promise. Volatile, because Java threads may race on the slot.
                unsafe { (address as *const Self).read_volatile() }
            }

            unsafe fn store(self, _: &Thread, address: usize) {
                // SAFETY: as for `load`.
                unsafe { (address as *mut Self).write_volatile(self) }
            }
        }
    )*};
}

primitive_slots!(u8: Byte, i8: Byte, u16: Char, i16: Short, i32: Int, u32: Int, i64: Long, f32: Float, f64: Double);

impl Slot for bool {
    const TYPE: JavaType = JavaType::Boolean;

    unsafe fn load(t: &Thread, address: usize) -> Self {
        // SAFETY: a boolean is a byte.
        unsafe { u8::load(t, address) != 0 }
    }

    unsafe fn store(self, t: &Thread, address: usize) {
        // SAFETY: a boolean is a byte.
        unsafe { u8::from(self).store(t, address) }
    }
}

impl Slot for Option<Obj> {
    const TYPE: JavaType = JavaType::Reference;

    unsafe fn load(t: &Thread, address: usize) -> Self {
        // SAFETY: a reference is 32 bits.
        t.handle(Oop(unsafe { u32::load(t, address) }))
    }

    unsafe fn store(self, t: &Thread, address: usize) {
        // SAFETY: a reference is 32 bits, and its card is dirtied.
        unsafe {
            Obj::oop_or_null(self, t).0.store(t, address);
            dirty_card(address);
        }
    }
}

/// A field that was looked up once, for code that cannot afford to do it by name each time.
pub struct Offset<T>(u32, PhantomData<T>);

impl<T> Clone for Offset<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Offset<T> {}

impl<T: Slot> Offset<T> {
    pub fn of(class: ClassRef, name: &str) -> Self {
        let field = class.field_named(name.as_bytes()).unwrap_or_else(|| panic!("{class} has no field {name}"));
        assert!(field.ty == T::TYPE, "{class}.{name} has another type");
        Self(field.offset, PhantomData)
    }

    pub fn get(self) -> u32 {
        self.0
    }
}

/// Names an instance field: by its name, or by an [`Offset`] of the object's class.
pub trait FieldKey<T> {
    fn offset_in(self, t: &Thread, object: Obj) -> u32;
}

impl<T> FieldKey<T> for Offset<T> {
    #[inline]
    fn offset_in(self, _: &Thread, _: Obj) -> u32 {
        self.0
    }
}

impl<T: Slot> FieldKey<T> for &str {
    /// The VM means the library's field, even if a program's subclass has one of the same name.
    fn offset_in(self, t: &Thread, object: Obj) -> u32 {
        let library_class = object.class(t).ancestors().find(|class| class.loader.belongs_to_jdk);
        Offset::<T>::of(library_class.expect("Object is a boot class"), self).0
    }
}

impl Obj {
    /// Valid until the thread's next safepoint.
    #[inline]
    pub fn address(self, t: &Thread, offset: u32) -> usize {
        self.oop(t).0 as usize + offset as usize
    }

    #[inline]
    pub fn class(self, t: &Thread) -> ClassRef {
        // SAFETY: every object begins with the address of its class.
        unsafe { at_address(u32::load(t, self.address(t, CLASS_OFFSET))) }
    }

    pub fn is_instance_of(self, t: &Thread, class: ClassRef) -> bool {
        self.class(t).is_subtype_of(class)
    }

    pub fn mark(self, t: &Thread) -> &AtomicU32 {
        // SAFETY: every object has a mark word, and does not move while `t` is borrowed.
        unsafe { &*(self.address(t, MARK_OFFSET) as *const AtomicU32) }
    }

    #[inline]
    pub fn get<T: Slot>(self, t: &Thread, field: impl FieldKey<T>) -> T {
        // SAFETY: the key was checked against the field's type.
        unsafe { T::load(t, self.address(t, field.offset_in(t, self))) }
    }

    /// [`Self::get`] for a reference field.
    #[inline]
    pub fn object(self, t: &Thread, field: impl FieldKey<Option<Obj>>) -> Option<Obj> {
        self.get(t, field)
    }

    #[inline]
    pub fn set<T: Slot>(self, t: &Thread, field: impl FieldKey<T>, value: T) {
        // SAFETY: the key was checked against the field's type.
        unsafe { value.store(t, self.address(t, field.offset_in(t, self))) }
    }

    #[inline]
    pub fn length(self, t: &Thread) -> usize {
        assert!(self.class(t).is_array());
        // SAFETY: arrays have a length.
        unsafe { u32::load(t, self.address(t, LENGTH_OFFSET)) as usize }
    }

    #[inline]
    fn checked_length<T: Slot>(self, t: &Thread) -> usize {
        assert!(self.class(t).element_type == T::TYPE, "{} has other elements", self.class(t));
        self.length(t)
    }

    fn element_address<T: Slot>(self, t: &Thread, index: usize) -> usize {
        assert!(index < self.checked_length::<T>(t));
        self.address(t, ARRAY_BASE) + index * T::TYPE.size()
    }

    pub fn element<T: Slot>(self, t: &Thread, index: usize) -> T {
        // SAFETY: type and bounds are checked.
        unsafe { T::load(t, self.element_address::<T>(t, index)) }
    }

    /// Makes no array store check.
    pub fn set_element<T: Slot>(self, t: &Thread, index: usize, value: T) {
        // SAFETY: type and bounds are checked.
        unsafe { value.store(t, self.element_address::<T>(t, index)) }
    }

    pub fn objects(self, t: &Thread) -> Vec<Option<Obj>> {
        (0..self.length(t)).map(|index| self.element(t, index)).collect()
    }

    #[inline]
    pub fn elements<T: Primitive>(self, t: &Thread) -> &[T] {
        // SAFETY: the type is checked, and the array does not move while `t` is borrowed.
        unsafe { slice::from_raw_parts(self.address(t, ARRAY_BASE) as *const T, self.checked_length::<T>(t)) }
    }

    #[inline]
    pub fn elements_mut<T: Primitive>(self, t: &mut Thread) -> &mut [T] {
        // SAFETY: as for `elements`; the exclusive borrow of `t` rules out a second slice.
        unsafe { slice::from_raw_parts_mut(self.address(t, ARRAY_BASE) as *mut T, self.checked_length::<T>(t)) }
    }
}

impl Class {
    pub fn get_static<T: Slot>(&'static self, t: &Thread, name: &str) -> T {
        self.mirror().get(t, Offset::of(self, name))
    }

    pub fn set_static<T: Slot>(&'static self, t: &Thread, name: &str, value: T) {
        self.mirror().set(t, Offset::of(self, name), value);
    }
}
