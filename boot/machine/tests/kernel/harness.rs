//! Builds the self-test kernel and boots it.

use crate::host::TestHost;
use hotplate_machine::{Accel, Error, Machine, Model, Outcome};
use hotplate_protocol::{Program, VmConfig};
use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, LazyLock},
    time::Duration,
};

const TARGET: &str = "x86_64-unknown-none";
const PASSED: Outcome = Outcome::Exited(42);

/// The one that cargo hands to `.cargo/runner`, or else one built here.
static KERNEL: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(kernel) = std::env::var_os("HOTPLATE_SELFTEST") {
        return kernel.into();
    }
    let target_folder = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "-p", "hotplate-metal", "--no-default-features", "--example", "selftest"]);
    let status = cargo.args(["--target", TARGET, "--target-dir"]).arg(target_folder).status().unwrap();
    assert!(status.success(), "the self-test kernel does not build");
    target_folder.join(TARGET).join("debug/examples/selftest")
});

pub fn machine(cpus: u32) -> Machine {
    Machine {
        kernel: KERNEL.clone(),
        cpus,
        memory: 32 << 20,
        ramdisk: None,
        model: Model::Microvm,
        accel: Accel::Auto,
        gdb: None,
        extra_arguments: Vec::new(),
        timeout: Some(Duration::from_secs(60)),
    }
}

pub fn run(machine: &Machine, test: &str, host: &Arc<TestHost>) -> Result<Outcome, Error> {
    machine.run(&VmConfig { program: Program::Class(test.into()), ..VmConfig::default() }, host.clone())
}

#[track_caller]
pub fn passes(machine: &Machine, test: &str) -> Arc<TestHost> {
    let host = Arc::default();
    match run(machine, test, &host) {
        Ok(outcome) => assert_eq!(outcome, PASSED, "{test} on {machine:?}"),
        Err(error) => panic!("{test} on {machine:?}:\n{error}"),
    }
    host
}

#[track_caller]
pub fn passes_on_1_2_and_4_cpus(test: &str) {
    for cpus in [1, 2, 4] {
        passes(&machine(cpus), test);
    }
}

/// Checks that the run fails with a message that has these parts, in this order.
#[track_caller]
pub fn fails(machine: &Machine, test: &str, parts: &[&str]) {
    let message = run(machine, test, &Arc::default()).unwrap_err().to_string();
    let rest = parts.iter().try_fold(message.as_str(), |rest, part| Some(rest.split_once(part)?.1));
    assert!(rest.is_some(), "{parts:?} are not all in:\n{message}");
}
