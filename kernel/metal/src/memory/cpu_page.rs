//! The page at [`CPU_POLLING_PAGE`], which each CPU maps in tables of its own.
//!
//! The scheduler's lock stands for the right to change it.

use super::{
    Memory,
    tables::{Access, Root},
    tlb::{self, Stale},
};
use crate::cpu::Cpu;
use core::{
    ptr,
    sync::atomic::{AtomicPtr, Ordering::*},
};
use hotplate_platform::layout::CPU_POLLING_PAGE;
use x86_64::structures::paging::page_table::PageTableEntry;

pub struct CpuPage(AtomicPtr<PageTableEntry>);

impl CpuPage {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn map(&self, memory: &mut Memory, root: Root) {
        let frame = memory.take_zeroed();
        let entry = memory.make_entry_in(root, CPU_POLLING_PAGE);
        entry.set_frame(frame, Access::READ);
        self.0.store(entry, Relaxed);
    }
}

impl Cpu {
    /// Another CPU sees its armed page only after its next `Vector::NUDGE`.
    pub fn arm_page(&self, armed: bool) {
        // SAFETY: `map` stored the entry, tables are never freed, and the caller has the scheduler's lock.
        unsafe { &mut *self.page.0.load(Relaxed) }.set_flags(Access::polling(armed));
        if armed {
            self.stale.fetch_or(Stale::CPU_PAGE.bits(), SeqCst);
            if self.is_current() {
                tlb::catch_up();
            }
        }
    }
}
