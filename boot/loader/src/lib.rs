//! From QEMU's PVH entry to the kernel's `entry_point!`: long mode, a stack, and a [`BootInfo`].
//!
//! The loader is linked into the kernel's file. It hands over with interrupts off, CR0.WP and EFER.NXE set, and the
//! first gigabyte mapped at zero and at `physical_memory_offset`; the kernel maps the rest. Usable regions are in
//! ascending order and lie above the kernel. The command line `ramdisk=START+LENGTH` names memory that is the ramdisk
//! instead.
#![no_std]

use bootloader_api::{
    BootInfo,
    info::{MemoryRegion, MemoryRegionKind},
};
use core::{
    arch::global_asm,
    ffi::{CStr, c_char},
    mem::MaybeUninit,
    ops::Range,
    slice,
};

pub const PHYSICAL_MEMORY_OFFSET: u64 = 0xffff_8000_0000_0000;
const MAX_REGIONS: usize = 32;

global_asm!(
    include_str!("pvh.s"),
    load = sym load,
    offset_slot = const (PHYSICAL_MEMORY_OFFSET >> 39) % 512,
    options(att_syntax),
);

unsafe extern "C" {
    /// Defined by the kernel's `entry_point!`.
    #[expect(improper_ctypes, reason = "both sides are built with the same `BootInfo`")]
    fn _start(boot_info: &'static mut BootInfo) -> !;
    /// For assembly only: `pvh.s` gives its convention. The kernel starts the other CPUs through it.
    pub fn enter_long_mode();
    safe static __text_start: [u8; 0];
    safe static __kernel_end: [u8; 0];
}

/// Version 1 of PVH's `hvm_start_info`.
#[repr(C)]
struct StartInfo {
    magic: u32,
    version: u32,
    flags: u32,
    module_count: u32,
    modules: u64,
    command_line: *const c_char,
    rsdp: u64,
    memory_map: *const MapEntry,
    memory_map_length: u32,
}

#[repr(C)]
struct MapEntry {
    start: u64,
    size: u64,
    kind: u32,
}

const START_MAGIC: u32 = 0x336e_c578;
const RAM: u32 = 1;

fn find_ramdisk(command_line: &CStr) -> Option<Range<u64>> {
    let (start, length) = command_line.to_str().ok()?.strip_prefix("ramdisk=")?.split_once('+')?;
    let start: u64 = start.parse().ok()?;
    Some(start..start + length.parse::<u64>().ok()?)
}

extern "C" fn load(start: *const StartInfo) -> ! {
    static mut REGIONS: [MemoryRegion; MAX_REGIONS] = [MemoryRegion::empty(); MAX_REGIONS];
    static mut BOOT_INFO: MaybeUninit<BootInfo> = MaybeUninit::uninit();

    // SAFETY: the firmware leaves the structure in low memory, which is mapped. It need not be aligned.
    let start = unsafe { start.read_unaligned() };
    assert!(start.magic == START_MAGIC && start.version >= 1, "the firmware gave no PVH memory map");
    // SAFETY: the same holds for the map.
    let entry = |index| unsafe { start.memory_map.add(index).read_unaligned() };
    // SAFETY: this function runs once, on one CPU, and nothing else names the statics.
    let (regions, boot_info) = unsafe {
        (slice::from_raw_parts_mut((&raw mut REGIONS).cast(), MAX_REGIONS), (&raw mut BOOT_INFO).as_mut_unchecked())
    };

    let kernel = __text_start.as_ptr() as u64..__kernel_end.as_ptr() as u64;
    // SAFETY: the firmware has left the text in low memory too.
    let ramdisk = (!start.command_line.is_null()).then(|| unsafe { CStr::from_ptr(start.command_line) });
    let ramdisk = ramdisk.and_then(find_ramdisk).unwrap_or(kernel.end..kernel.end);
    assert!(ramdisk.start >= kernel.end, "the kernel has grown into the ramdisk");
    let usable = (0..start.memory_map_length as usize)
        .map(entry)
        .filter(|entry| entry.kind == RAM)
        .flat_map(|entry| {
            let end = entry.start + entry.size;
            [entry.start.max(kernel.end)..end.min(ramdisk.start), entry.start.max(ramdisk.end)..end]
        })
        .filter(|range| !range.is_empty())
        .map(|Range { start, end }| MemoryRegion { start, end, kind: MemoryRegionKind::Usable });
    let count = regions.iter_mut().zip(usable).map(|(slot, region)| *slot = region).count();

    let boot_info = boot_info.write(BootInfo::new((&mut regions[..count]).into()));
    boot_info.physical_memory_offset = Some(PHYSICAL_MEMORY_OFFSET).into();
    boot_info.rsdp_addr = (start.rsdp != 0).then_some(start.rsdp).into();
    boot_info.ramdisk_addr = (!ramdisk.is_empty()).then_some(PHYSICAL_MEMORY_OFFSET + ramdisk.start).into();
    boot_info.ramdisk_len = ramdisk.end - ramdisk.start;
    boot_info.kernel_addr = kernel.start;
    boot_info.kernel_len = kernel.end - kernel.start;
    // SAFETY: the machine is in the state that this crate promises.
    unsafe { _start(boot_info) }
}
