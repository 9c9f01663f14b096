//! Bad input and faults: a test for each row of the table in `docs/isolation.md`.

mod classes;
mod deaths;
mod limits;
mod paths;
mod streams;

use std::path::Path;

use anyhow::Result;
use libtest_mimic::Trial;

use crate::{
    run::{Outcome, Vm},
    trial,
};

type Test = fn(Vm, &Path) -> Result<()>;

const TESTS: [(&str, Test); 14] = [
    ("bad_classes", classes::get_javas_errors),
    ("huge_methods", classes::huge_methods_stay_interpreted),
    ("recursion", limits::recursion_overflows_again_and_again),
    ("exhaustion", limits::exhaustion_ends_in_an_error),
    ("limits", limits::input_past_a_limit_is_refused),
    ("console_monkey", limits::the_console_survives_any_line),
    ("odd_names", paths::odd_names_arrive_unchanged),
    ("escapes", paths::nothing_leaves_the_shares),
    ("failing_writes", streams::failures_are_javas),
    ("slow_reader", streams::a_slow_reader_loses_nothing),
    ("launcher_killed", deaths::launcher_is_killed),
    ("killed_while_caching", deaths::launcher_is_killed_while_it_fills_the_cache),
    ("h2_killed", deaths::h2_reopens),
    ("gigabyte", streams::a_gigabyte_passes),
];
const LONG_TESTS: [&str; 2] = ["h2_killed", "gigabyte"];

pub fn trials() -> Vec<Trial> {
    let on = |vm: Vm| {
        TESTS.map(|(name, test)| {
            let is_long = LONG_TESTS.contains(&name);
            let name = format!("{}faults::{}::{name}", if is_long { "long::" } else { "" }, vm.name());
            trial(name, move |folder| test(vm, folder)).with_ignored_flag(is_long)
        })
    };
    let qemu = trial("faults::smp2::qemu_killed".into(), deaths::qemu_is_killed);
    [Vm::Hosted, Vm::TwoCpus].into_iter().flat_map(on).chain([qemu]).collect()
}

/// Runs the command on `java` too, and wants the same of both.
fn as_on_java(vm: Vm, run: impl Fn(Vm) -> Result<Outcome>) -> Result<()> {
    let expected = run(Vm::Java)?;
    run(vm)?.check(expected.status, &expected.transcript)
}
