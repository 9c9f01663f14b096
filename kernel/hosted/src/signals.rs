//! Linux reports faults as signals. The VM redirects those that it expects, and any other is a crash.

use crate::{crash, fault_handler, threads};
use hotplate_platform::{Fault, FaultKind, NativeThread};
use libc::{REG_EFL, REG_ERR, REG_R15, REG_RIP, REG_RSP, c_int, c_void, siginfo_t, ucontext_t};
use std::{
    io,
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    time::Instant,
};

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// What `Platform::interrupt` sends. By default a process ignores it, so a stray one does no harm.
const INTERRUPT: c_int = libc::SIGURG;

/// The signal that has asked the process to end, or zero.
static TERMINATION: AtomicU32 = AtomicU32::new(0);

pub(crate) fn install() -> io::Result<()> {
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGABRT, INTERRUPT] {
        handle(signal, on_fault)?;
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
        // A signal that the caller ignores, as `nohup` does, stays ignored.
        if handle(signal, on_termination)? == libc::SIG_IGN {
            // SAFETY: ignoring a signal runs no code.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
    }
    Ok(())
}

/// Returns the handler that the signal had.
pub(crate) fn handle(signal: c_int, handler: Handler) -> io::Result<libc::sighandler_t> {
    // SAFETY: all zeroes is a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let (mut action, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART | libc::SA_NODEFER;
        // An interrupt must see the thread's own registers, not a handler's.
        libc::sigaddset(&mut action.sa_mask, INTERRUPT);
        if libc::sigaction(signal, &action, &mut old) == 0 {
            Ok(old.sa_sigaction)
        } else {
            Err(io::Error::last_os_error())
        }
    }
}

extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: Linux passes valid records, which nothing else uses while the handler runs.
    let (code, address, registers) = unsafe {
        ((*info).si_code, (*info).si_addr() as usize, &mut (*context.cast::<ucontext_t>()).uc_mcontext.gregs)
    };
    // Other codes mean a general protection fault, or a signal that a process sent.
    let from_instruction = code > 0 && code != libc::SI_KERNEL;
    let kind = match signal {
        libc::SIGSEGV | libc::SIGBUS if from_instruction => Some(FaultKind::Access(address)),
        libc::SIGFPE if from_instruction => Some(FaultKind::Divide),
        libc::SIGTRAP if code == libc::TRAP_TRACE => Some(FaultKind::Step),
        INTERRUPT => Some(FaultKind::Interrupt),
        _ => None,
    };
    if let (Some(kind), Some(handler)) = (kind, fault_handler()) {
        let place = [REG_RIP, REG_RSP, REG_R15].map(|register| registers[register as usize] as usize);
        let [error_code, flags] = [REG_ERR, REG_EFL].map(|register| registers[register as usize] as u64);
        let mut fault = Fault::new(kind, place, error_code, flags);
        if (handler.redirect)(&mut fault) {
            registers[REG_RIP as usize] = fault.pc as i64;
            registers[REG_EFL as usize] = fault.flags(flags) as i64;
            return;
        }
    }
    if signal != INTERRUPT {
        crash::report_fault(signal, kind, registers)
    }
}

pub(crate) fn interrupt(thread: NativeThread) {
    // SAFETY: the signal goes to a thread of this process, whose handler is `on_fault`.
    unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread.get(), INTERRUPT) };
}

extern "C" fn on_termination(signal: c_int, _: *mut siginfo_t, _: *mut c_void) {
    TERMINATION.store(signal as u32, SeqCst);
    threads::wake(&TERMINATION, 1);
}

/// Returns the signal, or `None` once the time is up.
pub(crate) fn wait_for_termination(deadline: Option<Instant>) -> Option<c_int> {
    while TERMINATION.load(SeqCst) == 0 {
        let remaining = match deadline {
            Some(deadline) => Some(deadline.checked_duration_since(Instant::now())?),
            None => None,
        };
        threads::wait(&TERMINATION, 0, remaining);
    }
    Some(TERMINATION.swap(0, SeqCst) as c_int)
}
