//! Making TCG's TLB as large as the program needs.
//!
//! QEMU's software TLB starts at 256 entries, and is resized only when the guest flushes it: it doubles if it was more
//! than 70% full. Linux flushes all the time. This kernel hardly ever does, and so would stay at 256 entries, where
//! every access to a heap of a few megabytes walks the page tables.
//!
//! So under TCG a busy CPU now and then touches a few *canary* pages, having cleared their accessed bits. A bit that
//! comes back shows that the page had been pushed out. If most have, the TLB is too small, and the CPU flushes it.

use super::{
    CANARIES, Memory,
    tables::{Access, Root, table_at},
};
use crate::{clock::Instant, cpu::Cpu};
use core::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};
use hotplate_platform::layout::PAGE;
use x86_64::{
    PhysAddr, VirtAddr,
    structures::paging::{PageTableFlags, PhysFrame},
};

const CANARY_COUNT: usize = 32;
const TOO_MANY_LOST: usize = CANARY_COUNT * 2 / 3;
/// The pause between two checks doubles while they find nothing.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(32);

/// Spread evenly over the slots of a TLB of any size up to 2^18, each with a different index in its page table.
fn canaries() -> impl Iterator<Item = VirtAddr> {
    const GOLDEN_STRIDE: usize = 162_013;
    (0..CANARY_COUNT).map(|index| VirtAddr::new((CANARIES + index * GOLDEN_STRIDE % (1 << 18) * PAGE) as u64))
}

/// One CPU's canaries. They all share one page table, which only that CPU uses.
pub struct Canaries {
    /// Zero where there are none.
    table: AtomicU64,
}

impl Canaries {
    pub const fn new() -> Self {
        Self { table: AtomicU64::new(0) }
    }

    pub fn map(&self, memory: &mut Memory, root: Root) {
        let [table, contents]: [PhysFrame; 2] = [memory.take_zeroed(), memory.take_zeroed()];
        for canary in canaries() {
            memory.make_directory_entry(root, canary.as_u64() as usize).set_frame(table, Access::TABLE);
            table_at(table.start_address())[canary.p1_index()].set_frame(contents, Access::READ);
        }
        self.table.store(table.start_address().as_u64(), Relaxed);
    }

    /// Puts the canaries into this CPU's TLB, and returns how many were not there. Interrupts are off.
    pub(super) fn touch(&self) -> usize {
        let table @ 1.. = self.table.load(Relaxed) else { return 0 };
        let was_lost = |canary: &VirtAddr| {
            let entry = &mut table_at(PhysAddr::new(table))[canary.p1_index()];
            entry.set_flags(Access::READ - PageTableFlags::ACCESSED);
            // SAFETY: the canary is mapped. The compiler takes it that the load may change the entry, as it does.
            unsafe { core::arch::asm!("test [{}], eax", in(reg) canary.as_u64(), options(nostack)) };
            core::hint::black_box(entry).flags().contains(PageTableFlags::ACCESSED)
        };
        canaries().filter(was_lost).count()
    }
}

/// When one CPU checks its TLB.
#[derive(Clone, Copy)]
pub struct Checks {
    due: Instant,
    pause: Duration,
}

impl Checks {
    pub const fn new() -> Self {
        Self { due: Instant(0), pause: SHORTEST_PAUSE }
    }

    /// The time for the next check, on a CPU that has been idle.
    pub fn resume(&mut self) -> Instant {
        if self.due.has_passed() {
            self.due = Instant::after(self.pause);
        }
        self.due
    }

    /// Makes the check if it is due, and returns the time for the next.
    pub fn run(&mut self) -> Instant {
        if self.due.has_passed() {
            if Cpu::current().canaries.touch() > TOO_MANY_LOST {
                super::tlb::flush_all();
                self.pause = SHORTEST_PAUSE;
            } else {
                self.pause = LONGEST_PAUSE.min(2 * self.pause);
            }
        }
        self.resume()
    }
}
