//! The four spaces.
//!
//! ```text
//! JAVA_HEAP.start                                                JAVA_HEAP.end
//! | old: used | reserve | ...    | survivor 0 ... | eden ... | survivor 1 ... |
//! ```
//!
//! Each has a fixed start and commits upwards from it. Young space is highest, so one comparison tells a young
//! reference from all others, and eden with either survivor space makes one range.
//!
//! **The reserve**: old space always has committed room for all that young space holds or can be given before the
//! next collection. So neither kind of collection can run out of room half-way.

use core::ops::Range;
use hotplate_platform::{Exhausted, layout::JAVA_HEAP};

use crate::{
    Oop,
    memory::{Memory, commit_with_tables},
};

/// Eden is this many times as large as a survivor space.
pub const SURVIVOR_RATIO: usize = 8;

/// `start..top` is in use, and `start..end` is committed.
#[derive(Clone, Copy)]
pub struct Space {
    pub start: usize,
    pub top: usize,
    pub end: usize,
}

impl Space {
    fn at(start: usize) -> Self {
        Self { start, top: start, end: start }
    }

    pub fn objects(&self) -> Range<usize> {
        self.start..self.top
    }

    pub fn used(&self) -> usize {
        self.top - self.start
    }

    #[inline(always)]
    pub fn free(&self) -> usize {
        self.end - self.top
    }

    pub fn size(&self) -> usize {
        self.end - self.start
    }

    /// Takes bytes that the caller knows to be free.
    #[inline(always)]
    pub fn bump(&mut self, size: usize) -> usize {
        debug_assert!(size <= self.free());
        self.top += size;
        self.top - size
    }

    pub fn clear(&mut self) {
        self.top = self.start;
    }

    /// Commits up to `size`, which is whole pages.
    pub fn grow_to(&mut self, size: usize, memory: &mut impl Memory) -> Result<(), Exhausted> {
        if size > self.size() {
            commit_with_tables(memory, self.end..self.start + size)?;
            self.end = self.start + size;
        }
        Ok(())
    }

    /// Gives back what lies beyond `size`, which is whole pages.
    pub fn shrink_to(&mut self, size: usize, memory: &mut impl Memory) {
        assert!(size >= self.used());
        if size < self.size() {
            // SAFETY: the pages lie above `top`.
            unsafe { memory.uncommit(self.start + size..self.end) };
            self.end = self.start + size;
        }
    }
}

pub struct Spaces {
    pub old: Space,
    pub eden: Space,
    /// What has survived one young collection; the next one promotes it.
    pub from: Space,
    /// The other survivor space, empty between collections.
    pub to: Space,
}

impl Spaces {
    /// Lays the spaces out, with nothing committed.
    pub fn new(max_eden: usize) -> Self {
        let max_survivor = max_eden / SURVIVOR_RATIO;
        let eden = JAVA_HEAP.end - max_survivor - max_eden;
        Self {
            old: Space::at(JAVA_HEAP.start),
            eden: Space::at(eden),
            from: Space::at(eden - max_survivor),
            to: Space::at(eden + max_eden),
        }
    }

    pub fn young_start(&self) -> usize {
        self.from.start.min(self.to.start)
    }

    /// The ranges that may hold objects, lowest first.
    pub fn occupied(&self) -> [Range<usize>; 3] {
        let mut ranges = [self.old.objects(), self.from.objects(), self.eden.objects()];
        ranges.sort_unstable_by_key(|range| range.start);
        ranges
    }

    /// Runs a collection, which uncommits nothing, and may then zap what the spaces have lost.
    pub fn zapping<R>(&mut self, zaps: bool, collect: impl FnOnce(&mut Self) -> R) -> R {
        let before = [self.old, self.eden, self.from];
        let result = collect(self);
        for old in before.into_iter().filter(|_| zaps) {
            let new = [self.old, self.eden, self.from, self.to].into_iter().find(|new| new.start == old.start);
            let top = new.expect("a space keeps its start").top;
            let words = old.top.saturating_sub(top) / size_of::<Oop>();
            // SAFETY: the bytes are committed, and hold no object.
            unsafe { core::slice::from_raw_parts_mut(top as *mut Oop, words) }.fill(Oop::ZAPPED);
        }
        result
    }

    /// The free old space that is promised to young objects.
    pub fn reserve(&self) -> usize {
        self.eden.size() + self.from.used()
    }

    pub fn used(&self) -> usize {
        self.old.used() + self.eden.used() + self.from.used()
    }

    pub fn young_size(&self) -> usize {
        self.eden.size() + self.from.size() + self.to.size()
    }
}
