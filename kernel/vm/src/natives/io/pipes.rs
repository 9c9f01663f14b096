//! `Pipe` and `WatchService`, which the host provides, and interrupting a thread that waits in a channel.

use super::{HostResult, OrThrow, ask, close, fd_of, open, paths::CString};
use crate::{natives::system::host_figure, prelude::*};
use hotplate_platform::sync::Mutex;
use hotplate_protocol::{Fd, Figure, Reply, Request, open as flags};

natives! {
    "sun/nio/ch/IOUtil" {
        "makePipe" => make_pipe,
        "fdLimit" => |t: &mut Thread| host_figure(t, Figure::MaxOpenFiles).map(|limit| limit.min(i32::MAX.into()) as i32),
        "configureBlocking" => |t: &mut Thread, file: Obj, blocking| {
            ask(t, Request::SetBlocking { fd: fd_of(t, file), blocking }).map(drop).or_io_exception(t)
        },
    }
    // The library calls these two only as it closes a channel.
    "sun/nio/ch/FileDispatcherImpl" {
        "preClose0" => |t: &mut Thread, file: Obj| interrupt(t, fd_of(t, file)),
    }
    "sun/nio/ch/NativeThread" {
        "signal" => interrupt_thread,
        "init" => |_: &mut Thread| (),
        "current" => |t: &mut Thread| i64::from(t.signal.id),
        "supportPendingSignals0" => |_: &mut Thread| false,
    }
    "sun/nio/fs/LinuxWatchService" {
        "inotifyInit" => |t: &mut Thread| number(t, Request::NewWatcher).or_unix_exception(t),
        "inotifyAddWatch" => watch,
        "inotifyRmWatch" => |t: &mut Thread, watcher, watch| {
            ask(t, Request::StopWatching { watcher, watch }).map(drop).or_unix_exception(t)
        },
        "configureBlocking" => |t: &mut Thread, fd, blocking| {
            ask(t, Request::SetBlocking { fd, blocking }).map(drop).or_unix_exception(t)
        },
        "socketpair" => make_wake_up_pipe,
        "poll" => |t: &mut Thread, first, second| number(t, Request::AwaitInput([first, second])).or_unix_exception(t),
        // Linux's `inotify_event`: the watch, the mask, a cookie and the name's length, and then the name.
        "eventSize" => |_: &mut Thread| 16,
        "eventOffsets" => |t: &mut Thread| t.new_primitive_array(&[0_i32, 4, 8, 12, 16]),
    }
}

/// The threads that are reading or writing a channel, by id, each with its file.
#[derive(Default)]
pub struct ChannelUsers(Mutex<Vec<(u32, Fd)>>);

/// Runs a transfer that ends with `EINTR` if another thread closes the channel while it waits.
pub(super) fn interruptibly<R>(t: &mut Thread, fd: Fd, transfer: impl FnOnce() -> R) -> R {
    let (users, id) = (&vm().natives.channel_users.0, t.signal.id);
    users.lock().push((id, fd));
    let result = t.blocked(transfer);
    users.lock().retain(|&(user, _)| user != id);
    result
}

/// The library repeats this until the thread has left the channel.
fn interrupt_thread(t: &mut Thread, id: i64) -> Result<()> {
    let user = vm().natives.channel_users.0.lock().iter().copied().find(|&(user, _)| i64::from(user) == id);
    user.map_or(Ok(()), |(_, fd)| interrupt(t, fd))
}

fn interrupt(t: &mut Thread, fd: Fd) -> Result<()> {
    ask(t, Request::Interrupt { fd }).map(drop).or_io_exception(t)
}

fn number(t: &mut Thread, request: Request) -> HostResult<i32> {
    Ok(ask(t, request)?.number()? as i32)
}

fn make_pipe(t: &mut Thread, blocking: bool) -> Result<i64> {
    let [source, sink] = ask(t, Request::NewPipe { blocking }).and_then(Reply::pipe).or_io_exception(t)?;
    Ok(i64::from(source.0) << 32 | i64::from(sink.0))
}

/// The library asks for two sockets, but only reads the first and writes the second.
fn make_wake_up_pipe(t: &mut Thread, ends: Obj) -> Result<()> {
    let pipe = ask(t, Request::NewPipe { blocking: true }).and_then(Reply::pipe).or_unix_exception(t)?;
    ends.elements_mut(t).copy_from_slice(&pipe.map(|end| end.0));
    Ok(())
}

fn watch(t: &mut Thread, watcher: Fd, CString(path): CString, events: i32) -> Result<i32> {
    let directory = open(t, path, flags::DIRECTORY, 0).or_unix_exception(t)?;
    let watch = number(t, Request::Watch { watcher, directory, events: events as u32 });
    close(t, directory).and(watch).or_unix_exception(t)
}
