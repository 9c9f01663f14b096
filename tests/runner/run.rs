//! Starting either VM, and recording what it does.

use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use hotplate_harness::{Log, Test, Transcript};

use crate::workspace;

pub const TIME_LIMIT_SECONDS: u32 = 120;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vm {
    Java,
    Hosted,
    OneCpu,
    TwoCpus,
}

impl Vm {
    pub fn name(self) -> &'static str {
        match self {
            Self::Java => "java",
            Self::Hosted => "hosted",
            Self::OneCpu => "smp1",
            Self::TwoCpus => "smp2",
        }
    }

    /// What makes the command this VM.
    pub fn options(self) -> &'static [&'static str] {
        match self {
            Self::Java => &hotplate_harness::JAVA_OPTIONS,
            Self::Hosted => &["--hosted"],
            Self::OneCpu => &["--smp", "1"],
            Self::TwoCpus => &["--smp", "2"],
        }
    }

    /// A command that runs in `folder`, in a fixed locale, and is ended if it runs too long.
    pub fn command(self, folder: &Path) -> Result<Command> {
        let mut command = Command::new("timeout");
        command.args(["--foreground", "--kill-after=5", &TIME_LIMIT_SECONDS.to_string()]);
        command.arg(if self == Self::Java { Path::new("java") } else { workspace::hotplate()? }).args(self.options());
        Test::fix_environment(command.current_dir(folder).stdin(Stdio::null()));
        Ok(command)
    }

    /// The same with the fixtures as its class path, and the words of `line`.
    pub fn fixture(self, folder: &Path, line: &str) -> Result<Command> {
        let mut command = self.command(folder)?;
        command.arg("-cp").arg(workspace::classes()?).args(line.split_whitespace());
        Ok(command)
    }
}

/// What a finished command did.
pub struct Outcome {
    pub status: i32,
    /// Without the log lines.
    pub transcript: Transcript,
    pub log: Log,
    command: String,
}

impl Outcome {
    /// Runs `command`, and leaves its standard error, log and all, in its folder.
    pub fn of(command: &mut Command) -> Result<Self> {
        let errors = command.get_current_dir().context("the command has no folder")?.join("stderr");
        let output = command.stderr(File::create(&errors)?).output()?;
        let status = output.status.code().with_context(|| format!("{command:?} ended with {}", output.status))?;
        let (log, errors) = Log::separate(&String::from_utf8_lossy(&fs::read(errors)?));
        let transcript = Transcript { output: output.stdout, errors: errors.into() };
        Ok(Self { status, transcript, log, command: format!("{command:?}").replace('"', "") })
    }

    /// For output that only has to mention something.
    pub fn check_mention(&self, status: i32, text: &str) -> Result<()> {
        let Self { command, transcript, .. } = self;
        let is_right = self.status == status && transcript.to_string().contains(text);
        ensure!(is_right, "{command}\nstatus {}, expected {status} and `{text}`:\n{transcript}", self.status);
        Ok(())
    }

    pub fn check(&self, status: i32, transcript: &Transcript) -> Result<()> {
        ensure!(*transcript != Transcript::default(), "a test must expect some output");
        ensure!(
            self.status == status && self.transcript == *transcript,
            "{}\nstatus {}{}, expected {status}\n{}",
            self.command,
            self.status,
            if self.status == 124 { " (a time-out)" } else { "" },
            transcript.diff(&self.transcript),
        );
        Ok(())
    }
}
