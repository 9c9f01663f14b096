//! Runs Java programs on the `hotplate` command and holds them to what `java` does. See `docs/testing.md`.
//!
//! A test passes only on positive evidence: the right status and the right output, which is never empty.
#![forbid(unsafe_code)]

mod boot_image;
mod command_line;
mod console;
mod debuggers;
mod documents;
mod endurance;
mod faults;
mod harness;
mod iso;
mod locks;
mod mechanisms;
mod programs;
mod qemu;
mod reports;
mod run;
mod signals;
mod stress;
mod workspace;

use libtest_mimic::{Arguments, Trial};

/// A test, whose body is given its own empty folder to run in.
fn trial(name: String, body: impl FnOnce(&std::path::Path) -> anyhow::Result<()> + Send + 'static) -> Trial {
    Trial::test(name.clone(), move || {
        workspace::scratch_folder(&name).and_then(|folder| body(&folder)).map_err(|error| format!("{error:#}").into())
    })
}

fn main() -> anyhow::Result<()> {
    let trials = [
        programs::trials()?,
        command_line::trials(),
        boot_image::trials(),
        console::trials(),
        harness::trials(),
        signals::trials(),
        locks::trials(),
        qemu::trials(),
        mechanisms::trials(),
        reports::trials(),
        iso::trials(),
        debuggers::trials(),
        documents::trials(),
        stress::trials(),
        faults::trials(),
        endurance::trials(),
    ]
    .into_iter()
    .flatten()
    .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
