//! A piece of installed code, with everything that a fault handler or a stack walk asks about it.
//!
//! ```text
//! HeapBlock
//! Header           <- CodeBlob
//! relocations      ascending by offset, as are the next two
//! oop map index
//! comment index
//! oop map pool
//! name
//! comment text
//! code             aligned to a segment: instructions, stubs, constants
//! int3             at least one, so that the return address of a final call is still in the blob
//! data             aligned to 8
//! ```
//!
//! A blob never changes, but for the code of a [`BufferBlob`](crate::BufferBlob).

use crate::{
    Allocation, BlobKind, CodeAddr, CodeBuffer, Corruption, HeapBlock, OopMapRef, Relocation, RelocationKind, SEGMENT,
    oop_map::OopMapEntry,
    relocation::{MAX_CODE_SIZE, PackedRelocation},
};
use alloc::{string::String, vec::Vec};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use core::{fmt, ops::Range, ptr::NonNull};

const INT3: u8 = 0xcc;

/// In the order of the layout, where no table needs more alignment than the one before it.
#[derive(Clone, Copy)]
enum Table {
    Relocations,
    OopMapIndex,
    CommentIndex,
    OopMapPool,
    Name,
    CommentText,
}

const TABLES: usize = Table::CommentText as usize + 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    owner: u64,
    kind: u32,
    code_begin: CodeAddr,
    code_size: u32,
    stubs_start: u32,
    constants_start: u32,
    data_size: u32,
    frame_size: u32,
    frame_complete: u32,
    /// Offsets from the header: where each table begins, and where the last one ends.
    table_bounds: [u32; TABLES + 1],
    code_offset: u32,
}

impl Header {
    fn data_offset(&self) -> u32 {
        (self.code_offset + self.code_size + 1).next_multiple_of(8)
    }

    fn size(&self) -> u32 {
        self.data_offset() + self.data_size
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Comment {
    offset: u32,
    text_start: u32,
    text_end: u32,
}

/// A blob that is laid out and lacks only an address. Making it takes no lock.
pub(crate) struct Draft<'a> {
    header: Header,
    tables: Vec<u8>,
    buffer: &'a CodeBuffer,
}

impl<'a> Draft<'a> {
    /// A `code_size` beyond the buffer's leaves room that is written later.
    pub fn new(kind: BlobKind, name: &str, buffer: &'a CodeBuffer, code_size: u32, owner: usize) -> Option<Self> {
        if buffer.code.len().max(buffer.data.len()).max(code_size as usize) > MAX_CODE_SIZE as usize {
            return None;
        }
        let constants_start = buffer.constants_start.unwrap_or(code_size);
        let stubs_start = buffer.stubs_start.unwrap_or(constants_start);
        assert!(stubs_start <= constants_start && constants_start <= code_size, "{name}'s sections are out of order");

        let relocations = PackedRelocation::table(&buffer.relocations, code_size);
        let (oop_map_index, oop_map_pool) = OopMapEntry::tables(&buffer.oop_maps, code_size);
        let (comment_index, comment_text) = comment_tables(&buffer.comments);
        let tables: [&[u8]; TABLES] = [
            cast_slice(&relocations),
            cast_slice(&oop_map_index),
            cast_slice(&comment_index),
            cast_slice(&oop_map_pool),
            name.as_bytes(),
            comment_text.as_bytes(),
        ];
        let mut table_bounds = [size_of::<Header>() as u32; TABLES + 1];
        for (index, table) in tables.iter().enumerate() {
            table_bounds[index + 1] = table_bounds[index] + table.len() as u32;
        }
        let header = Header {
            owner: owner as u64,
            kind: kind as u32,
            code_begin: CodeAddr::default(),
            code_size,
            stubs_start,
            constants_start,
            data_size: buffer.data.len() as u32,
            frame_size: buffer.frame_size,
            frame_complete: buffer.frame_complete,
            table_bounds,
            code_offset: (HeapBlock::SIZE + table_bounds[TABLES]).next_multiple_of(SEGMENT) - HeapBlock::SIZE,
        };
        Some(Self { header, tables: tables.concat(), buffer })
    }

    pub fn allocation(&self) -> Allocation {
        let Header { code_offset, code_size, stubs_start, .. } = self.header;
        let size = self.header.size();
        let filled = if code_size == self.buffer.code_size() { size } else { code_offset };
        let hottest = self.buffer.hottest.clone().unwrap_or(0..stubs_start);
        Allocation {
            size,
            filled,
            on_one_page: code_offset + hottest.start / SEGMENT * SEGMENT..code_offset + hottest.end,
        }
    }

