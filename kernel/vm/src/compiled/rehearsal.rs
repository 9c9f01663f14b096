//! One trap for practice, so that the program's first is as quick as any other.
//!
//! Under emulation, code costs a hundred times more when it first runs, and the way from a page fault through the
//! `UncommonTrapBlob` to a handler is several milliseconds of such code. The compiler's thread goes that way once when
//! it has nothing else to do. The method is in `boot/launcher/src/WarmUp.java`, so only a boot image has it.

use super::{broker, method::Unit};
use crate::{log, prelude::*};
use hotplate_protocol::{LogTag, Program};

pub fn rehearse_trap(t: &mut Thread) {
    let config = &vm().config;
    // Whoever watches the VM is to see only their own program.
    let is_watched = matches!(config.program, Program::Console(_))
        || config.record != Default::default()
        || LogTag::ALL.into_iter().any(log::is_on);
    if let Some(class) = Loader::boot().find(b"WarmUp$Rehearsal")
        && !is_watched
        && platform().cpu_count() > 1
        // Otherwise the Java code could have this thread wait for itself.
        && broker::is_in_background()
    {
        let method = class.library_method("run", "(LWarmUp$Rehearsal;)I");
        broker::compile_now(t, Unit { method, osr: None });
        t.scope(|t| {
            // A full heap may spoil the practice, and nothing else.
            if let Err(thrown) = t.call(method, &[Value::NULL]) {
                t.catch(thrown);
            }
        });
    }
}
