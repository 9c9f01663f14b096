//! The allocator under all generated code.
//!
//! ```text
//! | used | free | used | used |           |             |
//! start                      top     committed         end
//! ```
//!
//! Blocks of whole segments tile the space below `top`, and each begins with a [`HeapBlock`]. A free block lies next
//! to no other free block, nor to `top`. The space above `top` has no header, so taking from it needs one window,
//! which writes the new block's header and its contents together.

mod free_lists;
mod segment_map;

pub use free_lists::FreeBlock;

use crate::{
    CodeAddr, CodeMemory, Corruption, Full, PAGE,
    memory::{Access, Locked},
};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use free_lists::FreeLists;
use segment_map::{Entry, SegmentMap, segments};

/// The unit of allocation, and the alignment of blocks: a cache line.
pub const SEGMENT: u32 = 64;

/// Memory is committed in steps of this size.
const GROWTH: u32 = 64 << 10;

/// The start of every block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct HeapBlock {
    /// In segments, this header included.
    length: u32,
    used: u32,
}

impl HeapBlock {
    /// The bytes before each allocation.
    pub const SIZE: u32 = size_of::<Self>() as u32;

    fn new(size: u32, used: bool) -> Self {
        Self { length: size / SEGMENT, used: used.into() }
    }

    fn size(self) -> u32 {
        self.length.saturating_mul(SEGMENT)
    }
}

/// What to allocate. Offsets count from the end of the block's header.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// In bytes, without the header.
    pub size: u32,
    /// How many leading bytes are written at once. The others keep what they held.
    pub filled: u32,
    /// Bytes to keep within one page, if the free space that is picked allows it. They begin a segment.
    pub on_one_page: Range<u32>,
}

/// In bytes, headers and padding included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The whole range.
    pub capacity: u32,
    /// What has pages behind it.
    pub committed: u32,
    /// In blocks that are allocated.
    pub used: u32,
    /// Between used blocks.
    pub fragmented: u32,
    /// How many pieces the fragmented bytes are in.
    pub free_blocks: u32,
}

/// Hands out blocks of executable memory in whole segments, under a spinlock.
pub struct CodeHeap<M> {
    memory: M,
    range: Range<CodeAddr>,
    map: SegmentMap,
    state: spin::Mutex<State<M>>,
}

struct State<M> {
    free: FreeLists<M>,
    top: CodeAddr,
    committed: CodeAddr,
    used: u32,
}

impl<M: CodeMemory> CodeHeap<M> {
    /// Commits nothing yet.
    ///
    /// # Safety
    /// Nothing else ever uses this range of `memory`.
    pub unsafe fn new(memory: M, range: Range<usize>) -> Self {
        let whole_pages = (range.start | range.end).is_multiple_of(PAGE as usize);
        let low = 0 < range.start && range.start < range.end && range.end <= 1 << 31;
        assert!(whole_pages && low, "a code heap needs whole pages above 0 and below 2 GB, not {range:#x?}");
        let range = CodeAddr::new(range.start as u32)..CodeAddr::new(range.end as u32);
        let state = State { free: FreeLists::new(memory), top: range.start, committed: range.start, used: 0 };
        Self { memory, map: SegmentMap::new(range.clone()), range, state: spin::Mutex::new(state) }
    }

    /// What its pages come from.
    pub fn memory(&self) -> M {
        self.memory
    }

    /// All the addresses that it manages.
    pub fn range(&self) -> Range<CodeAddr> {
        self.range.clone()
    }

