//! Starting the other CPUs. The boot CPU does not wait for them: each joins the scheduler when it is ready.

use super::{COUNT, CPUS, Cpu, apic};
use crate::{memory, thread::scheduler};
use core::mem::offset_of;
use hotplate_platform::layout::PAGE;
use x86_64::PhysAddr;

const TRAMPOLINE_PAGE: u8 = 8;
const TRAMPOLINE_SIZE: usize = 64;

core::arch::global_asm!(
    include_str!("smp.s"),
    trampoline_size = const TRAMPOLINE_SIZE,
    count = sym COUNT,
    cpus = sym CPUS,
    cpu_size = const size_of::<Cpu>(),
    root = const offset_of!(Cpu, root),
    idle_stack_top = const offset_of!(Cpu, idle_stack_top),
    enter_long_mode = sym hotplate_loader::enter_long_mode,
    run = sym run,
    options(att_syntax),
);

unsafe extern "C" {
    safe static trampoline: [u8; TRAMPOLINE_SIZE];
}

/// # Safety
/// The loader's page tables are still in use, since only they map the first megabyte.
pub unsafe fn place_trampoline() {
    let page = memory::direct(PhysAddr::new(u64::from(TRAMPOLINE_PAGE) * PAGE as u64));
    // SAFETY: the page is mapped, and the firmware has finished with it.
    unsafe { page.cast().write(trampoline) };
}

pub fn start_others(total: usize) {
    if total > 1 {
        for _ in 1..total {
            Cpu::prepare();
        }
        apic::start_others(TRAMPOLINE_PAGE);
    }
}

extern "C" fn run(cpu: &'static Cpu) -> ! {
    cpu.set_up();
    scheduler::idle()
}
