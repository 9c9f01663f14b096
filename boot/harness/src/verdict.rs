//! Decides whether a run passes, and if not, why.

use crate::{
    log::{Expectation, Log},
    process::{Ending, MAX_OUTPUT},
    test::{Kind, Launch, Run, Test},
    text,
};
use hotplate_protocol::STATUS_FAILURE;
use std::fs;

/// How the launcher and the VM begin their own messages.
const MESSAGE_START: &str = "hotplate: ";

pub type Verdict = Result<(), Failure>;

/// Both parts may hold anything that a test prints.
pub struct Failure {
    pub cause: String,
    /// Titles and texts.
    pub evidence: Vec<(&'static str, String)>,
}

impl From<&anyhow::Error> for Failure {
    fn from(error: &anyhow::Error) -> Self {
        let message = format!("{error:#}");
        let (cause, rest) = message.split_once('\n').unwrap_or((&message, ""));
        Self { cause: cause.into(), evidence: vec![("messages", rest.into())] }
    }
}

pub fn judge(test: &Test, launch: &Launch, run: &Run, bless: bool) -> Verdict {
    let [output, errors] = [&run.transcript.output, &run.transcript.errors].map(|bytes| text::from_bytes(bytes));
    let expected = test.expected.as_ref().filter(|_| !bless);
    let diff = expected.and_then(|expected| expected.mismatch(&run.transcript, test.header.is_strict));
    let checked = check_ending(test, launch, &run.ending, &errors)
        .and_then(|()| if bless { write_expected(test, run) } else { check_output(test, diff.is_some()) })
        .and_then(|()| {
            let log = Log::separate(&run.log).0;
            Expectation::check_all(&test.expectations(launch.vm), &log).map_err(|error| error.to_string())
        });
    checked.map_err(|cause| {
        let has_crashed = matches!(run.ending, Ending::Exited(status) if status.code() == Some(STATUS_FAILURE));
        let evidence = vec![
            ("warnings", launch.warnings.clone()),
            diff.map_or(("standard output", output), |diff| ("diff", diff)),
            (if has_crashed { "standard error and the serial log" } else { "standard error" }, errors),
            ("log", run.log.clone()),
        ];
        Failure { cause, evidence }
    })
}

/// `errors` only adds words to a cause. It never decides.
fn check_ending(test: &Test, launch: &Launch, ending: &Ending, errors: &str) -> Result<(), String> {
    let status = match ending {
        Ending::Exited(status) => status.code().ok_or_else(|| format!("the VM was killed by {status}"))?,
        Ending::TimedOut => return Err(format!("timed out after {:?}", launch.timeout)),
        Ending::PrintedTooMuch => return Err(format!("printed more than {} MB", MAX_OUTPUT >> 20)),
        Ending::Interrupted => return Err("interrupted".into()),
    };
    let message = errors.rsplit_once(MESSAGE_START).and_then(|(_, message)| message.lines().next());
    let exception = errors.lines().rfind(|line| line.starts_with("Exception in thread "));
    let script_error = errors.lines().last().filter(|_| test.kind == Kind::Script);
    let wrong_status = format!("exit status {status}, expected {}", test.header.status);
    Err(match (status, message.or(script_error).or(exception)) {
        _ if status == test.header.status => return Ok(()),
        (STATUS_FAILURE, Some(reason)) => format!("the VM failed: {reason}"),
        (_, Some(reason)) => format!("{wrong_status}: {reason}"),
        (_, None) => wrong_status,
    })
}

fn check_output(test: &Test, differs: bool) -> Result<(), String> {
    let name = test.path.with_extension("expected");
    let name = name.file_name().unwrap_or_default().display();
    if test.header.is_strict && test.expected.as_ref().is_none_or(|expected| expected.0.is_empty()) {
        return Err(format!("{name} is missing or empty; --bless writes it"));
    }
    if differs { Err(format!("the output differs from {name}")) } else { Ok(()) }
}

fn write_expected(test: &Test, run: &Run) -> Result<(), String> {
    let path = test.path.with_extension("expected");
    fs::write(&path, run.transcript.to_bytes()).map_err(|error| format!("cannot write {}: {error}", path.display()))
}
