//! `safepoint`, `stop` and `resume`.

use super::{Console, Outcome, World, code_memory, hex, threads};
use crate::{
    prelude::*,
    safepoint::{Poll, Safepoint, Stop},
};
use core::time::Duration;
use hotplate_console::{Hex, REGISTER_NAMES, Report, record};

const REGISTERS_IN_A_ROW: usize = 4;

pub fn once(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    world.running()?.at_safepoint("console", |t, stopped| show(&mut console.report, t, stopped, false));
    Ok(())
}

/// Answers itself, and returns as the `resume` that ends it.
pub fn stop(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let t = world.running().map_err(|_| "the world is stopped already")?;
    t.at_safepoint("stop", |t, stopped| {
        let world = &mut World::Stopped(t, stopped);
        show(&mut console.report, t, stopped, true);
        console.answer(world, Ok(()));
        console.serve(world);
    });
    Ok(())
}

pub fn resume(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let World::Stopped(t, stopped) = world else { return Err("the world is not stopped".into()) };
    for thread in threads::all(stopped) {
        if stop_of(thread, stopped).is_some_and(|stop| stop.poll.is_some()) {
            let next = thread.top_frame().pc();
            record!(console.report, "resumed" {
                id: thread.signal.id,
                name: threads::name(t, thread),
                pc: hex(next),
                code: code_memory::describe(next),
            } => "thread {id} \"{name}\" goes on at {pc} in {code}");
        }
    }
    console.is_resuming = true;
    Ok(())
}

/// None if this safepoint has found the thread blocked.
fn stop_of(thread: &Thread, stopped: &Safepoint) -> Option<Stop> {
    thread.last_stop.get().filter(|stop| stop.number == stopped.number)
}

fn show(out: &mut Report, t: &Thread, stopped: &Safepoint, with_registers: bool) {
    let others: Vec<_> = threads::all(stopped).into_iter().filter(|thread| thread.signal.id != t.signal.id).collect();
    let since_request = |time: Duration| time.saturating_sub(stopped.requested).as_micros() as u64;
    record!(out, "safepoint" {
        mechanism: vm().config.flags.safepoint_poll.name(),
        threads: others.len(),
        running: others.iter().filter_map(|thread| stop_of(thread, stopped)).count(),
        microseconds: since_request(stopped.reached),
    } => "safepoint by {mechanism} in {microseconds} us; {running} of {threads} threads had to be stopped");
    for thread in others {
        let stop = stop_of(thread, stopped);
        let (trap, poll) = (stop.and_then(|stop| stop.trap), stop.and_then(|stop| stop.poll));
        let (fault, interrupt) = (trap.and_then(|trap| trap.page_fault), trap.filter(|trap| trap.page_fault.is_none()));
        record!(out, "stopped" {
            id: thread.signal.id,
            name: threads::name(t, thread),
            how: stop.map_or("already blocked", how),
            pc: poll.map(|poll| hex(poll.pc)),
            code: poll.map(|poll| code_memory::describe(poll.pc)),
            blob: poll.map(|poll| vm().code.name_at(poll.blob())),
            microseconds: stop.map(|stop| since_request(stop.parked)),
            cr2: fault.map(|(address, _)| Hex(address as u64)),
            error_code: fault.map(|(_, code)| code),
            interrupted_pc: interrupt.map(|trap| Hex(trap.pc as u64)),
            steps: interrupt.map(|trap| trap.steps),
        } => {
            let place = pc.zip(code).map(|(pc, code)| format!(" at {pc} in {code}")).unwrap_or_default();
            out.text(format_args!("thread {id} \"{name}\": {how}{place}"));
            if let Some((cr2, error_code)) = cr2.zip(error_code) {
                out.text(format_args!("    CR2 {cr2}, error code {error_code:#x} ({})", explain(error_code)));
            }
            if let Some((from, steps)) = interrupted_pc.zip(steps) {
                out.text(format_args!("    interrupted at {from}, then {steps} single steps"));
            }
            if let Some(microseconds) = microseconds {
                let entered = blob.map(|blob| format!("entered the {blob}; ")).unwrap_or_default();
                out.text(format_args!("    {entered}parked after {microseconds} us"));
            }
        });
        if let Some(poll) = poll.filter(|_| with_registers) {
            show_registers(out, thread, poll);
        }
    }
}

fn how(stop: Stop) -> &'static str {
    match (stop.poll, stop.trap) {
        (None, _) => "blocked in the VM",
        (_, None) => "branch",
        (_, Some(trap)) if trap.page_fault.is_some() => "page fault",
        _ => "interrupt",
    }
}

/// The low bits of a page fault's error code.
fn explain(error_code: u64) -> String {
    let bits = [["not present", "protected"], ["read", "write"], ["ring 0", "ring 3"]];
    let meanings: Vec<_> = (0..).zip(bits).map(|(bit, meanings)| meanings[error_code as usize >> bit & 1]).collect();
    meanings.join(", ")
}

/// As they were at the poll. The blob has no slots for the three that its frame and its thread imply.
fn show_registers(out: &mut Report, thread: &Thread, poll: Poll) {
    let frame = thread.top_frame();
    let link = frame.callee.link() as u64;
    let general = (0..).zip(REGISTER_NAMES).map(|(number, name)| {
        let value = match name {
            // A poll at a return has a return address on its stack; in a loop the blob pushes one.
            "rsp" => link + if poll.is_return { 8 } else { 16 },
            "rbp" => frame.fp() as u64,
            "r15" => core::ptr::from_ref(thread) as u64,
            // SAFETY: the thread is held in a `SafepointBlob`, which has saved it.
            _ => unsafe { *frame.callee.register(number) },
        };
        (String::from(name), value)
    });
    // SAFETY: likewise.
    let xmm = (0..16).map(|number| (format!("xmm{number}"), unsafe { *frame.callee.xmm(number) }));
    let registers: Vec<_> = general.chain(xmm).collect();
    record!(out, "registers" {
        id: thread.signal.id,
        values: registers.iter().map(|(name, value)| (name, Hex(*value))).collect::<alloc::collections::BTreeMap<_, _>>(),
    } => {
        for row in registers.chunks(REGISTERS_IN_A_ROW) {
            let cells: Vec<_> = row.iter().map(|(name, value)| format!("{name:>5} {value:016x}")).collect();
            out.text(format_args!("  {}", cells.join(" ")));
        }
    });
}
