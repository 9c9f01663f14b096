//! Each program under `programs/`, in each mode on each machine, against the `.expected` file that `java` made.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use libtest_mimic::Trial;

use crate::{
    header::{Header, Mode},
    log::Expectation,
    run::{Outcome, Vm},
    trial, workspace,
};

const MODES: [(&str, Mode); 3] = [("mixed", Mode::Mixed), ("xint", Mode::Interpreted), ("xcomp", Mode::Compiled)];

struct Program {
    name: String,
    source: PathBuf,
    header: Header,
}

pub fn trials() -> Result<Vec<Trial>> {
    let programs = workspace::java_files("programs")?.into_iter().map(Program::read).collect::<Result<Vec<_>>>()?;
    let mut trials = vec![];
    for program in programs.into_iter().map(Arc::new) {
        for vm in [Vm::Hosted, Vm::OneCpu, Vm::TwoCpus] {
            for (mode_name, mode) in MODES {
                let (name, program) = (format!("{}::{mode_name}::{}", vm.name(), program.name), program.clone());
                trials.push(trial(name, move |folder| program.check_hotplate(vm, mode, folder)));
            }
        }
        trials.push(trial(format!("java::{}", program.name), move |folder| program.check_java(folder)));
    }
    Ok(trials)
}

impl Program {
    fn read(source: PathBuf) -> Result<Self> {
        let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let header = Header::parse(&fs::read_to_string(&source)?).with_context(|| source.display().to_string())?;
        Ok(Self { name, source, header })
    }

    fn run(&self, vm: Vm, options: impl IntoIterator<Item = String>, folder: &Path) -> Result<Outcome> {
        let mut command = vm.command(folder)?;
        command.args(options).args(&self.header.options).arg("-cp").arg(workspace::classes()?);
        command.arg(if self.header.launch_source { &self.source } else { Path::new(&self.name) });
        let input = self.source.with_extension("input");
        if input.exists() {
            command.stdin(File::open(input)?);
        }
        Outcome::of(command.args(&self.header.arguments))
    }

    fn check(&self, outcome: &Outcome) -> Result<()> {
        let expected = fs::read_to_string(self.source.with_extension("expected")).with_context(|| {
            format!("no expected output: run `BLESS=1 cargo test --release --test system java::{}`", self.name)
        })?;
        outcome.check(self.header.status, &expected)
    }

    fn check_java(&self, folder: &Path) -> Result<()> {
        let outcome = self.run(Vm::Java, ["-XX:+IgnoreUnrecognizedVMOptions".into()], folder)?;
        if env::var_os("BLESS").is_some() && outcome.status == self.header.status {
            fs::write(self.source.with_extension("expected"), &outcome.transcript)?;
        }
        self.check(&outcome)
    }

    fn check_hotplate(&self, vm: Vm, mode: Mode, folder: &Path) -> Result<()> {
        // Each mode must show that it was in force.
        let (option, evidence) = match mode {
            Mode::Mixed => (None, None),
            Mode::Interpreted => (Some("-Xint"), Some(Expectation::at_most(0, "[jit] compiled"))),
            Mode::Compiled => (Some("-Xcomp"), Some(Expectation::some(&format!("[jit] compiled {}.main", self.name)))),
        };
        let mut expectations = self.header.expectations(mode);
        expectations.extend(evidence);
        let options = option.map(String::from).into_iter().chain(Expectation::option(&expectations));
        let outcome = self.run(vm, options, folder)?;
        self.check(&outcome)?;
        Expectation::check_all(&expectations, &outcome.log)
            .with_context(|| format!("the log is in {}", folder.join("stderr").display()))
    }
}
