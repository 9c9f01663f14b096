//! Rust's global allocator: two [`KernelHeap`]s, so that a boot image can replace one of them whole.
//!
//! What the platform allocates before the VM starts lies in the first. Everything later lies in the second, the
//! platform's own later blocks too; in a restored image those are just bytes that nothing uses.

use crate::{
    heap::{Backing, KernelHeap},
    layout::{BOOT_ARENA, VM_ARENA},
};
use core::{
    alloc::{GlobalAlloc, Layout},
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

/// The VM's arena, as the VM saves and restores it.
pub trait VmArena: Sync {
    /// Makes new blocks come from it.
    fn open(&self);

    /// In bytes.
    fn committed(&self) -> usize;

    /// Stops all change of its bookkeeping: new blocks come from the other arena, and none of its own is freed.
    /// Returns that bookkeeping, which has no meaning in another build, and the addresses in use.
    fn seal(&self) -> (&[u8], Range<usize>);

    /// Makes whole pages of the boot image the contents of an arena that was never opened.
    ///
    /// # Safety
    /// Both are what [`Self::seal`] gave in this same build, and nothing else uses the pages.
    unsafe fn restore(&self, bookkeeping: &[u8], pages: Range<usize>);
}

pub struct Arenas<B> {
    boot: KernelHeap<B>,
    vm: core::cell::UnsafeCell<KernelHeap<B>>,
    is_open: AtomicBool,
}

// SAFETY: the cell is written only by `restore`, before any other use.
unsafe impl<B> Sync for Arenas<B> {}

impl<B: Backing> Arenas<B> {
    #[expect(clippy::new_without_default, reason = "a global allocator needs a constant")]
    pub const fn new() -> Self {
        let vm = core::cell::UnsafeCell::new(KernelHeap::new(VM_ARENA));
        Self { boot: KernelHeap::new(BOOT_ARENA), vm, is_open: AtomicBool::new(false) }
    }

    #[inline(always)]
    fn vm(&self) -> &KernelHeap<B> {
        // SAFETY: see `Sync`.
        unsafe { &*self.vm.get() }
    }

    #[inline(always)]
    fn current(&self) -> &KernelHeap<B> {
        if self.is_open.load(Relaxed) { self.vm() } else { &self.boot }
    }

    /// None if the block's arena is sealed.
    #[inline(always)]
    fn owner(&self, block: *mut u8) -> Option<&KernelHeap<B>> {
        if (block as usize) < VM_ARENA.start { Some(&self.boot) } else { self.is_open.load(Relaxed).then(|| self.vm()) }
    }
}

impl<B: Backing> VmArena for Arenas<B> {
    fn open(&self) {
        self.is_open.store(true, Relaxed);
    }

    fn committed(&self) -> usize {
        self.vm().committed()
    }

    fn seal(&self) -> (&[u8], Range<usize>) {
        self.is_open.store(false, Relaxed);
        let used = VM_ARENA.start..VM_ARENA.start + self.vm().committed();
        // SAFETY: nothing changes the heap any more.
        (unsafe { core::slice::from_raw_parts(self.vm.get().cast(), size_of::<KernelHeap<B>>()) }, used)
    }

    unsafe fn restore(&self, bookkeeping: &[u8], pages: Range<usize>) {
        assert!(pages.len() <= VM_ARENA.len() && self.vm().committed() == 0);
        // SAFETY: the arena is unused, and a heap holds addresses only of its own range.
        unsafe {
            crate::platform().move_from_boot_image(pages, VM_ARENA.start);
            core::slice::from_raw_parts_mut(self.vm.get().cast(), size_of::<KernelHeap<B>>())
                .copy_from_slice(bookkeeping);
        }
    }
}

// SAFETY: each block goes back to the heap that it came from, or is leaked.
unsafe impl<B: Backing> GlobalAlloc for Arenas<B> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.current().alloc(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if let Some(heap) = self.owner(block) {
            // SAFETY: the caller's promise.
            unsafe { heap.dealloc(block, layout) }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promise; a sealed block is copied and left as it is.
        unsafe {
            if let Some(heap) = self.owner(block) {
                return heap.realloc(block, layout, new_size);
            }
            let moved = self.boot.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
            }
            moved
        }
    }
}
