//! Linux reports faults as signals. The VM redirects those that it expects, and any other is a crash.

use crate::{crash, fault_handler, threads};
use hotplate_platform::{Fault, FaultKind};
use libc::{REG_R15, REG_RIP, REG_RSP, c_int, c_void, siginfo_t, ucontext_t};
use std::{
    io,
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    time::{Duration, Instant},
};

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

/// The signal that has asked the process to end, or zero.
static TERMINATION: AtomicU32 = AtomicU32::new(0);

pub(crate) fn install() -> io::Result<()> {
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGABRT] {
        handle(signal, on_fault)?;
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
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
        _ => None,
    };
    if let (Some(kind), Some(handler)) = (kind, fault_handler()) {
        let [pc, sp, r15] = [REG_RIP, REG_RSP, REG_R15].map(|register| registers[register as usize] as usize);
        let mut fault = Fault { kind, pc, sp, r15 };
        if (handler.redirect)(&mut fault) {
            registers[REG_RIP as usize] = fault.pc as i64;
            return;
        }
    }
    crash::report_fault(signal, kind, registers)
}

extern "C" fn on_termination(signal: c_int, _: *mut siginfo_t, _: *mut c_void) {
    TERMINATION.store(signal as u32, SeqCst);
    threads::wake(&TERMINATION, 1);
}

/// Returns the signal, or `None` once the time is up.
pub(crate) fn wait_for_termination(timeout: Option<Duration>) -> Option<c_int> {
    let start = Instant::now();
    while TERMINATION.load(SeqCst) == 0 {
        let remaining = match timeout {
            Some(timeout) => Some(timeout.checked_sub(start.elapsed())?),
            None => None,
        };
        threads::wait(&TERMINATION, 0, remaining);
    }
    Some(TERMINATION.load(SeqCst) as c_int)
}
