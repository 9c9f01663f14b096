//! The rate of the time-stamp counter, measured while QEMU starts.
//!
//! Under TCG and KVM alike the guest's counter is the host's plus an offset, so the two have one rate.

use safe_arch::read_timestamp_counter;
use std::time::Instant;

pub struct Sample {
    time: Instant,
    ticks: u64,
}

impl Sample {
    /// Takes the tightest of a few tries, since any one may be preempted.
    pub fn now() -> Self {
        let try_once = |_| {
            let (before, time, after) = (read_timestamp_counter(), Instant::now(), read_timestamp_counter());
            (after.abs_diff(before), Self { time, ticks: before.midpoint(after) })
        };
        (0..8).map(try_once).min_by_key(|(spread, _)| *spread).expect("there are several tries").1
    }

    pub fn ticks_per_second_since(&self) -> u64 {
        let now = Self::now();
        (now.ticks.wrapping_sub(self.ticks) as f64 / (now.time - self.time).as_secs_f64()) as u64
    }
}
