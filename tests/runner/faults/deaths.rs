//! `SIGKILL` for the launcher or for QEMU: what was written stays, and nothing else does.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use hotplate_protocol::STATUS_FAILURE;
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    run::{Outcome, TIME_LIMIT_SECONDS, Vm},
    workspace,
};

fn children(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.collect::<String>().split_whitespace().filter_map(|child| child.parse().ok()).collect()
}

/// An orphan that nobody has waited for counts as gone.
fn is_gone(process: u32) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).map_or(true, |status| status.contains(") Z "))
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) -> Result<()> {
    let start = Instant::now();
    while !holds() {
        ensure!(start.elapsed().as_secs() < TIME_LIMIT_SECONDS.into(), "it never came true that {what}");
        thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}

fn kill(process: u32) -> Result<()> {
    Ok(kill_process(Pid::from_raw(process as i32).context("no process")?, Signal::KILL)?)
}

fn count_files(folder: &Path) -> usize {
    fs::read_dir(folder).map_or(0, Iterator::count)
}

/// A launch under `timeout`, whose one child is the launcher.
struct Launch {
    timeout: Child,
    launcher: u32,
}

impl Launch {
    fn start(command: &mut Command) -> Result<Self> {
        let timeout = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        eventually("the launcher has started", || !children(timeout.id()).is_empty())?;
        Ok(Self { launcher: children(timeout.id())[0], timeout })
    }

    fn until_ready(mut self) -> Result<Self> {
        let output = BufReader::new(self.timeout.stdout.as_mut().context("the output is piped")?);
        ensure!(output.lines().map_while(Result::ok).any(|line| line == "ready"), "it has ended early");
        Ok(self)
    }

    /// Returns the launcher's status, once all that it has started has gone too.
    fn kill(mut self, victim: impl FnOnce(u32, &[u32]) -> Result<u32>) -> Result<Option<i32>> {
        let helpers = children(self.launcher);
        kill(victim(self.launcher, &helpers)?)?;
        let status = self.timeout.wait()?;
        eventually("the launcher's children have gone", || helpers.iter().copied().all(is_gone))?;
        Ok(status.code())
    }
}

fn kill_writer(vm: Vm, folder: &Path, victim: impl FnOnce(u32, &[u32]) -> Result<u32>) -> Result<Option<i32>> {
    let [work, temporary] = ["work", "temporary"].map(|name| folder.join(name));
    [&work, &temporary].into_iter().try_for_each(fs::create_dir)?;
    let launch = Launch::start(vm.fixture(&work, "Pump wait")?.env("TMPDIR", &temporary))?.until_ready()?;
    ensure!(count_files(&temporary) == 1, "the program has no temporary folder");
    let status = launch.kill(victim)?;
    ensure!(count_files(&temporary) == 0, "the temporary folder has stayed");
    ensure!(fs::read(work.join("written"))? == b"plain channel mapped", "bytes were lost");
    Ok(status)
}

pub fn launcher_is_killed(vm: Vm, folder: &Path) -> Result<()> {
    kill_writer(vm, folder, |launcher, _| Ok(launcher)).map(drop)
}

pub fn qemu_is_killed(folder: &Path) -> Result<()> {
    let is_qemu =
        |child: &u32| fs::read_to_string(format!("/proc/{child}/comm")).is_ok_and(|name| name.starts_with("qemu"));
    let status =
        kill_writer(Vm::TwoCpus, folder, |_, helpers| helpers.iter().copied().find(is_qemu).context("no QEMU"))?;
    ensure!(status == Some(STATUS_FAILURE), "the status is {status:?}");
    Ok(())
}

pub fn launcher_is_killed_while_it_fills_the_cache(vm: Vm, folder: &Path) -> Result<()> {
    let command = || {
        let mut command = vm.fixture(folder, "-Xshare:on Answer")?;
        command.env("XDG_CACHE_HOME", folder);
        anyhow::Ok(command)
    };
    let images = folder.join("hotplate/images");
    let launch = Launch::start(&mut command()?)?;
    let is_saving =
        || fs::read_dir(folder.join("hotplate/classes")).is_ok_and(|all| all.flatten().any(|it| it.path().is_file()));
    eventually("the image is being made", || is_saving() && children(launch.launcher).len() > 1)?;
    launch.kill(|launcher, _| Ok(launcher))?;
    Outcome::of(&mut command()?)?.check_mention(0, "42")?;
    eventually("only the image is left", || count_files(&images) == 1)
}

pub fn h2_reopens(vm: Vm, folder: &Path) -> Result<()> {
    let command = |vm: Vm, action: &str| {
        let mut command = vm.command(folder)?;
        command.arg("-cp").arg(format!("{}:/usr/share/java/h2.jar", workspace::classes()?.display()));
        command.args(["Ledger", action]);
        anyhow::Ok(command)
    };
    Launch::start(&mut command(vm, "fill")?)?.until_ready()?.kill(|launcher, _| Ok(launcher))?;
    [vm, Vm::Java]
        .into_iter()
        .try_for_each(|vm| Outcome::of(&mut command(vm, "sum")?)?.check_mention(0, "the sum is 500500"))
}
