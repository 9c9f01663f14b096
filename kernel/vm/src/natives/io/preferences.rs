//! The lock file and the modes of `java.util.prefs`. Each function returns Linux's error number, or zero.

use super::{HostResult, ask, close, encode, open};
use crate::prelude::*;
use hotplate_protocol::{Fd, LockKind, Request, Target, open as flags};

natives! {
    "java/util/prefs/FileSystemPreferences" {
        "chmod" => set_mode,
        "lockFile0" => lock,
        "unlockFile0" => |t: &mut Thread, fd: Fd| error_number(close(t, fd)),
    }
}

fn error_number<T>(result: HostResult<T>) -> i32 {
    result.err().map_or(0, |errno| errno.0)
}

fn set_mode(t: &mut Thread, name: Obj, mode: i32) -> Result<i32> {
    let file = Target::Path { path: encode(t, name)?, follow_links: true };
    Ok(error_number(ask(t, Request::SetMode { file, mode: mode as u32 })))
}

/// Returns the locked file or zero, and then the error.
fn lock(t: &mut Thread, name: Obj, mode: i32, shared: bool) -> Result<Obj> {
    let (flags, kind) = if shared {
        (flags::READ_ONLY, LockKind::Shared)
    } else {
        (flags::WRITE_ONLY | flags::CREATE, LockKind::Exclusive)
    };
    let path = encode(t, name)?;
    let locked = open(t, path, flags, mode as u32).and_then(|fd| {
        ask(t, Request::Lock { fd, kind, start: 0, length: 0 }).inspect_err(|_| _ = close(t, fd)).map(|_| fd.0)
    });
    t.new_primitive_array(&[locked.unwrap_or(0), error_number(locked)])
}
