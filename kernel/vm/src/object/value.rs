//! A Java value of any type.

use super::Slot;
use crate::prelude::*;
use hotplate_heap::Oop;

/// Floats are bits, because the kernel's Rust has no floating-point unit.
#[derive(Clone, Copy)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Ref(Option<Obj>),
}

impl Value {
    pub const NULL: Self = Self::Ref(None);

    /// From a register or a frame slot.
    pub fn from_bits(t: &Thread, ty: JavaType, bits: u64) -> Self {
        match ty {
            JavaType::Void => Self::Void,
            JavaType::Long => Self::Long(bits as i64),
            JavaType::Float => Self::Float(bits as u32),
            JavaType::Double => Self::Double(bits),
            JavaType::Reference => Self::Ref(t.handle(Oop(bits as u32))),
            _ => Self::Int(bits as i32),
        }
    }

    /// For a register or a frame slot. A reference is valid until the thread's next safepoint.
    pub fn bits(self, t: &Thread) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => u64::from(value as u32),
            Self::Long(value) => value as u64,
            Self::Float(bits) => bits.into(),
            Self::Double(bits) => bits,
            Self::Ref(object) => Obj::oop_or_null(object, t).0.into(),
        }
    }

    /// # Safety
    /// `address` is a field or an element of type `ty`.
    pub unsafe fn load(t: &Thread, ty: JavaType, address: usize) -> Self {
        // SAFETY: each arm reads the type's own size.
        let bits = unsafe {
            match ty {
                JavaType::Boolean | JavaType::Byte => i8::load(t, address) as u64,
                JavaType::Char => u16::load(t, address).into(),
                JavaType::Short => i16::load(t, address) as u64,
                JavaType::Long | JavaType::Double => i64::load(t, address) as u64,
                _ => u32::load(t, address).into(),
            }
        };
        Self::from_bits(t, ty, bits)
    }

    /// # Safety
    /// `address` is a field or an element of type `ty`, which this value fits.
    pub unsafe fn store(self, t: &Thread, ty: JavaType, address: usize) {
        let bits = self.bits(t);
        // SAFETY: each arm writes the type's own size.
        unsafe {
            match (self, ty.size()) {
                (Self::Ref(object), _) => object.store(t, address),
                (_, 1) => (bits as u8).store(t, address),
                (_, 2) => (bits as u16).store(t, address),
                (_, 4) => (bits as u32).store(t, address),
                _ => (bits as i64).store(t, address),
            }
        }
    }

    pub fn object(self) -> Option<Obj> {
        let Self::Ref(object) = self else { panic!("the value is no reference") };
        object
    }

    pub fn int(self) -> i32 {
        let Self::Int(value) = self else { panic!("the value is no int") };
        value
    }
}

macro_rules! conversions {
    ($($rust:ty => |$value:pat_param| $converted:expr,)*) => {$(
        impl From<$rust> for Value {
            fn from($value: $rust) -> Self {
                $converted
            }
        }
    )*};
}

conversions! {
    () => |()| Self::Void,
    bool => |value| Self::Int(value.into()),
    i8 => |value| Self::Int(value.into()),
    u16 => |value| Self::Int(value.into()),
    i16 => |value| Self::Int(value.into()),
    i32 => |value| Self::Int(value),
    i64 => |value| Self::Long(value),
    f32 => |value| Self::Float(value.to_bits()),
    f64 => |value| Self::Double(value.to_bits()),
    Obj => |object| Self::Ref(Some(object)),
    Option<Obj> => |object| Self::Ref(object),
}
