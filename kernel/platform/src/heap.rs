//! One arena of the kernel heap: size classes in front of `linked_list_allocator`.
//!
//! - Every block lies in [`crate::layout::KERNEL_HEAP`], so its address fits 31 bits.
//! - A layout alone decides a block's size, so blocks have no header.
//! - The linked list deals only in whole pages. That keeps its holes few, and lets a size class reuse any of them.
//! - A size class keeps the pages that it takes. Its lock comes before the list's.
//! - Locks are held with preemption off. Interrupt and signal handlers must not allocate.

use crate::{Exhausted, layout::PAGE};
use core::{
    alloc::{GlobalAlloc, Layout},
    marker::PhantomData,
    ops::Range,
    ptr,
};
use spin::Mutex;

/// What the allocator needs from its platform. None of it may allocate, or depend on [`crate::install`].
///
/// # Safety
/// Nothing but a [`KernelHeap`] uses that heap's range, and `commit` does what it says.
pub unsafe trait Backing {
    /// Makes the next whole pages of a heap's range readable and writable. Runs with preemption off.
    fn commit(range: Range<usize>) -> Result<(), Exhausted>;
    /// Pairs nest.
    fn disable_preemption();
    fn enable_preemption();

    /// Called while another thread holds a lock of the allocator.
    fn relax() {
        core::hint::spin_loop();
    }
}

/// The size and the alignment of the smallest block.
const GRAIN: usize = 16;
/// Up to here each multiple of `GRAIN` is a class. Above, each doubling has `STEPS` classes.
const LINEAR_LIMIT: usize = 128;
const STEPS: usize = 4;
const LARGEST_CLASS: usize = 32 << 10;
const CLASS_COUNT: usize = class_index(LARGEST_CLASS) + 1;
/// The least that a size class takes from the linked list, and that the list takes from the platform.
const REFILL: usize = 16 << 10;
const GROWTH: usize = 256 << 10;

/// The class of the smallest blocks that hold `size` bytes, which is not zero.
#[inline(always)]
const fn class_index(size: usize) -> usize {
    if size <= LINEAR_LIMIT {
        return (size - 1) / GRAIN;
    }
    let doubling = (size - 1).ilog2();
    let step = ((size - 1) >> (doubling - STEPS.ilog2())) % STEPS;
    LINEAR_LIMIT / GRAIN + (doubling - LINEAR_LIMIT.ilog2()) as usize * STEPS + step
}

/// The size of the block for `size` bytes. It grows geometrically, so a buffer that creeps upwards is copied rarely.
const fn block_size(size: usize) -> usize {
    size.next_multiple_of(if size <= LINEAR_LIMIT { GRAIN } else { (1 << (size - 1).ilog2()) / STEPS })
}

/// Where blocks of a layout come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Class(usize),
    Pages { size: usize },
}

impl Source {
    #[inline(always)]
    fn of(size: usize, align: usize) -> Self {
        let size = padded_size(size, align);
        if size <= LARGEST_CLASS && align <= PAGE {
            Self::Class(class_index(size))
        } else {
            Self::Pages { size: block_size(size) }
        }
    }
}

struct SizeClass {
    /// The address of the last freed block, which starts with the address of the one before; zero ends the chain.
    free: usize,
    /// What has never been handed out of the last run of pages.
    fresh: Range<usize>,
}

pub struct KernelHeap<B> {
    classes: [Mutex<SizeClass>; CLASS_COUNT],
    pages: Mutex<linked_list_allocator::Heap>,
    range: Range<usize>,
    backing: PhantomData<fn() -> B>,
}

impl<B: Backing> KernelHeap<B> {
    pub const fn new(range: Range<usize>) -> Self {
        Self {
            range,
            classes: [const { Mutex::new(SizeClass { free: 0, fresh: 0..0 }) }; CLASS_COUNT],
            pages: Mutex::new(linked_list_allocator::Heap::empty()),
            backing: PhantomData,
        }
    }

