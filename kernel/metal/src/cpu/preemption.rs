//! Keeping a thread on its CPU.
//!
//! One word for each CPU holds the nesting depth, and a bit that says that a switch is overdue. Only its own CPU
//! touches the word, with single instructions, so no update needs a lock prefix or can be split by a migration.

use super::Cpu;
use crate::thread::scheduler;
use core::{arch::asm, mem::offset_of, sync::atomic::Ordering::Relaxed};

const OVERDUE: u64 = 1 << 32;
const WORD: usize = offset_of!(Cpu, preemption);

#[inline]
fn word() -> u64 {
    let word;
    // SAFETY: `gs` points to this CPU's data.
    unsafe { asm!("mov {}, gs:[{}]", out(reg) word, const WORD, options(nostack, preserves_flags)) };
    word
}

#[inline]
pub fn disable() {
    // SAFETY: `gs` points to this CPU's data.
    unsafe { asm!("add qword ptr gs:[{}], 1", const WORD, options(nostack)) };
}

#[inline]
pub fn enable() {
    // SAFETY: `gs` points to this CPU's data.
    unsafe { asm!("sub qword ptr gs:[{}], 1", const WORD, options(nostack)) };
    if word() == OVERDUE {
        scheduler::yield_now();
    }
}

#[inline]
pub fn is_enabled() -> bool {
    word() & !OVERDUE == 0
}

impl Cpu {
    /// For an interrupt handler: returns whether the thread can be switched now. If not, [`enable`] does it later.
    pub fn request_preemption(&self) -> bool {
        self.preemption.fetch_or(OVERDUE, Relaxed) & !OVERDUE == 0
    }

    /// For the scheduler, which has found the depth to be zero and has interrupts off.
    pub fn clear_preemption_request(&self) {
        self.preemption.store(0, Relaxed);
    }
}
