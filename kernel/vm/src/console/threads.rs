//! `threads` and `stack`.

use super::{Console, Outcome, World, frames};
use crate::{prelude::*, safepoint::Safepoint, thread::Status};
use hotplate_console::{record, unknown};

/// Ascending by number.
pub fn all(stopped: &Safepoint) -> Vec<&Thread> {
    let mut threads: Vec<_> = stopped.threads().collect();
    threads.sort_unstable_by_key(|thread| thread.signal.id);
    threads
}

/// Reads through the console's own thread, whose handles last only as long as its command.
pub fn name(t: &Thread, thread: &Thread) -> String {
    let name = thread.object.get(t).and_then(|object| object.object(t, "name"));
    name.map_or("VM service".into(), |name| name.to_text(t))
}

pub fn names(world: &mut World) -> Vec<String> {
    world.stopped(|t, stopped| stopped.threads().filter_map(|thread| super::names::quoted(&name(t, thread))).collect())
}

/// By its number, or else by its name.
pub fn find<'a>(t: &Thread, stopped: &'a Safepoint, typed: &str) -> Outcome<&'a Thread> {
    let threads = all(stopped);
    if let Some(numbered) = threads.iter().find(|thread| typed.parse() == Ok(thread.signal.id)) {
        return Ok(numbered);
    }
    match threads.iter().filter(|thread| name(t, thread) == typed).collect::<Vec<_>>()[..] {
        [] => Err(unknown("thread", typed, threads.iter().map(|thread| name(t, thread)), "`threads` lists them")),
        [only] => Ok(only),
        [first, second, ..] => {
            Err(format!("threads {} and {} are both '{typed}'; give a number", first.signal.id, second.signal.id))
        }
    }
}

fn state(t: &Thread, object: Obj) -> &'static str {
    const STATES: [(Status, &str); 7] = [
        (Status::Runnable, "runnable"),
        (Status::Sleeping, "sleeping"),
        (Status::Waiting, "waiting"),
        (Status::TimedWaiting, "timed-waiting"),
        (Status::Parked, "parked"),
        (Status::TimedParked, "timed-parked"),
        (Status::Blocked, "blocked"),
    ];
    let status = object.get(t, vm().universe.known().thread_status);
    STATES.into_iter().find(|&(known, _)| known as i32 == status).map_or("ending", |(_, name)| name)
}

pub fn list(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let out = &mut console.report;
    out.text(format_args!(" id  {:<20} {:<13} {:<6} top frame", "name", "state", "daemon"));
    world.stopped(|t, stopped| {
        for thread in all(stopped) {
            let object = thread.object.get(t);
            let top = thread.frames().find_map(|frame| Some((frame, frame.java_frames().next()?)));
            record!(out, "thread" {
                id: thread.signal.id,
                name: name(t, thread),
                state: object.map_or("service", |object| state(t, object)),
                daemon: object.is_none_or(|object| object.get(t, "daemon")),
                method: top.map(|(_, top)| format!("{}", top.method)),
                bci: top.map(|(_, top)| top.bci.0),
                frame: top.map(|(frame, _)| frames::kind(frame)),
            } => {
                let place = top.map(|(frame, top)| format!("{}@{} ({})", top.method, top.bci, frames::kind(frame)));
                let daemon = if daemon { "yes" } else { "no" };
                out.text(format_args!("{id:>3}  {name:<20} {state:<13} {daemon:<6} {}", place.unwrap_or_default()));
            });
        }
    });
    Ok(())
}

pub fn stack(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    world.stopped(|t, stopped| {
        let (thread, out) = (find(t, stopped, &arguments[0])?, &mut console.report);
        record!(out, "stack" { id: thread.signal.id, name: name(t, thread), frames: thread.frames().count() } =>
            "thread {id} \"{name}\": {frames} frames");
        thread.frames().enumerate().for_each(|(depth, frame)| frames::show(out, t, depth, frame));
        Ok(())
    })
}
