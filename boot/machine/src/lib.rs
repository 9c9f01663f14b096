//! The host's side of the machine: starts QEMU, answers the kernel's calls, and reports how it ended.
#![forbid(unsafe_code)]

use hotplate_protocol::{Host, VmConfig};
use std::{ffi::OsString, fmt, path::PathBuf, sync::Arc, time::Duration};

pub const MAX_CPUS: u32 = 8;

#[derive(Clone, Debug)]
pub struct Machine {
    /// The kernel's ELF file.
    pub kernel: PathBuf,
    pub cpus: u32,
    /// In bytes.
    pub memory: u64,
    pub model: Model,
    pub accel: Accel,
    /// Starts halted and waits for gdb.
    pub gdb: bool,
    pub extra_arguments: Vec<OsString>,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Model {
    #[default]
    Microvm,
    Q35,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Accel {
    #[default]
    Auto,
    Tcg,
    Kvm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Exited(i32),
    TimedOut,
}

/// Why the machine could not run, or died. The launcher prints it and exits with `STATUS_FAILURE`.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl Machine {
    pub fn run(&self, _config: &VmConfig, _host: Arc<dyn Host + Send>) -> Result<Outcome, Error> {
        Err(Error("the kernel cannot boot yet".into()))
    }
}
