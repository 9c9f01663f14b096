//! Mapped files, read from the host when a page is first touched.
//!
//! A fault reads a run of pages, and a longer one when it follows on from the last. Read-only pages are dropped when
//! memory runs out. A page is a copy: it does not see later changes to the file, and past the file's end it is zero.

use super::{
    FILES, direct, enclosing_pages, lock, pages,
    tables::Access,
    tlb::{self, Stale},
};
use crate::host;
use alloc::{collections::BTreeMap, vec::Vec};
use core::{ops::Range, slice};
use hotplate_platform::{
    FileMapping,
    layout::PAGE,
    sync::{Mutex, SpinLock},
};
use hotplate_protocol::{Errno, Fd, Reply, Request};
use x86_64::structures::paging::{PageTableFlags as Flags, PhysFrame};

const SHORTEST_READ: usize = 16 << 10;
const LONGEST_READ: usize = 256 << 10;

#[derive(Clone)]
struct Mapping {
    /// Starts at a page boundary.
    bytes: Range<usize>,
    /// The mapping's own descriptor, and the file offset of its first byte.
    fd: Fd,
    offset: u64,
    mode: FileMapping,
    last_read: Range<usize>,
}

/// By address.
static MAPPINGS: SpinLock<BTreeMap<usize, Mapping>> = SpinLock::new(BTreeMap::new());
/// Held from clearing dirty bits until their pages are written, so that a clean page is one that the file has.
static WRITING_BACK: Mutex<()> = Mutex::new(());

pub fn is_in_file(bytes: &[u8]) -> bool {
    FILES.contains(&(bytes.as_ptr() as usize))
}

fn ask(request: &Request) -> Result<Reply, Errno> {
    host::call(request, &[], &mut [])
}

pub fn map(fd: Fd, offset: u64, length: usize, mode: FileMapping) -> Result<usize, Errno> {
    if length == 0 || offset.checked_add(length as u64).is_none() {
        return Err(Errno::EINVAL);
    }
    let fd = Fd(ask(&Request::Duplicate { fd })?.number()? as i32);
    let start = MAPPINGS.with(|mappings| {
        // First fit, with an unmapped page after each mapping.
        let fits_before = |start: usize, limit: usize| length.saturating_add(PAGE) <= limit.saturating_sub(start);
        let mut start = FILES.start;
        for other in mappings.values() {
            if fits_before(start, other.bytes.start) {
                break;
            }
            start = other.bytes.end.next_multiple_of(PAGE) + PAGE;
        }
        fits_before(start, FILES.end).then(|| {
            mappings.insert(start, Mapping { bytes: start..start + length, fd, offset, mode, last_read: 0..0 });
            start
        })
    });
    start.ok_or_else(|| ask(&Request::Close { fd }).err().unwrap_or(Errno::ENOMEM))
}

/// Like `munmap`, this has no way to report a write that fails; [`sync`] has.
pub fn unmap(start: usize) {
    let mapping = with_mapping(start, |mapping| mapping.clone()).expect("no file is mapped there");
    let _ = mapping.write_back(mapping.bytes.clone());
    // Nobody else is in the middle of writing these pages back.
    let _quiet = WRITING_BACK.lock();
    lock().release(enclosing_pages(&mapping.bytes));
    MAPPINGS.with(|mappings| mappings.remove(&start));
    let _ = ask(&Request::Close { fd: mapping.fd });
}

pub fn sync(range: Range<usize>) -> Result<(), Errno> {
    let mapping = with_mapping(range.start, |mapping| mapping.clone()).ok_or(Errno::ENOMEM)?;
    if mapping.mode == FileMapping::Shared {
        mapping.write_back(range)?;
        ask(&Request::Sync { fd: mapping.fd, metadata: false })?;
    }
    Ok(())
}

pub fn write_back_all() {
    for mapping in MAPPINGS.with(|mappings| mappings.values().cloned().collect::<Vec<_>>()) {
        let _ = mapping.write_back(mapping.bytes.clone());
    }
}

