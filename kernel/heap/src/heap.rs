//! The heap as the VM sees it: allocation, and the choice between the two collectors.

use core::{fmt, ops::Range};
use hotplate_platform::layout::{JAVA_HEAP, PAGE};

use crate::{
    Oop, ReferenceLayout, cards, full,
    memory::{Memory, PlatformMemory},
    references::{References, SoftPolicy},
    sizing::{Sizing, is_born_old},
    slots::{Object, WORD},
    spaces::{SURVIVOR_RATIO, Spaces},
    verify, young,
};

const MAX_SIZES: core::ops::RangeInclusive<usize> = 1 << 20..=JAVA_HEAP.end - JAVA_HEAP.start;
/// Anything larger would waste too much of a thread's buffer.
const LARGEST_BUFFERED: usize = 16 << 10;
/// One buffer takes at most this fraction of eden, so that a few threads cannot empty it.
const BUFFERS_PER_EDEN: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct HeapConfig {
    /// Old space fills its share of this before it calls for a full collection. No page is touched any sooner.
    pub min_size: usize,
    /// The most that all spaces together commit. The side tables add about 3%.
    pub max_size: usize,
    /// The most for eden and the survivor spaces; by default, a third of `max_size`.
    pub max_young: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapError {
    SizeOutOfRange(usize),
    Exhausted,
}

impl fmt::Display for HeapError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::SizeOutOfRange(size) => {
                let (least, most) = (MAX_SIZES.start() >> 20, MAX_SIZES.end() >> 20);
                write!(out, "the maximum heap size, {size} bytes, is not between {least} MB and {most} MB")
            }
            Self::Exhausted => write!(out, "the machine has too little memory for the initial heap"),
        }
    }
}

impl core::error::Error for HeapError {}

/// The references that lie outside the heap.
///
/// A collection may call each method more than once, and a call visits each slot exactly once. Null and addresses
/// outside the heap are left alone.
pub trait Roots {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut Oop));
    /// A slot whose object has died, beyond the reach of finalizers, is set to null.
    fn weak(&mut self, visit: &mut dyn FnMut(&mut Oop));

    /// A full collection begins. From now on `strong` may leave out slots that `conditional` has not visited.
    fn begin_marking(&mut self) {}

    /// Visits the slots that have become roots through what is marked so far, and returns whether to ask again.
    fn conditional(&mut self, _is_marked: &dyn Fn(Oop) -> bool, _visit: &mut dyn FnMut(&mut Oop)) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Collection {
    pub full: bool,
    /// Clears every soft reference that it may, as is due before an `OutOfMemoryError`. Implies `full`.
    pub clear_soft: bool,
    /// The size of the allocation that failed, or zero.
    pub needed: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub full: bool,
    pub used_before: usize,
    pub used_after: usize,
    pub capacity: usize,
}

/// All of a heap that a full collection has just compacted.
pub struct SavedHeap {
    pub objects: Range<usize>,
    pub pending_references: Oop,
}

/// In bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpaceUsage {
    pub used: usize,
    pub committed: usize,
    pub max: usize,
}

/// The heap owns fixed addresses, so only one may exist at a time.
pub struct Heap<M = PlatformMemory> {
    memory: M,
    spaces: Spaces,
    sizing: Sizing,
    references: References,
    /// Fills what a collection has emptied with [`Oop::ZAPPED`], so that a stale reference shows at once.
    pub zaps: bool,
}

impl Heap {
    pub fn new(config: HeapConfig) -> Result<Self, HeapError> {
        Self::with_memory(config, PlatformMemory)
    }
}

impl<M: Memory> Heap<M> {
    pub fn with_memory(config: HeapConfig, mut memory: M) -> Result<Self, HeapError> {
        if !MAX_SIZES.contains(&config.max_size) {
            return Err(HeapError::SizeOutOfRange(config.max_size));
        }
        let sizing = Sizing::new(&config);
        let mut spaces = Spaces::new(sizing.max_eden);
        if !sizing.resize(&mut spaces, &mut memory, 0) {
            return Err(HeapError::Exhausted);
        }
        Ok(Self { memory, spaces, sizing, references: References::default(), zaps: false })
    }

    /// Until this is called, every `java.lang.ref.Reference` is strong.
    pub fn set_reference_layout(&mut self, layout: ReferenceLayout) {
        self.references.layout = Some(layout);
    }

    /// Whether an object of this size should come from [`Self::allocate_large`] rather than from a buffer.
    pub fn is_large(&self, size: usize) -> bool {
        size > LARGEST_BUFFERED
    }

    /// A thread's allocation buffer, of at least `min` bytes. `None` means: collect.
    ///
    /// It is not zeroed and never parsed, so an unused tail is simply dropped. A collection ends it.
    pub fn allocate_buffer(&mut self, min: usize, preferred: usize) -> Option<Range<usize>> {
        let eden = &mut self.spaces.eden;
        let size = preferred.min(eden.size() / BUFFERS_PER_EDEN).max(min).min(eden.free()).next_multiple_of(WORD);
        (size >= min).then(|| eden.bump(size)).map(|start| start..start + size)
    }

