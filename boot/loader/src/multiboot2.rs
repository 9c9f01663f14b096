//! What GRUB says. Its first module is the ramdisk.

use ::multiboot2::{BootInformation, BootInformationHeader, MemoryAreaType, TagHeader};
use core::ptr;

/// As large as the second version of ACPI's root pointer. The first is shorter.
const RSDP_SIZE: usize = 36;

/// # Safety
/// Only `entry.s` calls it.
pub unsafe extern "C" fn load(information: *const BootInformationHeader) -> ! {
    // GRUB gives a copy, in memory that the kernel is about to use. This one is in the kernel's own.
    static mut RSDP: [u8; RSDP_SIZE] = [0; RSDP_SIZE];
    // SAFETY: GRUB leaves the information in the first 4 GB. The end tag follows a short root pointer, so all the
    // bytes are there.
    unsafe {
        let information = BootInformation::load(information).expect("the boot loader's information is damaged");
        let areas = information.memory_map_tag().expect("the boot loader gave no memory map").memory_areas();
        let available = areas.iter().filter(|area| area.typ() == MemoryAreaType::Available);
        let module = information.module_tags().next();
        let newer = information.rsdp_v2_tag().map(|tag| ptr::from_ref(tag).cast::<u8>());
        let tag = newer.or(information.rsdp_v1_tag().map(|tag| ptr::from_ref(tag).cast()));
        let rsdp = tag.map(|tag| {
            RSDP = tag.add(size_of::<TagHeader>()).cast::<[u8; RSDP_SIZE]>().read();
            &raw const RSDP as u64
        });
        crate::hand_over(
            available.map(|area| area.start_address()..area.end_address()),
            module.map(|module| module.start_address().into()..module.end_address().into()),
            rsdp,
        )
    }
}
