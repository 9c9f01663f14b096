//! Where arguments come from: the command line, `@files`, and the two variables that `java` reads.

use super::argument_files;
use anyhow::Result;
use std::{
    collections::VecDeque,
    env,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
};

/// Each with what `java` says of it. The later one counts for more, and the command line for most.
const VARIABLES: [(&str, &str); 2] = [("JAVA_TOOL_OPTIONS", ""), ("JDK_JAVA_OPTIONS", "NOTE: ")];

pub fn with_environment(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.collect();
    let start = usize::from(arguments.first().is_some_and(|first| first == "lab"));
    for (name, note) in VARIABLES.into_iter().rev() {
        if let Some(value) = env::var_os(name) {
            eprintln!("{note}Picked up {name}: {}", value.display());
            arguments.splice(start..start, argument_files::split(value.as_bytes()));
        }
    }
    arguments
}

/// The arguments still to be read, with each `@file` expanded when it is reached.
pub struct Arguments {
    pub from_file: VecDeque<OsString>,
    pub direct: VecDeque<OsString>,
}

impl Arguments {
    pub fn next(&mut self) -> Result<Option<OsString>> {
        loop {
            if let Some(argument) = self.from_file.pop_front() {
                return Ok(Some(argument));
            }
            let Some(argument) = self.direct.pop_front() else { return Ok(None) };
            match argument.as_bytes() {
                [b'@', escaped @ ..] if escaped.starts_with(b"@") => {
                    return Ok(Some(OsStr::from_bytes(escaped).into()));
                }
                [b'@', path @ ..] if !path.is_empty() => {
                    let path = OsStr::from_bytes(path);
                    let missing = |_| crate::JavaError(format!("Error: could not open `{}'", path.display()));
                    self.from_file = argument_files::split(&std::fs::read(path).map_err(missing)?).into();
                }
                _ => return Ok(Some(argument)),
            }
        }
    }
}
