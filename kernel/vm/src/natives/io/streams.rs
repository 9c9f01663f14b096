//! The open files of `java.io`: its three stream classes, their descriptors, and the console.

use super::{CHUNK, IO_EXCEPTION, OrThrow, ask, close, encode, exchange, fd_of};
use crate::prelude::*;
use core::ops::Range;
use hotplate_protocol::{Errno, Fd, Position, Reply, Request, open};

natives! {
    "java/io/FileDescriptor" {
        "sync" => sync,
        "close0" => close_descriptor,
        "getAppend" => |t: &mut Thread, fd: i32| holds(t, Request::IsAppending { fd: Fd(fd) }),
        // Only Windows has handles.
        "getHandle" => |_: &mut Thread| -1i64,
    }
    "java/io/FileCleanable" {
        "cleanupClose0" => |t: &mut Thread, fd: i32| close(t, Fd(fd)).or_io_exception(t),
    }
    "java/io/FileInputStream" {
        "open0" => |t: &mut Thread, this: Obj, name: Obj| open_file(t, this, name, open::READ_ONLY),
        "read0" => read_byte,
        "readBytes" => read_bytes,
        "length0" => length,
        "position0" => position,
        "skip0" => skip,
        "available0" => available,
    }
    "java/io/FileOutputStream" {
        "open0" => open_for_output,
        "write" => write_byte,
        "writeBytes" => write_bytes,
    }
    "java/io/RandomAccessFile" {
        "open0" => open_for_random_access,
        "read0" => read_byte,
        "readBytes" => read_bytes,
        "write0" => write_byte,
        "writeBytes" => write_bytes,
        "getFilePointer" => position,
        "seek0" => |t: &mut Thread, this: Obj, offset: i64| seek(t, this, Position::Start(offset as u64)).map(drop),
        "length" => length,
        "setLength" => set_length,
    }
    "java/io/Console" {
        "ttyStatus" => terminal_streams,
        "istty" => |t: &mut Thread| is_terminal(t, Fd::STDIN) && is_terminal(t, Fd::STDOUT),
        "echo" => set_echo,
        // Null leaves the choice to `sun.stdout.encoding`.
        "encoding" => |_: &mut Thread| Value::NULL,
    }
}

const CLOSED: i32 = -1;
const END_OF_FILE: i32 = -1;

fn holds(t: &mut Thread, question: Request) -> bool {
    ask(t, question).and_then(Reply::number) == Ok(1)
}

fn descriptor(t: &mut Thread, stream: Obj) -> Result<Fd> {
    let fd = stream.object(t, "fd").map(|descriptor| fd_of(t, descriptor));
    fd.filter(|fd| fd.0 != CLOSED).ok_or_else(|| t.throw(IO_EXCEPTION, "Stream Closed"))
}

fn sync(t: &mut Thread, this: Obj) -> Result<()> {
    let fd = fd_of(t, this);
    let synced = ask(t, Request::Sync { fd, metadata: true });
    synced.map(drop).map_err(|_| t.throw("java/io/SyncFailedException", "sync failed"))
}

fn close_descriptor(t: &mut Thread, this: Obj) -> Result<()> {
    let fd = fd_of(t, this);
    this.set(t, "fd", CLOSED);
    close(t, fd).or_io_exception(t)
}

fn open_file(t: &mut Thread, this: Obj, name: Obj, flags: i32) -> Result<()> {
    let path = encode(t, name)?;
    let opened = super::open(t, path, flags, 0o666).and_then(|fd| {
        // Linux itself refuses to open a directory only for writing.
        if flags == open::READ_ONLY && ask(t, Request::StatOpen { fd })?.stat()?.is_directory() {
            return close(t, fd).and(Err(Errno::EISDIR));
        }
        Ok(fd)
    });
    let fd = match opened {
        Ok(fd) => fd,
        Err(errno) => {
            let arguments = [name.into(), t.new_string(&format!("{errno}"))?.into()];
            let with_reason = "(Ljava/lang/String;Ljava/lang/String;)V";
            return Err(t.throw_constructed("java/io/FileNotFoundException", with_reason, &arguments));
        }
    };
    let descriptor = this.object(t, "fd");
    let descriptor = t.non_null(descriptor)?;
    descriptor.set(t, "fd", fd.0);
    descriptor.set(t, "append", flags & open::APPEND != 0);
    Ok(())
}

fn open_for_output(t: &mut Thread, this: Obj, name: Obj, append: bool) -> Result<()> {
    open_file(t, this, name, open::WRITE_ONLY | open::CREATE | if append { open::APPEND } else { open::TRUNCATE })
}

