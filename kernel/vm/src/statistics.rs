//! Running totals for the management beans. Whatever can be read off the VM's state when asked is not kept here.

use crate::prelude::*;
use core::{cell::Cell, time::Duration};
use hotplate_heap::SpaceUsage;

#[derive(Default)]
pub struct Statistics {
    pub young_collections: Total,
    pub full_collections: Total,
    pub compile_time: Duration,
    pub allocated_by_ended_threads: usize,
    /// The uptime and the CPU time when the load was last asked for.
    pub last_load_sample: (Duration, Duration),
    pub started_threads: u64,
    /// The live threads among those, and the most that there have been.
    pub live_threads: u32,
    pub peak_threads: u32,
    /// Indexed by [`Pool`], as is the next. Usage falls only at a collection, so the peak is sampled just before each.
    pub peak_usage: [SpaceUsage; Pool::ALL.len()],
    pub usage_after_collection: [SpaceUsage; Pool::ALL.len()],
}

#[derive(Clone, Copy, Default)]
pub struct Total {
    pub count: u64,
    pub time: Duration,
    pub last: Collected,
}

/// The times are uptimes, and the usages those of the heap's pools.
#[derive(Clone, Copy, Default)]
pub struct Collected {
    pub start: Duration,
    pub end: Duration,
    pub before: [SpaceUsage; 3],
    pub after: [SpaceUsage; 3],
}

/// How often one thread has been held up in some way, and for how long while contention was monitored.
#[derive(Clone, Default)]
pub struct Delays {
    pub count: u64,
    pub time: Cell<Duration>,
}

impl Delays {
    /// Returns the start, if it is to be timed.
    pub fn begin(&mut self) -> Option<Duration> {
        self.count += 1;
        vm().natives.meters.times_contention().then(|| platform().monotonic_time())
    }

    pub fn end(&self, start: Option<Duration>) {
        self.time.update(|time| time + start.map_or(Duration::ZERO, |start| platform().monotonic_time() - start));
    }
}

/// The heap's pools come first, in the order of `Heap::usage`.
#[derive(Clone, Copy, PartialEq)]
pub enum Pool {
    Eden,
    Survivor,
    Old,
    Code,
    Metadata,
}

impl Pool {
    pub const ALL: [Self; 5] = [Self::Eden, Self::Survivor, Self::Old, Self::Code, Self::Metadata];

    pub fn is_heap(self) -> bool {
        !matches!(self, Self::Code | Self::Metadata)
    }

    pub fn is_collected(self, full: bool) -> bool {
        self.is_heap() && (full || self != Self::Old)
    }
}

impl Statistics {
    pub fn note_usage(&mut self, pool: Pool, usage: SpaceUsage) {
        let peak = &mut self.peak_usage[pool as usize];
        *peak = SpaceUsage { used: peak.used.max(usage.used), committed: peak.committed.max(usage.committed), ..usage };
    }

    pub fn note_collection(&mut self, full: bool, last: Collected) {
        let total = if full { &mut self.full_collections } else { &mut self.young_collections };
        *total = Total { count: total.count + 1, time: total.time + (last.end - last.start), last };
        for (pool, (before, after)) in Pool::ALL.into_iter().zip(last.before.into_iter().zip(last.after)) {
            self.note_usage(pool, before);
            if pool.is_collected(full) {
                self.usage_after_collection[pool as usize] = after;
            }
        }
    }

    /// Those of the run that saved a boot image.
    pub fn forget_collections(&mut self) {
        (self.young_collections, self.full_collections) = Default::default();
        (self.peak_usage, self.usage_after_collection) = Default::default();
    }

    pub fn note_thread_start(&mut self) {
        self.started_threads += 1;
        self.live_threads += 1;
        self.peak_threads = self.peak_threads.max(self.live_threads);
    }
}
