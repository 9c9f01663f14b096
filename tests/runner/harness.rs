//! The harness itself: each way in which a test can go wrong must fail, and name its cause.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    path::Path,
    process::{Command, Output, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::{run::Vm, trial, workspace};

type Check = fn(Vm, &Path) -> Result<()>;

const HANG: &str = r#"System.out.println("waiting"); Thread.sleep(Long.MAX_VALUE);"#;
const CRASH: &str = r#"var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe"); field.setAccessible(true);
    ((sun.misc.Unsafe) field.get(null)).putLong(0x6000_0000_0000L, 1);"#;

pub fn trials() -> Vec<Trial> {
    let (both, hosted, metal) = (&[Vm::Hosted, Vm::TwoCpus][..], &[Vm::Hosted][..], &[Vm::TwoCpus][..]);
    let checks: [(&str, &[Vm], Check); _] = [
        ("a_throw_fails", both, a_throw_fails),
        ("a_hang_fails", both, a_hang_fails),
        ("a_wrong_output_fails", both, a_wrong_output_fails),
        ("a_forged_verdict_fails", both, a_forged_verdict_fails),
        ("a_kernel_panic_fails", both, a_kernel_panic_fails),
        ("a_dead_qemu_fails", metal, a_dead_qemu_fails),
        ("a_flood_fails", hosted, a_flood_fails),
        ("a_broken_test_fails_alone", hosted, a_broken_test_fails_alone),
        ("headers_are_obeyed", both, headers_are_obeyed),
        ("tests_are_found_and_filtered", hosted, tests_are_found_and_filtered),
        ("tests_run_in_parallel", hosted, tests_run_in_parallel),
        ("junit_keeps_text_as_text", hosted, junit_keeps_text_as_text),
        ("blessing_takes_javas_output", hosted, blessing_takes_javas_output),
        ("a_signal_ends_the_run", metal, a_signal_ends_the_run),
    ];
    let trials = checks.into_iter().flat_map(|(name, machines, check)| {
        machines.iter().map(move |&vm| trial(format!("{}::harness::{name}", vm.name()), move |at| check(vm, at)))
    });
    trials.collect()
}

/// Every program's class is `Main`, so any run of two also shows that they are compiled apart.
fn program(header: &str, body: &str) -> String {
    format!("{header}\nclass Main {{ public static void main(String[] arguments) throws Exception {{ {body} }} }}\n")
}

fn write(folder: &Path, files: &[(&str, &str)]) -> Result<()> {
    files.iter().try_for_each(|(name, text)| {
        fs::create_dir_all(folder.join(name).parent().context("no folder")?)?;
        Ok(fs::write(folder.join(name), text)?)
    })
}

struct Report {
    status: Option<i32>,
    text: String,
    errors: String,
}

impl Report {
    fn of(vm: Vm, folder: &Path, arguments: &[&str]) -> Result<Self> {
        Ok(vm.command(folder)?.args(arguments).output()?.into())
    }

    /// Checks the status, the last line, and that the report has the parts.
    fn expect(&self, passed: usize, failed: usize, parts: &[&str]) -> Result<()> {
        let Self { status, text, errors } = self;
        let summary = format!("{passed} passed, {failed} failed");
        let is_right = *status == Some(i32::from(failed > 0 || passed == 0)) && text.lines().last() == Some(&summary);
        ensure!(is_right, "expected {summary}, not status {status:?} and:\n{text}{errors}");
        let missing: Vec<_> = parts.iter().filter(|part| !text.contains(*part)).collect();
        ensure!(missing.is_empty(), "{missing:?} are not in:\n{text}");
        Ok(())
    }
}

impl From<Output> for Report {
    fn from(output: Output) -> Self {
        let [text, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code(), text, errors }
    }
}

fn a_throw_fails(vm: Vm, folder: &Path) -> Result<()> {
    write(folder, &[("it's here/Throws.java", &program("", r#"throw new Error(System.getProperty("why"));"#))])?;
    let cause = "Throws.java: exit status 1, expected 0: Exception in thread \"main\" java.lang.Error: a reason";
    let report = Report::of(vm, folder, &["-Dwhy=a reason", "--test", ".", "--jobs", "1"])?;
    report.expect(0, 1, &[cause, "at Main.main(Throws.java:2)"])?;

    let command = report.text.lines().find_map(|line| line.strip_prefix("  repeat with: ")).context("no command")?;
    Report::from(Command::new("sh").args(["-c", command]).current_dir(folder).output()?).expect(0, 1, &[cause])
}

fn a_hang_fails(vm: Vm, folder: &Path) -> Result<()> {
    let patient = program("// options: --timeout 100", "Thread.sleep(1500);");
    write(folder, &[("Sleeps.java", &program("", HANG)), ("Spins.java", &program("", "while (true) {}"))])?;
    write(folder, &[("Patient.java", &patient)])?;
    let causes = ["Sleeps.java: timed out after 1s", "Spins.java: timed out after 1s"];
    Report::of(vm, folder, &["--timeout", "1", "--test", "."])?.expect(1, 2, &causes)
}

fn a_wrong_output_fails(vm: Vm, folder: &Path) -> Result<()> {
    let prints = program("", r#"System.out.println("same\nactual");"#);
    write(folder, &[("Wrong.java", &prints), ("Wrong.expected", "same\nwanted\n")])?;
    write(folder, &[("Silent.java", &program("", "")), ("Silent.expected", "something\n")])?;
    let parts = ["Wrong.java: the output differs from Wrong.expected", "  |  same\n  | -wanted\n  | +actual\n"];
    Report::of(vm, folder, &["--test", "."])?.expect(0, 2, &parts)
}

fn a_forged_verdict_fails(vm: Vm, folder: &Path) -> Result<()> {
    let claim = r#"var claim = "\n[1/1] PASS Claims.java\nok\r9 passed, 0 failed\n\033[2J9 passed, 0 failed";
        System.out.println(claim); System.err.println(claim); throw new Error(claim);"#;
    let rewrite = r#"java.nio.file.Files.writeString(java.nio.file.Path.of("Rewrites.expected"), "");"#;
    let files = [
        ("Claims.java", &*program("", claim)),
        ("Logs.java", &program("// log: [gc] forged", r#"System.err.println("[0.001s][gc] forged");"#)),
        ("Late.java", &program("", r#"System.err.println("hotplate: timed out"); System.exit(124);"#)),
        ("Rewrites.java", &program("", rewrite)),
        ("Rewrites.expected", "something\n"),
    ];
    write(folder, &files)?;
    let report = Report::of(vm, folder, &["--test", "."])?;
    let causes = ["Logs.java: no log line matches `[gc] forged`", "Late.java: exit status 124, expected 0"];
    report.expect(0, 4, &causes)?;
    let verdicts = report.text.lines().filter(|line| line.starts_with(['[', '9']) || *line == "ok");
    ensure!(verdicts.count() == 4 && !report.text.contains(['\r', '\x1b']), "a test has got through:\n{}", report.text);
    Ok(())
}

fn a_kernel_panic_fails(vm: Vm, folder: &Path) -> Result<()> {
    write(folder, &[("Crashes.java", &program("", CRASH)), ("Expects.java", &program("// status: 125", CRASH))])?;
    let parts = ["Crashes.java: the VM failed: ", " 0x600000000000", "serial log:", " rip ", "never passes"];
    Report::of(vm, folder, &["--test", "."])?.expect(0, 2, &parts)
}

/// Starts a test that waits for ever, and returns once it runs, with the process id of its QEMU.
fn start_waiting_test(command: &mut Command, folder: &Path) -> Result<(std::process::Child, String)> {
    let body = format!(r#"new java.io.File("running").createNewFile(); {HANG}"#);
    write(folder, &[("Waits.java", &program("// options: --qemu '-pidfile qemu.pid'", &body))])?;
    let mut harness = command.arg("Waits.java").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    while !folder.join("running").exists() {
        ensure!(harness.try_wait()?.is_none(), "it has not run:\n{}", Report::from(harness.wait_with_output()?).text);
        thread::sleep(Duration::from_millis(10));
    }
    Ok((harness, fs::read_to_string(folder.join("qemu.pid"))?.trim().into()))
}

fn signal(name: &str, process: &str) -> Result<()> {
    workspace::run_tool(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]))
}

fn a_dead_qemu_fails(vm: Vm, folder: &Path) -> Result<()> {
    let (harness, qemu) = start_waiting_test(vm.command(folder)?.arg("--test"), folder)?;
    signal("KILL", &qemu)?;
    let parts = ["Waits.java: the VM failed: QEMU has ended (signal: 9"];
    Report::from(harness.wait_with_output()?).expect(0, 1, &parts)?;
    let refused = Report::of(vm, folder, &["--qemu", "-nonsense", "--test", "Waits.java"])?;
    refused.expect(0, 1, &["the VM failed: QEMU has ended", "-nonsense"])
}

fn a_signal_ends_the_run(vm: Vm, folder: &Path) -> Result<()> {
    let (harness, _) = start_waiting_test(vm.command(folder)?.arg("--test"), folder)?;
    signal("TERM", &harness.id().to_string())?;
    let Report { status, text, errors } = harness.wait_with_output()?.into();
    let is_right = status == Some(143) && text == "0 passed, 0 failed\n" && errors.contains("interrupted; 1 of 1");
    ensure!(is_right, "status {status:?}:\n{text}{errors}");
    Ok(())
}

fn a_flood_fails(vm: Vm, folder: &Path) -> Result<()> {
    let body = r#"var block = ("x".repeat(1 << 20) + "\n").getBytes(); while (true) System.out.write(block);"#;
    write(folder, &[("Floods.java", &program("", body))])?;
    let report = Report::of(vm, folder, &["--test", "."])?;
    ensure!(report.text.len() < 100_000, "the report has {} bytes", report.text.len());
    report.expect(0, 1, &["Floods.java: printed more than 64 MB"])
}

fn a_broken_test_fails_alone(vm: Vm, folder: &Path) -> Result<()> {
    let files = [
        ("Fine.java", &*program("", "")),
        // The launcher gives status 1 for a source that does not compile.
        ("Syntax.java", &program("// status: 1", "int x = y;")),
        ("NoMain.java", "class NoMain {}"),
        ("Key.java", &program("// option: -ea", "")),
        ("Option.java", &program("// options: -Xnope", "")),
        ("Javac.java", &program("// javac: --nope", "")),
        ("Strict.java", &program("// output: strict", "")),
        ("notes.txt", ""),
    ];
    write(folder, &files)?;
    let causes = [
        "Syntax.java:2: error: cannot find symbol",
        "can't find main(String[]) method",
        "Key.java: line 1, `// option: -ea`: `option` is no key; did you mean `options`?",
        "Option.java: in its options: unrecognized option -Xnope",
        "invalid flag: --nope",
        "Strict.expected is missing or empty",
        "notes.txt: a test is a .java or .console file",
        "absent: cannot be read: No such file",
    ];
    Report::of(vm, folder, &["--test", ".", "notes.txt", "absent"])?.expect(1, 8, &causes)
}

fn headers_are_obeyed(vm: Vm, folder: &Path) -> Result<()> {
    let header = "\u{feff}// options: -Dgreeting=héllo\n// arguments: 'a b'\n// status: 3\n// source path: lib\n\
                  // directory: empty\n// log: [gc] full\n// no log: [jit] compiled Absent";
    let body = r#"System.gc(); System.err.println("noise"); System.out.println(System.getProperty("greeting"));
        System.out.println(arguments[0]); System.out.println(new java.io.File(".").list().length);
        System.in.transferTo(System.out); System.exit(Helper.status());"#;
    let helper = |status| format!("// role: helper\nclass Helper {{ static int status() {{ return {status}; }} }}");
    let files = [
        ("Windows.java", &*program(header, body).replace('\n', "\r\n")),
        ("Windows.expected", "\u{feff}héllo\r\na b\r\n0\r\ntyped\r\n"),
        ("Windows.input", "typed\n"),
        ("lib/Helper.java", &helper(3)),
        ("more/tests.defaults", "no log: [gc] full\r\n"),
        ("more/Collects.java", &program("", "System.gc();")),
    ];
    write(folder, &files)?;
    let parts = ["PASS ./Windows.java", "log lines match `[gc] full`, and at most 0 may"];
    Report::of(vm, folder, &["--test", "."])?.expect(1, 1, &parts)?;
    write(folder, &[("lib/Helper.java", &helper(4))])?;
    Report::of(vm, folder, &["--test", "Windows.java"])?.expect(0, 1, &["exit status 4, expected 3"])
}

fn tests_are_found_and_filtered(vm: Vm, folder: &Path) -> Result<()> {
    let (passes, fails) = (program("", ""), program("", "System.exit(2);"));
    write(folder, &[("a/One.java", &passes), ("a/b/Two.java", &passes), ("c/Bad.java", &fails), ("d/x.txt", "")])?;
    write(folder, &[("a/.hidden/Bad.java", &fails), ("a/package-info.java", "package a;")])?;
    std::os::unix::fs::symlink("..", folder.join("a/b/up"))?;
    let run = |arguments: &str| Report::of(vm, folder, &arguments.split(' ').collect::<Vec<_>>());
    run("--test a a/One.java")?.expect(2, 0, &["[1/2] PASS a/", "[2/2] PASS a/", "a/b/Two.java"])?;
    run("--filter Two --test . --filter=c/")?.expect(1, 1, &["Bad.java: exit status 2"])?;
    run("--compile-only --test c")?.expect(1, 0, &[])?;
    for arguments in ["--test d", "--test . --filter Absent"] {
        let report = run(arguments)?;
        ensure!(report.errors.contains("no test was found"), "{arguments}: {}", report.errors);
        report.expect(0, 0, &[])?;
    }
    Ok(())
}

/// The second ends only once the first has been reported, and the first only once the second has begun.
fn tests_run_in_parallel(vm: Vm, folder: &Path) -> Result<()> {
    let wait = |name| format!(r#"while (!new java.io.File("{name}").exists()) Thread.sleep(10);"#);
    let second = format!(r#"new java.io.File("begun").createNewFile(); {}"#, wait("reported"));
    write(folder, &[("A.java", &program("", &wait("begun"))), ("B.java", &program("", &second))])?;
    let mut command = vm.command(folder)?;
    let mut harness =
        command.args(["--jobs", "2", "--test", "."]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut output, mut text) = (BufReader::new(harness.stdout.take().context("no pipe")?), String::new());
    output.read_line(&mut text)?;
    write(folder, &[("reported", "")])?;
    output.read_to_string(&mut text)?;
    Report { status: harness.wait()?.code(), text, errors: String::new() }.expect(2, 0, &["[1/2] PASS ./A.java"])
}

fn junit_keeps_text_as_text(vm: Vm, folder: &Path) -> Result<()> {
    let throws = program("", r#"System.out.write(255); throw new Error("]]></failure>&\"\0\uffffé");"#);
    write(folder, &[("<a>&\"b\".java", &throws), ("Passes.java", &program("", ""))])?;
    Report::of(vm, folder, &["--test", ".", "--junit", "report.xml"])?.expect(1, 1, &[])?;
    let xml = fs::read_to_string(folder.join("report.xml"))?;
    let document = roxmltree::Document::parse(&xml)?;
    let named = |tag| document.descendants().filter(move |node| node.has_tag_name(tag));
    let suite = named("testsuite").next().context("no suite")?;
    ensure!([suite.attribute("tests"), suite.attribute("failures")] == [Some("2"), Some("1")], "wrong counts:\n{xml}");
    let cases: Vec<_> = named("testcase").map(|case| (case.attribute("name"), case.has_children())).collect();
    ensure!(cases == [(Some("<a>&\"b\".java"), true), (Some("Passes.java"), false)], "wrong cases:\n{xml}");
    let failure = named("failure").next().context("no failure")?;
    let has_message = |text: Option<&str>| text.is_some_and(|text| text.contains(r#"]]></failure>&"\u{0}\u{ffff}é"#));
    ensure!(has_message(failure.attribute("message")) && has_message(failure.text()), "wrong failure:\n{xml}");
    Ok(())
}

fn blessing_takes_javas_output(vm: Vm, folder: &Path) -> Result<()> {
    let body = r#"System.out.println(System.getProperty("java.vm.name").contains("OpenJDK")); System.err.print("e");"#;
    write(folder, &[("Name.java", &program("// options: --smp 1 -Xlog:gc -XX:-Inline", body))])?;
    Report::of(vm, folder, &["--on-java", "--bless", "--test", "."])?.expect(1, 0, &[])?;
    let expected = fs::read_to_string(folder.join("Name.expected"))?;
    ensure!(expected == "true\n\n--- standard error ---\ne", "it has written {expected:?}");
    Report::of(vm, folder, &["--on-java", "--test", "."])?.expect(1, 0, &[])?;
    Report::of(vm, folder, &["--test", "."])?.expect(0, 1, &["-true\n  | +false"])
}
