//! Each program under `programs/`, through `hotplate --test`: in each mode on each machine, and on `java`.

use std::{env, path::Path, process::Command, sync::LazyLock};

use anyhow::{Result, ensure};
use hotplate_harness::{Kind, Test};
use libtest_mimic::Trial;

use crate::{
    run::{TIME_LIMIT_SECONDS, Vm},
    workspace,
};

const MACHINES: [Vm; 3] = [Vm::Hosted, Vm::OneCpu, Vm::TwoCpus];
const MODES: [(&str, &str); 3] = [("mixed", "-Xmixed"), ("xint", "-Xint"), ("xcomp", "-Xcomp")];

pub fn trials() -> Result<Vec<Trial>> {
    let mut trials = vec![];
    for program in workspace::java_files("programs")? {
        for vm in MACHINES {
            for (mode, option) in MODES {
                trials.push(trial(&format!("{}::{mode}", vm.name()), &[vm.options(), &[option]].concat(), &program));
            }
        }
        if Test::read(&program, Kind::Program)?.header.is_unlike_java {
            continue;
        }
        let bless = env::var_os("BLESS").map(|_| "--bless");
        trials.push(trial(Vm::Java.name(), &Vec::from_iter(["--on-java"].into_iter().chain(bless)), &program));
    }
    Ok(trials)
}

fn trial(configuration: &str, options: &[&str], program: &Path) -> Trial {
    let name = format!("{configuration}::{}", program.file_stem().unwrap_or_default().display());
    let options: Vec<String> = options.iter().map(|&option| option.into()).collect();
    let program = program.to_string_lossy().into_owned();
    crate::trial(name, move |_| passes(&Vec::from_iter(options.iter().map(String::as_str)), &[&program]))
}

/// Fills the cache in one batch. A program that does not compile says so when its own turn comes.
fn compile_all_once() {
    static BATCH: LazyLock<Result<()>> = LazyLock::new(|| {
        let mut command = Command::new(workspace::hotplate()?);
        workspace::run_tool(command.args(["--compile-only", "--test"]).arg(workspace::source("programs")))
    });
    LazyLock::force(&BATCH);
}

/// Runs these programs or folders through the harness, one at a time.
pub fn passes(options: &[&str], paths: &[&str]) -> Result<()> {
    let mut command = Command::new(workspace::hotplate()?);
    compile_all_once();
    command.args(options).args(["--jobs=1", &format!("--timeout={TIME_LIMIT_SECONDS}"), "--test"]);
    let output = command.args(paths.iter().map(|path| workspace::source(path))).output()?;
    let [report, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(output.status.success() && report.ends_with(" passed, 0 failed\n"), "{errors}{report}");
    Ok(())
}
