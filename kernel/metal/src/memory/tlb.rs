//! Telling the other CPUs that what they have cached is stale.
//!
//! A CPU that runs a thread is interrupted and waited for. An idle one is left asleep: it catches up before it runs
//! its next thread. The sender posts its request and then reads the CPU's activity, and the CPU does the reverse, so
//! at least one of them sees the other.

use crate::{
    cpu::{self, Cpu, apic},
    interrupt::Vector,
};
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use hotplate_platform::layout::{CPU_POLLING_PAGE, POLLING_PAGE};
use x86_64::{
    VirtAddr,
    instructions::{interrupts::without_interrupts, tlb},
};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Stale: u8 {
        const POLLING_PAGE = 1;
        const EVERYTHING = 2;
        /// Code has been written, so the CPU must serialize before it runs any.
        const INSTRUCTIONS = 4;
        const CPU_PAGE = 8;
    }
}

/// Returns once no CPU can use the stale state.
pub fn shoot_down(stale: Stale) {
    without_interrupts(|| {
        let others = cpu::all().iter().filter(|cpu| !cpu.is_current());
        for cpu in others.clone() {
            cpu.stale.fetch_or(stale.bits(), SeqCst);
            if cpu.scheduling.is_busy() {
                apic::send(cpu.index(), Vector::NUDGE);
            }
        }
        flush(stale);
        for cpu in others {
            while cpu.stale.load(SeqCst) & stale.bits() != 0 && cpu.scheduling.is_busy() {
                catch_up();
            }
        }
    });
}

/// Carries out the requests for this CPU. Interrupts are off.
pub fn catch_up() {
    let requests = &Cpu::current().stale;
    if requests.load(SeqCst) != 0 {
        flush(Stale::from_bits_retain(requests.swap(0, Relaxed)));
    }
}

/// Empties this CPU's TLB.
pub(super) fn flush_all() {
    tlb::flush_all();
    // They must not look as if they had been pushed out.
    Cpu::current().canaries.touch();
}

/// Either instruction also serializes.
fn flush(stale: Stale) {
    if stale.contains(Stale::EVERYTHING) {
        return flush_all();
    }
    if stale.intersects(Stale::POLLING_PAGE | Stale::INSTRUCTIONS) {
        tlb::flush(VirtAddr::new(POLLING_PAGE as u64));
    }
    if stale.contains(Stale::CPU_PAGE) {
        tlb::flush(VirtAddr::new(CPU_POLLING_PAGE as u64));
    }
}
