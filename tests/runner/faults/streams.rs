//! Standard streams that are full, closed, slow or long.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
    process::Stdio,
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use super::as_on_java;
use crate::run::{Outcome, Vm};

/// No power of two, so that a piece which is lost or repeated shifts all that follows.
const PIECE: usize = 65_521;

/// `sync` fails on both, which shows that it reaches the host's own.
pub fn failures_are_javas(vm: Vm, folder: &Path) -> Result<()> {
    let run = |vm: Vm, output: Stdio| Outcome::of(vm.fixture(folder, "Pump fail")?.stdout(output));
    as_on_java(vm, |vm| run(vm, File::options().write(true).open("/dev/full")?.into()))?;
    as_on_java(vm, |vm| run(vm, io::pipe().map(|(_closed, end)| end)?.into()))
}

pub fn a_slow_reader_loses_nothing(vm: Vm, folder: &Path) -> Result<()> {
    pump(vm, folder, 200, Duration::from_millis(5))
}

pub fn a_gigabyte_passes(vm: Vm, folder: &Path) -> Result<()> {
    pump(vm, folder, (1 << 30) / PIECE + 1, Duration::ZERO)
}

fn pump(vm: Vm, folder: &Path, pieces: usize, pause: Duration) -> Result<()> {
    let piece = |number: usize| {
        let mut bytes = vec![0; PIECE];
        fastrand::Rng::with_seed(number as u64).fill(&mut bytes);
        bytes
    };
    // Far less memory than passes through, so that it has to wait for the reader.
    let mut child =
        vm.fixture(folder, "-Xmx12m --mem 64m Pump copy")?.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, mut output) = child.stdin.take().zip(child.stdout.take()).context("the streams are piped")?;
    let writer = thread::spawn(move || (0..pieces).try_for_each(|number| input.write_all(&piece(number))));
    let mut received = vec![0; PIECE];
    for number in 0..pieces {
        thread::sleep(pause);
        output.read_exact(&mut received)?;
        ensure!(received == piece(number), "piece {number} has changed");
    }
    writer.join().expect("writing does not panic")?;
    ensure!(output.read(&mut received)? == 0 && child.wait()?.success(), "it has not ended cleanly");
    Ok(())
}
