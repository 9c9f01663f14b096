//! gdb and `perf` learn the names of generated code; and the example kernel boots.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::{
    run::{Outcome, TIME_LIMIT_SECONDS, Vm},
    trial, workspace,
};

const PROGRAM: &str = "-Xbatch -XX:CompileThreshold=50 Victim calls";
/// The breakpoint waits for a name that no file has yet.
const SCRIPT: &str = "set breakpoint pending on\nhbreak Victim.victim\ncontinue\ninfo symbol $pc\n\
                      info functions SafepointBlob for\ninfo functions interpreter: method entry\n";
const NAMES: [&str; 3] = ["Victim.victim", "SafepointBlob for loops", "interpreter: method entry"];

pub fn trials() -> Vec<Trial> {
    vec![
        trial("debuggers::gdb_in_qemu".into(), gdb_in_qemu),
        trial("debuggers::gdb_hosted".into(), gdb_hosted),
        trial("debuggers::perf_map".into(), perf_map),
        trial("example::poll_kernel".into(), poll_kernel),
    ]
}

fn knows_names(gdb: &Outcome) -> Result<()> {
    ["Victim.victim in section .text", NAMES[1], NAMES[2]].into_iter().try_for_each(|name| gdb.check_mention(0, name))
}

fn gdb_in_qemu(folder: &Path) -> Result<()> {
    fs::write(folder.join("script"), format!("{SCRIPT}detach\n"))?;
    let mut launch = Vm::TwoCpus.fixture(folder, &format!("--gdb {PROGRAM}"))?.stderr(Stdio::piped()).spawn()?;
    let mut errors = BufReader::new(launch.stderr.take().context("the errors are piped")?).lines();
    let line = errors.next().context("it has printed nothing")??;
    let printed = line.split_once("waits for: ").with_context(|| line.clone())?.1;
    let mut gdb = Command::new("sh");
    gdb.current_dir(folder).args(["-c", &format!("timeout {TIME_LIMIT_SECONDS} {printed} -batch -x script")]);
    let outcome = Outcome::of(&mut gdb);
    launch.wait()?;
    knows_names(&outcome?)
}

fn gdb_hosted(folder: &Path) -> Result<()> {
    fs::write(folder.join("script"), format!("set confirm off\nstarti\n{SCRIPT}"))?;
    let script = fs::File::open(folder.join("script"))?;
    knows_names(&Outcome::of(Vm::Hosted.fixture(folder, &format!("--gdb {PROGRAM}"))?.stdin(script))?)
}

fn perf_map(folder: &Path) -> Result<()> {
    // The VM takes the launcher's place, and so has its process ID.
    let mut command = Command::new(workspace::hotplate()?);
    command.args(["--hosted", "-XX:+DumpPerfMapAtExit", &format!("--timeout={TIME_LIMIT_SECONDS}"), "-cp"]);
    let mut vm = command
        .arg(workspace::classes()?)
        .args(PROGRAM.split(' '))
        .current_dir(folder)
        .stdout(Stdio::null())
        .spawn()?;
    ensure!(vm.wait()?.success(), "the program has failed");
    let path = format!("/tmp/perf-{}.map", vm.id());
    let map = fs::read_to_string(&path)?;
    fs::remove_file(path)?;
    let named: Vec<_> = map.lines().filter_map(|line| line.splitn(3, ' ').nth(2)).collect();
    ensure!(NAMES.iter().all(|name| named.contains(name)), "{map}");
    Ok(())
}

fn poll_kernel(folder: &Path) -> Result<()> {
    // A folder of its own, since cargo has locked the other.
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(workspace::source(".."))
        .arg("poll-kernel")
        .env("CARGO_TARGET_DIR", folder.with_file_name("target"));
    let output = cargo.output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let count = text.split_once("page fault on 0x3000000 at the poll in endless loop\nstopped after ");
    let count = count.and_then(|(_, rest)| rest.split(' ').next()?.parse::<u64>().ok());
    ensure!(output.status.success() && count > Some(0), "{text}{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
