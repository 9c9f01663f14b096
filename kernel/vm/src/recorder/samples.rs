//! The samples on their way from the timer's interrupt to the recording.

use super::{
    names::Names,
    record,
    slots::Slots,
    walk::{self, RawFrame},
};
use crate::prelude::*;
use core::time::Duration;
use hotplate_platform::{Interrupted, Sampler, layout::CODE};
use hotplate_protocol::events::{Event, SampledFrame, ThreadId};

/// Not a round number, so that it does not keep step with the program's own timers.
const PERIOD: Duration = Duration::from_micros(997);
const SLOTS: usize = 1024;
/// The most physical frames in a sample.
const MAX_DEPTH: usize = 512;

struct RawSample {
    thread: Option<ThreadId>,
    pc: usize,
    depth: usize,
    frames: [RawFrame; MAX_DEPTH],
}

pub struct Samples(Slots<RawSample>);

impl Samples {
    pub fn new() -> Self {
        let blank = || RawSample { thread: None, pc: 0, depth: 0, frames: [RawFrame::default(); MAX_DEPTH] };
        Self(Slots::new(SLOTS, blank))
    }

    pub fn start(&self) {
        let sampler = Sampler { period: PERIOD, take: hotplate_sample };
        record(&Event::Landmark(sampler.take as usize as u64));
        platform().start_sampling(sampler);
    }

    /// Moves the finished samples to the recording.
    pub fn drain(&self, names: &mut Names) {
        let lost = self.0.drain(|sample| {
            let is_in_rust = !CODE.contains(&sample.pc);
            let mut frames = Vec::from_iter(is_in_rust.then_some(SampledFrame::Rust(sample.pc as u64)));
            let raw = &sample.frames[..sample.depth];
            let starts_thread = raw.last().is_some_and(|frame| frame.pc == vm().stubs.call_stub_return);
            for (index, &frame) in raw[..raw.len() - usize::from(starts_thread)].iter().enumerate() {
                names.describe(frame, index == 0 && !is_in_rust, &mut frames);
            }
            frames.extend((sample.depth == MAX_DEPTH).then_some(SampledFrame::Omitted));
            record(&Event::Sample { thread: sample.thread, frames });
        });
        if lost > 0 {
            record(&Event::SamplesLost(lost));
        }
    }
}

// SAFETY: no other symbol has this name, which is the protocol's `LANDMARK_SYMBOL`.
#[unsafe(no_mangle)]
fn hotplate_sample(interrupted: &Interrupted) {
    let Some(Samples(slots)) = vm().recorder.samples.get() else { return };
    // SAFETY: the context is the thread that was interrupted, so it stays as it is meanwhile.
    let thread = unsafe { (interrupted.context as *const Thread).as_ref() };
    slots.fill(|sample| {
        sample.thread = thread.map(Thread::recorded_id);
        sample.pc = interrupted.pc;
        let frames = thread.into_iter().flat_map(|thread| walk::frames(thread, interrupted));
        sample.depth = sample.frames.iter_mut().zip(frames).map(|(place, frame)| *place = frame).count();
    });
}
