//! Reports a panic or an unexpected fault: the cause, the registers and the stack.
//!
//! The process may be in any state, so what is surest comes first. A second fault, or a lock that is never
//! released, cuts the report short and still ends in the status of a failure.

use crate::{LINUX, fault_handler, signals};
use hotplate_platform::{FaultKind, layout::CODE};
use hotplate_protocol::STATUS_FAILURE;
use libc::{c_int, c_void, greg_t};
use std::{
    backtrace::Backtrace,
    fmt::{self, Write},
    panic::PanicHookInfo,
    sync::atomic::{AtomicI32, Ordering::SeqCst},
};

const MAX_FRAMES: usize = 64;
const SECONDS_FOR_REPORT: u32 = 20;

/// In the order of Linux's signal context.
const REGISTER_NAMES: [&str; 18] = [
    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp",
    "rip", "efl",
];

/// Standard error, with no lock and no allocation.
struct RawStderr;

impl Write for RawStderr {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the call only reads the text.
        unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Frame {
    pc: usize,
    rbp: usize,
}

pub(crate) fn report_panic(panic: &PanicHookInfo<'_>) {
    hotplate_crash();
    _ = writeln!(RawStderr, "hotplate: the VM {panic}");
    print_stack_and_exit(None)
}

pub(crate) fn report_fault(signal: c_int, kind: Option<FaultKind>, registers: &[greg_t]) -> ! {
    hotplate_crash();
    let frame =
        Frame { pc: registers[libc::REG_RIP as usize] as usize, rbp: registers[libc::REG_RBP as usize] as usize };
    let jumped_astray = kind == Some(FaultKind::Access(frame.pc));
    _ = write!(RawStderr, "hotplate: the VM crashed: ");
    _ = match (kind, signal) {
        (Some(FaultKind::Access(address)), _) => {
            const WRITE_BIT: greg_t = 2;
            let writes = registers[libc::REG_ERR as usize] & WRITE_BIT != 0;
            let access = if jumped_astray {
                "executing"
            } else if writes {
                "writing"
            } else {
                "reading"
            };
            writeln!(RawStderr, "page fault {access} {address:#x}")
        }
        (Some(FaultKind::Divide), _) => writeln!(RawStderr, "divide error"),
        (Some(FaultKind::Interrupt | FaultKind::Step), _) => writeln!(RawStderr, "unexpected interrupt or single step"),
        (None, libc::SIGSEGV) => writeln!(RawStderr, "general protection fault"),
        (None, libc::SIGILL) => writeln!(RawStderr, "invalid opcode"),
        (None, libc::SIGTRAP) => writeln!(RawStderr, "breakpoint"),
        (None, libc::SIGABRT) => writeln!(RawStderr, "abort"),
        (None, _) => writeln!(RawStderr, "signal {signal}"),
    };
    for (index, (name, value)) in REGISTER_NAMES.iter().zip(registers).enumerate() {
        _ = write!(RawStderr, "  {name:>3} {value:016x}{}", if index % 3 == 2 { "\n" } else { "" });
    }
    if jumped_astray && let Some([top, _]) = read_words(registers[libc::REG_RSP as usize] as usize) {
        _ = write!(RawStderr, "on top of the stack:");
        print_frame(top);
    }
    print_stack_and_exit((jumped_astray || CODE.contains(&frame.pc)).then_some(frame))
}

/// Every crash passes through here first, so this is the place for a debugger's breakpoint. Only one thread reports.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn hotplate_crash() {
    static REPORTER: AtomicI32 = AtomicI32::new(0);
    // SAFETY: these calls have no preconditions.
    unsafe {
        match REPORTER.compare_exchange(0, libc::gettid(), SeqCst, SeqCst) {
            Ok(_) => {
                _ = signals::handle(libc::SIGALRM, on_alarm);
                libc::alarm(SECONDS_FOR_REPORT);
            }
            Err(reporter) if reporter == libc::gettid() => exit(),
            Err(_) => loop {
                libc::pause();
            },
        }
    }
}

extern "C" fn on_alarm(_: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
    exit()
}

fn exit() -> ! {
    // SAFETY: ending the process is always sound.
    unsafe { libc::_exit(STATUS_FAILURE) }
}

/// Rust's frames have unwind tables and generated ones have frame pointers. `top` is given if no table covers it.
fn print_stack_and_exit(top: Option<Frame>) -> ! {
    let mut frame = top.unwrap_or_else(|| {
        _ = write!(RawStderr, "Rust frames:\n{}", Backtrace::force_capture());
        last_unwindable_frame()
    });
    if top.is_some() || CODE.contains(&frame.pc) {
        _ = writeln!(RawStderr, "frames of generated code:");
        for _ in 0..MAX_FRAMES {
            print_frame(frame.pc);
            match read_words(frame.rbp) {
                Some([rbp, pc]) if pc != 0 => frame = Frame { pc, rbp: if rbp > frame.rbp { rbp } else { 0 } },
                _ => break,
            }
        }
    }
    if let Some(linux) = LINUX.get() {
        linux.files.clean_up();
    }
    exit()
}

fn print_frame(pc: usize) {
    _ = write!(RawStderr, "  {pc:#014x} ");
    if let Some(handler) = fault_handler().filter(|_| CODE.contains(&pc)) {
        (handler.describe)(pc, &mut RawStderr);
    }
    _ = writeln!(RawStderr);
}

/// Reads through the kernel, which refuses a bad address without a fault.
fn read_words(address: usize) -> Option<[usize; 2]> {
    let mut words = [0usize; 2];
    let local = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: size_of_val(&words) };
    let remote = libc::iovec { iov_base: address as _, ..local };
    // SAFETY: the call writes only to `words`.
    let count = unsafe { libc::process_vm_readv(libc::getpid(), &local, 1, &remote, 1, 0) };
    (count as usize == local.iov_len).then_some(words)
}

/// The frame at which the system's unwinder stops: generated code, if any has called into Rust.
fn last_unwindable_frame() -> Frame {
    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, &mut Frame) -> c_int, last: &mut Frame) -> c_int;
        fn _Unwind_GetIP(context: *mut c_void) -> usize;
        fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> usize;
    }

    extern "C" fn visit(context: *mut c_void, last: &mut Frame) -> c_int {
        const DWARF_RBP: c_int = 6;
        const CONTINUE: c_int = 0;
        // SAFETY: the unwinder passes a valid context, which always knows the callee-saved registers.
        *last = unsafe { Frame { pc: _Unwind_GetIP(context), rbp: _Unwind_GetGR(context, DWARF_RBP) } };
        CONTINUE
    }

    let mut last = Frame::default();
    // SAFETY: the unwinder hands `last` only to `visit`.
    unsafe { _Unwind_Backtrace(visit, &mut last) };
    last
}
