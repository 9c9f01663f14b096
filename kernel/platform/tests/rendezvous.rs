//! Runs the safepoint and handshake protocol through every interleaving of a few threads, with `loom`.
//!
//! Each thread has a cell that it writes while it runs, and that a requester writes while it holds the thread. Loom
//! fails a test if two such writes are not ordered, or if a thread sleeps for ever: here no sleep has a time-out.

use hotplate_platform::rendezvous::{Rendezvous, Status, Word};
use loom::{
    cell::Cell,
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering::SeqCst},
    },
    thread,
};
use std::{rc::Rc, time::Duration};

/// Loom lets a load see an old value even if it is `SeqCst`. So the value lies beside an atomic that only orders the
/// accesses: loom switches threads just before each use of that, and never between it and the value.
struct Modelled<const WAKES: bool> {
    order: AtomicU32,
    value: std::cell::Cell<u32>,
    sleeper: std::cell::Cell<Option<thread::Thread>>,
}

impl<const WAKES: bool> From<u32> for Modelled<WAKES> {
    fn from(value: u32) -> Self {
        Self { order: AtomicU32::new(0), value: value.into(), sleeper: None.into() }
    }
}

impl<const WAKES: bool> Word for Modelled<WAKES> {
    fn get(&self) -> u32 {
        self.modify(|value| value)
    }

    fn set(&self, value: u32) {
        self.modify(|_| value);
    }

    fn modify(&self, change: impl Fn(u32) -> u32) -> u32 {
        self.order.fetch_add(0, SeqCst);
        self.value.replace(change(self.value.get()))
    }

    fn sleep(&self, expected: u32, _: Option<Duration>) {
        if self.get() == expected {
            assert!(self.sleeper.replace(Some(thread::current())).is_none());
            thread::park();
        }
    }

    fn wake(&self, _: bool) {
        self.get();
        if WAKES && let Some(sleeper) = self.sleeper.take() {
            sleeper.unpark();
        }
    }

    fn spin_until(condition: impl Fn() -> bool) -> bool {
        condition()
    }
}

struct Member<W> {
    status: Status<W>,
    stack: Cell<u32>,
}

/// The VM's side, as `kernel/vm/src/safepoint` has it.
struct World<W> {
    rendezvous: Rendezvous<W>,
    requester: Mutex<()>,
    /// The threads, and whether a safepoint holds them all.
    list: Mutex<(Vec<Rc<Member<W>>>, bool)>,
}

impl<W: Word + 'static> World<W> {
    fn new() -> Rc<Self> {
        Rc::new(Self { rendezvous: Rendezvous::default(), requester: Mutex::default(), list: Mutex::default() })
    }

    fn register(&self) -> Rc<Member<W>> {
        let (members, holds_all) = &mut *self.list.lock().unwrap();
        members.push(Rc::new(Member { status: Status::new(*holds_all), stack: Cell::new(0) }));
        members.last().unwrap().clone()
    }

    /// Starts a thread that runs, does `middle`, runs on and blocks.
    fn start(self: &Rc<Self>, middle: fn(&Self, &Rc<Member<W>>)) -> (Rc<Member<W>>, thread::JoinHandle<()>) {
        let (world, member) = (self.clone(), self.register());
        (member.clone(), thread::spawn(move || world.live(&member, middle)))
    }

    fn live(&self, me: &Rc<Member<W>>, middle: fn(&Self, &Rc<Member<W>>)) {
        me.status.enter(&self.rendezvous);
        me.stack.set(1);
        middle(self, me);
        me.stack.set(2);
        me.status.leave(&self.rendezvous, || me.stack.set(3));
    }

    fn poll(&self, me: &Rc<Member<W>>) {
        me.status.pause(&self.rendezvous, || me.stack.set(4));
    }

    fn block(&self, me: &Rc<Member<W>>) {
        me.status.leave(&self.rendezvous, || ());
        me.status.enter(&self.rendezvous);
    }

    fn gather(&self, late: usize, is_brisk: bool) {
        if late > 0 {
            self.rendezvous.expect(late as u32, is_brisk);
            self.rendezvous.gather(true, || ());
        }
    }

    fn handshake(&self, target: &Member<W>, is_brisk: bool) {
        self.gather(target.status.hold().into(), is_brisk);
        target.stack.set(5);
        target.status.release();
    }

    fn safepoint(&self, me: Option<&Rc<Member<W>>>) {
        let mut list = self.list.lock().unwrap();
        list.1 = true;
        let others = list.0.iter().filter(|member| !me.is_some_and(|me| Rc::ptr_eq(me, member)));
        let late = others.filter(|member| member.status.hold()).count();
        drop(list);
        self.gather(late, false);
        let mut list = self.list.lock().unwrap();
        list.0.iter().for_each(|member| member.stack.set(6));
        list.1 = false;
        list.0.iter().for_each(|member| member.status.release());
    }

    /// A running thread waits for its turn blocked, since the other requester may be waiting for it.
    fn request(&self, me: &Rc<Member<W>>) {
        me.status.leave(&self.rendezvous, || ());
        let _turn = self.requester.lock().unwrap();
        me.status.enter(&self.rendezvous);
        self.safepoint(Some(me));
    }
}

