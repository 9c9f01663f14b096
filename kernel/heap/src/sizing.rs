//! How large the spaces are, and when old space is collected.
//!
//! The first touch of a page is dear, so eden starts small and doubles only while young collections cost much
//! beside the allocation that they pay for. Cost is counted in bytes, never in time, so runs repeat exactly.

use hotplate_platform::{Exhausted, layout::PAGE};

use crate::{
    HeapConfig,
    memory::Memory,
    spaces::{SURVIVOR_RATIO, Spaces},
};

const MB: usize = 1 << 20;
/// Eden's size is a multiple of this, so that a survivor space is whole pages.
const EDEN_GRANULE: usize = PAGE * SURVIVOR_RATIO;
const FIRST_EDEN: usize = 4 * MB;
const LARGEST_EDEN: usize = 256 * MB;
/// Eden doubles when a young collection does more work than this fraction of it.
const TOLERATED_WORK_RATIO: usize = 64;
/// A heap is full when it has no room for an eden of this fraction of old space: going on would be all collection.
const SMALLEST_EDEN_RATIO: usize = 256;
/// Old space may always grow this much between full collections.
const OLD_HEADROOM: usize = 16 * MB;

pub struct Sizing {
    pub max_size: usize,
    pub max_eden: usize,
    /// Eden's size when the heap has room for it.
    wanted_eden: usize,
    /// Old garbage must not squeeze eden below this.
    tolerated_eden: usize,
    /// Using more old space than this calls for a full collection.
    old_threshold: usize,
    min_old_threshold: usize,
}

fn round_down(size: usize, granule: usize) -> usize {
    size / granule * granule
}

/// The largest eden for which it, both survivor spaces and `reserves` more edens fit in `room`.
fn eden_within(room: usize, reserves: usize) -> usize {
    round_down(room / ((1 + reserves) * SURVIVOR_RATIO + 2) * SURVIVOR_RATIO, EDEN_GRANULE)
}

/// Whether an object bypasses an eden of this size.
pub fn is_born_old(size: usize, eden: usize) -> bool {
    size > eden / 2
}

impl Sizing {
    pub fn new(config: &HeapConfig) -> Self {
        let max_size = round_down(config.max_size, PAGE);
        let max_young = config.max_young.unwrap_or(max_size / 3).min(max_size / 2);
        let max_eden = eden_within(max_young, 0).clamp(EDEN_GRANULE, LARGEST_EDEN);
        let wanted_eden = FIRST_EDEN.min(max_eden);
        let old_threshold = OLD_HEADROOM.max(config.min_size / 3 * 2);

        Self {
            max_size,
            max_eden,
            wanted_eden,
            tolerated_eden: EDEN_GRANULE,
            old_threshold,
            min_old_threshold: old_threshold,
        }
    }

    /// Learns from a collection that did `work` bytes of young work, for an allocation of `needed` bytes.
    pub fn adapt(&mut self, work: usize, needed: usize) {
        if work * TOLERATED_WORK_RATIO > self.wanted_eden || is_born_old(needed, self.wanted_eden) {
            self.wanted_eden = self.max_eden.min(2 * self.wanted_eden);
        }
    }

    /// Whether the program can go on, and allocate `needed` bytes, without a full collection.
    pub fn is_comfortable(&self, spaces: &Spaces, needed: usize) -> bool {
        let needed_in_old = if is_born_old(needed, spaces.eden.size()) { needed } else { 0 };
        spaces.eden.size() >= self.tolerated_eden && self.old_may_take(spaces, needed_in_old)
    }

    /// Whether `size` more bytes of old space are within the threshold and the limits.
    pub fn old_may_take(&self, spaces: &Spaces, size: usize) -> bool {
        let old_used = spaces.old.used().saturating_add(size);
        spaces.eden.size() > 0
            && old_used <= self.old_threshold
            && old_used + spaces.reserve() <= self.old_limit(spaces, spaces.young_size())
    }

