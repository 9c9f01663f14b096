//! From any address to its block, in two loads and without a lock. The map lives in ordinary memory.
//!
//! Each segment of a used block names that block. The last segment of a free block names it too, so that the block
//! after it can find it and merge. Every other entry is empty. Only the holder of the heap's lock writes entries.

use super::SEGMENT;
use crate::CodeAddr;
use alloc::boxed::Box;
use core::{
    ops::Range,
    sync::atomic::{AtomicU32, Ordering::*},
};

/// The bytes of code that one chunk of the map covers. Chunks are made as the heap grows.
const CHUNK: u32 = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    Empty,
    Used(CodeAddr),
    EndOfFree(CodeAddr),
}

/// Marks the address of a free block; blocks are aligned, so the bit is spare.
const FREE: u32 = 1;

pub struct SegmentMap {
    start: CodeAddr,
    chunks: Box<[spin::Once<Box<[AtomicU32]>>]>,
}

impl SegmentMap {
    pub fn new(range: Range<CodeAddr>) -> Self {
        let count = (range.end - range.start).div_ceil(CHUNK);
        Self { start: range.start, chunks: (0..count).map(|_| spin::Once::new()).collect() }
    }

    /// Makes the entries of `range` exist.
    pub fn cover(&self, range: Range<CodeAddr>) {
        let (first, end) = ((range.start - self.start) / CHUNK, (range.end - self.start).div_ceil(CHUNK));
        for chunk in &self.chunks[first as usize..end as usize] {
            chunk.call_once(|| (0..CHUNK / SEGMENT).map(|_| AtomicU32::new(0)).collect());
        }
    }

    #[inline]
    fn slot(&self, address: CodeAddr) -> Option<&AtomicU32> {
        let offset = address.get().wrapping_sub(self.start.get());
        self.chunks.get((offset / CHUNK) as usize)?.get()?.get((offset % CHUNK / SEGMENT) as usize)
    }

    #[inline]
    pub fn get(&self, address: CodeAddr) -> Entry {
        match self.slot(address).map_or(0, |slot| slot.load(Acquire)) {
            0 => Entry::Empty,
            word if word & FREE == 0 => Entry::Used(CodeAddr::new(word)),
            word => Entry::EndOfFree(CodeAddr::new(word - FREE)),
        }
    }

    /// Whoever reads the entry also sees what was written to the block before.
    pub fn set(&self, address: CodeAddr, entry: Entry) {
        let word = match entry {
            Entry::Empty => 0,
            Entry::Used(block) => block.get(),
            Entry::EndOfFree(block) => block.get() + FREE,
        };
        self.slot(address).expect("the map covers what is committed").store(word, Release);
    }

    pub fn fill(&self, range: Range<CodeAddr>, entry: Entry) {
        segments(range).for_each(|segment| self.set(segment, entry));
    }
}

pub fn segments(range: Range<CodeAddr>) -> impl Iterator<Item = CodeAddr> {
    (range.start.get()..range.end.get()).step_by(SEGMENT as usize).map(CodeAddr::new)
}
