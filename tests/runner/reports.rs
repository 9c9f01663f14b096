//! `--profile`, `--trace` and `hotplate lab`, on `fixtures/Recorded.java`.

use std::{collections::HashMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use serde_json::Value;

use crate::{
    run::{Outcome, Vm},
    trial, workspace,
};

/// The fixture's thread, and its class and thread as a profile writes them.
const ODD_THREAD: &str = "<b>&\"é|\n x;";
const FOLDED_THREAD: &str = r#"[<b>&"é|\u{a} x\u{3b}]"#;
const FOLDED_CLASS: &str = r#"Recorded$<b>&"é|\u{a} x"#;

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        trial("lab::compares_mechanisms".into(), lab_compares_mechanisms),
        trial("lab::runs_a_program".into(), lab_runs_a_program),
    ];
    for vm in [Vm::Hosted, Vm::TwoCpus] {
        trials.push(trial(format!("{}::profile_and_trace", vm.name()), move |folder| profile_and_trace(vm, folder)));
        trials.push(trial(format!("{}::flame_graph", vm.name()), move |folder| flame_graph(vm, folder)));
    }
    trials
}

fn record(vm: Vm, options: &[&str], folder: &Path) -> Result<()> {
    let mut command = vm.command(folder)?;
    command.args(options).args(["-XX:-BackgroundCompilation", "-Xlog:safepoint", "-cp"]).arg(workspace::classes()?);
    let outcome = Outcome::of(command.arg("Recorded"))?;
    // The rest of a log line that a name had broken would count as the program's own.
    let is_clean = outcome.transcript.output == b"done\n" && outcome.transcript.errors.is_empty();
    ensure!(outcome.status == 0 && is_clean, "status {}:\n{}", outcome.status, outcome.transcript);
    Ok(())
}

fn read_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

fn profile_and_trace(vm: Vm, folder: &Path) -> Result<()> {
    record(vm, &["-Xshare:on", "--profile", "folded", "--trace", "trace.json"], folder)?;
    let folded = fs::read_to_string(folder.join("folded"))?;
    let has_count = |line: &str| line.rsplit_once(' ').is_some_and(|(_, count)| count.parse::<u64>().is_ok());
    ensure!(folded.lines().all(|line| line.starts_with('[') && has_count(line)), "a line is malformed:\n{folded}");
    // `mix` has no poll, so a profiler that samples at safepoints never finds it.
    let inlined =
        format!("{FOLDED_THREAD};Recorded$Worker.run_[0];{FOLDED_CLASS}.applyAsLong_[j];{FOLDED_CLASS}.mix_[i] ");
    ensure!(folded.lines().any(|line| line.starts_with(&inlined)), "no sample is in the inlined method:\n{folded}");
    check_trace(read_json(&folder.join("trace.json"))?["traceEvents"].as_array().context("there are no events")?)
}

fn check_trace(events: &[Value]) -> Result<()> {
    for (category, name) in [
        ("compilation", "compile Recorded.length"),
        ("fault", "null check fault"),
        ("fault", "poll fault"),
        ("deoptimization", "unpack Recorded.length"),
        ("collection", "full "),
        ("safepoint", "safepoint: collect"),
        ("safepoint", "handshake: dump threads"),
        ("safepoint", "stopped"),
    ] {
        let is_named = |event: &Value| event["name"].as_str().is_some_and(|text| text.starts_with(name));
        ensure!(events.iter().any(|event| event["cat"] == category && is_named(event)), "the trace has no `{name}`");
    }
    let label = |event: &Value, kind: &str, id: &str| {
        let found = events.iter().find(|label| label["name"] == kind && label[id] == event[id]);
        found.and_then(|label| label["args"]["name"].as_str()).unwrap_or_default()
    };
    let mut faults = events.iter().filter(|event| event["name"] == "poll fault");
    let is_placed = |fault| {
        label(fault, "process_name", "pid").starts_with("CPU ") && label(fault, "thread_name", "tid") == ODD_THREAD
    };
    ensure!(faults.any(is_placed), "no fault is on the worker's track");

    // Perfetto drops a span that overlaps only part of another.
    let mut tracks: HashMap<_, Vec<_>> = HashMap::new();
    for span in events.iter().filter(|event| event["ph"] == "X") {
        let [start, length] = ["ts", "dur"].map(|key| (span[key].as_f64().unwrap_or(f64::NAN) * 1000.0).round());
        tracks.entry(span["tid"].as_u64()).or_default().push(start..start + length);
    }
    for spans in tracks.values() {
        let crosses =
            |a: &&std::ops::Range<f64>| spans.iter().any(|b| a.start < b.start && b.start < a.end && a.end < b.end);
        ensure!(spans.iter().find(crosses).is_none(), "two spans of a track cross");
    }
    Ok(())
}

