//! The stress modes: they make the rare paths common, and check what is otherwise trusted. `docs/stress.md` is the guide.
//!
//! The modes that stop threads count *points*. A refill of an allocation buffer is one, and buffers are kept tiny, so
//! these stops fall on allocations. So is each 10 µs that the stress thread sleeps, whose stops fall on polls and calls.

mod code_memory;
mod oop_maps;
mod planted;
mod schedule;
pub mod zap;

pub use schedule::{Mode, Turn};

use crate::{compiled::on_demand, gc, log::fail, prelude::*, safepoint::Safepoint, stack::FrameKind, thread};
use core::time::Duration;
use hotplate_heap::Collection;
use hotplate_jit::Compiled;
use hotplate_platform::sync::Mutex;
use schedule::Schedule;

const POINT: Duration = Duration::from_micros(10);
const LARGEST_BUFFER: u64 = 2 << 10;
/// One collection in this many is full, and one deoptimization in this many throws the code away.
const FULL_COLLECTION_ODDS: u64 = 16;
const DISCARD_ODDS: u64 = 16;
const STACK_SIZE: usize = 256 << 10;

pub struct Stress(Mutex<Schedule>);

fn with_schedule<R>(action: impl FnOnce(&mut Schedule) -> R) -> Option<R> {
    vm().stress.get().map(|stress| action(&mut stress.0.lock()))
}

fn below(bound: u64) -> u64 {
    with_schedule(|schedule| schedule.random.u64(..bound)).unwrap_or_default()
}

pub fn start() {
    let flags = &vm().config.flags;
    let Some(schedule) = Schedule::new(flags) else { return };
    vm().stress.call_once(|| Stress(Mutex::new(schedule)));
    vm().heap.lock().zaps = flags.gc_a_lot;
    if flags.disturbs_program()
        && thread::spawn_service(STACK_SIZE, |t| t.recorded_as(|_| "stress".into(), tick)).is_err()
    {
        fail(format_args!("the machine has too little memory for the stress thread; raise --mem"));
    }
}

/// Counts one of the mode's events, and says whether it is the mode's turn.
pub fn turn(mode: Mode) -> Option<Turn> {
    with_schedule(|schedule| schedule.count(mode, 1))?
}

/// Where a collection might come anyway.
pub fn before_allocating(t: &mut Thread) {
    pass(t, 1);
}

/// What a thread's next allocation buffer should take.
pub fn buffer_size() -> Option<usize> {
    vm().stress.get().filter(|_| vm().config.flags.disturbs_program()).map(|_| below(LARGEST_BUFFER) as usize)
}

/// Gets what the compiler has made, before anything else does.
pub fn on_compiled(method: MethodRef, compiled: &mut Compiled) {
    planted::plant(method, compiled);
    if vm().config.flags.verify_code_memory {
        oop_maps::verify(method, compiled);
    }
}

fn tick(t: &mut Thread) {
    while let Some(points) = with_schedule(|schedule| schedule.points_to_next_turn()) {
        t.blocked(|| platform().sleep_urgently(POINT.saturating_mul(points as u32)));
        pass(t, points);
    }
}

fn pass(t: &mut Thread, points: u64) {
    let turns = with_schedule(|schedule| Mode::BY_POINTS.map(|mode| schedule.count(mode, points)));
    for turn in turns.into_iter().flatten().flatten() {
        turn.take(|| {
            t.scope(|t| match turn.mode {
                Mode::Safepoint => stop_and_walk(t),
                Mode::Deoptimize => t.at_safepoint("DeoptimizeALot", |_, stopped| deoptimize(stopped)),
                Mode::Collect => {
                    let request = Collection { full: below(FULL_COLLECTION_ODDS) == 0, ..Collection::default() };
                    t.at_safepoint("GCALot", |t, stopped| gc::collect_now(t, stopped, request));
                }
                _ => code_memory::verify(t),
            })
        });
    }
}

/// A safepoint or a handshake, which reads every frame's site and oop map.
fn stop_and_walk(t: &mut Thread) {
    let walk = |thread: &Thread| {
        thread.frames().for_each(|frame| frame.find_references(&mut Vec::new()));
        thread.java_frames().count()
    };
    let threads = vm().threads.objects(t);
    match threads.get(below(2 * threads.len() as u64 + 1) as usize) {
        Some(&target) => drop(t.handshake("SafepointALot", target, |_, thread| walk(thread))),
        None => drop(t.at_safepoint("SafepointALot", |_, stopped| stopped.threads().map(walk).sum::<usize>())),
    }
}

/// About half of the compiled frames.
fn deoptimize(stopped: &Safepoint) {
    let frames = stopped.threads().flat_map(Thread::frames);
    let compiled = frames.filter_map(|frame| if let FrameKind::Compiled(it) = frame.kind() { Some(it) } else { None });
    let chosen: Vec<_> = compiled.filter(|_| below(2) == 0).collect();
    chosen.iter().for_each(|&frame| on_demand::deoptimize_frame(stopped, frame));
    if let Some(frame) = chosen.get(below(DISCARD_ODDS * chosen.len() as u64 + 1) as usize) {
        on_demand::discard(stopped, frame.code);
    }
}
