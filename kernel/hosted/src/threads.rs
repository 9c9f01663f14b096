//! POSIX threads, each with a wide guard below its stack and a signal stack of its own, and futexes.

use crate::memory;
use hotplate_platform::{
    Exhausted, NativeThread, ThreadEntry,
    layout::{PAGE, STACK_GUARD},
};
use libc::c_void;
use std::{mem::MaybeUninit, ops::Range, ptr, sync::atomic::AtomicU32, time::Duration};

/// The C library keeps a thread's descriptor and local storage at the top of its stack.
const LIBRARY_RESERVE: usize = 16 << 10;
/// Reading debug information for a crash report takes a deep stack.
const SIGNAL_STACK: usize = 256 << 10;

struct Start {
    entry: ThreadEntry,
    argument: usize,
    signal_stack: SignalStack,
}

pub(crate) fn spawn(stack_size: usize, entry: ThreadEntry, argument: usize) -> Result<(), Exhausted> {
    let stack_size = stack_size.saturating_add(LIBRARY_RESERVE).checked_next_multiple_of(PAGE).ok_or(Exhausted)?;
    let start = Box::into_raw(Box::new(Start { entry, argument, signal_stack: SignalStack::new()? }));
    let (mut thread, mut attributes) = (0, MaybeUninit::uninit());
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are initialized before use. `start` passes to the thread if there is one.
    unsafe {
        libc::pthread_attr_init(attributes);
        let started = libc::pthread_attr_setstacksize(attributes, stack_size) == 0
            && libc::pthread_attr_setguardsize(attributes, STACK_GUARD) == 0
            && libc::pthread_attr_setdetachstate(attributes, libc::PTHREAD_CREATE_DETACHED) == 0
            && libc::pthread_create(&mut thread, attributes, run, start.cast()) == 0;
        libc::pthread_attr_destroy(attributes);
        if !started {
            drop(Box::from_raw(start));
            return Err(Exhausted);
        }
    }
    Ok(())
}

extern "C" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `spawn` leaked this box for this thread.
    let Start { entry, argument, signal_stack } = *unsafe { Box::from_raw(start.cast()) };
    signal_stack.use_during(|| entry(argument, current_stack()));
    ptr::null_mut()
}

fn current_stack() -> Range<usize> {
    let (mut attributes, mut lowest, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the first call initializes the attributes.
    unsafe {
        assert_eq!(libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()), 0, "no stack is known");
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    lowest as usize..lowest as usize + size
}

/// Where a thread's signals are handled, so that it survives the overflow of its own stack.
struct SignalStack(Range<usize>);

impl SignalStack {
    fn new() -> Result<Self, Exhausted> {
        memory::map_anywhere(SIGNAL_STACK).map(Self).map_err(|_| Exhausted)
    }

    fn use_during(&self, body: impl FnOnce()) {
        let set = |ss_flags| {
            let stack = libc::stack_t { ss_sp: self.0.start as _, ss_size: self.0.len(), ss_flags };
            // SAFETY: the memory is mapped for this purpose, and is withdrawn below before it can be unmapped.
            unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
        };
        set(0);
        body();
        set(libc::SS_DISABLE);
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        // SAFETY: no thread is inside `use_during`.
        unsafe { memory::unmap(self.0.clone()) }
    }
}

pub(crate) fn cpu_time(thread: Option<NativeThread>) -> Duration {
    // Linux makes a clock's ID from the thread's, and these bits: one thread, as the scheduler counts it.
    let clock = thread.map_or(libc::CLOCK_PROCESS_CPUTIME_ID, |thread| !(thread.get() as i32) << 3 | 0b110);
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes the time.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

pub(crate) fn wait(word: &AtomicU32, expected: u32, timeout: Option<Duration>) {
    let timeout = timeout.map(|timeout| libc::timespec {
        tv_sec: timeout.as_secs().try_into().unwrap_or(i64::MAX),
        tv_nsec: timeout.subsec_nanos().into(),
    });
    futex(word, libc::FUTEX_WAIT, expected, timeout.as_ref());
}

pub(crate) fn wake(word: &AtomicU32, count: u32) {
    futex(word, libc::FUTEX_WAKE, count.min(i32::MAX as u32), None);
}

fn futex(word: &AtomicU32, operation: i32, value: u32, timeout: Option<&libc::timespec>) {
    let timeout = timeout.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: both pointers are valid for the call, which only reads through them.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, timeout) };
}
