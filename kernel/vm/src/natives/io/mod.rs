//! Files, streams and compression.
//!
//! The number in a `FileDescriptor` is the host's [`Fd`]. Every request to the host runs blocked, and arrays move
//! while a thread is blocked, so bytes pass through a buffer outside the Java heap.

pub mod channels;
pub mod deflater;
pub mod file_system;
pub mod paths;
pub mod pipes;
pub mod preferences;
pub mod streams;
pub mod zip;

use crate::prelude::*;
use hotplate_protocol::{Errno, Fd, Reply, Request, Timestamp};

const IO_EXCEPTION: &str = "java/io/IOException";
/// The largest buffer for one request. It is more than a pipe holds, so only a file fills it.
const CHUNK: usize = 256 << 10;

type HostResult<T> = core::result::Result<T, Errno>;

fn ask(t: &mut Thread, request: Request) -> HostResult<Reply> {
    t.blocked(|| platform().ask(&request))
}

/// Makes a request that moves bytes, and returns their count.
fn exchange(t: &mut Thread, request: Request, input: &[u8], output: &mut [u8]) -> HostResult<usize> {
    if let Request::Write { fd: Fd::STDOUT, .. } = request {
        vm().output_line.note(input);
    }
    loop {
        match t.blocked(|| platform().call(&request, input, output)) {
            // The interrupt was meant for a channel on the same file.
            Err(Errno::EINTR) => {}
            reply => return Ok(reply?.number()? as usize),
        }
    }
}

fn open(t: &mut Thread, path: Vec<u8>, flags: i32, mode: u32) -> HostResult<Fd> {
    Ok(Fd(ask(t, Request::Open { path, flags, mode })?.number()? as i32))
}

/// The standard streams stay open on the host, since the VM reports through them.
fn close(t: &mut Thread, fd: Fd) -> HostResult<()> {
    if fd.0 <= Fd::STDERR.0 { Ok(()) } else { ask(t, Request::Close { fd }).map(drop) }
}

/// Copies up to `limit` bytes to the position of `to`, from `offset` or else from the position of `from`.
fn copy(t: &mut Thread, from: Fd, offset: Option<u64>, to: Fd, limit: u64) -> HostResult<u64> {
    let mut buffer = alloc::vec![0; limit.min(CHUNK as u64) as usize];
    let mut copied = 0;
    while copied < limit {
        let wanted = (limit - copied).min(CHUNK as u64) as usize;
        let read = Request::Read { fd: from, offset: offset.map(|offset| offset + copied) };
        match exchange(t, read, &[], &mut buffer[..wanted])? {
            0 => break,
            count => copied += exchange(t, Request::Write { fd: to, offset: None }, &buffer[..count], &mut [])? as u64,
        }
    }
    Ok(copied)
}

/// The number in a `java.io.FileDescriptor`.
fn fd_of(t: &Thread, descriptor: Obj) -> Fd {
    Fd(descriptor.get(t, "fd"))
}

/// `count` units since 1970, with `per_second` of them in a second.
fn timestamp(count: i64, per_second: i64) -> Option<Timestamp> {
    let nanoseconds = count.rem_euclid(per_second) * (1_000_000_000 / per_second);
    Some(Timestamp { seconds: count.div_euclid(per_second), nanoseconds: nanoseconds as u32 })
}

/// Memory outside the Java heap, as the class library names it.
///
/// # Safety
/// The library owns these bytes, and keeps them for the length of the native call.
unsafe fn native_bytes<'a>(address: i64, length: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise. An empty buffer may have the address zero.
    if length == 0 { &mut [] } else { unsafe { core::slice::from_raw_parts_mut(address as *mut u8, length) } }
}

/// Turns the host's error into the exception that the calling package expects.
trait OrThrow<T> {
    fn or_io_exception(self, t: &mut Thread) -> Result<T>;
    fn or_unix_exception(self, t: &mut Thread) -> Result<T>;
}

impl<T> OrThrow<T> for HostResult<T> {
    fn or_io_exception(self, t: &mut Thread) -> Result<T> {
        self.map_err(|errno| t.throw(IO_EXCEPTION, errno))
    }

    fn or_unix_exception(self, t: &mut Thread) -> Result<T> {
        self.map_err(|errno| t.throw_constructed("sun/nio/fs/UnixException", "(I)V", &[errno.0.into()]))
    }
}

fn host_encoding(t: &mut Thread) -> Result<Obj> {
    let property = vm().config.platform_properties.iter().find(|(name, _)| name == "sun.jnu.encoding");
    t.new_string(&property.expect("the launcher names the host's encoding").1)
}

/// A string in the host's encoding. ASCII, which all those encodings extend, needs no Java code.
pub fn encode(t: &mut Thread, string: Obj) -> Result<Vec<u8>> {
    let text = string.to_text(t);
    if text.is_ascii() {
        return Ok(text.into_bytes());
    }
    let encoding = host_encoding(t)?;
    let bytes = t.call_virtual(string, "getBytes", "(Ljava/lang/String;)[B", &[encoding.into()])?.object();
    Ok(t.non_null(bytes)?.elements(t).to_vec())
}

pub fn decode(t: &mut Thread, bytes: &[u8]) -> Result<Obj> {
    if bytes.is_ascii() {
        return t.new_string_modified(bytes);
    }
    let arguments = [t.new_primitive_array(bytes)?.into(), host_encoding(t)?.into()];
    t.construct("java/lang/String", "([BLjava/lang/String;)V", &arguments)
}
