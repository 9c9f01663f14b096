//! What the interpreter keeps for each method: its cells, its frame's shape, its counters and its profile.

use super::{
    cells::{self, CELL_SIZE, Cell, TypeProfile},
    countdown::Countdown,
};
use crate::map::Map;
use crate::{natives::NativeId, prelude::*, stack::InterpretedFrame, thread::STACK_BANG, vm::at_address};
use core::{
    mem::offset_of,
    sync::atomic::{AtomicI32, AtomicU32},
};
use hotplate_classfile::{ControlFlow, FrameTypes, Liveness, Op};
use hotplate_code::CodeAddr;
use hotplate_platform::sync::Mutex;
use spin::Once;

/// The part of a [`Method`] that the interpreter's entry reads. It is zero until the method is prepared.
#[derive(Default)]
#[repr(C)]
pub struct Interpreted {
    cells: AtomicU32,
    /// The bytes of locals and monitor slots that are not arguments.
    extra_bytes: AtomicU32,
    /// Where the entry probes the stack, from `rsp`.
    probe: AtomicI32,
    monitor_slots: AtomicU32,
    /// When either runs out, the interpreter reports the method as hot.
    pub calls: Countdown,
    pub back_edges: Countdown,
    prepared: Once<Box<Prepared>>,
    pub(super) native: Once<NativeId>,
}

impl Interpreted {
    pub(super) const CELLS: i32 = Method::INTERPRETED + offset_of!(Self, cells) as i32;
    pub(super) const EXTRA_BYTES: i32 = Method::INTERPRETED + offset_of!(Self, extra_bytes) as i32;
    pub(super) const PROBE: i32 = Method::INTERPRETED + offset_of!(Self, probe) as i32;
    pub(super) const MONITOR_SLOTS: i32 = Method::INTERPRETED + offset_of!(Self, monitor_slots) as i32;
    pub(super) const CALLS_LEFT: i32 = Method::INTERPRETED + offset_of!(Self, calls) as i32;
    pub(super) const BACK_EDGES_LEFT: i32 = Method::INTERPRETED + offset_of!(Self, back_edges) as i32;
}

pub struct Prepared {
    words: Box<[AtomicU32]>,
    /// One for each `monitorenter`, and one if the method is synchronized.
    pub monitor_slots: usize,
    entered_handlers: Mutex<Vec<Bci>>,
    oop_maps: Mutex<Option<Box<OopMaps>>>,
    /// Only for zapping.
    liveness: Once<Box<Liveness>>,
}

/// Computed when a collection first meets a frame of the method.
struct OopMaps {
    types: FrameTypes,
    /// The slots that hold references: locals, then the operand stack.
    by_bci: Map<Bci, Box<[u32]>>,
}

/// From `rbp`, in a frame with this many locals and monitor slots.
pub(super) fn local_offset(slots: usize, index: usize) -> i32 {
    InterpretedFrame::MONITORS + 8 * (slots - 1 - index) as i32
}

impl Method {
    /// None until it first runs, and for a method without code.
    #[inline]
    pub fn prepared(&self) -> Option<&Prepared> {
        self.interpreted.prepared.get().map(Box::as_ref)
    }

    /// Translates a method that has code. Its class must be linked.
    pub fn prepare(&self) -> &Prepared {
        self.interpreted.prepared.call_once(|| {
            let code = self.code().expect("only a method with code is translated");
            const MONITORENTER: u8 = 194;
            let may_lock = code.bytes.contains(&MONITORENTER);
            let enters = code.instructions().take_while(|_| may_lock).filter(|i| i.op == Op::MonitorEnter).count();
            let monitor_slots = enters + usize::from(self.is_synchronized());
            let words = cells::translate(self, code, monitor_slots);

            let extra_bytes = 8 * (usize::from(code.max_locals) + monitor_slots - self.argument_slots as usize);
            let state = &self.interpreted;
            state.cells.store(Cell(&words).address(), Relaxed);
            state.extra_bytes.store(extra_bytes as u32, Relaxed);
            state.probe.store(-((STACK_BANG + extra_bytes + 8 * usize::from(code.max_stack)) as i32), Relaxed);
            state.monitor_slots.store(monitor_slots as u32, Relaxed);
            crate::compiled::policy::start_counting(self);
            Box::new(Prepared {
                words,
                monitor_slots,
                entered_handlers: Mutex::default(),
                oop_maps: Mutex::default(),
                liveness: Once::new(),
            })
        })
    }

