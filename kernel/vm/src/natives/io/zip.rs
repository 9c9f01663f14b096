//! `Inflater` and checksums, on zlib's interface. The library checks bounds, and lets one thread at a time use a stream.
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
            set_dictionary(t, stream, Array(array, offset, length))
        },
        "setDictionaryBuffer" => |t: &mut Thread, stream: Stream, address: i64, length: i32| {
            set_dictionary(t, stream, Direct(address, length))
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
        "reset" => |_: &mut Thread, stream: Stream| stream.reset(),
        "end" => |_: &mut Thread, stream: Stream| stream.end(),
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

#[derive(Clone, Copy)]
pub(super) enum Bytes {
    /// An array, an offset and a length.
    Array(Obj, i32, i32),
    /// An address and a length.
    Direct(i64, i32),
}

use Bytes::{Array, Direct};

impl Bytes {
    pub(super) fn get(self, t: &mut Thread) -> &mut [u8] {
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

impl Stream {
    fn reset(self) {
        // SAFETY: the stream is initialized, so this cannot fail.
        unsafe { zlib::inflateReset(self.0) };
    }

    fn end(self) {
        // SAFETY: `new_inflater` leaked the box, and this is its last use.
        unsafe {
            zlib::inflateEnd(self.0);
            drop(Box::from_raw(self.0));
        }
    }

    fn throw(&self, t: &mut Thread, class: &str) -> Thrown {
        if self.0.msg.is_null() {
            return t.throw_without_message(class);
        }
        // SAFETY: zlib's messages are constant C strings.
        t.throw(class, unsafe { CStr::from_ptr(self.0.msg) }.to_string_lossy())
    }
}

/// As the library unpacks it. The top bit is `Inflater`'s `needDict`, or `Deflater`'s `setParams`.
pub(super) fn packed(read: u32, written: u32, is_finished: bool, top_bit: bool) -> i64 {
    i64::from(read) | i64::from(written) << 31 | i64::from(is_finished) << 62 | i64::from(top_bit) << 63
}

fn new_inflater(t: &mut Thread, is_raw: bool) -> Result<i64> {
    let mut stream = Box::new(z_stream::default());
    // zlib takes a negative size for a stream without header and checksum.
    let window = if is_raw { -WINDOW_BITS } else { WINDOW_BITS };
    // SAFETY: the stream is new.
    match unsafe { zlib::inflateInit2_(&mut *stream, window, zlib::zlibVersion(), size_of::<z_stream>() as i32) } {
        zlib::Z_OK => Ok(Box::into_raw(stream) as i64),
        _ => Err(t.throw_without_message(throws::OUT_OF_MEMORY)),
    }
}

fn set_dictionary(t: &mut Thread, stream: Stream, dictionary: Bytes) -> Result<()> {
    let dictionary = dictionary.get(t);
    // SAFETY: the stream is initialized, and copies the bytes.
    let status = unsafe { zlib::inflateSetDictionary(stream.0, dictionary.as_ptr(), dictionary.len() as u32) };
    if status == zlib::Z_OK { Ok(()) } else { Err(stream.throw(t, throws::ILLEGAL_ARGUMENT)) }
}

fn inflate(t: &mut Thread, this: Obj, stream: Stream, input: Bytes, output: Bytes) -> Result<i64> {
    let input = input.get(t);
    (stream.0.next_in, stream.0.avail_in) = (input.as_ptr(), input.len() as u32);
    let output = output.get(t);
    (stream.0.next_out, stream.0.avail_out) = (output.as_mut_ptr(), output.len() as u32);
    let (offered, room) = (stream.0.avail_in, stream.0.avail_out);
    // SAFETY: the stream is initialized, and has its buffers.
    let status = unsafe { zlib::inflate(stream.0, zlib::Z_SYNC_FLUSH) };
    let (read, written) = (offered - stream.0.avail_in, room - stream.0.avail_out);
    match status {
        zlib::Z_OK | zlib::Z_STREAM_END | zlib::Z_NEED_DICT | zlib::Z_BUF_ERROR => {
            Ok(packed(read, written, status == zlib::Z_STREAM_END, status == zlib::Z_NEED_DICT))
        }
        zlib::Z_DATA_ERROR => {
            this.set(t, "inputConsumed", read);
            this.set(t, "outputConsumed", written);
            Err(stream.throw(t, "java/util/zip/DataFormatException"))
        }
        _ => Err(stream.throw(t, throws::INTERNAL_ERROR)),
    }
}