    /// The bytes taken from the platform so far.
    pub fn committed(&self) -> usize {
        Self::locked(&self.pages, |pages| pages.size())
    }

    #[inline(always)]
    fn locked<T, R>(lock: &Mutex<T>, action: impl FnOnce(&mut T) -> R) -> R {
        B::disable_preemption();
        let result = loop {
            match lock.try_lock() {
                Some(mut guard) => break action(&mut guard),
                None => B::relax(),
            }
        };
        B::enable_preemption();
        result
    }

    /// Returns zero if there is no memory, as `take_pages` does.
    #[inline(always)]
    fn take_block(&self, index: usize, layout: Layout) -> usize {
        Self::locked(&self.classes[index], |class| {
            let block = class.free;
            if block == 0 {
                return self.take_fresh_block(class, layout);
            }
            // SAFETY: `dealloc` wrote the link, and nothing else uses a free block.
            class.free = unsafe { *(block as *const usize) };
            block
        })
    }

    #[inline(never)]
    fn take_fresh_block(&self, class: &mut SizeClass, layout: Layout) -> usize {
        let size = block_size(padded_size(layout.size(), layout.align()));
        if class.fresh.len() < size {
            let length = (2 * size).next_multiple_of(PAGE).max(REFILL);
            match self.take_pages(length, PAGE) {
                0 => return 0,
                start => class.fresh = start..start + length,
            }
        }
        class.fresh.start += size;
        class.fresh.start - size
    }

    #[cold]
    fn take_pages(&self, size: usize, align: usize) -> usize {
        let Ok(layout) = Layout::from_size_align(size, align.max(PAGE)) else { return 0 };
        Self::locked(&self.pages, |pages| {
            loop {
                if let Ok(block) = pages.allocate_first_fit(layout) {
                    return block.as_ptr() as usize;
                }
                if self.grow(pages, size).is_err() {
                    return 0;
                }
            }
        })
    }

    fn grow(&self, pages: &mut linked_list_allocator::Heap, at_least: usize) -> Result<(), Exhausted> {
        let start = self.range.start + pages.size();
        let room = self.range.end - start;
        if at_least > room {
            return Err(Exhausted);
        }
        let length = at_least.max(GROWTH).min(room);
        B::commit(start..start + length)?;
        // SAFETY: the pages are committed, belong to this heap alone, and follow those that it has.
        unsafe { if pages.size() == 0 { pages.init(start as *mut u8, length) } else { pages.extend(length) } }
        Ok(())
    }

    /// # Safety
    /// The pages came from `take_pages`, and nothing uses them any more.
    #[cold]
    unsafe fn free_pages(&self, start: *mut u8, size: usize) {
        // SAFETY: the caller's promise makes the pointer and the layout valid. The list keeps no record of its blocks,
        // so it takes back the tail of one too.
        Self::locked(&self.pages, |pages| unsafe {
            pages.deallocate(ptr::NonNull::new_unchecked(start), Layout::from_size_align_unchecked(size, PAGE));
        });
    }
}

/// Classes cut up page-aligned runs, so a block whose size is a power of two is aligned to that size.
#[inline(always)]
fn padded_size(size: usize, align: usize) -> usize {
    if align <= GRAIN { size } else { size.max(align).next_power_of_two() }
}

