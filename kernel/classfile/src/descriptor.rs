//! Walks method descriptors in place. They must be valid, as those of a parsed class are.

use crate::JavaType;

/// The descriptor of each parameter of a method, without the receiver.
pub fn parameters(descriptor: &[u8]) -> Parameters<'_> {
    Parameters { rest: descriptor.get(1..).unwrap_or_default() }
}

/// The type of each parameter of a method, without the receiver.
pub fn parameter_types(descriptor: &[u8]) -> impl Iterator<Item = JavaType> + Clone {
    parameters(descriptor).map(|parameter| JavaType::from_descriptor(parameter[0]))
}

/// How many slots the parameters take, without the receiver.
pub fn parameter_slots(descriptor: &[u8]) -> usize {
    parameter_types(descriptor).map(JavaType::slots).sum()
}

/// The descriptor of a method's result.
pub fn return_type(descriptor: &[u8]) -> &[u8] {
    // A class name may contain ')', so a search for it would not do.
    let mut parameters = parameters(descriptor);
    parameters.by_ref().for_each(drop);
    parameters.rest.get(1..).unwrap_or_default()
}

/// The type of a method's result.
pub fn result_type(descriptor: &[u8]) -> JavaType {
    JavaType::from_descriptor(return_type(descriptor)[0])
}

/// The class that a field descriptor names, as a constant pool spells it: `java/lang/String`, `[I`. None for a
/// primitive.
pub fn descriptor_class(descriptor: &[u8]) -> Option<&[u8]> {
    match descriptor {
        [b'L', name @ .., b';'] => Some(name),
        [b'[', ..] => Some(descriptor),
        _ => None,
    }
}

#[derive(Clone, Debug)]
pub struct Parameters<'a> {
    rest: &'a [u8],
}

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let element = self.rest.iter().position(|&byte| byte != b'[')?;
        let last = match self.rest[element] {
            b')' => return None,
            b'L' => self.rest.iter().position(|&byte| byte == b';')?,
            _ => element,
        };
        self.rest.split_off(..=last)
    }
}