    /// Fills the leading bytes that [`allocation`](Self::allocation) asks for.
    pub fn write(&self, address: CodeAddr, out: &mut [u8]) {
        let header = Header { code_begin: address + self.header.code_offset, ..self.header };
        let (front, rest) = out.split_at_mut(header.code_offset as usize);
        front[..size_of::<Header>()].copy_from_slice(bytes_of(&header));
        front[size_of::<Header>()..][..self.tables.len()].copy_from_slice(&self.tables);
        if let Some((code, rest)) = rest.split_at_mut_checked(header.code_size as usize) {
            self.buffer.copy_relocated(header.code_begin, code);
            let (padding, data) = rest.split_at_mut(rest.len() - self.buffer.data.len());
            padding.fill(INT3);
            data.copy_from_slice(&self.buffer.data);
        }
    }
}

fn comment_tables(comments: &[(u32, String)]) -> (Vec<Comment>, String) {
    let (mut index, mut all_text) = (Vec::with_capacity(comments.len()), String::new());
    for (offset, text) in comments {
        let text_start = all_text.len() as u32;
        all_text.push_str(text);
        index.push(Comment { offset: *offset, text_start, text_end: all_text.len() as u32 });
    }
    index.sort_unstable_by_key(|comment| (comment.offset, comment.text_start, comment.text_end));
    (index, all_text)
}

/// A handle to a blob. It and all that it lends are valid until the blob is [freed](crate::CodeCache::free).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeBlob(NonNull<Header>);

// SAFETY: the handle's safe functions read only bytes that never change.
unsafe impl Send for CodeBlob {}
// SAFETY: as above.
unsafe impl Sync for CodeBlob {}

impl CodeBlob {
    /// # Safety
    /// A [`Draft`] has been written at `header`, which is aligned to 8.
    #[inline]
    pub(crate) unsafe fn at(header: *const u8) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NonNull::new_unchecked(header.cast_mut().cast()) })
    }

    #[inline]
    fn header(self) -> &'static Header {
        // SAFETY: whoever frees the blob promises that no handle is used afterwards.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    /// The offsets from the header lie in the blob, are aligned for `T`, and nothing writes the bytes.
    #[inline]
    unsafe fn slice<T: Pod>(self, start: u32, size: u32) -> &'static [T] {
        // SAFETY: the caller's promise.
        unsafe {
            core::slice::from_raw_parts(self.0.byte_add(start as usize).cast().as_ptr(), size as usize / size_of::<T>())
        }
    }

    #[inline]
    fn table<T: Pod>(self, table: Table) -> &'static [T] {
        let bounds = &self.header().table_bounds[table as usize..];
        // SAFETY: the draft has written the table there, and the order of the tables aligns each for its own type.
        unsafe { self.slice(bounds[0], bounds[1] - bounds[0]) }
    }

    fn text(self, table: Table) -> &'static str {
        str::from_utf8(self.table(table)).expect("a blob's text was written from strings")
    }

    /// Where the header is.
    pub(crate) fn address(self) -> CodeAddr {
        self.code_begin() - self.header().code_offset
    }

    /// What its code is for.
    #[inline]
    pub fn kind(self) -> BlobKind {
        BlobKind::ALL[self.header().kind as usize]
    }

    /// The name that was given to `install`.
    pub fn name(self) -> &'static str {
        self.text(Table::Name)
    }

    /// The word that was given to `install`.
    #[inline]
    pub fn owner(self) -> usize {
        self.header().owner as usize
    }

    /// From the header to the end of the data.
    pub fn size(self) -> u32 {
        self.header().size()
    }

    /// The segments that it takes in the heap.
    pub fn block(self) -> Range<CodeAddr> {
        let start = self.address() - HeapBlock::SIZE;
        start..start + (HeapBlock::SIZE + self.size()).next_multiple_of(SEGMENT)
    }

    /// Bytes of the frame below `rbp`.
    #[inline]
    pub fn frame_size(self) -> u32 {
        self.header().frame_size
    }

    /// Whether the code at `pc` runs with its frame built.
    #[inline]
    pub fn is_frame_complete_at(self, pc: CodeAddr) -> bool {
        self.offset_of(pc).is_some_and(|offset| offset >= self.header().frame_complete)
    }

    /// The address of offset 0.
    #[inline]
    pub fn code_begin(self) -> CodeAddr {
        self.header().code_begin
    }

    /// The address after the constants.
    #[inline]
    pub fn code_end(self) -> CodeAddr {
        self.code_begin() + self.header().code_size
    }

    /// The first section, which begins with the entry.
    pub fn instructions(self) -> Range<CodeAddr> {
        self.code_begin()..self.stubs().start
    }

    /// The second section: slow paths.
    pub fn stubs(self) -> Range<CodeAddr> {
        self.code_begin() + self.header().stubs_start..self.constants().start
    }

    /// The third section: jump tables and literals.
    pub fn constants(self) -> Range<CodeAddr> {
        self.code_begin() + self.header().constants_start..self.code_end()
    }

    /// Whether `pc` is in the code. Its end counts, since that may be a return address.
    #[inline]
    pub fn contains(self, pc: CodeAddr) -> bool {
        (self.code_begin()..=self.code_end()).contains(&pc)
    }

    /// How far `pc` is from the entry, if the blob [contains](Self::contains) it.
    #[inline]
    pub fn offset_of(self, pc: CodeAddr) -> Option<u32> {
        self.contains(pc).then(|| pc - self.code_begin())
    }

    /// All three sections, as they run.
    ///
    /// # Safety
    /// If a [`StubQueue`](crate::StubQueue) owns the blob, it commits nothing while the bytes are in use.
    pub unsafe fn code(self) -> &'static [u8] {
        // SAFETY: only a queue writes to an installed blob, and the caller rules that out.
        unsafe { self.slice(self.header().code_offset, self.header().code_size) }
    }

    /// The buffer's data, aligned to 8.
    pub fn data(self) -> &'static [u8] {
        // SAFETY: the draft has written the data there.
        unsafe { self.slice(self.header().data_offset(), self.header().data_size) }
    }

    /// Ascending by offset.
    pub fn relocations(self) -> impl Iterator<Item = Relocation> {
        self.table::<PackedRelocation>(Table::Relocations).iter().map(|entry| entry.unpack())
    }

    /// Why the instruction at `pc` may fault, if it may.
    #[inline]
    pub fn fault_at(self, pc: CodeAddr) -> Option<RelocationKind> {
        PackedRelocation::find(self.table(Table::Relocations), self.offset_of(pc)?).filter(|kind| kind.is_fault())
    }

    /// Ascending by offset.
    pub fn oop_maps(self) -> impl Iterator<Item = (u32, OopMapRef<'static>)> {
        let pool = self.table(Table::OopMapPool);
        self.table::<OopMapEntry>(Table::OopMapIndex).iter().map(move |entry| (entry.offset, entry.read(pool)))
    }

    /// Where the references are while a thread stands at `pc`, a return address or a poll.
    #[inline]
    pub fn oop_map_at(self, pc: CodeAddr) -> Option<OopMapRef<'static>> {
        let index = self.table::<OopMapEntry>(Table::OopMapIndex);
        let found = index.binary_search_by_key(&self.offset_of(pc)?, |entry| entry.offset).ok()?;
        Some(index[found].read(self.table(Table::OopMapPool)))
    }

    /// Ascending by offset, then in the order in which they were added.
    pub fn comments(self) -> impl Iterator<Item = (u32, &'static str)> {
        let (index, text) = (self.table::<Comment>(Table::CommentIndex), self.text(Table::CommentText));
        index.iter().map(move |comment| (comment.offset, &text[comment.text_start as usize..comment.text_end as usize]))
    }

    /// Checks that the header fits `address`, and that each relocated field holds what it should.
    pub(crate) fn verify(self, address: CodeAddr) -> Result<(), Corruption> {
        let header = self.header();
        let bounds = &header.table_bounds;
        let sane = (header.kind as usize) < BlobKind::ALL.len()
            && header.code_begin.get().wrapping_sub(header.code_offset) == address.get()
            && bounds.is_sorted()
            && bounds[TABLES] <= header.code_offset;
        Corruption::unless(sane, address, "a blob's header is damaged")?;
        self.relocations().try_for_each(|relocation| {
            let intact = relocation.field(header.code_begin).is_none_or(|field| {
                // SAFETY: a queue's blob has no relocations.
                let code = unsafe { self.code() };
                code.get(relocation.offset as usize..).is_some_and(|rest| rest.starts_with(&field))
            });
            Corruption::unless(intact, header.code_begin + relocation.offset, "a relocated address has changed")
        })
    }
}

impl fmt::Display for CodeBlob {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}..{} {} {}", self.code_begin(), self.code_end(), self.kind(), self.name())
    }
}

impl fmt::Debug for CodeBlob {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