fn open_for_random_access(t: &mut Thread, this: Obj, name: Obj, mode: i32) -> Result<()> {
    // The bits of `RandomAccessFile`'s mode, each with Linux's flags for it.
    let meanings = [(2, open::READ_WRITE | open::CREATE), (4, open::SYNC), (8, open::SYNC_DATA)];
    let flags = meanings.iter().filter(|(bit, _)| mode & bit != 0).fold(open::READ_ONLY, |all, (_, flags)| all | flags);
    open_file(t, this, name, flags)
}

fn read(t: &mut Thread, stream: Obj, buffer: &mut [u8]) -> Result<usize> {
    let fd = descriptor(t, stream)?;
    exchange(t, Request::Read { fd, offset: None }, &[], buffer).or_io_exception(t)
}

fn write(t: &mut Thread, stream: Obj, bytes: &[u8]) -> Result<()> {
    let fd = descriptor(t, stream)?;
    exchange(t, Request::Write { fd, offset: None }, bytes, &mut []).map(drop).or_io_exception(t)
}

fn read_byte(t: &mut Thread, this: Obj) -> Result<i32> {
    let mut byte = [0];
    Ok(if read(t, this, &mut byte)? == 0 { END_OF_FILE } else { byte[0].into() })
}

fn write_byte(t: &mut Thread, this: Obj, byte: i32) -> Result<()> {
    write(t, this, &[byte as u8])
}

/// Checks a part of an array, and cuts it into pieces that fit a buffer.
fn chunks(t: &mut Thread, array: Obj, offset: i32, length: i32) -> Result<impl Iterator<Item = Range<usize>> + use<>> {
    if offset < 0 || length < 0 || offset as usize + length as usize > array.length(t) {
        return Err(t.throw_without_message("java/lang/IndexOutOfBoundsException"));
    }
    let end = offset as usize + length as usize;
    Ok((offset as usize..end).step_by(CHUNK).map(move |start| start..end.min(start + CHUNK)))
}

/// Programs count on one call reading all that a file has, so this stops only at a short read.
fn read_bytes(t: &mut Thread, this: Obj, array: Obj, offset: i32, length: i32) -> Result<i32> {
    let mut total = 0;
    for chunk in chunks(t, array, offset, length)? {
        let mut buffer = alloc::vec![0; chunk.len()];
        let count = read(t, this, &mut buffer)?;
        array.elements_mut(t)[chunk.start..][..count].copy_from_slice(&buffer[..count]);
        total += count as i32;
        if count < chunk.len() {
            break;
        }
    }
    Ok(if total == 0 && length > 0 { END_OF_FILE } else { total })
}

fn write_bytes(t: &mut Thread, this: Obj, array: Obj, offset: i32, length: i32) -> Result<()> {
    for chunk in chunks(t, array, offset, length)? {
        let buffer = array.elements(t)[chunk].to_vec();
        write(t, this, &buffer)?;
    }
    Ok(())
}

fn seek(t: &mut Thread, stream: Obj, to: Position) -> Result<i64> {
    let fd = descriptor(t, stream)?;
    Ok(ask(t, Request::Seek { fd, to }).and_then(Reply::number).or_io_exception(t)? as i64)
}

fn position(t: &mut Thread, this: Obj) -> Result<i64> {
    seek(t, this, Position::Current(0))
}

fn skip(t: &mut Thread, this: Obj, distance: i64) -> Result<i64> {
    seek(t, this, Position::Current(distance)).map(|_| distance)
}

fn length(t: &mut Thread, this: Obj) -> Result<i64> {
    let fd = descriptor(t, this)?;
    Ok(ask(t, Request::StatOpen { fd }).and_then(Reply::stat).or_io_exception(t)?.size as i64)
}

fn set_length(t: &mut Thread, this: Obj, length: i64) -> Result<()> {
    let fd = descriptor(t, this)?;
    ask(t, Request::Truncate { fd, length: length as u64 }).or_io_exception(t)?;
    if position(t, this)? > length {
        seek(t, this, Position::End(0))?;
    }
    Ok(())
}

fn available(t: &mut Thread, this: Obj) -> Result<i32> {
    let fd = descriptor(t, this)?;
    let count = ask(t, Request::Available { fd }).and_then(Reply::number).or_io_exception(t)?;
    Ok(count.try_into().unwrap_or(i32::MAX))
}

fn is_terminal(t: &mut Thread, fd: Fd) -> bool {
    holds(t, Request::IsTerminal { fd })
}

/// One bit for each standard stream that is a terminal.
fn terminal_streams(t: &mut Thread) -> i32 {
    [Fd::STDIN, Fd::STDOUT, Fd::STDERR].into_iter().map(|fd| i32::from(is_terminal(t, fd)) << fd.0).sum()
}

fn set_echo(t: &mut Thread, echo: bool) -> Result<bool> {
    Ok(ask(t, Request::SetEcho { fd: Fd::STDIN, echo }).and_then(Reply::number).or_io_exception(t)? == 1)
}
