//! The one way to the machine, and the spinlock that is built on it.

use crate::{CodeAddr, Full};
use bytemuck::Pod;
use core::ops::{Deref, DerefMut, Range};

/// Memory that can be read and run, and written only through a window. Copies name the same memory.
///
/// # Safety
/// Committed bytes stay readable through [`pointer`](Self::pointer) for the rest of the program, side by side and
/// aligned to 8 as their addresses are. They change only through [`write`](Self::write).
pub unsafe trait CodeMemory: Copy {
    /// Keeps a thread on its CPU while it lives, so that a spinlock's holder is never descheduled.
    type NoPreemption;

    /// Taken before each spinlock.
    fn no_preemption(self) -> Self::NoPreemption;

    /// Makes whole pages readable and executable. Called under a spinlock.
    fn commit(self, range: Range<usize>) -> Result<(), Full>;

    /// Opens a window: calls `write` once, with a writable alias of these committed bytes. Called under a spinlock.
    ///
    /// # Safety
    /// Nothing may run or read the bytes meanwhile, and no other window may overlap them.
    unsafe fn write(self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8]));

    /// Where this program reads the byte that runs at `address`.
    #[inline]
    fn pointer(self, address: CodeAddr) -> *const u8 {
        core::ptr::with_exposed_provenance(address.as_usize())
    }
}

/// Typed access on top of [`CodeMemory`].
pub(crate) trait Access: CodeMemory {
    /// # Safety
    /// The bytes are committed, and no window is open on them.
    unsafe fn load<T: Pod>(self, address: CodeAddr) -> T {
        // SAFETY: the caller's promise; any bytes make a `Pod`.
        unsafe { self.pointer(address).cast::<T>().read_unaligned() }
    }

    /// # Safety
    /// As for [`CodeMemory::write`].
    unsafe fn store<T: Pod>(self, address: CodeAddr, value: T) {
        let bytes = bytemuck::bytes_of(&value);
        // SAFETY: the caller's promise.
        unsafe { self.window(address, bytes.len() as u32, |out| out.copy_from_slice(bytes)) }
    }

    /// # Safety
    /// As for [`CodeMemory::write`].
    unsafe fn window(self, address: CodeAddr, size: u32, mut write: impl FnMut(&mut [u8])) {
        // SAFETY: the caller's promise.
        unsafe { self.write(address.as_usize()..(address + size).as_usize(), &mut write) }
    }
}

impl<M: CodeMemory> Access for M {}

/// A held spinlock. The fields drop in order, so preemption comes back only once the lock is free.
pub(crate) struct Locked<'a, T, M: CodeMemory> {
    guard: spin::MutexGuard<'a, T>,
    _no_preemption: M::NoPreemption,
}

impl<'a, T, M: CodeMemory> Locked<'a, T, M> {
    pub fn new(lock: &'a spin::Mutex<T>, memory: M) -> Self {
        let _no_preemption = memory.no_preemption();
        Self { guard: lock.lock(), _no_preemption }
    }
}

impl<T, M: CodeMemory> Deref for Locked<'_, T, M> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T, M: CodeMemory> DerefMut for Locked<'_, T, M> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}
