//! QEMU as a witness: its interrupt log and its view of the page tables, while compiled Java runs.

use std::{
    collections::BTreeSet,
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
use hotplate_platform::layout::{CODE, PAGE, POLLING_PAGE};
use libtest_mimic::Trial;

use crate::{run::Vm, trial, workspace};

const STOPS: usize = 20;
const CPUS: usize = 2;
const COMPILED_POLL: &str = "[safepoint] thread \"spinner\" faulted at 0x* in Spinner.spin (compiled, loop poll)";

pub fn trials() -> Vec<Trial> {
    vec![
        trial("qemu::each_stop_is_one_page_fault".into(), each_stop_is_one_page_fault),
        trial("qemu::no_frame_is_writable_and_executable".into(), no_frame_is_writable_and_executable),
    ]
}

/// `fixtures/Spinner.java`, running. Dropping it closes its input, which ends it.
struct Spinner {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
    errors: PathBuf,
}

impl Spinner {
    fn start(qemu_arguments: &str, folder: &Path) -> Result<Self> {
        let errors = folder.join("stderr");
        let mut command = Vm::TwoCpus.command(folder)?;
        command.args(["--accel", "tcg", "--qemu", qemu_arguments, "-XX:-BackgroundCompilation", "-Xlog:safepoint"]);
        command.args(["-XX:SafepointPoll=global-page", "-cp"]).arg(workspace::classes()?).arg("Spinner");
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

fn each_stop_is_one_page_fault(folder: &Path) -> Result<()> {
    let mut spinner = Spinner::start("-d int -D interrupts", folder)?;
    (0..STOPS).try_for_each(|_| spinner.stop_once())?;
    let log = spinner.finish()?;

    // The VM may have stopped the thread for reasons of its own too, but never twice for one safepoint.
    let stops = log.matching(COMPILED_POLL).count();
    let safepoints = log.matching("[safepoint] ").count() - log.matching("[safepoint] thread \"").count();
    ensure!((STOPS..=safepoints).contains(&stops), "{stops} stops in {safepoints} safepoints, {STOPS} asked for");

    let polls: BTreeSet<_> = log.matching(COMPILED_POLL).filter_map(|line| hexadecimal_after(" at 0x", line)).collect();
    ensure!(polls.iter().all(|poll| CODE.contains(poll)), "the polls {polls:x?} are not all in generated code");
    let interrupts = fs::read_to_string(folder.join("interrupts"))?;
    let faults = interrupts.lines().filter(|line| {
        line.contains(" v=0e ")
            && hexadecimal_after(" CR2=", line) == Some(POLLING_PAGE)
            && hexadecimal_after(" pc=", line).is_some_and(|pc| polls.contains(&pc))
    });
    let faults = faults.count();
    ensure!(faults == stops, "QEMU saw {faults} faults on the polling page for {stops} stops");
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
    let mut spinner = Spinner::start(&format!("-monitor unix:{},server=on,wait=off", socket.display()), folder)?;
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
