//! Memory that appears, zeroed, when it is first touched.
//!
//! An absent entry carries a mark that says so; in a directory the mark stands for all 2 MB, so a gigabyte costs 512
//! stores. A *promised* page has a frame set aside, and its fault cannot fail. A *stack* page has none: stacks, tables
//! and files draw on what is left, and promises leave [`HEADROOM`] for them.

use super::{
    FILES, Memory, STACKS,
    tables::{Access, LARGE_PAGE, entries, split_by_table, table_under},
    tlb::{self, Stale},
};
use crate::crash;
use core::ops::Range;
use hotplate_platform::{
    Exhausted,
    layout::{PAGE, STACK_GUARD},
};
use x86_64::{
    PhysAddr,
    structures::paging::{PageTableFlags as Flags, PhysFrame, page_table::PageTableEntry},
};

const PROMISED: Flags = Flags::BIT_9;
const STACK: Flags = Flags::BIT_10;
/// Absent, but perhaps still in a TLB, so its frame is not yet free.
const LEAVING: Flags = Flags::BIT_11;

/// In frames.
const HEADROOM: usize = (2 << 20) / PAGE;
/// New stacks leave this fraction of memory, so that threads that have started can grow theirs and the program go on.
const KEPT_FROM_NEW_STACKS: usize = 16;
/// What a promise in a directory entry sets aside: the pages and their table.
const FRAMES_PER_TABLE: usize = LARGE_PAGE / PAGE + 1;
/// How much one fault maps.
const PROMISED_STEP: usize = 256 << 10;
const STACK_STEP: usize = 16 << 10;

impl Memory {
    /// The frames that are neither in lasting use nor promised.
    pub fn spare_frames(&self) -> usize {
        (self.frames.count() + self.cached).saturating_sub(self.promised)
    }

    /// Checks that `count` more frames can be taken for good.
    pub(super) fn afford(&self, count: usize) -> Result<(), Exhausted> {
        (count + HEADROOM <= self.spare_frames()).then_some(()).ok_or(Exhausted)
    }

    /// Takes a frame that is not promised to anyone.
    pub(super) fn take_zeroed(&mut self) -> PhysFrame {
        if self.frames.count() == 0 {
            self.retire(FILES.start..self.files_end, |entry| !entry.flags().contains(Flags::WRITABLE), Flags::empty());
        }
        let is_spare = self.promised < self.frames.count() + self.cached;
        is_spare.then(|| self.frames.take_zeroed()).flatten().unwrap_or_else(|| crash::out_of_memory())
    }

    pub fn promise(&mut self, range: Range<usize>) -> Result<(), Exhausted> {
        let mut count = 0;
        let mut tables = 0;
        for part in split_by_table(range.clone()) {
            match self.directory_entry(part.start).filter(|entry| !entry.is_unused()) {
                None if part.len() == LARGE_PAGE => count += FRAMES_PER_TABLE,
                None => (count, tables) = (count + part.len() / PAGE, tables + 1),
                Some(_) => self.for_each_entry(part, |_, entry| count += usize::from(entry.is_unused())),
            }
        }
        if count > 0 {
            self.afford(count + tables)?;
            self.mark(range, PROMISED);
            self.promised += count;
        }
        Ok(())
    }

    /// Makes a stack of whole pages above a guard. Its top `resident` bytes are there at once.
    pub fn new_stack(&mut self, size: usize, resident: usize) -> Result<Range<usize>, Exhausted> {
        // The odd page keeps the stacks' tops from competing for one slot of the TLB.
        let start = self.stacks_end + STACK_GUARD + PAGE;
        let end = start.checked_add(size).filter(|&end| end <= STACKS.end).ok_or(Exhausted)?;
        self.afford(resident / PAGE + 2 + self.frames.total() / KEPT_FROM_NEW_STACKS)?;
        self.stacks_end = end;
        self.mark(start..end, STACK);
        for page in super::pages(end - resident..end) {
            let frame = self.take_zeroed();
            self.make_entry(page).set_frame(frame, Access::DATA);
        }
        Ok(start..end)
    }

    /// Takes back the frames of a part of a stack that is not in use. It can grow there again.
    pub fn shrink_stack(&mut self, unused: Range<usize>) {
        self.retire(unused, |_| true, STACK);
    }

    fn mark(&mut self, range: Range<usize>, mark: Flags) {
        for part in split_by_table(range) {
            let directory_entry = self.make_directory_entry(self.shared, part.start);
            if directory_entry.is_unused() && part.len() == LARGE_PAGE {
                directory_entry.set_flags(mark);
            } else if directory_entry.flags() != mark {
                let unused = entries(self.make_table(directory_entry), part).filter(|entry| entry.is_unused());
                unused.for_each(|entry| entry.set_flags(mark));
            }
        }
    }

    /// A directory entry has got its table, which was part of its promise if it had one.
    pub(super) fn note_split(&mut self, directory_entry: &PageTableEntry) {
        self.promised -= usize::from(directory_entry.flags() == PROMISED);
    }

    /// Maps the marked pages around an address. Returns whether the address is mapped now.
    pub fn populate(&mut self, address: usize) -> bool {
        if self.directory_entry(address).is_none_or(|entry| entry.is_unused()) {
            return false;
        }
        let mark = self.make_entry(address).flags();
        let step = match mark {
            PROMISED => PROMISED_STEP,
            STACK => STACK_STEP,
            // Another CPU may have come first.
            _ => return mark.contains(Flags::PRESENT),
        };
        let start = address & !(step - 1);
        self.for_each_entry(start..start + step, |memory, entry| {
            if entry.flags() == mark {
                memory.promised -= usize::from(mark == PROMISED);
                entry.set_frame(memory.take_zeroed(), Access::DATA);
            }
        });
        true
    }

    /// Unmaps whole pages, and takes back their frames and promises.
    pub fn release(&mut self, range: Range<usize>) {
        for part in split_by_table(range.clone()) {
            let Some(directory_entry) = self.directory_entry(part.start) else { continue };
            if directory_entry.flags() == PROMISED && part.len() == LARGE_PAGE {
                directory_entry.set_unused();
                self.promised -= FRAMES_PER_TABLE;
            } else if directory_entry.flags() == PROMISED || table_under(directory_entry).is_some() {
                for entry in entries(self.make_table(directory_entry), part).filter(|entry| entry.flags() == PROMISED) {
                    entry.set_unused();
                    self.promised -= 1;
                }
            }
        }
        self.retire(range, |_| true, Flags::empty());
    }

    /// Frees the frames of the chosen present pages, once no TLB has them, and leaves `mark` in their entries.
    fn retire(&mut self, range: Range<usize>, is_chosen: impl Fn(&PageTableEntry) -> bool, mark: Flags) {
        let mut found_any = false;
        self.for_each_entry(range.clone(), |memory, entry| {
            if entry.flags().contains(Flags::PRESENT) && is_chosen(entry) {
                // Only files have read-only pages in the ranges that come here.
                memory.cached -= usize::from(!entry.flags().contains(Flags::WRITABLE));
                entry.set_flags(LEAVING);
                found_any = true;
            }
        });
        if found_any {
            tlb::shoot_down(Stale::EVERYTHING);
            self.for_each_entry(range, |memory, entry| {
                if entry.flags() == LEAVING {
                    // SAFETY: the page was the frame's only mapping, and no CPU has it any more.
                    unsafe { memory.frames.give_back(PhysFrame::containing_address(entry.addr())) };
                    entry.set_addr(PhysAddr::zero(), mark);
                }
            });
        }
    }
}
