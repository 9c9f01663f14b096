//! A ring of small pieces of code inside one blob: added at the back, removed from the front.
//!
//! ```text
//! |      | first | ... | last |      |      in one run
//! | ... | last |      | first | ... ||      wrapped around; a stub is never split
//! ```
//!
//! Only code lies in the blob. The stubs' records are in ordinary memory, in the order of the queue, so the code is
//! dense, removing a stub needs no window, and finding one is a binary search.

use crate::{
    BufferBlob, CodeAddr, CodeBlob, CodeBuffer, CodeMemory, Corruption, Full,
    memory::{Access, Locked},
};
use alloc::{collections::VecDeque, vec::Vec};
use core::{fmt, ops::Range};

/// What a queue needs to know about its kind of stub. The stubs' data implements it, and prints their description.
pub trait StubInterface: fmt::Display {
    /// Of each stub's first instruction: a power of two, at most a page.
    const ALIGNMENT: u32 = 16;

    /// Runs under the queue's lock as the stub is removed.
    fn finalize(&mut self) {}

    /// Checks what is special to this kind of stub.
    fn verify(&self, _code: &[u8]) -> Result<(), &'static str> {
        Ok(())
    }
}

/// A piece of code in a [`StubQueue`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stub<S> {
    /// Its instructions.
    pub code: Range<CodeAddr>,
    /// What its owner keeps about it.
    pub data: S,
}

impl<S: fmt::Display> fmt::Display for Stub<S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}..{} {}", self.code.start, self.code.end, self.data)
    }
}

/// A ring of stubs in one [`BufferBlob`]: they are added at the back and removed from the front, under a spinlock.
pub struct StubQueue<S, M> {
    buffer: BufferBlob<M>,
    stubs: spin::Mutex<VecDeque<Stub<S>>>,
}

/// Room for one stub. It holds the queue's lock; dropping it gives the room back.
#[must_use]
pub struct StubRequest<'a, S, M: CodeMemory> {
    memory: M,
    stubs: Locked<'a, VecDeque<Stub<S>>, M>,
    room: Range<CodeAddr>,
}

impl<S, M: CodeMemory> StubRequest<'_, S, M> {
    /// Where the code will be.
    pub fn address(&self) -> CodeAddr {
        self.room.start
    }

    /// Copies and relocates the code, in one window; it may be shorter than requested. A queue keeps nothing else of
    /// the buffer: faults and oop maps are for the caller to note, from the address that this returns.
    pub fn commit(mut self, data: S, buffer: &CodeBuffer) -> CodeAddr {
        let (address, size, requested) = (self.room.start, buffer.code_size(), self.room.end - self.room.start);
        assert!((1..=requested).contains(&size), "a stub of {size} bytes was requested with {requested}");
        // SAFETY: the room is in the queue's own blob and holds no stub, and the lock keeps other windows out.
        unsafe { self.memory.window(address, size, |out| buffer.copy_relocated(address, out)) };
        self.stubs.push_back(Stub { code: address..address + size, data });
        address
    }
}

impl<S: StubInterface, M: CodeMemory> StubQueue<S, M> {
    /// The blob comes from [`CodeCache::reserve`](crate::CodeCache::reserve).
    pub fn new(buffer: BufferBlob<M>) -> Self {
        Self { buffer, stubs: spin::Mutex::default() }
    }

    /// The blob that holds the stubs.
    pub fn blob(&self) -> CodeBlob {
        self.buffer.blob
    }

