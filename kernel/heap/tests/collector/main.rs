//! The collector against a model. [`World::collect`] makes the checks that hold for every collection.

mod machine;
mod world;

use fastrand::Rng;
use hotplate_heap::{Collection, Heap, HeapConfig, HeapError, Oop};
use world::{Class, MB, PLENTY, REFERENT, World, id_of};

const YOUNG: Collection = Collection { full: false, clear_soft: false, needed: 0 };
const FULL: Collection = Collection { full: true, ..YOUNG };
const CLEAR_SOFT: Collection = Collection { clear_soft: true, ..FULL };

fn random_class(rng: &mut Rng) -> Class {
    match rng.u32(..1000) {
        0 => Class::Objects(rng.u32(..40_000)),
        1..4 => Class::Bytes(rng.u32(..900_000)),
        4..100 => [Class::Soft, Class::Weak, Class::Final, Class::Phantom][rng.usize(..4)],
        100..200 => [Class::Empty, Class::Wide, Class::Mirror][rng.usize(..3)],
        200..300 => Class::Bytes(rng.u32(..700)),
        300..450 => Class::Objects(rng.u32(..12)),
        _ => Class::Pair,
    }
}

/// A slot that a program may store to.
fn random_slot(world: &World, object: Oop, rng: &mut Rng) -> Option<usize> {
    let class = (!object.is_null()).then(|| world.class_of(object))?;
    if class.is_reference() { Some(1) } else { rng.choice(0..class.slot_count()) }
}

fn random_object(world: &World, rng: &mut Rng) -> Oop {
    let mut object = world.roots.strong[rng.usize(..world.roots.strong.len())];
    for _ in 0..rng.u32(..4) {
        let Some(slot) = random_slot(world, object, rng) else { break };
        object = world.load(object, if rng.bool() { slot } else { 0 });
    }
    object
}

fn random_step(world: &mut World, rng: &mut Rng) {
    let class = random_class(rng);
    let Some(object) = world.allocate(class) else {
        return world.roots.strong.iter_mut().filter(|_| rng.bool()).for_each(|root| *root = Oop::NULL);
    };
    if class.is_reference() {
        world.store(object, REFERENT, random_object(world, rng));
    }
    for (holder, value) in [(object, random_object(world, rng)), (random_object(world, rng), object)] {
        if let Some(slot) = random_slot(world, holder, rng) {
            world.store(holder, slot, value);
        }
    }
    let (strong, weak) = (rng.usize(..world.roots.strong.len()), rng.usize(..world.roots.weak.len()));
    match rng.u32(..20_000) {
        0 => drop(world.collect(CLEAR_SOFT)),
        1..3 => drop(world.collect(FULL)),
        3..10 => drop(world.collect(YOUNG)),
        10..1000 => world.roots.weak[weak] = object,
        1000..9000 => world.roots.strong[strong] = object,
        _ => {}
    }
}

#[test]
fn random_programs_match_the_model() {
    let machines = [
        (4 * MB, None, PLENTY),
        (4 * MB, Some(100_000), PLENTY),
        (16 * MB, None, PLENTY),
        (64 * MB, None, 5 * MB),
        (3072 * MB, None, PLENTY),
    ];
    for (seed, (max_size, max_young, machine_size)) in machines.into_iter().cycle().take(15).enumerate() {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed as u64);
        let mut world = World::new(max_size, max_young, machine_size);
        world.roots.strong = vec![Oop::NULL; [30, 600, 4000][seed % 3]];
        world.roots.weak = vec![Oop::NULL; 100];
        (0..40_000).for_each(|_| random_step(&mut world, &mut rng));
        assert!(world.reports.iter().any(|report| !report.full) && !world.notified.is_empty());
    }
}

/// A rooted reference to a new object that nothing else holds.
fn hold_reference(world: &mut World, class: Class) -> usize {
    let root = world.hold(class);
    let referent = world.allocate(Class::Pair).unwrap();
    world.store(world.roots.strong[root], REFERENT, referent);
    root
}

fn referent(world: &World, root: usize) -> Oop {
    world.load(world.roots.strong[root], REFERENT)
}

#[test]
fn references_are_settled_from_strongest_to_weakest() {
    for request in [YOUNG, FULL] {
        let mut world = World::new(16 * MB, None, PLENTY);
        let finalizer = hold_reference(&mut world, Class::Final);
        let [weak, phantom] = [Class::Weak, Class::Phantom].map(|class| world.hold(class));
        for root in [weak, phantom] {
            world.store(world.roots.strong[root], REFERENT, referent(&world, finalizer));
        }
        world.roots.weak.push(referent(&world, finalizer));

        world.collect(request);
        assert_eq!(world.notified.len(), 2);
        assert!(referent(&world, weak).is_null());
        assert!(!referent(&world, finalizer).is_null());
        assert_eq!([referent(&world, phantom), world.roots.weak[0]], [referent(&world, finalizer); 2]);

        world.store(world.roots.strong[finalizer], REFERENT, Oop::NULL);
        world.collect(request);
        assert_eq!(world.notified.last().copied(), id_of(world.roots.strong[phantom]));
        assert_eq!([referent(&world, phantom), world.roots.weak[0]], [Oop::NULL; 2]);
    }
}

