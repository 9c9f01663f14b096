//! QEMU as a witness: its interrupt log and its view of the page tables, while compiled Java runs.

use std::{
    env,
    fs::{self, File},
    io::{BufRead, BufReader, Lines, Read, Write},
    ops::Range,
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::{self, Child, ChildStdout, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use hotplate_harness::Log;
use hotplate_platform::layout::{ARMED_PAGE, CODE, CPU_POLLING_PAGE, PAGE, POLLING_PAGE};
use hotplate_protocol::SafepointPoll;
use libtest_mimic::Trial;

use crate::{mechanisms, run::Vm, trial, workspace};

const STOPS: usize = 20;
const CPUS: usize = 2;
const COMPILED_POLL: &str = "[safepoint] thread \"spinner\" * 0x* in Spinner.spin (compiled, loop poll)";

pub fn trials() -> Vec<Trial> {
    let logs = SafepointPoll::ALL.map(|mechanism| {
        trial(format!("qemu::interrupt_log::{}", mechanism.name()), move |folder| interrupt_log(mechanism, folder))
    });
    let tables = trial("qemu::no_frame_is_writable_and_executable".into(), no_frame_is_writable_and_executable);
    logs.into_iter().chain([tables]).collect()
}

/// `fixtures/Spinner.java`, running. Dropping it closes its input, which ends it.
struct Spinner {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
    errors: PathBuf,
}

impl Spinner {
    fn start(mechanism: SafepointPoll, qemu_arguments: &str, folder: &Path) -> Result<Self> {
        let errors = folder.join("stderr");
        let mut command = Vm::TwoCpus.command(folder)?;
        command.args(["--accel", "tcg", "--qemu", qemu_arguments, "-XX:-BackgroundCompilation", "-Xlog:safepoint"]);
        command.args([&mechanisms::option(mechanism), "-cp"]).arg(workspace::classes()?).args(["Spinner", "bystander"]);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&errors)?).spawn()?;
        let output = BufReader::new(process.stdout.take().context("no pipe")?).lines();
        let mut spinner = Self { process, output, errors };
        spinner.expect("spinning")?;
        Ok(spinner)
    }

    fn expect(&mut self, expected: &str) -> Result<()> {
        let line = self.output.next().transpose()?;
        let errors = || fs::read_to_string(&self.errors).unwrap_or_default();
        ensure!(line.as_deref() == Some(expected), "expected `{expected}`, not {line:?}\n{}", errors());
        Ok(())
    }

    fn stop_once(&mut self) -> Result<()> {
        self.process.stdin.as_ref().context("no pipe")?.write_all(b"\n")?;
        self.expect("stopped in spin")
    }

    fn log(&self) -> Result<Log> {
        Ok(Log::separate(&fs::read_to_string(&self.errors)?).0)
    }

    /// Returns the whole log.
    fn finish(mut self) -> Result<Log> {
        let status = self.process.wait()?;
        ensure!(status.success(), "the spinner ended with {status}");
        self.log()
    }
}

fn hexadecimal_after(marker: &str, line: &str) -> Option<usize> {
    let digits = line.split_once(marker)?.1.split(|c: char| !c.is_ascii_hexdigit()).next()?;
    usize::from_str_radix(digits, 16).ok()
}

/// Each stop is one fault on the mechanism's own page, or none at all, and a handshake leaves the bystander alone.
fn interrupt_log(mechanism: SafepointPoll, folder: &Path) -> Result<()> {
    let (page, manner) = match mechanism {
        SafepointPoll::GlobalPage => (Some(POLLING_PAGE), "faulted"),
        SafepointPoll::ThreadPage => (Some(ARMED_PAGE), "faulted"),
        SafepointPoll::CpuPage => (Some(CPU_POLLING_PAGE), "faulted"),
        SafepointPoll::Branch => (None, "branched"),
        SafepointPoll::Interrupt => (None, "was interrupted"),
    };
    let mut spinner = Spinner::start(mechanism, "-d int -D interrupts", folder)?;
    (0..STOPS).try_for_each(|_| spinner.stop_once())?;
    let log = spinner.finish()?;

    // The VM may have stopped the threads for reasons of its own too, but not this often.
    let stops = log.matching(COMPILED_POLL).filter(|line| line.contains(manner)).count();
    ensure!(stops >= STOPS, "the spinner {manner} {stops} times in compiled code, and was stopped {STOPS} times");
    let bystanders = log.matching("[safepoint] thread \"bystander\"").count();
    ensure!(
        (bystanders >= STOPS) == (mechanism == SafepointPoll::GlobalPage),
        "the bystander stopped {bystanders} times"
    );

    let logged = log.matching("[safepoint] thread * faulted at 0x");
    let mut expected: Vec<_> = logged.map(|line| (hexadecimal_after(" at 0x", line), page)).collect();
    let interrupts = fs::read_to_string(folder.join("interrupts"))?;
    let faults = interrupts.lines().filter(|line| line.contains(" v=0e "));
    let mut seen: Vec<_> =
        faults.map(|line| (hexadecimal_after(" pc=", line), hexadecimal_after(" CR2=", line))).collect();
    ensure!(!seen.is_empty(), "QEMU has not even logged the faults that make stacks grow");
    seen.retain(|(_, address)| [POLLING_PAGE, ARMED_PAGE, CPU_POLLING_PAGE].map(Some).contains(address));
    seen.sort();
    expected.sort();
    ensure!(seen == expected, "QEMU saw the faults {seen:x?}, and the log has {expected:x?}");
    Ok(())
}

