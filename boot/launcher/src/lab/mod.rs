//! `hotplate lab`: measures the safepoint mechanisms side by side. `docs/lab.md` has the method.

mod page;
mod plot;
mod results;
mod run;
mod settings;
mod table;

pub use settings::Settings;

use crate::{
    options::{Options, Target},
    recording::write_file,
};
use anyhow::{Context, Result, ensure};
use results::Results;
use run::{Purpose, Run, Subject};
use settings::{Machine, host_cpus};
use std::{
    io::{self, IsTerminal, Write},
    time::Instant,
};

/// The lab chooses these for each VM, or could not measure with them.
const REFUSED_OPTIONS: [(&[&str], &str); 4] = [
    (&["--hosted"], "does not go with lab; write --machines hosted"),
    (&["--smp"], "does not go with lab; write --cpus"),
    (&["-XX:SafepointPoll"], "does not go with lab; write --mechanisms"),
    (&["--test", "--image", "--script", "--gdb", "--dry-run", "--trace", "--profile"], "does not go with lab"),
];

/// Without a target it runs the built-in workloads.
pub fn run(options: &Options, target: Option<Target>) -> Result<()> {
    REFUSED_OPTIONS.iter().try_for_each(|(names, reason)| options.refuse(names, reason))?;
    let settings = &options.lab;
    let runs = plan(settings)?;
    let subject = Subject::new(options, target)?;
    let [json, html] = ["json", "html"].map(|extension| settings.output.with_added_extension(extension));
    // A wrong path is to be noticed now, and not after minutes.
    [&json, &html].into_iter().try_for_each(|path| write_file(path, |_| Ok(())))?;

    let (mut measurements, start) = (Vec::new(), Instant::now());
    // A repeat goes through all the runs, so that a passing disturbance shows as spread and favors no mechanism.
    for (index, run) in (0..settings.repeats).flat_map(|_| &runs).enumerate() {
        show_progress(&format!("[{}/{}] {run}", index + 1, runs.len() * settings.repeats));
        measurements.extend(run.measure(&subject).with_context(|| format!("in the run with {run}"))?);
    }
    let results = Results::summarize(options, &subject, &measurements);
    write_file(&json, |out| Ok(serde_json::to_writer_pretty(out, &results)?))?;
    write_file(&html, |out| Ok(out.write_all(page::render(&results).as_bytes())?))?;
    show_progress(&format!("wrote {} and {} after {} s\n", json.display(), html.display(), start.elapsed().as_secs()));
    Ok(io::stdout().write_all(table::markdown(&results).as_bytes())?)
}

/// One repeat.
fn plan(settings: &Settings) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for &machine in &settings.machines {
        let is_metal = machine == Machine::Metal;
        let mechanisms = settings.mechanisms.iter().filter(|mechanism| is_metal || mechanism.works_hosted());
        let counts = settings.cpus.iter().filter(|&&cpus| is_metal || cpus <= host_cpus());
        let unarmed = counts.clone().max().map(|cpus| (cpus, Purpose::Unarmed));
        for (&cpus, purpose) in unarmed.into_iter().chain(counts.map(|cpus| (cpus, Purpose::Stops))) {
            runs.extend(mechanisms.clone().map(|&mechanism| Run { machine, cpus, mechanism, purpose }));
        }
    }
    ensure!(!runs.is_empty(), "nothing is left to measure: hosted has no cpu-page, and at most {} CPUs", host_cpus());
    Ok(runs)
}

/// On a terminal each line replaces the one before.
fn show_progress(line: &str) {
    if io::stderr().is_terminal() { eprint!("\r\x1b[K{line}") } else { eprintln!("{}", line.trim_end()) }
}