    /// Room for one object, not zeroed. `None` means: collect.
    ///
    /// The caller writes an object of exactly `size` bytes there before the next collection. Until then, stores into
    /// it need no write barrier.
    pub fn allocate_large(&mut self, size: usize, has_references: bool) -> Option<usize> {
        assert!(size.is_multiple_of(WORD), "an object's size is whole words");
        let spaces = &mut self.spaces;
        if !is_born_old(size, spaces.eden.size()) {
            return (size <= spaces.eden.free()).then(|| spaces.eden.bump(size));
        }
        if !self.sizing.old_may_take(spaces, size) {
            return None;
        }
        let old_size = (spaces.old.used() + size + spaces.reserve()).next_multiple_of(PAGE);
        spaces.old.grow_to(old_size, &mut self.memory).ok()?;
        let start = spaces.old.bump(size);
        // SAFETY: it was just committed.
        unsafe { cards::record_object(start..start + size) };
        if has_references {
            cards::dirty_cards(start..start + size);
        }
        Some(start)
    }

    /// Collects young space, or the whole heap if that is asked for or would leave too little room.
    ///
    /// # Safety
    /// The world is stopped; `roots` has every reference from outside the heap; each object that they reach, and each
    /// from `allocate_large`, is fully written; and every store has passed the write barrier. Afterwards no earlier
    /// buffer may be used.
    pub unsafe fn collect(&mut self, request: Collection, roots: &mut dyn Roots) -> Report {
        let used_before = self.used();
        let Self { memory, spaces, sizing, references, zaps } = self;
        let mut full = request.full || request.clear_soft;
        if !full {
            // SAFETY: the caller's promise.
            let work = spaces.zapping(*zaps, |spaces| unsafe { young::collect(spaces, references, roots) });
            sizing.adapt(work, request.needed);
            full = !(sizing.resize(spaces, memory, request.needed) && sizing.is_comfortable(spaces, request.needed));
        }
        if full {
            let soft = match request.clear_soft {
                true => SoftPolicy::ClearAll,
                false if spaces.old.used() > sizing.max_size / 2 => SoftPolicy::ClearIdle,
                false => SoftPolicy::Keep,
            };
            // SAFETY: the caller's promise.
            spaces.zapping(*zaps, |spaces| unsafe { full::collect(spaces, references, soft, roots) });
            sizing.resize(spaces, memory, request.needed);
            sizing.after_full_collection(spaces, request.needed);
        }
        Report { full, used_before, used_after: self.used(), capacity: self.capacity() }
    }

    /// Follows a full collection, with nothing allocated since.
    pub fn save(&self) -> SavedHeap {
        assert!(self.used() == self.spaces.old.used(), "young space is not empty");
        SavedHeap { objects: self.spaces.old.objects(), pending_references: self.references.pending }
    }

    /// Puts saved objects back into a new heap, which may have another size.
    ///
    /// # Safety
    /// They are the bytes of a [`SavedHeap`], and their shapes are where they were.
    pub unsafe fn restore(&mut self, objects: &[u8], pending: Oop) -> Result<(), HeapError> {
        let length = objects.len();
        let Self { memory, spaces, sizing, references, .. } = self;
        assert!(spaces.used() == 0);
        spaces.old.grow_to(length.next_multiple_of(PAGE), memory).map_err(|_| HeapError::Exhausted)?;
        let mut object = spaces.old.bump(length);
        // SAFETY: the bytes were just committed, and then hold whole objects.
        unsafe {
            (object as *mut u8).copy_from_nonoverlapping(objects.as_ptr(), length);
            while object < spaces.old.top {
                let end = object + crate::object_size(Oop(object as u32));
                cards::record_object(object..end);
                object = end;
            }
        }
        references.pending = pending;
        sizing.resize(spaces, memory, 0).then_some(()).ok_or(HeapError::Exhausted)
    }

    pub fn has_pending_references(&self) -> bool {
        !self.references.pending.is_null()
    }

    /// The references that await the library's handler thread, chained through `discovered`.
    pub fn take_pending_references(&mut self) -> Oop {
        core::mem::take(&mut self.references.pending)
    }

    /// Bytes in objects and buffers.
    pub fn used(&self) -> usize {
        self.spaces.used()
    }

    /// Bytes committed.
    pub fn capacity(&self) -> usize {
        self.spaces.old.size() + self.spaces.young_size()
    }

    pub fn max_capacity(&self) -> usize {
        self.sizing.max_size
    }

    /// Of eden, the survivor spaces together, and old space.
    pub fn usage(&self) -> [SpaceUsage; 3] {
        let (Spaces { eden, old, .. }, Sizing { max_eden, max_size, .. }) = (&self.spaces, &self.sizing);
        let survivors = (self.used() - eden.used() - old.used(), self.spaces.young_size() - eden.size());
        [
            (eden.used(), eden.size(), *max_eden),
            (survivors.0, survivors.1, 2 * max_eden / SURVIVOR_RATIO),
            (old.used(), old.size(), *max_size),
        ]
        .map(|(used, committed, max)| SpaceUsage { used, committed, max: max.max(committed) })
    }

    /// Visits every object, and perhaps dead ones in old space.
    ///
    /// # Safety
    /// The world has been stopped since the last collection, so that no space has a gap.
    pub unsafe fn for_each_object(&self, mut visit: impl FnMut(Oop)) {
        for Range { start: mut address, end } in self.spaces.occupied() {
            while address < end {
                visit(Oop(address as u32));
                // SAFETY: objects lie end to end.
                address = unsafe { Object::at(address) }.end();
            }
        }
    }

    /// Checks headers, references and cards, and panics at the first fault.
    ///
    /// # Safety
    /// The world is stopped.
    pub unsafe fn verify(&self, roots: &mut dyn Roots) {
        // SAFETY: the caller's promise.
        unsafe { verify::verify(&self.spaces, self.references.pending, roots) }
    }
}
