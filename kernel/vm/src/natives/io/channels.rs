//! `FileChannel` and mapped buffers.

use super::{IO_EXCEPTION, OrThrow, ask, close, copy, fd_of, native_bytes, pipes::interruptibly};
use crate::prelude::*;
use core::{sync::atomic::AtomicU32, time::Duration};
use hotplate_platform::{FileMapping, layout::PAGE};
use hotplate_protocol::{Errno, Fd, LockKind, Position, Reply, Request};

natives! {
    "sun/nio/ch/FileDispatcherImpl" {
        "init" => |_: &mut Thread| (),
        "read0" => |t: &mut Thread, file: Obj, address: i64, length: i32| read(t, file, address, length, POSITION),
        "pread0" => read,
        "readv0" => read_scattered,
        "write0" => |t: &mut Thread, file: Obj, address: i64, length: i32| write(t, file, address, length, POSITION),
        "pwrite0" => write,
        "writev0" => write_gathered,
        "force0" => force,
        "seek0" => seek,
        "truncate0" => truncate,
        "size0" => size,
        "lock0" => lock,
        "release0" => release,
        "close0" => |t: &mut Thread, file: Obj| close(t, fd_of(t, file)).or_io_exception(t),
        "closeIntFD" => |t: &mut Thread, fd: Fd| close(t, fd).or_io_exception(t),
        "setDirect0" => block_size,
        "canTransferToFromOverlappedMap0" => |_: &mut Thread| true,
    }
    "sun/nio/ch/FileChannelImpl" {
        // This one returns the granularity of mappings.
        "initIDs" => |_: &mut Thread| PAGE as i64,
        "map0" => map,
        "unmap0" => unmap,
        "transferTo0" => transfer,
        "maxDirectTransferSize0" => |_: &mut Thread| i32::MAX,
    }
    "java/nio/MappedMemoryUtils" {
        "force0" => force_mapping,
        "isLoaded0" => is_loaded,
        // Both are only advice, and the library touches the pages itself.
        "load0" => |_: &mut Thread| (),
        "unload0" => |_: &mut Thread| (),
    }
    "sun/nio/ch/FileKey" {
        "init" => identify_file,
    }
    "sun/nio/ch/IOUtil" {
        "fdVal" => |t: &mut Thread, file: Obj| fd_of(t, file).0,
        "setfdVal" => |t: &mut Thread, file: Obj, fd: i32| file.set(t, "fd", fd),
        "iovMax" => |_: &mut Thread| MAX_VECTORS,
    }
}

const DONE: i32 = 0;
const END_OF_FILE: i32 = -1;
const UNAVAILABLE: i32 = -2;
const INTERRUPTED: i32 = -3;
/// As an offset: the file's own position.
const POSITION: i64 = -1;
const MAX_VECTORS: i32 = 1024;
const LOCK_RETRY: Duration = Duration::from_millis(5);

/// C's `struct iovec`.
#[repr(C)]
struct Vector {
    address: i64,
    length: i64,
}

/// Returns the count, or why the request did not wait.
fn move_bytes(t: &mut Thread, fd: Fd, request: Request, input: &[u8], output: &mut [u8]) -> Result<i32> {
    match interruptibly(t, fd, || platform().call(&request, input, output)).and_then(Reply::number) {
        Err(Errno::EAGAIN) => Ok(UNAVAILABLE),
        Err(Errno::EINTR) => Ok(INTERRUPTED),
        count => Ok(count.or_io_exception(t)? as i32),
    }
}

fn read(t: &mut Thread, file: Obj, address: i64, length: i32, offset: i64) -> Result<i32> {
    let fd = fd_of(t, file);
    // SAFETY: the library passes a direct buffer, and keeps it reachable.
    let buffer = unsafe { native_bytes(address, length as usize) };
    let count = move_bytes(t, fd, Request::Read { fd, offset: offset.try_into().ok() }, &[], buffer)?;
    Ok(if count == 0 { END_OF_FILE } else { count })
}

fn write(t: &mut Thread, file: Obj, address: i64, length: i32, offset: i64) -> Result<i32> {
    let fd = fd_of(t, file);
    // SAFETY: the library passes a direct buffer, and keeps it reachable.
    let bytes = unsafe { native_bytes(address, length as usize) };
    move_bytes(t, fd, Request::Write { fd, offset: offset.try_into().ok() }, bytes, &mut [])
}

/// Moves the bytes of each vector in turn, until one falls short. `transfer` is also given the count so far.
fn each_vector(address: i64, count: i32, mut transfer: impl FnMut(&Vector, i64) -> Result<i32>) -> Result<i64> {
    let mut total = 0;
    // SAFETY: the library passes its thread's own array of vectors.
    for vector in unsafe { core::slice::from_raw_parts(address as *const Vector, count as usize) } {
        match i64::from(transfer(vector, total)?) {
            status @ ..0 => return Ok(if total == 0 { status } else { total }),
            moved if moved < vector.length => return Ok(total + moved),
            moved => total += moved,
        }
    }
    Ok(total)
}

/// Once it has some bytes, it waits for no more.
fn read_scattered(t: &mut Thread, file: Obj, vectors: i64, count: i32) -> Result<i64> {
    each_vector(vectors, count, |vector, total| {
        if total > 0 && ask(t, Request::Available { fd: fd_of(t, file) }).and_then(Reply::number) == Ok(0) {
            return Ok(UNAVAILABLE);
        }
        read(t, file, vector.address, vector.length as i32, POSITION)
    })
}

