//! The README's commands run, and what the pages name exists. `console/tour.rs` runs the tour.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use regex_lite::Regex;

use crate::{
    run::{Outcome, TIME_LIMIT_SECONDS},
    trial, workspace,
};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("documents::readme".into(), readme_commands_run),
        trial("documents::links".into(), |_| links_lead_somewhere()),
    ]
}

/// Each line that starts hotplate, with the binary under test in place of the script that would build it.
fn readme_commands_run(folder: &Path) -> Result<()> {
    symlink(workspace::hotplate()?, folder.join("qemu-run.sh"))?;
    fs::create_dir(folder.join("examples"))?;
    for example in workspace::java_files("../examples")? {
        fs::copy(&example, folder.join("examples").join(example.file_name().context("it is a file")?))?;
    }
    let readme = fs::read_to_string(workspace::source("../README.md"))?;
    let commands: Vec<_> = readme.lines().filter(|line| line.starts_with("./qemu-run.sh")).collect();
    ensure!(commands.len() >= 5, "the README has only {commands:?}");
    for line in commands {
        let mut shell = Command::new("timeout");
        shell
            .args([&TIME_LIMIT_SECONDS.to_string(), "sh", "-c", line])
            .current_dir(folder)
            .stdin(std::process::Stdio::null());
        Outcome::of(&mut shell)?.check_mention(0, "")?;
    }
    Ok(())
}

/// A link whose text is in backquotes must also find that word in its file.
fn links_lead_somewhere() -> Result<()> {
    let link = Regex::new(r"\[(`([^`]+)`|[^\]]*)\]\(([^):#]+)[^):]*\)")?;
    let pages =
        fs::read_dir(workspace::source("../docs"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    for page in pages.into_iter().chain([workspace::source("../README.md")]) {
        for found in link.captures_iter(&fs::read_to_string(&page)?) {
            let (target, word) = (page.with_file_name(&found[3]), found.get(2).map_or("", |word| word.as_str()));
            let text =
                fs::read_to_string(&target).with_context(|| format!("{} links to {}", page.display(), &found[3]))?;
            ensure!(text.contains(word), "{} does not find `{word}` in {}", page.display(), &found[3]);
        }
    }
    Ok(())
}
