//! Physical memory and the address space.
//!
//! ```text
//! 1 MB                the kernel: text, constants, data
//! ..4 GB              hotplate_platform::layout
//! 4 GB..512 GB        stacks, each above its guard
//! 512 GB..1 TB        mapped files
//! ffff800000000000    the direct map: usable memory except code, and device registers
//! ffff808000000000    each CPU's own: its write window, and its canaries under TCG
//! ffffffffffff0000    each CPU's own polling page
//! ```
//!
//! No page is both writable and executable, and no executable frame is writable at another address except in an open
//! window. One lock guards every table. Its holder never faults, so the fault handler may take it.

pub mod code;
pub mod cpu_page;
mod demand;
pub mod files;
mod frames;
pub mod listing;
pub mod tables;
pub mod tcg_tlb;
pub mod tlb;

use crate::{
    cpu::apic,
    lock::{IrqGuard, IrqLock},
};
use bootloader_api::{BootInfo, info::MemoryRegionKind};
use core::{arch::asm, ops::Range, ptr::NonNull};
use frames::Frames;
use hotplate_platform::layout::{CARD_TABLE, KERNEL_HEAP, PAGE, POLLING_PAGE};
use tables::{Access, LARGE_PAGE, Root};
use tlb::Stale;
use x86_64::{PhysAddr, structures::paging::PageTableFlags};

pub const STACKS: Range<usize> = 1 << 32..1 << 39;
pub const FILES: Range<usize> = 1 << 39..1 << 40;
const DIRECT_MAP: usize = hotplate_loader::PHYSICAL_MEMORY_OFFSET as usize;
const WINDOW: usize = DIRECT_MAP + (1 << 39);
const CANARIES: usize = WINDOW + (1 << 38);

unsafe extern "C" {
    safe static __text_start: [u8; 0];
    safe static __rodata_start: [u8; 0];
    safe static __data_start: [u8; 0];
    safe static __kernel_end: [u8; 0];
}

pub struct Memory {
    pub frames: Frames,
    /// In the direct map. Its frames are not among [`Self::frames`].
    pub ramdisk: Range<usize>,
    /// What the CPUs' roots are copies of. Its own entries never change after [`init`].
    shared: Root,
    /// The frames that [`Memory::promise`] has set aside and no fault has taken yet.
    promised: usize,
    /// The frames that hold read-only pages of files, and so can be taken back.
    cached: usize,
    /// No stack and no page of a file lies at or above these.
    stacks_end: usize,
    files_end: usize,
}

static MEMORY: IrqLock<Memory> = IrqLock::new(Memory {
    frames: Frames::new(),
    ramdisk: 0..0,
    shared: Root::at(0),
    promised: 0,
    cached: 0,
    stacks_end: STACKS.start,
    files_end: FILES.start,
});

pub fn lock() -> IrqGuard<'static, Memory> {
    // SAFETY: a load. It grows the stack now by as much as a holder of the lock needs.
    unsafe { asm!("test [rsp - {}], eax", const PAGE, options(nostack, readonly)) };
    MEMORY.lock()
}

/// Where the direct map has a physical address.
pub fn direct(address: PhysAddr) -> NonNull<u8> {
    NonNull::new((DIRECT_MAP | address.as_u64() as usize) as *mut u8).expect("the direct map is not at zero")
}

/// The reverse of [`direct`].
pub fn physical(pointer: NonNull<u8>) -> PhysAddr {
    PhysAddr::new((pointer.as_ptr() as usize - DIRECT_MAP) as u64)
}

pub fn kernel() -> Range<usize> {
    __text_start.as_ptr() as usize..__kernel_end.as_ptr() as usize
}

pub fn kernel_text() -> Range<usize> {
    __text_start.as_ptr() as usize..__rodata_start.as_ptr() as usize
}

/// Whether [`Memory::populate`] may have a page for this address.
pub fn is_on_demand(address: usize) -> bool {
    CARD_TABLE.contains(&address) || (KERNEL_HEAP.start..STACKS.end).contains(&address)
}

pub fn assert_pages_within(range: &Range<usize>, regions: &[Range<usize>]) {
    let is_within = regions.iter().any(|region| region.start <= range.start && range.end <= region.end);
    assert!(
        is_within && (range.start | range.end).is_multiple_of(PAGE),
        "{range:#x?} is not whole pages of its region"
    );
}

