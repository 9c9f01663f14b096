//! Modified UTF-8: each UTF-16 unit on its own in one to three bytes, and U+0000 in two.

use alloc::{string::String, vec::Vec};

/// The UTF-16 units of modified UTF-8. A malformed byte gives U+FFFD.
pub fn utf16_units(mut utf8: &[u8]) -> impl Iterator<Item = u16> + Clone {
    core::iter::from_fn(move || {
        utf8.first()?;
        let (unit, length) = first_unit(utf8).unwrap_or((0xfffd, 1));
        utf8 = &utf8[length..];
        Some(unit)
    })
}

/// The modified UTF-8 of UTF-16 units.
pub fn to_modified_utf8(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let units = units.into_iter();
    let mut utf8 = Vec::with_capacity(units.size_hint().0);
    let tail = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    for unit in units {
        match unit {
            0x01..0x80 => utf8.push(unit as u8),
            0 | 0x80..0x800 => utf8.extend([0xc0 | (unit >> 6) as u8, tail(unit)]),
            _ => utf8.extend([0xe0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
        }
    }
    utf8
}

/// Modified UTF-8 as a string, with U+FFFD for a lone surrogate.
pub fn to_string_lossy(utf8: &[u8]) -> String {
    char::decode_utf16(utf16_units(utf8)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

pub fn is_modified_utf8(mut utf8: &[u8]) -> bool {
    while let Some((_, length)) = first_unit(utf8) {
        utf8 = &utf8[length..];
    }
    utf8.is_empty()
}

/// The first unit and its length in bytes.
#[inline]
fn first_unit(utf8: &[u8]) -> Option<(u16, usize)> {
    let tail = |byte: u8| u16::from(byte & 0x3f);
    match *utf8 {
        [a @ 0x01..0x80, ..] => Some((a.into(), 1)),
        [a @ 0xc0..0xe0, b @ 0x80..0xc0, ..] => Some((u16::from(a & 0x1f) << 6 | tail(b), 2)),
        [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => Some((u16::from(a) << 12 | tail(b) << 6 | tail(c), 3)),
        _ => None,
    }
}
