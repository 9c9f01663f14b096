//! The profiler's clock: each thread has a timer that counts its own CPU time and sends it `SIGPROF`.

use crate::signals;
use hotplate_platform::{Interrupted, Sampler};
use libc::{REG_RBP, REG_RIP, REG_RSP, c_int, c_void, siginfo_t, ucontext_t};
use std::{cell::Cell, io, ptr, sync::OnceLock};

static SAMPLER: OnceLock<Sampler> = OnceLock::new();

thread_local! {
    static TIMER: Cell<Option<libc::timer_t>> = const { Cell::new(None) };
    static CONTEXT: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn start(sampler: Sampler) {
    SAMPLER.get_or_init(|| sampler);
    signals::handle(libc::SIGPROF, on_timer).expect("SIGPROF can be handled");
}

pub(crate) fn set_context(context: usize) {
    CONTEXT.set(context);
    if let Some(timer) = TIMER.take() {
        // SAFETY: this thread made the timer, and has just forgotten it.
        unsafe { libc::timer_delete(timer) };
    }
    if let Some(sampler) = SAMPLER.get().filter(|_| context != 0) {
        let timer = start_timer(sampler).inspect_err(|error| eprintln!("hotplate: cannot sample a thread: {error}"));
        TIMER.set(timer.ok());
    }
}

fn start_timer(Sampler { period, .. }: &Sampler) -> io::Result<libc::timer_t> {
    let period = libc::timespec { tv_sec: period.as_secs() as i64, tv_nsec: period.subsec_nanos().into() };
    let mut timer = ptr::null_mut();
    // SAFETY: all zeroes is a valid `sigevent`, and each pointer is valid for its call.
    unsafe {
        let mut event: libc::sigevent = std::mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, libc::SIGPROF);
        event.sigev_notify_thread_id = libc::gettid();
        if libc::timer_create(libc::CLOCK_THREAD_CPUTIME_ID, &mut event, &mut timer) != 0 {
            return Err(io::Error::last_os_error());
        }
        libc::timer_settime(timer, 0, &libc::itimerspec { it_interval: period, it_value: period }, ptr::null_mut());
    }
    Ok(timer)
}

extern "C" fn on_timer(_: c_int, _: *mut siginfo_t, context: *mut c_void) {
    let Some(sampler) = SAMPLER.get() else { return };
    // SAFETY: Linux passes a valid record.
    let registers = unsafe { &(*context.cast::<ucontext_t>()).uc_mcontext.gregs };
    let [pc, sp, fp] = [REG_RIP, REG_RSP, REG_RBP].map(|register| registers[register as usize] as usize);
    // Linux supplies any page of a thread's stack without a signal.
    (sampler.take)(&Interrupted { pc, sp, fp, context: CONTEXT.get(), is_mapped: |_| true });
}