fn pages(range: Range<usize>) -> impl Iterator<Item = usize> + Clone {
    range.step_by(PAGE)
}

/// The whole pages that hold a range of bytes.
fn enclosing_pages(range: &Range<usize>) -> Range<usize> {
    range.start & !(PAGE - 1)..range.end.next_multiple_of(PAGE)
}

/// Builds the shared page tables. They take the lowest frames, which the loader's direct map covers.
pub fn init(boot_info: &'static BootInfo) {
    assert_eq!(boot_info.physical_memory_offset.into_option(), Some(DIRECT_MAP as u64));
    let usable = boot_info.memory_regions.iter().filter(|region| region.kind == MemoryRegionKind::Usable);
    let usable = usable.map(|region| (region.start as usize).next_multiple_of(PAGE)..region.end as usize & !(PAGE - 1));

    let memory = &mut *lock();
    usable.clone().for_each(|region| memory.frames.add(region));
    memory.shared = Root::at(memory.take_zeroed().start_address().as_u64());

    let [constants, data, end] = [&__rodata_start, &__data_start, &__kernel_end].map(|symbol| symbol.as_ptr() as usize);
    for (segment, access) in [(kernel_text(), Access::CODE), (constants..data, Access::READ), (data..end, Access::DATA)]
    {
        for page in pages(segment) {
            memory.make_entry(page).set_addr(PhysAddr::new(page as u64), access);
        }
    }
    usable.for_each(|region| memory.map_direct(region));
    if let Some(start) = boot_info.ramdisk_addr.into_option() {
        memory.ramdisk = start as usize..(start + boot_info.ramdisk_len) as usize;
        let pages = enclosing_pages(&memory.ramdisk);
        memory.map_direct(pages.start - DIRECT_MAP..pages.end - DIRECT_MAP);
    }
    for registers in apic::REGISTERS {
        memory.map_device(PhysAddr::new(registers.start), (registers.end - registers.start) as usize);
    }
    let polling_frame = memory.take_zeroed();
    memory.make_entry(POLLING_PAGE).set_frame(polling_frame, Access::READ);
    // The roots copy the top level, so the files' part of it must exist by then.
    memory.make_entry(FILES.start);
}

impl Memory {
    /// Only the direct map uses 2 MB pages. Under TCG, `invlpg` of any address between two large pages empties the
    /// whole TLB, which would slow every safepoint and every write window.
    fn map_direct(&mut self, region: Range<usize>) {
        for part in tables::split_by_table(region) {
            if part.len() == LARGE_PAGE {
                let entry = self.make_directory_entry(self.shared, DIRECT_MAP + part.start);
                entry.set_addr(PhysAddr::new(part.start as u64), Access::DATA | PageTableFlags::HUGE_PAGE);
            } else {
                for page in pages(part) {
                    self.make_entry(DIRECT_MAP + page).set_addr(PhysAddr::new(page as u64), Access::DATA);
                }
            }
        }
    }

    /// Maps whole pages of the ramdisk from `start` on, as data.
    pub fn adopt(&mut self, pages: Range<usize>, start: usize) {
        assert_pages_within(&pages, core::slice::from_ref(&self.ramdisk));
        let mut frame = (pages.start - DIRECT_MAP) as u64;
        for part in tables::split_by_table(start..start + pages.len()) {
            let directory_entry = self.make_directory_entry(self.shared, part.start);
            for entry in tables::entries(self.make_table(directory_entry), part) {
                entry.set_addr(PhysAddr::new(frame), Access::DATA);
                frame += PAGE as u64;
            }
        }
    }

    pub fn map_device(&mut self, registers: PhysAddr, size: usize) -> NonNull<u8> {
        let start = registers.as_u64() as usize;
        for page in pages(enclosing_pages(&(start..start + size))) {
            self.make_entry(DIRECT_MAP + page).set_addr(PhysAddr::new(page as u64), Access::DEVICE);
        }
        direct(registers)
    }

    pub fn arm_polling_page(&mut self, armed: bool) {
        self.make_entry(POLLING_PAGE).set_flags(Access::polling(armed));
        // No TLB holds an absent page, so disarming has nothing to shoot down.
        if armed {
            tlb::shoot_down(Stale::POLLING_PAGE);
        }
    }
}
