//! The address space, faked with `mmap`: a page that is not committed faults.

use std::{
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use hotplate_heap::{Memory, Shape};
use hotplate_platform::{
    Exhausted,
    layout::{CARD_TABLE, COLLECTOR_TABLES, JAVA_HEAP, KERNEL_HEAP, PAGE},
};

/// The addresses are fixed, so tests take turns.
static ADDRESS_SPACE: Mutex<()> = Mutex::new(());

pub struct FakeMemory {
    /// How many more bytes of heap the machine has.
    available: usize,
    _turn: MutexGuard<'static, ()>,
}

fn map_afresh(range: Range<usize>, protection: i32) {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED;
    // SAFETY: a position-independent test has nothing of its own in the low 4 GB.
    let address = unsafe { libc::mmap(range.start as _, range.len(), protection, flags, -1, 0) };
    assert_eq!(address as usize, range.start);
}

impl FakeMemory {
    pub fn new(available: usize, shapes: impl IntoIterator<Item = Shape>) -> Self {
        let turn = ADDRESS_SPACE.lock().unwrap_or_else(PoisonError::into_inner);
        for range in [CARD_TABLE, COLLECTOR_TABLES, JAVA_HEAP] {
            map_afresh(range, libc::PROT_NONE);
        }
        map_afresh(KERNEL_HEAP.start..KERNEL_HEAP.start + PAGE, libc::PROT_READ | libc::PROT_WRITE);
        for (index, shape) in shapes.into_iter().enumerate() {
            // SAFETY: the page was just mapped, and the tests have few shapes.
            unsafe { (shape_address(index) as usize as *mut Shape).write(shape) };
        }
        Self { available, _turn: turn }
    }
}

pub fn shape_address(index: usize) -> u32 {
    (KERNEL_HEAP.start + index * size_of::<Shape>()) as u32
}

impl Memory for FakeMemory {
    fn commit(&mut self, range: Range<usize>) -> Result<(), Exhausted> {
        assert!(range.start.is_multiple_of(PAGE) && range.end.is_multiple_of(PAGE));
        if JAVA_HEAP.contains(&range.start) {
            self.available = self.available.checked_sub(range.len()).ok_or(Exhausted)?;
        }
        // SAFETY: the range is one of those mapped by `new`.
        assert_eq!(unsafe { libc::mprotect(range.start as _, range.len(), libc::PROT_READ | libc::PROT_WRITE) }, 0);
        Ok(())
    }

    unsafe fn uncommit(&mut self, range: Range<usize>) {
        self.available += range.len();
        map_afresh(range, libc::PROT_NONE);
    }
}
