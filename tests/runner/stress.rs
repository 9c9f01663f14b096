//! The stress modes: correct programs pass under them, and each catches a planted fault. Also a few generated programs.

use std::path::Path;

use anyhow::{Result, ensure};
use hotplate_generator::Comparison;
use hotplate_harness::Expectation;
use hotplate_protocol::{STATUS_FAILURE, SafepointPoll};
use libtest_mimic::Trial;

use crate::{
    mechanisms::{self, MACHINES},
    programs::passes,
    run::{Outcome, Vm},
    trial, workspace,
};

const MODES: [&str; 7] = [
    "-XX:+DeoptimizeALot",
    "-XX:+SafepointALot",
    "-XX:+GCALot",
    "-XX:+ZapDeadLocals",
    "-XX:+VerifyBeforeGC",
    "-XX:+VerifyAfterGC",
    "-XX:+VerifyCodeMemory",
];
const DENSE_PROGRAMS: [&str; 3] = ["programs/Unpacking.java", "programs/Lambdas.java", "programs/Races.java"];

const COMMON: &str = "-Xbatch -XX:CompileThreshold=50 -XX:-Inline -XX:-UseOnStackReplacement";
/// A mode, the options that make it thorough, the planted fault, the fixture's case, and how the run then ends.
type Catch = (&'static str, &'static str, &'static str, &'static str, i32, &'static str);
const CATCHES: [Catch; 9] = [
    ("VerifyCodeMemory", "", "oop-map", "calls", STATUS_FAILURE, "lacks the reference in Frame"),
    ("VerifyCodeMemory", "-XX:VerifyCodeMemoryInterval=200", "frame-size", "calls", STATUS_FAILURE, "its blob says"),
    ("VerifyCodeMemory", "-XX:VerifyCodeMemoryInterval=200", "open-window", "calls", STATUS_FAILURE, "writable alias"),
    ("ZapDeadLocals", "-XX:ZapDeadLocalsInterval=3", "oop-map", "calls", STATUS_FAILURE, "0x3dead0"),
    ("GCALot", "-XX:GCALotInterval=50", "oop-map", "calls", 1, "wrong result"),
    ("DeoptimizeALot", "-XX:DeoptimizeALotInterval=20", "scope", "calls", 1, "wrong result"),
    ("SafepointALot", "-XX:SafepointALotInterval=5", "poll", "loops", STATUS_FAILURE, "Victim.victim"),
    ("VerifyBeforeGC", "", "none", "hides", STATUS_FAILURE, "is on a clean card"),
    ("VerifyAfterGC", "", "none", "hides", STATUS_FAILURE, "is on a clean card"),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![];
    for vm in [Vm::Hosted, Vm::TwoCpus] {
        let name = |test: &str| format!("stress::{}::{test}", vm.name());
        trials.push(trial(name("all_modes"), move |_| passes(&[vm.options(), &MODES].concat(), &DENSE_PROGRAMS)));
        trials.push(trial(name("each_mode_acts"), move |folder| each_mode_acts(vm, folder)));
        trials.push(trial(name("generated"), move |_| generated_programs_agree(vm)));
        trials.extend(CATCHES.map(|catch| {
            trial(name(&format!("{}_catches_{}", catch.0, catch.2)), move |folder| is_caught(vm, catch, folder))
        }));
    }
    for (machine, option, _) in MACHINES {
        let long = |test: &str, options: Vec<String>| {
            let run = move |_: &Path| {
                passes(&Vec::from_iter(options.iter().map(String::as_str).chain([option])), &["programs"])
            };
            trial(format!("long::stress::{machine}::{test}"), run).with_ignored_flag(true)
        };
        trials.extend(MODES.map(|mode| long(&format!("alone::{}", &mode["-XX:+".len()..]), vec![mode.into()])));
        for poll in SafepointPoll::ALL.into_iter().filter(|poll| machine != "hosted" || poll.works_hosted()) {
            let options = MODES.map(String::from).into_iter().chain([mechanisms::option(poll)]);
            trials.push(long(&format!("together::{}", poll.name()), options.collect()));
        }
    }
    trials
}

fn each_mode_acts(vm: Vm, folder: &Path) -> Result<()> {
    let lines = [
        "[deoptimization] unpack Victim.victim: lazy",
        "[safepoint] SafepointALot: stopped",
        "[safepoint] SafepointALot (handshake)",
        "[safepoint] GCALot",
        "[gc] verified the heap before",
        "[gc] verified the heap after",
        "[safepoint] VerifyCodeMemory",
    ]
    .map(Expectation::some);
    let line = format!(
        "{COMMON} {} -XX:DeoptimizeALotInterval=50 -Xlog:deoptimization,safepoint,gc Victim calls",
        MODES.join(" ")
    );
    let outcome = Outcome::of(&mut vm.fixture(folder, &line)?)?;
    outcome.check_mention(0, "survived")?;
    Expectation::check_all(&lines, &outcome.log)
}

/// Neither the fault nor the mode shows on its own.
fn is_caught(vm: Vm, (mode, thorough, fault, case, status, text): Catch, folder: &Path) -> Result<()> {
    let (mode, fault) = (format!("-XX:+{mode} {thorough}"), format!("-XX:PlantedFault={fault}"));
    let run =
        |options: &str, case: &str| Outcome::of(&mut vm.fixture(folder, &format!("{COMMON} {options} Victim {case}"))?);
    run(&fault, case)?.check_mention(0, "survived")?;
    run(&mode, if case == "hides" { "stores" } else { case })?.check_mention(0, "survived")?;
    run(&format!("{mode} {fault}"), case)?.check_mention(status, text)
}

fn generated_programs_agree(vm: Vm) -> Result<()> {
    let options = vm.options().iter().map(|&option| option.into()).collect();
    let seeds = if vm == Vm::Hosted { 0..30 } else { 30..35 };
    let differences = Comparison { hotplate: workspace::hotplate()?.into(), options }.check(seeds)?;
    ensure!(differences.is_empty(), "{differences:#?}");
    Ok(())
}
