//! The allocators of code memory, timed on the host's heap.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use hotplate_code::{BlobKind, CodeAddr, CodeBuffer, CodeCache, CodeMemory, Full, StubInterface, StubQueue};

const RANGE: Range<usize> = 0x0800_0000..0x0c00_0000;
const OPERATIONS: u32 = 100_000;

/// Where the start of [`RANGE`] is on the host.
#[derive(Clone, Copy)]
struct HostMemory(*mut u8);

// SAFETY: the bytes are one leaked, aligned allocation.
unsafe impl CodeMemory for HostMemory {
    type NoPreemption = ();

    fn no_preemption(self) {}

    fn commit(self, _: Range<usize>) -> Result<(), Full> {
        Ok(())
    }

    unsafe fn write(self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8])) {
        // SAFETY: the caller's promise.
        write(unsafe { std::slice::from_raw_parts_mut(self.0.add(range.start - RANGE.start), range.len()) });
    }

    fn pointer(self, address: CodeAddr) -> *const u8 {
        self.0.wrapping_add(address.as_usize() - RANGE.start)
    }
}

#[derive(Clone)]
struct Plain;

impl StubInterface for Plain {}

impl std::fmt::Display for Plain {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("stub")
    }
}

fn new_cache() -> CodeCache<HostMemory> {
    let memory = HostMemory(vec![0_u64; RANGE.len() / 8].leak().as_mut_ptr().cast());
    // SAFETY: the memory is new.
    unsafe { CodeCache::new(memory, RANGE) }
}

/// From 32 to 1,024 bytes.
fn buffers() -> Vec<CodeBuffer> {
    (1..=32).map(|size| CodeBuffer { code: vec![0; 32 * size], ..CodeBuffer::new() }).collect()
}

fn time_each(mut operation: impl FnMut(&CodeBuffer) -> Result<(), Full>) -> Result<Duration> {
    let (buffers, start) = (buffers(), Instant::now());
    let outcome = buffers.iter().cycle().take(OPERATIONS as usize).try_for_each(&mut operation);
    outcome.map(|()| start.elapsed() / OPERATIONS).map_err(|Full| anyhow!("there is no room for the code"))
}

/// Installs a blob, finds it and frees it, among that many free blocks.
pub fn code_heap(free_blocks: usize) -> Result<Duration> {
    let cache = new_cache();
    let install = |buffer: &CodeBuffer| cache.install(BlobKind::Compiled, "blob", buffer, 0);
    let blobs: Vec<_> = buffers().iter().cycle().take(2 * free_blocks).flat_map(install).collect();
    // SAFETY: no blob runs, and none is used once it is freed.
    let free = |blob| unsafe { cache.free(blob) };
    blobs.into_iter().step_by(2).for_each(free);
    time_each(|buffer| {
        free(cache.find(install(buffer)?.code_begin()).expect("the blob is installed"));
        Ok(())
    })
}

/// Adds a stub, finds it and removes the oldest, in a queue of that many.
pub fn stub_queue(stubs: usize) -> Result<Duration> {
    let ring = new_cache().reserve("ring", 2048 * stubs as u32, 0).map_err(|Full| anyhow!("the ring is too large"))?;
    let queue = StubQueue::new(ring);
    time_each(|buffer| {
        let stub = queue.push(Plain, buffer)?;
        assert!(queue.find(stub).is_some());
        // SAFETY: no stub runs.
        unsafe { queue.remove_first(queue.len().saturating_sub(stubs)) };
        Ok(())
    })
}