/// Satisfies a fault. Returns whether a file is mapped at the address.
pub fn read_around(address: usize) -> Result<bool, Errno> {
    let Some(mapping) = with_mapping(address, |mapping| mapping.plan_read(address)) else { return Ok(false) };
    mapping.read(mapping.last_read.clone()).map(|()| true)
}

fn with_mapping<R>(address: usize, action: impl FnOnce(&mut Mapping) -> R) -> Option<R> {
    MAPPINGS.with(|mappings| {
        let (_, mapping) = mappings.range_mut(..=address).next_back()?;
        enclosing_pages(&mapping.bytes).contains(&address).then(|| action(mapping))
    })
}

impl Mapping {
    /// Returns a copy whose `last_read` is the pages to read for a fault.
    fn plan_read(&mut self, address: usize) -> Self {
        let page = address & !(PAGE - 1);
        let (start, length) = if page == self.last_read.end {
            (page, (2 * self.last_read.len()).clamp(SHORTEST_READ, LONGEST_READ))
        } else {
            (page - (page - self.bytes.start) % SHORTEST_READ, SHORTEST_READ)
        };
        self.last_read = start..enclosing_pages(&self.bytes).end.min(start + length);
        self.clone()
    }

    fn offset_of(&self, address: usize) -> Option<u64> {
        Some(self.offset + (address - self.bytes.start) as u64)
    }

    /// Fills new frames, and only then maps them, so no other thread sees half a page.
    fn read(&self, range: Range<usize>) -> Result<(), Errno> {
        let frames: Vec<PhysFrame> = pages(range.clone()).map(|_| lock().take_zeroed()).collect();
        // SAFETY: the frames are this function's alone.
        let contents =
            |frame: &PhysFrame| unsafe { slice::from_raw_parts_mut(direct(frame.start_address()).as_ptr(), PAGE) };
        let mut buffers: Vec<_> = frames.iter().map(contents).collect();
        let request = Request::Read { fd: self.fd, offset: self.offset_of(range.start) };
        let result = host::call_scattered(&request, &[], &mut buffers);

        let is_read_only = self.mode == FileMapping::ReadOnly;
        let mut memory = lock();
        memory.files_end = memory.files_end.max(range.end);
        for (page, &frame) in pages(range).zip(&frames) {
            let entry = memory.make_entry(page);
            if result.is_ok() && entry.is_unused() {
                entry.set_frame(frame, if is_read_only { Access::READ } else { Access::CLEAN_DATA });
                memory.cached += usize::from(is_read_only);
            } else {
                // SAFETY: the frame was never mapped.
                unsafe { memory.frames.give_back(frame) };
            }
        }
        result.map(drop)
    }

    /// Writes the dirty pages of a shared mapping that hold these bytes.
    fn write_back(&self, range: Range<usize>) -> Result<(), Errno> {
        if self.mode != FileMapping::Shared {
            return Ok(());
        }
        let _writing = WRITING_BACK.lock();
        let mut runs: Vec<Range<usize>> = Vec::new();
        for page in pages(enclosing_pages(&(range.start..range.end.min(self.bytes.end)))) {
            let was_dirty = {
                let mut memory = lock();
                let entry = memory.entry(page).filter(|entry| entry.flags().contains(Flags::DIRTY));
                entry.map(|entry| entry.set_flags(Access::CLEAN_DATA)).is_some()
            };
            match runs.last_mut() {
                _ if !was_dirty => {}
                Some(run) if run.end == page && run.len() < LONGEST_READ => run.end += PAGE,
                _ => runs.push(page..page + PAGE),
            }
        }
        if !runs.is_empty() {
            // From here on a store makes its page dirty again.
            tlb::shoot_down(Stale::EVERYTHING);
        }
        runs.into_iter().try_for_each(|run| {
            // SAFETY: the pages are present, and `unmap` waits for `WRITING_BACK`.
            let bytes =
                unsafe { slice::from_raw_parts(run.start as *const u8, run.end.min(self.bytes.end) - run.start) };
            host::call(&Request::Write { fd: self.fd, offset: self.offset_of(run.start) }, bytes, &mut []).map(drop)
        })
    }
}
