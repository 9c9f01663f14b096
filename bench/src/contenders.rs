//! Building and starting the two sides.

use std::{
    arch::x86_64::_rdtsc,
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

const TIME_LIMIT_SECONDS: &str = "90";
/// Under TCG the peer now and then crashes by itself.
const PEER_ATTEMPTS: u32 = 3;
const PEER_MACHINE: &str = "-nodefaults -M microvm -cpu max -smp 2 -m 1G -display none -serial stdio -no-reboot";
const PEER_KERNEL_OPTIONS: &str =
    "quiet console=null reboot=t panic=-1 mitigations=off cryptomgr.notests tsc=reliable no_timer_check";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Peer,
    Hotplate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Venue {
    Qemu,
    Host,
}

pub struct Run {
    pub elapsed: Duration,
    /// The rest of the line that was looked for.
    pub answer: String,
}

pub struct Contenders {
    hotplate: PathBuf,
    classes: PathBuf,
    peer: PathBuf,
    accelerator: &'static str,
    tsc_khz: u64,
}

fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn sources() -> Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(in_repository("bench/programs"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

pub fn benchmark_names() -> Result<Vec<String>> {
    Ok(sources()?.iter().filter_map(|file| Some(file.file_stem()?.to_str()?.to_owned())).collect())
}

fn run_tool(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(status.success(), "{:?} failed", command.get_program());
    Ok(())
}

/// The guest reads the host's counter. Told its rate, Linux spends no time on calibration.
fn measure_tsc_khz() -> u64 {
    // SAFETY: every x86-64 CPU has the instruction.
    let read = || (unsafe { _rdtsc() }, Instant::now());
    let (first, start) = read();
    thread::sleep(Duration::from_millis(100));
    let (last, end) = read();
    (last - first) * 1000 / (end - start).as_micros() as u64
}

impl Contenders {
    pub fn prepare(with_guest: bool, kvm: bool) -> Result<Self> {
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let peer = cache.context("there is no home folder to keep the peer in")?.join("hotplate-peer");
        let build = env::current_exe()?.parent().context("this program is in no folder")?.to_owned();
        let classes = build.join("bench-classes");
        let mut javac = Command::new("javac");
        javac.args(["--release", "17", "-encoding", "UTF-8", "-d"]).arg(&classes).args(sources()?);
        run_tool(javac.args(["bench/Benchmark.java", "examples/Hello.java"].map(in_repository)))?;
        if with_guest {
            run_tool(Command::new(in_repository("bench/build-peer")).arg(&peer).arg(&classes))?;
        }
        let hotplate = env::var_os("HOTPLATE").map_or(build.join("hotplate"), in_repository);
        Ok(Self { hotplate, classes, peer, accelerator: if kvm { "kvm" } else { "tcg" }, tsc_khz: measure_tsc_khz() })
    }

    fn command(&self, side: Side, venue: Venue, arguments: &[&str]) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--foreground", "--kill-after=5", TIME_LIMIT_SECONDS]).stdin(Stdio::null());
        match (side, venue) {
            (Side::Hotplate, Venue::Qemu) => command.arg(&self.hotplate).args(["--accel", self.accelerator]),
            (Side::Hotplate, Venue::Host) => command.arg(&self.hotplate).arg("--hosted"),
            (Side::Peer, Venue::Host) => command.args(["java", "-XX:+UseSerialGC"]),
            (Side::Peer, Venue::Qemu) => {
                let line = format!("{PEER_KERNEL_OPTIONS} tsc_early_khz={} -- {}", self.tsc_khz, arguments.join(" "));
                command.arg("qemu-system-x86_64").args(PEER_MACHINE.split(' ')).args(["-accel", self.accelerator]);
                command.current_dir(&self.peer).args(["-kernel", "vmlinux", "-initrd", "initramfs", "-append", &line]);
                return command;
            }
        };
        command.arg("-cp").arg(&self.classes).args(arguments);
        command
    }

    /// Runs a main class, which must succeed and print a line that begins with `prefix`.
    pub fn run(&self, side: Side, venue: Venue, arguments: &[&str], prefix: &str) -> Result<Run> {
        let mut attempts = if (side, venue) == (Side::Peer, Venue::Qemu) { PEER_ATTEMPTS } else { 1 };
        let mut command = self.command(side, venue, arguments);
        loop {
            let start = Instant::now();
            let output = command.output()?;
            let elapsed = start.elapsed();
            let text = String::from_utf8_lossy(&output.stdout);
            if let Some(answer) = text.lines().find_map(|line| line.strip_prefix(prefix))
                && output.status.success()
            {
                return Ok(Run { elapsed, answer: answer.trim().to_owned() });
            }
            attempts -= 1;
            if attempts == 0 {
                bail!("{command:?} gave {}:\n{text}{}", output.status, String::from_utf8_lossy(&output.stderr));
            }
        }
    }
}
