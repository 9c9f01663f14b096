//! Damaged classes and jars, and methods that are too much for the compiler.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};
use hotplate_harness::Expectation;

use super::as_on_java;
use crate::{
    run::{Outcome, Vm},
    workspace,
};

pub fn get_javas_errors(vm: Vm, folder: &Path) -> Result<()> {
    let classes = workspace::classes()?;
    let good = fs::read(classes.join("Answer.class"))?;
    let changed = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    let run = |vm: Vm, class_path: &str| Outcome::of(vm.command(folder)?.args(["-cp", class_path, "Answer"]));
    let (empty, truncated, too_new, no_magic) =
        (Vec::new(), good[..good.len() / 2].into(), changed(7, 65), changed(0, 0));
    for damaged in [empty, truncated, too_new, no_magic, [&good[..], &[0]].concat()] {
        fs::write(folder.join("Answer.class"), damaged)?;
        as_on_java(vm, |vm| run(vm, "."))?;
    }

    // `bipush 42; ireturn` becomes an `areturn`. The two VMs word the details differently.
    let code = good.windows(3).position(|bytes| bytes == [0x10, 42, 0xac]).context("the fixture has changed")?;
    fs::write(folder.join("Answer.class"), changed(code + 2, 0xb0))?;
    for vm in [Vm::Java, vm] {
        run(vm, ".")?.check_mention(1, "Unable to initialize main class Answer\nCaused by: java.lang.VerifyError")?;
    }

    let jar = folder.join("answer.jar");
    workspace::run_tool(Command::new("jar").arg("cfM").arg(&jar).arg("-C").arg(classes).arg("Answer.class"))?;
    let whole = fs::read(&jar)?;
    let mut scrambled = whole.clone();
    scrambled[50..90].fill(0xff);
    for damaged in [&whole[..whole.len() - 30], &scrambled, &[]] {
        fs::write(&jar, damaged)?;
        as_on_java(vm, |vm| run(vm, "answer.jar"))?;
    }
    Ok(())
}

pub fn huge_methods_stay_interpreted(vm: Vm, folder: &Path) -> Result<()> {
    let lines = |count: usize, line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let long = lines(5000, |n| format!("x = x * 31 + {n};"));
    let wide = lines(250, |n| format!("int v{n} = x + {n};"))
        + &lines(250, |n| format!("if (a[v{n} & 1] > x) v{} += a[1] / v{};", n * 7 % 250, (n + 1) % 250))
        + &lines(250, |n| format!("x ^= v{n};"));
    let deep = lines(200, |n| format!("for (int i{n} = 0; i{n} < a[0]; i{n}++) {{ x += i{n};")) + &"}".repeat(200);
    let guarded = "try { synchronized (a) { x += a[x & 1];".repeat(100) + &"} } catch (Error e) { x--; }".repeat(100);
    let methods = [("lengthy", long), ("wide", wide), ("deep", deep), ("guarded", guarded)];
    let bodies =
        methods.each_ref().map(|(name, body)| format!("static int {name}(int x, int[] a) {{ {body} return x; }}"));
    let calls = methods.map(|(name, _)| format!("sum += {name}(i, a);"));
    let main = format!("int sum = 0; int[] a = {{1, 2}}; for (int i = 1; i < 60; i++) {{ {} }}", calls.concat());
    let source = format!(
        "class Huge {{ {} public static void main(String[] s) {{ {main} System.out.println(sum); }} }}",
        bodies.concat()
    );
    fs::write(folder.join("Huge.java"), source)?;
    workspace::run_tool(Command::new("javac").current_dir(folder).args(["-J-Xss16m", "Huge.java"]))?;

    let expected = Outcome::of(Vm::Java.command(folder)?.arg("Huge"))?;
    // What the compiler takes has to fit in this memory.
    let outcome = Outcome::of(vm.command(folder)?.args([
        "--mem=256m",
        "-Xbatch",
        "-XX:CompileThreshold=40",
        "-Xlog:jit",
        "Huge",
    ]))?;
    outcome.check(0, &expected.transcript)?;
    let ends = ["gave up on Huge.lengthy: it is too long", "* Huge.wide", "* Huge.deep", "* Huge.guarded"];
    Expectation::check_all(&ends.map(|end| Expectation::some(&format!("[jit] {end}"))), &outcome.log)
}
