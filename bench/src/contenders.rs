//! Starting the two sides.

use std::{
    arch::x86_64::_rdtsc,
    collections::HashSet,
    env, fs,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::{
    cases::Case,
    kit::{Kit, in_repository, run_tool},
};

const TIME_LIMIT_SECONDS: &str = "180";
/// Under TCG the peer now and then crashes by itself.
const PEER_ATTEMPTS: u32 = 3;
const PEER_MACHINE: &str = "-nodefaults -M microvm -cpu max -display none -serial stdio -no-reboot";
const PEER_MEMORY: &str = "1G";
const PEER_KERNEL_OPTIONS: &str =
    "quiet console=null reboot=t panic=-1 mitigations=off cryptomgr.notests tsc=reliable no_timer_check";
/// The peer's init prints it after a run that has succeeded.
const PEER_SUCCESS: &str = "succeeded\n";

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
    pub output: String,
}

pub struct Contenders {
    hotplate: PathBuf,
    /// A folder for each kit.
    stage: TempDir,
    prepared: HashSet<&'static str>,
    /// Where the peer's kernel and roots are kept, if it runs in QEMU at all.
    peer: Option<PathBuf>,
    accelerator: &'static str,
    tsc_khz: u64,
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
    pub fn new(with_guest: bool, kvm: bool) -> Result<Self> {
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
        let peer = cache.context("there is no home folder to keep the peer in")?.join("hotplate-peer");
        let hotplate = env::var_os("HOTPLATE").map_or(env::current_exe()?.with_file_name("hotplate"), in_repository);
        Ok(Self {
            hotplate,
            stage: TempDir::new()?,
            prepared: HashSet::new(),
            peer: with_guest.then_some(peer),
            accelerator: if kvm { "kvm" } else { "tcg" },
            tsc_khz: measure_tsc_khz(),
        })
    }

    fn folder(&self, kit: &Kit) -> PathBuf {
        self.stage.path().join(kit.name)
    }

    pub fn prepare(&mut self, kit: &'static Kit) -> Result<()> {
        if self.prepared.insert(kit.name) {
            kit.lay_out(&self.folder(kit))?;
            if let Some(peer) = &self.peer {
                run_tool(
                    Command::new(in_repository("bench/build-peer")).arg(peer).arg(kit.modules).arg(self.folder(kit)),
                )?;
            }
        }
        Ok(())
    }

    fn with_time_limit(&self, kit: &Kit) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--foreground", "--kill-after=5", TIME_LIMIT_SECONDS]);
        command.stdin(Stdio::null()).current_dir(self.folder(kit));
        command
    }

    /// Hotplate in QEMU, in the folder of a prepared kit.
    pub fn hotplate(&self, kit: &Kit) -> Command {
        let mut command = self.with_time_limit(kit);
        command.arg(&self.hotplate).args(["--accel", self.accelerator]);
        command
    }

    fn command(&self, side: Side, venue: Venue, case: &Case, memory: Option<&str>) -> Command {
        let (folder, class_path) = (self.folder(case.kit), case.kit.class_path());
        let (mut command, cpus) = (self.with_time_limit(case.kit), case.cpus.to_string());
        match (side, venue) {
            (Side::Hotplate, Venue::Qemu) => {
                command = self.hotplate(case.kit);
                command.args(["--smp", &cpus]).args(memory.iter().flat_map(|size| ["--mem", size]))
            }
            (Side::Hotplate, Venue::Host) => command.arg(&self.hotplate).arg("--hosted"),
            (Side::Peer, Venue::Host) => command.args(["java", "-XX:+UseSerialGC"]),
            (Side::Peer, Venue::Qemu) => {
                let (khz, arguments) = (self.tsc_khz, case.arguments.join(" "));
                let line = format!("{PEER_KERNEL_OPTIONS} tsc_early_khz={khz} -- -cp {class_path} {arguments}");
                command.arg("qemu-system-x86_64").args(PEER_MACHINE.split(' ')).args(["-accel", self.accelerator]);
                command.args(["-smp", &cpus, "-m", memory.unwrap_or(PEER_MEMORY), "-append", &line]);
                command.arg("-kernel").args(self.peer.iter().map(|peer| peer.join("vmlinux")));
                command.arg("-initrd").arg(folder.with_extension("initramfs"));
                return command;
            }
        };
        command.arg("-cp").arg(class_path).args(&case.arguments);
        command
    }

    /// Runs a case, which must succeed. `memory` is the machine's, if not the default.
    pub fn run(&self, side: Side, venue: Venue, case: &Case, memory: Option<&str>) -> Result<Run> {
        let is_guest_peer = (side, venue) == (Side::Peer, Venue::Qemu);
        let mut attempts = if is_guest_peer && memory.is_none() { PEER_ATTEMPTS } else { 1 };
        let mut command = self.command(side, venue, case, memory);
        loop {
            let written = self.folder(case.kit).join("out");
            fs::remove_dir_all(&written).and_then(|()| fs::create_dir(&written))?;
            let start = Instant::now();
            let output = command.output()?;
            let elapsed = start.elapsed();
            let text = String::from_utf8_lossy(&output.stdout).replace("\r\n", "\n");
            if let Some(printed) = text.strip_suffix(if is_guest_peer { PEER_SUCCESS } else { "" })
                && output.status.success()
            {
                return Ok(Run { elapsed, output: printed.into() });
            }
            attempts -= 1;
            if attempts == 0 {
                bail!("{command:?} gave {}:\n{text}{}", output.status, String::from_utf8_lossy(&output.stderr));
            }
        }
    }
}
