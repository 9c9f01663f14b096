//! Names that a shell or QEMU would take apart, and paths that try to leave the shares.

use std::{fs, os::unix::fs::symlink, path::Path};

use anyhow::{Result, ensure};

use super::as_on_java;
use crate::{
    run::{Outcome, Vm},
    workspace,
};

const ODD_NAME: &str = "a b,id=x,,'q' \"r\" é\n-S $(x);";
const ODD_ARGUMENTS: [&str; 9] =
    ["", " ", "a,b=c", "-smp", "--qemu=-S", "'\"\\", "größe \u{1f525}", "two\nlines\r", "@file"];

pub fn odd_names_arrive_unchanged(vm: Vm, folder: &Path) -> Result<()> {
    let odd = folder.join(ODD_NAME);
    let (work, classes) = (odd.join("work"), odd.join("classes"));
    [&work, &classes].into_iter().try_for_each(fs::create_dir_all)?;
    fs::copy(workspace::classes()?.join("Prowler.class"), classes.join("Prowler.class"))?;
    as_on_java(vm, |vm| {
        let mut command = vm.command(&work)?;
        if vm != Vm::Java {
            command.env("XDG_CACHE_HOME", &odd).env("TMPDIR", &odd).arg("-Xshare:on").arg("--share").arg(&classes);
        }
        command.arg(format!("-Dodd={ODD_NAME}")).arg("-cp").arg(&classes);
        Outcome::of(command.args(["Prowler", "echo", ODD_NAME]).args(ODD_ARGUMENTS))
    })
}

/// `boot/files/tests/view.rs` asks the host directly, as a guest that had been taken over would.
pub fn nothing_leaves_the_shares(vm: Vm, folder: &Path) -> Result<()> {
    let [work, frozen, secret] = ["work", "frozen", "secret"].map(|name| folder.join(name));
    for place in [&work, &frozen, &secret] {
        fs::create_dir(place)?;
        fs::write(place.join("file"), "before")?;
    }
    symlink("../secret", work.join("relative"))?;
    symlink(&secret, work.join("absolute"))?;
    let mut command = vm.fixture(&work, "--share ../frozen:ro Prowler prowl file ../frozen/file ../secret/file")?;
    command.args(["relative/file", "absolute/file", "/tmp/../../dev/../secret"]).arg(secret.join("file"));
    let hidden = "cannot read, cannot write, cannot read through a link\n".repeat(5);
    let expected = format!(
        "can read, can write, can read through a link\ncan read, cannot write, can read through a link\n{hidden}"
    );
    Outcome::of(&mut command)?.check_mention(0, &expected)?;
    for place in [frozen, secret] {
        ensure!(fs::read(place.join("file"))? == b"before", "{} has changed", place.display());
    }
    Ok(())
}
