//! The kernel: [`hotplate_platform::Platform`] on a bare x86-64 machine. `docs/kernel.md` is the tour.
//!
//! Everything runs in ring 0, in one address space. Locks nest in this order: the `SpinLock`s of threads, files and
//! the channel; the kernel heap; the scheduler; memory. Interrupt handlers take only the last two.
#![no_std]

extern crate alloc;

mod bytes;
mod channel;
mod clock;
mod cpu;
mod crash;
mod doubles;
mod fault;
mod host;
mod interrupt;
mod lock;
mod memory;
mod platform;
mod sampling;
mod serial;
mod standalone;
mod thread;

use bootloader_api::BootInfo;
use core::ops::Range;
use hotplate_protocol::VmConfig;

/// What the kernel runs on its first thread.
pub type Main = fn(VmConfig) -> !;

const MAIN_STACK: usize = 8 << 20;

static MAIN: spin::Once<Main> = spin::Once::new();

/// Takes over the machine, asks the launcher or the ISO what to run, and calls `main` with that.
pub fn boot(boot_info: &'static BootInfo, main: Main) -> ! {
    MAIN.call_once(|| main);
    hotplate_platform::install(&platform::Metal);
    // SAFETY: the page tables change only in `start_first`.
    unsafe { cpu::smp::place_trampoline() };
    memory::init(boot_info);
    let boot_info = core::ptr::from_ref(boot_info) as usize;
    cpu::start_first(|| thread::spawn(MAIN_STACK, first_thread, boot_info).expect("no memory for the first thread"))
}

fn first_thread(boot_info: usize, _: Range<usize>) {
    // SAFETY: `boot` has passed it, and nothing changes it.
    let start = standalone::start(unsafe { &*(boot_info as *const BootInfo) }).unwrap_or_else(channel::connect);
    clock::set(start.ticks_per_second, start.wall_time);
    if start.memory_is_zero {
        memory::lock().frames.trust_fresh_frames();
    }
    cpu::smp::start_others(start.cpus as usize);
    MAIN.wait()(start.config)
}
