//! What the VM needs from the machine under it: memory, faults, threads, time and files.
//!
//! The kernel and its Linux twin each implement [`Platform`]; nothing above this crate knows which one runs.
#![no_std]

extern crate alloc;

pub mod arenas;
pub mod heap;
pub mod layout;
pub mod rendezvous;
pub mod sync;

use alloc::{string::String, vec::Vec};
use core::{ops::Range, sync::atomic::AtomicU32, time::Duration};
use hotplate_protocol::{Errno, Fd, Host};

static PLATFORM: spin::Once<&'static dyn Platform> = spin::Once::new();

/// Names the platform. Called once, before the VM starts.
pub fn install(platform: &'static dyn Platform) {
    PLATFORM.call_once(|| platform);
}

#[inline]
pub fn platform() -> &'static dyn Platform {
    *PLATFORM.get().expect("no platform is installed")
}

/// The machine has no memory or no thread left to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exhausted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// A page fault at this address that the platform could not satisfy itself.
    Access(usize),
    /// A division by zero, or one that overflowed.
    Divide,
    /// [`Platform::interrupt`] has reached the thread.
    Interrupt,
    /// An instruction has run with the trap flag set.
    Step,
}

/// The interrupted state. The platform resumes at `pc`, with every register as it was.
#[derive(Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub pc: usize,
    pub sp: usize,
    /// Generated code keeps its thread here.
    pub r15: usize,
    /// The CPU's, for a page fault.
    pub error_code: u64,
    /// The trap flag, which the handler may change.
    pub is_stepping: bool,
}

impl Fault {
    const TRAP_FLAG: u64 = 1 << 8;

    pub fn new(kind: FaultKind, [pc, sp, r15]: [usize; 3], error_code: u64, flags: u64) -> Self {
        Self { kind, pc, sp, r15, error_code, is_stepping: flags & Self::TRAP_FLAG != 0 }
    }

    /// The flags to resume with, given those that were interrupted.
    pub fn flags(&self, interrupted: u64) -> u64 {
        if self.is_stepping { interrupted | Self::TRAP_FLAG } else { interrupted & !Self::TRAP_FLAG }
    }
}

/// A platform's name for a thread that has not ended.
#[derive(Clone, Copy, Debug)]
pub struct NativeThread(usize);

impl NativeThread {
    /// # Safety
    /// Only the installed platform makes these, so it can trust them.
    pub unsafe fn new(name: usize) -> Self {
        Self(name)
    }

    pub fn get(self) -> usize {
        self.0
    }
}

/// The VM's side of a fault. Both functions run on an interrupt or signal stack, so they neither lock nor allocate.
#[derive(Clone, Copy)]
pub struct FaultHandler {
    /// Returns whether the fault was expected, and `pc` now says where to go on. Any other fault is fatal.
    pub redirect: fn(&mut Fault) -> bool,
    /// Names generated code in a crash report.
    pub describe: fn(pc: usize, out: &mut dyn core::fmt::Write),
}

/// A running thread, as the profiler's timer has found it.
pub struct Interrupted {
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
    /// What the thread last gave to [`Platform::set_sample_context`], or zero.
    pub context: usize,
    /// Whether an address in the thread's stack can be read without a fault.
    pub is_mapped: fn(usize) -> bool,
}

#[derive(Clone, Copy)]
pub struct Sampler {
    /// Of CPU time.
    pub period: Duration,
    /// Runs in an interrupt or a signal handler, so it neither locks nor allocates.
    pub take: fn(&Interrupted),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileMapping {
    ReadOnly,
    /// Writable, and stores stay in memory.
    Private,
    /// Writable, and stores reach the file by `sync_file`, `unmap_file` or exit.
    Shared,
}

/// What CPUID and the platform both allow generated code to use, beyond SSE2.
#[derive(Clone, Copy, Debug, Default)]
pub struct CpuFeatures {
    pub sse4_2: bool,
    pub popcnt: bool,
    pub lzcnt: bool,
    pub bmi: bool,
    pub avx2: bool,
    pub fma: bool,
    /// By QEMU's TCG, where an indirect jump costs as much as six branches, and vectors gain nothing.
    pub is_emulated: bool,
}

/// Elementary functions that are nearly always rounded correctly, from bits to bits.
pub struct FloatFunctions {
    pub sin: fn(u64) -> u64,
    pub cos: fn(u64) -> u64,
    pub tan: fn(u64) -> u64,
    pub exp: fn(u64) -> u64,
    pub log: fn(u64) -> u64,
    pub pow: fn(u64, u64) -> u64,
}

/// A run of pages that allow the same.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub range: Range<usize>,
    pub readable: bool,
    pub writable: bool,
    pub executable: bool,
    /// What the platform keeps there. It need not name the regions of [`layout`].
    pub name: String,
}

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub struct PhysicalMemory {
    pub total: usize,
    pub free: usize,
}

/// A new thread's body. `stack` is its usable stack, with [`layout::STACK_GUARD`] unmapped bytes below it.
pub type ThreadEntry = fn(argument: usize, stack: Range<usize>);

pub trait Platform: Host {
    /// Makes whole pages of [`layout::CARD_TABLE`], [`layout::COLLECTOR_TABLES`] or [`layout::JAVA_HEAP`] readable
    /// and writable. New pages read as zero; pages that were committed stay as they are.
    fn commit(&self, range: Range<usize>) -> Result<(), Exhausted>;

