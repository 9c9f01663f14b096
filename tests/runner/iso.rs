//! `--image`, booted in plain QEMU under both kinds of firmware.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::{
    run::{Outcome, TIME_LIMIT_SECONDS, Vm},
    trial, workspace,
};

const QEMU: &str = "qemu-system-x86_64 -M q35 -m 1G -serial stdio -cdrom app.iso -display none";
const SECRET: &str = "only-the-builder-knows";

pub fn trials() -> Vec<Trial> {
    vec![
        trial("iso::bios".into(), |folder| program_runs(folder, "", 1)),
        trial("iso::uefi".into(), |folder| program_runs(folder, "-bios /usr/share/ovmf/OVMF.fd -smp 2 -cpu max", 2)),
        trial("iso::console".into(), console_opens),
    ]
}

fn build(folder: &Path, arguments: &[&str]) -> Result<()> {
    let mut command = Command::new(workspace::hotplate()?);
    command.current_dir(folder).env("SECRET", SECRET).env("TZ", "Asia/Tokyo").env_remove("CLASSPATH");
    let outcome = Outcome::of(command.args(["--image", "app.iso"]).args(arguments))?;
    outcome.check_mention(0, "")?;
    let mut search = Command::new("grep");
    search.current_dir(folder).args(["-caF", "-e", SECRET, "-e"]).arg(folder).arg("app.iso");
    ensure!(search.output()?.stdout == b"0\n", "the ISO holds something of the builder's");
    Ok(())
}

/// Types `keys` once the machine has said `prompt`, and returns all that follows until it powers off.
fn boot(folder: &Path, options: &str, prompt: &str, keys: &str) -> Result<String> {
    let mut qemu = Command::new("timeout");
    qemu.arg(TIME_LIMIT_SECONDS.to_string()).args(QEMU.split(' ').chain(options.split_whitespace()));
    let mut qemu = qemu.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(qemu.stdout.take().context("the output is piped")?);
    let (mut before, mut after) = (Vec::new(), String::new());
    while !before.ends_with(prompt.as_bytes()) {
        ensure!(output.read_until(b' ', &mut before)? > 0, "no prompt in:\n{}", String::from_utf8_lossy(&before));
    }
    qemu.stdin.as_mut().context("the input is piped")?.write_all(keys.as_bytes())?;
    output.read_to_string(&mut after)?;
    ensure!(qemu.wait()?.success(), "the machine has not powered off:\n{after}");
    Ok(after)
}

/// The class path is the working directory, of which only the classes may go in.
fn program_runs(folder: &Path, options: &str, cpus: u32) -> Result<()> {
    fs::copy(workspace::classes()?.join("Castaway.class"), folder.join("Castaway.class"))?;
    fs::write(folder.join("private.txt"), SECRET)?;
    fs::create_dir(folder.join("data"))?;
    fs::write(folder.join("data/größe.txt"), "brought along")?;
    let on_java = Outcome::of(Vm::Java.command(folder)?.args(["Castaway", "files"]))?;
    on_java.check_mention(0, "brought along")?;
    build(folder, &["--share", "data", "-Dcolour=green", "Castaway", "all"])?;
    let output = boot(folder, options, "name? ", "Adx\x7fa\r\x04")?;
    fs::remove_file(folder.join("app.iso"))?;
    let expected = format!(
        "Adx\x08 \x08a\nAda, then null\n{}green {{}} /work UTC {cpus} true true true\nhotplate: exit status 3\n",
        on_java.transcript
    );
    ensure!(output == expected, "it has printed:\n{output}\nand not:\n{expected}");
    Ok(())
}

fn console_opens(folder: &Path) -> Result<()> {
    let hello = workspace::source("../examples/Hello.java");
    build(folder, &["-cp", &hello.to_string_lossy()])?;
    let starved = boot(folder, "-m 100M", "hotplate: ", "")?;
    ensure!(starved.contains("too little memory"), "it has printed:\n{starved}");
    let output = boot(folder, "", "hotplate> ", "run Hello\rwait\rexit\r")?;
    ensure!(output.contains("\nHello"), "it has printed:\n{output}");
    Ok(fs::remove_file(folder.join("app.iso"))?)
}
