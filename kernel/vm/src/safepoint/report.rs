//! Telling of stops: the log, the time-out's warning, and the trace.

use super::Summary;
use crate::{log, prelude::*, recorder};
use hotplate_protocol::LogTag;

/// Whether [`finished`] needs each thread's name and record.
pub fn is_observed() -> bool {
    log::is_on(LogTag::Safepoint) || recorder::is_tracing()
}

/// Gets each safepoint and handshake, on its requester, once the threads run again.
pub fn finished(t: &Thread, summary: &Summary) {
    t.trace_stop(summary);
    let Summary { operation, requested, reached, released, threads, .. } = summary;
    for thread in threads {
        log!(Safepoint, "{thread}");
    }
    let last = threads.iter().max_by_key(|thread| thread.stop.parked);
    log!(
        Safepoint,
        "{operation}{}: stopped {} running threads in {} us, held for {} us{}",
        if summary.is_handshake { " (handshake)" } else { "" },
        threads.len(),
        (*reached - *requested).as_micros(),
        (*released - *reached).as_micros(),
        last.map_or(String::new(), |last| format!("; the last was \"{}\" at {}", last.name, last.place()))
    );
    if let Some(last) = last.filter(|_| summary.timed_out) {
        let delay = (last.stop.parked - *requested).as_millis();
        warn(summary, format_args!("\"{}\" arrived last, after {delay} ms, at {}", last.name, last.place()));
    }
}

/// The stack of a thread that runs cannot be read, so [`finished`] says where it was.
pub fn time_out(t: &Thread, summary: &Summary, stragglers: &[&Thread]) {
    let delay = vm().config.flags.safepoint_timeout_delay;
    for thread in stragglers {
        warn(summary, format_args!("\"{}\" has not stopped within {delay} ms", thread.name_as_seen_by(t)));
    }
}

fn warn(summary: &Summary, message: core::fmt::Arguments) {
    log::write(LogTag::Safepoint, format_args!("time-out in {}: thread {message}", summary.operation));
}
