//! Faults in generated code. Each instruction that may fault has a relocation; any other fault is fatal.
//!
//! The handler takes no lock and does no work: it points the saved `rip` at a blob, which runs on the thread's stack.

use crate::{
    prelude::*,
    safepoint::{Trap, mechanism},
};
use core::fmt::Write;
use hotplate_code::{CodeAddr, RelocationKind};
use hotplate_platform::{
    Fault, FaultHandler, FaultKind,
    layout::{NULL_GUARD, STACK_GUARD},
};
use hotplate_protocol::events::FaultCause;

pub fn install_fault_handler() {
    platform().set_fault_handler(FaultHandler { redirect: |fault| redirect(fault).is_some(), describe });
}

/// How the instruction at `pc` may fault, and where its code begins.
pub fn expected_at(pc: CodeAddr) -> Option<(RelocationKind, CodeAddr)> {
    if vm().interpreter.contains(pc) {
        return vm().interpreter.fault_at(pc);
    }
    let blob = vm().code.cache.find(pc)?;
    Some((blob.fault_at(pc)?, blob.code_begin()))
}

fn redirect(fault: &mut Fault) -> Option<()> {
    let address = match fault.kind {
        FaultKind::Access(address) => Some(address),
        FaultKind::Divide => None,
        FaultKind::Interrupt | FaultKind::Step => {
            mechanism().on_interrupt(fault);
            return Some(());
        }
    };
    let (expected, code) = expected_at(CodeAddr::from_pc(fault.pc)?)?;
    // SAFETY: generated code keeps its thread in r15, and that thread is the one interrupted.
    let t = unsafe { &*(fault.r15 as *const Thread) };
    let (cause, target) = match expected {
        RelocationKind::StackBang if (t.stack.start - STACK_GUARD..t.stack.start).contains(&address?) => {
            (FaultCause::StackOverflow, vm().stubs.throw_stack_overflow)
        }
        RelocationKind::ImplicitCheck { continuation }
            if address.is_none_or(|address| NULL_GUARD.contains(&address)) =>
        {
            (address.map_or(FaultCause::Division, |_| FaultCause::NullCheck), code + continuation)
        }
        _ if address? == mechanism().armed_page()? => {
            t.stop.trap.set(Some(Trap::now(fault)));
            (FaultCause::Poll, vm().stubs.safepoint_blob_for(expected)?)
        }
        _ => return None,
    };
    t.trace_fault(cause, fault);
    divert(t, fault, target);
    Some(())
}

/// Makes the interrupted thread go on at `target`, which finds the old PC in the thread.
pub fn divert(t: &Thread, fault: &mut Fault, target: CodeAddr) {
    t.fault_pc.set(fault.pc);
    fault.pc = target.as_usize();
}

fn describe(pc: usize, out: &mut dyn Write) {
    let Some(pc) = CodeAddr::from_pc(pc) else { return };
    // A crash report has no better place to complain to.
    let _ = match vm().code.cache.find(pc) {
        Some(_) if vm().interpreter.contains(pc) => vm().interpreter.describe(pc, out),
        Some(blob) => write!(out, "{} + {:#x}", blob.name(), pc - blob.code_begin()),
        None => Ok(()),
    };
}
