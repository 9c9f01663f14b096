//! Deoptimization: a compiled frame becomes interpreter frames, on the same stack.
//!
//! It takes two calls of Rust. The first captures the frame in a [`VframeArray`] and returns the new stack pointer.
//! The blob moves there, and the second call fills in the frames above it. No safepoint comes between the two, so
//! the array holds references as plain bits.

mod blobs;
mod vframe_array;

pub use blobs::Blobs;
pub use vframe_array::{VframeArray, VframeArrayElement, interpreted_size};

use super::method_of;
use crate::{
    prelude::*,
    stack::{CompiledFrame, FrameKind},
};
use hotplate_code::CodeAddr;
use hotplate_jit::{OnException, Trap, TrapReason};
use hotplate_protocol::events::Activity;

/// Why a frame is unpacked, and so how its innermost method goes on.
#[derive(Clone, Copy)]
enum Cause {
    /// It runs the bytecode whose speculation has failed.
    Trap,
    /// The code was invalidated while a stub or a poll had stopped it.
    Reexecute,
    /// The code was invalidated during a call, which has now returned this.
    Returned(u64),
    /// The thread has a pending exception.
    Exception,
}

fn stopped_frame(t: &Thread) -> CompiledFrame {
    let FrameKind::Compiled(frame) = t.top_frame().kind() else { unreachable!("only compiled frames come here") };
    frame
}

/// Returns the stack pointer below the new frames.
fn capture(t: &mut Thread, frame: CompiledFrame, cause: Cause) -> usize {
    t.transfers.in_progress.insert(VframeArray::capture(frame, cause)).unroll.stack_pointer
}

fn report(t: &Thread, event: core::fmt::Arguments) {
    t.trace(Activity::Deoptimization, None, event);
    log!(Deoptimization, "{event}");
}

/// The next compilation does not make this speculation, and this one's code is not entered again.
fn record_failure(t: &Thread, frame: CompiledFrame, Trap { reason, method, bci }: Trap) {
    report(t, format_args!("trap {reason:?} at {}@{bci}", method_of(method)));
    let mut state = vm().compiler.state.lock();
    state.records.add_trap(method_of(method), bci, reason);
    state.make_not_entrant(frame.code, &"it trapped");
}

pub fn uncommon_trap(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    let frame = stopped_frame(t);
    record_failure(t, frame, frame.site().trap.expect("a call of the UncommonTrapBlob says why"));
    Ok(capture(t, frame, Cause::Trap) as u64)
}

pub fn after_call(t: &mut Thread, result: u64, _: u64) -> Result<u64> {
    Ok(capture(t, stopped_frame(t), Cause::Returned(result)) as u64)
}

pub fn to_reexecute(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    Ok(capture(t, stopped_frame(t), Cause::Reexecute) as u64)
}

/// Returns where to go on, and with which stack pointer, unless the frame has no handler and is simply left.
pub fn take_exception(t: &mut Thread, frame: CompiledFrame, exception: Obj) -> Option<(CodeAddr, usize)> {
    match frame.site().on_exception {
        OnException::Unwind => {
            frame.release_locks(t);
            return None;
        }
        OnException::Land(offset) if !frame.is_diverted() => {
            return Some((frame.code.blob().code_begin() + offset, frame.stack_pointer()));
        }
        OnException::Land(_) => {}
        OnException::Deoptimize => {
            let scope = frame.scopes().next().expect("a site has a scope");
            record_failure(
                t,
                frame,
                Trap { reason: TrapReason::UnseenException, method: scope.method, bci: scope.bci },
            );
        }
    }
    let _ = t.throw_object(exception);
    Some((vm().compiler.stubs().deoptimization.with_exception, capture(t, frame, Cause::Exception)))
}

/// Leaves the PC, `rbp` and `rsp` to go on with in the thread's stub arguments. Returns what goes in `rax`.
pub fn unpack(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    let array = t.transfers.in_progress.take().expect("a frame was captured");
    // SAFETY: the blob has moved the stack pointer below the frames that the unroll block describes.
    let result = unsafe { array.unpack(t) };
    report(t, format_args!("unpack {array}"));
    t.transfers.last.replace(Some(array));
    Ok(result)
}
