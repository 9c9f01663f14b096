//! Handles. Rust code never keeps an object's address; it keeps the address of a cell that the collector updates.
//!
//! A thread's cells last until the innermost [`Thread::scope`] ends, and every call from Java opens one.
//! A [`Root`] lasts until it is dropped. Reading through a handle takes `&Thread`, and whatever can reach a
//! safepoint takes `&mut Thread`, so a borrow of an object's memory cannot outlive a collection.

use crate::prelude::*;
use core::{
    cell::{Cell, RefCell},
    ops::Deref,
    sync::atomic::AtomicU32,
};
use hotplate_heap::Oop;
use hotplate_platform::sync::Mutex;

const CHUNK: usize = 256;

/// A reference outside the heap. Whoever owns one shows it to the collector.
#[derive(Default)]
#[repr(transparent)]
pub struct RootCell(AtomicU32);

impl RootCell {
    pub fn oop(&self) -> Oop {
        Oop(self.0.load(Acquire))
    }

    pub fn set_oop(&self, oop: Oop) {
        self.0.store(oop.0, Release);
    }

    pub fn get(&self, t: &Thread) -> Option<Obj> {
        t.handle(self.oop())
    }

    pub fn set(&self, t: &Thread, object: Option<Obj>) {
        self.set_oop(Obj::oop_or_null(object, t));
    }

    /// The cell itself as a handle, for one that is set once.
    pub fn as_handle(&'static self) -> Option<Obj> {
        (!self.oop().is_null()).then_some(Obj(self))
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&mut Oop)) {
        let mut oop = self.oop();
        if !oop.is_null() {
            visit(&mut oop);
            self.set_oop(oop);
        }
    }
}

/// An object; never null.
#[derive(Clone, Copy)]
pub struct Obj(&'static RootCell);

impl Obj {
    /// A handle that is a slot of a Java frame.
    ///
    /// # Safety
    /// The slot holds a reference, and the collector sees it for as long as the handle is used.
    pub unsafe fn in_slot(slot: *const u64) -> Option<Self> {
        // SAFETY: a slot's low half is the reference.
        unsafe { &*slot.cast::<RootCell>() }.as_handle()
    }

    /// Valid until the thread's next safepoint.
    #[inline]
    pub fn oop(self, _running: &Thread) -> Oop {
        self.0.oop()
    }

    pub fn oop_or_null(object: Option<Self>, t: &Thread) -> Oop {
        object.map_or(Oop::NULL, |object| object.oop(t))
    }

    pub fn is(self, t: &Thread, other: Self) -> bool {
        self.oop(t) == other.oop(t)
    }
}

fn new_chunk() -> Box<[RootCell; CHUNK]> {
    Box::new([const { RootCell(AtomicU32::new(0)) }; CHUNK])
}

/// A thread's stack of cells.
#[derive(Default)]
pub struct HandleArea {
    #[expect(clippy::vec_box, reason = "handles hold the addresses of the cells")]
    chunks: RefCell<Vec<Box<[RootCell; CHUNK]>>>,
    used: Cell<usize>,
}

impl HandleArea {
    /// Overwrites the cells that have been freed.
    pub fn zap(&self) {
        let chunks = self.chunks.borrow();
        let freed = chunks.iter().flat_map(|chunk| chunk.iter()).skip(self.used.get());
        freed.take(CHUNK).for_each(|cell| cell.set_oop(Oop::ZAPPED));
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&mut Oop)) {
        let chunks = self.chunks.borrow();
        chunks.iter().flat_map(|chunk| chunk.iter()).take(self.used.get()).for_each(|cell| cell.visit(visit));
    }
}

impl Thread {
    #[inline]
    pub fn handle(&self, oop: Oop) -> Option<Obj> {
        if oop.is_null() {
            return None;
        }
        let index = self.handles.used.replace(self.handles.used.get() + 1);
        let mut chunks = self.handles.chunks.borrow_mut();
        if index / CHUNK == chunks.len() {
            chunks.push(new_chunk());
        }
        let cell: *const RootCell = &chunks[index / CHUNK][index % CHUNK];
        // SAFETY: chunks are boxed, and stay until the thread ends.
        let cell = unsafe { &*cell };
        cell.set_oop(oop);
        Some(Obj(cell))
    }

    /// Frees the handles that `action` makes. It must not return one.
    #[inline]
    pub fn scope<R>(&mut self, action: impl FnOnce(&mut Self) -> R) -> R {
        let used = self.handles.used.get();
        let result = action(self);
        self.handles.used.set(used);
        result
    }
}

/// A handle that any thread may use, and that keeps its object alive until it is dropped.
pub struct Root(Obj);

impl Root {
    pub fn new(t: &Thread, object: Obj) -> Self {
        let mut table = vm().roots.0.lock();
        if table.free.is_empty() {
            let chunk: &'static [RootCell; CHUNK] = Box::leak(new_chunk());
            table.chunks.push(chunk);
            table.free.extend(chunk);
        }
        let cell = table.free.pop().expect("a chunk was just added");
        cell.set_oop(object.oop(t));
        Self(Obj(cell))
    }
}

impl Deref for Root {
    type Target = Obj;

    fn deref(&self) -> &Obj {
        &self.0
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        let mut table = vm().roots.0.lock();
        self.0.0.set_oop(Oop::NULL);
        table.free.push(self.0.0);
    }
}

#[derive(Default)]
pub struct Roots(Mutex<RootTable>);

#[derive(Default)]
struct RootTable {
    chunks: Vec<&'static [RootCell; CHUNK]>,
    free: Vec<&'static RootCell>,
}

impl Roots {
    pub fn visit(&self, visit: &mut dyn FnMut(&mut Oop)) {
        self.0.lock().chunks.iter().flat_map(|chunk| chunk.iter()).for_each(|cell| cell.visit(visit));
    }
}
