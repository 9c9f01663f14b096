//! The syntax of `@file`, as `java` has it.
//!
//! White space separates arguments, and `#` starts a comment. Quotes last to the end of the line at most. Only inside
//! them does a backslash escape, and there it also joins a line to the next.

use std::{ffi::OsString, os::unix::ffi::OsStringExt};

pub fn split(text: &[u8]) -> Vec<OsString> {
    let mut arguments = Vec::new();
    let mut argument: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        let literal = match (quote, byte) {
            (_, b'\n' | b'\r') | (None, b' ' | b'\t' | b'\x0c') => {
                quote = None;
                arguments.extend(argument.take());
                continue;
            }
            (None, b'#') => {
                while bytes.next_if(|byte| !matches!(byte, b'\n' | b'\r')).is_some() {}
                continue;
            }
            (None, b'"' | b'\'') => {
                quote = Some(byte);
                None
            }
            (Some(opening), _) if byte == opening => {
                quote = None;
                None
            }
            (Some(_), b'\\') => match bytes.next() {
                Some(b'\n' | b'\r') => {
                    while bytes.next_if(u8::is_ascii_whitespace).is_some() {}
                    None
                }
                Some(b'n') => Some(b'\n'),
                Some(b'r') => Some(b'\r'),
                Some(b't') => Some(b'\t'),
                Some(b'f') => Some(b'\x0c'),
                other => other,
            },
            _ => Some(byte),
        };
        argument.get_or_insert_default().extend(literal);
    }
    arguments.into_iter().chain(argument).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_comments_and_escapes() {
        let text = b"-cp a\\b # comment\n-Dx=\"1 #'2\"z '' \"tab\\t\\\\\" \"one \\\n    two\" 'open\nlast";
        assert_eq!(super::split(text), ["-cp", "a\\b", "-Dx=1 #'2z", "", "tab\t\\", "one two", "open", "last"]);
    }
}
