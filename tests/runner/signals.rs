//! Signals from the host: shutdown hooks run and the status is java's, and a second signal ends a hook that hangs.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::{run::Vm, trial, workspace};

/// A name, the fixture's argument, each signal with the line that answers it, and the status.
type Case = (&'static str, &'static str, &'static [(&'static str, &'static str)], i32);

const CASES: [Case; 5] = [
    ("interrupt", "ends", &[("INT", "hook")], 130),
    ("terminate", "ends", &[("TERM", "hook")], 143),
    ("hang_up", "ends", &[("HUP", "hook")], 129),
    ("thread_dump", "ends", &[("QUIT", "\tat Hooked.main(Hooked.java:21)"), ("TERM", "hook")], 143),
    ("own_handler", "handles", &[("INT", "SIGINT"), ("INT", "SIGINT"), ("TERM", "hook")], 143),
];
/// `java` would wait for the hook for ever.
const HANGING_HOOK: Case = ("second_signal", "hangs", &[("TERM", "hook"), ("INT", "")], 130);
/// Signals that come closer together than this may count as one.
const APART: Duration = Duration::from_millis(400);

pub fn trials() -> Vec<Trial> {
    let machines = [Vm::Java, Vm::Hosted, Vm::TwoCpus].into_iter();
    let cases = machines
        .flat_map(|vm| CASES.into_iter().chain((vm != Vm::Java).then_some(HANGING_HOOK)).map(move |case| (vm, case)));
    cases
        .map(|(vm, case)| trial(format!("{}::signal::{}", vm.name(), case.0), move |folder| check(vm, case, folder)))
        .collect()
}

fn check(vm: Vm, (_, argument, exchanges, status): Case, folder: &Path) -> Result<()> {
    let mut command = vm.command(folder)?;
    let mut child =
        command.arg("-cp").arg(workspace::classes()?).args(["Hooked", argument]).stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(child.stdout.take().context("no output")?).lines();
    let mut expect = |expected: &str| {
        // A thread dump has many lines besides.
        let is_found = lines.by_ref().map_while(Result::ok).any(|line| line == expected);
        ensure!(is_found || expected.is_empty(), "the output has ended without `{expected}`");
        Ok(())
    };
    expect("ready")?;
    for (index, (signal, answer)) in exchanges.iter().enumerate() {
        if index > 0 {
            thread::sleep(APART);
        }
        // The child is `timeout`, and the VM is its one child.
        let vm = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", child.id()))?;
        workspace::run_tool(Command::new("sh").args(["-c", &format!("kill -s {signal} {vm}")]))?;
        expect(answer)?;
    }
    let ended = child.wait()?;
    ensure!(ended.code() == Some(status), "{ended}, expected {status}");
    Ok(())
}
