//! What has no peer: the time of one unit of work at a usual size, and at ten times that.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

use crate::{code_memory, contenders::Contenders, kit};

pub const TITLE: &str = "Growth";

pub struct Job {
    pub label: &'static str,
    pub usual_size: usize,
    pub time: fn(&Contenders, usize) -> Result<Duration>,
}

pub const JOBS: [Job; 4] = [
    Job { label: "CodeHeap, free blocks", usual_size: 2000, time: |_, size| code_memory::code_heap(size) },
    Job { label: "StubQueue, stubs", usual_size: 200, time: |_, size| code_memory::stub_queue(size) },
    Job { label: "Console, compiled classes", usual_size: 300, time: console },
    Job { label: "Harness, tests", usual_size: 4, time: harness },
];

/// The commands that look at all of the code cache, for each class that has code in it.
fn console(contenders: &Contenders, classes: usize) -> Result<Duration> {
    let mut command = contenders.hotplate(&kit::BASE);
    let mut vm = command.args(["-Xcomp", "-cp", "classes"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = vm.stdin.take().zip(vm.stdout.take()).context("the streams are piped")?;
    let mut lines = BufReader::new(output).lines();
    let mut time = |line: &str| {
        let start = Instant::now();
        writeln!(input, "{line}")?;
        match lines.by_ref().map_while(Result::ok).find(|line| line == "ok" || line.starts_with("error: ")) {
            Some(answer) if answer == "ok" => Ok(start.elapsed()),
            answer => bail!("`{line}` gave {answer:?}"),
        }
    };
    time(&format!("run ManyMethods {classes}"))?;
    let mut round =
        || ["codeheap", "blobs", "stubs", "find 0x8010000"].into_iter().map(&mut time).sum::<Result<Duration>>();
    let warm = round().and_then(|_| round());
    drop(input);
    vm.wait()?;
    Ok(warm? / classes as u32)
}

/// Tests that do next to nothing, compiled beforehand.
fn harness(contenders: &Contenders, tests: usize) -> Result<Duration> {
    let folder = tempfile::tempdir()?;
    for index in 0..tests {
        let source = format!("public class T{index} {{ public static void main(String[] arguments) {{}} }}");
        fs::write(folder.path().join(format!("T{index}.java")), source)?;
    }
    let run = || {
        let start = Instant::now();
        let output = contenders.hotplate(&kit::BASE).arg("--test").arg(folder.path()).output()?;
        ensure!(output.status.success(), "{output:?}");
        Ok(start.elapsed() / tests as u32)
    };
    run().and_then(|_| run())
}
