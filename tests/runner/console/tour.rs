//! Runs the commands of `docs/tour.md`. The first line that the page shows of each must be there, numbers apart.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use super::session::Session;
use crate::{run::Vm, workspace};

const PROMPT: &str = "hotplate> ";

pub fn its_commands_run(vm: Vm, _: &Path) -> Result<()> {
    let page = fs::read_to_string(workspace::source("../docs/tour.md"))?;
    let arguments = page.lines().find_map(|line| line.strip_prefix("./qemu-run.sh ")).context("it starts nothing")?;
    let mut console = Session::start(vm.command(&workspace::source(".."))?.args(arguments.split(' ')))?;
    let numbers = Regex::new(r"0x[0-9a-f]+|\d+")?;
    let (mut output, mut count) = (String::new(), 0);
    for (line, next) in page.lines().zip(page.lines().skip(1)) {
        let Some(command) = line.strip_prefix(PROMPT) else { continue };
        output += &(console.run(command)?.join("\n") + "\n");
        if !next.starts_with(PROMPT) && next != "```" {
            let [shown, printed] = [next, &output].map(|text| numbers.replace_all(text, "N"));
            ensure!(printed.contains(&*shown), "`{command}` has not printed `{next}`:\n{output}");
            output.clear();
        }
        count += 1;
    }
    ensure!(count >= 10, "the page has only {count} commands");
    console.finish()
}
