//! The samples on their way from the timer's interrupt to the recording.
//!
//! The interrupt claims a slot with one atomic operation and fills it with raw words. It never waits: if the slot is
//! still taken, the sample counts as lost. The slots are written once beforehand, so filling one takes no page fault.

use super::{
    names::Names,
    record,
    walk::{self, RawFrame},
};
use crate::prelude::*;
use core::{
    cell::UnsafeCell,
    sync::atomic::{AtomicU32, AtomicUsize},
    time::Duration,
};
use hotplate_platform::{
    Interrupted, Sampler,
    layout::CODE,
    sync::{Mutex, MutexGuard},
};
use hotplate_protocol::events::{Event, SampledFrame, ThreadId};

/// Not a round number, so that it does not keep step with the program's own timers.
const PERIOD: Duration = Duration::from_micros(997);
const SLOTS: usize = 1024;
/// The most physical frames in a sample.
const MAX_DEPTH: usize = 512;

const FREE: u32 = 1;
const FILLING: u32 = 2;
const FULL: u32 = 3;

struct RawSample {
    thread: Option<ThreadId>,
    pc: usize,
    depth: usize,
    frames: [RawFrame; MAX_DEPTH],
}

struct Slot {
    state: AtomicU32,
    sample: UnsafeCell<RawSample>,
}

// SAFETY: the interrupt has the sample while it is `FILLING`, and the holder of `Samples::names` while it is `FULL`.
unsafe impl Sync for Slot {}

pub struct Samples {
    slots: Box<[Slot]>,
    next: AtomicUsize,
    lost: AtomicU32,
    names: Mutex<Names>,
}

impl Samples {
    pub fn new() -> Self {
        let slot = |_| {
            let sample = RawSample { thread: None, pc: 0, depth: 0, frames: [RawFrame::default(); MAX_DEPTH] };
            Slot { state: AtomicU32::new(FREE), sample: UnsafeCell::new(sample) }
        };
        let slots = (0..SLOTS).map(slot).collect();
        Self { slots, next: AtomicUsize::new(0), lost: AtomicU32::new(0), names: Mutex::default() }
    }

    pub fn start(&self) {
        let sampler = Sampler { period: PERIOD, take: hotplate_sample };
        record(&Event::Landmark(sampler.take as usize as u64));
        platform().start_sampling(sampler);
    }

    /// Moves the finished samples to the recording. No other is named while the guard lasts.
    pub fn drain(&self) -> MutexGuard<'_, Names> {
        let mut names = self.names.lock();
        for slot in self.slots.iter().filter(|slot| slot.state.load(Acquire) == FULL) {
            // SAFETY: see `Sync`.
            let sample = unsafe { &*slot.sample.get() };
            let is_in_rust = !CODE.contains(&sample.pc);
            let mut frames = Vec::from_iter(is_in_rust.then_some(SampledFrame::Rust(sample.pc as u64)));
            let raw = &sample.frames[..sample.depth];
            let starts_thread = raw.last().is_some_and(|frame| frame.pc == vm().stubs.call_stub_return);
            for (index, &frame) in raw[..raw.len() - usize::from(starts_thread)].iter().enumerate() {
                names.describe(frame, index == 0 && !is_in_rust, &mut frames);
            }
            frames.extend((sample.depth == MAX_DEPTH).then_some(SampledFrame::Omitted));
            record(&Event::Sample { thread: sample.thread, frames });
            slot.state.store(FREE, Release);
        }
        if let lost @ 1.. = self.lost.swap(0, Relaxed) {
            record(&Event::SamplesLost(lost));
        }
        names
    }
}

// SAFETY: no other symbol has this name, which is the protocol's `LANDMARK_SYMBOL`.
#[unsafe(no_mangle)]
fn hotplate_sample(interrupted: &Interrupted) {
    let Some(samples) = vm().recorder.samples.get() else { return };
    let slot = &samples.slots[samples.next.fetch_add(1, Relaxed) % SLOTS];
    if slot.state.compare_exchange(FREE, FILLING, Acquire, Relaxed).is_err() {
        samples.lost.fetch_add(1, Relaxed);
        return;
    }
    // SAFETY: see `Sync`. The context is the thread that was interrupted, so it stays as it is meanwhile.
    let (sample, thread) = unsafe { (&mut *slot.sample.get(), (interrupted.context as *const Thread).as_ref()) };
    sample.thread = thread.map(Thread::recorded_id);
    sample.pc = interrupted.pc;
    let frames = thread.into_iter().flat_map(|thread| walk::frames(thread, interrupted));
    sample.depth = sample.frames.iter_mut().zip(frames).map(|(place, frame)| *place = frame).count();
    slot.state.store(FULL, Release);
}