// SAFETY: a block is as large and as aligned as `Source::of` says, and is on no list while it is handed out.
unsafe impl<B: Backing> GlobalAlloc for KernelHeap<B> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = match Source::of(layout.size(), layout.align()) {
            Source::Class(index) => self.take_block(index, layout),
            Source::Pages { size } => self.take_pages(size, layout.align()),
        };
        block as *mut u8
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match Source::of(layout.size(), layout.align()) {
            Source::Class(index) => Self::locked(&self.classes[index], |class| {
                // SAFETY: the caller gives up the block, which is large and aligned enough for a link.
                unsafe { block.cast::<usize>().write(class.free) };
                class.free = block as usize;
            }),
            // SAFETY: the caller gives up the block, which has this size.
            Source::Pages { size } => unsafe { self.free_pages(block, size) },
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        match (Source::of(layout.size(), layout.align()), Source::of(new_size, layout.align())) {
            (old, new) if old == new => block,
            (Source::Pages { size: old }, Source::Pages { size: new }) if new < old => {
                // SAFETY: the caller gives up the block's tail, which is whole pages.
                unsafe { self.free_pages(block.add(new), old - new) };
                block
            }
            // SAFETY: the caller promises that the new layout is valid; the two blocks are distinct.
            _ => unsafe {
                let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, layout.size().min(new_size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    #[test]
    fn each_class_has_one_block_size() {
        for size in 1..=LARGEST_CLASS {
            let block = block_size(size);
            assert!(block >= size && block.is_multiple_of(GRAIN));
            assert_eq!(class_index(block), class_index(size));
            assert_eq!(class_index(block + 1), class_index(size) + 1);
        }
    }

    struct Mapped;

    // SAFETY: each test has a range of its own, which `commit` maps.
    unsafe impl Backing for Mapped {
        fn commit(range: Range<usize>) -> Result<(), Exhausted> {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
            // SAFETY: the call replaces no mapping.
            let start = unsafe { libc::mmap(range.start as _, range.len(), libc::PROT_WRITE, flags, -1, 0) };
            if start as usize == range.start { Ok(()) } else { Err(Exhausted) }
        }
        fn disable_preemption() {}
        fn enable_preemption() {}
    }

    #[test]
    fn blocks_are_aligned_and_keep_their_bytes() {
        let heap = KernelHeap::<Mapped>::new(0x1000_0000..0x1400_0000);
        let mut random = fastrand::Rng::with_seed(1);
        let mut live: Vec<(*mut u8, Layout, u8)> = Vec::new();
        for _ in 0..20_000 {
            let limit = 1 << random.u32(1..18);
            let size = random.usize(1..=limit);
            // SAFETY: each block is used with its own layout, and only while it is in `live`.
            unsafe {
                let (block, layout) = if live.len() < random.usize(1..500) {
                    let align = if random.bool() { 8 } else { 1 << random.u32(0..15) };
                    let layout = Layout::from_size_align(size, align).unwrap();
                    (heap.alloc(layout), layout)
                } else {
                    let (block, layout, fill) = live.swap_remove(random.usize(..live.len()));
                    let holds = |block, size| core::slice::from_raw_parts(block, size).iter().all(|b: &u8| *b == fill);
                    assert!(holds(block, layout.size()));
                    if random.bool() {
                        heap.dealloc(block, layout);
                        continue;
                    }
                    let moved = heap.realloc(block, layout, size);
                    assert!(holds(moved, layout.size().min(size)));
                    (moved, Layout::from_size_align(size, layout.align()).unwrap())
                };
                assert!(!block.is_null() && (block as usize).is_multiple_of(layout.align()));
                let fill = random.u8(..);
                block.write_bytes(fill, layout.size());
                live.push((block, layout, fill));
            }
        }
    }

    #[test]
    fn a_full_heap_says_so_and_reuses_what_is_freed() {
        let heap = KernelHeap::<Mapped>::new(0x2000_0000..0x2400_0000);
        let layout = Layout::from_size_align(40 << 20, 8).unwrap();
        // SAFETY: the block is used with its own layout.
        unsafe {
            let block = heap.alloc(layout);
            assert!(heap.alloc(layout).is_null());
            assert_eq!(heap.realloc(block, layout, layout.size() - 1), block);
            heap.dealloc(block, layout);
            assert_eq!(heap.alloc(layout), block);
        }
        assert_eq!(heap.committed(), layout.size());
    }
}