fn flame_graph(vm: Vm, folder: &Path) -> Result<()> {
    record(vm, &["-Xshare:off", "--profile", "graph.svg"], folder)?;
    let text = fs::read_to_string(folder.join("graph.svg"))?;
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let graph = roxmltree::Document::parse_with_options(&text, options)?;
    let titles: Vec<_> =
        graph.descendants().filter(|node| node.has_tag_name("title")).filter_map(|node| node.text()).collect();
    for frame in [FOLDED_THREAD, &format!("{FOLDED_CLASS}.mix"), "java.lang.System.initPhase2", "hotplate_"] {
        ensure!(titles.iter().any(|title| title.starts_with(frame)), "the graph has no `{frame}`");
    }
    Ok(())
}

/// Returns the table, the JSON and the page.
fn lab(arguments: &str, folder: &Path) -> Result<(String, Value, String)> {
    let mut command = std::process::Command::new(workspace::hotplate()?);
    command.current_dir(folder).args(["lab", "--timeout=120", "-cp"]).arg(workspace::classes()?);
    let outcome = Outcome::of(command.args(arguments.split(' ')))?;
    ensure!(outcome.status == 0, "status {}:\n{}", outcome.status, outcome.transcript);
    let page = fs::read_to_string(folder.join("hotplate-lab.html"))?;
    ensure!(page.contains("<svg") && !["src=", "href=", "url("].iter().any(|link| page.contains(link)), "{page}");
    Ok((String::from_utf8(outcome.transcript.output)?, read_json(&folder.join("hotplate-lab.json"))?, page))
}

fn lab_compares_mechanisms(folder: &Path) -> Result<()> {
    let (table, json, _) = lab(
        "--accel=tcg --cpus=2 --repeats=1 --workloads=loop --mechanisms=cpu-page,branch,interrupt --machines=metal",
        folder,
    )?;
    ensure!(json["accelerator"] == "tcg" && table.matches("| metal ").count() == 6, "{table}");
    let (polls, stops) = (&json["unarmed_polls"], &json["time_to_safepoint"]);
    ensure!(polls[0]["cost"].is_f64() && polls[2]["cost"].is_null(), "interrupt is not the baseline: {polls}");
    for (index, mechanism) in ["cpu-page", "branch", "interrupt"].into_iter().enumerate() {
        let row = &stops[index];
        let times = ["median_us", "p99_us", "max_us"].map(|key| row[key].as_f64());
        ensure!(row["mechanism"] == mechanism && times[0] > Some(0.0) && times.is_sorted(), "{row}");
    }
    ensure!(stops[1]["median_phases_us"]["fault"] == 0.0, "a branch has faulted: {}", stops[1]);
    Ok(())
}

fn lab_runs_a_program(folder: &Path) -> Result<()> {
    let (table, json, page) = lab("--machines=hosted --cpus=1 --repeats=2 --mechanisms=thread-page Recorded", folder)?;
    let time = &json["unarmed_polls"][0]["time"];
    ensure!(time["least"].as_f64() < time["most"].as_f64(), "two repeats have no spread: {time}");
    ensure!(json["time_to_safepoint"][0]["stops"].as_u64() > Some(0), "nothing was stopped: {json}");
    ensure!(table.contains("| program ") && !page.contains("<b>"), "{table}");
    Ok(())
}
