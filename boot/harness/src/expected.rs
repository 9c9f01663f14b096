//! What a program prints, and the `.expected` file that holds it: standard output, then optionally a separator and
//! standard error.

use crate::text;
use similar::TextDiff;
use std::{fmt, time::Duration};

const SEPARATOR: &[u8] = b"\n--- standard error ---\n";
/// After this long a diff settles for being longer than it need be.
const DIFF_EFFORT: Duration = Duration::from_secs(2);

#[derive(Default, PartialEq, Eq)]
pub struct Transcript {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

impl Transcript {
    /// The contents of an `.expected` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        if self.errors.is_empty() { self.output.clone() } else { [&self.output, SEPARATOR, &self.errors].concat() }
    }

    /// A unified diff for each stream in which `actual` differs. It is empty only if they are the same.
    pub fn diff(&self, actual: &Self) -> String {
        diff("standard output", &self.output, &actual.output) + &diff("standard error", &self.errors, &actual.errors)
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&text::from_bytes(&self.to_bytes()))
    }
}

fn diff(stream: &str, expected: &[u8], actual: &[u8]) -> String {
    if expected == actual {
        return String::new();
    }
    // `similar` would end a line at a lone carriage return.
    let [expected, actual] = [expected, actual].map(|bytes| text::from_bytes(bytes).replace('\r', "\\r"));
    let changes = TextDiff::configure().timeout(DIFF_EFFORT).diff_lines(&expected, &actual);
    format!("--- expected {stream}\n+++ actual {stream}\n{}", changes.unified_diff())
}

/// The contents of an `.expected` file.
pub struct Expected(pub Vec<u8>);

impl Expected {
    /// Returns a diff, unless the program printed the file as it is, or as it was before an editor or a checkout gave
    /// it a byte-order mark or CRLF. If the file has no standard error, any will do unless `is_strict`.
    pub fn mismatch(&self, actual: &Transcript, is_strict: bool) -> Option<String> {
        let unmarked = text::without_byte_order_mark(&self.0);
        let readings = [&self.0[..], &unmarked, &text::with_unix_line_ends(&unmarked)].map(|bytes| {
            let (output, errors) = match bytes.windows(SEPARATOR.len()).position(|window| window == SEPARATOR) {
                Some(start) => (&bytes[..start], &bytes[start + SEPARATOR.len()..]),
                None if is_strict => (bytes, &[][..]),
                None => (bytes, &actual.errors[..]),
            };
            Transcript { output: output.into(), errors: errors.into() }
        });
        let [.., plainest] = &readings;
        (!readings.contains(actual)).then(|| plainest.diff(actual))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mismatch(file: &[u8], output: &[u8], errors: &str, is_strict: bool) -> Option<String> {
        Expected(file.into()).mismatch(&Transcript { output: output.into(), errors: errors.into() }, is_strict)
    }

    #[test]
    fn the_file_may_have_crlf_and_a_byte_order_mark() {
        for file in [&b"a\n"[..], b"a\r\n", b"\xef\xbb\xbfa\r\n", b"\xff\xfea\0\r\0\n\0", b"\xfe\xff\0a\0\n"] {
            assert_eq!(mismatch(file, b"a\n", "", true), None);
        }
        assert_eq!(mismatch(b"\xef\xbb\xbfa\r\n", b"a\r\n", "", true), None);
        assert_eq!(mismatch(b"\xff\xfe\x01", b"\xff\xfe\x01", "", true), None);
        assert_eq!(mismatch(b"a\r\n\r\n--- standard error ---\r\nb\r\n", b"a\n", "b\n", true), None);
    }

    #[test]
    fn the_output_must_be_exact() {
        for (output, line) in [(&b"a\r\n"[..], "+a\\r\n"), (b"a", "No newline"), (b"a\xff\n", "+a\\xff"), (b"", "-a")] {
            assert!(mismatch(b"a\n", output, "", false).unwrap().contains(line), "{line}");
        }
    }

    #[test]
    fn standard_error_counts_if_the_file_has_it_or_the_test_is_strict() {
        assert_eq!(mismatch(b"a\n", b"a\n", "noise\n", false), None);
        assert!(mismatch(b"a\n", b"a\n", "noise\n", true).unwrap().contains("+noise"));
        let both = b"a\n\n--- standard error ---\nb\n";
        assert!(mismatch(both, b"a\n", "c\n", false).unwrap().contains("-b\n+c"));
        assert!(mismatch(both, both, "", false).is_some(), "one stream has passed for both");
    }
}
