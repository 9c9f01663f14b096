//! Runs one process to its end, within limits of time and output, and leaves none behind.

use crate::expected::Transcript;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::{
    io::{self, Read},
    process::{Command, ExitStatus, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

/// The most that a test may print on each stream.
pub const MAX_OUTPUT: usize = 64 << 20;
/// How long a process has to clean up once it is asked to end.
const GRACE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// The signal that has asked the harness to stop, if any.
pub struct Interruption(Arc<AtomicUsize>);

impl Interruption {
    pub fn watch() -> io::Result<Self> {
        let received = Arc::default();
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, Arc::clone(&received), signal as usize)?;
        }
        Ok(Self(received))
    }

    pub fn signal(&self) -> Option<i32> {
        Some(self.0.load(SeqCst) as i32).filter(|signal| *signal != 0)
    }
}

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    PrintedTooMuch,
    Interrupted,
}

pub fn run(command: &mut Command, timeout: Duration, interruption: &Interruption) -> io::Result<(Ending, Transcript)> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let start = Instant::now();
    let (output, errors) = (child.stdout.take().expect("it is piped"), child.stderr.take().expect("it is piped"));
    let flooded = AtomicBool::new(false);
    thread::scope(|scope| {
        let (output, errors) = (scope.spawn(|| collect(output, &flooded)), scope.spawn(|| collect(errors, &flooded)));
        let mut stopped: Option<(Ending, Instant)> = None;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            match stopped {
                Some((_, since)) if since.elapsed() > GRACE => child.kill()?,
                Some(_) => {}
                None => {
                    let reasons = [
                        (interruption.signal().is_some(), Ending::Interrupted),
                        (flooded.load(SeqCst), Ending::PrintedTooMuch),
                        (start.elapsed() > timeout, Ending::TimedOut),
                    ];
                    if let Some((_, reason)) = reasons.into_iter().find(|(holds, _)| *holds) {
                        kill(Pid::from_raw(child.id() as i32), Signal::SIGTERM)?;
                        stopped = Some((reason, Instant::now()));
                    }
                }
            }
            thread::sleep(POLL_INTERVAL);
        };
        let [output, errors] = [output, errors].map(|reader| reader.join().expect("reading does not panic"));
        let ending = match stopped {
            Some((reason, _)) => reason,
            None if flooded.load(SeqCst) => Ending::PrintedTooMuch,
            None => Ending::Exited(status),
        };
        Ok((ending, Transcript { output: output?, errors: errors? }))
    })
}

/// Sets `flooded` if the stream is too long.
fn collect(stream: impl Read, flooded: &AtomicBool) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.take(MAX_OUTPUT as u64 + 1).read_to_end(&mut bytes)? > MAX_OUTPUT {
        flooded.store(true, SeqCst);
    }
    Ok(bytes)
}