#[test]
fn soft_references_last_until_memory_is_short() {
    let mut world = World::new(16 * MB, None, PLENTY);
    let soft = hold_reference(&mut world, Class::Soft);
    for request in [YOUNG, FULL].repeat(8) {
        world.collect(request);
    }
    assert!(!referent(&world, soft).is_null());
    world.collect(CLEAR_SOFT);
    assert!(referent(&world, soft).is_null());

    world.hold(Class::Bytes(10 << 20));
    let idle = hold_reference(&mut world, Class::Soft);
    let collections = (1..10).find(|_| world.collect(FULL).full && referent(&world, idle).is_null());
    assert_eq!(collections, Some(5));
}

#[test]
fn the_pending_list_is_a_root() {
    let mut world = World::new(16 * MB, None, PLENTY);
    let weak = hold_reference(&mut world, Class::Weak);
    let id = id_of(world.roots.strong[weak]);
    for request in [YOUNG, YOUNG, FULL] {
        // SAFETY: there is one thread, and it allocates no more.
        unsafe { world.heap.collect(request, &mut world.roots) };
        world.roots.strong.clear();
        assert!(world.heap.has_pending_references());
    }
    assert_eq!(id_of(world.heap.take_pending_references()), id);
    assert!(!world.heap.has_pending_references());
}

#[test]
fn one_array_may_take_most_of_the_heap() {
    for max_size in [4 * MB, 64 * MB, 3072 * MB] {
        let mut world = World::new(max_size, None, PLENTY);
        assert!(world.heap.capacity() <= 32 * MB);
        let most = Class::Bytes((max_size / 100 * 85) as u32);
        for _ in 0..3 {
            let root = world.hold(most);
            assert!(world.allocate(most).is_none());
            assert!(world.allocate(Class::Pair).is_some());
            world.roots.strong[root] = Oop::NULL;
        }
        assert!(world.allocate(Class::Bytes(u32::MAX)).is_none());
    }
}

/// Prepends to the list in root 0, keeping the link in `slot`.
fn prepend(world: &mut World, class: Class, slot: usize) -> Option<()> {
    let node = world.allocate(class)?;
    world.store(node, slot, world.roots.strong[0]);
    world.roots.strong[0] = node;
    Some(())
}

#[test]
fn a_full_heap_or_machine_refuses_and_recovers() {
    for (max_size, machine_size) in [(8 * MB, PLENTY), (1024 * MB, 24 * MB)] {
        let mut world = World::new(max_size, None, machine_size);
        world.roots.strong.push(Oop::NULL);
        for _ in 0..2 {
            while prepend(&mut world, Class::Wide, 0).is_some() {}
            assert!(world.heap.used() > max_size.min(machine_size) / 100 * 90, "{:?}", world.reports.last());
            world.roots.strong[0] = Oop::NULL;
        }
        assert!(world.reports.len() < 80);
    }
}

#[test]
fn marking_outlasts_its_stack() {
    const WIDTH: u32 = 400_000;
    let mut world = World::new(256 * MB, None, PLENTY);
    world.hold(Class::Objects(WIDTH));
    for slot in 0..WIDTH as usize {
        // Each element has a child, which is lost if the element is marked and never scanned.
        world.hold(Class::Empty);
        let element = world.allocate(Class::Pair).unwrap();
        let child = world.roots.strong.pop().unwrap();
        world.store(element, 0, child);
        world.store(world.roots.strong[0], slot, element);
    }
    assert!(world.collect(FULL).used_after > 36 * WIDTH as usize);
}

#[test]
fn eden_grows_only_when_much_survives() {
    let mut world = World::new(512 * MB, None, PLENTY);
    let first_capacity = world.heap.capacity();
    while world.reports.len() < 10 {
        world.allocate(Class::Wide).unwrap();
    }
    assert!(world.reports.iter().all(|report| !report.full && report.capacity == first_capacity));

    world.roots.strong.push(Oop::NULL);
    while world.reports.len() < 13 {
        prepend(&mut world, Class::Wide, 0).unwrap();
    }
    assert!(world.heap.capacity() > 8 * first_capacity);
}

#[test]
#[should_panic = "is on a clean card"]
fn the_verifier_finds_a_missing_write_barrier() {
    let mut world = World::new(16 * MB, None, PLENTY);
    world.hold(Class::Pair);
    world.collect(FULL);
    let young = world.allocate(Class::Empty).unwrap();
    // SAFETY: a pair has a reference at this offset, and there is one thread.
    unsafe {
        *((world.roots.strong[0].0 as usize + 8) as *mut Oop) = young;
        world.heap.verify(&mut world.roots);
    }
}

#[test]
fn impossible_heaps_are_refused() {
    let refusal = |max_size, machine_size| {
        Heap::with_memory(
            HeapConfig { min_size: 0, max_size, max_young: None },
            machine::FakeMemory::new(machine_size, []),
        )
        .err()
    };
    assert_eq!(refusal(4096 * MB, PLENTY), Some(HeapError::SizeOutOfRange(4096 * MB)));
    assert_eq!(refusal(64 * MB, 0), Some(HeapError::Exhausted));
}
