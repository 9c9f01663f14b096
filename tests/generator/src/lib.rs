//! Generates Java programs from seeds, compares hotplate's results with `java`'s, and reduces a program that differs.
//! `docs/stress.md` says how to run it.
#![forbid(unsafe_code)]

mod expressions;
mod program;
mod statements;
mod text;

pub use program::{class_name, generate};

use anyhow::{Context, Result, ensure};
use std::{fs, ops::Range, path::PathBuf, process::Command};
use tempfile::TempDir;
use text::Text;

/// The last one compiles early and at once, so that every later phase meets compiled code.
const MODES: [&str; 4] = ["-Xint", "-Xmixed", "-Xcomp", "-Xbatch -XX:CompileThreshold=100 -XX:BackEdgeThreshold=1000"];
/// Many programs share one start of each VM, and of javac.
pub const BATCH: u64 = 250;
const SECONDS_PER_PROGRAM: usize = 20;

pub struct Comparison {
    pub hotplate: PathBuf,
    pub options: Vec<String>,
}

#[derive(Debug)]
pub struct Difference {
    pub seed: u64,
    pub mode: &'static str,
    pub detail: String,
}

struct Compiled {
    folder: TempDir,
    classes: Vec<String>,
}

impl Compiled {
    fn new(programs: &[(u64, Text)]) -> Result<Self> {
        let (folder, classes) =
            (TempDir::new()?, programs.iter().map(|(seed, _)| class_name(*seed)).collect::<Vec<_>>());
        let mut javac = Command::new("javac");
        javac.current_dir(&folder).args(["-J-XX:+UseSerialGC", "-J-XX:TieredStopAtLevel=1", "-nowarn", "-proc:none"]);
        let sources = classes.iter().zip(programs).map(|(class, (_, text))| (class.as_str(), text.to_string()));
        for (class, text) in sources.chain([("Batch", include_str!("Batch.java").into())]) {
            fs::write(folder.path().join(class).with_extension("java"), text)?;
            javac.arg(format!("{class}.java"));
        }
        let output = javac.output().context("cannot run javac")?;
        ensure!(output.status.success(), "javac has failed:\n{}", String::from_utf8_lossy(&output.stderr));
        Ok(Self { folder, classes })
    }

    /// A line for each program that has ended, and what went wrong if one has not.
    fn run(&self, vm: &mut Command) -> Result<(Vec<String>, String)> {
        let output = vm.current_dir(&self.folder).args(["-cp", ".", "Batch"]).args(&self.classes).output()?;
        let lines = String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect();
        Ok((lines, format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr))))
    }
}

impl Comparison {
    /// The first difference in each mode.
    fn differences(&self, programs: &[(u64, Text)], modes: &[&'static str]) -> Result<Vec<Difference>> {
        let compiled = Compiled::new(programs)?;
        let (expected, ending) =
            compiled.run(Command::new("java").args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]))?;
        ensure!(expected.len() == programs.len(), "java itself has failed: {ending}");
        let mut differences = Vec::new();
        for &mode in modes {
            let mut command = Command::new(&self.hotplate);
            command.arg(format!("--timeout={}", SECONDS_PER_PROGRAM * (1 + programs.len())));
            let (lines, ending) = compiled.run(command.args(&self.options).args(mode.split(' ')))?;
            differences.extend((0..programs.len()).find(|&index| lines.get(index) != expected.get(index)).map(
                |index| {
                    let detail = lines.get(index).map_or(ending, |line| format!("{line}, not {}", expected[index]));
                    Difference { seed: programs[index].0, mode, detail }
                },
            ));
        }
        Ok(differences)
    }

    pub fn check(&self, seeds: Range<u64>) -> Result<Vec<Difference>> {
        self.differences(&seeds.map(|seed| (seed, generate(seed))).collect::<Vec<_>>(), &MODES)
    }

    /// The smallest program that is found to differ in the same mode. None if the seed does not differ on its own.
    pub fn reduce(&self, &Difference { seed, mode, .. }: &Difference) -> Option<String> {
        let differs = |text: &Text| self.differences(&[(seed, text.clone())], &[mode]).is_ok_and(|all| !all.is_empty());
        Some(generate(seed)).filter(differs).map(|program| program.reduce(differs).to_string())
    }
}
