//! A small VM on the heap, which repeats all that it does on a model graph and compares the two.
//!
//! Each object carries its index in the model in its mark word.

use std::{collections::BTreeMap, ops::Range};

use hotplate_heap::*;

use crate::machine::{FakeMemory, shape_address};

pub const MB: usize = 1 << 20;
pub const PLENTY: usize = usize::MAX / 2;

const LAYOUT: ReferenceLayout = ReferenceLayout { referent: 8, next: 16, discovered: 20, soft_timestamp: 24 };
/// Slots of a reference.
pub const REFERENT: usize = 0;
const NEXT: usize = 2;
const DISCOVERED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Empty,
    Pair,
    /// Spans several cards.
    Wide,
    Mirror,
    Soft,
    Weak,
    Final,
    Phantom,
    Bytes(u32),
    Objects(u32),
}

const MIRROR_OWN_SHAPE: usize = 10;

fn shapes() -> [Shape; 11] {
    let shape =
        |kind, size, references| Shape { kind, element_shift: 0, has_instances: false.into(), size, references };
    let reference = |kind| shape(kind, 32, &[8, 12, 16, 20]);
    [
        shape(ShapeKind::Instance, 8, &[]),
        shape(ShapeKind::Instance, 24, &[8, 20]),
        shape(ShapeKind::Instance, 1304, &[12, 508, 512, 1300]),
        shape(ShapeKind::Mirror, 16, &[12]),
        reference(ShapeKind::SoftReference),
        reference(ShapeKind::WeakReference),
        reference(ShapeKind::FinalReference),
        reference(ShapeKind::PhantomReference),
        shape(ShapeKind::PrimitiveArray, 0, &[]),
        Shape { element_shift: 2, ..shape(ShapeKind::ObjectArray, 0, &[]) },
        shape(ShapeKind::Mirror, 72, &[12, 40, 68]),
    ]
}

impl Class {
    fn index(self) -> usize {
        match self {
            Self::Bytes(_) => 8,
            Self::Objects(_) => 9,
            _ => {
                use Class::*;
                [Empty, Pair, Wide, Mirror, Soft, Weak, Final, Phantom].iter().position(|&class| class == self).unwrap()
            }
        }
    }

    fn layout(self) -> (usize, &'static [u32]) {
        let shape = &shapes()[if self == Self::Mirror { MIRROR_OWN_SHAPE } else { self.index() }];
        match self {
            Self::Bytes(length) | Self::Objects(length) => (array_size(shape.element_shift, length), &[]),
            _ => (shape.size as usize, shape.references),
        }
    }

    pub fn slot_count(self) -> usize {
        if let Self::Objects(length) = self { length as usize } else { self.layout().1.len() }
    }

    fn slot_offset(self, slot: usize) -> u32 {
        if let Self::Objects(_) = self { ARRAY_BASE + 4 * slot as u32 } else { self.layout().1[slot] }
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Self::Soft | Self::Weak | Self::Final | Self::Phantom)
    }

    /// Some words that hold no reference, though they are made to look like one.
    fn data_offsets(self) -> Vec<u32> {
        match self {
            Self::Pair | Self::Wide | Self::Mirror => vec![16],
            Self::Bytes(length @ 4..) => vec![ARRAY_BASE, ARRAY_BASE + length / 8 * 4, ARRAY_BASE + length / 4 * 4 - 4],
            _ => vec![],
        }
    }
}

fn read(object: Oop, offset: u32) -> u32 {
    // SAFETY: the tests pass current objects, and offsets within them.
    unsafe { *((object.0 as usize + offset as usize) as *const u32) }
}

fn write(object: Oop, offset: u32, value: u32) {
    // SAFETY: as for `read`.
    unsafe { *((object.0 as usize + offset as usize) as *mut u32) = value }
}

pub type Id = usize;

pub fn id_of(object: Oop) -> Option<Id> {
    (!object.is_null()).then(|| read(object, MARK_OFFSET) as Id)
}

fn data_of(id: Id) -> u32 {
    !((id as u32) << 3)
}

