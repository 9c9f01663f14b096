//! When each mode has its turn: after a seeded, random number of its events, whose mean is the interval.
//!
//! An interval that the user gives is kept to. At its own pace a mode passes up its turns while it has taken more than
//! its share of the time, since a collection or a verification may cost anything.

use crate::prelude::*;
use core::time::Duration;
use hotplate_protocol::Flags;

/// A mode may take this many times what the program itself has had.
const SHARE: u32 = 2;
/// And this much from the start, so that a short program sees it too.
const ADVANCE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Safepoint,
    Deoptimize,
    Collect,
    VerifyCode,
    /// Its events are collections.
    VerifyHeap,
    /// Its events are returns, which each thread counts for itself.
    Zap,
}

impl Mode {
    pub const BY_POINTS: [Self; 4] = [Self::Safepoint, Self::Deoptimize, Self::Collect, Self::VerifyCode];
}

struct Pace {
    interval: u64,
    is_given: bool,
    left: u64,
    spent: Duration,
}

pub struct Schedule {
    pub random: fastrand::Rng,
    /// By [`Mode`].
    paces: [Option<Pace>; 6],
    started: Duration,
}

#[derive(Clone, Copy)]
#[must_use]
pub struct Turn {
    pub mode: Mode,
}

impl Turn {
    /// Charges the mode with the time.
    pub fn take(self, action: impl FnOnce()) {
        let start = platform().monotonic_time();
        action();
        let time = platform().monotonic_time() - start;
        super::with_schedule(|schedule| schedule.paces[self.mode as usize].as_mut().map(|pace| pace.spent += time));
    }
}

impl Schedule {
    /// None if no mode is on.
    pub fn new(flags: &Flags) -> Option<Self> {
        let paces = [
            (flags.safepoint_a_lot, flags.safepoint_a_lot_interval, 50),
            (flags.deoptimize_a_lot, flags.deoptimize_a_lot_interval, 100),
            (flags.gc_a_lot, flags.gc_a_lot_interval, 200),
            (flags.verify_code_memory, flags.verify_code_memory_interval, 1000),
            (flags.verify_before_gc || flags.verify_after_gc, flags.verify_gc_interval, 1),
            (flags.zap_dead_locals, flags.zap_dead_locals_interval, 100),
        ];
        let paces = paces.map(|(is_on, given, own)| {
            let interval = if given == 0 { own } else { given };
            is_on.then_some(Pace { interval, is_given: given != 0, left: interval, spent: Duration::ZERO })
        });
        let (random, started) = (fastrand::Rng::with_seed(flags.stress_seed), platform().monotonic_time());
        paces.iter().any(Option::is_some).then_some(Self { random, paces, started })
    }

    pub fn count(&mut self, mode: Mode, events: u64) -> Option<Turn> {
        let pace = self.paces[mode as usize].as_mut()?;
        pace.left = pace.left.saturating_sub(events);
        if pace.left > 0 {
            return None;
        }
        pace.left = self.random.u64(1..2 * pace.interval);
        let (is_given, spent) = (pace.is_given, pace.spent);
        // The modes' times may overlap, so only the largest is sure not to be the program's.
        let all_spent = self.paces.iter().flatten().map(|pace| pace.spent).max().unwrap_or_default();
        let program = (platform().monotonic_time() - self.started).saturating_sub(all_spent);
        (is_given || spent <= ADVANCE + SHARE * program).then_some(Turn { mode })
    }

    pub fn events_to_next_turn(&self, mode: Mode) -> u64 {
        self.paces[mode as usize].as_ref().map_or(u64::MAX, |pace| pace.left)
    }

    pub fn points_to_next_turn(&self) -> u64 {
        Mode::BY_POINTS.into_iter().map(|mode| self.events_to_next_turn(mode)).fold(u32::MAX.into(), u64::min)
    }
}
