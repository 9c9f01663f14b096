//! What is timed, table by table.

use anyhow::Result;

use crate::kit::{self, Kit};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// From the start of the host's process to its exit. The two sides must print the same.
    WholeRun,
    /// What the program reports of itself.
    Reported,
}

pub struct Case {
    pub label: String,
    pub kit: &'static Kit,
    /// The main class and its arguments.
    pub arguments: Vec<String>,
    pub reading: Reading,
    pub repeats: usize,
    /// In QEMU.
    pub cpus: u32,
}

pub struct Table {
    pub title: &'static str,
    pub cases: Vec<Case>,
    pub has_mean: bool,
}

/// Each probe with what its size counts, and its usual size. It also runs at ten times that.
const BREADTH: [(&str, &str, u32); 10] = [
    ("JarLoading", "classes", 50),
    ("ReflectiveCalls", "calls", 1000),
    ("DeepThrows", "frames", 10),
    ("ContendedLock", "threads", 2),
    ("ThreadCreation", "threads", 50),
    ("FileTransfer", "KB", 2000),
    ("Printing", "lines", 200),
    ("YoungCollections", "thousand objects", 200),
    ("FullCollection", "thousand objects", 200),
    ("StopAll", "threads", 2),
];

fn case(label: &str, kit: &'static Kit, line: &str, reading: Reading, repeats: usize) -> Case {
    Case { label: label.into(), kit, arguments: line.split(' ').map(String::from).collect(), reading, repeats, cpus: 2 }
}

/// `patience` is how many milliseconds a benchmark must go without getting faster to count as warm.
pub fn tables(patience: u32, in_qemu: bool) -> Result<Vec<Table>> {
    use Reading::*;
    let starts = vec![
        case("Hello", &kit::BASE, "Hello", WholeRun, 5),
        case("Lambdas, streams, records", &kit::BASE, "Modern", WholeRun, 5),
    ];
    let latencies = vec![
        case("Stop a thread, read its stack", &kit::BASE, "Probe StopThread 200", Reported, 3),
        case("First null dereference", &kit::BASE, "Probe FirstTrap 100", Reported, 3),
        case("Park and unpark", &kit::BASE, "Probe ParkUnpark 2000", Reported, 3),
    ];
    let h2 = "org.h2.tools.RunScript -url jdbc:h2:./out/shop -script shop.sql -showResults";
    let ecj = "org.eclipse.jdt.internal.compiler.batch.Main -17 -proc:none -nowarn -d out @sources";
    let programs = vec![
        case("Rhino", &kit::RHINO, "org.mozilla.javascript.tools.shell.Main life.js", WholeRun, 3),
        case("H2", &kit::H2, h2, WholeRun, 3),
        case("Eclipse compiler", &kit::ECLIPSE, ecj, WholeRun, 3),
        case("javac", &kit::JAVAC, "com.sun.tools.javac.Main -proc:none -d out @sources", WholeRun, 3),
    ];
    let warm = |name: String| case(&name, &kit::BASE, &format!("Benchmark {name} {patience}"), Reported, 1);
    let breadth = BREADTH.iter().flat_map(|&(name, unit, usual)| {
        let kit = if name == "JarLoading" { &kit::H2 } else { &kit::BASE };
        [usual, 10 * usual]
            .map(|size| case(&format!("{name}, {size} {unit}"), kit, &format!("Probe {name} {size}"), Reported, 1))
    });
    let stop_all = |cpus| Case {
        cpus,
        ..case(&format!("StopAll, 4 threads, --smp {cpus}"), &kit::BASE, "Probe StopAll 4", Reported, 1)
    };
    let breadth = breadth.chain([1, 4].into_iter().filter(|_| in_qemu).map(stop_all));
    Ok(vec![
        Table { title: "Start to exit", cases: starts, has_mean: false },
        Table { title: "Latency", cases: latencies, has_mean: false },
        Table { title: "Whole runs", cases: programs, has_mean: true },
        Table {
            title: "Warm throughput",
            cases: kit::benchmark_names()?.into_iter().map(warm).collect(),
            has_mean: true,
        },
        Table { title: "Breadth", cases: breadth.collect(), has_mean: false },
    ])
}
