//! Where the heap's pages come from, and the tables that lie beside it.

use core::{marker::PhantomData, ops::Range};
use hotplate_platform::{
    Exhausted,
    layout::{CARD_TABLE, COLLECTOR_TABLES, JAVA_HEAP, PAGE},
    platform,
};

use crate::CARD_SHIFT;

/// The part of the platform that the heap needs, under the same contract.
pub trait Memory {
    fn commit(&mut self, range: Range<usize>) -> Result<(), Exhausted>;

    /// # Safety
    /// Nothing may use the pages until they are committed again.
    unsafe fn uncommit(&mut self, range: Range<usize>);
}

/// The installed platform's memory.
pub struct PlatformMemory;

impl Memory for PlatformMemory {
    fn commit(&mut self, range: Range<usize>) -> Result<(), Exhausted> {
        platform().commit(range)
    }

    unsafe fn uncommit(&mut self, range: Range<usize>) {
        // SAFETY: the contract is the same.
        unsafe { platform().uncommit(range) }
    }
}

pub const CARD_SIZE: usize = 1 << CARD_SHIFT;

/// One `T` for each card of the low 4 GB. The entries of committed heap pages are committed.
pub struct SideTable<T> {
    base: usize,
    entry: PhantomData<T>,
}

const CARD_COUNT: usize = JAVA_HEAP.end >> CARD_SHIFT;

pub const CARDS: SideTable<u8> = SideTable::at(CARD_TABLE.start);
/// A bit for each 8-byte word. All are clear outside a full collection.
pub const MARK_BITS: SideTable<u64> = SideTable::at(COLLECTOR_TABLES.start);
/// During a full collection, where the card's first live word goes.
pub const DESTINATIONS: SideTable<u32> = SideTable::at(MARK_BITS.end());
/// In old space, the object that holds the card's first byte.
pub const OBJECT_STARTS: SideTable<u32> = SideTable::at(DESTINATIONS.end());

const _: () = assert!(CARDS.end() <= CARD_TABLE.end && OBJECT_STARTS.end() <= COLLECTOR_TABLES.end);

impl<T> SideTable<T> {
    const fn at(base: usize) -> Self {
        Self { base, entry: PhantomData }
    }

    const fn end(&self) -> usize {
        self.base + CARD_COUNT * size_of::<T>()
    }

    #[inline(always)]
    pub fn entry(&self, address: usize) -> *mut T {
        (self.base + (address >> CARD_SHIFT) * size_of::<T>()) as *mut T
    }

    /// The whole pages that hold the entries of `heap`, which is not empty.
    fn pages(&self, heap: &Range<usize>) -> Range<usize> {
        let (first, last) = (self.entry(heap.start) as usize, self.entry(heap.end - 1) as usize);
        first / PAGE * PAGE..(last + 1).next_multiple_of(PAGE)
    }
}

/// Commits heap pages with their table entries, so that a collection never has to ask for memory.
pub fn commit_with_tables(memory: &mut impl Memory, heap: Range<usize>) -> Result<(), Exhausted> {
    // The heap goes first, being the likeliest to fail: table pages are shared, and so never given back.
    memory.commit(heap.clone())?;
    [CARDS.pages(&heap), MARK_BITS.pages(&heap), DESTINATIONS.pages(&heap), OBJECT_STARTS.pages(&heap)]
        .into_iter()
        .try_for_each(|pages| memory.commit(pages))
        // SAFETY: the pages were committed just now, and nothing knows of them.
        .inspect_err(|_| unsafe { memory.uncommit(heap) })
}
