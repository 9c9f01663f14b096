//! A compiled frame, stopped at one of its sites.
//!
//! ```text
//! return address
//! caller's rbp          rbp
//! original PC           rbp - 8, once its own return address leads to the DeoptimizationBlob
//! spill slots
//! outgoing arguments
//! ```

use super::{Frame, JavaFrame, ReferenceSlots};
use crate::{
    compiled::{CompiledMethod, method_of},
    object::RootCell,
    prelude::*,
    vm::at_address,
};
use hotplate_code::{CodeAddr, OopMapRef};
use hotplate_heap::Oop;
use hotplate_jit::{Location, Scope, Site};

#[derive(Clone, Copy)]
pub struct CompiledFrame {
    frame: Frame,
    pub code: &'static CompiledMethod,
    /// In the code, even if the frame is diverted.
    pc: CodeAddr,
}

impl CompiledFrame {
    pub const ORIGINAL_PC: i32 = -8;

    pub(super) fn at(frame: Frame) -> Option<Self> {
        let mut pc = frame.pc();
        if vm().compiler.is_deoptimization_entry(pc) {
            // SAFETY: `divert` stored it.
            pc = CodeAddr::new(unsafe { *frame.slot(Self::ORIGINAL_PC) } as u32);
        }
        Some(Self { frame, code: CompiledMethod::containing(pc)?, pc })
    }

    pub fn fp(self) -> usize {
        self.frame.fp()
    }

    pub fn stack_pointer(self) -> usize {
        self.fp() - self.code.blob().frame_size() as usize
    }

    pub fn site(self) -> &'static Site {
        self.code.site_at(self.pc)
    }

    /// Innermost first.
    pub fn scopes(self) -> impl Iterator<Item = &'static Scope> {
        self.code.scopes(self.site())
    }

    pub(super) fn java_frames(self) -> impl Iterator<Item = JavaFrame> {
        self.scopes().map(|scope| JavaFrame { method: method_of(scope.method), bci: scope.bci })
    }

    /// Makes the frame's callee return to `entry`.
    pub fn divert(self, entry: CodeAddr) {
        // SAFETY: every compiled frame keeps this slot free, and its thread is stopped.
        unsafe {
            *self.frame.slot(Self::ORIGINAL_PC) = self.pc.get().into();
            (*self.frame.callee.link()).pc = entry.as_usize();
        }
    }

    pub fn is_diverted(self) -> bool {
        self.frame.pc() != self.pc
    }

    /// The bits of an interpreter's slot. A dead one may still count as a reference there, so it is null, as an object that
    /// does not exist is.
    pub fn read(self, location: Location) -> u64 {
        // SAFETY: the site names slots of this frame, registers that its callee has saved, and cells of its code.
        unsafe {
            match location {
                Location::Dead | Location::Eliminated(_) => 0,
                Location::Bits(bits) => bits,
                Location::Object(cell) => at_address::<RootCell>(cell.0).oop().0.into(),
                Location::Frame(offset) => *self.frame.slot(offset),
                Location::Register(number) => *self.frame.callee.register(number),
                Location::Xmm(number) => *self.frame.callee.xmm(number),
            }
        }
    }

    /// As an exception leaves the frame.
    pub fn release_locks(self, t: &Thread) {
        self.scopes().for_each(|scope| self.release_locks_of(t, scope));
    }

    pub fn release_locks_of(self, t: &Thread, scope: &Scope) {
        for &monitor in scope.monitors.iter().rev().filter(|monitor| !matches!(monitor, Location::Eliminated(_))) {
            let object = t.handle(Oop(self.read(monitor) as u32));
            assert!(object.is_some_and(|object| t.unlock(object)), "a compiled frame owns its monitors");
        }
    }

    fn oop_map(self) -> OopMapRef<'static> {
        self.code.blob().oop_map_at(self.pc).expect("each site has an oop map")
    }

    pub fn dead_slots(self) -> impl Iterator<Item = *mut u64> {
        let unneeded = self.code.unneeded_slots(self.site()).iter().copied();
        unneeded
            .filter(move |&slot| self.oop_map().slots().all(|live| live != slot))
            .map(move |slot| self.frame.slot(slot))
    }

    pub(super) fn find_references(self, slots: &mut ReferenceSlots) {
        let map = self.oop_map();
        slots.extend(map.slots().map(|offset| self.frame.slot(offset)));
        slots.extend(map.registers().map(|number| self.frame.callee.register(number)));
    }
}
