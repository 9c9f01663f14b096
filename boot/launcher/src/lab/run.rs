//! One VM of the lab's: its command line, and what is read from its output and its trace.

use super::settings::{Machine, Settings, Workload};
use crate::{
    options::{Options, Target},
    recording::trace::{self, TimeToSafepoint, Trace},
};
use anyhow::{Context, Result, bail, ensure};
use hotplate_files::Scratch;
use hotplate_protocol::{SafepointPoll, events::PERIODIC_SAFEPOINT};
use nix::{
    sched::{CpuSet, sched_getaffinity, sched_setaffinity},
    unistd::Pid,
};
use std::{
    env,
    ffi::OsString,
    fmt, fs,
    os::unix::ffi::OsStringExt,
    process::{Command, Output, Stdio},
};

const WORKLOADS: &str = include_str!("Workloads.java");
/// The workloads are then compiled before they are timed, and a VM that hangs does not hang the lab. A boot image for
/// each combination would cost more than it saves.
const WORKLOAD_OPTIONS: [&str; 4] = ["-XX:-BackgroundCompilation", "-Xshare:off", "-Xmx128m", "--timeout=120"];

/// What every run runs.
pub struct Subject {
    pub title: String,
    pub workloads: Vec<Workload>,
    /// The user's options, the program, and its arguments.
    words: Vec<OsString>,
    folder: Scratch,
}

impl Subject {
    pub fn new(options: &Options, target: Option<Target>) -> Result<Self> {
        let folder = Scratch::new().context("cannot make a temporary folder")?;
        let mut words = options.words(|name| !Settings::OPTIONS.contains(&name));
        let chosen = &options.lab.workloads;
        let Some(target) = target else {
            let workloads = if chosen.is_empty() { Workload::BUILT_IN.into() } else { chosen.clone() };
            let source = folder.path().join("Workloads.java");
            fs::write(&source, WORKLOADS)?;
            words.splice(..0, WORKLOAD_OPTIONS.map(OsString::from));
            words.push(source.into());
            words.extend(workloads.iter().map(|workload| workload.name.into()));
            return Ok(Self { title: "the built-in workloads".into(), workloads, words, folder });
        };
        ensure!(chosen.is_empty(), "--workloads chooses among the built-in ones, and takes no program");
        words.extend(matches!(target, Target::Jar(_)).then(|| "-jar".into()));
        words.extend(matches!(target, Target::Module(_)).then(|| "-m".into()));
        let (Target::Named(title) | Target::Jar(title) | Target::Module(title)) = target else {
            bail!("the lab has no console")
        };
        words.push(title.clone().into());
        words.extend(options.config.arguments.iter().cloned().map(OsString::from_vec));
        Ok(Self { title, workloads: vec![Workload::PROGRAM], words, folder })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To time the workloads while the lab asks for no safepoint.
    Unarmed,
    Stops,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Run {
    pub machine: Machine,
    pub cpus: u32,
    pub mechanism: SafepointPoll,
    pub purpose: Purpose,
}

/// Of one workload in one run.
pub struct Measurement {
    pub run: Run,
    pub workload: Workload,
    /// In the workload's unit.
    pub time: f64,
    pub stops: Vec<TimeToSafepoint>,
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let purpose = if self.purpose == Purpose::Stops { "time to safepoint" } else { "unarmed polls" };
        write!(out, "{}, --smp {}, {}: {purpose}", self.machine.name(), self.cpus, self.mechanism.name())
    }
}

impl Run {
    pub fn measure(self, subject: &Subject) -> Result<Vec<Measurement>> {
        let (printed, trace) = self.execute(subject)?;
        let periodic = format!("{}: {PERIODIC_SAFEPOINT}", trace::SAFEPOINT);
        let stops = trace.entries.iter().filter(|entry| entry.category == trace::SAFEPOINT && entry.name == periodic);
        // One that found no thread running has no such arguments.
        let stops: Vec<TimeToSafepoint> =
            stops.filter_map(|stop| serde_json::from_value(stop.args.clone()).ok()).collect();
        if subject.workloads == [Workload::PROGRAM] {
            let life = trace.entries.iter().find(|entry| entry.category == trace::RUN).and_then(|run| run.duration);
            let time = life.context("the trace has no end")? / 1000.0;
            return Ok(vec![Measurement { run: self, workload: Workload::PROGRAM, time, stops }]);
        }
        let mut lines = printed.lines();
        let measurement = |&workload: &Workload| {
            let time = lines.next().and_then(|line| line.parse().ok());
            let time = time.with_context(|| format!("{} has printed no time", workload.name))?;
            let stops = stops.iter().filter(|stop| stop.last_thread == workload.name).cloned().collect();
            Ok(Measurement { run: self, workload, time, stops })
        };
        subject.workloads.iter().map(measurement).collect()
    }

    fn execute(self, subject: &Subject) -> Result<(String, Trace)> {
        let trace = subject.folder.path().join("trace.json");
        let mut command = Command::new(env::current_exe()?);
        command.args((self.machine == Machine::Hosted).then_some("--hosted"));
        command.args([format!("--smp={}", self.cpus), format!("-XX:SafepointPoll={}", self.mechanism.name())]);
        command.args((self.purpose == Purpose::Stops).then_some("-XX:GuaranteedSafepointInterval=1"));
        command.arg("--trace").arg(&trace).args(&subject.words).stdin(Stdio::null());
        let output = match self.machine {
            Machine::Metal => command.output()?,
            Machine::Hosted => output_on_cpus(&mut command, self.cpus)?,
        };
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "the program has ended with {}\n{}", output.status, errors.trim_end());
        Ok((String::from_utf8_lossy(&output.stdout).into_owned(), serde_json::from_slice(&fs::read(trace)?)?))
    }
}

/// `--smp` does not confine a process, so it inherits a set of CPUs from a thread that has confined itself.
fn output_on_cpus(command: &mut Command, count: u32) -> Result<Output> {
    let confined = || {
        let (this_thread, mut chosen) = (Pid::from_raw(0), CpuSet::new());
        let allowed = sched_getaffinity(this_thread)?;
        let cpus = (0..CpuSet::count()).filter(|&cpu| allowed.is_set(cpu) == Ok(true));
        cpus.take(count as usize).try_for_each(|cpu| chosen.set(cpu))?;
        sched_setaffinity(this_thread, &chosen)?;
        Ok(command.output()?)
    };
    std::thread::scope(|scope| scope.spawn(confined).join().expect("the thread does not panic"))
}
