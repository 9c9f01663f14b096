//! `safepoint`, `stop` and `resume`.

use super::{Console, Outcome, World, threads};
use crate::{prelude::*, safepoint::Safepoint};
use core::time::Duration;
use hotplate_console::{Report, record};

pub fn once(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let requested = platform().monotonic_time();
    world.running()?.at_safepoint("console", |t, stopped| show(&mut console.report, t, stopped, requested));
    Ok(())
}

/// Answers itself, and returns as the `resume` that ends it.
pub fn stop(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let t = world.running().map_err(|_| "the world is stopped already")?;
    let requested = platform().monotonic_time();
    t.at_safepoint("stop", |t, stopped| {
        let world = &mut World::Stopped(t, stopped);
        show(&mut console.report, t, stopped, requested);
        console.answer(world, Ok(()));
        console.serve(world);
    });
    Ok(())
}

pub fn resume(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    console.is_resuming = world.running().is_err();
    if console.is_resuming { Ok(()) } else { Err("the world is not stopped".into()) }
}

fn show(out: &mut Report, _: &Thread, stopped: &Safepoint, requested: Duration) {
    let microseconds = (platform().monotonic_time() - requested).as_micros() as u64;
    record!(out, "safepoint" { threads: threads::all(stopped).len(), microseconds } => "stopped {threads} threads in {microseconds} us");
}
