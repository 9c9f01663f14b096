//! The owner of all blobs. Each used block of its heap is one blob, and is complete before a lookup can see it.

use crate::{
    BlobKind, CodeAddr, CodeBlob, CodeBuffer, CodeHeap, CodeMemory, Corruption, Full, OopMapRef, RelocationKind, Usage,
    blob::Draft,
};
use core::{
    ops::Range,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

/// All generated code: blobs in one [`CodeHeap`]. Looking an address up takes no lock, so a fault handler may.
pub struct CodeCache<M> {
    heap: CodeHeap<M>,
    by_kind: [KindCounters; BlobKind::ALL.len()],
}

#[derive(Default)]
struct KindCounters {
    blobs: AtomicU32,
    bytes: AtomicU32,
}

/// What the blobs of one kind take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KindUsage {
    /// How many there are.
    pub blobs: u32,
    /// Their sizes together.
    pub bytes: u32,
}

/// A blob whose code is written later, and the only right to write it. A [`StubQueue`](crate::StubQueue) takes it.
pub struct BufferBlob<M> {
    pub(crate) memory: M,
    pub(crate) blob: CodeBlob,
}

impl<M> BufferBlob<M> {
    /// The blob that holds the code.
    pub fn blob(&self) -> CodeBlob {
        self.blob
    }
}

impl<M: CodeMemory> CodeCache<M> {
    /// `range` is whole pages below 2 GB, committed as they are needed.
    ///
    /// # Safety
    /// Nothing else ever uses this range of `memory`.
    pub unsafe fn new(memory: M, range: Range<usize>) -> Self {
        // SAFETY: the caller's promise.
        Self { heap: unsafe { CodeHeap::new(memory, range) }, by_kind: Default::default() }
    }

    /// Copies the buffer into code memory and relocates it. On return any CPU may run it.
    ///
    /// # Panics
    /// If the buffer contradicts itself, or if this would be one singleton too many.
    pub fn install(&self, kind: BlobKind, name: &str, buffer: &CodeBuffer, owner: usize) -> Result<CodeBlob, Full> {
        let existing = self.usage_of(kind).blobs;
        assert!(kind.singletons().is_none_or(|limit| existing < limit), "{name} is one {kind} too many");
        self.publish(&Draft::new(kind, name, buffer, buffer.code_size(), owner).ok_or(Full)?)
    }

    /// Sets `code_size` bytes aside, without touching them.
    pub fn reserve(&self, name: &str, code_size: u32, owner: usize) -> Result<BufferBlob<M>, Full> {
        let blob =
            self.publish(&Draft::new(BlobKind::Buffer, name, &CodeBuffer::new(), code_size, owner).ok_or(Full)?)?;
        Ok(BufferBlob { memory: self.heap.memory(), blob })
    }

    fn publish(&self, draft: &Draft) -> Result<CodeBlob, Full> {
        let address = self.heap.allocate(&draft.allocation(), |address, out| draft.write(address, out))?;
        let blob = self.blob_at(address);
        let counters = &self.by_kind[blob.kind() as usize];
        counters.blobs.fetch_add(1, Relaxed);
        counters.bytes.fetch_add(blob.size(), Relaxed);
        Ok(blob)
    }

    /// # Safety
    /// The blob is this cache's, and no CPU runs it or will return to it. No handle to it is used again, nor a queue
    /// in it. Nobody is listing or verifying blobs, or looking up an address in this one.
    pub unsafe fn free(&self, blob: CodeBlob) {
        let counters = &self.by_kind[blob.kind() as usize];
        counters.blobs.fetch_sub(1, Relaxed);
        counters.bytes.fetch_sub(blob.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { self.heap.free(blob.address()) }
    }

    /// `address` comes from the heap.
    #[inline]
    fn blob_at(&self, address: CodeAddr) -> CodeBlob {
        // SAFETY: only `publish` allocates, and it writes a draft to each block.
        unsafe { CodeBlob::at(self.heap.memory().pointer(address)) }
    }

    /// The blob whose code contains `pc`. Like the two lookups below it neither locks nor allocates, so a fault
    /// handler may call it.
    #[inline]
    pub fn find(&self, pc: CodeAddr) -> Option<CodeBlob> {
        Some(self.blob_at(self.heap.find(pc)?)).filter(|blob| blob.contains(pc))
    }

    /// Why the instruction at `pc` may fault. None means that a fault there is a bug.
    #[inline]
    pub fn fault_at(&self, pc: CodeAddr) -> Option<RelocationKind> {
        self.find(pc)?.fault_at(pc)
    }

    /// Where the references are while a thread stands at `pc`, a return address or a poll.
    #[inline]
    pub fn oop_map_at(&self, pc: CodeAddr) -> Option<OopMapRef<'static>> {
        self.find(pc)?.oop_map_at(pc)
    }

    /// The blobs that exist now, ascending by address.
    pub fn blobs(&self) -> impl Iterator<Item = CodeBlob> {
        self.heap.allocations().into_iter().map(|address| self.blob_at(address))
    }

    /// All the addresses that code can get.
    pub fn range(&self) -> Range<CodeAddr> {
        self.heap.range()
    }

    /// How full the heap is.
    pub fn usage(&self) -> Usage {
        self.heap.usage()
    }

    /// What the blobs of this kind take.
    pub fn usage_of(&self, kind: BlobKind) -> KindUsage {
        let counters = &self.by_kind[kind as usize];
        KindUsage { blobs: counters.blobs.load(Relaxed), bytes: counters.bytes.load(Relaxed) }
    }

    /// Checks the heap, and then each blob.
    pub fn verify(&self) -> Result<(), Corruption> {
        self.heap.verify()?;
        self.heap.allocations().into_iter().try_for_each(|address| self.blob_at(address).verify(address))
    }
}
