//! From QEMU's PVH entry or GRUB's Multiboot2 to the kernel's `entry_point!`: long mode, a stack, and a [`BootInfo`].
//!
//! The loader is linked into the kernel's file. It hands over with interrupts off, CR0.WP and EFER.NXE set, and the
//! first 4 GB mapped at zero and at `physical_memory_offset`; the kernel maps the rest. Usable regions are in
//! ascending order, and lie above the kernel and outside the ramdisk.
#![no_std]

mod multiboot2;
mod pvh;

use bootloader_api::{
    BootInfo,
    info::{MemoryRegion, MemoryRegionKind},
};
use core::{arch::global_asm, mem::MaybeUninit, ops::Range};

pub const PHYSICAL_MEMORY_OFFSET: u64 = 0xffff_8000_0000_0000;
pub const MAX_REGIONS: usize = 64;
const PAGE: u64 = 4096;

global_asm!(
    include_str!("entry.s"),
    load_pvh = sym pvh::load,
    load_multiboot2 = sym multiboot2::load,
    offset_slot = const (PHYSICAL_MEMORY_OFFSET >> 39) % 512,
    options(att_syntax),
);

unsafe extern "C" {
    /// Defined by the kernel's `entry_point!`.
    #[expect(improper_ctypes, reason = "both sides are built with the same `BootInfo`")]
    fn _start(boot_info: &'static mut BootInfo) -> !;
    /// For assembly only: `entry.s` gives its convention. The kernel starts the other CPUs through it.
    pub fn enter_long_mode();
    safe static __text_start: [u8; 0];
    safe static __kernel_end: [u8; 0];
}

/// # Safety
/// It is called once, by the code in `entry.s`, with what the firmware has said.
unsafe fn hand_over(memory: impl Iterator<Item = Range<u64>>, ramdisk: Option<Range<u64>>, rsdp: Option<u64>) -> ! {
    static mut REGIONS: [MemoryRegion; MAX_REGIONS] = [MemoryRegion::empty(); MAX_REGIONS];
    static mut BOOT_INFO: MaybeUninit<BootInfo> = MaybeUninit::uninit();
    // SAFETY: this function runs once, on one CPU, and nothing else names the statics.
    let (regions, boot_info) =
        unsafe { ((&raw mut REGIONS).as_mut_unchecked(), (&raw mut BOOT_INFO).as_mut_unchecked()) };

    let kernel = __text_start.as_ptr() as u64..__kernel_end.as_ptr() as u64;
    let ramdisk = ramdisk.unwrap_or(kernel.end..kernel.end);
    assert!(ramdisk.start >= kernel.end, "the kernel has grown into the ramdisk");
    let usable = memory
        .flat_map(|Range { start, end }| {
            [start.max(kernel.end)..end.min(ramdisk.start), start.max(ramdisk.end.next_multiple_of(PAGE))..end]
        })
        .filter(|range| !range.is_empty())
        .map(|Range { start, end }| MemoryRegion { start, end, kind: MemoryRegionKind::Usable });
    let count = regions.iter_mut().zip(usable).map(|(slot, region)| *slot = region).count();
    // Neither protocol promises an order.
    regions[..count].sort_unstable_by_key(|region| region.start);

    let boot_info = boot_info.write(BootInfo::new((&mut regions[..count]).into()));
    boot_info.physical_memory_offset = Some(PHYSICAL_MEMORY_OFFSET).into();
    boot_info.rsdp_addr = rsdp.into();
    boot_info.ramdisk_addr = (!ramdisk.is_empty()).then_some(PHYSICAL_MEMORY_OFFSET + ramdisk.start).into();
    boot_info.ramdisk_len = ramdisk.end - ramdisk.start;
    boot_info.kernel_addr = kernel.start;
    boot_info.kernel_len = kernel.end - kernel.start;
    // SAFETY: the machine is in the state that this crate promises.
    unsafe { _start(boot_info) }
}
