//! `codeheap`, `blobs` and `stubs`. Blobs are listed only at a safepoint, where none can be freed.

use super::{Console, Outcome, World, hex};
use crate::{
    compiled::{self, CompiledMethod},
    prelude::*,
    stubs::Memory,
};
use core::ops::Range;
use hotplate_code::{BlobKind, CodeAddr, CodeBlob, SEGMENT, StubInterface, StubQueue};
use hotplate_console::{record, unknown};

const COLUMNS: usize = 64;
const MAX_ROWS: u32 = 16;
const FREE: char = '.';

/// A `StubQueue`, whatever its stubs are.
pub struct Queue {
    pub blob: CodeBlob,
    /// Oldest first.
    pub stubs: Vec<(Range<CodeAddr>, String)>,
}

impl Queue {
    fn of<S: StubInterface + Clone>(queue: &StubQueue<S, Memory>) -> Self {
        let stubs = queue.stubs().into_iter().map(|stub| (stub.code, format!("{}", stub.data))).collect();
        Self { blob: queue.blob(), stubs }
    }
}

/// That of the inline caches exists from the first compilation on, and is empty at a safepoint.
pub fn queues() -> Vec<Queue> {
    [Queue::of(vm().interpreter.codelets())].into_iter().chain(compiled::inline_cache_stubs().map(Queue::of)).collect()
}

/// A compiled method's name says which loop it is entered at.
pub fn name(blob: CodeBlob) -> String {
    CompiledMethod::containing(blob.code_begin()).map_or(blob.name().into(), |code| format!("{}", code.unit()))
}

/// The code around an address, and how far into it that is.
pub fn describe(pc: CodeAddr) -> String {
    let Some(blob) = vm().code.cache.find(pc) else { return "no blob".into() };
    match vm().interpreter.codelets().find(pc) {
        Some(stub) => format!("{} \"{}\" + {:#x}", blob.name(), stub.data, pc - stub.code.start),
        None if pc == blob.code_begin() => name(blob),
        None => format!("{} + {:#x}", name(blob), pc - blob.code_begin()),
    }
}

pub fn kind_names() -> impl Iterator<Item = String> {
    BlobKind::ALL.into_iter().map(|kind| format!("{kind}"))
}

fn letter(kind: BlobKind) -> char {
    match kind {
        BlobKind::Ricochet => 'O',
        _ => format!("{kind}").chars().next().expect("a kind has a name"),
    }
}

/// One character for each `cell` bytes of `whole`: that of the last part that touches them.
fn picture(whole: &Range<CodeAddr>, cell: u32, parts: impl Iterator<Item = (Range<CodeAddr>, char)>) -> Vec<char> {
    let mut cells = alloc::vec![FREE; (whole.end - whole.start).div_ceil(cell) as usize];
    for (part, letter) in parts {
        let (start, end) = ((part.start - whole.start) / cell, (part.end - whole.start).div_ceil(cell));
        cells.iter_mut().take(end as usize).skip(start as usize).for_each(|cell| *cell = letter);
    }
    cells
}

