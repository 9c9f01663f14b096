//! Indices, value types and access flags.

use core::fmt;

/// An offset into a method's bytecode. Code is at most 65,535 bytes long, so its end fits too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bci(pub u16);

impl Bci {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for Bci {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An index into a constant pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CpIndex(pub u16);

impl CpIndex {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for CpIndex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The type of a field, an array element, a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum JavaType {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

impl JavaType {
    /// In the order of their discriminants.
    pub const ALL: [Self; 10] = {
        use JavaType::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference, Void]
    };

    /// The type of a valid descriptor that begins with `first`.
    pub const fn from_descriptor(first: u8) -> Self {
        match first {
            b'Z' => Self::Boolean,
            b'B' => Self::Byte,
            b'C' => Self::Char,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'V' => Self::Void,
            _ => Self::Reference,
        }
    }

    /// The letter that stands for it in a descriptor.
    pub const fn descriptor(self) -> u8 {
        b"ZBCSIJFDLV"[self as usize]
    }

    /// As Java source spells it.
    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "reference", "void"][self as usize]
    }

    /// How many locals or operand-stack slots it takes.
    pub const fn slots(self) -> usize {
        [1, 1, 1, 1, 1, 2, 1, 2, 1, 0][self as usize]
    }

    /// In bytes, in an object or an array.
    pub const fn size(self) -> usize {
        [1, 1, 2, 2, 4, 8, 4, 8, 4, 0][self as usize]
    }

    /// What it becomes on the operand stack. None for `void`.
    pub const fn kind(self) -> Option<Kind> {
        match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Some(Kind::Int),
            Self::Long => Some(Kind::Long),
            Self::Float => Some(Kind::Float),
            Self::Double => Some(Kind::Double),
            Self::Reference => Some(Kind::Reference),
            Self::Void => None,
        }
    }
}

/// The type of a value in a local or on the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// In the order in which families of bytecodes list them.
    pub const ALL: [Self; 5] = [Self::Int, Self::Long, Self::Float, Self::Double, Self::Reference];

    pub const fn slots(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }

    pub const fn java_type(self) -> JavaType {
        [JavaType::Int, JavaType::Long, JavaType::Float, JavaType::Double, JavaType::Reference][self as usize]
    }
}

bitflags::bitflags! {
    /// The access flags of a class, a field or a method. Some bits have a name for each.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Access: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SYNCHRONIZED = 0x0020;
        const SUPER = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
    }
}