    fn lock(&self) -> Locked<'_, VecDeque<Stub<S>>, M> {
        Locked::new(&self.stubs, self.buffer.memory)
    }

    /// Adds a stub, and returns the address of its code.
    pub fn push(&self, data: S, buffer: &CodeBuffer) -> Result<CodeAddr, Full> {
        Ok(self.request(buffer.code_size())?.commit(data, buffer))
    }

    /// Finds room for up to `size` bytes of code, for a stub that must know its address before it is made.
    pub fn request(&self, size: u32) -> Result<StubRequest<'_, S, M>, Full> {
        let stubs = self.lock();
        let place = |space: Range<CodeAddr>| {
            let start = space.start.align_up(S::ALIGNMENT);
            let spare = space.end.get().checked_sub(start.get())?.checked_sub(size)?;
            let gap = start.gap_to_fit_page(size);
            Some(start + if gap <= spare { gap } else { 0 })
        };
        let (begin, end) = (self.blob().code_begin(), self.blob().code_end());
        let start = match stubs.front().zip(stubs.back()).map(|(first, last)| (first.code.start, last.code.end)) {
            None => place(begin..end),
            Some((front, back)) if front < back => place(back..end).or_else(|| place(begin..front)),
            Some((front, back)) => place(back..front),
        };
        let start = start.ok_or(Full)?;
        Ok(StubRequest { memory: self.buffer.memory, stubs, room: start..start + size })
    }

    /// Removes the oldest `count` stubs, or all if there are fewer.
    ///
    /// # Safety
    /// No CPU runs them or will enter them.
    pub unsafe fn remove_first(&self, count: usize) {
        let mut stubs = self.lock();
        let count = count.min(stubs.len());
        stubs.drain(..count).for_each(|mut stub| stub.data.finalize());
    }

    /// How many stubs there are.
    pub fn len(&self) -> usize {
        self.lock().len()
    }

    /// Whether there is no stub.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Bytes of code in the queue, without padding.
    pub fn used(&self) -> u32 {
        self.lock().iter().map(|stub| stub.code.end - stub.code.start).sum()
    }

    /// Whether `pc` is in the queue's blob. It takes no lock.
    #[inline]
    pub fn contains(&self, pc: CodeAddr) -> bool {
        self.blob().contains(pc)
    }

    /// The stub whose code holds `pc`.
    pub fn find(&self, pc: CodeAddr) -> Option<Stub<S>>
    where
        S: Clone,
    {
        stub_containing(&self.lock(), pc).cloned()
    }

    /// Names the stub at `pc` for a crash report, so it never waits: if the lock is taken, it names the blob.
    pub fn describe(&self, pc: CodeAddr, out: &mut dyn fmt::Write) -> fmt::Result {
        match self.stubs.try_lock().as_deref().and_then(|stubs| stub_containing(stubs, pc)) {
            Some(stub) => write!(out, "{}: {}+{:#x}", self.blob().name(), stub.data, pc - stub.code.start),
            None => out.write_str(self.blob().name()),
        }
    }

    /// The stubs that exist now, oldest first.
    pub fn stubs(&self) -> Vec<Stub<S>>
    where
        S: Clone,
    {
        self.lock().iter().cloned().collect()
    }

    /// Checks that the stubs lie in the blob, in order and apart.
    pub fn verify(&self) -> Result<(), Corruption> {
        let (stubs, blob) = (self.lock(), self.blob());
        let (mut floor, mut limit) = (blob.code_begin(), blob.code_end());
        for Stub { code, data } in stubs.iter() {
            if code.start < floor && limit == blob.code_end() {
                (floor, limit) = (blob.code_begin(), stubs[0].code.start);
            }
            let check = |holds, problem| Corruption::unless(holds, code.start, problem);
            check(floor <= code.start && code.start < code.end && code.end <= limit, "a stub is out of place")?;
            check(code.start.get().is_multiple_of(S::ALIGNMENT), "a stub is not aligned")?;
            // SAFETY: nothing commits while the lock is held.
            let bytes = unsafe { &blob.code()[(code.start - blob.code_begin()) as usize..] };
            let bytes = &bytes[..(code.end - code.start) as usize];
            data.verify(bytes).map_err(|problem| Corruption { address: code.start, problem })?;
            floor = code.end;
        }
        Ok(())
    }
}

fn stub_containing<S>(stubs: &VecDeque<Stub<S>>, pc: CodeAddr) -> Option<&Stub<S>> {
    // Counted from the first stub, those that have wrapped around come out last.
    let front = stubs.front()?.code.start;
    let position = |address: CodeAddr| address.get().wrapping_sub(front.get());
    let after = stubs.partition_point(|stub| position(stub.code.start) <= position(pc));
    stubs.get(after - 1).filter(|stub| stub.code.contains(&pc))
}

/// The blob, then a line for each stub.
impl<S: StubInterface + Clone, M: CodeMemory> fmt::Display for StubQueue<S, M> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // From a copy, since the output may block and a spinlock's holder must not.
        let stubs = self.stubs();
        writeln!(f, "{}: {} stubs", self.blob(), stubs.len())?;
        stubs.iter().try_for_each(|stub| writeln!(f, "  {stub}"))
    }
}
