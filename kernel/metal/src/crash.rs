//! The last words: cause, registers and backtrace on the UART, then status 125. Nothing here locks or allocates.
//!
//! The kernel is built without frame pointers, so the backtrace lists each word on the stack that points just after
//! a call. That misses no frame, but may show a call that has already returned. The launcher adds the kernel's names.

use crate::{
    cpu::{Cpu, apic},
    fault,
    interrupt::{Frame, Vector},
    memory::{self, tables::is_mapped},
    serial::CrashLog,
    standalone,
};
use core::{
    arch::asm,
    fmt::{self, Write},
    panic::PanicInfo,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};
use hotplate_platform::layout::CODE;
use hotplate_protocol::channel::{CRASH_CODE, CRASH_PORT};
use x86_64::{
    instructions::{hlt, interrupts, port::Port},
    structures::idt::{ExceptionVector, PageFaultErrorCode},
};

const MAX_FRAMES: usize = 48;
const MAX_STACK_SEARCH: usize = 256 << 10;
const NOBODY: usize = usize::MAX;

static REPORTING_CPU: AtomicUsize = AtomicUsize::new(NOBODY);

/// Traps, which saves the registers and moves to a stack that is sure to have room.
#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    if !Cpu::is_up() {
        // SAFETY: only the boot CPU runs.
        let _ = writeln!(unsafe { CrashLog::open() }.unwrap_or_else(|| power_off()), "kernel {info}");
        power_off();
    }
    // SAFETY: the vector's handler is `unexpected`, which expects the pointer in `rax`.
    unsafe { asm!("int {}", const Vector::PANIC.0, in("rax") info, options(noreturn)) }
}

/// Stable Rust has no other way to tell: it panics in `alloc`'s own handler.
fn is_failed_allocation(info: &PanicInfo) -> bool {
    info.location().is_some_and(|place| place.file().ends_with("library/alloc/src/alloc.rs"))
}

pub fn unexpected(frame: &Frame) -> ! {
    match frame.vector {
        Vector::PANIC => {
            // SAFETY: only `panic` raises this vector, and its argument is still on the stack.
            let info = unsafe { &*(frame.registers[Frame::RAX] as *const PanicInfo) };
            if is_failed_allocation(info) {
                out_of_memory();
            }
            report(format_args!("kernel {info}"), frame)
        }
        Vector::PAGE_FAULT => {
            let code = PageFaultErrorCode::from_bits_retain(frame.error_code);
            let has = |flag| code.contains(flag);
            let access = match () {
                () if has(PageFaultErrorCode::INSTRUCTION_FETCH) => "jump to",
                () if has(PageFaultErrorCode::CAUSED_BY_WRITE) => "store to",
                () => "load from",
            };
            let place = match () {
                () if has(PageFaultErrorCode::PROTECTION_VIOLATION) => "protected",
                () if memory::STACKS.contains(&frame.address) => "stack guard",
                () => "unmapped",
            };
            report(format_args!("page fault: {access} {place} address {:#x}", frame.address), frame)
        }
        Vector(number) => match ExceptionVector::try_from(number) {
            Ok(name) => report(format_args!("CPU exception: {name:?}, error code {:#x}", frame.error_code), frame),
            Err(_) => report(format_args!("unexpected interrupt {number}"), frame),
        },
    }
}

pub fn report(cause: fmt::Arguments, frame: &Frame) -> ! {
    last_words(|log| writeln!(log, "{cause}\nCPU {}:", Cpu::current().index()).and_then(|()| write_state(log, frame)))
}

/// This is no bug, and so needs no registers.
pub fn out_of_memory() -> ! {
    last_words(|log| writeln!(log, "the machine has run out of memory; give it more with --mem"))
}

fn last_words(write: impl FnOnce(&mut CrashLog) -> fmt::Result) -> ! {
    interrupts::disable();
    let cpu = Cpu::current().index();
    match REPORTING_CPU.compare_exchange(NOBODY, cpu, SeqCst, SeqCst) {
        Ok(_) => apic::stop_others(),
        // The report itself has crashed.
        Err(reporter) if reporter == cpu => power_off(),
        Err(_) => halt(),
    }
    // SAFETY: only the reporting CPU gets here.
    let mut log = unsafe { CrashLog::open() }.unwrap_or_else(|| power_off());
    let _ = write(&mut log);
    power_off()
}

fn write_state(out: &mut CrashLog, frame: &Frame) -> fmt::Result {
    let special = [("rsp", frame.sp()), ("rip", frame.pc()), ("rfl", frame.interrupted.cpu_flags.bits() as usize)];
    let registers = Frame::REGISTER_NAMES.into_iter().zip(frame.registers).chain(special);
    for (index, (name, value)) in registers.enumerate() {
        write!(out, "  {name:>3} {value:016x}{}", if index % 3 == 2 { "\n" } else { "" })?;
    }

    writeln!(out, "backtrace:")?;
    let stack = (frame.sp() & !7..frame.sp().saturating_add(MAX_STACK_SEARCH)).step_by(8);
    // After an overflow the first slots are unmapped; after the stack's top, the next stack's guard is.
    let slots = stack.filter(|&slot| is_mapped(slot));
    let callers = slots.filter_map(return_address_in);
    for pc in [frame.pc()].into_iter().chain(callers).take(MAX_FRAMES) {
        write!(out, "  at {pc:#x}")?;
        if let Some(handler) = fault::HANDLER.get().filter(|_| CODE.contains(&pc)) {
            write!(out, " ")?;
            (handler.describe)(pc, out);
        }
        writeln!(out)?;
    }
    Ok(())
}

/// The word in a mapped slot of a stack, if it looks like a return address.
fn return_address_in(slot: usize) -> Option<usize> {
    const LONGEST_CALL: usize = 7;
    // SAFETY: the slot is mapped and aligned.
    let pc = unsafe { *(slot as *const usize) };
    // Rust calls with its stack aligned to 16 bytes; generated code need not.
    let region = if slot % 16 == 8 && !CODE.contains(&pc) { memory::kernel_text() } else { CODE };
    let call = pc.checked_sub(LONGEST_CALL)?;
    if ![call, pc - 1].iter().all(|byte| region.contains(byte) && is_mapped(*byte)) {
        return None;
    }
    // SAFETY: both ends are mapped.
    let before = unsafe { *(call as *const [u8; LONGEST_CALL]) };
    (0..LONGEST_CALL).any(|start| is_call(&before[start..])).then_some(pc)
}

/// Whether the bytes are exactly one `call`, without its prefixes.
fn is_call(bytes: &[u8]) -> bool {
    match *bytes {
        [0xe8, _, _, _, _] => true,
        [0xff, modrm, ref rest @ ..] if (modrm >> 3) & 7 == 2 => {
            let (mode, base) = (modrm >> 6, modrm & 7);
            let has_index = mode != 3 && base == 4;
            let has_no_base =
                mode == 0 && (if has_index { rest.first().map(|sib| sib & 7) } else { Some(base) }) == Some(5);
            let displacement = if has_no_base { 4 } else { [0, 1, 4, 0][usize::from(mode)] };
            rest.len() == usize::from(has_index) + displacement
        }
        _ => false,
    }
}

fn power_off() -> ! {
    if let Some(machine) = standalone::machine() {
        machine.power_off();
    }
    // SAFETY: the port belongs to QEMU's exit device.
    unsafe { Port::new(CRASH_PORT).write(CRASH_CODE) };
    halt()
}

pub fn halt() -> ! {
    interrupts::disable();
    loop {
        hlt();
    }
}
