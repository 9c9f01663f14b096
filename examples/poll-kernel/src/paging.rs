//! Page tables in which no page is both writable and executable, and [`CodeMemory`] on top of them.

use alloc::boxed::Box;
use bootloader_api::BootInfo;
use core::{ops::Range, slice};
use hotplate_code::{CodeMemory, Full, PAGE};
use x86_64::{
    PhysAddr, VirtAddr,
    registers::control::{Cr3, Cr3Flags},
    structures::paging::{
        FrameAllocator, Mapper, OffsetPageTable, Page, PageTable, PageTableFlags as Flags, PhysFrame, Size4KiB,
    },
};

pub const POLLING_PAGE: usize = 0x0300_0000;
/// Each page of it lies in the frame at the same address, which nothing else maps.
pub const CODE: Range<usize> = 0x0100_0000..0x0110_0000;
pub const APIC: usize = 0xfee0_0000;
/// How far above code its writable alias lies, while there is one.
const WINDOW: usize = 1 << 32;
const DATA: Flags = Flags::WRITABLE.union(Flags::NO_EXECUTE);

static TABLES: spin::Once<spin::Mutex<OffsetPageTable>> = spin::Once::new();

unsafe extern "C" {
    safe static __rodata_start: [u8; 0];
}

struct FromHeap;

// SAFETY: each frame is new, and the heap is mapped where it lies.
unsafe impl FrameAllocator<Size4KiB> for FromHeap {
    fn allocate_frame(&mut self) -> Option<PhysFrame> {
        Some(frame(Box::into_raw(Box::new(PageTable::new())) as usize))
    }
}

fn frame(address: usize) -> PhysFrame {
    PhysFrame::containing_address(PhysAddr::new(address as u64))
}

fn page(address: usize) -> Page {
    Page::containing_address(VirtAddr::new(address as u64))
}

fn pages(range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
    (range.start & !(PAGE as usize - 1)..range.end).step_by(PAGE as usize)
}

fn map(address: usize, physical: usize, flags: Flags) {
    let (tables, upper) = (&mut TABLES.wait().lock(), Flags::PRESENT | Flags::WRITABLE);
    // SAFETY: the page is new, and only code's frames have two.
    let mapped = unsafe {
        tables.map_to_with_table_flags(page(address), frame(physical), flags | Flags::PRESENT, upper, &mut FromHeap)
    };
    mapped.expect("the page is free").flush();
}

pub fn unmap(address: usize) {
    TABLES.wait().lock().unmap(page(address)).expect("the page is mapped").1.flush();
}

/// # Safety
/// It is called once, while the loader's tables are in use.
pub unsafe fn start(boot_info: &BootInfo) {
    let root = Box::leak(Box::new(PageTable::new()));
    let root_frame = frame(&raw const *root as usize);
    // SAFETY: the tables are on the heap, whose addresses are physical.
    TABLES.call_once(|| unsafe { OffsetPageTable::new(root, VirtAddr::zero()) }.into());
    for address in pages(boot_info.kernel_addr as usize..(boot_info.kernel_addr + boot_info.kernel_len) as usize) {
        map(address, address, if address < __rodata_start.as_ptr() as usize { Flags::empty() } else { DATA });
    }
    map(POLLING_PAGE, POLLING_PAGE, Flags::NO_EXECUTE);
    map(APIC, APIC, DATA | Flags::NO_CACHE);
    // SAFETY: the kernel stays where it is.
    unsafe { Cr3::write(root_frame, Cr3Flags::empty()) };
}

#[derive(Clone, Copy)]
pub struct Memory;

// SAFETY: committed pages stay, and are writable only through the window.
unsafe impl CodeMemory for Memory {
    /// There is one thread.
    type NoPreemption = ();

    fn no_preemption(self) {}

    fn commit(self, range: Range<usize>) -> Result<(), Full> {
        pages(range).for_each(|address| map(address, address, Flags::empty()));
        Ok(())
    }

    unsafe fn write(self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8])) {
        pages(range.clone()).for_each(|address| map(WINDOW + address, address, DATA));
        // SAFETY: the window has just been mapped, and the caller has the bytes to itself.
        write(unsafe { slice::from_raw_parts_mut((WINDOW + range.start) as *mut u8, range.len()) });
        pages(range).for_each(|address| unmap(WINDOW + address));
    }
}
