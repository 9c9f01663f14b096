//! The five safepoint mechanisms, and the time-out. `qemu.rs` has what QEMU sees of them.

use std::path::Path;

use anyhow::{Result, ensure};
use hotplate_harness::Expectation;
use hotplate_protocol::SafepointPoll;
use libtest_mimic::Trial;

use crate::{
    programs::passes,
    run::{Outcome, Vm},
    trial, workspace,
};

/// Between them: both kinds of poll, moved references, and frames that are deoptimized while they are stopped.
const DENSE_PROGRAMS: [&str; 2] = ["programs/Safepoints.java", "programs/Invalidation.java"];
/// Each with whether the default suite uses it.
pub const MACHINES: [(&str, &str, bool); 4] =
    [("hosted", "--hosted", true), ("smp1", "--smp=1", false), ("smp2", "--smp=2", true), ("smp4", "--smp=4", false)];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![trial("mechanisms::hosted_refuses_cpu_page".into(), hosted_refuses_cpu_page)];
    for (machine, option, is_default) in MACHINES {
        for mechanism in SafepointPoll::ALL.into_iter().filter(|poll| machine != "hosted" || poll.works_hosted()) {
            let test = |group: &str, paths: &'static [&str]| {
                trial(format!("{group}::{machine}::{}", mechanism.name()), move |_| {
                    passes(&[option, &self::option(mechanism)], paths)
                })
            };
            trials.extend(is_default.then(|| test("mechanisms", &DENSE_PROGRAMS)));
            trials.push(test("matrix", &["programs"]).with_ignored_flag(true));
        }
    }
    trials.extend([Vm::Hosted, Vm::TwoCpus].map(|vm| {
        trial(format!("mechanisms::{}::late_thread_is_named", vm.name()), move |folder| {
            late_thread_is_named(vm, folder)
        })
    }));
    trials
}

pub fn option(mechanism: SafepointPoll) -> String {
    format!("-XX:SafepointPoll={}", mechanism.name())
}

fn hosted_refuses_cpu_page(folder: &Path) -> Result<()> {
    let outcome = Outcome::of(Vm::Hosted.command(folder)?.args([&option(SafepointPoll::CpuPage), "Main"]))?;
    let is_named = outcome.transcript.to_string().contains("cpu-page cannot work with --hosted");
    ensure!(outcome.status == 125 && is_named, "status {}:\n{}", outcome.status, outcome.transcript);
    Ok(())
}

fn late_thread_is_named(vm: Vm, folder: &Path) -> Result<()> {
    let check = |options: &[&str], expectations: &[Expectation]| {
        let outcome =
            Outcome::of(vm.command(folder)?.args(options).arg("-cp").arg(workspace::classes()?).arg("Latecomer"))?;
        ensure!(outcome.status == 0, "status {}:\n{}", outcome.status, outcome.transcript);
        Expectation::check_all(expectations, &outcome.log)
    };
    // The warnings need no -Xlog.
    let warnings = [
        "[safepoint] time-out in dump threads: thread \"copier\" has not stopped within 0 ms",
        "[safepoint] time-out in dump threads: thread \"copier\" arrived last, after * ms, at Latecomer.copy@",
    ];
    check(&["-XX:+SafepointTimeout", "-XX:SafepointTimeoutDelay=0"], &warnings.map(Expectation::some))?;
    let in_time = [
        Expectation::some("[safepoint] dump threads*; the last was \"copier\" at Latecomer.copy@"),
        Expectation::at_most(0, "[safepoint] time-out"),
    ];
    check(&["-XX:+SafepointTimeout", "-XX:SafepointTimeoutDelay=100000", "-Xlog:safepoint"], &in_time)
}