type Sound = World<Modelled<true>>;

fn explore(scenario: impl Fn() + Send + Sync + 'static) {
    explore_up_to(None, scenario);
}

/// The larger scenarios have too many interleavings, and get those with a few forced switches.
fn explore_up_to(switches: Option<usize>, scenario: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = switches;
    model.check(scenario);
}

#[test]
fn one_handshake() {
    for (middle, is_brisk) in [Sound::poll, Sound::block].into_iter().flat_map(|it| [(it, true), (it, false)]) {
        explore(move || {
            let world = Sound::new();
            let (target, thread) = world.start(middle);
            world.handshake(&target, is_brisk);
            thread.join().unwrap();
        });
    }
}

#[test]
fn two_handshakes_in_a_row() {
    for (middle, is_brisk) in [(Sound::poll as fn(&_, &_), true), (Sound::poll, false), (Sound::block, true)] {
        explore_up_to(Some(6), move || {
            let world = Sound::new();
            let (target, thread) = world.start(middle);
            world.handshake(&target, is_brisk);
            world.handshake(&target, !is_brisk);
            thread.join().unwrap();
        });
    }
}

#[test]
fn a_safepoint_of_two_threads() {
    explore_up_to(Some(4), || {
        let world = Sound::new();
        let threads = [world.start(Sound::poll), world.start(|_, _| ())];
        world.safepoint(None);
        threads.into_iter().for_each(|(_, thread)| thread.join().unwrap());
    });
}

#[test]
fn two_threads_that_both_request() {
    explore(|| {
        let world = Sound::new();
        let me = world.register();
        let (_, other) = world.start(Sound::request);
        world.live(&me, Sound::request);
        other.join().unwrap();
    });
}

#[test]
fn a_thread_that_starts_during_a_safepoint() {
    explore(|| {
        let world = Sound::new();
        let shared = world.clone();
        let newcomer = thread::spawn(move || shared.live(&shared.register(), Sound::poll));
        world.safepoint(None);
        newcomer.join().unwrap();
    });
}

#[test]
#[should_panic(expected = "Causality violation")]
fn a_requester_that_does_not_wait_is_caught() {
    explore(|| {
        let world = Sound::new();
        let (target, thread) = world.start(|_, _| ());
        target.status.hold();
        target.stack.set(0);
        target.status.release();
        thread.join().unwrap();
    });
}

#[test]
#[should_panic(expected = "deadlock")]
fn a_lost_wake_up_is_caught() {
    explore(|| {
        let world = World::<Modelled<false>>::new();
        let (target, thread) = world.start(World::poll);
        world.handshake(&target, false);
        thread.join().unwrap();
    });
}
