//! W^X, guards, the polling page and crashes.

use crate::{host::print, spawn, wait_until};
use alloc::boxed::Box;
use core::{
    arch::asm,
    hint::black_box,
    sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst},
};
use hotplate_platform::{
    Fault, FaultHandler, FaultKind,
    layout::{CODE, PAGE, POLLING_PAGE},
    platform,
};

const RETURN: u8 = 0xc3;
/// Code that straddles two pages.
const FUNCTION: usize = CODE.start + PAGE - 2;

/// Takes arguments in `rdi` and `rsi`.
fn install(code: &[u8]) -> extern "C" fn(usize, usize) -> u32 {
    platform().commit_code(CODE.start..CODE.start + 2 * PAGE).unwrap();
    // SAFETY: no test runs the function while it installs another, and each passes a whole function.
    unsafe {
        platform().write_code(FUNCTION..FUNCTION + code.len(), &mut |alias| alias.copy_from_slice(code));
        core::mem::transmute(FUNCTION)
    }
}

fn set_handler(redirect: fn(&mut Fault) -> bool) {
    platform().set_fault_handler(FaultHandler { redirect, describe: |_, out| _ = out.write_str("test code") });
}

pub fn write_code_and_idle() {
    for value in 1..10 {
        // mov eax, value
        let function = install(&[0xb8, value, 0, 0, 0, RETURN]);
        assert_eq!(function(0, 0), u32::from(value));
        spawn(move || assert_eq!(function(0, 0), u32::from(value))).join();
    }
    print("idle");
    wait_until(&AtomicU32::new(0), 1);
}

pub fn store_to_code() {
    set_handler(|_| false);
    // mov [rdi], al
    install(&[0x88, 0x07, RETURN])(FUNCTION, 0);
}

pub fn store_to_kernel_text() {
    // SAFETY: it faults.
    unsafe { (panic as *mut u8).write_volatile(RETURN) };
}

pub fn jump_into_data() {
    let data = Box::leak(Box::new(RETURN));
    // SAFETY: it faults, or else returns at once.
    unsafe { asm!("call {}", in(reg) data) };
}

pub fn stack_overflow() {
    #[inline(never)]
    fn recurse(depth: usize) -> usize {
        if black_box(depth) == usize::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
    }
    spawn(|| assert_eq!(recurse(0), 0)).join();
}

pub fn panic() {
    #[inline(never)]
    fn inner(number: u32) {
        assert!(number == 0, "on purpose, number {number}");
    }
    #[inline(never)]
    fn outer() {
        inner(black_box(7));
        black_box(());
    }
    outer();
}

pub fn triple_fault() {
    // SAFETY: it ends the machine.
    unsafe { asm!("lidt [{}]", "ud2", in(reg) &[0_u8; 10], options(noreturn)) };
}

/// A null load, a division by zero and a stack bang each go on where the handler says.
pub fn redirected() {
    /// Zero for a division.
    static ADDRESS: AtomicUsize = AtomicUsize::new(1);
    set_handler(|fault| {
        ADDRESS.store(if let FaultKind::Access(address) = fault.kind { address } else { 0 }, SeqCst);
        fault.pc += 2;
        fault.pc == FUNCTION + 2
    });
    // div esi
    install(&[0xf7, 0xf6, RETURN])(0, 0);
    assert_eq!(ADDRESS.load(SeqCst), 0);

    static DONE: AtomicU32 = AtomicU32::new(0);
    let probe = |_, stack: core::ops::Range<usize>| {
        // test [rdi], eax
        let load = install(&[0x85, 0x07, RETURN]);
        for address in [8, 0x8000, 0xf_fffc, stack.start - 4] {
            load(address, 0);
            assert_eq!(ADDRESS.swap(0, SeqCst), address);
        }
        load(stack.start, 0);
        assert_eq!(ADDRESS.load(SeqCst), 0);
        crate::set_and_wake(&DONE, 1);
    };
    platform().spawn(5 << 20, probe, 0).unwrap();
    wait_until(&DONE, 1);
}

/// A thread that only spins on the poll is stopped by each arming, with one fault.
pub fn armed_poll() {
    const ROUNDS: u32 = 50;
    static FAULTS: AtomicU32 = AtomicU32::new(0);
    static POLLED: AtomicU32 = AtomicU32::new(0);
    set_handler(|fault| {
        FAULTS.fetch_add(1, SeqCst);
        fault.pc = FUNCTION + 10;
        fault.kind == FaultKind::Access(POLLING_PAGE)
    });
    // again: test [rdi], eax; mov dword [rsi], 1; jmp again
    let spin = install(&[0x85, 0x07, 0xc7, 0x06, 1, 0, 0, 0, 0xeb, 0xf6, RETURN]);
    for round in 0..ROUNDS {
        POLLED.store(0, SeqCst);
        let spinner = spawn(move || _ = spin(POLLING_PAGE, POLLED.as_ptr() as usize));
        // Once it has polled, its CPU's TLB has the page.
        while POLLED.load(SeqCst) == 0 {
            core::hint::spin_loop()
        }
        assert_eq!(FAULTS.load(SeqCst), round);
        platform().arm_polling_page(true);
        spinner.join();
        platform().arm_polling_page(false);
    }
    assert_eq!(FAULTS.load(SeqCst), ROUNDS);
}
