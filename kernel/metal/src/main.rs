//! The kernel that runs the VM.
#![no_std]
#![no_main]

bootloader_api::entry_point!(main);

fn main(boot_info: &'static mut bootloader_api::BootInfo) -> ! {
    hotplate_metal::boot(boot_info, hotplate_vm::run)
}
