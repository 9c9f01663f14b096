//! Starting either VM, and recording what it does.

use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use similar::TextDiff;

use crate::{log::Log, workspace};

const TIME_LIMIT_SECONDS: u32 = 120;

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

    /// A command that runs in `folder`, in a fixed locale, and is ended if it runs too long.
    pub fn command(self, folder: &Path) -> Result<Command> {
        let mut command = Command::new("timeout");
        command.args(["--foreground", "--kill-after=5", &TIME_LIMIT_SECONDS.to_string()]);
        command.current_dir(folder).env("LC_ALL", "C.UTF-8").stdin(Stdio::null());
        for variable in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            command.env_remove(variable);
        }
        match self {
            // HotSpot would drop the message and the trace of an exception that hot code throws often.
            Self::Java => command.args(["java", "-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow"]),
            Self::Hosted => command.arg(workspace::hotplate()?).arg("--hosted"),
            Self::OneCpu => command.arg(workspace::hotplate()?).args(["--smp", "1"]),
            Self::TwoCpus => command.arg(workspace::hotplate()?).args(["--smp", "2"]),
        };
        Ok(command)
    }
}

/// What a finished command did.
pub struct Outcome {
    pub status: i32,
    /// Standard output, then standard error without the log lines: the form of an `.expected` file.
    pub transcript: String,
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
        let mut transcript = String::from_utf8_lossy(&output.stdout).into_owned();
        if !errors.is_empty() {
            transcript += &format!("\n--- standard error ---\n{errors}");
        }
        Ok(Self { status, transcript, log, command: format!("{command:?}").replace('"', "") })
    }

    pub fn check(&self, status: i32, transcript: &str) -> Result<()> {
        ensure!(!transcript.is_empty(), "a test must expect some output");
        ensure!(
            self.status == status && self.transcript == transcript,
            "{}\nstatus {}{}, expected {status}\n{}",
            self.command,
            self.status,
            if self.status == 124 { " (a time-out)" } else { "" },
            TextDiff::from_lines(transcript, &self.transcript).unified_diff().header("expected", "actual"),
        );
        Ok(())
    }
}
