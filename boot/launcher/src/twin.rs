//! Starts the Linux twin.

use crate::{host, kernels};
use anyhow::{Context, Result};
use hotplate_files::HostedLaunch;
use hotplate_machine::inherit;
use nix::{
    sys::{
        memfd::{MFdFlags, memfd_create},
        signal::{Signal, kill},
    },
    unistd::Pid,
};
use signal_hook::{consts::SIGCHLD, iterator::Signals};
use std::{fs::File, io::Write, process::Command};

/// Faults are how generated code polls and checks, so gdb is to stop only at one that the VM does not expect.
const GDB_COMMANDS: [&str; 2] = ["handle SIGSEGV SIGFPE nostop noprint pass", "break hotplate_crash"];

/// The twin reads its launch from the file, which has to stay open until it has started.
pub fn command(launch: &HostedLaunch, under_gdb: bool) -> Result<(Command, File)> {
    let mut inherited = File::from(memfd_create("launch", MFdFlags::empty())?);
    inherited.write_all(&postcard::to_vec(launch)?)?;
    let twin = kernels::hosted()?;
    let mut command = Command::new(if under_gdb { "gdb".as_ref() } else { twin.as_os_str() });
    if under_gdb {
        command.arg("--quiet").args(GDB_COMMANDS.iter().flat_map(|line| ["-ex", line])).arg("--args").arg(&twin);
    }
    command.arg(inherit(&inherited)?);
    Ok((command, inherited))
}

/// Passes on the signals that the VM handles, and returns its status.
pub fn run_as_child(mut twin: Command) -> Result<i32> {
    let mut signals = Signals::new(host::forwarded_signals().chain([SIGCHLD]))?;
    let mut child = twin.spawn().with_context(|| format!("cannot run {}", twin.get_program().display()))?;
    loop {
        if let Some(status) = child.try_wait()? {
            return status.code().with_context(|| format!("the VM has ended ({status})"));
        }
        for signal in signals.wait().filter(|&signal| signal != SIGCHLD) {
            kill(Pid::from_raw(child.id() as i32), Signal::try_from(signal)?)?;
        }
    }
}
