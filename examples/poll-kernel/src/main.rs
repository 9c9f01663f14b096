//! A kernel with no Java in it. It generates an endless loop with `hotplate-code`, runs it, and has a timer stop it by
//! taking away the page that the loop polls.
//!
//! ```sh
//! cargo poll-kernel
//! ```
#![no_std]
#![no_main]

extern crate alloc;

mod paging;

use alloc::format;
use bootloader_api::BootInfo;
use core::{arch::naked_asm, panic::PanicInfo};
use hotplate_code::{BlobKind, CodeAddr, CodeBuffer, CodeCache, RelocationKind};
// It has the entry point that QEMU jumps to.
use hotplate_loader as _;
use linked_list_allocator::LockedHeap;
use paging::{APIC, CODE, Memory, POLLING_PAGE};
use spin::Once;
use x86_64::{
    VirtAddr,
    instructions::{interrupts, port::Port},
    registers::control::Cr2,
    structures::idt::InterruptDescriptorTable,
};

const TIMER: u8 = 32;

#[global_allocator]
static HEAP: LockedHeap = LockedHeap::empty();
static CACHE: Once<CodeCache<Memory>> = Once::new();
static SAFEPOINT_BLOB: Once<CodeAddr> = Once::new();

bootloader_api::entry_point!(main);

fn main(boot_info: &'static mut BootInfo) -> ! {
    static mut ARENA: [u8; 1 << 20] = [0; _];
    static IDT: Once<InterruptDescriptorTable> = Once::new();
    // SAFETY: this runs once, first of all. Only the cache uses `CODE`, and the two entries keep to the CPU's frames.
    let cache = unsafe {
        HEAP.lock().init((&raw mut ARENA).cast(), 1 << 20);
        paging::start(boot_info);
        let mut table = InterruptDescriptorTable::new();
        table.page_fault.set_handler_addr(VirtAddr::from_ptr(page_fault_entry as *const ()));
        table[TIMER].set_handler_addr(VirtAddr::from_ptr(timer_entry as *const ()));
        IDT.call_once(|| table).load();
        CACHE.call_once(|| CodeCache::new(Memory, CODE))
    };

    // Where a stopped loop goes on: it returns its count.
    let blob = CodeBuffer { code: [0xc3].into(), ..CodeBuffer::new() };
    let blob = cache.install(BlobKind::Safepoint, "SafepointBlob", &blob, 0).expect("there is room");
    SAFEPOINT_BLOB.call_once(|| blob.code_begin());

    let mut code = CodeBuffer::new();
    code.code.extend([0x31, 0xc0]); // xor eax, eax
    code.code.extend([0x48, 0xff, 0xc0]); // again: inc rax
    code.add_relocation(code.code_size(), RelocationKind::Poll);
    code.code.extend([0x85, 0x04, 0x25]); // test [POLLING_PAGE], eax
    code.code.extend((POLLING_PAGE as u32).to_le_bytes());
    code.code.extend([0xeb, 0xf4]); // jmp again
    let endless = cache.install(BlobKind::Compiled, "endless loop", &code, 0).expect("there is room");
    say(&format!("installed {endless}"));

    // SAFETY: the code is a function of this type. It leaves only by way of the blob.
    let run: extern "sysv64" fn() -> u64 = unsafe { core::mem::transmute(endless.code_begin().as_usize()) };
    start_timer();
    let count = run();
    say(&format!("stopped after {count} iterations"));
    exit(0)
}

/// One interrupt, in 20 ms.
fn start_timer() {
    for (register, value) in [(0xf0, 0x1ff), (0x3e0, 0b1011), (0x320, TIMER.into()), (0x380, 20_000_000)] {
        // SAFETY: these enable the local APIC, and set its timer's divisor, vector and count.
        unsafe { ((APIC + register) as *mut u32).write_volatile(value) };
    }
    interrupts::enable();
}

/// The loop keeps nothing but `rax`, so the entries save only that. A real kernel saves every register.
#[unsafe(naked)]
extern "C" fn timer_entry() {
    naked_asm!("push rax", "call {}", "pop rax", "iretq", sym arm)
}

extern "C" fn arm() {
    paging::unmap(POLLING_PAGE);
    say("the timer has unmapped the polling page");
}

/// The CPU has pushed an error code below the address of the instruction.
#[unsafe(naked)]
extern "C" fn page_fault_entry() {
    naked_asm!("mov [rsp], rax", "lea rdi, [rsp + 8]", "call {}", "pop rax", "iretq", sym redirect)
}

/// Looks the instruction up without a lock. Only a recorded poll may fault.
extern "C" fn redirect(pc: &mut usize) {
    let (cache, address) = (CACHE.wait(), Cr2::read_raw());
    let poll = CodeAddr::from_pc(*pc).filter(|&pc| cache.fault_at(pc) == Some(RelocationKind::Poll));
    let blob = poll.and_then(|pc| cache.find(pc)).unwrap_or_else(|| panic!("a stray fault on {address:#x} at {pc:#x}"));
    say(&format!("page fault on {address:#x} at the poll in {}", blob.name()));
    *pc = SAFEPOINT_BLOB.wait().as_usize();
}

fn say(line: &str) {
    // SAFETY: this is the data port of QEMU's UART, which needs no setting up and is never busy.
    line.bytes().chain(*b"\n").for_each(|byte| unsafe { Port::new(0x3f8).write(byte) });
}

/// QEMU exits with twice the code plus one, or with zero on a triple fault under `-no-reboot`.
fn exit(code: u8) -> ! {
    loop {
        // SAFETY: the port belongs to QEMU's exit device.
        unsafe { Port::new(0xf4).write(code) };
    }
}

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    say(&format!("{info}"));
    exit(1)
}
