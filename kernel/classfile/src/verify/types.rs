//! The verifier's types. A class is known only by its name, so most code verifies without loading any.

use crate::{Bci, JavaType, Kind, array_dimensions, to_string_lossy};
use core::fmt;

pub(super) const OBJECT: &[u8] = b"java/lang/Object";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type<'a> {
    /// Nothing usable.
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The slot after a long or a double.
    SecondHalf,
    Null,
    UninitializedThis,
    /// Made by the `new` at this bci.
    Uninitialized(Bci),
    ReturnAddress(Bci),
    /// A class and how many array dimensions it is wrapped in, which may be none.
    Object(&'a [u8], u8),
    /// An element type and the number of dimensions, at least one.
    PrimitiveArray(JavaType, u8),
}

impl<'a> Type<'a> {
    pub const OBJECT: Self = Self::class(OBJECT);
    pub const THROWABLE: Self = Self::class(b"java/lang/Throwable");

    pub const fn class(name: &'a [u8]) -> Self {
        Self::Object(name, 0)
    }

    /// `Reference` gives `java/lang/Object`.
    pub fn from_kind(kind: Kind) -> Self {
        [Self::Int, Self::Long, Self::Float, Self::Double, Self::OBJECT][kind as usize]
    }

    /// `V` gives `Top`.
    pub fn from_descriptor(descriptor: &'a [u8]) -> Self {
        let dimensions = array_dimensions(descriptor);
        match &descriptor[dimensions..] {
            [b'L', name @ .., b';'] => Self::Object(name, dimensions as u8),
            element => Self::primitive(JavaType::from_descriptor(element[0]), dimensions as u8),
        }
    }

    /// From the name in a `Class` entry, which may be an array's.
    pub fn from_class_name(name: &'a [u8]) -> Self {
        if name.starts_with(b"[") { Self::from_descriptor(name) } else { Self::class(name) }
    }

    fn primitive(element: JavaType, dimensions: u8) -> Self {
        match dimensions {
            0 => element.kind().map_or(Self::Top, Self::from_kind),
            _ => Self::PrimitiveArray(element, dimensions),
        }
    }

    /// An array of this class or array. None if it would have too many dimensions.
    pub fn array(self) -> Option<Self> {
        match self {
            Self::Object(name, dimensions) => Some(Self::Object(name, dimensions.checked_add(1)?)),
            Self::PrimitiveArray(element, dimensions) => {
                Some(Self::PrimitiveArray(element, dimensions.checked_add(1)?))
            }
            _ => None,
        }
    }

    /// What loading from this array pushes. None if it is not an array.
    pub fn component(self) -> Option<Self> {
        match self {
            Self::Object(name, dimensions) => Some(Self::Object(name, dimensions.checked_sub(1)?)),
            Self::PrimitiveArray(element, dimensions) => Some(Self::primitive(element, dimensions - 1)),
            _ => None,
        }
    }

    /// A class or an array as the most exact type whose innermost element is a class: `int[][]` is an `Object[]`.
    pub fn as_object(self) -> Option<(&'a [u8], u8)> {
        match self {
            Self::Object(name, dimensions) => Some((name, dimensions)),
            Self::PrimitiveArray(_, dimensions) => Some((OBJECT, dimensions - 1)),
            _ => None,
        }
    }

    /// Whether it is null or an object, initialized or not.
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Null | Self::UninitializedThis | Self::Uninitialized(_)) || self.as_object().is_some()
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    /// The one or two slots that a value of this type fills.
    pub fn slots(self) -> impl Iterator<Item = Self> {
        [self, Self::SecondHalf].into_iter().take(1 + usize::from(self.is_wide()))
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let brackets = |dimensions: u8| "[]".repeat(dimensions.into());
        match *self {
            Self::Top => f.write_str("nothing usable"),
            Self::Int => f.write_str("int"),
            Self::Float => f.write_str("float"),
            Self::Long => f.write_str("long"),
            Self::Double => f.write_str("double"),
            Self::SecondHalf => f.write_str("half of a long or a double"),
            Self::Null => f.write_str("null"),
            Self::UninitializedThis => f.write_str("the uninitialized this"),
            Self::Uninitialized(bci) => write!(f, "the uninitialized object from bci {bci}"),
            Self::ReturnAddress(_) => f.write_str("a return address"),
            Self::Object(name, dimensions) => write!(f, "{}{}", to_string_lossy(name), brackets(dimensions)),
            Self::PrimitiveArray(element, dimensions) => write!(f, "{}{}", element.name(), brackets(dimensions)),
        }
    }
}
