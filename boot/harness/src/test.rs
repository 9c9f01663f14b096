//! One test: its files, and how it is started.

use crate::{
    expected::{Expected, Transcript},
    header::Header,
    log::Expectation,
    process::{self, Ending, Interruption},
    text,
};
use anyhow::{Context, Result};
use hotplate_protocol::{ExecutionMode, STATUS_TIMEOUT};
use std::{
    ffi::OsString,
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

/// What `java` needs to run a test. HotSpot would drop the message and the trace of an exception that hot code throws often.
pub const JAVA_OPTIONS: [&str; 4] =
    ["-Xlog:disable", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseSerialGC", "-XX:-OmitStackTraceInFastThrow"];
/// Holds header lines for every test in its folder.
const DEFAULTS: &str = "tests.defaults";
/// The launcher keeps a test's time limit, since it leaves out the making of a boot image. If it has not ended this
/// long after the limit, it is stuck itself.
const START_ALLOWANCE: Duration = Duration::from_secs(90);
/// What would let the user's shell change a test's options.
const UNSET_VARIABLES: [&str; 4] = ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Program,
    Script,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "java" => Some(Self::Program),
            "console" => Some(Self::Script),
            _ => None,
        }
    }

    fn comment_marker(self) -> &'static str {
        match self {
            Self::Program => "//",
            Self::Script => "#",
        }
    }
}

pub struct Test {
    pub path: PathBuf,
    pub kind: Kind,
    pub text: Vec<u8>,
    pub header: Header,
    pub(crate) expected: Option<Expected>,
}

#[derive(Clone, Copy)]
pub enum Vm {
    /// Without a mode under stress, where only the log lines for every mode hold.
    Hotplate(Option<ExecutionMode>),
    /// The JDK's own, whose logs are not checked.
    Java,
}

/// How to start a test.
#[derive(Clone)]
pub struct Launch {
    pub vm: Vm,
    pub program: PathBuf,
    pub options: Vec<OsString>,
    /// The main class and its arguments, or the script.
    pub target: Vec<OsString>,
    pub timeout: Duration,
    /// What may explain a failure, such as a class beside a script that does not compile.
    pub warnings: String,
}

/// What a test did.
pub struct Run {
    pub ending: Ending,
    pub transcript: Transcript,
    pub log: String,
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        result => result.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

impl Test {
    pub fn read(path: &Path, kind: Kind) -> Result<Self> {
        let text = Self::read_text(path)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut header = Header::default();
        if let Some(defaults) = read_if_present(&path.with_file_name(DEFAULTS))? {
            let defaults = text::without_byte_order_mark(&defaults);
            header.read(&String::from_utf8_lossy(&defaults), "", &name).context(DEFAULTS)?;
        }
        header.read(&String::from_utf8_lossy(&text), kind.comment_marker(), &name)?;
        let expected = read_if_present(&path.with_extension("expected"))?.map(Expected);
        Ok(Self { path: path.into(), kind, text, header, expected })
    }

    /// A file's text, without a byte-order mark.
    pub fn read_text(path: &Path) -> Result<Vec<u8>> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(text::without_byte_order_mark(&bytes).into_owned())
    }

    /// Makes a command's output the same for every user.
    pub fn fix_environment(command: &mut Command) {
        command.env("LC_ALL", "C.UTF-8");
        for variable in UNSET_VARIABLES {
            command.env_remove(variable);
        }
    }

    pub(crate) fn expectations(&self, vm: Vm) -> Vec<Expectation> {
        match vm {
            Vm::Hotplate(mode) => self.header.expectations(mode),
            Vm::Java => Vec::new(),
        }
    }

    pub(crate) fn run(&self, launch: &Launch, interruption: &Interruption) -> Result<Run> {
        let scratch = hotplate_files::Scratch::new().context("cannot make a folder")?;
        let (log, directory) = (scratch.path().join("log"), scratch.path().join("work"));
        let mut command = Command::new(&launch.program);
        command.args(&launch.options);
        let mut limit = launch.timeout;
        if let Vm::Hotplate(_) = launch.vm {
            command.args(Expectation::option(&self.expectations(launch.vm))).arg("--log-file").arg(&log);
            command.arg("--timeout").arg(launch.timeout.as_secs_f64().to_string());
            limit = limit.saturating_add(START_ALLOWANCE);
        }
        command.args(&launch.target);
        Self::fix_environment(&mut command);
        if self.header.needs_empty_directory {
            fs::create_dir(&directory)?;
            command.current_dir(directory);
        }
        command.stdin(match File::open(self.path.with_extension("input")) {
            Err(error) if error.kind() == ErrorKind::NotFound => Stdio::null(),
            input => input.context("cannot read its input")?.into(),
        });
        let start = Instant::now();
        let (ending, transcript) = process::run(&mut command, limit, interruption)
            .with_context(|| format!("cannot run {}", launch.program.display()))?;
        let ending = match ending {
            // The clock tells a time-out from a program that exits with the same status.
            Ending::Exited(status) if status.code() == Some(STATUS_TIMEOUT) && start.elapsed() >= launch.timeout => {
                Ending::TimedOut
            }
            other => other,
        };
        Ok(Run { ending, transcript, log: text::from_bytes(&read_if_present(&log)?.unwrap_or_default()) })
    }
}
