//! Java code never polls. An interrupt sets the thread's trap flag, and each instruction then traps, until the next
//! one is a recorded safepoint.
//!
//! Rust and long routines run at full speed instead, and set the flag again as they go back to Java. An interrupt
//! that slips past that check is made up for by a reminder.

use super::{Mechanism, poll_word, set_poll_words};
use crate::{
    prelude::*,
    safepoint::{ARMED, Trap, UNARMED},
    stubs::{self, Stubs},
};
use hotplate_asm::{PollForm, prelude::*};
use hotplate_code::{BlobKind, CodeAddr};
use hotplate_platform::{Fault, FaultKind};
use hotplate_protocol::events::FaultCause;

/// More than any stub runs without a loop.
const MOST_STEPS_IN_STUBS: u32 = 128;

pub struct Interrupt;

impl Mechanism for Interrupt {
    fn poll(&self, _: &Stubs) -> PollForm {
        PollForm::Mark
    }

    fn arm(&self, threads: &[&Thread]) {
        set_poll_words(threads, ARMED);
        threads.iter().for_each(|thread| self.remind(thread));
    }

    fn disarm(&self, threads: &[&Thread]) {
        set_poll_words(threads, UNARMED);
    }

    fn remind(&self, thread: &Thread) {
        platform().interrupt(thread.stop.native());
    }

    fn on_interrupt(&self, fault: &mut Fault) {
        fault.is_stepping = step(fault).is_some();
    }

    fn emit_return_to_java(&self, a: &mut Assembler) {
        let unarmed = a.label();
        a.cmp(D, poll_word(), ARMED as i32);
        a.jump_if(Cond::Ne, unarmed);
        a.set_trap_flag();
        a.bind(unarmed);
    }
}

/// Gives `None` if the thread is to run freely, which it also does once it has been sent into a blob.
fn step(fault: &mut Fault) -> Option<()> {
    let pc = CodeAddr::from_pc(fault.pc)?;
    // The call stub begins and ends with Rust's own r15.
    let blob = vm().code.cache.find(pc).filter(|blob| !blob.contains(vm().stubs.call_stub))?;
    // SAFETY: all other generated code keeps its thread in r15.
    let t = unsafe { &*(fault.r15 as *const Thread) };
    if t.stop.poll_word.load(SeqCst) != ARMED {
        return None;
    }
    let mut trap = t.stop.trap.get().unwrap_or_else(|| {
        t.trace_fault(FaultCause::Interrupt, fault);
        Trap::now(fault)
    });
    trap.steps += u32::from(fault.kind == FaultKind::Step);
    t.stop.trap.set(Some(trap));
    if let Some(target) = stubs::expected_at(pc).and_then(|(kind, _)| vm().stubs.safepoint_blob_for(kind)) {
        stubs::divert(t, fault, target);
        return None;
    }
    let is_in_stub = blob.kind() != BlobKind::Compiled && !vm().interpreter.contains(pc);
    let steps_in_stubs = if is_in_stub { t.stop.steps_in_stubs.get() + 1 } else { 0 };
    t.stop.steps_in_stubs.set(steps_in_stubs % MOST_STEPS_IN_STUBS);
    (steps_in_stubs < MOST_STEPS_IN_STUBS).then_some(())
}
