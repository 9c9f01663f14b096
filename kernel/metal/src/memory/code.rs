//! The W^X code region.
//!
//! A frame leaves the direct map before it becomes executable, and is code for good. The only way to write it is a
//! window: a non-executable alias in one CPU's own root, which lasts for one call with preemption off.

use super::{
    DIRECT_MAP, WINDOW, assert_pages_within, enclosing_pages, lock, pages,
    tables::{Access, is_mapped},
    tlb::{self, Stale},
};
use crate::cpu::{Cpu, features};
use core::{ops::Range, slice, sync::atomic::Ordering::Relaxed};
use hotplate_platform::{Exhausted, layout::CODE, sync::NoPreemption};
use x86_64::{VirtAddr, structures::paging::PageTableFlags};

pub fn commit(range: Range<usize>) -> Result<(), Exhausted> {
    assert_pages_within(&range, &[CODE]);
    let mut memory = lock();
    let missing = pages(range.clone()).filter(|&page| memory.entry(page).is_none_or(|entry| entry.is_unused())).count();
    if missing == 0 {
        return Ok(());
    }
    memory.afford(missing)?;
    for page in pages(range.clone()) {
        let entry = memory.make_entry(page);
        if entry.is_unused() {
            let frame = memory.take_zeroed();
            memory.make_entry(DIRECT_MAP + frame.start_address().as_u64() as usize).set_unused();
            entry.set_frame(frame, Access::CODE - PageTableFlags::PRESENT);
        }
    }
    tlb::shoot_down(Stale::EVERYTHING);
    memory.for_each_entry(range, |_, entry| entry.set_flags(Access::CODE));
    Ok(())
}

/// # Safety
/// No CPU runs the bytes that `write` changes, and no other window overlaps them.
pub unsafe fn write(range: Range<usize>, write: &mut dyn FnMut(&mut [u8])) {
    let pinned = NoPreemption::enter();
    let code_pages = enclosing_pages(&range);
    let window = Window::open(code_pages.clone(), &pinned);
    let alias = window.pages.start + (range.start - code_pages.start);
    // SAFETY: the window maps these bytes, and the caller promises that nothing else uses them.
    write(unsafe { slice::from_raw_parts_mut(alias as *mut u8, range.len()) });
    drop(window);
    // Silicon may have fetched the old bytes ahead. TCG drops its translations at the store.
    if !features::is_tcg() {
        tlb::shoot_down(Stale::INSTRUCTIONS);
    }
}

/// Looks in the direct map, and at the first page of each CPU's window.
pub fn has_writable_alias() -> bool {
    let (mut memory, mut found) = (lock(), false);
    memory.for_each_entry(CODE, |_, entry| {
        found |= !entry.is_unused() && is_mapped(DIRECT_MAP + entry.addr().as_u64() as usize);
    });
    found || crate::cpu::all().iter().any(|cpu| !memory.make_entry_in(cpu.root(), WINDOW).is_unused())
}

/// Windows that nest lie one after the other.
struct Window<'a> {
    cpu: &'a Cpu,
    pages: Range<usize>,
}

impl<'a> Window<'a> {
    fn open(code_pages: Range<usize>, _pinned: &'a NoPreemption) -> Self {
        assert_pages_within(&code_pages, &[CODE]);
        let cpu = Cpu::current();
        let start = WINDOW + cpu.window_used.fetch_add(code_pages.len(), Relaxed);
        let window = start..start + code_pages.len();
        let mut memory = lock();
        for (page, alias) in pages(code_pages).zip(pages(window.clone())) {
            let frame = memory.entry(page).and_then(|entry| entry.frame().ok()).expect("the code is not committed");
            memory.make_entry_in(cpu.root(), alias).set_frame(frame, Access::DATA);
        }
        Self { cpu, pages: window }
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        let mut memory = lock();
        for alias in pages(self.pages.clone()) {
            memory.make_entry_in(self.cpu.root(), alias).set_unused();
            x86_64::instructions::tlb::flush(VirtAddr::new(alias as u64));
        }
        self.cpu.window_used.fetch_sub(self.pages.len(), Relaxed);
    }
}
