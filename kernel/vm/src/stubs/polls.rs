//! The two `SafepointBlob`s, where the fault handler sends a thread whose poll met the armed page.
//!
//! The handler only changes `rip`, so each blob starts with the registers and the stack of the faulting code.

use super::{Code, Emit, RuntimeCall, Saving, thread_field};
use crate::{prelude::*, stack::FrameKind};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr, RelocationKind};
use hotplate_heap::Oop;

/// `test eax, [POLLING_PAGE]`
const POLL_LENGTH: usize = 7;

/// Looks as if the poll had called it, and keeps every register for the frame's oop map to name.
pub fn loop_blob(code: &Code) -> CodeAddr {
    let mut a = Assembler::new();
    a.push(thread_field(Thread::FAULT_PC));
    a.enter_stub(Saving::AllRegisters);
    a.call_rust(code, RuntimeCall::StopAtLoopPoll);
    a.leave_stub(Saving::AllRegisters);
    a.ret();
    code.install(BlobKind::Safepoint, "SafepointBlob for loops", a)
}

/// The frame is gone and only the result is live, so the blob returns to the caller in the method's place.
pub fn return_blob(code: &Code) -> CodeAddr {
    let mut a = Assembler::new();
    a.enter_stub(Saving::Nothing);
    a.mov(Q, rsi, rax);
    a.call_rust(code, RuntimeCall::StopAtReturnPoll);
    a.leave_stub(Saving::Nothing);
    a.ret();
    code.install(BlobKind::Safepoint, "SafepointBlob for returns", a)
}

pub fn stop_in_loop(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    stop(t, "loop poll");
    let link = t.anchor.get().link();
    // SAFETY: the link is the blob's own. It still names the poll, unless the frame was deoptimized meanwhile.
    unsafe {
        if (*link).pc == t.fault_pc.get() {
            (*link).pc += POLL_LENGTH;
        }
    }
    Ok(0)
}

pub fn stop_at_return(t: &mut Thread, result: u64, _: u64) -> Result<u64> {
    let poll = super::fault::expected_at(CodeAddr::new(t.fault_pc.get() as u32));
    let is_reference = matches!(poll, Some((RelocationKind::PollReturn { returns_reference: true }, _)));
    let object = t.handle(if is_reference { Oop(result as u32) } else { Oop::NULL });
    stop(t, "return poll");
    Ok(object.map_or(result, |object| object.oop(t).0.into()))
}

fn stop(t: &mut Thread, poll: &str) {
    let pc = CodeAddr::new(t.fault_pc.get() as u32);
    log!(Safepoint, "thread \"{}\" faulted at {pc} in {}", t.name(), describe(t, pc, poll));
    t.blocked(|| ());
}

fn describe(t: &Thread, pc: CodeAddr, poll: &str) -> String {
    if !vm().interpreter.contains(pc) {
        return format!("{} (compiled, {poll})", vm().code.name_at(pc));
    }
    match t.top_frame().kind() {
        FrameKind::Interpreted(frame) => format!("{} (interpreted)", frame.method()),
        _ => format!("a method that has returned (interpreted)"),
    }
}
