//! Turns the raw frames of a sample into named ones, and sends each name once.

use super::{record, walk::RawFrame};
use crate::{
    compiled::{CompiledMethod, method_of},
    map::Map,
    prelude::*,
};
use alloc::string::ToString;
use hotplate_code::CodeAddr;
use hotplate_protocol::events::{Event, NameId, SampledFrame};

#[derive(Default)]
pub struct Names {
    /// A name's id is the address of its method or its code.
    sent: Map<u32, ()>,
    /// By address. A word from a half-built frame counts as a method only if it is here.
    methods: Map<u32, MethodRef>,
    /// How many of the VM's classes have their methods there.
    classes_seen: usize,
}

impl Names {
    /// Adds what one physical frame holds, innermost first. Its PC is a return address unless `is_interrupted`.
    pub fn describe(&mut self, frame: RawFrame, is_interrupted: bool, out: &mut Vec<SampledFrame>) {
        let RawFrame { pc, first_slot } = frame;
        if vm().interpreter.contains(pc) {
            if let Some(codelet) = is_interrupted.then(|| vm().interpreter.codelets().find(pc)).flatten() {
                out.push(SampledFrame::Stub(self.name(codelet.code.start.get(), || codelet.data.to_string())));
            }
            if let Some(method) = self.method_at(first_slot) {
                let kind = if method.is_native() { SampledFrame::Native } else { SampledFrame::Interpreted };
                out.push(kind(self.method_name(method)));
            }
            return;
        }
        let is_diverted = !is_interrupted && vm().compiler.is_deoptimization_entry(pc);
        let pc = if is_diverted { CodeAddr::new(first_slot) } else { pc };
        if let Some(code) = CompiledMethod::containing(pc) {
            let instruction = if is_interrupted { pc } else { CodeAddr::new(pc.get() - 1) };
            out.extend(code.inlined_at(instruction).map(|id| SampledFrame::Inlined(self.method_name(method_of(id)))));
            out.push(SampledFrame::Compiled(self.method_name(code.method())));
        } else if let Some(blob) = vm().code.cache.find(pc) {
            out.push(SampledFrame::Stub(self.name(blob.code_begin().get(), || blob.name().into())));
        }
    }

    fn method_at(&mut self, address: u32) -> Option<MethodRef> {
        if !self.methods.contains_key(&address) {
            let classes = vm().classes.all.lock();
            let unseen = classes[self.classes_seen..].iter().flat_map(|&class| class.methods());
            self.methods.extend(unseen.map(|method| (method.address(), method)));
            self.classes_seen = classes.len();
        }
        self.methods.get(&address).copied()
    }

    fn method_name(&mut self, method: MethodRef) -> NameId {
        self.name(method.address(), || method.to_string())
    }

    fn name(&mut self, address: u32, text: impl FnOnce() -> String) -> NameId {
        if self.sent.insert(address, ()).is_none() {
            record(&Event::Name { id: NameId(address), text: text() });
        }
        NameId(address)
    }
}
