//! The fixed address space, W^X code memory and mapped files.
//!
//! Code is shared anonymous memory, executable at its own address. A write window is a second mapping of the same
//! pages, which exists only while the window is open.

use hotplate_platform::{
    Exhausted, FileMapping,
    heap::Backing,
    layout::{ARMED_PAGE, CARD_TABLE, CODE, COLLECTOR_TABLES, JAVA_HEAP, PAGE, POLLING_PAGE},
};
use hotplate_protocol::Errno;
use libc::{
    MAP_ANONYMOUS, MAP_FIXED_NOREPLACE, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED, PROT_EXEC, PROT_NONE, PROT_READ,
    PROT_WRITE, c_int,
};
use rustix::thread::{MembarrierCommand, membarrier};
use std::{
    fs::File,
    io,
    ops::Range,
    os::fd::{AsFd, AsRawFd, BorrowedFd},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

const DATA_RANGES: [Range<usize>; 3] = [CARD_TABLE, COLLECTOR_TABLES, JAVA_HEAP];
const POLLING_RANGE: Range<usize> = POLLING_PAGE..POLLING_PAGE + PAGE;
const READ_WRITE: c_int = PROT_READ | PROT_WRITE;

fn last_errno() -> Errno {
    io::Error::last_os_error().raw_os_error().map_or(Errno::EIO, Errno)
}

fn mapped(address: *mut libc::c_void) -> Result<usize, Errno> {
    if address == libc::MAP_FAILED { Err(last_errno()) } else { Ok(address as usize) }
}

/// Maps zeroed pages where nothing is mapped yet.
fn map_at(range: Range<usize>, protection: c_int, sharing: c_int) -> Result<usize, Errno> {
    let flags = sharing | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    // SAFETY: the call replaces no mapping.
    mapped(unsafe { libc::mmap(range.start as _, range.len(), protection, flags, -1, 0) })
}

/// Maps zeroed, writable pages anywhere.
pub(crate) fn map_anywhere(length: usize) -> Result<Range<usize>, Errno> {
    // SAFETY: the kernel picks an unused address.
    let start = mapped(unsafe { libc::mmap(0 as _, length, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) })?;
    Ok(start..start + length)
}

/// # Safety
/// No Rust reference relies on the access that this takes away.
unsafe fn protect(range: Range<usize>, protection: c_int) -> Result<(), Exhausted> {
    // SAFETY: the caller's promise.
    if unsafe { libc::mprotect(range.start as _, range.len(), protection) } == 0 { Ok(()) } else { Err(Exhausted) }
}

/// # Safety
/// Nothing uses the pages any more.
pub(crate) unsafe fn unmap(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(range.start as _, range.len()) };
}

fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Backs the global allocator.
pub struct HeapPages;

// SAFETY: nothing else maps pages in the kernel heap's range, and `map_at` fails rather than replace any.
unsafe impl Backing for HeapPages {
    fn commit(range: Range<usize>) -> Result<(), Exhausted> {
        map_at(range, READ_WRITE, MAP_PRIVATE).map(drop).map_err(|_| Exhausted)
    }

    fn disable_preemption() {}
    fn enable_preemption() {}

    /// Linux may have descheduled the lock's holder.
    fn relax() {
        std::thread::yield_now();
    }
}

pub(crate) struct AddressSpace {
    /// A mapping of all code pages that allows no access. Windows are cut from it.
    code_template: usize,
    code_end: AtomicUsize,
}

impl AddressSpace {
    pub fn reserve() -> io::Result<Self> {
        let reserve = || {
            for range in DATA_RANGES {
                map_at(range, PROT_NONE, MAP_PRIVATE)?;
            }
            map_at(POLLING_RANGE, PROT_READ, MAP_PRIVATE)?;
            map_at(ARMED_PAGE..ARMED_PAGE + PAGE, PROT_NONE, MAP_PRIVATE)?;
            map_at(CODE, PROT_NONE, MAP_SHARED)?;
            alias(CODE)
        };
        let code_template = reserve()
            .map_err(|errno| io::Error::other(format!("cannot reserve the low 4 GB of addresses: {errno}")))?;
        // SAFETY: advice changes no contents. Where huge pages are off, it is refused and nothing is lost.
        unsafe { libc::madvise(JAVA_HEAP.start as _, JAVA_HEAP.len(), libc::MADV_HUGEPAGE) };
        let _ = membarrier(MembarrierCommand::RegisterPrivateExpeditedSyncCore);
        Ok(Self { code_template, code_end: AtomicUsize::new(CODE.start) })
    }

    pub fn commit_code(&self, range: Range<usize>) -> Result<(), Exhausted> {
        assert!(contains(&CODE, &range), "{range:x?} is not code memory");
        self.code_end.fetch_max(range.end, Relaxed);
        // SAFETY: code pages never allow more than this.
        unsafe { protect(range, PROT_READ | PROT_EXEC) }
    }

    pub fn committed_code(&self) -> Range<usize> {
        CODE.start..self.code_end.load(Relaxed)
    }

