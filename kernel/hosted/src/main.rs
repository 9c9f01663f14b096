//! Runs the VM as a Linux process. The launcher starts it with one argument: a file that holds a `HostedLaunch`.

use hotplate_files::{Files, HostedLaunch};
use hotplate_hosted::Linux;
use hotplate_platform::Platform;
use hotplate_protocol::{STATUS_FAILURE, VmConfig};
use std::{convert::Infallible, error::Error, fs::File, ops::Range};

const BOOT_STACK: usize = 8 << 20;

fn main() {
    let Err(error) = run();
    eprintln!("hotplate: {error}");
    std::process::exit(STATUS_FAILURE);
}

fn run() -> Result<Infallible, Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("this program is started by `hotplate --hosted`")?;
    let launch = std::fs::read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let HostedLaunch { config, view, boot_image, cpus, timeout, log_file, recording } =
        postcard::from_bytes(&launch).map_err(|_| "the launcher and hotplate-hosted come from different builds")?;

    if recording.is_some() {
        // SAFETY: the call only sets a signal. The launcher waits for a recording, and this process ends with it.
        unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM) };
    }
    let files = Files::new(view)?.with_log_file(log_file)?.with_recording(recording)?;
    files.leave_input_to_console(&config.program)?;
    let boot_image = boot_image.map(File::open).transpose()?;
    let linux = Linux::install(files, boot_image, cpus as usize, config.flags.dump_perf_map_at_exit)?;
    if let Some(script) = config.program.script() {
        linux.send_to_terminal(script);
    }
    let config = Box::into_raw(Box::new(config));
    linux.spawn(BOOT_STACK, boot, config as usize).map_err(|_| "cannot start a thread")?;
    linux.supervise(timeout)
}

fn boot(config: usize, _stack: Range<usize>) {
    // SAFETY: `run` leaked this box for this thread alone.
    hotplate_vm::run(*unsafe { Box::from_raw(config as *mut VmConfig) })
}
