//! The host's side of the machine: starts QEMU, answers the kernel's calls, and reports how it ended.
//!
//! QEMU's three standard streams are this crate's: the channel, the UART, and QEMU's own complaints. Unless the console
//! is open, the last two appear only in an [`Error`]. There are no temporary files.
#![forbid(unsafe_code)]

mod clock;
mod mailbox;
mod qemu;
mod serial;
mod server;
mod symbols;

pub use server::Ending;
pub use symbols::Symbols;

use hotplate_protocol::{Host, Program, VmConfig, channel};
use mailbox::Mailbox;
use qemu::Qemu;
use serial::{InOrder, Serial};
use server::Server;
use std::{
    ffi::OsString,
    fmt,
    fs::File,
    io,
    os::{fd::AsRawFd, unix::net::UnixStream},
    path::PathBuf,
    sync::{Arc, mpsc::Receiver},
    time::Duration,
};

pub const MAX_CPUS: u32 = channel::MAX_CPUS as u32;
const LEAST_MEMORY: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub struct Machine {
    /// The kernel's ELF file.
    pub kernel: PathBuf,
    pub cpus: u32,
    /// In bytes.
    pub memory: u64,
    /// A file whose size is a multiple of [`channel::RAMDISK_GRAIN`]. A private copy of it is part of the memory.
    pub ramdisk: Option<PathBuf>,
    pub model: Model,
    pub accel: Accel,
    /// Starts halted, and waits for gdb at this socket. Whoever can reach it has all that the guest has.
    pub gdb: Option<PathBuf>,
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

/// Why the machine could not run, or died; after a crash, the kernel's report.
///
/// The launcher prints it and exits with `STATUS_FAILURE`.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self(format!("cannot run QEMU: {error}"))
    }
}

/// A name for an open file that holds in a program that this one starts, whatever becomes of the file's own name.
pub fn inherit(file: &File) -> io::Result<PathBuf> {
    rustix::io::fcntl_setfd(file, rustix::io::FdFlags::empty())?;
    Ok(format!("/proc/self/fd/{}", file.as_raw_fd()).into())
}

impl Machine {
    /// With one CPU, and nothing added.
    pub fn new(kernel: PathBuf, memory: u64) -> Self {
        let (model, accel, extra_arguments) = Default::default();
        Self { kernel, cpus: 1, memory, ramdisk: None, model, accel, gdb: None, extra_arguments, timeout: None }
    }

    /// Answers the calls that come over a socket, with no QEMU behind it. Each of its threads reports how it has ended.
    pub fn serve(
        &self,
        socket: UnixStream,
        config: &VmConfig,
        host: Arc<dyn Host + Send>,
    ) -> io::Result<Receiver<Ending>> {
        Server::start(socket, None, self, config, host)
    }

    /// The program that [`Self::run`] starts, and its arguments. Descriptor 0 is the channel, and 1 the UART.
    pub fn command_line(&self) -> Result<Vec<OsString>, Error> {
        let command = qemu::command(self, None)?;
        Ok([command.get_program()].into_iter().chain(command.get_args()).map(OsString::from).collect())
    }

    /// Boots the kernel and serves it until it ends. QEMU is gone when this returns, though a thread that is blocked
    /// in `host` stays so.
    pub fn run(&self, config: &VmConfig, host: Arc<dyn Host + Send>) -> Result<Outcome, Error> {
        if !(1..=MAX_CPUS).contains(&self.cpus) {
            return Err(Error(format!("the machine has 1 to {MAX_CPUS} CPUs, not {}", self.cpus)));
        }
        if self.memory < LEAST_MEMORY {
            return Err(Error(format!("the machine needs at least {} MB of memory", LEAST_MEMORY >> 20)));
        }
        let (line, uart) = UnixStream::pair()?;
        let serial = Serial::start(line, &config.program)?;
        let host = match config.program {
            Program::Console(_) => Arc::new(InOrder { serial: serial.clone(), host }),
            _ => host,
        };
        let (ours, theirs) = UnixStream::pair()?;
        // TCG's atomic instructions are atomic to the host only if it runs several CPUs at once, as it does by default.
        let mailbox = (self.cpus > 1 && self.extra_arguments.is_empty()).then(Mailbox::new).transpose()?;
        let command = qemu::command(self, mailbox.as_ref())?;
        let ending = Server::start(ours, mailbox, self, config, host)?;
        let qemu = Qemu::start(command, theirs, uart)?;
        let ending = match self.timeout {
            Some(timeout) => ending.recv_timeout(timeout).ok(),
            None => ending.recv().ok(),
        };
        serial.drain();
        match ending {
            None => Ok(Outcome::TimedOut),
            Some(Ending::Exited(status)) => Ok(Outcome::Exited(status)),
            Some(Ending::Broken(cause)) => Err(Error(format!("the channel to the kernel is broken: {cause}"))),
            Some(Ending::Closed) => Err(qemu.post_mortem(&self.kernel, &serial)?),
        }
    }
}
