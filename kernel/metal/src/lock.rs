//! The spinlock that threads share with interrupt handlers.
//!
//! Its holder has interrupts off. Its waiters still answer TLB shootdowns, so the holder may start one.

use crate::memory::tlb;
use core::{
    mem::ManuallyDrop,
    ops::{Deref, DerefMut},
};
use spin::{
    RelaxStrategy,
    mutex::{SpinMutex, SpinMutexGuard},
};
use x86_64::instructions::interrupts;

/// Spins without `pause`, which under TCG takes QEMU's global lock.
struct AnswerShootdowns;

impl RelaxStrategy for AnswerShootdowns {
    fn relax() {
        tlb::catch_up();
    }
}

pub struct IrqLock<T>(SpinMutex<T, AnswerShootdowns>);

impl<T> IrqLock<T> {
    pub const fn new(value: T) -> Self {
        Self(SpinMutex::new(value))
    }

    pub fn lock(&self) -> IrqGuard<'_, T> {
        let interrupts_were_on = interrupts::are_enabled();
        interrupts::disable();
        IrqGuard { guard: ManuallyDrop::new(self.0.lock()), interrupts_were_on }
    }

    /// # Safety
    /// This CPU holds the lock, through a guard on another stack that will not release this hold.
    pub unsafe fn force_unlock(&self) {
        // SAFETY: by the caller's promise.
        unsafe { self.0.force_unlock() }
    }
}

pub struct IrqGuard<'a, T> {
    guard: ManuallyDrop<SpinMutexGuard<'a, T, AnswerShootdowns>>,
    interrupts_were_on: bool,
}

impl<T> Deref for IrqGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for IrqGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

impl<T> Drop for IrqGuard<'_, T> {
    fn drop(&mut self) {
        // SAFETY: the inner guard is dropped only here.
        unsafe { ManuallyDrop::drop(&mut self.guard) };
        if self.interrupts_were_on {
            interrupts::enable();
        }
    }
}
