//! The scheduler.

use crate::{Joiner, in_parallel, set_and_wake, spawn, wait_until};
use alloc::vec::Vec;
use core::{
    arch::asm,
    hint::black_box,
    sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst},
    time::Duration,
};
use hotplate_platform::{
    platform,
    sync::{Mutex, NoPreemption},
};

/// Ends only if as many threads as CPUs can be pinned at once.
pub fn all_cpus_run() {
    static ARRIVED: AtomicUsize = AtomicUsize::new(0);
    in_parallel(platform().cpu_count(), |_| {
        let _pinned = NoPreemption::enter();
        ARRIVED.fetch_add(1, SeqCst);
        while ARRIVED.load(SeqCst) < platform().cpu_count() {
            core::hint::spin_loop()
        }
    });
    crate::host::print(&alloc::format!("{}", ARRIVED.load(SeqCst)));
}

/// More threads than CPUs spin until each has filled its registers, which only preemption lets them do.
pub fn vector_state() {
    static LOADED: AtomicUsize = AtomicUsize::new(0);
    assert!(platform().cpu_features().avx2);
    let threads = 2 * platform().cpu_count() + 1;
    in_parallel(threads, move |thread| {
        let before: [usize; 9] = core::array::from_fn(|word| thread * 100 + word);
        let mut after = [0_usize; 9];
        // SAFETY: both arrays are long enough, and soft-float Rust has nothing in these registers.
        unsafe {
            asm!(
                "vmovdqu ymm0, [{before}]", "vmovdqu ymm15, [{before} + 32]", "fild qword ptr [{before} + 64]",
                "lock inc qword ptr [{loaded}]",
                "2:", "cmp [{loaded}], {threads}", "jb 2b",
                "vmovdqu [{after}], ymm0", "vmovdqu [{after} + 32], ymm15", "fistp qword ptr [{after} + 64]",
                before = in(reg) &before, after = in(reg) &mut after, loaded = in(reg) &LOADED, threads = in(reg) threads,
            );
        }
        assert_eq!(before, after);
    });
}

/// On one CPU, a switch waits for the guard to go, and no longer.
pub fn no_preemption() {
    static RAN: AtomicU32 = AtomicU32::new(0);
    let pinned = NoPreemption::enter();
    spawn(|| RAN.store(1, SeqCst));
    let end = platform().monotonic_time() + Duration::from_millis(30);
    while platform().monotonic_time() < end {}
    assert_eq!(RAN.load(SeqCst), 0);
    drop(pinned);
    while RAN.load(SeqCst) == 0 {
        core::hint::spin_loop()
    }
}

pub fn wait_and_wake() {
    static TURN: AtomicU32 = AtomicU32::new(0);
    in_parallel(3, |thread| {
        for turn in (thread as u32..900).step_by(3) {
            wait_until(&TURN, turn);
            set_and_wake(&TURN, turn + 1);
        }
    });

    static COUNTER: Mutex<u32> = Mutex::new(0);
    in_parallel(8, |_| {
        for _ in 0..200 {
            let mut counter = COUNTER.lock();
            let before = *counter;
            platform().yield_now();
            *counter = before + 1;
        }
    });
    assert_eq!(*COUNTER.lock(), 1600);
}

pub fn time_outs() {
    // A wake ends a wait that has a time-out, however long.
    static WORD: AtomicU32 = AtomicU32::new(0);
    let sleepers =
        [Duration::from_secs(3600), Duration::MAX].map(|long| spawn(move || platform().wait(&WORD, 0, Some(long))));
    // Time-outs also come while every CPU is busy.
    let spin = || {
        while WORD.load(SeqCst) == 0 {
            core::hint::spin_loop()
        }
    };
    let spinners: Vec<_> = (0..platform().cpu_count()).map(|_| spawn(spin)).collect();
    let sleep_in_parallel = || {
        in_parallel(10, |thread| {
            let (delay, start) = (Duration::from_millis(thread as u64 * 7 % 20), platform().monotonic_time());
            platform().wait(&AtomicU32::new(0), 0, Some(delay));
            assert!(platform().monotonic_time() - start >= delay);
        });
    };
    sleep_in_parallel();
    set_and_wake(&WORD, 1);
    spinners.into_iter().chain(sleepers).for_each(Joiner::join);
    sleep_in_parallel();
}

/// Thousands at once, and then more deep stacks, one after the other, than would fit without reuse.
pub fn many() {
    const AT_ONCE: u32 = 3000;
    static STARTED: AtomicU32 = AtomicU32::new(0);
    static ALL_STARTED: AtomicU32 = AtomicU32::new(0);
    in_parallel(AT_ONCE as usize, |_| {
        if STARTED.fetch_add(1, SeqCst) + 1 == AT_ONCE {
            set_and_wake(&ALL_STARTED, 1);
        }
        wait_until(&ALL_STARTED, 1);
    });
    for _ in 0..300 {
        spawn(|| _ = black_box(&core::mem::MaybeUninit::<[u8; 800 << 10]>::uninit())).join();
    }
    in_parallel(AT_ONCE as usize, |_| ());
}

/// Running out of memory for threads is an error, not a crash.
pub fn too_many() {
    static WORD: AtomicU32 = AtomicU32::new(0);
    assert!(platform().spawn(usize::MAX, |_, _| (), 0).is_err());
    let started = (0..).take_while(|_| platform().spawn(1 << 20, |_, _| wait_until(&WORD, 1), 0).is_ok()).count();
    assert!(started > 500, "{started}");
}

/// Sleeps twice: to let every alarm ring, and then between two marks in QEMU's log of interrupts.
pub fn idle() {
    for _ in 0..2 {
        platform().wait(&AtomicU32::new(0), 0, Some(Duration::from_millis(300)));
        // SAFETY: the kernel ignores the spurious vector.
        unsafe { asm!("int 0x2f") };
    }
}
