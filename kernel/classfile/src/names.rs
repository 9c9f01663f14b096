//! The grammar of names and descriptors (JVMS 4.2 and 4.3).

pub(crate) const MAX_DIMENSIONS: usize = 255;

pub fn is_field_name(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

pub fn is_method_name(name: &[u8]) -> bool {
    let is_plain = is_field_name(name) && !name.iter().any(|byte| matches!(byte, b'<' | b'>'));
    is_plain || matches!(name, b"<init>" | b"<clinit>")
}

/// Whether it is the internal name of a class or an interface, which an array's is not.
pub fn is_class_name(name: &[u8]) -> bool {
    name.split(|&byte| byte == b'/').all(is_field_name)
}

pub fn is_field_descriptor(descriptor: &[u8]) -> bool {
    after_field_descriptor(descriptor) == Some(&[])
}

pub fn is_method_descriptor(descriptor: &[u8]) -> bool {
    let mut rest = descriptor.strip_prefix(b"(");
    loop {
        match rest {
            None => return false,
            Some([b')', result @ ..]) => return result == b"V" || is_field_descriptor(result),
            Some(parameters) => rest = after_field_descriptor(parameters),
        }
    }
}

/// The package of a class's internal name: empty for the unnamed package.
pub fn package_of(class: &[u8]) -> &[u8] {
    &class[..class.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// How many dimensions a descriptor or a class name has: zero unless it is an array's.
pub fn array_dimensions(descriptor: &[u8]) -> usize {
    descriptor.iter().take_while(|&&byte| byte == b'[').count()
}

/// What follows the field descriptor with which `text` begins.
fn after_field_descriptor(text: &[u8]) -> Option<&[u8]> {
    let dimensions = array_dimensions(text);
    match &text[dimensions..] {
        _ if dimensions > MAX_DIMENSIONS => None,
        [b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D', rest @ ..] => Some(rest),
        [b'L', rest @ ..] => {
            let end = rest.iter().position(|&byte| byte == b';')?;
            is_class_name(&rest[..end]).then_some(&rest[end + 1..])
        }
        _ => None,
    }
}
