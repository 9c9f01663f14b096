//! `--trace`: the Trace Event format, with each CPU as a process and each thread that ran on it as a track.
//!
//! The lab reads these files back, so the format's types serve both ways.

use anyhow::Result;
use hotplate_protocol::events::{Activity, Actor, Arrival, Event, FaultCause, Stop, ThreadId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{
    collections::{HashMap, HashSet},
    io::Write,
    time::Duration,
};

pub const SAFEPOINT: &str = "safepoint";
pub const RUN: &str = "run";

#[derive(Default, Serialize, Deserialize)]
pub struct Trace {
    #[serde(rename = "traceEvents")]
    pub entries: Vec<Entry>,
}

/// Times are in microseconds.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    #[serde(rename = "cat")]
    pub category: String,
    #[serde(rename = "ph")]
    kind: Kind,
    pid: u32,
    tid: usize,
    ts: f64,
    #[serde(rename = "dur", skip_serializing_if = "Option::is_none")]
    pub duration: Option<f64>,
    pub args: Value,
}

#[derive(Serialize, Deserialize)]
enum Kind {
    #[serde(rename = "X")]
    Span,
    #[serde(rename = "i")]
    Instant,
    #[serde(rename = "M")]
    Metadata,
}

/// The arguments of a safepoint that has found threads running. The phases are those of the last one to park.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TimeToSafepoint {
    pub running_threads: usize,
    pub last_thread: String,
    pub last_place: String,
    pub total_us: f64,
    pub arm_us: f64,
    pub fault_us: f64,
    pub enter_blob_us: f64,
    pub park_us: f64,
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1000.0
}

impl TimeToSafepoint {
    fn of(stop: &Stop) -> Option<Self> {
        let last = stop.arrivals.iter().max_by_key(|arrival| arrival.parked)?;
        // A step that the thread did not take lasts no time.
        let trapped = last.trapped.unwrap_or(last.armed);
        let entered = last.entered.unwrap_or(trapped);
        let between = |start: Duration, end: Duration| microseconds(end.saturating_sub(start));
        Some(Self {
            running_threads: stop.arrivals.len(),
            last_thread: last.name.clone(),
            last_place: last.place.clone(),
            total_us: between(stop.requested, stop.reached),
            arm_us: between(stop.requested, last.armed),
            fault_us: between(last.armed, trapped),
            enter_blob_us: between(trapped, entered),
            park_us: between(entered, stop.reached),
        })
    }
}

/// What is known of the threads so far. The VM uses an id again, so each thread gets a number of its own.
#[derive(Default)]
struct Writer {
    trace: Trace,
    numbers: HashMap<ThreadId, usize>,
    names: Vec<String>,
    cpus: HashSet<u32>,
    tracks: HashSet<(u32, usize)>,
}

pub fn write(events: impl Iterator<Item = Event>, out: &mut dyn Write) -> Result<()> {
    let mut writer = Writer::default();
    events.for_each(|event| writer.take(event));
    Ok(serde_json::to_writer(out, &writer.trace)?)
}

impl Writer {
    fn take(&mut self, event: Event) {
        match event {
            Event::Thread { id, name } => _ = self.number_anew(id, name),
            Event::Span { activity, actor, start, end, name } => {
                let category = match activity {
                    Activity::Compilation => "compilation",
                    Activity::Deoptimization => "deoptimization",
                    Activity::Collection => "collection",
                };
                self.add(actor, category, &name, start, end, json!({}));
            }
            Event::Fault { cause, actor, time, pc, code, address } => {
                let name = match cause {
                    FaultCause::Poll => "poll fault",
                    FaultCause::Interrupt => "stop interrupt",
                    FaultCause::NullCheck => "null check fault",
                    FaultCause::Division => "division fault",
                    FaultCause::StackOverflow => "stack overflow fault",
                };
                let address = address.map(|address| format!("{address:#x}"));
                let args = json!({ "pc": format!("{pc:#x}"), "code": code, "address": address });
                self.add(actor, "fault", name, None, time, args);
            }
            Event::FaultsLost { time, count } => {
                self.add(Actor::VM, "fault", "faults left out", None, time, json!({ "count": count }));
            }
            Event::Stop(stop) => self.add_stop(&stop),
            Event::Exit { start, end } => self.add(Actor::VM, RUN, "run", Some(start), end, json!({})),
            Event::Landmark(_) | Event::Name { .. } | Event::Sample { .. } | Event::SamplesLost(_) => {}
        }
    }

    fn add_stop(&mut self, stop: &Stop) {
        let Stop { requester, requested, reached, released, .. } = *stop;
        let name = format!("{}: {}", if stop.is_handshake { "handshake" } else { SAFEPOINT }, stop.operation);
        let args = TimeToSafepoint::of(stop).map_or(json!({}), |time| json!(time));
        self.add(requester, SAFEPOINT, &name, Some(requested), released, args);
        if !stop.arrivals.is_empty() {
            self.add(requester, SAFEPOINT, "time to safepoint", Some(requested), reached, json!({}));
        }
        for Arrival { actor, place, entered, parked, .. } in &stop.arrivals {
            let args = json!({ "place": place, "for": stop.operation });
            match entered {
                Some(_) => self.add(*actor, SAFEPOINT, "stopped", *entered, released, args),
                // It goes on with whatever it had blocked for.
                None => self.add(*actor, SAFEPOINT, "blocked in the VM", None, *parked, args),
            }
        }
    }

    fn number_anew(&mut self, id: ThreadId, name: String) -> usize {
        self.names.push(name);
        self.numbers.insert(id, self.names.len());
        self.names.len()
    }

    /// Without a start it is an instant.
    fn add(&mut self, actor: Actor, category: &str, name: &str, start: Option<Duration>, end: Duration, args: Value) {
        let number = self.numbers.get(&actor.thread).copied();
        let number = number.unwrap_or_else(|| self.number_anew(actor.thread, "VM".into()));
        // Perfetto keeps process 0 for the idle task, and takes a thread's id to name one track in the whole trace.
        let (pid, tid) = (actor.cpu + 1, (number << 16) + actor.cpu as usize);
        let entry = |kind, category: &str, name: &str, ts, duration, args| Entry {
            name: name.into(),
            category: category.into(),
            kind,
            pid,
            tid,
            ts,
            duration,
            args,
        };
        let label = |what, name: &str| entry(Kind::Metadata, "names", what, 0.0, None, json!({ "name": name }));
        let entries = &mut self.trace.entries;
        if self.cpus.insert(actor.cpu) {
            entries.push(label("process_name", &format!("CPU {}", actor.cpu)));
        }
        if self.tracks.insert((actor.cpu, number)) {
            entries.push(label("thread_name", &self.names[number - 1]));
        }
        let kind = if start.is_some() { Kind::Span } else { Kind::Instant };
        let duration = start.map(|start| microseconds(end.saturating_sub(start)));
        entries.push(entry(kind, category, name, microseconds(start.unwrap_or(end)), duration, args));
    }
}