    /// Gives committed pages back.
    ///
    /// # Safety
    /// Nothing may use them until they are committed again.
    unsafe fn uncommit(&self, range: Range<usize>);

    /// Where the machine has a private copy of the boot image's file, from a page boundary. Empty if it has none.
    fn boot_image(&self) -> Range<usize>;

    /// Maps whole pages of it from `start` on, writable, without copying them.
    ///
    /// # Safety
    /// Nothing is mapped there yet, and nothing uses the pages at their old address afterwards.
    unsafe fn move_from_boot_image(&self, pages: Range<usize>, start: usize);

    /// The part of the global allocator that holds the VM's state.
    fn vm_arena(&self) -> &dyn arenas::VmArena;

    /// Makes whole pages of [`layout::CODE`] readable and executable. They are never writable there.
    fn commit_code(&self, range: Range<usize>) -> Result<(), Exhausted>;

    /// Opens the write window: `write` gets a writable, non-executable alias of these committed bytes of code.
    /// It runs with preemption off and must not block. Afterwards any CPU may run the bytes.
    ///
    /// # Safety
    /// No CPU may be running the bytes that `write` changes, and no other window may overlap them.
    unsafe fn write_code(&self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8]));

    /// Tells a profiler outside the VM, if there is one, what this code is from now on.
    fn name_code(&self, _range: Range<usize>, _name: &str) {}

    /// Whether any other address leads to committed code and allows a store, as only an open window may.
    fn has_writable_alias_of_code(&self) -> bool;

    /// Takes away or gives back read access to [`layout::POLLING_PAGE`], on every CPU before it returns.
    fn arm_polling_page(&self, armed: bool);

    /// Takes away or gives back read access to [`layout::CPU_POLLING_PAGE`] on whichever CPU runs this thread, now or
    /// later. Arming may take effect after it returns. A process cannot do it, and panics.
    fn arm_cpu_page(&self, thread: NativeThread, armed: bool);

    /// Makes another thread call the fault handler with [`FaultKind::Interrupt`], as soon as it runs. If the thread
    /// is inside the platform, that may come much later.
    fn interrupt(&self, thread: NativeThread);

    /// Maps part of a file, read on demand, at an address above 4 GB. The mapping outlives `fd`.
    fn map_file(&self, fd: Fd, offset: u64, length: usize, mode: FileMapping) -> Result<usize, Errno>;
    fn sync_file(&self, range: Range<usize>) -> Result<(), Errno>;

    /// # Safety
    /// `range` is one whole mapping that nothing uses any more.
    unsafe fn unmap_file(&self, range: Range<usize>);

    fn set_fault_handler(&self, handler: FaultHandler);

    /// From now on, samples at least the threads that have a context. Called once.
    fn start_sampling(&self, sampler: Sampler);
    /// Sets this thread's [`Interrupted::context`]. It must be zero again before the thread ends.
    fn set_sample_context(&self, context: usize);

    fn spawn(&self, stack_size: usize, entry: ThreadEntry, argument: usize) -> Result<(), Exhausted>;

    /// Sleeps while `word` holds `expected`, until woken or timed out. May return early.
    fn wait(&self, word: &AtomicU32, expected: u32, timeout: Option<Duration>);
    /// Wakes up to `count` threads that wait on `word`.
    fn wake(&self, word: &AtomicU32, count: u32);
    /// Wakes one, and lets it run before the threads that wait for a CPU, where the platform has a say in that.
    fn wake_urgently(&self, word: &AtomicU32);
    /// Sleeps, and then runs before the threads that wait for a CPU, likewise.
    fn sleep_urgently(&self, time: Duration);
    fn yield_now(&self);

    fn current_thread(&self) -> NativeThread;
    /// Makes a thread that waits for a CPU the next to get one. Returns false if it is known to have none now.
    fn hurry(&self, thread: NativeThread) -> bool;

    /// Keeps this thread on its CPU until the matching `enable_preemption`. Pairs nest; interrupts stay on.
    fn disable_preemption(&self);
    fn enable_preemption(&self);

    fn physical_memory(&self) -> PhysicalMemory;
    fn cpu_count(&self) -> usize;
    /// Where the caller runs, which may change at any time. It takes no lock, so a fault handler may ask.
    fn current_cpu(&self) -> u32;
    fn cpu_features(&self) -> CpuFeatures;
    /// Where the platform has them. They are faster than the VM's own, which use only integers.
    fn float_functions(&self) -> Option<&'static FloatFunctions> {
        None
    }

    /// Time since an arbitrary start; it never goes back.
    fn monotonic_time(&self) -> Duration;
    /// How long a thread has had a CPU, or else all threads have. A thread's count need not start at zero.
    fn cpu_time(&self, thread: Option<NativeThread>) -> Duration;
    /// Time since 1970.
    fn wall_time(&self) -> Duration;

    /// Waits for the console's input, and returns how many bytes came: zero at its end. One thread reads.
    fn read_terminal(&self, buffer: &mut [u8]) -> usize;
    /// Whatever is written to a standard stream afterwards comes out after this text.
    fn write_terminal(&self, text: &str);

    /// The address space as it is now, ascending.
    fn mappings(&self) -> Vec<Mapping>;

    /// Ends the machine once all output has drained.
    fn exit(&self, status: i32) -> !;
}
