//! Text as editors save it, and text that is safe to show.

use std::borrow::Cow;

/// The most lines of one stream or diff that a report shows, and the most characters of a line.
const MAX_LINES: usize = 160;
const MAX_WIDTH: usize = 500;

/// Drops a byte-order mark. One that says UTF-16 makes the rest UTF-8.
pub fn without_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    let from_utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units).into_bytes().into()
    };
    match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => rest.into(),
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        _ => bytes.into(),
    }
}

pub fn with_unix_line_ends(bytes: &[u8]) -> Vec<u8> {
    let kept = (0..bytes.len()).filter(|&index| !bytes[index..].starts_with(b"\r\n"));
    kept.map(|index| bytes[index]).collect()
}

/// Spells out the bytes that are not UTF-8, so that a diff tells them apart.
pub fn from_bytes(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

/// Spells out whatever could end the line, move a terminal's cursor, hide from the eye, or be illegal in XML.
pub fn one_line(text: &str) -> String {
    let mut line = String::new();
    for character in text.chars() {
        let is_invisible = matches!(character, '\u{2028}'..='\u{202e}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
        if is_invisible || character.is_control() && character != '\t' {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// [`one_line`], cut to a width that can be read.
pub fn short_line(text: &str) -> String {
    match text.char_indices().nth(MAX_WIDTH) {
        Some((end, _)) => format!("{} ({} more bytes)", one_line(&text[..end]), text.len() - end),
        None => one_line(text),
    }
}

/// The first and last lines, each behind a margin, so that none can pass for a line of the harness.
pub fn quote(text: &str) -> String {
    let count = text.split_terminator('\n').count();
    let left_out = MAX_LINES / 2..count.saturating_sub(MAX_LINES / 2);
    let lines = text.split_terminator('\n').enumerate().filter_map(|(index, line)| match left_out.contains(&index) {
        false => Some(format!("  | {}\n", short_line(line))),
        true => (index == left_out.start).then(|| format!("  ({} more lines)\n", left_out.len())),
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_cannot_leave_its_margin() {
        assert_eq!(quote("a\r1 passed\n\x1b[1Aé\u{2028}\n"), "  | a\\r1 passed\n  | \\u{1b}[1Aé\\u{2028}\n");
        assert_eq!(from_bytes(b"\xff\xc3\xa9"), "\\xffé");
    }

    #[test]
    fn long_text_keeps_both_ends() {
        let quoted = quote(&(1..=1000).map(|number| format!("{number}\n")).collect::<String>());
        assert!(quoted.starts_with("  | 1\n") && quoted.ends_with("  | 1000\n"));
        assert!(quoted.contains("  | 80\n  (840 more lines)\n  | 921\n"));
        assert!(quote(&"é".repeat(600)).ends_with("é (200 more bytes)\n"));
    }
}