pub fn heap(console: &mut Console, world: &mut World, _: &[String]) -> Outcome {
    let (cache, out) = (&vm().code.cache, &mut console.report);
    let (usage, blocks) = world.stopped(|_, _| {
        (cache.usage(), cache.blobs().map(|blob| (blob.block(), letter(blob.kind()))).collect::<Vec<_>>())
    });
    let whole = cache.range().start..cache.range().start + usage.committed;
    let cell = usage.committed.div_ceil(COLUMNS as u32 * MAX_ROWS).next_power_of_two().max(SEGMENT);
    record!(out, "codeheap" {
        start: hex(whole.start),
        capacity: usage.capacity,
        committed: usage.committed,
        used: usage.used,
        blocks: blocks.len(),
        fragmented: usage.fragmented,
        free_blocks: usage.free_blocks,
        fragmentation_percent: u64::from(fragmented) * 100 / u64::from(used + fragmented),
        segment: SEGMENT,
        cell,
    } => {
        out.text(format_args!("code heap at {start}: {}K reserved, {}K committed", capacity >> 10, committed >> 10));
        out.text(format_args!("{used} bytes used in {blocks} blocks; {fragmented} in {free_blocks} gaps: {fragmentation_percent}% fragmentation"));
        out.text(format_args!("one character is {} segments of {segment} bytes", cell / segment));
    });
    for (row, cells) in (0..).zip(picture(&whole, cell, blocks.into_iter()).chunks(COLUMNS)) {
        record!(out, "segments" { start: hex(whole.start + row * COLUMNS as u32 * cell), cells: String::from_iter(cells) } => "{start} {cells}");
    }
    let present = BlobKind::ALL.into_iter().filter(|&kind| cache.usage_of(kind).blobs > 0);
    let legend: Vec<_> =
        present.map(|kind| format!("{} {kind}", letter(kind))).chain([format!("{FREE} free")]).collect();
    legend.chunks(4).for_each(|entries| out.text(format_args!("{}", entries.join("   "))));
    Ok(())
}

pub fn blobs(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    let (cache, out) = (&vm().code.cache, &mut console.report);
    let Some(typed) = arguments.first() else {
        out.text(format_args!("{:<24} {:>6} {:>9}", "kind", "blobs", "bytes"));
        for kind in BlobKind::ALL {
            let usage = cache.usage_of(kind);
            record!(out, "blobs" { kind: format!("{kind}"), count: usage.blobs, bytes: usage.bytes } => "{kind:<24} {count:>6} {bytes:>9}");
        }
        return Ok(());
    };
    let wanted = BlobKind::ALL.into_iter().find(|kind| format!("{kind}").eq_ignore_ascii_case(typed));
    let wanted = wanted.ok_or_else(|| unknown("kind", typed, kind_names(), "`blobs` lists them"))?;
    world.stopped(|_, _| {
        for blob in cache.blobs().filter(|blob| blob.kind() == wanted) {
            record!(out, "blob" {
                kind: format!("{wanted}"),
                start: hex(blob.code_begin()),
                end: hex(blob.code_end()),
                bytes: blob.size(),
                name: name(blob),
                state: CompiledMethod::containing(blob.code_begin()).map(CompiledMethod::state),
            } => "{start}..{end} {bytes:>7}  {name}{}", state.map(|state| format!(" ({state})")).unwrap_or_default());
        }
    });
    Ok(())
}

pub fn stubs(console: &mut Console, _: &mut World, arguments: &[String]) -> Outcome {
    let (mut queues, out) = (queues(), &mut console.report);
    if let Some(typed) = arguments.first() {
        let missing = unknown("queue", typed, queues.iter().map(|queue| queue.blob.name()), "`stubs` lists them");
        queues = [queues.into_iter().find(|queue| queue.blob.name() == typed).ok_or(missing)?].into();
    }
    for Queue { blob, stubs } in queues {
        let whole = blob.code_begin()..blob.code_end();
        let cell = (whole.end - whole.start).div_ceil(COLUMNS as u32);
        record!(out, "queue" {
            name: blob.name(),
            start: hex(whole.start),
            end: hex(whole.end),
            count: stubs.len(),
            used: stubs.iter().map(|(code, _)| code.end - code.start).sum::<u32>(),
            head: hex(stubs.first().map_or(whole.start, |(code, _)| code.start)),
            tail: hex(stubs.last().map_or(whole.start, |(code, _)| code.end)),
            ring: String::from_iter(picture(&whole, cell, stubs.iter().map(|(code, _)| (code.clone(), '#')))),
        } => {
            out.text(format_args!("{name} {start}..{end}: {count} stubs, {used} bytes of code, head {head}, tail {tail}"));
            out.text(format_args!("[{ring}]"));
        });
        for (code, name) in stubs.iter().filter(|_| !arguments.is_empty()) {
            record!(out, "stub" { start: hex(code.start), bytes: code.end - code.start, name } => "{start} {bytes:>5}  {name}");
        }
    }
    Ok(())
}
