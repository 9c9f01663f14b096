//! Wrong commands, script files, class files that must be refused, and `--dry-run`.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use super::session::Session;
use crate::{
    run::{Outcome, Vm},
    workspace,
};

pub fn mistakes(vm: Vm, folder: &Path) -> Result<()> {
    let mut console = Session::start(vm.command(folder)?.arg("-cp").arg(workspace::classes()?))?;
    for (command, cause) in [
        ("thraeds", "did you mean 'threads'?"),
        ("threads --jsno", "did you mean '--json'?"),
        ("stack", "usage: stack THREAD"),
        ("stack Finaliser", "did you mean 'Finalizer'?"),
        ("run Greetin", "did you mean 'Greeting'?"),
        ("run java.lang.String", "has no public static void main"),
        ("compile Greeting.wrod", "did you mean 'Greeting.word'?"),
        ("compile Object.hashCode", "has no bytecode"),
        ("compile .", "no class"),
        ("disasm Greeting.word", "`compile Greeting.word` makes some"),
        ("disasm SafepiontBlob", "did you mean 'SafepointBlob'?"),
        ("disasm 0xffffffffffffffff", "not in generated code"),
        ("deopt Greeting.word", "no compiled code"),
        ("vframes console", "has not deoptimized"),
        ("wait Greeting.word", "no program is running"),
        ("find héllo", "no address"),
        ("log gcc on", "did you mean 'gc'?"),
        ("resume", "not stopped"),
        ("run 'Greeting", "ends in a quote"),
        ("exit 256", "from 0 to 255"),
        (&"x".repeat(70_000), "too long"),
    ] {
        console.fails(command, cause)?;
    }
    console.run("stop")?;
    for command in ["stop", "safepoint", "run Greeting", "wait", "redefine New.class"] {
        console.fails(command, "the world is stopped")?;
    }
    console.run_all(&["gc\r", "\nfind 0xffffffffffffffff"])?;
    console.finish()
}

pub fn script_files(vm: Vm, folder: &Path) -> Result<()> {
    let run = |text: &str| {
        fs::write(folder.join("a.console"), text)?;
        let outcome = Outcome::of(vm.command(folder)?.args(["--script", "a.console"]))?;
        anyhow::Ok((outcome.status, outcome.transcript.to_string()))
    };
    let failed = run("\u{feff}log gc\r\n\r\n  # a comment\r\nlog jit --json\r\nstpo\r\nlog class\r\n")?;
    let output = "gc              off\n{\"type\":\"log\",\"on\":false,\"tag\":\"jit\"}\n";
    let error = "a.console:5: error: no command 'stpo'; did you mean 'stop'?\n";
    ensure!(failed == (1, format!("{output}\n--- standard error ---\n{error}")), "{failed:?}");
    let exited = run("# a comment\rexit 3")?;
    ensure!(exited == (3, String::new()), "{exited:?}");

    fs::write(folder.join("a.console"), "\nstpo\n")?;
    let report = Outcome::of(vm.command(folder)?.args(["--test", "a.console"]))?;
    let names_line = |line: &str| line.starts_with("FAIL a.console") && line.contains("a.console:2: error: no command");
    ensure!(report.status == 1 && report.transcript.to_string().lines().any(names_line), "{}", report.transcript);
    Ok(())
}

fn replace(bytes: &[u8], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let start = bytes.windows(old.len()).position(|window| window == old).context("the class file has changed")?;
    Ok([&bytes[..start], new, &bytes[start + old.len()..]].concat())
}

/// Each refused version also has another greeting, which must not appear.
pub fn refused_redefinitions(vm: Vm, folder: &Path) -> Result<()> {
    let good = replace(&fs::read(workspace::classes()?.join("Greeting.class"))?, b"hello", b"howdy")?;
    let mut console = Session::start(vm.command(folder)?.arg("-cp").arg(workspace::classes()?))?;
    fs::write(folder.join("Good.class"), &good)?;
    console.fails("redefine Good.class", "no class named Greeting is loaded")?;
    console.run("run Greeting")?;
    console.fails("redefine Absent.class", "No such file")?;
    console.fails("redefine .", "Is a directory")?;
    // `measure` ends in `invokeinterface` and `ireturn`.
    let returns_a_reference = replace(&good, b"\x01\x00\xac", b"\x01\x00\xb0")?;
    for (bytes, cause) in [
        (Vec::new(), "Truncated"),
        (good[..good.len() / 2].to_vec(), "Truncated"),
        (replace(&good, b"measure", b"treasur")?, "adds method 'int treasur(java.lang.CharSequence)'"),
        (replace(&good, b"java/lang/Object", b"java/lang/Number")?, "adds supertype java.lang.Number"),
        (returns_a_reference, "VerifyError"),
    ] {
        fs::write(folder.join("Bad.class"), bytes)?;
        console.fails("redefine Bad.class", cause)?;
    }
    let output = console.run_all(&["run Greeting", "redefine Good.class", "run Greeting"])?;
    ensure!(output == ["hello", "redefined Greeting", "howdy"], "{output:?}");
    let compiled = console.run_all(&["compile Greeting.word", "disasm Greeting.word", "run Greeting"])?;
    ensure!(compiled.last().is_some_and(|line| line == "howdy"), "{compiled:?}");
    console.finish()
}

pub fn dry_run(vm: Vm, folder: &Path) -> Result<()> {
    let outcome = Outcome::of(vm.command(folder)?.args(["--dry-run", "--smp", "3", "--qemu", "-name 'a b'"]))?;
    let line = outcome.transcript.to_string();
    let has_parts = ["qemu-system-x86_64 ", " -smp 3 ", " -kernel ", " -name 'a b'"].map(|part| line.contains(part));
    ensure!(outcome.status == 0 && line.lines().count() == 1 && has_parts == [true; 4], "{line}");
    Ok(())
}
