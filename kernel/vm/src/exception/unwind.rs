//! The Rust half of the `ExceptionBlob`: drops frames until one takes the pending exception.

use crate::{
    compiled::deoptimization,
    prelude::*,
    stack::{Frame, FrameKind, InterpretedFrame},
};
use hotplate_code::CodeAddr;

/// Leaves the PC, `rbp` and `rsp` to go on with in the thread's stub arguments. Returns what goes in `rax`.
pub fn unwind(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    let mut exception = t.catch(Thrown);
    loop {
        let frame = t.top_frame();
        match frame.kind() {
            FrameKind::Entry => {
                let _ = t.throw_object(exception);
                return Ok(resume(t, frame, frame.pc(), frame.callee.link() as usize, exception));
            }
            FrameKind::Interpreted(interpreted) => {
                let sp = interpreted.clear_stack();
                if enter_handler(t, interpreted, &mut exception) {
                    return Ok(resume(t, frame, vm().interpreter.catch, sp, exception));
                }
                if !interpreted.release_all_locks(t) {
                    let thrown = t.throw_not_owner();
                    exception = t.catch(thrown);
                }
            }
            FrameKind::Compiled(compiled) => match deoptimization::take_exception(t, compiled, exception) {
                Ok(Some((pc, sp))) => return Ok(resume(t, frame, pc, sp, exception)),
                Ok(None) => {}
                Err(thrown) => exception = t.catch(thrown),
            },
            FrameKind::Stub => {}
        }
        t.anchor.set(frame.caller_anchor());
    }
}

fn resume(t: &Thread, frame: Frame, pc: CodeAddr, sp: usize, exception: Obj) -> u64 {
    t.resume_at(pc, frame.fp(), sp);
    exception.oop(t).0.into()
}

/// A handler whose class cannot be loaded replaces the exception with that failure, and the search goes on.
fn enter_handler(t: &mut Thread, frame: InterpretedFrame, exception: &mut Obj) -> bool {
    let (method, bci) = (frame.method(), frame.bci());
    for handler in method.code().iter().flat_map(|code| &code.handlers).filter(|handler| handler.covers(bci)) {
        match handler.catch_type.map(|index| method.source.resolve_class(t, index)) {
            Some(Err(thrown)) => *exception = t.catch(thrown),
            Some(Ok(class)) if !exception.is_instance_of(t, class) => {}
            _ => {
                method.prepare().record_handler(handler.handler);
                frame.set_bci(handler.handler);
                return true;
            }
        }
    }
    false
}
