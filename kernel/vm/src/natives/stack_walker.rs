//! `StackWalker`. A walk notes its frames at the start, and hands them to the library in batches.

use super::stack_traces::describe;
use crate::{class::MethodFlags, prelude::*, stack::JavaFrame, vm::at_address};
use alloc::vec::IntoIter;

natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" => check_modes,
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" => walk,
        "fetchStackFrames" => fetch,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" => describe_frame_info,
    }
}

const FILL_CLASS_REFS_ONLY: i64 = 0x2;
const GET_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN_FRAMES: i64 = 0x20;
const FILL_LIVE_STACK_FRAMES: i64 = 0x100;

/// Flags of a `MemberName`.
const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;

/// The frames that the library has not seen yet. It knows their address as its anchor.
type Remaining = IntoIter<JavaFrame>;

fn check_modes(t: &mut Thread) -> Result<bool> {
    let factory = t.boot_class("java/lang/StackStreamFactory")?;
    let modes = [
        ("FILL_CLASS_REFS_ONLY", FILL_CLASS_REFS_ONLY),
        ("GET_CALLER_CLASS", GET_CALLER_CLASS),
        ("SHOW_HIDDEN_FRAMES", SHOW_HIDDEN_FRAMES),
        ("FILL_LIVE_STACK_FRAMES", FILL_LIVE_STACK_FRAMES),
    ];
    Ok(modes.into_iter().all(|(name, mode)| i64::from(factory.get_static::<i32>(t, name)) == mode))
}

fn is_walker(class: ClassRef) -> bool {
    class.ancestors().any(|class| {
        matches!(class.name, b"java/lang/StackWalker" | b"java/lang/StackStreamFactory$AbstractStackWalker")
    })
}

fn walk(t: &mut Thread, walker: Obj, mode: i64, skip: i32, batch: i32, start: i32, buffer: Obj) -> Result<Value> {
    if mode & FILL_LIVE_STACK_FRAMES != 0 {
        return Err(t.throw(throws::UNSUPPORTED_OPERATION, "a stack walk cannot show locals and operands"));
    }
    let is_shown =
        |frame: &JavaFrame| mode & SHOW_HIDDEN_FRAMES != 0 || !frame.method.flags.contains(MethodFlags::HIDDEN);
    let frames = t.java_frames().skip_while(|frame| is_walker(frame.method.holder)).skip(skip as usize);
    let frames: Vec<_> = frames.filter(is_shown).collect();
    let sensitive = frames.first().filter(|frame| frame.method.flags.contains(MethodFlags::CALLER_SENSITIVE));
    if let Some(frame) = sensitive.filter(|_| mode & GET_CALLER_CLASS != 0) {
        let method = frame.method.quoted();
        let message = format!("StackWalker::getCallerClass called from @CallerSensitive {method} method");
        return Err(t.throw(throws::UNSUPPORTED_OPERATION, message));
    }
    let mut remaining: Remaining = frames.into_iter();
    let anchor = &raw mut remaining as i64;
    let end = fetch(t, walker, mode, anchor, batch, start, buffer)?;
    let consume = walker.class(t).library_method("doStackWalk", "(JIIII)Ljava/lang/Object;");
    t.call(consume, &[walker.into(), anchor.into(), skip.into(), batch.into(), start.into(), end.into()])
}

/// Returns where the batch ends in `buffer`.
fn fetch(t: &mut Thread, _walker: Obj, mode: i64, anchor: i64, batch: i32, start: i32, buffer: Obj) -> Result<i32> {
    // SAFETY: the library uses an anchor only on the walk's own thread, and only until `walk` returns.
    let remaining = unsafe { &mut *(anchor as *mut Remaining) };
    let mut end = start;
    for frame in remaining.take(batch as usize) {
        if mode & FILL_CLASS_REFS_ONLY != 0 {
            buffer.set_element(t, end as usize, Some(frame.method.holder.mirror()));
        } else {
            t.scope(|t| fill_frame_info(t, buffer.element(t, end as usize), frame))?;
        }
        end += 1;
    }
    Ok(end)
}

fn member_name(t: &Thread, info: Obj) -> Obj {
    info.object(t, "memberName").expect("a StackFrameInfo is constructed with one")
}

fn fill_frame_info(t: &mut Thread, info: Option<Obj>, JavaFrame { method, bci }: JavaFrame) -> Result<()> {
    let info = t.non_null(info)?;
    info.set(t, "bci", i32::from(bci.0));
    let (name, descriptor) = (t.intern_modified(method.name)?, t.new_string_modified(method.descriptor)?);
    let kind = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let member = member_name(t, info);
    member.set(t, "clazz", Some(method.holder.mirror()));
    member.set(t, "name", Some(name));
    member.set(t, "type", Some(descriptor));
    member.set(t, "flags", kind | i32::from(method.access.bits()));
    member.set(t, "vmTarget", method.address());
    Ok(())
}

fn describe_frame_info(t: &mut Thread, element: Obj, info: Obj) -> Result<()> {
    // SAFETY: `fill_frame_info` stored the address of a method.
    let method = unsafe { at_address(member_name(t, info).get(t, "vmTarget")) };
    describe(t, element, &JavaFrame { method, bci: Bci(info.get::<i32>(t, "bci") as u16) })
}