fn write_gathered(t: &mut Thread, file: Obj, vectors: i64, count: i32) -> Result<i64> {
    each_vector(vectors, count, |vector, _| write(t, file, vector.address, vector.length as i32, POSITION))
}

fn transfer(t: &mut Thread, _this: Obj, from: Obj, offset: i64, count: i64, to: Obj) -> Result<i64> {
    let (from, to) = (fd_of(t, from), fd_of(t, to));
    Ok(copy(t, from, Some(offset as u64), to, count as u64).or_io_exception(t)? as i64)
}

fn force(t: &mut Thread, file: Obj, metadata: bool) -> Result<i32> {
    ask(t, Request::Sync { fd: fd_of(t, file), metadata }).map(|_| DONE).or_io_exception(t)
}

fn seek(t: &mut Thread, file: Obj, offset: i64) -> Result<i64> {
    let to = offset.try_into().map_or(Position::Current(0), Position::Start);
    Ok(ask(t, Request::Seek { fd: fd_of(t, file), to }).and_then(Reply::number).or_io_exception(t)? as i64)
}

fn truncate(t: &mut Thread, file: Obj, length: i64) -> Result<i32> {
    ask(t, Request::Truncate { fd: fd_of(t, file), length: length as u64 }).map(|_| DONE).or_io_exception(t)
}

fn size(t: &mut Thread, file: Obj) -> Result<i64> {
    Ok(ask(t, Request::StatOpen { fd: fd_of(t, file) }).and_then(Reply::stat).or_io_exception(t)?.size as i64)
}

/// Direct I/O asks for no caching in the guest, where there is none. The library needs the unit to align to.
fn block_size(t: &mut Thread, file: Obj) -> Result<i32> {
    let path = ask(t, Request::PathOf { fd: fd_of(t, file) }).and_then(Reply::bytes).or_io_exception(t)?;
    Ok(ask(t, Request::Space { path }).and_then(Reply::space).or_io_exception(t)?.block_size as i32)
}

fn identify_file(t: &mut Thread, this: Obj, file: Obj) -> Result<()> {
    let stat = ask(t, Request::StatOpen { fd: fd_of(t, file) }).and_then(Reply::stat).or_io_exception(t)?;
    this.set(t, "st_dev", stat.device as i64);
    this.set(t, "st_ino", stat.inode as i64);
    Ok(())
}

fn lock_request(fd: Fd, kind: LockKind, start: i64, length: i64) -> Request {
    Request::Lock { fd, kind, start: start as u64, length: if length == i64::MAX { 0 } else { length as u64 } }
}

/// The library retries an interrupted attempt while the channel is open. Waiting that way keeps `lock` interruptible.
fn lock(t: &mut Thread, file: Obj, blocking: bool, start: i64, length: i64, shared: bool) -> Result<i32> {
    const NO_LOCK: i32 = -1;
    const TRY_AGAIN: i32 = 2;
    let kind = if shared { LockKind::Shared } else { LockKind::Exclusive };
    match ask(t, lock_request(fd_of(t, file), kind, start, length)) {
        Err(Errno::EAGAIN) if blocking => {
            t.blocked(|| platform().wait(&AtomicU32::new(0), 0, Some(LOCK_RETRY)));
            Ok(TRY_AGAIN)
        }
        Err(Errno::EAGAIN) => Ok(NO_LOCK),
        locked => locked.map(|_| DONE).or_io_exception(t),
    }
}

fn release(t: &mut Thread, file: Obj, start: i64, length: i64) -> Result<()> {
    ask(t, lock_request(fd_of(t, file), LockKind::Unlocked, start, length)).map(drop).or_io_exception(t)
}

fn map(t: &mut Thread, this: Obj, mode: i32, offset: i64, length: i64, synchronous: bool) -> Result<i64> {
    if synchronous {
        return Err(t.throw(IO_EXCEPTION, "map with mode MAP_SYNC unsupported"));
    }
    let mode = [FileMapping::ReadOnly, FileMapping::Shared, FileMapping::Private][mode as usize];
    let file = this.object(t, "fd");
    let fd = t.non_null(file).map(|file| fd_of(t, file))?;
    match t.blocked(|| platform().map_file(fd, offset as u64, length as usize, mode)) {
        // The library then collects garbage, which unmaps dead buffers, and tries again.
        Err(Errno::ENOMEM) => Err(t.throw(throws::OUT_OF_MEMORY, "Map failed")),
        address => Ok(address.or_io_exception(t)? as i64),
    }
}

fn unmap(t: &mut Thread, address: i64, length: i64) -> i32 {
    // SAFETY: the library unmaps a whole mapping, once its buffer is unreachable.
    t.blocked(|| unsafe { platform().unmap_file(address as usize..(address + length) as usize) });
    DONE
}

fn force_mapping(t: &mut Thread, _file: Obj, address: i64, length: i64) -> Result<()> {
    t.blocked(|| platform().sync_file(address as usize..(address + length) as usize)).or_io_exception(t)
}

/// A platform cannot say which pages are resident, so this makes them so.
fn is_loaded(t: &mut Thread, address: i64, length: i64) -> bool {
    for page in (address..address + length).step_by(PAGE) {
        // SAFETY: the library passes a live mapping.
        t.blocked(|| unsafe { (page as *const u8).read_volatile() });
    }
    true
}
