//! `java.util.zip.Deflater`. The library checks its arguments, and lets one thread at a time use a stream.

use super::zip::{
    Bytes::{self, Array, Direct},
    packed,
};
use crate::{natives::binding::Parameter, prelude::*};
use hotplate_deflate::{Buffers, Deflater, Flush, Level, Strategy};

natives! {
    "java/util/zip/Deflater" {
        "init" => create,
        "setDictionary" => |t: &mut Thread, stream: Stream, array: Obj, offset: i32, length: i32| {
            set_dictionary(t, stream, Array(array, offset, length))
        },
        "setDictionaryBuffer" => |t: &mut Thread, stream: Stream, address: i64, length: i32| {
            set_dictionary(t, stream, Direct(address, length))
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
        "getAdler" => |_: &mut Thread, stream: Stream| stream.0.checksum() as i32,
        "reset" => |_: &mut Thread, stream: Stream| stream.0.reset(),
        // SAFETY: `create` leaked this box, and this is its last use.
        "end" => |_: &mut Thread, stream: Stream| drop(unsafe { Box::from_raw(stream.0) }),
    }
}

/// A `long` parameter that is the address of a boxed deflater.
struct Stream(&'static mut Deflater);

impl Parameter for Stream {
    unsafe fn from_word(_: &mut Thread, word: u64) -> Result<Self> {
        // SAFETY: the library passes what `init` returned, under the stream's lock, and never after `end`.
        Ok(Self(unsafe { &mut *(word as *mut Deflater) }))
    }
}

fn level_of(code: i32) -> Option<Level> {
    match code {
        -1 => Some(6),
        0..=9 => Some(code as Level),
        _ => None,
    }
}

fn strategy_of(code: i32) -> Strategy {
    [Strategy::Default, Strategy::Filtered, Strategy::HuffmanOnly][code as usize]
}

fn create(t: &mut Thread, level: i32, strategy: i32, is_raw: bool) -> Result<i64> {
    let level = level_of(level).ok_or_else(|| t.throw_without_message(throws::ILLEGAL_ARGUMENT))?;
    let deflater = Deflater::new(level, strategy_of(strategy), is_raw);
    Ok(Box::into_raw(Box::new(deflater.ok_or_else(|| t.throw_without_message(throws::OUT_OF_MEMORY))?)) as i64)
}

fn set_dictionary(t: &mut Thread, stream: Stream, dictionary: Bytes) -> Result<()> {
    let is_in_time = stream.0.set_dictionary(dictionary.get(t));
    if is_in_time {
        Ok(())
    } else {
        Err(t.throw(throws::ILLEGAL_ARGUMENT, "unknown error in checkSetDictionaryResult"))
    }
}

/// If the lowest bit of `change` is set, the next two are a new strategy, and the rest a new level.
fn deflate(t: &mut Thread, Stream(deflater): Stream, input: Bytes, output: Bytes, flush: i32, change: i32) -> i64 {
    // SAFETY: nothing moves until this returns. A program that lets the two overlap gets garbage, as on `java`.
    let mut buffers = Buffers { input: unsafe { &*core::ptr::from_mut(input.get(t)) }, output: output.get(t) };
    let (offered, room) = (buffers.input.len(), buffers.output.len());
    let is_unchanged = if change & 1 != 0 {
        !deflater.change(
            &mut buffers,
            level_of(change >> 3).expect("the library checks it"),
            strategy_of(change >> 1 & 3),
        )
    } else {
        deflater
            .deflate(&mut buffers, [Flush::None, Flush::None, Flush::Sync, Flush::Full, Flush::Finish][flush as usize]);
        false
    };
    packed(
        (offered - buffers.input.len()) as u32,
        (room - buffers.output.len()) as u32,
        deflater.is_finished(),
        is_unchanged,
    )
}
