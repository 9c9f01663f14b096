//! What the commands report, through `--json`. Each fact is checked against another command's view of it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hotplate_platform::layout::{ARMED_PAGE, CODE, CPU_POLLING_PAGE, POLLING_PAGE};
use serde_json::{Value, json};

use super::session::{Session, number};
use crate::{run::Vm, workspace};

pub fn stop(vm: Vm, mechanism: &str, how: &str, folder: &Path) -> Result<()> {
    let option = format!("-XX:SafepointPoll={mechanism}");
    let mut console = Session::start(vm.command(folder)?.args([&option, "-cp"]).arg(super::tour_program()))?;
    console.run("run Tour$WarmUp")?;
    console.json("compile Tour.check")?.first(json!({"type": "compiled"}))?;
    console.run_all(&["run Tour &", "wait Tour.spin"])?;
    console.json("threads")?.first(json!({"name": "main", "method": "Tour.spin", "frame": "compiled"}))?;
    let spinner = json!({"type": "stopped", "name": "main", "how": how, "blob": "SafepointBlob for loops"});
    number(&console.json("safepoint")?.first(spinner.clone())?, "microseconds")?;

    let stop = console.json("stop")?;
    stop.first(json!({"type": "safepoint", "mechanism": mechanism}))?;
    let thread = stop.first(spinner)?;
    if how == "page fault" {
        let page = match mechanism {
            "thread-page" => ARMED_PAGE,
            "cpu-page" => CPU_POLLING_PAGE,
            _ => POLLING_PAGE,
        };
        let user_bit = if vm == Vm::Hosted { 4 } else { 0 };
        ensure!(number(&thread, "cr2")? == page as u64 && number(&thread, "error_code")? & !1 == user_bit, "{thread}");
    } else {
        ensure!(thread["cr2"].is_null() && thread["steps"].is_null() == (how == "branch"), "{thread}");
    }
    let poll = console.json("disasm Tour.check")?.first(json!({"address": thread["pc"]}))?;
    for kind in ["poll", "oop map", "scope"] {
        ensure!(poll["notes"].as_array().into_iter().flatten().any(|note| note["kind"] == kind), "no {kind}: {poll}");
    }

    let registers = &stop.first(json!({"type": "registers", "id": thread["id"]}))?["values"];
    let stack = console.json("stack main")?;
    stack.first(json!({"depth": 0, "kind": "compiled", "pc": thread["pc"], "fp": registers["rbp"]}))?;
    stack.first(json!({"method": "Tour.spin", "inlined": true}))?;
    stack.first(json!({"slot": "monitor 0"}))?;
    let turns = stack.first(json!({"slot": "local 1 (turns)"}))?;
    let saved = number(registers, turns["location"].as_str().context("it has no place")?)?;
    ensure!(turns["value"] == format!("long {saved}"), "{turns} is not in {registers}");

    console.json("deopt Tour.spin")?.first(json!({"method": "Tour.check", "frames": 1}))?;
    let resumed = console.json("resume")?.first(json!({"name": "main"}))?;
    ensure!(resumed["code"].as_str().is_some_and(|code| code.starts_with("DeoptimizationBlob")), "{resumed}");
    let array = console.json("vframes main")?;
    array.first(json!({"type": "vframe_array", "pc": thread["pc"], "elements": 2}))?;
    array.first(json!({"slot": turns["slot"], "value": turns["value"]}))?;
    array.first(json!({"type": "unroll_block"}))?;
    array.first(json!({"when": "after", "frame": "interpreted Tour.spin"}))?;
    let output = console.run_all(&["run Tour$Finish", "wait"])?;
    ensure!(output == ["the sum is right"], "{output:?}");
    console.finish()
}

fn start_with_fixtures(vm: Vm, folder: &Path) -> Result<Session> {
    Session::start(vm.command(folder)?.args(["-XX:-BackgroundCompilation", "-cp"]).arg(workspace::classes()?))
}

pub fn memory(vm: Vm, folder: &Path) -> Result<()> {
    let mut console = start_with_fixtures(vm, folder)?;
    console.json("help")?.first(json!({"name": "redefine"}))?;
    console.json("log alloc")?.first(json!({"tag": "alloc", "on": false}))?;

    // A call that has no profile gets an inline cache, whose stub stays in its queue until a safepoint.
    let code = console.json("compile Greeting.measure")?.first(json!({"type": "compiled"}))?;
    ensure!(console.run("run Greeting")? == ["hello"], "an unfinished line has run into the answer");
    let stub = "inline cache at Greeting.measure@1 becomes monomorphic for java.lang.StringBuilder";
    console.json("stubs 'inline cache stubs'")?.first(json!({"type": "stub", "name": stub}))?;
    console.run("safepoint")?;
    console.json("stubs")?.first(json!({"name": "inline cache stubs", "count": 0}))?;

    console.json("blobs")?.first(json!({"kind": "SafepointBlob", "count": 2}))?;
    console.json("blobs CompiledMethod")?.first(json!({"name": "Greeting.measure", "start": code["start"]}))?;
    let mut find = |address: &Value| console.json(&format!("find {address}"));
    find(&code["start"])?.first(json!({"owner": "CompiledMethod Greeting.measure", "permissions": "r-x"}))?;
    find(&json!("0x10"))?.first(json!({"region": "null guard"}))?;
    let class = console.json("universe")?.first(json!({"name": "java.lang.String"}))?;
    console.json(&format!("find {}", class["address"]))?.first(json!({"owner": "class java.lang.String"}))?;

    let maps = console.json("maps")?;
    maps.first(json!({"start": format!("{:#x}", CODE.start), "permissions": "r-x"}))?;
    maps.first(json!({"name": "Java heap", "permissions": "rw-"}))?;
    ensure!(maps.all(&json!({"permissions": "rwx"})).is_empty(), "{maps:?}");
    let rows = console.json("codeheap")?;
    let has_method = |row: &&Value| row["cells"].as_str().is_some_and(|cells| cells.contains('C'));
    ensure!(rows.all(&json!({"type": "segments"})).iter().any(has_method), "{rows:?}");
    let collection = console.json("gc")?.first(json!({"type": "gc"}))?;
    ensure!(number(&collection, "used_after")? < number(&collection, "used_before")?, "{collection}");
    console.finish()
}

pub fn unloading(vm: Vm, folder: &Path) -> Result<()> {
    let mut console = start_with_fixtures(vm, folder)?;
    let mut after = |command| {
        console.run_all(&[command, "gc"])?;
        let universe = console.json("universe")?.first(json!({"type": "universe"}))?;
        let heap = console.json("codeheap")?.first(json!({"type": "codeheap"}))?;
        let methods = console.json("blobs CompiledMethod")?;
        let is_plugin = |blob: &&&Value| blob["name"].as_str().is_some_and(|name| name.starts_with("Churn$Plugin"));
        let compiled = methods.all(&json!({})).iter().filter(is_plugin).count() as u64;
        anyhow::Ok([number(&universe, "classes")?, number(&universe, "metadata")?, number(&heap, "used")?, compiled])
    };
    let [before, loaded, dropped] = [after("run Churn 1")?, after("run Churn 10000")?, after("run Churn")?];
    let figures = format!("classes, metadata, code and plugins' methods: {before:?}, {loaded:?}, {dropped:?}");
    ensure!(loaded[0] - dropped[0] == 10_000 && loaded[3] >= 100 && dropped[3] == 0, "{figures}");
    ensure!(dropped[1] < before[1] + (loaded[1] - before[1]) / 10 && dropped[2] + 100 * 64 < loaded[2], "{figures}");
    console.finish()
}