    /// Where the interpreter begins a method that has code, or is native.
    pub fn interpreter_entry(&'static self) -> CodeAddr {
        if self.is_native() {
            self.interpreted.native.call_once(|| NativeId::of(self));
            return super::native::signature_handler(self);
        }
        self.prepare();
        vm().interpreter.entries[usize::from(self.is_synchronized())]
    }

    pub fn max_locals(&self) -> usize {
        self.code().map_or(self.argument_slots as usize, |code| code.max_locals.into())
    }

    /// Zero until it is prepared.
    pub fn monitor_slots(&self) -> usize {
        self.interpreted.monitor_slots.load(Relaxed) as usize
    }

    /// From `rbp`, in an interpreter's frame of this method.
    pub fn local_offset(&self, index: usize) -> i32 {
        local_offset(self.max_locals() + self.monitor_slots(), index)
    }
}

impl Prepared {
    pub fn cell(&self, bci: Bci) -> Cell<'_> {
        Cell(&self.words[2 * bci.index()..])
    }

    pub fn bci_of(&self, cell: u32) -> Bci {
        Bci(((cell - self.cell(Bci(0)).address()) / CELL_SIZE as u32) as u16)
    }

    /// Visits the index of each slot that holds a reference at `bci`. See [`FrameTypes::in_frame`] for `holds`.
    pub fn for_each_reference(
        &self,
        method: &Method,
        bci: Bci,
        holds: impl Fn(usize, Bci) -> bool,
        visit: impl FnMut(usize),
    ) {
        let (code, pool) = (method.code().expect("it is prepared"), method.pool());
        let mut maps = self.oop_maps.lock();
        let OopMaps { types, by_bci } = &mut **maps.get_or_insert_with(|| {
            let types = FrameTypes::compute(code, pool, method.descriptor, method.is_static());
            Box::new(OopMaps { types, by_bci: Map::default() })
        });
        // In a subroutine the answer depends on the frame.
        if types.control_flow().has_subroutines {
            by_bci.clear();
        }
        let map = by_bci.entry(bci).or_insert_with(|| {
            let slots = types.in_frame(code, pool, bci, holds).expect("a running frame's instruction is reachable");
            let all = slots.locals.iter().chain(&slots.stack);
            (0..).zip(all).filter(|(_, slot)| slot.is_reference()).map(|(index, _)| index).collect()
        });
        map.iter().map(|&index| index as usize).for_each(visit);
    }

    pub fn liveness(&self, method: &Method) -> &Liveness {
        let code = method.code().expect("it is prepared");
        self.liveness.call_once(|| Box::new(Liveness::compute(code, &ControlFlow::compute(code))))
    }

    pub fn record_handler(&self, handler: Bci) {
        let mut entered = self.entered_handlers.lock();
        if !entered.contains(&handler) {
            entered.push(handler);
        }
    }

    pub fn handler_has_run(&self, handler: Bci) -> bool {
        self.entered_handlers.lock().contains(&handler)
    }

    /// How often the branch or `goto` at `bci` was taken, and not taken.
    pub fn branch_counts(&self, bci: Bci) -> (u32, u32) {
        (self.cell(bci).get(cells::TAKEN), self.cell(bci).get(cells::NOT_TAKEN))
    }

    /// For each case of the switch at `bci`, then for its default.
    pub fn switch_counts(&self, bci: Bci) -> Vec<u32> {
        let cell = self.cell(bci);
        (0..=cell.get(cells::CASE_COUNT) as usize).map(|index| cell.case(index).get(cells::CASE_TAKEN)).collect()
    }

    /// For the invoke or type check at `bci`, if it has run and dispatches on a class.
    pub fn type_profile(&self, bci: Bci) -> Option<&'static TypeProfile> {
        let address = self.cell(bci).get(cells::PROFILE);
        // SAFETY: quickening leaked the profile.
        (address != 0).then(|| unsafe { at_address(address) })
    }
}
