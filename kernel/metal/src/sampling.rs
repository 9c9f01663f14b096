//! The profiler's clock. While it is on, each busy CPU asks its timer for a tick in every period.

use crate::{clock::Instant, interrupt::Frame, memory::tables::is_mapped};
use hotplate_platform::{Interrupted, Sampler};

pub static SAMPLER: spin::Once<Sampler> = spin::Once::new();

/// When one CPU takes its next sample.
#[derive(Clone, Copy)]
pub struct Schedule {
    due: Instant,
    /// What was left of the period when the CPU last became idle. Only busy time counts, so that short bursts of
    /// work get their share of the samples.
    unused: u64,
}

impl Schedule {
    pub const fn new() -> Self {
        Self { due: Instant(0), unused: 0 }
    }

    pub fn pause(&mut self) {
        if SAMPLER.is_completed() {
            self.unused = self.due.0.saturating_sub(Instant::now().0);
        }
    }

    /// Returns the time of the next sample, as does [`Self::run`].
    pub fn resume(&mut self) -> Instant {
        if !SAMPLER.is_completed() {
            return Instant::NEVER;
        }
        self.due = Instant(Instant::now().0 + self.unused);
        self.due
    }

    /// Takes a sample if one is due.
    pub fn run(&mut self, frame: &Frame, context: usize) -> Instant {
        let Some(sampler) = SAMPLER.get() else { return Instant::NEVER };
        if self.due.has_passed() {
            let fp = frame.registers[Frame::RBP];
            (sampler.take)(&Interrupted { pc: frame.pc(), sp: frame.sp(), fp, context, is_mapped });
            self.due = Instant::after(sampler.period);
        }
        self.due
    }
}
