//! A command's output: lines for a person, or one JSON object a line.
//!
//! No name from a program can start a line or steer the terminal, since either form escapes control characters.

use alloc::{format, string::String};
use core::fmt::{self, Arguments, Display, Write};
use serde::{Serialize, Serializer};

#[derive(Default)]
pub struct Report {
    pub is_json: bool,
    output: String,
}

/// `record!(report, "type" { field: value, ... } => text)` binds each field as a variable. In JSON it adds an object of
/// them; otherwise it evaluates `text`, which is a format string or a block that adds lines itself.
#[macro_export]
macro_rules! record {
    ($report:expr, $type:literal { $($field:ident $(: $value:expr)?),* $(,)? } => $text:block) => {{
        $($(let $field = $value;)?)*
        if $report.is_json {
            $report.begin_object($type);
            $($report.add_field(stringify!($field), &$field);)*
            $report.end_object();
        } else $text
    }};
    ($report:expr, $type:literal { $($fields:tt)* } => $($format:tt)+) => {
        $crate::record!($report, $type { $($fields)* } => { $report.text(format_args!($($format)+)) })
    };
}

impl Report {
    /// A line for a person, which JSON leaves out.
    pub fn text(&mut self, line: Arguments) {
        if !self.is_json {
            self.line(line);
        }
    }

    /// A line in either form.
    pub fn line(&mut self, line: Arguments) {
        push_line(&mut self.output, line);
    }

    pub fn begin_object(&mut self, kind: &str) {
        self.output += "{\"type\":";
        self.add_json(&kind);
    }

    pub fn add_field(&mut self, name: &str, value: &impl Serialize) {
        self.output.extend([",\"", name, "\":"]);
        self.add_json(value);
    }

    fn add_json(&mut self, value: &impl Serialize) {
        self.output += &serde_json::to_string(value).expect("a report holds only what JSON can");
    }

    pub fn end_object(&mut self) {
        self.output += "}\n";
    }

    /// The output since the last call.
    pub fn take(&mut self) -> String {
        core::mem::take(&mut self.output)
    }
}

/// Adds one line, with its control characters spelled out.
pub fn push_line(output: &mut String, line: Arguments) {
    for character in format!("{line}").trim_end_matches(' ').chars() {
        if character.is_control() {
            output.extend(character.escape_default());
        } else {
            output.push(character);
        }
    }
    output.push('\n');
}

/// An address or a register. In JSON it is a string, since many readers round a number above 2^53.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hex(pub u64);

impl Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut digits = String::new();
        write!(digits, "{:#x}", self.0)?;
        f.pad(&digits)
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format!("{self}"))
    }
}

#[test]
fn a_name_stays_on_its_line_in_both_forms() {
    let forms = [false, true].map(|is_json| {
        let mut report = Report { is_json, ..Report::default() };
        let name = "a\nok\x1b\"";
        report.text(format_args!("heading"));
        record!(report, "thread" { pc: Hex(255), name } => "{pc:>6} {name}");
        report.take()
    });
    assert_eq!(forms[0], "heading\n  0xff a\\nok\\u{1b}\"\n");
    assert_eq!(forms[1], concat!(r#"{"type":"thread","pc":"0xff","name":"a\nok\u001b\""}"#, "\n"));
}
