//! The full collection: mark, then slide all that lives to the bottom of old space, in address order.
//!
//! New addresses come from the bitmap alone, so one pass both updates an object's references and moves it. Nothing
//! recurses, and the only memory asked for, the mark stack, may be refused.

use alloc::vec::Vec;
use core::{ops::Range, sync::atomic::Ordering::Relaxed};
use hotplate_platform::layout::JAVA_HEAP;

use crate::{
    Oop, Roots,
    bitmap::Bitmap,
    cards,
    references::{self, Discovery, References, SoftPolicy, Tracer},
    slots::{Object, Slot, WORD},
    spaces::Spaces,
};

const MAX_STACK_ENTRIES: usize = 1 << 18;

/// Leaves every live object in old space, and every card there clean.
///
/// # Safety
/// As for [`crate::Heap::collect`].
pub unsafe fn collect(spaces: &mut Spaces, references: &mut References, soft: SoftPolicy, roots: &mut dyn Roots) {
    // SAFETY: the world is stopped, and the bitmap is asked only about objects and occupied ranges.
    let bitmap = unsafe { Bitmap::new() };
    let occupied = spaces.occupied();

    let discovery = Discovery::new(references, Some(soft));
    let mut marker = Marker { bitmap, occupied: &occupied, stack: Vec::new(), overflow: None, discovery };
    marker.reach(references.pending);
    roots.begin_marking();
    roots.strong(&mut |root| marker.reach(*root));
    marker.trace_with(roots);
    references::settle(&mut marker, &mut references.pending, |marker| marker.trace_with(roots));

    let new_top = occupied.iter().fold(spaces.old.start, |top, range| bitmap.plan(range.clone(), top));
    let compactor = Compactor { bitmap, unmoved_end: bitmap.dense_prefix_end(spaces.old.objects()) };
    references.pending = compactor.forward(references.pending);
    roots.strong(&mut |root| *root = compactor.forward(*root));
    roots.weak(&mut |root| *root = marker.survivor(*root).map_or(Oop::NULL, |object| compactor.forward(object)));
    occupied.iter().fold(spaces.old.start, |top, range| compactor.slide(range.clone(), top));

    occupied.iter().for_each(|range| bitmap.clear(range.clone()));
    let mut old_cards = spaces.old.objects();
    // SAFETY: it is the used part of old space.
    while let Some(run) = unsafe { cards::take_dirty_run(old_cards.clone()) } {
        old_cards.start = run.end;
    }
    spaces.old.top = new_top;
    spaces.eden.clear();
    spaces.from.clear();
}

/// Exists only while the world is stopped and the heap is as [`collect`] demands.
struct Marker<'a> {
    bitmap: Bitmap,
    occupied: &'a [Range<usize>; 3],
    /// Objects that are reached but not scanned.
    stack: Vec<Oop>,
    /// Spans the first words of those for which the stack had no room.
    overflow: Option<Range<usize>>,
    discovery: Discovery,
}

impl Marker<'_> {
    #[inline(always)]
    fn reach(&mut self, object: Oop) {
        let address = object.0 as usize;
        if address >= JAVA_HEAP.start && self.bitmap.try_mark(address) {
            if self.stack.len() < self.stack.capacity() {
                self.stack.push(object);
            } else {
                self.push_on_full_stack(object);
            }
        }
    }

    #[cold]
    fn push_on_full_stack(&mut self, object: Oop) {
        if self.stack.len() < MAX_STACK_ENTRIES && self.stack.try_reserve(1024).is_ok() {
            self.stack.push(object);
        } else {
            let address = object.0 as usize;
            let span = self.overflow.get_or_insert(address..address);
            *span = span.start.min(address)..span.end.max(address + WORD);
        }
    }

    /// [`Self::trace`], and adds the roots that depend on what is marked, until there are no more.
    fn trace_with(&mut self, roots: &mut dyn Roots) {
        let bitmap = self.bitmap;
        self.trace();
        while roots.conditional(&|object| bitmap.is_marked(object.0 as usize), &mut |root| self.reach(*root)) {
            self.trace();
        }
    }

    /// Scans all that has been reached, and all that it leads to.
    fn trace(&mut self) {
        self.drain_stack();
        while let Some(span) = self.overflow.take() {
            for range in self.occupied {
                self.scan_overflowed(span.start.max(range.start)..span.end.min(range.end));
            }
        }
    }

    /// Finds the objects in `range` that have only their first word marked. It starts at an object or a space.
    fn scan_overflowed(&mut self, mut range: Range<usize>) {
        while let Some(address) = self.bitmap.first_marked(range.clone()) {
            // SAFETY: the first marked word after an object begins another.
            let object = unsafe { Object::at(address) };
            if object.size > WORD && !self.bitmap.is_marked(address + WORD) {
                self.scan(address);
                self.drain_stack();
            }
            range.start = object.end();
        }
    }

    fn drain_stack(&mut self) {
        while let Some(object) = self.stack.pop() {
            self.scan(object.0 as usize);
        }
    }

    #[inline(always)]
    fn scan(&mut self, address: usize) {
        // SAFETY: a reference that the trace meets leads to an object.
        let object = unsafe { Object::at(address) };
        self.bitmap.mark_all(address..object.end());
        object.shape.has_instances.store(true, Relaxed);
        if object.is_reference() {
            self.scan_reference(address);
        } else {
            object.for_each_slot(
                #[inline(always)]
                |slot| self.reach(slot.get()),
            );
        }
    }

    #[cold]
    fn scan_reference(&mut self, address: usize) {
        // SAFETY: it is the object that is being scanned.
        let object = unsafe { Object::at(address) };
        let skipped = self.discovery.discover(&object).unwrap_or_default();
        object.for_each_slot(|slot| {
            if !skipped.contains(&slot.address()) {
                self.reach(slot.get());
            }
        });
    }
}

impl Tracer for Marker<'_> {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    fn survivor(&self, object: Oop) -> Option<Oop> {
        let address = object.0 as usize;
        (address < JAVA_HEAP.start || self.bitmap.is_marked(address)).then_some(object)
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.reach(slot.get());
        self.trace();
    }
}

/// Exists only once marking and planning are done.
#[derive(Clone, Copy)]
struct Compactor {
    bitmap: Bitmap,
    /// Nothing below this moves: not null, nor what lies outside the heap, nor the part of it that has no garbage.
    unmoved_end: usize,
}

impl Compactor {
    #[inline(always)]
    fn forward(self, object: Oop) -> Oop {
        let address = object.0 as usize;
        if address < self.unmoved_end { object } else { Oop(self.bitmap.destination(address) as u32) }
    }

    /// Updates the live objects of `range` and moves them to `top`. Returns their end.
    fn slide(self, mut range: Range<usize>, mut top: usize) -> usize {
        while let Some(address) = self.bitmap.first_marked(range.clone()) {
            // SAFETY: the first marked word after an object begins another, which nothing has overwritten, as
            // objects only move down. Old space has its reserve for the young ones.
            unsafe {
                let object = Object::at(address);
                object.for_each_slot(
                    #[inline(always)]
                    |slot| slot.set(self.forward(slot.get())),
                );
                if top != address {
                    object.copy_to(top);
                    cards::record_object(top..top + object.size);
                }
                top += object.size;
                range.start = object.end();
            }
        }
        top
    }
}
