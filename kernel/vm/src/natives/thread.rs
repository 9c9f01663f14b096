//! `java.lang.Thread`, and the waits of `Object` and `Unsafe`.

use crate::{
    exception,
    prelude::*,
    thread::{self, Signal, Status},
};
use core::time::Duration;

natives! {
    "java/lang/Thread" {
        "currentThread" => |t: &mut Thread| t.java_thread(),
        "yield" => yield_now,
        "sleep" => sleep,
        "start0" => thread::spawn,
        "interrupt0" => interrupt,
        "holdsLock" => |t: &mut Thread, object: Obj| t.holds_lock(object),
        "getThreads" => all_threads,
        "dumpThreads" => dump_threads,
        "stop0" => stop,
        "suspend0" => |t: &mut Thread, this: Obj| t.suspend(this),
        "resume0" => |t: &mut Thread, this: Obj| Signal::of(t, this).map_or((), Signal::resume),
        // The scheduler has no priorities and no names, and only Windows has an interrupt event.
        "setPriority0" => |_: &mut Thread| (),
        "setNativeName" => |_: &mut Thread| (),
        "clearInterruptEvent" => |_: &mut Thread| (),
    }
    "java/lang/Object" {
        "wait" => wait,
        "notify" => |t: &mut Thread, this: Obj| t.notify(this, false),
        "notifyAll" => |t: &mut Thread, this: Obj| t.notify(this, true),
    }
    "jdk/internal/misc/Unsafe" {
        "park" => park,
        "unpark" => unpark,
    }
}

fn yield_now(t: &mut Thread) {
    t.blocked(|| platform().yield_now());
}

fn timeout(t: &mut Thread, milliseconds: i64) -> Result<Duration> {
    let timeout = u64::try_from(milliseconds).map(Duration::from_millis);
    timeout.map_err(|_| t.throw(throws::ILLEGAL_ARGUMENT, "timeout value is negative"))
}

fn sleep(t: &mut Thread, milliseconds: i64) -> Result<()> {
    if milliseconds == 0 {
        yield_now(t);
    }
    timeout(t, milliseconds).and_then(|duration| t.sleep(duration))
}

fn wait(t: &mut Thread, this: Obj, milliseconds: i64) -> Result<()> {
    let timeout = timeout(t, milliseconds)?;
    t.wait(this, Some(timeout).filter(|timeout| !timeout.is_zero()))
}

fn interrupt(t: &mut Thread, this: Obj) {
    if let Some(signal) = Signal::of(t, this) {
        signal.interrupt();
    }
}

fn stop(t: &mut Thread, this: Obj, exception: Obj) -> Result<()> {
    if t.java_thread().is_some_and(|current| current.is(t, this)) {
        return Err(t.throw_object(exception));
    }
    if this.get(t, vm().universe.known().thread_status) == Status::New as i32 {
        this.set(t, "stillborn", true);
    }
    t.stop_other(this, exception);
    Ok(())
}

/// `time` is milliseconds since 1970 if it is absolute; otherwise nanoseconds from now, or zero for no limit.
fn park(t: &mut Thread, _unsafe: Obj, is_absolute: bool, time: i64) {
    t.park(match (is_absolute, time.max(0) as u64) {
        (true, deadline) => Some(Duration::from_millis(deadline).saturating_sub(platform().wall_time())),
        (false, nanoseconds) => (time != 0).then_some(Duration::from_nanos(nanoseconds)),
    });
}

fn unpark(t: &mut Thread, _unsafe: Obj, thread: Option<Obj>) {
    if let Some(signal) = thread.and_then(|thread| Signal::of(t, thread)) {
        signal.unpark();
    }
}

pub(super) fn all_threads(t: &mut Thread) -> Result<Obj> {
    let class = t.boot_class("java/lang/Thread")?;
    t.new_object_array(class, vm().threads.objects(t), |_, thread| Ok(thread))
}

fn dump_threads(t: &mut Thread, threads: Obj) -> Result<Obj> {
    let wanted = threads.objects(t);
    let stack_of = |t: &Thread, thread: &Thread| {
        exception::capture(thread.java_frames().inspect(|frame| t.hold_class(frame.method.holder)))
    };
    let stacks = match wanted[..] {
        [Some(only)] => alloc::vec![t.handshake("dump threads", only, stack_of)],
        _ => t.at_safepoint("dump threads", |t, stopped| {
            let find = |object: Obj| stopped.threads().find(|other| other.object.oop() == object.oop(t));
            wanted.iter().map(|object| object.and_then(find).map(|thread| stack_of(t, thread))).collect()
        }),
    };
    let class = vm().universe.known().stack_trace_element.array_class(t)?;
    t.new_object_array(class, stacks, |t, frames| {
        frames.map(|frames| super::stack_trace_elements(t, &frames)).transpose()
    })
}
