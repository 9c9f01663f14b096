//! Processes. The VM is the only one on its machine, and can start no other.

use super::system::nothing_to_do;
use crate::prelude::*;

natives! {
    "java/lang/ProcessImpl" {
        "init" => nothing_to_do,
        "forkAndExec" => refuse_to_start,
    }
    "java/lang/ProcessHandleImpl" {
        "initNative" => nothing_to_do,
        "getCurrentPid0" => |_: &mut Thread| OWN_ID,
        "isAlive0" => |_: &mut Thread, id: i64| if id == OWN_ID { START_TIME_UNKNOWN } else { NO_PROCESS },
        "parent0" => |_: &mut Thread| NO_PROCESS,
        "getProcessPids0" => list,
    }
    // What it leaves unset, the library reports as unknown.
    "java/lang/ProcessHandleImpl$Info" {
        "info0" => nothing_to_do,
    }
}

pub(super) const OWN_ID: i64 = 1;
const NO_PROCESS: i64 = -1;
const START_TIME_UNKNOWN: i64 = 0;

fn refuse_to_start(t: &mut Thread) -> Result<()> {
    Err(t.throw("java/io/IOException", "Hotplate has no child processes"))
}

/// The children of `parent`, or all processes if that is zero. Returns how many there are.
fn list(t: &mut Thread, parent: i64, ids: Obj) -> i32 {
    if parent != 0 {
        return 0;
    }
    if let Some(first) = ids.elements_mut(t).first_mut() {
        *first = OWN_ID;
    }
    1
}
