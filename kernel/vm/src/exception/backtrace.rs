//! Stack traces. `Throwable.backtrace` is a `long[]` with one (method, bytecode index) pair in each element.
//! Its first `depth` elements count, and the injected `vmClasses` keeps their methods loaded.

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
    let frames = capture(frames);
    reserve(t, throwable, frames.len(), mortal_classes(&frames).count())?;
    record(t, throwable, &frames, is_hidden);
    Ok(())
}

fn mortal_classes(frames: &[JavaFrame]) -> impl Iterator<Item = ClassRef> {
    frames.iter().map(|frame| frame.method.holder).filter(|class| class.domain.is_mortal())
}

/// Makes room for [`record`].
pub(super) fn reserve(t: &mut Thread, throwable: Obj, frames: usize, classes: usize) -> Result<()> {
    let backtrace = t.new_array(vm().universe.primitive_array(JavaType::Long), frames)?;
    if classes > 0 {
        let mirrors = t.new_object_array(vm().universe.known().class, 0..classes, |_, _| Ok(None::<Obj>))?;
        throwable.set(t, "vmClasses", Some(mirrors));
    }
    throwable.set(t, vm().universe.known().throwable_backtrace, Some(backtrace));
    Ok(())
}

/// Allocates nothing.
pub(super) fn record(t: &Thread, throwable: Obj, frames: &[JavaFrame], thrower_is_hidden: bool) {
    let (known, mark) = (vm().universe.known(), if thrower_is_hidden { THROWER_IS_HIDDEN } else { 0 });
    let backtrace = throwable.object(t, known.throwable_backtrace).expect("room is reserved");
    for (index, frame) in frames.iter().enumerate() {
        backtrace.set_element(t, index, i64::from(frame.method.address()) << 32 | mark | i64::from(frame.bci.0));
    }
    for (index, class) in mortal_classes(frames).enumerate() {
        throwable.object(t, "vmClasses").expect("room is reserved").set_element(t, index, Some(class.mirror()));
    }
    throwable.set(t, known.throwable_depth, frames.len() as i32);
}

pub fn share_backtrace(t: &Thread, from: Obj, to: Obj) {
    for field in ["backtrace", "vmClasses"] {
        to.set(t, field, from.object(t, field));
    }
    to.set(t, "depth", from.get::<i32>(t, "depth"));
}

pub fn backtrace_frames(t: &Thread, throwable: Obj) -> Vec<JavaFrame> {
    let Some(backtrace) = throwable.object(t, vm().universe.known().throwable_backtrace) else { return Vec::new() };
    // SAFETY: `fill_in_stack_trace` packed the address of a method.
    let unpack = |&pair: &i64| JavaFrame { method: unsafe { at_address((pair >> 32) as u32) }, bci: Bci(pair as _) };
    backtrace
        .elements(t)
        .iter()
        .take(throwable.get(t, vm().universe.known().throwable_depth) as usize)
        .map(unpack)
        .collect()
}

/// None if it was a hidden frame.
pub fn throwing_frame(t: &Thread, throwable: Obj) -> Option<JavaFrame> {
    let backtrace = throwable.object(t, vm().universe.known().throwable_backtrace)?;
    let is_shown = backtrace.elements::<i64>(t).first()? & THROWER_IS_HIDDEN == 0;
    backtrace_frames(t, throwable).first().copied().filter(|_| is_shown)
}
