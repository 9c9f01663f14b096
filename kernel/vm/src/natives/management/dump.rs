//! The thread dump of `SIGQUIT`, on standard output and in the form that `java` gives it.

use super::threads::{Detail, Snapshot, deadlocks, take_snapshots};
use crate::{natives::stack_trace_elements, prelude::*, thread::Status};
use hotplate_protocol::{Fd, Request};

/// What a thread is doing, and how its wait for a lock is worded.
const STATES: [(Status, &str, &str); 7] = [
    (Status::Runnable, "RUNNABLE", "waiting to lock"),
    (Status::Blocked, "BLOCKED (on object monitor)", "waiting to lock"),
    (Status::Sleeping, "TIMED_WAITING (sleeping)", "waiting on"),
    (Status::Waiting, "WAITING (on object monitor)", "waiting on"),
    (Status::TimedWaiting, "TIMED_WAITING (on object monitor)", "waiting on"),
    (Status::Parked, "WAITING (parking)", "parking to wait for "),
    (Status::TimedParked, "TIMED_WAITING (parking)", "parking to wait for "),
];

pub fn print(t: &mut Thread) -> Result<()> {
    let snapshots = take_snapshots(t, None, Detail { max_depth: -1, monitors: true, synchronizers: false })?;
    let mut dump = String::from("Full thread dump Hotplate 64-Bit VM:\n\n");
    for snapshot in snapshots.iter().flatten() {
        dump += &t.scope(|t| describe(t, snapshot))?;
    }
    for (waiter, owner) in deadlocks(t, &snapshots, true) {
        dump += &format!("Deadlock: \"{}\" waits for a lock held by \"{}\"\n", name(t, waiter), name(t, owner));
    }
    // If standard output is closed, there is nowhere to say so.
    _ = t.blocked(|| platform().call(&Request::Write { fd: Fd::STDOUT, offset: None }, dump.as_bytes(), &mut []));
    Ok(())
}

fn name(t: &Thread, thread: Obj) -> String {
    thread.object(t, "name").map(|name| name.to_text(t)).unwrap_or_default()
}

fn describe(t: &mut Thread, snapshot: &Snapshot) -> Result<String> {
    let thread = snapshot.thread;
    let known = STATES.into_iter().find(|&(status, ..)| status as i32 == snapshot.status);
    let (state, wait) = known.map_or(("TERMINATED", ""), |(_, state, wait)| (state, wait));
    let daemon = if thread.get(t, "daemon") { " daemon" } else { "" };
    let (id, priority): (i64, i32) = (thread.get(t, "tid"), thread.get(t, "priority"));
    let mut text =
        format!("\"{}\" #{id}{daemon} prio={priority}\n   java.lang.Thread.State: {state}\n", name(t, thread));
    for (depth, element) in stack_trace_elements(t, &snapshot.frames)?.objects(t).into_iter().flatten().enumerate() {
        t.call_virtual(element, "computeFormat", "()V", &[])?;
        let place = t.call_virtual(element, "toString", "()Ljava/lang/String;", &[])?.object();
        text += &format!("\tat {}\n", t.non_null(place)?.to_text(t));
        let awaited = snapshot.awaited.lock.filter(|_| depth == 0).map(|lock| (wait, lock));
        let held = snapshot.monitors.iter().filter(|&&(_, at)| at == depth).map(|&(lock, _)| ("locked", lock));
        // An identity hash, unlike an address, is the same in the next dump.
        for (verb, lock) in awaited.into_iter().chain(held) {
            text += &format!("\t- {verb} <{:#018x}> (a {})\n", lock.identity_hash(t), lock.class(t));
        }
    }
    Ok(text + "\n")
}
