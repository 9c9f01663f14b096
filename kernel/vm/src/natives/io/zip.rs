//! `java.util.zip`, on zlib's interface. The library checks bounds, and lets one thread at a time use a stream.
//!
//! zlib works on Java arrays in place, so these natives do not block: nothing moves until they return.

use super::native_bytes;
use crate::{natives::binding::Parameter, prelude::*};
use core::ffi::CStr;
use libz_rs_sys::{self as zlib, z_stream};

natives! {
    "java/util/zip/Inflater" {
        "init" => new_inflater,
        "setDictionary" => |t: &mut Thread, stream: Stream, array: Obj, offset: i32, length: i32| {
            set_dictionary(t, stream, Array(array, offset, length), zlib::inflateSetDictionary)
        },
        "setDictionaryBuffer" => |t: &mut Thread, stream: Stream, address: i64, length: i32| {
            set_dictionary(t, stream, Direct(address, length), zlib::inflateSetDictionary)
        },
        "inflateBytesBytes" => |t: &mut Thread, this, stream, from, at, count, to, offset, room| {
            inflate(t, this, stream, Array(from, at, count), Array(to, offset, room))
        },
        "inflateBytesBuffer" => |t: &mut Thread, this, stream, from, at, count, to, room| {
            inflate(t, this, stream, Array(from, at, count), Direct(to, room))
        },
        "inflateBufferBytes" => |t: &mut Thread, this, stream, from, count, to, offset, room| {
            inflate(t, this, stream, Direct(from, count), Array(to, offset, room))
        },
        "inflateBufferBuffer" => |t: &mut Thread, this, stream, from, count, to, room| {
            inflate(t, this, stream, Direct(from, count), Direct(to, room))
        },
        "getAdler" => |_: &mut Thread, stream: Stream| stream.0.adler as i32,
        "reset" => |t: &mut Thread, stream: Stream| stream.run(t, zlib::inflateReset),
        "end" => |_: &mut Thread, stream: Stream| stream.end(zlib::inflateEnd),
    }
    "java/util/zip/Deflater" {
        "init" => new_deflater,
        "setDictionary" => |t: &mut Thread, stream: Stream, array: Obj, offset: i32, length: i32| {
            set_dictionary(t, stream, Array(array, offset, length), zlib::deflateSetDictionary)
        },
        "setDictionaryBuffer" => |t: &mut Thread, stream: Stream, address: i64, length: i32| {
            set_dictionary(t, stream, Direct(address, length), zlib::deflateSetDictionary)
        },
        "deflateBytesBytes" => |t: &mut Thread, _: Obj, stream, from, at, count, to, offset, room, flush, change| {
            deflate(t, stream, Array(from, at, count), Array(to, offset, room), flush, change)
        },
        "deflateBytesBuffer" => |t: &mut Thread, _: Obj, stream, from, at, count, to, room, flush, change| {
            deflate(t, stream, Array(from, at, count), Direct(to, room), flush, change)
        },
        "deflateBufferBytes" => |t: &mut Thread, _: Obj, stream, from, count, to, offset, room, flush, change| {
            deflate(t, stream, Direct(from, count), Array(to, offset, room), flush, change)
        },
        "deflateBufferBuffer" => |t: &mut Thread, _: Obj, stream, from, count, to, room, flush, change| {
            deflate(t, stream, Direct(from, count), Direct(to, room), flush, change)
        },
        "getAdler" => |_: &mut Thread, stream: Stream| stream.0.adler as i32,
        "reset" => |t: &mut Thread, stream: Stream| stream.run(t, zlib::deflateReset),
        "end" => |_: &mut Thread, stream: Stream| stream.end(zlib::deflateEnd),
    }
    "java/util/zip/CRC32" {
        "update" => |_: &mut Thread, sum, byte: i32| crc32(sum, &[byte as u8]),
        "updateBytes0" => |t: &mut Thread, sum, array, offset, length| crc32(sum, Array(array, offset, length).get(t)),
        "updateByteBuffer0" => |t: &mut Thread, sum, address: i64, offset: i32, length| {
            crc32(sum, Direct(address + i64::from(offset), length).get(t))
        },
    }
    "java/util/zip/Adler32" {
        "update" => |_: &mut Thread, sum, byte: i32| adler32(sum, &[byte as u8]),
        "updateBytes" => |t: &mut Thread, sum, array, offset, length| adler32(sum, Array(array, offset, length).get(t)),
        "updateByteBuffer" => |t: &mut Thread, sum, address: i64, offset: i32, length| {
            adler32(sum, Direct(address + i64::from(offset), length).get(t))
        },
    }
}

