//! Faults in generated code. Each instruction that may fault has a relocation; any other fault is fatal.
//!
//! The handler takes no lock and does no work: it points the saved `rip` at a blob, which runs on the thread's stack.

use crate::prelude::*;
use core::fmt::Write;
use hotplate_code::{CodeAddr, RelocationKind};
use hotplate_platform::{
    Fault, FaultHandler, FaultKind,
    layout::{NULL_GUARD, POLLING_PAGE, STACK_GUARD},
};

pub fn install_fault_handler() {
    platform().set_fault_handler(FaultHandler { redirect: |fault| redirect(fault).is_some(), describe });
}

/// How the instruction at `pc` may fault, and where its code begins.
pub(super) fn expected_at(pc: CodeAddr) -> Option<(RelocationKind, CodeAddr)> {
    if vm().interpreter.contains(pc) {
        return vm().interpreter.fault_at(pc);
    }
    let blob = vm().code.cache.find(pc)?;
    Some((blob.fault_at(pc)?, blob.code_begin()))
}

fn redirect(fault: &mut Fault) -> Option<()> {
    let (expected, code) = expected_at(CodeAddr::from_pc(fault.pc)?)?;
    // SAFETY: generated code keeps its thread in r15, and that thread is the one interrupted.
    let t = unsafe { &*(fault.r15 as *const Thread) };
    let stubs = &vm().stubs;
    let is_check = match fault.kind {
        FaultKind::Access(address) => NULL_GUARD.contains(&address),
        FaultKind::Divide => true,
    };
    let target = match (expected, fault.kind) {
        (RelocationKind::Poll, FaultKind::Access(POLLING_PAGE)) => stubs.loop_poll,
        (RelocationKind::PollReturn { .. }, FaultKind::Access(POLLING_PAGE)) => stubs.return_poll,
        (RelocationKind::StackBang, FaultKind::Access(address))
            if (t.stack.start - STACK_GUARD..t.stack.start).contains(&address) =>
        {
            stubs.throw_stack_overflow
        }
        (RelocationKind::ImplicitCheck { continuation }, _) if is_check => code + continuation,
        _ => return None,
    };
    t.fault_pc.set(fault.pc);
    fault.pc = target.as_usize();
    Some(())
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
