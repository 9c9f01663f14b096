//! What QEMU's `-kernel` says. The command line `ramdisk=START+LENGTH` names memory that is the ramdisk.

use core::{
    ffi::{CStr, c_char},
    ops::Range,
};

/// Version 1 of `hvm_start_info`.
#[repr(C)]
pub struct StartInfo {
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
    reserved: u32,
}

const START_MAGIC: u32 = 0x336e_c578;
const RAM: u32 = 1;

fn find_ramdisk(command_line: &CStr) -> Option<Range<u64>> {
    let (start, length) = command_line.to_str().ok()?.strip_prefix("ramdisk=")?.split_once('+')?;
    let start: u64 = start.parse().ok()?;
    Some(start..start + length.parse::<u64>().ok()?)
}

/// # Safety
/// Only `entry.s` calls it.
pub unsafe extern "C" fn load(start: *const StartInfo) -> ! {
    // SAFETY: the firmware leaves the structure, its map and its text in mapped memory. They need not be aligned.
    unsafe {
        let start = start.read_unaligned();
        assert!(start.magic == START_MAGIC && start.version >= 1, "the firmware gave no PVH memory map");
        let entries = (0..start.memory_map_length as usize).map(|index| start.memory_map.add(index).read_unaligned());
        let memory = entries.filter(|entry| entry.kind == RAM).map(|entry| entry.start..entry.start + entry.size);
        let command_line = (!start.command_line.is_null()).then(|| CStr::from_ptr(start.command_line));
        crate::hand_over(memory, command_line.and_then(find_ramdisk), (start.rsdp != 0).then_some(start.rsdp))
    }
}
