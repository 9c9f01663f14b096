//! `hotplate --test`: finds tests, runs each in a process of its own, judges them and reports. See `docs/testing.md`.
//!
//! A verdict rests only on what a program cannot fake by printing: its exit status, this process's clock, and a log
//! that arrives apart from its streams. Whatever it did print is only compared, or quoted as text.
#![forbid(unsafe_code)]

mod discover;
mod expected;
mod header;
mod junit;
mod log;
mod process;
mod report;
mod test;
mod text;
mod verdict;

pub use expected::Transcript;
pub use log::{Expectation, Log};
pub use test::{JAVA_OPTIONS, Kind, Launch, Test, Vm};

use anyhow::{Context, Result, bail};
use process::Interruption;
use report::{Finished, Report};
use std::{
    ffi::OsString,
    fs::File,
    num::NonZeroUsize,
    path::PathBuf,
    sync::{Mutex, mpsc},
    thread,
    time::Instant,
};
use verdict::{Failure, Verdict};

/// The exit status when a test fails, or there is none.
const STATUS_FAILED: i32 = 1;

#[derive(Default)]
pub struct Settings {
    pub paths: Vec<PathBuf>,
    /// If there are any, a test's path must contain one.
    pub filters: Vec<String>,
    pub junit: Option<PathBuf>,
    /// By default, one for each of the host's CPUs.
    pub jobs: Option<NonZeroUsize>,
    /// Writes each test's `.expected` file from what it prints.
    pub bless: bool,
    /// A test passes once it is compiled.
    pub compile_only: bool,
    pub on_java: bool,
}

/// What the harness needs from the `hotplate` command.
pub trait Launcher {
    /// Compiles the tests, and says for each in turn how to start it, or what is wrong with it.
    fn prepare(&self, tests: &[&Test]) -> Result<Vec<Result<Launch>>>;

    /// The command that repeats a test, up to its path.
    fn repeat_command(&self) -> Vec<OsString>;
}

/// A test that can start, or why it cannot.
type Job<'a> = Result<(&'a Test, Launch), Failure>;

/// Returns the exit status.
pub fn run(settings: &Settings, launcher: &impl Launcher) -> Result<i32> {
    if settings.paths.is_empty() {
        bail!("--test needs a file or a folder");
    }
    // It is made first, so that a wrong path shows at once and no earlier run's results are left in it.
    let create = |path| File::create(path).with_context(|| format!("cannot write {}", PathBuf::from(path).display()));
    let junit_file = settings.junit.as_ref().map(create).transpose()?;

    // Every test is read before any runs, so none can change what is expected of it.
    let mut found = discover::tests(&settings.paths, &settings.filters);
    found.retain(|(_, test)| !(settings.on_java && test.as_ref().is_ok_and(|test| test.header.is_unlike_java)));
    let readable: Vec<_> = found.iter().filter_map(|(_, test)| test.as_ref().ok()).collect();
    let mut launches = launcher.prepare(&readable)?.into_iter();
    let jobs = found.iter().map(|(path, test)| {
        let job = test.as_ref().map_err(Failure::from).and_then(|test| {
            let launch = launches.next().expect("each test has its launch");
            Ok((test, launch.as_ref().map_err(Failure::from)?.clone()))
        });
        (path, job)
    });

    let interruption = Interruption::watch()?;
    let mut report = Report::new(found.len(), launcher.repeat_command());
    run_in_parallel(jobs.collect(), settings, &interruption, &mut report)?;
    if let Some(file) = junit_file {
        junit::write(file, &report).context("cannot write the JUnit report")?;
    }
    if found.is_empty() {
        let reason = if settings.filters.is_empty() { "a test is a .java or .console file" } else { "see --filter" };
        eprintln!("hotplate: no test was found; {reason}");
    }
    if interruption.signal().is_some() {
        eprintln!("hotplate: interrupted; {} of {} tests have no verdict", report.unfinished(), found.len());
    }
    report.close()?;
    Ok(match interruption.signal() {
        Some(signal) => 128 + signal,
        None if found.is_empty() || report.failures().next().is_some() => STATUS_FAILED,
        None => 0,
    })
}

fn run_in_parallel(
    jobs: Vec<(&PathBuf, Job)>,
    settings: &Settings,
    interruption: &Interruption,
    report: &mut Report,
) -> Result<()> {
    let workers = settings.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get).min(jobs.len());
    let queue = Mutex::new(jobs.into_iter());
    let take = || queue.lock().expect("no holder panics").next();
    let (sender, results) = mpsc::channel();
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, workers) {
            scope.spawn(move || {
                while let Some((path, job)) = take() {
                    let start = Instant::now();
                    let verdict = run_one(job, settings, interruption);
                    let finished = Finished { path: path.clone(), time: start.elapsed(), verdict };
                    if interruption.signal().is_some() || sender.send(finished).is_err() {
                        break;
                    }
                }
            });
        }
        results.into_iter().try_for_each(|finished| report.add(finished)).context("cannot write the report")
    })
}

fn run_one(job: Job, settings: &Settings, interruption: &Interruption) -> Verdict {
    let (test, launch) = job?;
    if settings.compile_only {
        return Ok(());
    }
    let run = test.run(&launch, interruption).map_err(|error| Failure::from(&error))?;
    verdict::judge(test, &launch, &run, settings.bless)
}