    fn lock(&self) -> Locked<'_, State<M>, M> {
        Locked::new(&self.state, self.memory)
    }

    /// Returns the address after the new block's header. `fill` gets that address and a window on the leading bytes;
    /// it runs under the lock, and before [`find`](Self::find) can see the block.
    pub fn allocate(&self, wanted: &Allocation, mut fill: impl FnMut(CodeAddr, &mut [u8])) -> Result<CodeAddr, Full> {
        let Allocation { size, filled, ref on_one_page } = *wanted;
        let begins_segment = on_one_page.is_empty() || (HeapBlock::SIZE + on_one_page.start).is_multiple_of(SEGMENT);
        assert!(filled <= size && on_one_page.end <= size && begins_segment, "{wanted:?} is inconsistent");
        if size > self.range.end - self.range.start {
            return Err(Full);
        }
        let size = (HeapBlock::SIZE + size).next_multiple_of(SEGMENT);
        let place = |space: Range<CodeAddr>| {
            let spare = (space.end - space.start).checked_sub(size).ok_or(Full)?;
            let gap = (space.start + HeapBlock::SIZE + on_one_page.start).gap_to_fit_page(on_one_page.len() as u32);
            Ok(space.start + if gap <= spare { gap } else { 0 })
        };

        let mut state = self.lock();
        let (space, block) = if let Some(space) = state.free.find(size) {
            // SAFETY: it has just been found on a list.
            unsafe { self.take_free(&mut state, space.start) };
            (space.clone(), place(space)?)
        } else {
            let block = place(state.top..self.range.end)?;
            self.commit_up_to(&mut state, block + size)?;
            (core::mem::replace(&mut state.top, block + size)..block + size, block)
        };

        let payload = block + HeapBlock::SIZE;
        // SAFETY: `space` is committed and was unused, and the lock keeps other windows out of it.
        unsafe {
            self.add_free(&mut state, space.start..block);
            self.add_free(&mut state, block + size..space.end);
            self.memory.window(block, HeapBlock::SIZE + filled, |bytes| {
                let (header, contents) = bytes.split_at_mut(HeapBlock::SIZE as usize);
                header.copy_from_slice(bytemuck::bytes_of(&HeapBlock::new(size, true)));
                fill(payload, contents);
            });
        }
        self.map.fill(block..block + size, Entry::Used(block));
        state.used += size;
        Ok(payload)
    }

    /// Gives a block back, and merges it with the free space around it.
    ///
    /// # Safety
    /// Nothing runs or reads the block any more.
    pub unsafe fn free(&self, payload: CodeAddr) {
        let mut state = self.lock();
        assert!(self.find(payload) == Some(payload), "no block is allocated at {payload}");
        let mut start = payload - HeapBlock::SIZE;
        // SAFETY: the map says that a block begins here, and headers change only under the lock.
        let mut end = start + unsafe { self.memory.load::<HeapBlock>(start) }.size();
        self.map.fill(start..end, Entry::Empty);
        state.used -= end - start;

        // SAFETY: a block that the map does not call used is on a list, and the caller gives up its own.
        unsafe {
            if let Entry::EndOfFree(before) = self.map.get(start - SEGMENT) {
                self.take_free(&mut state, before);
                start = before;
            }
            if end == state.top {
                state.top = start;
                return;
            }
            if self.find(end).is_none() {
                end = self.take_free(&mut state, end);
            }
            self.add_free(&mut state, start..end);
        }
    }

    /// What `allocate` returned for the used block around `address`. It neither locks nor allocates.
    #[inline]
    pub fn find(&self, address: CodeAddr) -> Option<CodeAddr> {
        match self.map.get(address) {
            Entry::Used(block) => Some(block + HeapBlock::SIZE),
            _ => None,
        }
    }

    /// What `allocate` returned for each used block, ascending.
    pub fn allocations(&self) -> Vec<CodeAddr> {
        let state = self.lock();
        let used = self.blocks(&state).filter(|(_, header)| header.used != 0);
        used.map(|(block, _)| block + HeapBlock::SIZE).collect()
    }

    /// How full and how fragmented it is.
    pub fn usage(&self) -> Usage {
        let state = self.lock();
        Usage {
            capacity: self.range.end - self.range.start,
            committed: state.committed - self.range.start,
            used: state.used,
            fragmented: state.top - self.range.start - state.used,
            free_blocks: state.free.count,
        }
    }

    /// Checks the headers, the segment map and the free lists against each other.
    pub fn verify(&self) -> Result<(), Corruption> {
        let state = self.lock();
        let (mut free, mut used, mut follows_free) = (Vec::new(), 0, false);
        for (block, header) in self.blocks(&state) {
            let check = |holds, problem| Corruption::unless(holds, block, problem);
            check((1..=state.top - block).contains(&header.size()), "a block's length is impossible")?;
            let (end, is_free) = (block + header.size(), header.used == 0);
            let expected = |segment| match is_free {
                false => Entry::Used(block),
                true if segment + SEGMENT == end => Entry::EndOfFree(block),
                true => Entry::Empty,
            };
            let mapped = segments(block..end).all(|segment| self.map.get(segment) == expected(segment));
            check(mapped, "the segment map and a header disagree")?;
            if is_free {
                check(!follows_free && end != state.top, "a free block is not merged")?;
                free.push(block);
            } else {
                used += header.size();
            }
            follows_free = is_free;
        }
        let unmapped = segments(state.top..state.committed).all(|segment| self.map.get(segment) == Entry::Empty);
        Corruption::unless(unmapped, state.top, "the segment map has entries above the top")?;
        Corruption::unless(used == state.used, self.range.start, "the count of used bytes is wrong")?;
        // SAFETY: the walk has found these blocks free.
        unsafe { state.free.verify(&free) }
    }

    fn blocks(&self, state: &State<M>) -> impl Iterator<Item = (CodeAddr, HeapBlock)> {
        let mut next = self.range.start;
        core::iter::from_fn(move || {
            let block = Some(next).filter(|&block| block < state.top)?;
            // SAFETY: all below `top` is committed, and headers change only under the lock.
            let header: HeapBlock = unsafe { self.memory.load(block) };
            next = block + header.size().clamp(SEGMENT, state.top - block);
            Some((block, header))
        })
    }

    fn commit_up_to(&self, state: &mut State<M>, end: CodeAddr) -> Result<(), Full> {
        if end > state.committed {
            let end = end.align_up(GROWTH).min(self.range.end);
            self.memory.commit(state.committed.as_usize()..end.as_usize())?;
            self.map.cover(state.committed..end);
            state.committed = end;
        }
        Ok(())
    }

    /// # Safety
    /// The segments, if there are any, are committed and unused.
    unsafe fn add_free(&self, state: &mut State<M>, block: Range<CodeAddr>) {
        if !block.is_empty() {
            self.map.set(block.end - SEGMENT, Entry::EndOfFree(block.start));
            // SAFETY: the caller's promise.
            unsafe { state.free.insert(block) }
        }
    }

    /// Returns where the block ends.
    ///
    /// # Safety
    /// `block` is on a free list.
    unsafe fn take_free(&self, state: &mut State<M>, block: CodeAddr) -> CodeAddr {
        // SAFETY: the caller's promise.
        let end = unsafe { state.free.remove(block) };
        self.map.set(end - SEGMENT, Entry::Empty);
        end
    }
}
