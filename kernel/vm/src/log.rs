//! `-Xlog`: one line for each event, on standard error or in the `--log-file`.

use crate::prelude::*;
use core::{fmt::Arguments, sync::atomic::AtomicBool};
use hotplate_protocol::{Fd, LogTag, Request, STATUS_FAILURE};

/// `log!(Gc, "format", ...)` evaluates its arguments only if the tag is on.
macro_rules! log {
    ($tag:ident, $($message:tt)*) => {
        if $crate::log::is_on(hotplate_protocol::LogTag::$tag) {
            $crate::log::write(hotplate_protocol::LogTag::$tag, format_args!($($message)*));
        }
    };
}

/// Which tags are on, by [`LogTag`].
pub struct Tags([AtomicBool; LogTag::ALL.len()]);

impl Tags {
    pub fn new(on: &[LogTag]) -> Self {
        Self(LogTag::ALL.map(|tag| AtomicBool::new(on.contains(&tag))))
    }
}

#[inline]
pub fn is_on(tag: LogTag) -> bool {
    vm().log.0[tag as usize].load(Relaxed)
}

pub fn turn(tag: LogTag, on: bool) {
    vm().log.0[tag as usize].store(on, Relaxed);
}

pub fn write(tag: LogTag, message: Arguments) {
    let uptime = platform().monotonic_time() - vm().started;
    let mut line = format!("[{}.{:03}s][{}] ", uptime.as_secs(), uptime.subsec_millis(), tag.name());
    // A Java name may hold any character, and must not end the line or steer a terminal.
    hotplate_console::push_line(&mut line, message);
    // A log that cannot be written is no reason to stop the program.
    let _ = platform().call(&Request::Log, line.as_bytes(), &mut []);
}

pub fn print_error(text: &str) {
    // If standard error is closed, there is nowhere to say so.
    let _ = platform().call(&Request::Write { fd: Fd(2), offset: None }, text.as_bytes(), &mut []);
}

/// Ends the machine for a cause that is no bug, and so needs no crash report.
pub fn fail(cause: Arguments) -> ! {
    print_error(&format!("hotplate: {cause}\n"));
    platform().exit(STATUS_FAILURE)
}