const WINDOW_BITS: i32 = 15;
const MEMORY_LEVEL: i32 = 8;
const STREAM_SIZE: i32 = size_of::<z_stream>() as i32;

#[derive(Clone, Copy)]
enum Bytes {
    /// An array, an offset and a length.
    Array(Obj, i32, i32),
    /// An address and a length.
    Direct(i64, i32),
}

use Bytes::{Array, Direct};

impl Bytes {
    fn get(self, t: &mut Thread) -> &mut [u8] {
        match self {
            Array(array, offset, length) => &mut array.elements_mut(t)[offset as usize..][..length as usize],
            // SAFETY: the library passes a direct buffer, and keeps it reachable.
            Direct(address, length) => unsafe { native_bytes(address, length as usize) },
        }
    }
}

fn crc32(sum: i32, bytes: &[u8]) -> i32 {
    zlib_rs::crc32::crc32(sum as u32, bytes) as i32
}

fn adler32(sum: i32, bytes: &[u8]) -> i32 {
    zlib_rs::adler32::adler32(sum as u32, bytes) as i32
}

/// A `long` parameter that is the address of a boxed, initialized stream.
struct Stream(&'static mut z_stream);

impl Parameter for Stream {
    unsafe fn from_word(_: &mut Thread, word: u64) -> Result<Self> {
        // SAFETY: the library passes what `init` returned, under the stream's lock, and never after `end`.
        Ok(Self(unsafe { &mut *(word as *mut z_stream) }))
    }
}

type Operation = unsafe extern "C" fn(*mut z_stream) -> i32;

impl Stream {
    fn create(t: &mut Thread, initialize: impl FnOnce(&mut z_stream) -> i32) -> Result<i64> {
        let mut stream = Box::new(z_stream::default());
        match initialize(&mut stream) {
            zlib::Z_OK => Ok(Box::into_raw(stream) as i64),
            zlib::Z_MEM_ERROR => Err(t.throw_without_message(throws::OUT_OF_MEMORY)),
            _ => Err(t.throw_without_message(throws::ILLEGAL_ARGUMENT)),
        }
    }

    fn run(self, t: &mut Thread, operation: Operation) -> Result<()> {
        // SAFETY: the stream is of the operation's kind.
        let status = unsafe { operation(self.0) };
        if status == zlib::Z_OK { Ok(()) } else { Err(self.throw(t, throws::INTERNAL_ERROR)) }
    }

    fn end(self, operation: Operation) {
        // SAFETY: the stream is of the operation's kind, and this is its last use.
        unsafe {
            operation(self.0);
            drop(Box::from_raw(self.0));
        }
    }

    /// Returns the operation's status, and how many bytes it read and wrote.
    fn step(
        &mut self,
        t: &mut Thread,
        input: Bytes,
        output: Bytes,
        operation: impl FnOnce(&mut z_stream) -> i32,
    ) -> Step {
        let stream = &mut *self.0;
        let input = input.get(t);
        (stream.next_in, stream.avail_in) = (input.as_ptr(), input.len() as u32);
        let output = output.get(t);
        (stream.next_out, stream.avail_out) = (output.as_mut_ptr(), output.len() as u32);
        let (offered, room) = (stream.avail_in, stream.avail_out);
        let status = operation(stream);
        Step { status, read: offered - stream.avail_in, written: room - stream.avail_out }
    }

    fn throw(&self, t: &mut Thread, class: &str) -> Thrown {
        if self.0.msg.is_null() {
            return t.throw_without_message(class);
        }
        // SAFETY: zlib's messages are constant C strings.
        t.throw(class, unsafe { CStr::from_ptr(self.0.msg) }.to_string_lossy())
    }
}

struct Step {
    status: i32,
    read: u32,
    written: u32,
}

impl Step {
    /// As the library unpacks it. The top bit is `Inflater`'s `needDict`, or `Deflater`'s `setParams`.
    fn packed(&self, top_bit: bool) -> i64 {
        let finished = self.status == zlib::Z_STREAM_END;
        i64::from(self.read) | i64::from(self.written) << 31 | i64::from(finished) << 62 | i64::from(top_bit) << 63
    }
}

/// zlib takes a negative size for a stream without header and checksum.
fn window_bits(raw: bool) -> i32 {
    if raw { -WINDOW_BITS } else { WINDOW_BITS }
}

fn new_inflater(t: &mut Thread, raw: bool) -> Result<i64> {
    // SAFETY: the stream is new.
    Stream::create(t, |stream| unsafe {
        zlib::inflateInit2_(stream, window_bits(raw), zlib::zlibVersion(), STREAM_SIZE)
    })
}

fn new_deflater(t: &mut Thread, level: i32, strategy: i32, raw: bool) -> Result<i64> {
    let (window, version) = (window_bits(raw), zlib::zlibVersion());
    // SAFETY: the stream is new.
    Stream::create(t, |stream| unsafe {
        zlib::deflateInit2_(stream, level, zlib::Z_DEFLATED, window, MEMORY_LEVEL, strategy, version, STREAM_SIZE)
    })
}

fn set_dictionary(
    t: &mut Thread,
    stream: Stream,
    dictionary: Bytes,
    operation: unsafe extern "C" fn(*mut z_stream, *const u8, u32) -> i32,
) -> Result<()> {
    let dictionary = dictionary.get(t);
    // SAFETY: the stream is of the operation's kind, which copies the bytes.
    let status = unsafe { operation(stream.0, dictionary.as_ptr(), dictionary.len() as u32) };
    if status == zlib::Z_OK { Ok(()) } else { Err(stream.throw(t, throws::ILLEGAL_ARGUMENT)) }
}

fn inflate(t: &mut Thread, this: Obj, mut stream: Stream, input: Bytes, output: Bytes) -> Result<i64> {
    // SAFETY: the stream is an inflater, and `step` has given it its buffers.
    let step = stream.step(t, input, output, |stream| unsafe { zlib::inflate(stream, zlib::Z_SYNC_FLUSH) });
    match step.status {
        zlib::Z_OK | zlib::Z_STREAM_END | zlib::Z_NEED_DICT | zlib::Z_BUF_ERROR => {
            Ok(step.packed(step.status == zlib::Z_NEED_DICT))
        }
        zlib::Z_DATA_ERROR => {
            this.set(t, "inputConsumed", step.read);
            this.set(t, "outputConsumed", step.written);
            Err(stream.throw(t, "java/util/zip/DataFormatException"))
        }
        _ => Err(stream.throw(t, throws::INTERNAL_ERROR)),
    }
}

/// If the lowest bit of `change` is set, the next two are a new strategy, and the rest a new level.
fn deflate(t: &mut Thread, mut stream: Stream, input: Bytes, output: Bytes, flush: i32, change: i32) -> Result<i64> {
    let changes = change & 1 != 0;
    // SAFETY: the stream is a deflater, and `step` has given it its buffers.
    let step = stream.step(t, input, output, |stream| unsafe {
        if changes { zlib::deflateParams(stream, change >> 3, change >> 1 & 3) } else { zlib::deflate(stream, flush) }
    });
    match step.status {
        zlib::Z_OK | zlib::Z_STREAM_END | zlib::Z_BUF_ERROR => {
            Ok(step.packed(changes && step.status == zlib::Z_BUF_ERROR))
        }
        _ => Err(stream.throw(t, throws::INTERNAL_ERROR)),
    }
}
