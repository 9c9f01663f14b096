//! Stacks, memory and input that go past what there is.

use std::{fs, path::Path};

use anyhow::Result;
use hotplate_protocol::STATUS_FAILURE;

use super::as_on_java;
use crate::run::{Outcome, Vm};

pub fn recursion_overflows_again_and_again(vm: Vm, folder: &Path) -> Result<()> {
    as_on_java(vm, |vm| Outcome::of(&mut vm.fixture(folder, "-Xss256k Recursions")?))
}

/// `programs/` has the heap and the metadata, and `slow/` has more of the others.
pub fn exhaustion_ends_in_an_error(vm: Vm, folder: &Path) -> Result<()> {
    let run = |line: &str| Outcome::of(&mut vm.fixture(folder, line)?);
    run("-Xcomp -XX:ReservedCodeCacheSize=1m Glutton code")?.check_mention(0, "goes on")?;
    if vm == Vm::Hosted {
        // The rest would fill the host.
        return Ok(());
    }
    run("--mem 64m -Xmx8m Glutton threads")?.check_mention(0, "unable to create native thread")?;
    // The heap cannot have all that it was promised. Whether Java or the kernel asks for the last frame varies.
    let heap = run("--mem 64m -Xmx60m Glutton heap")?;
    heap.check_mention(0, "Java heap space").or_else(|_| heap.check_mention(STATUS_FAILURE, "run out of memory"))?;
    run("--mem 64m -Xmx8m -Xss1g Glutton stack")?
        .check_mention(STATUS_FAILURE, "run out of memory; give it more with --mem")?;
    run("--mem 64m -Xmx8m Glutton classes")?.check_mention(STATUS_FAILURE, "run out of memory")
}

pub fn input_past_a_limit_is_refused(vm: Vm, folder: &Path) -> Result<()> {
    for (option, cause) in [
        ("--mem 1t", "--mem must be from 24m to 64g"),
        ("--mem 16m", "--mem must be from 24m to 64g"),
        ("--smp 9", "--smp needs a number from 1 to 8"),
        ("-Xmx4g", "-Xmx must be from 2m to 3072m"),
        ("-Xss2g", "-Xss must be from"),
    ] {
        Outcome::of(&mut vm.fixture(folder, &format!("{option} Answer"))?)?.check_mention(STATUS_FAILURE, cause)?;
    }
    fs::write(folder.join("long.console"), "help ".repeat(14_000))?;
    Outcome::of(&mut vm.fixture(folder, "--script long.console")?)?.check_mention(1, "the line is too long")?;
    as_on_java(vm, |vm| Outcome::of(&mut vm.fixture(folder, "Glutton nesting")?))
}

/// Each line gets `ok` or an error, and the console is there for the last.
pub fn the_console_survives_any_line(vm: Vm, folder: &Path) -> Result<()> {
    let help = {
        fs::write(folder.join("help.console"), "help")?;
        Outcome::of(&mut vm.fixture(folder, "--script help.console")?)?.transcript.to_string()
    };
    let commands = help.lines().filter_map(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|name| !["exit", "quit", "run", "log"].contains(name)).collect();
    let words: Vec<_> =
        "0 -1 99999999999999999999 0x 0x8000100 0xffffffffffffffff main console Answer Answer. .answer \
                         Answer.answer Answer.answer( java.lang.String.length java.lang.Object.hashCode [I \
                         java.lang.Runnable.run '' ' é\u{301} \\ * --json -- all full \u{0} a.b.c.d"
            .split(' ')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut line = || {
        let command = commands[random.usize(..commands.len())];
        let arguments: Vec<_> = (0..random.usize(..4)).map(|_| words[random.usize(..words.len())]).collect();
        format!("{command} {}\n", arguments.join(" "))
    };
    let lines: String = (0..if vm == Vm::Hosted { 1500 } else { 100 }).map(|_| line()).collect();
    fs::write(folder.join("lines"), lines + "resume\nno-such-command\n")?;
    let outcome = Outcome::of(vm.fixture(folder, "")?.stdin(fs::File::open(folder.join("lines"))?))?;
    outcome.check_mention(0, "no command 'no-such-command'")
}
