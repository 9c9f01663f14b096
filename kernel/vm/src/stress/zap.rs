//! `-XX:+ZapDeadLocals`: overwrites what frames claim not to need, so that a wrong claim shows at once.
//!
//! Compiled and native methods return through a stub. Their frame is gone by then, and each caller is at a call.

use super::{Mode, with_schedule};
use crate::{
    prelude::*,
    stack::FrameKind,
    stubs::{Code, Emit, RuntimeCall, Saving, thread_field},
};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr};
use hotplate_heap::Oop;

/// Those further out have had their turn when they were near the top.
const MOST_FRAMES: usize = 16;

pub fn stub(code: &Code, name: &str, call: RuntimeCall) -> CodeAddr {
    let mut a = Assembler::new();
    let not_yet = a.label();
    a.sub(D, thread_field(Thread::ZAP_COUNTDOWN), 1);
    a.jump_if(Cond::G, not_yet);
    a.enter_stub(Saving::Nothing);
    a.comment("the result passes through Rust, which reaches no safepoint");
    a.mov(Q, rsi, rax);
    a.call_rust(code, call);
    a.leave_stub(Saving::Nothing);
    a.bind(not_yet);
    a.ret();
    code.install(BlobKind::RuntimeStub, name, a)
}

pub fn dead_java_locals(t: &mut Thread, result: u64, _: u64) -> Result<u64> {
    if_due(t, || zap_frames(t));
    Ok(result)
}

/// A native method's locals are its handles.
pub fn dead_native_locals(t: &mut Thread, result: u64, _: u64) -> Result<u64> {
    if_due(t, || {
        t.handles.zap();
        zap_frames(t);
    });
    Ok(result)
}

fn if_due(t: &Thread, zap: impl FnOnce()) {
    let turn = with_schedule(|schedule| {
        let turn = schedule.count(Mode::Zap, u64::MAX);
        t.zap_countdown.set(schedule.events_to_next_turn(Mode::Zap).try_into().unwrap_or(i32::MAX));
        turn
    });
    if let Some(turn) = turn.flatten() {
        turn.take(zap);
    }
}

fn zap_frames(t: &Thread) {
    // SAFETY: the slot is in a frame of this thread, and nothing reads it before it is written again.
    let zap = |slot: *mut u64| unsafe { *slot = Oop::ZAPPED.0.into() };
    for frame in t.frames().take(MOST_FRAMES) {
        match frame.kind() {
            FrameKind::Compiled(frame) => frame.dead_slots().for_each(zap),
            FrameKind::Interpreted(frame) => frame.dead_slots().into_iter().for_each(zap),
            FrameKind::Entry | FrameKind::Stub => {}
        }
    }
}
