//! Java threads.
//!
//! A thread is running (in Java or in the VM) or blocked. A safepoint waits for every running thread: one in Java
//! stops at its next poll, one in the VM when it blocks or returns to Java. A blocked thread touches no object.

mod asynchronous;
mod call;
mod lifecycle;
pub mod monitor;
mod waiting;

pub use lifecycle::{Threads, spawn, spawn_saved, spawn_service, spawn_with};
pub use monitor::Monitors;
pub use waiting::{Signal, Status};

use crate::{
    compiled::Transfers,
    object::{AllocEvents, HandleArea, RootCell},
    prelude::*,
    safepoint::{Stop, StopState},
    stack::Anchor,
};
use core::{cell::Cell, marker::PhantomPinned, mem::offset_of, ops::Range, time::Duration};
use hotplate_heap::Oop;

/// Generated code probes this far below its frame, which leaves that much for the Rust code that it calls.
pub const STACK_BANG: usize = 96 << 10;

/// Generated code reaches it through `r15`. Other threads look at it only while they hold it at a safepoint.
#[repr(C)]
pub struct Thread {
    pub tlab_top: Cell<usize>,
    pub tlab_end: Cell<usize>,
    /// The mark word of an object that this thread has locked once.
    pub lock_word: u32,
    /// The `java.lang.Thread`; null for the VM's own service threads.
    pub object: RootCell,
    pub pending_exception: RootCell,
    /// Where the Java stack ends while the thread is in Rust.
    pub anchor: Cell<Anchor>,
    /// The instruction whose fault sent the thread into a blob.
    pub fault_pc: Cell<usize>,
    /// Words that generated code and Rust pass to each other.
    pub stub_arguments: [Cell<u64>; 5],
    pub stop: StopState,
    /// How many returns are left before dead locals are zapped.
    pub zap_countdown: Cell<i32>,

    /// The last time that a safepoint or a handshake found the thread running.
    pub last_stop: Cell<Option<Stop>>,
    pub stack: Range<usize>,
    pub tlab_size: Cell<usize>,
    /// The bytes that it has taken from the heap, with what is left of its buffer.
    pub taken_bytes: Cell<usize>,
    /// The platform's count when it began.
    pub initial_cpu_time: Duration,
    pub handles: HandleArea,
    pub alloc_events: AllocEvents,
    pub signal: &'static Signal,
    /// The classes whose supertypes this thread is loading, to notice a cycle.
    pub defining: Vec<(LoaderRef, &'static [u8])>,
    pub transfers: Transfers,
    pub waits: monitor::Waits,
    /// See [`asynchronous`].
    pub has_orders: Cell<bool>,
    stopping_exception: RootCell,
    is_halted: bool,
    /// The collector changes the cells above while this thread holds `&mut` to itself.
    _shared: PhantomPinned,
}

impl Thread {
    pub const TLAB_TOP: i32 = offset_of!(Self, tlab_top) as i32;
    pub const TLAB_END: i32 = offset_of!(Self, tlab_end) as i32;
    pub const LOCK_WORD: i32 = offset_of!(Self, lock_word) as i32;
    pub const OBJECT: i32 = offset_of!(Self, object) as i32;
    pub const PENDING_EXCEPTION: i32 = offset_of!(Self, pending_exception) as i32;
    pub const ANCHOR: i32 = offset_of!(Self, anchor) as i32;
    pub const ZAP_COUNTDOWN: i32 = offset_of!(Self, zap_countdown) as i32;
    pub const FAULT_PC: i32 = offset_of!(Self, fault_pc) as i32;
    pub const STUB_ARGUMENTS: i32 = offset_of!(Self, stub_arguments) as i32;

    fn new(signal: &'static Signal) -> Self {
        Self {
            tlab_top: Cell::new(0),
            tlab_end: Cell::new(0),
            lock_word: monitor::lock_word(signal.id),
            object: RootCell::default(),
            pending_exception: RootCell::default(),
            anchor: Cell::default(),
            fault_pc: Cell::new(0),
            stub_arguments: Default::default(),
            stop: StopState::new(),
            zap_countdown: Cell::new(0),
            last_stop: Cell::new(None),
            stack: 0..0,
            tlab_size: Cell::new(0),
            taken_bytes: Cell::new(0),
            initial_cpu_time: Duration::ZERO,
            handles: HandleArea::default(),
            alloc_events: AllocEvents::default(),
            signal,
            defining: Vec::new(),
            transfers: Transfers::default(),
            waits: monitor::Waits::default(),
            has_orders: Cell::new(false),
            stopping_exception: RootCell::default(),
            is_halted: false,
            _shared: PhantomPinned,
        }
    }

    pub fn java_thread(&self) -> Option<Obj> {
        self.object.get(self)
    }

    /// Runs `action`, which may take any time, without holding up safepoints.
    pub fn blocked<R>(&mut self, action: impl FnOnce() -> R) -> R {
        self.stop.leave();
        let result = action();
        self.stop.enter();
        result
    }

    /// The roots outside its frames.
    pub fn visit_roots(&self, visit: &mut dyn FnMut(&mut Oop)) {
        self.object.visit(visit);
        self.pending_exception.visit(visit);
        self.stopping_exception.visit(visit);
        self.handles.visit(visit);
        self.alloc_events.visit(visit);
    }
}
