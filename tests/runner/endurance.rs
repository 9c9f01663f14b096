//! What shows only after a thousand boots, or half an hour.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::{
    run::{Outcome, Vm},
    trial, workspace,
};

const BOOTS: usize = 1000;
const MINUTES: usize = 30;
/// How much more memory the last third of the run may take than the second, after the first has warmed it up.
const SLACK_KB: u64 = 2048;

pub fn trials() -> Vec<Trial> {
    [trial("long::boots".into(), boots), trial("long::soak".into(), soak)].map(|it| it.with_ignored_flag(true)).into()
}

fn boots(folder: &Path) -> Result<()> {
    let machines = ["--smp=2", "--smp=1", "--smp=4", "--smp=2", "--machine=q35"];
    (0..BOOTS).zip(machines.iter().cycle()).try_for_each(|(boot, machine)| {
        let outcome = Outcome::of(&mut Vm::TwoCpus.fixture(folder, &format!("{machine} Answer"))?)?;
        outcome.check_mention(0, "42").with_context(|| format!("boot {boot}"))
    })
}

fn soak(folder: &Path) -> Result<()> {
    let mut command = Command::new(workspace::hotplate()?);
    command.args(["--smp=4", "-Xmx64m", &format!("--timeout={}", 2 * 60 * MINUTES), "-cp"]).arg(workspace::classes()?);
    let outcome = Outcome::of(command.current_dir(folder).args(["Soak", &(60 * MINUTES).to_string()]))?;
    fs::write(folder.join("stdout"), &outcome.transcript.output)?;
    outcome.check_mention(0, "done")?;
    let text = outcome.transcript.to_string();
    let samples: Vec<u64> = text.lines().filter_map(|line| line.split_once(" KB")?.0.parse().ok()).collect();
    let peaks: Vec<_> = samples.chunks(samples.len().div_ceil(3)).filter_map(|third| third.iter().max()).collect();
    ensure!(samples.len() >= MINUTES && *peaks[2] <= peaks[1] + SLACK_KB, "memory has grown:\n{text}");
    Ok(())
}