    pub fn after_full_collection(&mut self, spaces: &Spaces, needed: usize) {
        self.tolerated_eden = EDEN_GRANULE.max(spaces.eden.size() / 2);
        let live = spaces.old.used() + if needed < self.max_size { needed } else { 0 };
        self.old_threshold = (2 * live + OLD_HEADROOM.max(self.wanted_eden)).max(self.min_old_threshold);
    }

    /// The most that old space may commit beside a young space of this size.
    fn old_limit(&self, spaces: &Spaces, young_size: usize) -> usize {
        self.max_size.saturating_sub(young_size).min(spaces.young_start() - spaces.old.start)
    }

    /// Sizes the spaces while eden is empty, with room for `needed` bytes if that can be had. Returns whether it
    /// could. A full heap is left with no eden.
    pub fn resize(&self, spaces: &mut Spaces, memory: &mut impl Memory, needed: usize) -> bool {
        if needed < self.max_size && self.make_room(spaces, memory, needed) {
            return true;
        }
        // The allocation fails, but the program should have room to handle that.
        if !self.make_room(spaces, memory, 0) {
            spaces.eden.shrink_to(0, memory);
        }
        false
    }

    /// Tries ever smaller edens until one fits both the limits and the machine.
    fn make_room(&self, spaces: &mut Spaces, memory: &mut impl Memory, needed: usize) -> bool {
        let mut eden = self.wanted_eden.min(self.largest_eden(spaces, 0));
        let min_eden = round_down(spaces.old.used() / SMALLEST_EDEN_RATIO, EDEN_GRANULE);
        let min_eden = min_eden.clamp(EDEN_GRANULE, self.wanted_eden);
        let mut keep_spare_pages = true;
        while eden >= min_eden {
            let needed_in_old = if is_born_old(needed, eden) { needed } else { 0 };
            let largest = self.largest_eden(spaces, needed_in_old);
            if eden > largest {
                eden = largest;
            } else if self.commit(spaces, memory, eden, needed_in_old, keep_spare_pages).is_ok() {
                return true;
            } else if keep_spare_pages {
                keep_spare_pages = false;
            } else if eden > min_eden {
                eden = min_eden.max(round_down(eden / 2, EDEN_GRANULE));
            } else {
                break;
            }
        }
        false
    }

    /// The largest eden that the limits allow when old space takes `extra` more bytes.
    fn largest_eden(&self, spaces: &Spaces, extra: usize) -> usize {
        let survivors = spaces.from.used().next_multiple_of(PAGE);
        let old = (spaces.old.used() + extra).next_multiple_of(PAGE) + survivors;
        let by_size = eden_within(self.max_size.saturating_sub(old + survivors), 1);
        let by_address = self.old_limit(spaces, 0).saturating_sub(old);
        by_size.min(round_down(by_address, EDEN_GRANULE))
    }

    fn commit(
        &self,
        spaces: &mut Spaces,
        memory: &mut impl Memory,
        eden: usize,
        extra: usize,
        keep_spare_pages: bool,
    ) -> Result<(), Exhausted> {
        let to = eden / SURVIVOR_RATIO;
        let from = to.max(spaces.from.used().next_multiple_of(PAGE));
        let mut old = (spaces.old.used() + extra + eden + spaces.from.used()).next_multiple_of(PAGE);
        if keep_spare_pages {
            old = old.max(spaces.old.size().min(self.old_limit(spaces, eden + from + to)));
        }
        // Eden shrinks first and grows last, so the reserve holds wherever this fails.
        let mut plan =
            [(&mut spaces.old, old), (&mut spaces.from, from), (&mut spaces.to, to), (&mut spaces.eden, eden)];
        plan.iter_mut().rev().for_each(|(space, size)| space.shrink_to(*size, memory));
        plan.iter_mut().try_for_each(|(space, size)| space.grow_to(*size, memory))
    }
}
