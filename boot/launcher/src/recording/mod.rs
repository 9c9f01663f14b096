//! Keeps what the VM records, and makes the files that the options ask for once it has ended.
//!
//! The events go to a file of the launcher's, which the program cannot see. So the reports come out however the VM
//! ends. Every output is opened beforehand, so that a wrong path is noticed before the program runs.

mod profile;
pub mod trace;

use anyhow::{Context, Result};
use hotplate_protocol::events::{Event, Subjects};
use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    os::fd::AsRawFd,
    path::{Path, PathBuf},
};

/// The files that the options name.
#[derive(Clone, Default)]
pub struct Outputs {
    pub profile: Option<PathBuf>,
    pub trace: Option<PathBuf>,
}

impl Outputs {
    pub fn subjects(&self) -> Subjects {
        Subjects { samples: self.profile.is_some(), timeline: self.trace.is_some() }
    }
}

pub struct Recording {
    outputs: Outputs,
    events: File,
    /// The ELF file of the VM that runs.
    program: PathBuf,
}

impl Recording {
    pub fn prepare(outputs: Outputs, program: &Path) -> Result<Option<Self>> {
        if !outputs.subjects().any() {
            return Ok(None);
        }
        for path in outputs.profile.iter().chain(&outputs.trace) {
            write_file(path, |_| Ok(()))?;
        }
        let events = tempfile::tempfile().context("cannot make a temporary file for the recording")?;
        Ok(Some(Self { outputs, events, program: program.into() }))
    }

    /// Where this process, or its child, is to append the events.
    pub fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", std::process::id(), self.events.as_raw_fd()).into()
    }

    pub fn write_reports(&self) -> Result<()> {
        let bytes = fs::read(self.path()).context("cannot read the recording")?;
        if let Some(path) = &self.outputs.trace {
            write_file(path, |out| trace::write(events(&bytes), out))?;
        }
        if let Some(path) = &self.outputs.profile {
            let is_graph = path.extension().is_some_and(|extension| extension == "svg");
            let profile = profile::Profile::gather(events(&bytes), &self.program);
            write_file(path, |out| if is_graph { profile.write_flame_graph(out) } else { profile.write_folded(out) })?;
        }
        Ok(())
    }
}

/// A VM that was stopped may have left the last one incomplete.
fn events(mut bytes: &[u8]) -> impl Iterator<Item = Event> {
    std::iter::from_fn(move || {
        let event;
        (event, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(event)
    })
}

pub fn write_file(path: &Path, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let mut out = BufWriter::new(File::create(path)?);
        contents(&mut out)?;
        Ok(out.flush()?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Writes as `\u{..}` whatever is not plainly visible, and the characters that the format at hand `reserves`.
pub fn printable(name: &str, reserves: &[char]) -> String {
    let is_unfit = |c: char| c.is_control() || c.is_whitespace() && c != ' ' || matches!(c, '\u{fffe}' | '\u{ffff}');
    let escape = |c: char| if is_unfit(c) || reserves.contains(&c) { c.escape_unicode().to_string() } else { c.into() };
    name.chars().map(escape).collect()
}
