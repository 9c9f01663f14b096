//! The young collection: Cheney's copying, with two destinations.
//!
//! An object in eden is copied to the empty survivor space, or to old space if that is full. An object in the other
//! survivor space is promoted. The copies are their own work queue. The original's class word becomes the copy's
//! address, which cannot be mistaken for a class: classes lie below the heap.

use core::ops::Range;
use hotplate_platform::layout::JAVA_HEAP;

use crate::{
    CLASS_OFFSET, Oop, Roots, cards,
    memory::CARD_SIZE,
    references::{self, Discovery, References, Tracer},
    slots::{Object, Slot},
    spaces::{Space, Spaces},
};

/// The cost of a root, and the fraction of their size that dirty and clean cards cost, in bytes copied.
const ROOT_WORK: usize = 8;
const DIRTY_CARD_WORK_RATIO: usize = 4;
const CLEAN_CARD_WORK_RATIO: usize = 4 * CARD_SIZE;

/// Empties eden, and returns the work that it took, in bytes copied.
///
/// # Safety
/// As for [`crate::Heap::collect`].
pub unsafe fn collect(spaces: &mut Spaces, references: &mut References, roots: &mut dyn Roots) -> usize {
    let old_objects = spaces.old.objects();
    let mut scavenger = Scavenger::new(spaces, Discovery::new(references, None));
    let mut work = old_objects.len() / CLEAN_CARD_WORK_RATIO;

    let mut visit_root = |root: &mut Oop| {
        work += ROOT_WORK;
        if scavenger.is_condemned(*root) {
            *root = scavenger.evacuate(*root);
        }
    };
    visit_root(&mut references.pending);
    roots.strong(&mut visit_root);
    work += scavenger.scan_dirty_cards(old_objects.clone()) / DIRTY_CARD_WORK_RATIO;
    scavenger.scan_copies();

    references::settle(&mut scavenger, &mut references.pending, |_| ());
    roots.weak(&mut |root| {
        work += ROOT_WORK;
        *root = scavenger.survivor(*root).unwrap_or(Oop::NULL);
    });

    spaces.eden.clear();
    spaces.from.clear();
    (spaces.old, spaces.to, spaces.from) = (scavenger.old, spaces.from, scavenger.to);
    work + spaces.from.used() + (spaces.old.top - old_objects.end)
}

/// Exists only while the world is stopped and the heap is as [`collect`] demands.
struct Scavenger {
    /// Eden and the occupied survivor space.
    condemned_start: usize,
    condemned_size: usize,
    eden: Range<usize>,
    young_start: usize,
    to: Space,
    old: Space,
    /// The copies from here to the top of each space have yet to be scanned.
    to_scan: usize,
    old_scan: usize,
    discovery: Discovery,
}

impl Scavenger {
    fn new(spaces: &Spaces, discovery: Discovery) -> Self {
        let condemned_start = spaces.eden.start.min(spaces.from.start);
        Self {
            condemned_start,
            condemned_size: spaces.eden.top.max(spaces.from.top) - condemned_start,
            eden: spaces.eden.objects(),
            young_start: spaces.young_start(),
            to: spaces.to,
            old: spaces.old,
            to_scan: spaces.to.top,
            old_scan: spaces.old.top,
            discovery,
        }
    }

    #[inline(always)]
    fn is_condemned(&self, object: Oop) -> bool {
        (object.0 as usize).wrapping_sub(self.condemned_start) < self.condemned_size
    }

    #[inline(always)]
    fn class_word(object: Oop) -> *mut u32 {
        (object.0 as usize + CLASS_OFFSET as usize) as *mut u32
    }

    #[inline(always)]
    fn existing_copy(&self, condemned: Oop) -> Option<Oop> {
        // SAFETY: a reference that the trace meets leads to an object.
        let word = unsafe { *Self::class_word(condemned) };
        (word as usize >= JAVA_HEAP.start).then_some(Oop(word))
    }

    /// The copy of a condemned object, made if need be.
    #[inline(always)]
    fn evacuate(&mut self, condemned: Oop) -> Oop {
        if let Some(copy) = self.existing_copy(condemned) {
            return copy;
        }
        // SAFETY: the header is intact, as there is no copy yet, and old space has its reserve.
        unsafe {
            let object = Object::at(condemned.0 as usize);
            let copy = if self.eden.contains(&object.address) && object.size <= self.to.free() {
                self.to.bump(object.size)
            } else {
                let copy = self.old.bump(object.size);
                cards::record_object(copy..copy + object.size);
                copy
            };
            object.copy_to(copy);
            *Self::class_word(condemned) = copy as u32;
            Oop(copy as u32)
        }
    }

    /// Updates a slot. One in old space that is left with a young reference gets a dirty card.
    #[inline(always)]
    fn visit<const IN_OLD: bool>(&mut self, slot: Slot) {
        let object = slot.get();
        if self.is_condemned(object) {
            let copy = self.evacuate(object);
            slot.set(copy);
            if IN_OLD && copy.0 as usize >= self.young_start {
                cards::dirty_card(slot.address());
            }
        }
    }

    /// Visits the slots on dirty cards, referents included. Returns the bytes that those cards cover.
    fn scan_dirty_cards(&mut self, mut remaining: Range<usize>) -> usize {
        let mut dirty_bytes = 0;
        // SAFETY: `remaining` is in the used part of old space, which is all objects.
        unsafe {
            while let Some(run) = cards::take_dirty_run(remaining.clone()) {
                let mut object = cards::object_covering(run.start);
                loop {
                    object.for_each_slot_within(
                        run.clone(),
                        #[inline(always)]
                        |slot| self.visit::<true>(slot),
                    );
                    if object.end() >= run.end {
                        break;
                    }
                    object = Object::at(object.end());
                }
                dirty_bytes += run.len();
                remaining.start = run.end;
            }
        }
        dirty_bytes
    }

    /// Scans copies until there are no new ones.
    fn scan_copies(&mut self) {
        let (mut to_scan, mut old_scan) = (self.to_scan, self.old_scan);
        while to_scan < self.to.top || old_scan < self.old.top {
            while to_scan < self.to.top {
                to_scan = self.scan_copy::<false>(to_scan);
            }
            while old_scan < self.old.top {
                old_scan = self.scan_copy::<true>(old_scan);
            }
        }
        (self.to_scan, self.old_scan) = (to_scan, old_scan);
    }

    /// Returns the address of the next copy.
    #[inline(always)]
    fn scan_copy<const IN_OLD: bool>(&mut self, address: usize) -> usize {
        // SAFETY: copies lie end to end.
        let object = unsafe { Object::at(address) };
        if object.is_reference() {
            self.scan_reference(address);
        } else {
            object.for_each_slot(
                #[inline(always)]
                |slot| self.visit::<IN_OLD>(slot),
            );
        }
        object.end()
    }

    #[cold]
    fn scan_reference(&mut self, address: usize) {
        // SAFETY: it is the copy that is being scanned.
        let object = unsafe { Object::at(address) };
        let skipped = self.discovery.discover(&object).unwrap_or_default();
        object.for_each_slot(|slot| {
            if !skipped.contains(&slot.address()) {
                // A needless dirty card in young space does no harm.
                self.visit::<true>(slot);
            }
        });
    }
}

impl Tracer for Scavenger {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    #[inline(always)]
    fn survivor(&self, object: Oop) -> Option<Oop> {
        if self.is_condemned(object) { self.existing_copy(object) } else { Some(object) }
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.visit::<true>(slot);
        self.scan_copies();
    }
}
