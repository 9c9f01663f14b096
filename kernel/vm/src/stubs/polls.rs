//! The two `SafepointBlob`s, where a thread goes from an armed poll.
//!
//! Each blob starts with the registers and the stack of the code that polled, and the poll's address in the thread.

use super::{Code, Emit, RuntimeCall, Saving, thread_field};
use crate::{
    prelude::*,
    safepoint::{Poll, mechanism},
};
use hotplate_asm::{POLL_SCRATCH, RETURN_POLL_SCRATCH, prelude::*};
use hotplate_code::{BlobKind, CodeAddr, RelocationKind};
use hotplate_heap::Oop;

#[derive(Clone, Copy)]
pub struct SafepointBlob {
    /// For a poll that jumps here by itself, with its address in its scratch register.
    pub after_branch: CodeAddr,
    /// For the fault handler, which has stored that address.
    pub after_fault: CodeAddr,
}

fn blob(code: &Code, name: &str, scratch: Reg, body: impl FnOnce(&mut Assembler)) -> SafepointBlob {
    let mut a = Assembler::new();
    a.mov(Q, thread_field(Thread::FAULT_PC), scratch);
    let after_fault = a.offset();
    a.comment("a fault or a single step enters here");
    body(&mut a);
    a.ret();
    let after_branch = code.install(BlobKind::Safepoint, name, a);
    SafepointBlob { after_branch, after_fault: after_branch + after_fault }
}

/// Looks as if the poll had called it, and keeps every register for the frame's oop map to name.
pub fn loop_blob(code: &Code) -> SafepointBlob {
    blob(code, "SafepointBlob for loops", POLL_SCRATCH, |a| {
        a.push(thread_field(Thread::FAULT_PC));
        a.enter_stub(Saving::AllRegisters);
        a.call_rust(code, RuntimeCall::StopAtLoopPoll);
        a.leave_stub(Saving::AllRegisters);
    })
}

/// The frame is gone and only the result is live, so the blob returns to the caller in the method's place.
pub fn return_blob(code: &Code) -> SafepointBlob {
    blob(code, "SafepointBlob for returns", RETURN_POLL_SCRATCH, |a| {
        a.enter_stub(Saving::AllRegisters);
        a.mov(Q, rsi, rax);
        a.call_rust(code, RuntimeCall::StopAtReturnPoll);
        a.mov(Q, Assembler::saved(rax), rax);
        a.leave_stub(Saving::AllRegisters);
    })
}

pub fn stop_in_loop(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    stop(t, false);
    let link = t.anchor.get().link();
    // SAFETY: the link is the blob's own. It still names the poll, unless the frame was deoptimized meanwhile.
    unsafe {
        if (*link).pc == t.fault_pc.get() {
            (*link).pc += mechanism().poll(&vm().stubs).length() as usize;
        }
    }
    Ok(0)
}

pub fn stop_at_return(t: &mut Thread, result: u64, _: u64) -> Result<u64> {
    let poll = super::expected_at(CodeAddr::new(t.fault_pc.get() as u32));
    let is_reference = matches!(poll, Some((RelocationKind::PollReturn { returns_reference: true }, _)));
    let object = t.handle(if is_reference { Oop(result as u32) } else { Oop::NULL });
    stop(t, true);
    Ok(object.map_or(result, |object| object.oop(t).0.into()))
}

fn stop(t: &mut Thread, is_return: bool) {
    let pc = CodeAddr::new(t.fault_pc.get() as u32);
    t.stop.pause(Poll { pc, is_return, entered: platform().monotonic_time() });
}
