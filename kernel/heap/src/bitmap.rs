//! The mark bitmap of a full collection, and the new addresses that follow from it.
//!
//! An object that has been reached has the bit of its first word set; one that has been scanned has the bits of all
//! its words set. So once all are scanned, the bits below an object count the live words below it.

use core::ops::Range;

use crate::{
    memory::{CARD_SIZE, DESTINATIONS, MARK_BITS},
    slots::WORD,
};

/// The right to use the bitmap.
#[derive(Clone, Copy)]
pub struct Bitmap(());

#[inline(always)]
fn bit_index(address: usize) -> usize {
    address % CARD_SIZE / WORD
}

#[inline(always)]
fn card_of(address: usize) -> usize {
    address & !(CARD_SIZE - 1)
}

impl Bitmap {
    /// # Safety
    /// The world is stopped while it is used, and it is asked only about committed heap.
    pub unsafe fn new() -> Self {
        Self(())
    }

    #[inline(always)]
    fn bits(self, address: usize) -> u64 {
        // SAFETY: promised to `new`.
        unsafe { *MARK_BITS.entry(address) }
    }

    #[inline(always)]
    fn set_bits(self, address: usize, bits: u64) {
        // SAFETY: promised to `new`. Volatile keeps a loop of these from becoming a `rep stos`.
        unsafe { MARK_BITS.entry(address).write_volatile(bits) }
    }

    #[inline(always)]
    pub fn is_marked(self, address: usize) -> bool {
        self.bits(address) >> bit_index(address) & 1 != 0
    }

    /// Marks one word, and returns whether it was unmarked.
    #[inline(always)]
    pub fn try_mark(self, address: usize) -> bool {
        let (bits, bit) = (self.bits(address), 1 << bit_index(address));
        self.set_bits(address, bits | bit);
        bits & bit == 0
    }

    /// Marks every word of `range`, which is not empty.
    #[inline(always)]
    pub fn mark_all(self, range: Range<usize>) {
        let last = range.end - WORD;
        let mut card = card_of(range.start);
        let mut mask = u64::MAX << bit_index(range.start);
        while card < card_of(last) {
            self.set_bits(card, self.bits(card) | mask);
            (card, mask) = (card + CARD_SIZE, u64::MAX);
        }
        self.set_bits(card, self.bits(card) | mask & u64::MAX >> (63 - bit_index(last)));
    }

    /// The first marked word in `range`.
    #[inline(always)]
    pub fn first_marked(self, range: Range<usize>) -> Option<usize> {
        let mut address = range.start;
        while address < range.end {
            let bits = self.bits(address) >> bit_index(address);
            if bits != 0 {
                return Some(address + bits.trailing_zeros() as usize * WORD).filter(|&found| found < range.end);
            }
            address = card_of(address) + CARD_SIZE;
        }
        None
    }

    /// The first card of `range` that has an unmarked word, or the last card's end. `range` starts on a card.
    pub fn dense_prefix_end(self, range: Range<usize>) -> usize {
        let end = range.end.next_multiple_of(CARD_SIZE);
        range.step_by(CARD_SIZE).find(|&card| self.bits(card) != u64::MAX).unwrap_or(end)
    }

    /// Packs the marked words of `range`, which starts on a card, at `destination`, on paper. Returns their end.
    pub fn plan(self, range: Range<usize>, mut destination: usize) -> usize {
        for card in range.step_by(CARD_SIZE) {
            let bits = self.bits(card);
            if bits != 0 {
                // SAFETY: promised to `new`.
                unsafe { *DESTINATIONS.entry(card) = destination as u32 };
                destination += bits.count_ones() as usize * WORD;
            }
        }
        destination
    }

    /// Where the plan puts a marked word.
    #[inline(always)]
    pub fn destination(self, address: usize) -> usize {
        let below = self.bits(address) & !(u64::MAX << bit_index(address));
        // SAFETY: promised to `new`.
        unsafe { *DESTINATIONS.entry(address) as usize + below.count_ones() as usize * WORD }
    }

    /// Unmarks `range`, which starts on a card. Pages of the bitmap that are clear already are only read.
    pub fn clear(self, range: Range<usize>) {
        range.step_by(CARD_SIZE).filter(|&card| self.bits(card) != 0).for_each(|card| self.set_bits(card, 0));
    }
}
