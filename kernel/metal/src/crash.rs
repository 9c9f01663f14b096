//! The last words: cause, registers and backtrace on the UART, then status 125. Nothing here locks or allocates.
//!
//! The kernel is built without frame pointers, so the backtrace lists each word on the stack that points just after
//! a call. That misses no frame, but may show a call that has already returned. The launcher adds the kernel's names.

use crate::{
    cpu::{Cpu, apic},
    fault,
    interrupt::{Frame, Vector},
    memory::{self, tables::is_mapped},
};
use core::{
    arch::asm,
    fmt::{self, Write},
    panic::PanicInfo,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};
use hotplate_platform::layout::{CODE, PAGE};
use hotplate_protocol::channel::{CRASH_CODE, CRASH_PORT};
use uart_16550::{Config, Uart16550, backend::PioBackend};
use x86_64::{
    instructions::{hlt, interrupts, port::Port},
    structures::idt::{ExceptionVector, PageFaultErrorCode},
};

const COM1: u16 = 0x3f8;
const MAX_FRAMES: usize = 48;
const MAX_STACK_SEARCH: usize = 256 << 10;
const NOBODY: usize = usize::MAX;

static REPORTING_CPU: AtomicUsize = AtomicUsize::new(NOBODY);

/// Traps, which saves the registers and moves to a stack that is sure to have room.
#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    if !Cpu::is_up() {
        // SAFETY: only the boot CPU runs.
        let _ = writeln!(unsafe { Console::open() }, "kernel {info}");
        power_off();
    }
    // SAFETY: the vector's handler is `unexpected`, which expects the pointer in `rax`.
    unsafe { asm!("int {}", const Vector::PANIC.0, in("rax") info, options(noreturn)) }
}

pub fn unexpected(frame: &Frame) -> ! {
    match frame.vector {
        Vector::PANIC => {
            // SAFETY: only `panic` raises this vector, and its argument is still on the stack.
            let info = unsafe { &*(frame.registers[Frame::RAX] as *const PanicInfo) };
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
    interrupts::disable();
    let cpu = Cpu::current().index();
    match REPORTING_CPU.compare_exchange(NOBODY, cpu, SeqCst, SeqCst) {
        Ok(_) => apic::stop_others(),
        // The report itself has crashed.
        Err(reporter) if reporter == cpu => power_off(),
        Err(_) => halt(),
    }
    // SAFETY: only the reporting CPU gets here.
    let mut console = unsafe { Console::open() };
    let _ = writeln!(console, "{cause}\nCPU {cpu}:").and_then(|()| write_state(&mut console, frame));
    power_off()
}

fn write_state(out: &mut Console, frame: &Frame) -> fmt::Result {
    let special = [("rsp", frame.sp()), ("rip", frame.pc()), ("rfl", frame.interrupted.cpu_flags.bits() as usize)];
    let registers = Frame::REGISTER_NAMES.into_iter().zip(frame.registers).chain(special);
    for (index, (name, value)) in registers.enumerate() {
        write!(out, "  {name:>3} {value:016x}{}", if index % 3 == 2 { "\n" } else { "" })?;
    }

    writeln!(out, "backtrace:")?;
    let stack = (frame.sp() & !7..frame.sp().saturating_add(MAX_STACK_SEARCH)).step_by(8);
    // After an overflow the first slots are unmapped; after the stack's top, the next stack's guard is.
    let slots = stack.filter(|&slot| is_mapped(slot));
    // SAFETY: the slot is mapped and aligned.
    let callers = slots.map(|slot| unsafe { *(slot as *const usize) }).filter(|&word| follows_call(word));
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

/// Whether the code before `pc` reads as `call rel32` or as `call r/m`.
fn follows_call(pc: usize) -> bool {
    const LONGEST: usize = 7;
    let is_code = |address| (memory::kernel_text().contains(&address) || CODE.contains(&address)) && is_mapped(address);
    if pc < PAGE || !is_code(pc - LONGEST) || !is_code(pc - 1) {
        return false;
    }
    // SAFETY: both ends are mapped.
    let before = unsafe { *((pc - LONGEST) as *const [u8; LONGEST]) };
    let is_indirect_call = |bytes: &[u8]| bytes[0] == 0xff && (bytes[1] >> 3) & 7 == 2;
    before[LONGEST - 5] == 0xe8 || before.windows(2).any(is_indirect_call)
}

struct Console(Uart16550<PioBackend>);

impl Console {
    /// # Safety
    /// No other CPU uses the UART.
    unsafe fn open() -> Self {
        // SAFETY: both machine models have a 16550 at this port, and the caller has it to itself.
        let Ok(mut uart) = (unsafe { Uart16550::new_port(COM1) }) else { power_off() };
        if uart.init(Config::default()).is_err() {
            power_off();
        }
        Self(uart)
    }
}

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.send_bytes_exact(text.as_bytes());
        Ok(())
    }
}

fn power_off() -> ! {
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