    /// # Safety
    /// As for `Platform::write_code`.
    pub unsafe fn write_code(&self, range: Range<usize>, write: &mut dyn FnMut(&mut [u8])) {
        assert!(contains(&self.committed_code(), &range), "{range:x?} is not committed code");
        if range.is_empty() {
            return write(&mut []);
        }
        let lead = range.start % PAGE;
        let first_page = self.code_template + (range.start - lead - CODE.start);
        let length = lead + range.len();
        let window = alias(first_page..first_page + length).expect("cannot map a write window");
        // SAFETY: the window is this call's own mapping, and the caller promises that no other overlaps these bytes.
        unsafe {
            protect(window..window + length, READ_WRITE).expect("cannot open a write window");
            write(std::slice::from_raw_parts_mut((window + lead) as *mut u8, range.len()));
            unmap(window..window + length);
        }
        // A CPU must serialize before it runs what another has written. Without this call, which old kernels lack, only
        // the interrupts of `munmap` see to that.
        let _ = membarrier(MembarrierCommand::PrivateExpeditedSyncCore);
    }
}

/// Maps shared pages a second time, with the access that they have.
fn alias(range: Range<usize>) -> Result<usize, Errno> {
    // SAFETY: an old length of zero leaves the old mapping as it is, and the kernel picks an unused address.
    mapped(unsafe { libc::mremap(range.start as _, 0, range.len(), libc::MREMAP_MAYMOVE) })
}

pub(crate) fn commit(range: Range<usize>) -> Result<(), Exhausted> {
    assert!(DATA_RANGES.iter().any(|data| contains(data, &range)), "{range:x?} is not data memory");
    // SAFETY: this takes no access away.
    unsafe { protect(range, READ_WRITE) }
}

/// # Safety
/// Nothing uses the pages until they are committed again.
pub(crate) unsafe fn uncommit(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe {
        libc::madvise(range.start as _, range.len(), libc::MADV_DONTNEED);
        protect(range, PROT_NONE).expect("cannot uncommit memory");
    }
}

pub(crate) fn arm_polling_page(armed: bool) {
    // SAFETY: only generated code reads the page.
    unsafe { protect(POLLING_RANGE, if armed { PROT_NONE } else { PROT_READ }) }.expect("cannot arm the polling page");
}

pub(crate) fn map_file(file: BorrowedFd<'_>, offset: u64, length: usize, mode: FileMapping) -> Result<usize, Errno> {
    let (protection, sharing) = match mode {
        FileMapping::ReadOnly => (PROT_READ, MAP_SHARED),
        FileMapping::Private => (READ_WRITE, MAP_PRIVATE),
        FileMapping::Shared => (READ_WRITE, MAP_SHARED),
    };
    // SAFETY: the kernel picks an unused address.
    mapped(unsafe { libc::mmap(0 as _, length, protection, sharing, file.as_raw_fd(), offset as i64) })
}

pub(crate) fn map_private_copy(file: &File) -> io::Result<Range<usize>> {
    let length = file.metadata()?.len() as usize;
    let start = map_file(file.as_fd(), 0, length, FileMapping::Private);
    start.map(|start| start..start + length).map_err(|errno| io::Error::from_raw_os_error(errno.0))
}

/// # Safety
/// As for `Platform::move_from_boot_image`.
pub(crate) unsafe fn move_pages(pages: Range<usize>, start: usize) {
    let (length, flags) = (pages.len(), libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
    // SAFETY: the caller's promise.
    mapped(unsafe { libc::mremap(pages.start as _, length, length, flags, start) }).expect("cannot move pages");
}

pub(crate) fn sync_file(range: Range<usize>) -> Result<(), Errno> {
    let start = range.start - range.start % PAGE;
    // SAFETY: the call changes no memory.
    if unsafe { libc::msync(start as _, range.end - start, libc::MS_SYNC) } == 0 { Ok(()) } else { Err(last_errno()) }
}

/// A process cannot read its page tables, so these are the ranges that Linux would fill on demand.
pub(crate) fn mappings() -> Vec<hotplate_platform::Mapping> {
    let parse = |line: &str| {
        let mut columns = line.splitn(6, ' ');
        let (start, end) = columns.next()?.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        let access = columns.next()?;
        let [readable, writable, executable] = ['r', 'w', 'x'].map(|letter| access.contains(letter));
        let name = columns.nth(3).unwrap_or_default().trim().into();
        Some(hotplate_platform::Mapping { range, readable, writable, executable, name })
    };
    maps().lines().filter_map(parse).collect()
}

/// Linux gives shared memory a device and an inode, which all of its mappings show.
pub(crate) fn has_writable_alias_of_code() -> bool {
    let table = maps();
    let rows: Vec<Vec<_>> = table.lines().map(|line| line.split(' ').collect()).collect();
    let code = rows.iter().find(|row| row[0].starts_with(&format!("{:08x}-", CODE.start))).expect("code is mapped");
    rows.iter().any(|row| row[3..5] == code[3..5] && row[1].contains('w'))
}

fn maps() -> String {
    let table = std::fs::read("/proc/self/maps").expect("the twin was started through /proc");
    String::from_utf8_lossy(&table).into_owned()
}
