//! The console, driven as its users drive it: by scripts, through a pipe, and at a terminal.

mod input;
mod reports;
mod session;
mod terminal;
mod tour;

use std::path::Path;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::{
    run::{Outcome, Vm},
    trial, workspace,
};

type Check = fn(Vm, &Path) -> Result<()>;

/// Each with how it stops a thread, and whether Linux allows it.
const MECHANISMS: [(&str, &str, bool); 5] = [
    ("global-page", "page fault", true),
    ("thread-page", "page fault", true),
    ("cpu-page", "page fault", false),
    ("branch", "branch", true),
    ("interrupt", "interrupt", true),
];

pub fn trials() -> Vec<Trial> {
    let (all, both) = (&[Vm::Hosted, Vm::OneCpu, Vm::TwoCpus][..], &[Vm::Hosted, Vm::TwoCpus][..]);
    let checks: [(&str, &[Vm], Check); _] = [
        ("scripts", both, scripts),
        ("tour", all, tour::its_commands_run),
        ("terminal_session", both, terminal::session),
        ("terminal_is_restored", both, terminal::is_restored),
        ("mistakes", both, input::mistakes),
        ("script_files", both, input::script_files),
        ("refused_redefinitions", both, input::refused_redefinitions),
        ("dry_run", &[Vm::TwoCpus], input::dry_run),
        ("memory_reports", both, reports::memory),
        ("unloading", both, reports::unloading),
    ];
    let mut trials = Vec::new();
    for (name, machines, check) in checks {
        let on = |&vm: &Vm| trial(format!("{}::console::{name}", vm.name()), move |folder| check(vm, folder));
        trials.extend(machines.iter().map(on));
    }
    for (mechanism, how, works_hosted) in MECHANISMS {
        for &vm in both.iter().filter(|&&vm| works_hosted || vm != Vm::Hosted) {
            let name = format!("{}::console::stop::{mechanism}", vm.name());
            trials.push(trial(name, move |folder| reports::stop(vm, mechanism, how, folder)));
        }
    }
    trials
}

fn scripts(vm: Vm, folder: &Path) -> Result<()> {
    let outcome = Outcome::of(vm.command(folder)?.arg("--test").arg(workspace::source("console")))?;
    ensure!(outcome.status == 0 && outcome.transcript.output.ends_with(b" 0 failed\n"), "{}", outcome.transcript);
    Ok(())
}

/// The class path of the program in the tour.
fn tour_program() -> std::path::PathBuf {
    workspace::source("../examples/Tour.java")
}
