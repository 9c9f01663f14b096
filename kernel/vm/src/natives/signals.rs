//! Signals: those that the host forwards, and those that the program raises. The library runs each handler on a
//! new thread, and its own handler for `HUP`, `INT` and `TERM` shuts down. `QUIT` prints a thread dump.

use crate::{prelude::*, thread};
use core::{sync::atomic::AtomicU32, time::Duration};
use hotplate_platform::sync::Mutex;
use hotplate_protocol::{Reply, Request};

natives! {
    "jdk/internal/misc/Signal" {
        "findSignal0" => number_of,
        "handle0" => set_handler,
        "raise0" => |t: &mut Thread, signal: i32| dispatch(t, signal).map(drop),
    }
}

/// Linux's, from 1.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
                     TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
/// `java` refuses handlers for these.
const RESERVED: [&str; 6] = ["QUIT", "ILL", "FPE", "KILL", "SEGV", "STOP"];
const QUIT: i32 = 3;
const STACK_SIZE: usize = 256 << 10;
/// The host keeps a signal until it is asked, so a short program ends without the cost of asking.
const FIRST_REQUEST_AFTER: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Default, PartialEq)]
enum Handler {
    #[default]
    Default,
    Ignore,
    /// The one that the library installs as it starts.
    ShutDown,
    Program,
}

/// Indexed by signal.
#[derive(Default)]
pub struct Handlers(Mutex<[Handler; 32]>);

fn number_of(t: &mut Thread, name: Obj) -> i32 {
    let name = name.to_text(t);
    NAMES.split(' ').position(|signal| signal == name).map_or(-1, |index| index as i32 + 1)
}

/// The library's codes are 0 for the default action, 1 to ignore, and 2 for a handler in Java. Returns the old code.
fn set_handler(t: &mut Thread, signal: i32, code: i64) -> Result<i64> {
    if NAMES.split(' ').nth(signal as usize - 1).is_none_or(|name| RESERVED.contains(&name)) {
        return Ok(-1);
    }
    let handler = match code {
        0 => Handler::Default,
        1 => Handler::Ignore,
        _ if t.call_static("jdk/internal/misc/VM", "isBooted", "()Z", &[])?.int() == 0 => Handler::ShutDown,
        _ => Handler::Program,
    };
    Ok(match core::mem::replace(&mut vm().natives.signal_handlers.0.lock()[signal as usize], handler) {
        Handler::Default => 0,
        Handler::Ignore => 1,
        Handler::ShutDown | Handler::Program => 2,
    })
}

fn end_for(signal: i32) -> ! {
    platform().exit(128 + signal)
}

fn dispatch(t: &mut Thread, signal: i32) -> Result<Handler> {
    let handler = vm().natives.signal_handlers.0.lock()[signal as usize];
    match handler {
        // A dump that there is no memory for is no reason to end the program.
        _ if signal == QUIT => _ = super::management::dump::print(t).map_err(|thrown| t.catch(thrown)),
        Handler::Default => end_for(signal),
        Handler::Ignore => {}
        _ => _ = t.call_static("jdk/internal/misc/Signal", "dispatch", "(I)V", &[signal.into()])?,
    }
    Ok(handler)
}

/// Without this thread a signal still ends the machine, once the host has waited for the guest in vain.
pub fn listen_for_signals() {
    _ = thread::spawn_service(STACK_SIZE, |t| t.recorded_as(|_| "signals".into(), listen));
}

fn listen(t: &mut Thread) {
    t.blocked(|| platform().wait(&AtomicU32::new(0), 0, Some(FIRST_REQUEST_AFTER)));
    let mut is_shutting_down = false;
    while let Ok(signal) =
        t.blocked(|| platform().ask(&Request::NextSignal { is_shutting_down }).and_then(Reply::number))
    {
        let signal = signal as i32;
        // With no memory for the handler's thread, no hook could run either.
        let handler = t.scope(|t| become_dispatcher(t).and_then(|()| dispatch(t, signal)));
        is_shutting_down = handler.unwrap_or_else(|_| end_for(signal)) == Handler::ShutDown;
    }
}

fn become_dispatcher(t: &mut Thread) -> Result<()> {
    if t.java_thread().is_none() {
        vm().universe.attach(t, "Signal Dispatcher")?;
        t.java_thread().expect("it is attached").set(t, "daemon", true);
    }
    Ok(())
}
