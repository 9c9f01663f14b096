//! Whole command lines, good and bad, run on both VMs and compared.

use std::{fs, path::Path, process::Command};

use anyhow::{Result, ensure};
use hotplate_harness::Expectation;
use libtest_mimic::Trial;

use crate::{
    programs::passes,
    run::{Outcome, Vm},
    trial, workspace,
};

/// A name, the status that `java` must give, and the arguments. `@C` is the class path and `@T` is `tests/`.
const CASES: &[(&str, i32, &str)] = &[
    ("hello", 0, "@T/../examples/Hello.java"),
    ("jar", 7, "-jar exit.jar exit 7"),
    ("module", 0, "-Xms64m -m jdk.jartool/sun.tools.jar.Main --version"),
    ("missing_module", 1, "-m absent"),
    ("status_wraps", 255, "-cp @C Exit exit -1"),
    ("halt", 42, "-cp @C Exit halt 42"),
    ("exit_from_another_thread", 2, "-cp @C Exit thread 2"),
    ("surroundings", 0, "-Xshare:on -Dcolour=green -cp @C Surroundings"),
    ("other_user_dir", 0, "-Xshare:on -Duser.dir=@C -cp @C Surroundings"),
    ("missing_class", 1, "-cp @C no.such.Main"),
    ("missing_jar", 1, "-jar absent.jar"),
    ("damaged_jar", 1, "-jar Broken.java"),
    ("jar_without_main_class", 1, "-jar library.jar"),
    ("missing_main", 1, "-cp @C BadMains"),
    ("main_not_static", 1, "-cp @C BadMains$NotStatic"),
    ("main_not_void", 1, "-cp @C BadMains$NotVoid"),
    ("main_class_fails", 1, "-cp @C BadMains$FailsToInitialize"),
    ("source_does_not_compile", 1, "Broken.java"),
];

const RHINO: &str = "-cp /usr/share/java/js.jar org.mozilla.javascript.tools.shell.Main script.js";
const RHINO_LOGS: [&str; 4] = ["[jit] compiled org*mozilla", "[deoptimization] unpack", "[safepoint]", "[gc] young"];

/// Between them they use every instruction that a CPU may lack, and have threads preempted.
const CPU_PROGRAMS: [&str; 3] =
    ["programs/IntegerArithmetic.java", "programs/FloatingPoint.java", "programs/Races.java"];

/// Each example, with the options of its comment and a line that it promises.
const EXAMPLES: [(&str, &str); 3] = [
    ("Safepoint", "[safepoint] thread \"spinner\" faulted"),
    ("UncommonTrap", "[deoptimization] unpack UncommonTrap.twice: trap, 2 frames, 1 monitor"),
    ("Invalidation", "[deoptimization] unpack Invalidation.cornersOf: lazy"),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![];
    for vm in [Vm::Hosted, Vm::TwoCpus] {
        for &(name, status, arguments) in CASES {
            trials.push(trial(format!("{}::launch::{name}", vm.name()), move |folder| {
                prepare(arguments, folder)?;
                compare_with_java(vm, status, arguments, &[], folder)
            }));
        }
        trials.push(trial(format!("{}::rhino", vm.name()), move |folder| {
            fs::copy(workspace::source("fixtures/script.js"), folder.join("script.js"))?;
            compare_with_java(vm, 0, RHINO, &RHINO_LOGS.map(Expectation::some), folder)
        }));
    }
    trials.push(trial("launch::environment".into(), environment_is_read_as_java_reads_it));
    trials.push(trial("launch::version".into(), version_reads_as_javas));
    for machine in ["microvm", "q35"] {
        for (cpu, option) in [("avx", "--accel=tcg"), ("sse2", "--qemu=-cpu qemu64")] {
            let options = ["--machine", machine, "--accel=tcg", option];
            trials.push(trial(format!("machines::{machine}::{cpu}"), move |_| passes(&options, &CPU_PROGRAMS)));
        }
    }
    trials.extend(EXAMPLES.map(|(name, line)| {
        trial(format!("{}::example::{name}", Vm::TwoCpus.name()), move |folder| check_example(name, line, folder))
    }));
    trials
}

/// Makes the files that `arguments` name.
fn prepare(arguments: &str, folder: &Path) -> Result<()> {
    fs::write(folder.join("Broken.java"), "class Broken {\n    int value = \"text\";\n}\n")?;
    for (jar, options) in [("exit.jar", &["--main-class", "Exit"][..]), ("library.jar", &[])] {
        if arguments.contains(jar) {
            let mut command = Command::new("jar");
            command.current_dir(folder).args(["--create", "--file", jar]).args(options);
            workspace::run_tool(command.arg("-C").arg(workspace::classes()?).arg("."))?;
        }
    }
    Ok(())
}

fn compare_with_java(vm: Vm, status: i32, arguments: &str, logs: &[Expectation], folder: &Path) -> Result<()> {
    let (classes, tests) = (workspace::classes()?.to_string_lossy(), workspace::source(""));
    let expand = |argument: &str| argument.replace("@C", &classes).replace("@T/", &tests.to_string_lossy());
    let arguments: Vec<_> = arguments.split(' ').map(expand).collect();
    let expected = Outcome::of(Vm::Java.command(folder)?.args(&arguments))?;
    ensure!(expected.status == status, "java itself gave status {}:\n{}", expected.status, expected.transcript);
    let outcome = Outcome::of(vm.command(folder)?.args(Expectation::option(logs)).args(&arguments))?;
    outcome.check(status, &expected.transcript)?;
    Expectation::check_all(logs, &outcome.log)
}

fn check_example(name: &str, line: &str, folder: &Path) -> Result<()> {
    let source = workspace::source(&format!("../examples/{name}.java"));
    let text = fs::read_to_string(&source)?;
    let options = text.split_whitespace().skip_while(|&word| word != "./qemu-run.sh").skip(1);
    let options = options.take_while(|word| word.starts_with('-'));
    let outcome = Outcome::of(Vm::TwoCpus.command(folder)?.args(options).arg(source))?;
    ensure!(outcome.status == 0, "status {}:\n{}", outcome.status, outcome.transcript);
    Expectation::check_all(&[Expectation::some(line)], &outcome.log)
}

fn environment_is_read_as_java_reads_it(folder: &Path) -> Result<()> {
    let run = |vm: Vm| {
        let mut command = vm.command(folder)?;
        command
            .env("CLASSPATH", workspace::classes()?)
            .env("JAVA_TOOL_OPTIONS", "-Dodd=first")
            .env("JDK_JAVA_OPTIONS", "'-Dodd=a b'");
        Outcome::of(command.args(["Prowler", "echo", "file"]))
    };
    run(Vm::TwoCpus)?.check(0, &run(Vm::Java)?.transcript)
}

/// The last line names the VM.
fn version_reads_as_javas(folder: &Path) -> Result<()> {
    let java = Outcome::of(Vm::Java.command(folder)?.arg("-version"))?.transcript.to_string();
    let start = &java[..java.rfind("OpenJDK 64").unwrap_or(java.len())];
    Outcome::of(Vm::TwoCpus.command(folder)?.arg("-version"))?.check_mention(0, &format!("{start}Hotplate 64-Bit VM"))
}
