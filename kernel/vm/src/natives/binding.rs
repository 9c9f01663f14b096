//! From a native method's name to its Rust function, and from argument words to that function's parameters.

use super::TABLES;
use crate::prelude::*;

/// One word for each argument: a primitive's bits, or the address of the frame slot that holds a reference.
pub type Arguments = *const u64;
pub type Function = unsafe fn(&mut Thread, Arguments) -> Result<u64>;
pub type Table = &'static [(&'static str, &'static [(&'static str, Function)])];

macro_rules! natives {
    ($($class:literal { $($name:literal => $function:expr),* $(,)? })*) => {
        pub const NATIVES: $crate::natives::binding::Table = &[$(($class, &[$(($name, |t, arguments| {
            let function = $function;
            // SAFETY: the signature handler passes one word for each of the method's arguments.
            unsafe { $crate::natives::binding::Native::call(function, t, arguments) }
        })),*])),*];
    };
}

/// A function's position in the tables, so that the VM's state holds no pointer to Rust code.
#[derive(Clone, Copy)]
pub enum NativeId {
    Function {
        table: u8,
        class: u8,
        method: u16,
    },
    /// `registerNatives` and `initIDs` prepare JNI, which these natives do not use.
    JniSetUp,
    Missing,
}

impl NativeId {
    pub fn of(method: &Method) -> Self {
        if !method.holder.loader.belongs_to_jdk {
            return Self::Missing;
        }
        let is_named = |name: &str| match name.as_bytes().strip_prefix(method.name) {
            Some(rest) => rest.is_empty() || rest == method.descriptor,
            None => false,
        };
        for (table, classes) in TABLES.iter().enumerate() {
            for (class, (class_name, methods)) in classes.iter().enumerate() {
                if class_name.as_bytes() == method.holder.name
                    && let Some(method) = methods.iter().position(|(name, _)| is_named(name))
                {
                    return Self::Function { table: table as u8, class: class as u8, method: method as u16 };
                }
            }
        }
        match (method.name, method.descriptor) {
            (b"registerNatives" | b"initIDs", b"()V") => Self::JniSetUp,
            _ => Self::Missing,
        }
    }
}

/// # Safety
/// `arguments` are `method`'s, and `id` is its own.
#[inline]
pub unsafe fn invoke(t: &mut Thread, method: MethodRef, id: NativeId, arguments: Arguments) -> Result<u64> {
    match id {
        // SAFETY: the caller's promise.
        NativeId::Function { table, class, method } => unsafe {
            TABLES[usize::from(table)][usize::from(class)].1[usize::from(method)].1(t, arguments)
        },
        NativeId::JniSetUp => Ok(0),
        NativeId::Missing if method.holder.loader.belongs_to_jdk => {
            let cause = "is in a native library of the JDK that Hotplate does not have";
            Err(t.throw(throws::UNSATISFIED_LINK, format_args!("{} {cause}", method.quoted())))
        }
        NativeId::Missing => Err(t.throw(throws::UNSATISFIED_LINK, method.quoted())),
    }
}

pub trait Parameter: Sized {
    /// # Safety
    /// `word` is an argument of this type.
    unsafe fn from_word(t: &mut Thread, word: u64) -> Result<Self>;
}

macro_rules! primitive_parameters {
    ($($rust:ty => |$word:ident| $value:expr,)*) => {$(
        impl Parameter for $rust {
            #[inline]
            unsafe fn from_word(_: &mut Thread, $word: u64) -> Result<Self> {
                Ok($value)
            }
        }
    )*};
}

primitive_parameters! {
    bool => |word| word as u8 != 0,
    i8 => |word| word as i8,
    u16 => |word| word as u16,
    i16 => |word| word as i16,
    i32 => |word| word as i32,
    i64 => |word| word as i64,
    f32 => |word| f32::from_bits(word as u32),
    f64 => |word| f64::from_bits(word),
}

impl Parameter for Option<Obj> {
    #[inline]
    unsafe fn from_word(_: &mut Thread, word: u64) -> Result<Self> {
        // SAFETY: the slot is in the native method's frame, which the collector scans.
        Ok(unsafe { Obj::in_slot(word as *const u64) })
    }
}

impl Parameter for Obj {
    #[inline]
    unsafe fn from_word(t: &mut Thread, word: u64) -> Result<Self> {
        // SAFETY: the caller's promise.
        let object = unsafe { Option::from_word(t, word) }?;
        t.non_null(object)
    }
}

pub trait Outcome {
    fn into_value(self) -> Result<Value>;
}

impl<T: Into<Value>> Outcome for T {
    #[inline]
    fn into_value(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Outcome for Result<T> {
    #[inline]
    fn into_value(self) -> Result<Value> {
        self.map(Into::into)
    }
}

pub trait Native<Parameters> {
    /// # Safety
    /// `arguments` begins with one word of the right type for each parameter.
    unsafe fn call(self, t: &mut Thread, arguments: Arguments) -> Result<u64>;
}

macro_rules! arities {
    ($(($($parameter:ident $index:literal)*))*) => {$(
        impl<Body, R: Outcome, $($parameter: Parameter),*> Native<($($parameter,)*)> for Body
        where
            Body: FnOnce(&mut Thread, $($parameter),*) -> R,
        {
            #[inline]
            #[allow(non_snake_case)]
            unsafe fn call(self, t: &mut Thread, _arguments: Arguments) -> Result<u64> {
                $(
                    // SAFETY: the caller's promise.
                    let $parameter = unsafe { $parameter::from_word(t, *_arguments.add($index)) }?;
                )*
                self(t, $($parameter),*).into_value().map(|value| value.bits(t))
            }
        }
    )*};
}

arities! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9)
}
