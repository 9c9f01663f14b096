//! The card table, which remembers where old space may refer to young objects.
//!
//! An old slot that holds a young reference lies on a dirty card. Young space has cards too, so that the write
//! barrier needs no test, but nothing reads them.

use core::ops::Range;
use hotplate_platform::layout::JAVA_HEAP;

use crate::{
    CARD_DIRTY,
    memory::{CARD_SIZE, CARDS, OBJECT_STARTS},
    slots::Object,
};

const CARD_CLEAN: u8 = 0;
/// The stretch of heap whose cards are read at once.
const CARD_GROUP: usize = CARD_SIZE * size_of::<u64>();

/// The write barrier: follows a store of a reference at `address`. An address outside the heap is ignored.
#[inline(always)]
pub fn dirty_card(address: usize) {
    if JAVA_HEAP.contains(&address) {
        // SAFETY: the entry lies in the card table, which Rust code reaches only through raw pointers.
        unsafe { CARDS.entry(address).write_volatile(CARD_DIRTY) }
    }
}

/// The write barrier for references stored throughout `range`.
#[inline]
pub fn dirty_cards(range: Range<usize>) {
    if !range.is_empty() {
        (range.start & !(CARD_SIZE - 1)..range.end).step_by(CARD_SIZE).for_each(dirty_card);
    }
}

/// # Safety
/// `address` is in committed heap, and the world is stopped.
#[inline(always)]
pub unsafe fn is_dirty(address: usize) -> bool {
    // SAFETY: the card of a committed address is committed.
    unsafe { *CARDS.entry(address) != CARD_CLEAN }
}

/// Cleans the first run of dirty cards in `range`, and returns the part of `range` that it covers.
///
/// # Safety
/// `range` starts on a card and is committed, and the world is stopped.
#[inline(always)]
pub unsafe fn take_dirty_run(range: Range<usize>) -> Option<Range<usize>> {
    // SAFETY: a group of cards covers one page, so all cards that are read here are committed.
    unsafe {
        let mut start = range.start;
        while start < range.end {
            if start.is_multiple_of(CARD_GROUP) && *CARDS.entry(start).cast::<u64>() == 0 {
                start += CARD_GROUP;
            } else if is_dirty(start) {
                let mut end = start;
                while end < range.end && is_dirty(end) {
                    *CARDS.entry(end) = CARD_CLEAN;
                    end += CARD_SIZE;
                }
                return Some(start..end.min(range.end));
            } else {
                start += CARD_SIZE;
            }
        }
        None
    }
}

/// Notes that an old object fills `object`, so that a scan can begin at any card.
///
/// # Safety
/// `object` is in committed heap.
#[inline(always)]
pub unsafe fn record_object(object: Range<usize>) {
    let mut card = (object.start + CARD_SIZE - 1) & !(CARD_SIZE - 1);
    while card < object.end {
        // SAFETY: the entry of a committed address is committed.
        unsafe { OBJECT_STARTS.entry(card).write_volatile(object.start as u32) };
        card += CARD_SIZE;
    }
}

/// The object that holds the first byte of `card`.
///
/// # Safety
/// `card` is in the used part of old space, and the world is stopped.
#[inline(always)]
pub unsafe fn object_covering(card: usize) -> Object {
    // SAFETY: old space has no holes, and each of its objects is recorded.
    unsafe { Object::at(*OBJECT_STARTS.entry(card) as usize) }
}