struct Node {
    class: Class,
    /// The slots that are not null.
    edges: BTreeMap<usize, Id>,
    /// It has been seen on the pending list.
    notified: bool,
}

#[derive(Default)]
pub struct RootSet {
    pub strong: Vec<Oop>,
    pub weak: Vec<Oop>,
}

impl Roots for RootSet {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut Oop)) {
        self.strong.iter_mut().for_each(visit);
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut Oop)) {
        self.weak.iter_mut().for_each(visit);
    }
}

pub struct World {
    pub heap: Heap<FakeMemory>,
    pub roots: RootSet,
    pub reports: Vec<Report>,
    /// Every reference that has come off the pending list.
    pub notified: Vec<Id>,
    nodes: Vec<Node>,
    buffer: Range<usize>,
}

impl World {
    pub fn new(max_size: usize, max_young: Option<usize>, machine_size: usize) -> Self {
        let memory = FakeMemory::new(machine_size, shapes());
        let mut heap = Heap::with_memory(HeapConfig { min_size: 0, max_size, max_young }, memory).unwrap();
        heap.set_reference_layout(LAYOUT);
        Self { heap, roots: RootSet::default(), reports: vec![], notified: vec![], nodes: vec![], buffer: 0..0 }
    }

    fn try_allocate(&mut self, class: Class, size: usize) -> Option<usize> {
        if !self.heap.is_large(size) && self.buffer.len() < size {
            self.buffer = self.heap.allocate_buffer(size, 32 << 10)?;
        }
        if self.heap.is_large(size) {
            return self.heap.allocate_large(size, class.slot_count() > 0);
        }
        self.buffer.start += size;
        Some(self.buffer.start - size)
    }

    /// Allocates as the VM does. `None` is an `OutOfMemoryError`.
    pub fn allocate(&mut self, class: Class) -> Option<Oop> {
        let needed = class.layout().0;
        let address = self.try_allocate(class, needed).or_else(|| {
            [false, true].into_iter().find_map(|clear_soft| {
                self.collect(Collection { full: false, clear_soft, needed });
                self.try_allocate(class, needed)
            })
        })?;
        let (object, id) = (Oop(address as u32), self.nodes.len());
        self.nodes.push(Node { class, edges: BTreeMap::new(), notified: false });
        write(object, CLASS_OFFSET, shape_address(class.index()));
        write(object, MARK_OFFSET, id as u32);
        match class {
            Class::Bytes(length) | Class::Objects(length) => write(object, LENGTH_OFFSET, length),
            Class::Mirror => write(object, MIRROR_SHAPE_OFFSET, shape_address(MIRROR_OWN_SHAPE)),
            Class::Soft => [0, 4].into_iter().for_each(|half| write(object, LAYOUT.soft_timestamp + half, 0)),
            _ => {}
        }
        (0..class.slot_count()).for_each(|slot| write(object, class.slot_offset(slot), 0));
        class.data_offsets().into_iter().for_each(|offset| write(object, offset, data_of(id)));
        Some(object)
    }

    /// Allocates an object and makes it a strong root, whose index it returns.
    pub fn hold(&mut self, class: Class) -> usize {
        let object = self.allocate(class).expect("the heap is full");
        self.roots.strong.push(object);
        self.roots.strong.len() - 1
    }

    pub fn class_of(&self, object: Oop) -> Class {
        self.nodes[id_of(object).unwrap()].class
    }

    pub fn load(&self, object: Oop, slot: usize) -> Oop {
        Oop(read(object, self.class_of(object).slot_offset(slot)))
    }

    pub fn store(&mut self, object: Oop, slot: usize, value: Oop) {
        let node = &mut self.nodes[id_of(object).unwrap()];
        write(object, node.class.slot_offset(slot), value.0);
        dirty_card(object.0 as usize + node.class.slot_offset(slot) as usize);
        match id_of(value) {
            Some(id) => node.edges.insert(slot, id),
            None => node.edges.remove(&slot),
        };
    }

