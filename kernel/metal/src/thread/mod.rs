//! Threads and their stacks.
//!
//! A thread is never destroyed. When its job is done it shrinks its stack and sleeps until [`spawn`] has another job
//! for a stack of that size, so nothing ever has to free the stack that it stands on.

pub mod scheduler;
pub mod stopping;

use crate::{clock::Instant, memory};
use alloc::{collections::BTreeMap, vec::Vec};
use core::{
    arch::naked_asm,
    ops::Range,
    sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::*},
};
use hotplate_platform::{Exhausted, ThreadEntry, layout::PAGE, sync::SpinLock};
use intrusive_collections::{LinkedListAtomicLink, RBTreeAtomicLink};

/// The top of a stack that is always there.
const RESIDENT_STACK: usize = 16 << 10;
/// A whole page, so that the stack proper is whole pages too.
const WORKER_ROOM: usize = PAGE;
/// The top of a stack that stays from one job to the next, if it was used.
const KEPT_STACK: usize = 64 << 10;

/// What the scheduler knows of a thread, and changes only under its lock.
pub struct Thread {
    /// Where [`switch`] left the thread's registers.
    stack_pointer: AtomicUsize,
    /// In the ready queue, or among the waiters for `word` if that is not zero.
    queue_link: LinkedListAtomicLink,
    word: AtomicUsize,
    /// Among the time-outs, if the thread waits with a deadline.
    timeout_link: RBTreeAtomicLink,
    deadline: AtomicU64,
    /// See [`stopping`].
    has_cpu: AtomicBool,
    sleeps_urgently: AtomicBool,
    is_page_armed: AtomicBool,
    is_interrupted: AtomicBool,
    sample_context: AtomicUsize,
    /// In nanoseconds, up to when it last left a CPU.
    cpu_time: AtomicU64,
}

impl Thread {
    const fn new() -> Self {
        Self {
            stack_pointer: AtomicUsize::new(0),
            queue_link: LinkedListAtomicLink::new(),
            word: AtomicUsize::new(0),
            timeout_link: RBTreeAtomicLink::new(),
            deadline: AtomicU64::new(0),
            has_cpu: AtomicBool::new(false),
            sleeps_urgently: AtomicBool::new(false),
            is_page_armed: AtomicBool::new(false),
            is_interrupted: AtomicBool::new(false),
            sample_context: AtomicUsize::new(0),
            cpu_time: AtomicU64::new(0),
        }
    }
}

struct Worker {
    thread: Thread,
    stack: Range<usize>,
    job: SpinLock<Option<(ThreadEntry, usize)>>,
    jobs_given: AtomicU32,
}

/// The workers without a job, by stack size.
static RESTING: SpinLock<BTreeMap<usize, Vec<&'static Worker>>> = SpinLock::new(BTreeMap::new());

pub fn spawn(stack_size: usize, entry: ThreadEntry, argument: usize) -> Result<(), Exhausted> {
    let stack_size = stack_size.clamp(KEPT_STACK, memory::STACKS.len()).next_multiple_of(PAGE);
    if let Some(worker) = RESTING.with(|resting| resting.get_mut(&stack_size)?.pop()) {
        worker.job.with(|job| *job = Some((entry, argument)));
        worker.jobs_given.fetch_add(1, Release);
        scheduler::wake(&worker.jobs_given, 1);
        return Ok(());
    }

    let stack = memory::lock().new_stack(stack_size + WORKER_ROOM, RESIDENT_STACK)?;
    // The worker lives at the top of its own stack, so a full kernel heap cannot turn `Exhausted` into a panic.
    let top = stack.end - WORKER_ROOM;
    let (worker, first_frame) = (top as *mut Worker, (top - size_of::<Switched>()) as *mut Switched);
    let job = SpinLock::new(Some((entry, argument)));
    // SAFETY: the top of the new stack is mapped, and is never given back.
    let worker = unsafe {
        worker.write(Worker { thread: Thread::new(), stack: stack.start..top, job, jobs_given: AtomicU32::new(0) });
        first_frame.write(Switched { r12_to_r15_and_rbp: [0; 5], rbx: &*worker, return_address: begin });
        &*worker
    };
    worker.thread.stack_pointer.store(first_frame as usize, Relaxed);
    scheduler::start(&worker.thread);
    Ok(())
}

extern "C" fn work(worker: &'static Worker) -> ! {
    // SAFETY: the thread comes straight from its first `switch`.
    unsafe { scheduler::finish_first_switch() };
    loop {
        let jobs_given = worker.jobs_given.load(Acquire);
        let Some((entry, argument)) = worker.job.with(Option::take) else {
            scheduler::wait(&worker.jobs_given, jobs_given, Instant::NEVER);
            continue;
        };
        entry(argument, worker.stack.clone());
        memory::lock().shrink_stack(worker.stack.start..worker.stack.end - KEPT_STACK);
        RESTING.with(|resting| resting.entry(worker.stack.len()).or_default().push(worker));
    }
}

/// What [`switch`] leaves on a stack, as a new thread needs it.
#[repr(C)]
struct Switched {
    r12_to_r15_and_rbp: [usize; 5],
    rbx: &'static Worker,
    return_address: unsafe extern "C" fn(),
}

#[unsafe(naked)]
unsafe extern "C" fn begin() {
    naked_asm!("mov rdi, rbx", "call {}", sym work)
}

/// Saves this thread's stack pointer at `save`, and goes on as the thread whose stack pointer is `resume`.
#[unsafe(naked)]
unsafe extern "C" fn switch(save: *mut usize, resume: usize) {
    naked_asm!(
        "push rbx; push rbp; push r15; push r14; push r13; push r12",
        "mov [rdi], rsp",
        "mov rsp, rsi",
        "pop r12; pop r13; pop r14; pop r15; pop rbp; pop rbx",
        "ret",
    )
}
