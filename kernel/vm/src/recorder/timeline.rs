//! What `--trace` shows: who did what, when, and on which CPU.

use super::{record, slots::Slots};
use crate::{prelude::*, safepoint::Summary};
use alloc::string::ToString;
use core::{fmt::Arguments, time::Duration};
use hotplate_code::CodeAddr;
use hotplate_platform::{Fault, FaultKind};
use hotplate_protocol::events::{Activity, Actor, Arrival, Event, FaultCause, Stop};

const FAULT_SLOTS: usize = 4096;

struct RawFault {
    cause: FaultCause,
    actor: Actor,
    time: Duration,
    pc: usize,
    address: Option<u64>,
}

pub struct Faults(Slots<Option<RawFault>>);

impl Faults {
    pub fn new() -> Self {
        Self(Slots::new(FAULT_SLOTS, || None))
    }

    pub fn drain(&self) {
        let lost = self.0.drain(|fault| {
            let Some(RawFault { cause, actor, time, pc, address }) = *fault else { return };
            let code = vm().code.name_at(CodeAddr::new(pc as u32)).into();
            record(&Event::Fault { cause, actor, time, pc: pc as u64, code, address });
        });
        if lost > 0 {
            record(&Event::FaultsLost { time: platform().monotonic_time(), count: lost });
        }
    }
}

pub fn is_tracing() -> bool {
    vm().config.record.timeline
}

impl Thread {
    /// For the thread itself to ask.
    fn actor(&self) -> Actor {
        Actor { cpu: platform().current_cpu(), thread: self.recorded_id() }
    }

    /// Records what the thread has been doing since `start`, or without one what has just happened to it.
    pub fn trace(&self, activity: Activity, start: Option<Duration>, name: Arguments) {
        if is_tracing() {
            let end = platform().monotonic_time();
            record(&Event::Span { activity, actor: self.actor(), start, end, name: name.to_string() });
        }
    }

    /// For the fault handler.
    pub fn trace_fault(&self, cause: FaultCause, fault: &Fault) {
        if let Some(Faults(slots)) = vm().recorder.faults.get() {
            let address = if let FaultKind::Access(address) = fault.kind { Some(address as u64) } else { None };
            let (actor, time) = (self.actor(), platform().monotonic_time());
            slots.fill(|slot| *slot = Some(RawFault { cause, actor, time, pc: fault.pc, address }));
        }
    }

    /// For the requester.
    pub fn trace_stop(&self, summary: &Summary) {
        if !is_tracing() {
            return;
        }
        let arrivals = summary.threads.iter().map(|thread| Arrival {
            actor: Actor { cpu: thread.stop.cpu, thread: thread.id },
            name: thread.name.clone(),
            place: thread.place(),
            armed: thread.stop.armed,
            trapped: thread.stop.trap.map(|trap| trap.time),
            entered: thread.stop.poll.map(|poll| poll.entered),
            parked: thread.stop.parked,
        });
        let &Summary { operation, is_handshake, requested, reached, released, .. } = summary;
        record(&Event::Stop(Stop {
            operation: operation.into(),
            is_handshake,
            requester: self.actor(),
            requested,
            reached,
            released,
            arrivals: arrivals.collect(),
        }));
    }
}
