//! What the harness prints: a line as each test ends, then each failure in full, then the count.
//!
//! Every line begins with text of the harness's own, and nothing from a test can end a line.

use crate::{
    text,
    verdict::{Failure, Verdict},
};
use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::Duration,
};

const GREEN: u8 = 32;
const RED: u8 = 31;

pub struct Finished {
    pub path: PathBuf,
    pub time: Duration,
    pub verdict: Verdict,
}

impl Finished {
    pub fn name(&self) -> String {
        text::one_line(&self.path.to_string_lossy())
    }
}

pub struct Report {
    total: usize,
    /// In the order of their paths.
    pub finished: Vec<Finished>,
    repeat_command: Vec<OsString>,
    has_color: bool,
}

impl Report {
    pub fn new(total: usize, repeat_command: Vec<OsString>) -> Self {
        let has_color = io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { total, finished: Vec::new(), repeat_command, has_color }
    }

    pub fn add(&mut self, mut test: Finished) -> io::Result<()> {
        let (word, cause) = match &mut test.verdict {
            Ok(()) => (self.paint(GREEN, "PASS"), String::new()),
            Err(failure) => {
                // Only what will be shown is kept, since a stream may be long.
                failure.evidence.iter_mut().for_each(|(_, evidence)| *evidence = text::quote(evidence));
                failure.cause = text::short_line(&failure.cause);
                (self.paint(RED, "FAIL"), format!(": {}", failure.cause))
            }
        };
        let (number, total, width) = (self.finished.len() + 1, self.total, self.total.to_string().len());
        let seconds = test.time.as_secs_f64();
        writeln!(io::stdout(), "[{number:width$}/{total}] {word} {} ({seconds:.1}s){cause}", test.name())?;
        self.finished.insert(self.finished.partition_point(|earlier| earlier.path <= test.path), test);
        Ok(())
    }

    pub fn unfinished(&self) -> usize {
        self.total - self.finished.len()
    }

    pub fn failures(&self) -> impl Iterator<Item = (&Finished, &Failure)> {
        self.finished.iter().filter_map(|test| Some((test, test.verdict.as_ref().err()?)))
    }

    /// The evidence, and the command that repeats the test.
    pub fn details(&self, test: &Finished, failure: &Failure) -> String {
        let evidence = failure.evidence.iter().filter(|(_, quoted)| !quoted.is_empty());
        let evidence: String = evidence.map(|(title, quoted)| format!("  {title}:\n{quoted}")).collect();
        let words = self.repeat_command.iter().map(OsString::as_os_str).chain([test.path.as_os_str()]);
        let words: Vec<_> = words.map(|word| text::one_line(&word.to_string_lossy())).collect();
        let command = shlex::try_join(words.iter().map(String::as_str)).expect("a NUL has been spelled out");
        format!("{evidence}  repeat with: {command}\n")
    }

    pub fn close(&self) -> io::Result<()> {
        let mut out = io::stdout().lock();
        for (test, failure) in self.failures() {
            let word = self.paint(RED, "FAIL");
            write!(out, "\n{word} {}: {}\n{}", test.name(), failure.cause, self.details(test, failure))?;
        }
        let failed = self.failures().count();
        let gap = if failed > 0 { "\n" } else { "" };
        writeln!(out, "{gap}{} passed, {failed} failed", self.finished.len() - failed)
    }

    fn paint(&self, color: u8, word: &str) -> String {
        if self.has_color { format!("\x1b[{color}m{word}\x1b[0m") } else { word.into() }
    }
}