/// QEMU's human monitor.
struct Monitor(UnixStream);

impl Monitor {
    fn connect(socket: &Path) -> Result<Self> {
        let mut monitor = Self(UnixStream::connect(socket)?);
        monitor.read_to_prompt()?;
        Ok(monitor)
    }

    fn ask(&mut self, command: &str) -> Result<String> {
        writeln!(self.0, "{command}")?;
        self.read_to_prompt()
    }

    fn read_to_prompt(&mut self) -> Result<String> {
        let (mut answer, mut buffer) = (vec![], [0; 1 << 16]);
        while !answer.ends_with(b"(qemu) ") {
            match self.0.read(&mut buffer)? {
                0 => bail!("the monitor closed"),
                length => answer.extend(&buffer[..length]),
            }
        }
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }
}

struct Mapping {
    address: usize,
    frames: Range<usize>,
    writable: bool,
    executable: bool,
}

/// Reads the lines of `info tlb`: `address: frame XGPDACTUW`, where `X` is no-execute and `P` a large page.
fn parse_mappings(listing: &str) -> Vec<Mapping> {
    const GIGABYTE: usize = 1 << 30;
    let entries = listing.lines().filter_map(|line| {
        let [address, frame, flags] = line.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        let number = |digits| usize::from_str_radix(digits, 16).ok();
        Some((number(address.strip_suffix(':')?)?, number(frame)?, flags))
    });
    let entries: Vec<_> = entries.collect();
    let mappings = entries.iter().enumerate().map(|(index, &(address, frame, flags))| {
        // The listing does not tell the two large sizes apart, so a page is as large as it can be.
        let room = entries.get(index + 1).map_or(usize::MAX, |next| next.0 - address);
        let size = match flags.contains('P') {
            false => PAGE,
            true if (address | frame).is_multiple_of(GIGABYTE) && room >= GIGABYTE => GIGABYTE,
            true => 2 << 20,
        };
        Mapping {
            address,
            frames: frame..frame + size,
            writable: flags.contains('W'),
            executable: !flags.contains('X'),
        }
    });
    mappings.collect()
}

fn no_frame_is_writable_and_executable(folder: &Path) -> Result<()> {
    // A socket's path must be short.
    let socket = env::temp_dir().join(format!("hotplate-monitor-{}", process::id()));
    let monitor_option = format!("-monitor unix:{},server=on,wait=off", socket.display());
    let mut spinner = Spinner::start(SafepointPoll::CpuPage, &monitor_option, folder)?;
    spinner.stop_once()?;

    let mut monitor = Monitor::connect(&socket)?;
    fs::remove_file(socket)?;
    monitor.ask("stop")?;
    let mut mappings = vec![];
    for cpu in 0..CPUS {
        monitor.ask(&format!("cpu {cpu}"))?;
        mappings.extend(parse_mappings(&monitor.ask("info tlb")?));
    }
    monitor.ask("cont")?;
    ensure!(spinner.finish()?.matching(COMPILED_POLL).count() > 0, "the spinner was not in compiled code");

    let executable: Vec<_> = mappings.iter().filter(|mapping| mapping.executable).collect();
    let writable: Vec<_> = mappings.iter().filter(|mapping| mapping.writable).collect();
    ensure!(executable.iter().any(|mapping| CODE.contains(&mapping.address)), "no generated code is mapped");
    ensure!(!writable.is_empty(), "nothing is writable");
    for code in executable {
        let alias =
            writable.iter().find(|data| data.frames.start < code.frames.end && code.frames.start < data.frames.end);
        if let Some(alias) = alias {
            bail!("frames {:#x?} execute at {:#x} and are writable at {:#x}", code.frames, code.address, alias.address);
        }
    }
    Ok(())
}
