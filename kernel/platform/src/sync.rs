//! Locks. A [`SpinLock`]'s holder never blocks or polls; a [`Mutex`] sleeps in the platform.

use crate::platform;
use core::{
    cell::UnsafeCell,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    sync::atomic::{AtomicU32, Ordering::*},
};

/// Proof that this thread stays on its CPU.
pub struct NoPreemption(PhantomData<*const ()>);

impl NoPreemption {
    pub fn enter() -> Self {
        platform().disable_preemption();
        Self(PhantomData)
    }
}

impl Drop for NoPreemption {
    fn drop(&mut self) {
        platform().enable_preemption();
    }
}

#[derive(Default)]
pub struct SpinLock<T>(spin::Mutex<T>);

impl<T> SpinLock<T> {
    pub const fn new(value: T) -> Self {
        Self(spin::Mutex::new(value))
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        let _pinned = NoPreemption::enter();
        action(&mut self.0.lock())
    }
}

const FREE: u32 = 0;
const HELD: u32 = 1;
const CONTENDED: u32 = 2;

/// A sleeping lock that knows nothing of safepoints, so its holder must not stop at one.
#[derive(Default)]
pub struct Mutex<T> {
    state: AtomicU32,
    value: UnsafeCell<T>,
}

// SAFETY: `state` gives one thread at a time access to the value.
unsafe impl<T: Send> Sync for Mutex<T> {}

impl<T> Mutex<T> {
    pub const fn new(value: T) -> Self {
        Self { state: AtomicU32::new(FREE), value: UnsafeCell::new(value) }
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        if self.state.compare_exchange(FREE, HELD, Acquire, Relaxed).is_err() {
            while self.state.swap(CONTENDED, Acquire) != FREE {
                platform().wait(&self.state, CONTENDED, None);
            }
        }
        MutexGuard(self)
    }
}

pub struct MutexGuard<'a, T>(&'a Mutex<T>);

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the guard holds the lock.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard holds the lock.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        if self.0.state.swap(FREE, Release) == CONTENDED {
            platform().wake(&self.0.state, 1);
        }
    }
}
