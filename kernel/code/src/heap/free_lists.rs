//! Doubly linked lists through the free blocks, one for each size class, and a bitmap of those that are not empty.
//!
//! A link lives on a code page, so each store costs a window. The first block of a list therefore keeps whatever
//! `previous` it had, and taking it writes nothing.

use super::{HeapBlock, SEGMENT};
use crate::{CodeAddr, CodeMemory, Corruption, memory::Access};
use bytemuck::{Pod, Zeroable};
use core::{mem::offset_of, ops::Range};

/// The start of a block that is not in use.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FreeBlock {
    header: HeapBlock,
    next: CodeAddr,
    previous: CodeAddr,
}

/// Ends a list.
const NONE: CodeAddr = CodeAddr::new(0);
const CLASSES: usize = u128::BITS as usize;

/// Each power of two is divided into four classes, so the blocks of a class differ by less than a quarter.
fn class_of(size: u32) -> usize {
    let segments = size / SEGMENT;
    let dropped_bits = segments.ilog2().saturating_sub(2);
    (dropped_bits * 4 + (segments >> dropped_bits)) as usize
}

/// Every block on a list is committed and belongs to the lists alone, which is what makes their accesses sound.
pub(super) struct FreeLists<M> {
    memory: M,
    heads: [CodeAddr; CLASSES],
    occupied: u128,
    pub count: u32,
}

impl<M: CodeMemory> FreeLists<M> {
    pub fn new(memory: M) -> Self {
        Self { memory, heads: [NONE; CLASSES], occupied: 0, count: 0 }
    }

    /// A block of at least `size` bytes. It looks at the heads of two lists, and no further.
    pub fn find(&self, size: u32) -> Option<Range<CodeAddr>> {
        let class = class_of(size);
        let larger = (self.occupied & !1 << class).trailing_zeros() as usize;
        [class, larger].into_iter().find_map(|class| {
            let head = *self.heads.get(class).filter(|&&head| head != NONE)?;
            // SAFETY: the block is on a list.
            let found = unsafe { self.memory.load::<HeapBlock>(head) }.size();
            (found >= size).then(|| head..head + found)
        })
    }

    /// # Safety
    /// The segments are committed, and nothing else uses them until they are removed.
    pub unsafe fn insert(&mut self, block: Range<CodeAddr>) {
        let size = block.end - block.start;
        let class = class_of(size);
        let next = self.heads[class];
        // SAFETY: the caller gives up the block, and `next` is on a list.
        unsafe {
            self.memory.store(block.start, FreeBlock { header: HeapBlock::new(size, false), next, previous: NONE });
            self.set_previous(next, block.start);
        }
        self.set_head(class, block.start);
        self.count += 1;
    }

    /// Returns where the block ends.
    ///
    /// # Safety
    /// `block` is on a list.
    pub unsafe fn remove(&mut self, block: CodeAddr) -> CodeAddr {
        // SAFETY: the caller's promise.
        let FreeBlock { header, next, previous } = unsafe { self.memory.load(block) };
        let class = class_of(header.size());
        if self.heads[class] == block {
            self.set_head(class, next);
        } else {
            // SAFETY: the neighbors of a block that is not first are on its list.
            unsafe {
                self.memory.store(previous + offset_of!(FreeBlock, next) as u32, next);
                self.set_previous(next, previous);
            }
        }
        self.count -= 1;
        block + header.size()
    }

    /// # Safety
    /// `block` is on a list, or ends one.
    unsafe fn set_previous(&mut self, block: CodeAddr, previous: CodeAddr) {
        if block != NONE {
            // SAFETY: the caller's promise.
            unsafe { self.memory.store(block + offset_of!(FreeBlock, previous) as u32, previous) }
        }
    }

    fn set_head(&mut self, class: usize, block: CodeAddr) {
        self.heads[class] = block;
        self.occupied = self.occupied & !(1 << class) | u128::from(block != NONE) << class;
    }

    /// Checks that the lists hold exactly the blocks of `free`, which ascends.
    ///
    /// # Safety
    /// Each of those is a free block of this heap.
    pub unsafe fn verify(&self, free: &[CodeAddr]) -> Result<(), Corruption> {
        let mut listed = 0;
        for (class, &head) in self.heads.iter().enumerate() {
            Corruption::unless((self.occupied >> class & 1 == 1) == (head != NONE), head, "the class bitmap is wrong")?;
            let (mut before, mut block) = (NONE, head);
            while block != NONE {
                listed += 1;
                Corruption::unless(listed <= free.len(), block, "the free lists hold too many blocks")?;
                Corruption::unless(free.binary_search(&block).is_ok(), block, "a listed block is not free")?;
                // SAFETY: it is one of the caller's blocks.
                let FreeBlock { header, next, previous } = unsafe { self.memory.load(block) };
                Corruption::unless(class_of(header.size()) == class, block, "a free block is on the wrong list")?;
                Corruption::unless(before == NONE || before == previous, block, "a backward link is wrong")?;
                (before, block) = (block, next);
            }
        }
        Corruption::unless(listed == free.len() && listed == self.count as usize, NONE, "a free block is on no list")
    }
}
