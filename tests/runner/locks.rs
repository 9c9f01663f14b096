//! File locks between the guest and a process on the host.

use std::{io::Read, path::Path, process::Stdio};

use anyhow::{Context, Result};
use hotplate_harness::Transcript;
use libtest_mimic::Trial;

use crate::{
    run::{Outcome, Vm},
    trial, workspace,
};

const EXPECTED: &str = "tried null\njava.nio.channels.FileLockInterruptionException\nlocked true\n";

pub fn trials() -> Vec<Trial> {
    let machines = [Vm::Java, Vm::Hosted, Vm::TwoCpus];
    machines.map(|vm| trial(format!("{}::file_lock", vm.name()), move |folder| check(vm, folder))).into()
}

fn check(vm: Vm, folder: &Path) -> Result<()> {
    let locker = |vm: Vm, role: &str| {
        let mut command = vm.command(folder)?;
        command.arg("-cp").arg(workspace::classes()?).args(["Locker", role]);
        anyhow::Ok(command)
    };
    let mut holder = locker(Vm::Java, "hold")?.stdout(Stdio::piped()).spawn()?;
    holder.stdout.as_mut().context("no output")?.read_exact(&mut [0])?;
    let outcome = Outcome::of(&mut locker(vm, "wait")?)?;
    std::fs::write(folder.join("waiting"), "")?;
    holder.wait()?;
    outcome.check(0, &Transcript { output: EXPECTED.into(), errors: vec![] })
}
