//! Each hot method's history, and the only code that changes its entries.
//!
//! | The method has | `interpreted_entry` | `compiled_entry` |
//! |---|---|---|
//! | No code | The interpreter | "Wrong method", which replaces itself with the adapter to the interpreter |
//! | Code | The adapter to compiled code | The code |
//! | A later version | Forwards to that, for good | Likewise |
//!
//! Callers take no lock, so the entries change in the order in which neither adapter ever leads to the other.

use super::{CompiledMethod, State, method::Unit, policy};
use crate::map::Map;
use crate::prelude::*;
use core::{fmt::Display, ptr};
use hotplate_jit::TrapReason;

#[derive(Default)]
pub struct Record {
    /// What may be entered: the method's own code, and that of its loops.
    code: Vec<&'static CompiledMethod>,
    /// The entries that the compiler has given up on.
    pub refused: Vec<Option<Bci>>,
    /// The speculations that have failed here, whichever method they were inlined in.
    pub traps: Vec<(Bci, TrapReason)>,
    pub invalidations: u32,
    /// The count of back edges from which on a loop asks for a compilation.
    pub loops_due: u64,
}

impl Record {
    pub fn code(&self, osr: Option<Bci>) -> Option<&'static CompiledMethod> {
        self.code.iter().copied().find(|code| code.unit.osr == osr)
    }
}

#[derive(Default)]
pub struct Records(Map<u32, Record>);

impl Records {
    pub fn get(&self, method: MethodRef) -> Option<&Record> {
        self.0.get(&method.address())
    }

    pub fn of(&mut self, method: MethodRef) -> &mut Record {
        self.0.entry(method.address()).or_default()
    }

    pub fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        self.0.retain(|&method, _| keep(method));
    }

    pub fn code(&self, unit: Unit) -> Option<&'static CompiledMethod> {
        self.get(unit.method)?.code(unit.osr)
    }

    pub fn add_trap(&mut self, method: MethodRef, bci: Bci, reason: TrapReason) {
        let traps = &mut self.of(method).traps;
        if !traps.contains(&(bci, reason)) {
            traps.push((bci, reason));
        }
    }
}

impl State {
    pub(super) fn make_entrant(&mut self, code: &'static CompiledMethod) {
        self.all_code.push(code);
        self.records.of(code.unit.method).code.push(code);
        self.link_entries(code.unit.method);
    }

    /// Points both entries at the method's code and returns true, if it has any.
    pub(super) fn link_entries(&mut self, method: MethodRef) -> bool {
        let Some(code) = self.records.code(Unit { method, osr: None }).filter(|_| !method.is_obsolete()) else {
            return false;
        };
        method.compiled_entry.set(code.blob().code_begin());
        method.interpreted_entry.set(self.adapter(method).to_compiled);
        true
    }

    /// For code that has failed: the method is profiled again, and takes longer over it each time.
    pub(super) fn make_not_entrant(&mut self, code: &'static CompiledMethod, cause: &dyn Display) {
        if self.retire(code) {
            policy::profile_again(code.unit.method, self.records.of(code.unit.method));
            log!(Deoptimization, "invalidated {} ({cause})", code.unit);
        }
    }

    /// No later call enters the code. The frames that it has already go on. Returns whether it was entrant.
    pub(super) fn retire(&mut self, code: &'static CompiledMethod) -> bool {
        let Unit { method, osr } = code.unit;
        let record = self.records.of(method);
        let Some(index) = record.code.iter().position(|&entrant| ptr::eq(entrant, code)) else { return false };
        record.code.swap_remove(index);
        self.has_retired_code = true;
        if osr.is_none() && !method.is_obsolete() {
            method.interpreted_entry.set(method.interpreter_entry());
            method.compiled_entry.set(vm().stubs.wrong_method);
            policy::start_counting(method);
        }
        true
    }
}
