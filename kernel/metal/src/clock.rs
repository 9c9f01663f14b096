//! Time, from the time-stamp counter. A launcher measures its rate, which spares the kernel the wait.

use core::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

/// Nanoseconds since the machine started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(pub u64);

/// With 32 bits of fraction. Time stands still until [`set`].
static NANOSECONDS_PER_TICK: AtomicU64 = AtomicU64::new(0);
static WALL_TIME_AT_START: AtomicU64 = AtomicU64::new(0);

impl Instant {
    pub const NEVER: Self = Self(u64::MAX);

    pub fn now() -> Self {
        Self(((u128::from(ticks()) * u128::from(NANOSECONDS_PER_TICK.load(Relaxed))) >> 32) as u64)
    }

    pub fn after(delay: Duration) -> Self {
        Self(Self::now().0.saturating_add(delay.as_nanos().try_into().unwrap_or(u64::MAX)))
    }

    pub fn has_passed(self) -> bool {
        self <= Self::now()
    }
}

#[inline]
pub fn ticks() -> u64 {
    // SAFETY: reading the counter has no effect. The fence keeps it after the loads that come before.
    unsafe {
        core::arch::asm!("lfence", options(nostack, preserves_flags));
        core::arch::x86_64::_rdtsc()
    }
}

pub fn set(ticks_per_second: u64, wall_time: Duration) {
    NANOSECONDS_PER_TICK.store((1_000_000_000 << 32) / ticks_per_second, Relaxed);
    WALL_TIME_AT_START.store((wall_time.as_nanos() as u64).saturating_sub(Instant::now().0), Relaxed);
}

pub fn wall_time() -> Duration {
    Duration::from_nanos(WALL_TIME_AT_START.load(Relaxed) + Instant::now().0)
}
