//! Walking the page tables. Tables are never freed, and the memory lock stands for the right to change them.
//!
//! Upper levels allow everything; what a page allows is in its last entry, and is always one of [`Access`].

use super::{Memory, direct};
use core::ops::Range;
use hotplate_platform::layout::PAGE;
use x86_64::{
    PhysAddr, VirtAddr,
    registers::control::{Cr3, Cr3Flags},
    structures::paging::{PageTable, PageTableFlags as Flags, PhysFrame, page_table::PageTableEntry},
};

/// What one table of pages covers.
pub const LARGE_PAGE: usize = 2 << 20;

/// Entries are born accessed and, where nobody asks, dirty, which spares the CPU from updating them.
pub struct Access;

impl Access {
    pub const CODE: Flags = Flags::PRESENT.union(Flags::ACCESSED);
    pub const READ: Flags = Self::CODE.union(Flags::NO_EXECUTE);
    pub const CLEAN_DATA: Flags = Self::READ.union(Flags::WRITABLE);
    pub const DATA: Flags = Self::CLEAN_DATA.union(Flags::DIRTY);
    pub const DEVICE: Flags = Self::DATA.union(Flags::NO_CACHE).union(Flags::WRITE_THROUGH);
    pub(super) const TABLE: Flags = Self::CODE.union(Flags::WRITABLE);

    pub(super) fn polling(armed: bool) -> Flags {
        if armed { Self::READ - Flags::PRESENT } else { Self::READ }
    }
}

/// A top-level table.
#[derive(Clone, Copy)]
pub struct Root(PhysAddr);

impl Root {
    pub const fn at(address: u64) -> Self {
        Self(PhysAddr::new(address))
    }

    pub fn address(self) -> u64 {
        self.0.as_u64()
    }

    /// # Safety
    /// The root maps all that this CPU is using.
    pub unsafe fn load(self) {
        // SAFETY: by the caller's promise.
        unsafe { Cr3::write(PhysFrame::containing_address(self.0), Cr3Flags::empty()) };
    }
}

/// Callers hold the memory lock, or only read, and keep no two references to one entry.
pub(super) fn table_at(address: PhysAddr) -> &'static mut PageTable {
    // SAFETY: every caller has the address from a root or from an entry that names a table.
    unsafe { direct(address).cast().as_mut() }
}

/// The table that an entry of an upper level names.
pub(super) fn table_under(entry: &PageTableEntry) -> Option<&'static mut PageTable> {
    (entry.flags() & (Flags::PRESENT | Flags::HUGE_PAGE) == Flags::PRESENT).then(|| table_at(entry.addr()))
}

/// The entries of one table for a part of its 2 MB.
pub(super) fn entries(table: &mut PageTable, part: Range<usize>) -> impl Iterator<Item = &mut PageTableEntry> {
    table.iter_mut().skip(part.start % LARGE_PAGE / PAGE).take(part.len() / PAGE)
}

/// Cuts a range at each multiple of 2 MB.
pub(super) fn split_by_table(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let starts = (range.start & !(LARGE_PAGE - 1)..range.end).step_by(LARGE_PAGE);
    starts.map(move |start| start.max(range.start)..range.end.min(start + LARGE_PAGE))
}

fn directory_entry(root: Root, address: VirtAddr) -> Option<&'static mut PageTableEntry> {
    let pointers = table_under(&table_at(root.0)[address.p4_index()])?;
    Some(&mut table_under(&pointers[address.p3_index()])?[address.p2_index()])
}

fn entry(root: Root, address: VirtAddr) -> Option<&'static mut PageTableEntry> {
    Some(&mut table_under(directory_entry(root, address)?)?[address.p1_index()])
}

/// Whether a 4 KB page holds the address. Takes no lock, for the crash report.
pub fn is_mapped(address: usize) -> bool {
    let root = Root(Cr3::read().0.start_address());
    let entry = VirtAddr::try_new(address as u64).ok().and_then(|address| entry(root, address));
    entry.is_some_and(|entry| entry.flags().contains(Flags::PRESENT))
}

impl Memory {
    pub fn new_root(&mut self) -> Root {
        let root = Root(self.take_zeroed().start_address());
        table_at(root.0).clone_from(table_at(self.shared.0));
        root
    }

    pub(super) fn directory_entry(&mut self, address: usize) -> Option<&'static mut PageTableEntry> {
        directory_entry(self.shared, VirtAddr::new(address as u64))
    }

    pub(super) fn entry(&mut self, address: usize) -> Option<&'static mut PageTableEntry> {
        entry(self.shared, VirtAddr::new(address as u64))
    }

    /// Visits the last-level entries that exist for a range of pages.
    pub(super) fn for_each_entry(
        &mut self,
        range: Range<usize>,
        mut visit: impl FnMut(&mut Self, &mut PageTableEntry),
    ) {
        for part in split_by_table(range) {
            if let Some(table) = self.directory_entry(part.start).and_then(|entry| table_under(entry)) {
                entries(table, part).for_each(|entry| visit(self, entry));
            }
        }
    }

    pub(super) fn make_directory_entry(&mut self, root: Root, address: usize) -> &'static mut PageTableEntry {
        let address = VirtAddr::new(address as u64);
        let pointers = self.make_table(&mut table_at(root.0)[address.p4_index()]);
        &mut self.make_table(&mut pointers[address.p3_index()])[address.p2_index()]
    }

    pub(super) fn make_entry_in(&mut self, root: Root, address: usize) -> &'static mut PageTableEntry {
        let directory_entry = self.make_directory_entry(root, address);
        &mut self.make_table(directory_entry)[address % LARGE_PAGE / PAGE]
    }

    pub(super) fn make_entry(&mut self, address: usize) -> &'static mut PageTableEntry {
        self.make_entry_in(self.shared, address)
    }

    /// The table under an entry. A new one says page by page what the entry said of the whole: nothing, a mark of
    /// demand paging, or a large page.
    pub(super) fn make_table(&mut self, entry: &mut PageTableEntry) -> &'static mut PageTable {
        if let Some(table) = table_under(entry) {
            return table;
        }
        let frame = self.take_zeroed();
        let table = table_at(frame.start_address());
        if !entry.is_unused() {
            let step = if entry.flags().contains(Flags::HUGE_PAGE) { PAGE } else { 0 };
            for (index, page) in table.iter_mut().enumerate() {
                page.set_addr(entry.addr() + (index * step) as u64, entry.flags() - Flags::HUGE_PAGE);
            }
            self.note_split(entry);
        }
        // Other CPUs walk the tables without the lock.
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::Release);
        entry.set_frame(frame, Access::TABLE);
        table
    }
}