    /// What the model reaches from `roots`, passing through the referents of references that `follow` accepts.
    fn reachable(&self, roots: &[Option<Id>], follow: impl Fn(Class) -> bool) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        let mut work: Vec<Id> = roots.iter().flatten().copied().collect();
        while let Some(id) = work.pop() {
            if !std::mem::replace(&mut reached[id], true) {
                let node = &self.nodes[id];
                let skips_referent = node.class.is_reference() && !node.notified && !follow(node.class);
                work.extend(node.edges.iter().filter(|(slot, _)| !skips_referent || **slot != REFERENT).map(|e| *e.1));
            }
        }
        reached
    }

    /// Collects, and checks the outcome against the model.
    pub fn collect(&mut self, request: Collection) -> Report {
        let ids = |roots: &[Oop]| roots.iter().map(|&root| id_of(root)).collect::<Vec<_>>();
        let (strong, weak) = (ids(&self.roots.strong), ids(&self.roots.weak));
        let strongly_reachable = self.reachable(&strong, |_| false);
        let reachable = self.reachable(&strong, |_| true);

        self.buffer = 0..0;
        // SAFETY: there is one thread, and `allocate` and `store` keep the heap's rules.
        let report = unsafe { self.heap.collect(request, &mut self.roots) };
        // SAFETY: there is one thread.
        unsafe { self.heap.verify(&mut self.roots) };
        self.reports.push(report);
        assert!(report.used_after <= report.capacity && report.capacity <= self.heap.max_capacity());

        assert_eq!(ids(&self.roots.strong), strong);
        let pending = self.handle_pending(&strongly_reachable);
        let live_size = self.compare_with_model([&self.roots.strong[..], &pending].concat());
        for (before, after) in weak.into_iter().zip(ids(&self.roots.weak)) {
            let Some(id) = before else { continue };
            assert!(after == before || (after.is_none() && !strongly_reachable[id]), "a weak root lost a live object");
            assert!(!request.full || reachable[id] || after.is_none(), "a weak root kept a dead object");
        }
        if request.full {
            assert_eq!(report.used_after, live_size, "a full collection keeps exactly what lives");
        }
        report
    }

    /// Does the work of the library's handler thread.
    fn handle_pending(&mut self, strongly_reachable: &[bool]) -> Vec<Oop> {
        let mut pending = vec![];
        let mut reference = self.heap.take_pending_references();
        while let Some(id) = id_of(reference) {
            pending.push(reference);
            self.notified.push(id);
            let node = &mut self.nodes[id];
            assert!(!std::mem::replace(&mut node.notified, true), "a reference was notified twice");
            assert!(!strongly_reachable[node.edges[&REFERENT]], "a reference to a live object was notified");
            match node.class {
                Class::Final => node.edges.insert(NEXT, id),
                _ => node.edges.remove(&REFERENT),
            };
            let next = self.load(reference, DISCOVERED);
            self.store(reference, DISCOVERED, Oop::NULL);
            reference = next;
        }
        pending
    }

    /// Walks the heap beside the model, and returns the size of all that it meets.
    fn compare_with_model(&self, mut work: Vec<Oop>) -> usize {
        let mut addresses = vec![Oop::NULL; self.nodes.len()];
        let mut size = 0;
        while let Some(object) = work.pop() {
            let Some(id) = id_of(object) else { continue };
            if addresses[id].is_null() {
                addresses[id] = object;
                let Node { class, edges, .. } = &self.nodes[id];
                // SAFETY: `verify` has checked the object.
                assert_eq!(unsafe { object_size(object) }, class.layout().0);
                size += class.layout().0;
                assert!(class.data_offsets().into_iter().all(|offset| read(object, offset) == data_of(id)));
                for slot in 0..class.slot_count() {
                    let value = Oop(read(object, class.slot_offset(slot)));
                    assert_eq!(id_of(value), edges.get(&slot).copied(), "slot {slot} of {class:?} {id}");
                    work.push(value);
                }
            }
            assert_eq!(addresses[id], object, "an object has two copies");
        }
        size
    }
}
