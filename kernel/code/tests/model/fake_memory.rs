//! Code memory on the host's heap, which checks and counts what is done to it.

use hotplate_code::{CodeAddr, CodeCache, CodeHeap, CodeMemory, Full, PAGE};
use std::{
    cell::Cell,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

pub const START: usize = 0x0800_0000;

#[derive(Clone, Copy)]
pub struct FakeMemory(&'static State);

struct State {
    /// Where `START` is on the host.
    base: usize,
    /// Committing fails beyond this address.
    limit: usize,
    committed: AtomicUsize,
    windows: AtomicUsize,
    reads: AtomicUsize,
}

thread_local!(static PINS: Cell<u32> = const { Cell::new(0) });

pub struct Pin;

impl Drop for Pin {
    fn drop(&mut self) {
        PINS.set(PINS.get() - 1);
    }
}

impl FakeMemory {
    /// A heap of `capacity` bytes, on a machine that can commit `available` of them.
    pub fn heap(capacity: usize, available: usize) -> CodeHeap<Self> {
        // SAFETY: the memory is new.
        unsafe { CodeHeap::new(Self::new(available), START..START + capacity) }
    }

    pub fn cache(capacity: usize) -> (Self, CodeCache<Self>) {
        let memory = Self::new(capacity);
        // SAFETY: the memory is new.
        (memory, unsafe { CodeCache::new(memory, START..START + capacity) })
    }

    fn new(size: usize) -> Self {
        let base = vec![0_u64; size / 8].leak().as_mut_ptr().expose_provenance();
        let (committed, windows, reads) = (START.into(), 0.into(), 0.into());
        Self(Box::leak(Box::new(State { base, limit: START + size, committed, windows, reads })))
    }

    /// How many windows and reads `action` takes.
    pub fn cost<R>(self, action: impl FnOnce() -> R) -> (R, usize, usize) {
        let (windows, reads) = (self.0.windows.load(Relaxed), self.0.reads.load(Relaxed));
        (action(), self.0.windows.load(Relaxed) - windows, self.0.reads.load(Relaxed) - reads)
    }

    pub fn read(self, address: CodeAddr, size: usize) -> Vec<u8> {
        // SAFETY: `host` checks the range, and no test reads what another thread writes.
        unsafe { &*self.host(address.as_usize()..address.as_usize() + size) }.to_vec()
    }

    /// A stray store.
    pub fn damage(self, address: CodeAddr) {
        // SAFETY: as in `read`.
        unsafe { (*self.host(address.as_usize()..address.as_usize() + 1))[0] ^= 0x55 };
    }

    fn host(self, range: Range<usize>) -> *mut [u8] {
        assert!(START <= range.start && range.end <= self.0.committed.load(Relaxed), "{range:x?} is not committed");
        let start = std::ptr::with_exposed_provenance_mut(self.0.base + (range.start - START));
        std::ptr::slice_from_raw_parts_mut(start, range.len())
    }
}

// SAFETY: the bytes are one leaked, aligned allocation.
unsafe impl CodeMemory for FakeMemory {
    type NoPreemption = Pin;

    fn no_preemption(self) -> Pin {
        PINS.set(PINS.get() + 1);
        Pin
    }

    fn commit(self, range: Range<usize>) -> Result<(), Full> {
        assert!(range.start == self.0.committed.load(Relaxed) && range.end.is_multiple_of(PAGE as usize));
        if range.end > self.0.limit {
            return Err(Full);
        }
        self.0.committed.store(range.end, Relaxed);
        Ok(())
    }

    unsafe fn write(self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8])) {
        assert!(PINS.get() > 0, "a window is opened outside a lock");
        self.0.windows.fetch_add(1, Relaxed);
        // SAFETY: the caller's promise.
        write(unsafe { &mut *self.host(range) });
    }

    fn pointer(self, address: CodeAddr) -> *const u8 {
        self.0.reads.fetch_add(1, Relaxed);
        self.host(address.as_usize()..address.as_usize() + 1).cast()
    }
}
