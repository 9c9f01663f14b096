//! What a stop leaves behind, for the log, the console and the lab. Times are the platform's monotonic time.

use crate::{prelude::*, stack::JavaFrame};
use core::{fmt, time::Duration};
use hotplate_code::CodeAddr;
use hotplate_platform::{Fault, FaultKind};
use hotplate_protocol::events::ThreadId;

/// The fault or the interrupt that took a thread out of its code.
#[derive(Clone, Copy)]
pub struct Trap {
    pub time: Duration,
    pub pc: usize,
    /// A page fault's address (CR2) and error code.
    pub page_fault: Option<(usize, u64)>,
    /// The instructions that the thread was stepped through afterwards.
    pub steps: u32,
}

/// The poll that a thread stopped at.
#[derive(Clone, Copy)]
pub struct Poll {
    pub pc: CodeAddr,
    pub is_return: bool,
    /// When the blob had saved the registers.
    pub entered: Duration,
}

/// How one running thread was stopped.
#[derive(Clone, Copy)]
pub struct Stop {
    /// The [`Summary::number`] of the safepoint or the handshake.
    pub number: u64,
    /// No later than the times that follow, though a thread may meet its poll while others are still being armed.
    pub armed: Duration,
    /// `None` after a branch, and for a thread that blocked in the VM by itself.
    pub trap: Option<Trap>,
    /// `None` for a thread that blocked in the VM by itself.
    pub poll: Option<Poll>,
    pub parked: Duration,
    /// Where it parked.
    pub cpu: u32,
}

/// A [`Stop`] with names to it. It is valid until the next safepoint, which may unload the method.
pub struct StoppedThread {
    pub id: ThreadId,
    pub name: String,
    /// The innermost Java frame. After a poll at a return, that is the caller.
    pub frame: Option<JavaFrame>,
    pub stop: Stop,
}

/// One safepoint or handshake.
#[derive(Default)]
pub struct Summary<'a> {
    /// Counts from 1.
    pub number: u64,
    pub operation: &'a str,
    pub is_handshake: bool,
    pub requested: Duration,
    pub armed: Duration,
    pub reached: Duration,
    pub released: Duration,
    /// It took longer to reach than `-XX:+SafepointTimeout` allows.
    pub timed_out: bool,
    /// The threads that were running. Only filled if the summary is observed or has timed out.
    pub threads: Vec<StoppedThread>,
}

impl Trap {
    pub fn now(fault: &Fault) -> Self {
        let page_fault =
            if let FaultKind::Access(address) = fault.kind { Some((address, fault.error_code)) } else { None };
        Self { time: super::now(), pc: fault.pc, page_fault, steps: 0 }
    }
}

impl Poll {
    /// The `SafepointBlob` that the thread entered.
    pub fn blob(self) -> CodeAddr {
        if self.is_return { vm().stubs.return_poll } else { vm().stubs.loop_poll }.after_fault
    }
}

impl Stop {
    /// Collects the notes of a thread that has arrived.
    pub(super) fn of(thread: &Thread, summary: &Summary) -> Self {
        let (trap, poll, (parked, cpu)) = (thread.stop.trap.take(), thread.stop.poll.take(), thread.stop.parked.get());
        let noticed = trap.map(|trap| trap.time).or(poll.map(|poll| poll.entered)).unwrap_or(parked);
        Self { number: summary.number, armed: summary.armed.min(noticed), trap, poll, parked, cpu }
    }
}

impl StoppedThread {
    /// Where the thread stood, as `Class.method@bci`.
    pub fn place(&self) -> String {
        self.frame.map_or("no Java method".into(), |frame| format!("{}@{}", frame.method, frame.bci))
    }
}

impl fmt::Display for StoppedThread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "thread \"{}\" ", self.name)?;
        let Some(Poll { pc, is_return, .. }) = self.stop.poll else {
            return write!(f, "blocked in the VM, under {}", self.place());
        };
        match self.stop.trap {
            Some(Trap { page_fault: Some(_), .. }) => write!(f, "faulted at {pc}"),
            Some(Trap { pc: from, steps, .. }) => {
                write!(f, "was interrupted at {from:#x} and took {steps} steps to {pc}")
            }
            None => write!(f, "branched at {pc}"),
        }?;
        match (vm().interpreter.contains(pc), self.frame.filter(|_| !is_return)) {
            (true, Some(frame)) => write!(f, " in {} (interpreted)", frame.method),
            (true, None) => write!(f, " in a method that has returned (interpreted)"),
            (false, _) => {
                write!(
                    f,
                    " in {} (compiled, {} poll)",
                    vm().code.name_at(pc),
                    if is_return { "return" } else { "loop" }
                )
            }
        }
    }
}
