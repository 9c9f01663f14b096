//! Stack traces. `Throwable.backtrace` is a `long[]` with one (method, bytecode index) pair in each element.

use crate::{class::MethodFlags, prelude::*, stack::JavaFrame, vm::at_address};

/// Set beside each bytecode index if the frame that threw is not in the trace.
const THROWER_IS_HIDDEN: i64 = 1 << 16;

/// The frames that a stack trace shows, innermost first.
pub fn capture(frames: impl Iterator<Item = JavaFrame>) -> Vec<JavaFrame> {
    let limit = match vm().config.flags.max_java_stack_trace_depth {
        0 => usize::MAX,
        depth => depth as usize,
    };
    frames.filter(|frame| !frame.method.flags.contains(MethodFlags::HIDDEN)).take(limit).collect()
}

pub fn fill_in_stack_trace(t: &mut Thread, throwable: Obj) -> Result<()> {
    let class = throwable.class(t);
    let is_own = |frame: &JavaFrame, name: &[u8]| frame.method.name == name && class.is_subtype_of(frame.method.holder);
    let frames = t.java_frames().skip_while(|frame| is_own(frame, b"fillInStackTrace"));
    let mut frames = frames.skip_while(|frame| is_own(frame, b"<init>")).peekable();
    let is_hidden = frames.peek().is_some_and(|frame| frame.method.flags.contains(MethodFlags::HIDDEN));
    let (frames, mark) = (capture(frames), if is_hidden { THROWER_IS_HIDDEN } else { 0 });
    let pack = |frame: &JavaFrame| i64::from(frame.method.address()) << 32 | mark | i64::from(frame.bci.0);
    let backtrace = t.new_primitive_array(&frames.iter().map(pack).collect::<Vec<_>>())?;
    let known = vm().universe.known();
    throwable.set(t, known.throwable_backtrace, Some(backtrace));
    throwable.set(t, known.throwable_depth, frames.len() as i32);
    Ok(())
}

pub fn backtrace_frames(t: &Thread, throwable: Obj) -> Vec<JavaFrame> {
    let Some(backtrace) = throwable.object(t, vm().universe.known().throwable_backtrace) else { return Vec::new() };
    // SAFETY: `fill_in_stack_trace` packed the address of a method.
    let unpack = |&pair: &i64| JavaFrame { method: unsafe { at_address((pair >> 32) as u32) }, bci: Bci(pair as _) };
    backtrace.elements(t).iter().map(unpack).collect()
}

/// None if it was a hidden frame.
pub fn throwing_frame(t: &Thread, throwable: Obj) -> Option<JavaFrame> {
    let backtrace = throwable.object(t, vm().universe.known().throwable_backtrace)?;
    let is_shown = backtrace.elements::<i64>(t).first()? & THROWER_IS_HIDDEN == 0;
    is_shown.then(|| backtrace_frames(t, throwable)[0])
}
