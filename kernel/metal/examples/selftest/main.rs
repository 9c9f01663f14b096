//! The kernel with self-tests in place of the VM. `boot/machine/tests/kernel` boots it and judges how it ends.
//!
//! The main class names the test. One that returns exits with [`PASSED`]; a failed assertion is a crash report.
#![no_std]
#![no_main]

extern crate alloc;

mod bytes;
mod faults;
mod files;
mod host;
mod memory;
mod threads;

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::sync::atomic::{AtomicU32, Ordering::SeqCst};
use hotplate_platform::platform;
use hotplate_protocol::{Program, VmConfig};

/// Neither 0 nor 125, which a machine that has tested nothing might give.
const PASSED: i32 = 42;

bootloader_api::entry_point!(main);

fn main(boot_info: &'static mut bootloader_api::BootInfo) -> ! {
    hotplate_metal::boot(boot_info, run)
}

macro_rules! by_name {
    ($($test:path),* $(,)?) => { [$((stringify!($test), $test as fn())),*] };
}

fn run(config: VmConfig) -> ! {
    let tests = by_name![
        bytes::agree_with_loops,
        faults::armed_poll,
        faults::jump_into_data,
        faults::panic,
        faults::redirected,
        faults::stack_overflow,
        faults::store_to_code,
        faults::store_to_kernel_text,
        faults::triple_fault,
        faults::write_code_and_idle,
        files::larger_than_memory,
        files::read,
        files::write,
        host::big_calls,
        host::concurrent_calls,
        host::wall_time,
        memory::accounted,
        memory::demand_zero,
        memory::large_working_set,
        memory::small_working_set,
        threads::all_cpus_run,
        threads::idle,
        threads::many,
        threads::no_preemption,
        threads::time_outs,
        threads::too_many,
        threads::vector_state,
        threads::wait_and_wake,
    ];
    let Program::Class(wanted) = config.program else { panic!("a jar names no test") };
    let (_, test) = tests.into_iter().find(|(name, _)| *name == wanted).expect("no such test");
    test();
    platform().exit(PASSED)
}

fn wait_until(word: &AtomicU32, wanted: u32) {
    while let seen = word.load(SeqCst)
        && seen != wanted
    {
        platform().wait(word, seen, None);
    }
}

fn set_and_wake(word: &AtomicU32, value: u32) {
    word.store(value, SeqCst);
    platform().wake(word, u32::MAX);
}

struct Joiner(Arc<AtomicU32>);

impl Joiner {
    fn join(self) {
        wait_until(&self.0, 1);
    }
}

fn spawn(body: impl FnOnce() + Send + 'static) -> Joiner {
    type Job = Box<dyn FnOnce()>;
    let done = Arc::new(AtomicU32::new(0));
    let joiner = Joiner(Arc::clone(&done));
    let job: Job = Box::new(move || {
        body();
        set_and_wake(&done, 1);
    });
    // SAFETY: the argument is the box below, and the thread is its only owner.
    let entry = |job, _| unsafe { Box::from_raw(job as *mut Job)() };
    platform().spawn(1 << 20, entry, Box::into_raw(Box::new(job)) as usize).unwrap();
    joiner
}

fn in_parallel(count: usize, body: impl Fn(usize) + Copy + Send + 'static) {
    let joiners: Vec<_> = (0..count).map(|index| spawn(move || body(index))).collect();
    joiners.into_iter().for_each(Joiner::join);
}
