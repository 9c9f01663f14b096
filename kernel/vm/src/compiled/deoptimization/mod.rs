//! Deoptimization: a compiled frame becomes interpreter frames, on the same stack.
//!
//! It takes two calls of Rust. The first captures the frame in a [`VframeArray`] and returns the new stack pointer.
//! The blob moves there, and the second call fills in the frames above it. No safepoint comes between the two, so
//! the array holds references as plain bits.

mod blobs;
mod eliminated;
mod vframe_array;

pub use blobs::Blobs;
pub use vframe_array::{VframeArray, VframeArrayElement, interpreted_size};

use super::method_of;
use crate::{
    prelude::*,
    stack::{CompiledFrame, FrameKind},
};
use eliminated::Rebuilt;
use hotplate_code::CodeAddr;
use hotplate_heap::Oop;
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

/// Returns the stack pointer below the new frames. Fails if there are none, and the caller gets the exception.
fn capture(t: &mut Thread, frame: CompiledFrame, mut cause: Cause) -> Result<usize> {
    let moving = match cause {
        Cause::Returned(result) if returns_reference(frame) => t.handle(Oop(result as u32)),
        Cause::Exception => Some(t.catch(Thrown)),
        _ => None,
    };
    let mut scopes: Vec<_> = frame.scopes().collect();
    let rebuilt = Rebuilt::all(t, frame);
    match (&rebuilt, &mut cause, moving) {
        (Ok(_), Cause::Returned(result), Some(object)) => *result = object.oop(t).0.into(),
        (Ok(_), _, Some(exception)) => drop(t.throw_object(exception)),
        (Ok(_), ..) => {}
        // The activations that cannot do without their objects are left, and the rest get the `OutOfMemoryError`.
        (Err(_), ..) => {
            scopes.drain(..eliminated::lost_activations(&scopes)).for_each(|scope| frame.release_locks_of(t, scope));
            cause = Cause::Exception;
        }
    }
    if scopes.is_empty() {
        t.anchor.set(t.top_frame().caller_anchor());
        return Err(Thrown);
    }
    let array = VframeArray::capture(t, frame, &scopes, &rebuilt.unwrap_or_default(), cause);
    Ok(t.transfers.in_progress.insert(array).unroll.stack_pointer)
}

fn returns_reference(frame: CompiledFrame) -> bool {
    let scope = frame.scopes().next().expect("a site has a scope");
    let method = method_of(scope.method);
    hotplate_classfile::result_type(method.pool().descriptor(method.invoke_operand(scope.bci).1)) == JavaType::Reference
}

fn report(t: &Thread, event: core::fmt::Arguments) {
    t.trace(Activity::Deoptimization, None, event);
    log!(Deoptimization, "{event}");
}

/// The next compilation does not make this speculation, and this one's code is soon not entered again.
fn record_failure(t: &Thread, frame: CompiledFrame, Trap { reason, method, bci }: Trap) {
    report(t, format_args!("trap {reason:?} at {}@{bci}", method_of(method)));
    let mut state = vm().compiler.state.lock();
    state.records.add_trap(method_of(method), bci, reason);
    if frame.code.count_trap() {
        state.make_not_entrant(frame.code, &"it trapped");
    }
}

pub fn uncommon_trap(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    let frame = stopped_frame(t);
    record_failure(t, frame, frame.site().trap.expect("a call of the UncommonTrapBlob says why"));
    Ok(capture(t, frame, Cause::Trap)? as u64)
}

pub fn after_call(t: &mut Thread, result: u64, _: u64) -> Result<u64> {
    Ok(capture(t, stopped_frame(t), Cause::Returned(result))? as u64)
}

pub fn to_reexecute(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    Ok(capture(t, stopped_frame(t), Cause::Reexecute)? as u64)
}

/// Returns where to go on, and with which stack pointer, unless the frame has no handler and is simply left. Fails if
/// it is left with another exception.
pub fn take_exception(t: &mut Thread, frame: CompiledFrame, exception: Obj) -> Result<Option<(CodeAddr, usize)>> {
    match frame.site().on_exception {
        OnException::Unwind => {
            frame.release_locks(t);
            return Ok(None);
        }
        OnException::Land(offset) if !frame.is_diverted() => {
            return Ok(Some((frame.code.blob().code_begin() + offset, frame.stack_pointer())));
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
    Ok(Some((vm().compiler.stubs().deoptimization.with_exception, capture(t, frame, Cause::Exception)?)))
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
