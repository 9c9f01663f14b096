//! Everything that enters or leaves the method: parameters, calls, traps, polls and returns, and their sites.

use super::{Emitter, size};
use crate::ir::{ArgumentPlace, ExitKind, Op, Target, Ty};
use crate::regalloc::Instruction;
use crate::{Dispatch, OnException, Origin, Resume, Routine, Site, Stub, Trap};
use hotplate_asm::{PollForm, prelude::*};
use hotplate_code::RelocationKind;

impl Emitter<'_> {
    pub(super) fn parameter(&mut self, run: &Instruction, place: ArgumentPlace) {
        match place {
            ArgumentPlace::Stack(index) => self.set_result(run, mem(rbp, 16 + 8 * i32::from(index)).into()),
            ArgumentPlace::Register(_) if self.graph[run.node].ty == Ty::Int => {
                self.asm.mov(D, run.register(), run.register());
            }
            ArgumentPlace::Register(_) => {}
        }
    }

    pub(super) fn loop_poll(&mut self, run: &Instruction) {
        // A call's site is at its return address, and no two sites share an offset.
        if self.sites.last().is_some_and(|site| site.offset == self.asm.offset()) {
            self.asm.nop(1);
        }
        let offset = self.asm.poll(self.layout.poll, RelocationKind::Poll);
        self.site_at(run, offset);
    }

    pub(super) fn leave(&mut self, run: &Instruction) {
        if let Some(&result) = run.operands.first() {
            self.copy_to(rax.into(), result);
        }
        self.asm.leave();
        self.origins.set_from(self.asm.offset(), Origin::Epilogue);
        let returns_reference = !run.operands.is_empty() && self.input_type(run, 0) == Ty::Ref;
        self.asm.poll(self.layout.poll, RelocationKind::PollReturn { returns_reference });
        if self.layout.zaps_dead_locals {
            self.asm.jump_to(self.graph.vm.stub(Stub::ZapDeadLocals).get());
        } else {
            self.asm.ret();
        }
        self.origins.set_from(self.asm.offset(), Origin::Method);
    }

    pub(super) fn rethrow(&mut self, run: &Instruction) {
        self.copy_to(rax.into(), run.operands[0]);
        self.asm.leave();
        self.origins.set_from(self.asm.offset(), Origin::Epilogue);
        self.asm.jump_to(self.graph.vm.stub(Stub::Rethrow).get());
        self.origins.set_from(self.asm.offset(), Origin::Method);
    }

    pub(super) fn trap(&mut self, run: &Instruction) {
        self.call_stub(Stub::UncommonTrap);
        self.site(run);
    }

    pub(super) fn call_stub(&mut self, stub: Stub) {
        self.asm.call_to(self.graph.vm.stub(stub).get());
    }

    pub(super) fn stub_argument(&self, index: usize) -> Mem {
        mem(r15, self.layout.thread_stub_arguments + 8 * index as i32)
    }

    pub(super) fn call_slow_path(&mut self, run: &Instruction, stub: Stub) {
        for (index, &operand) in run.operands.iter().enumerate() {
            self.copy_to(self.stub_argument(index).into(), operand);
        }
        self.call_with_stored_arguments(run, stub);
    }

    pub(super) fn call_with_stored_arguments(&mut self, run: &Instruction, stub: Stub) {
        self.call_stub(stub);
        self.site(run);
        if run.result.is_some() {
            self.asm.mov(size(self.graph[run.node].ty), run.register(), self.stub_argument(0));
        }
    }

    pub(super) fn call_leaf(&mut self, run: &Instruction, stub: Stub) {
        self.call_stub(stub);
        self.take_result(run);
    }

    pub(super) fn call_routine(&mut self, run: &Instruction, routine: Routine) {
        let here = self.asm.here();
        self.asm.and(Q, rsp, -16);
        self.asm.lea_label(rax, here);
        self.asm.push(rax);
        self.asm.push(rbp);
        self.asm.mov(Q, mem(r15, self.layout.thread_anchor), rsp);
        self.asm.call_indirect(absolute(self.graph.vm.routine(routine)));
        self.asm.lea(Q, rsp, mem(rbp, -(self.frame_size as i32)));
        if let PollForm::Mark = self.layout.poll {
            self.call_stub(Stub::ReturnToJava);
        }
        self.take_result(run);
    }

    pub(super) fn call_java(&mut self, run: &Instruction, target: Target) {
        match target {
            Target::Method(method, Dispatch::Direct) => self.asm.mov(D, rbx, method.0 as i32),
            Target::Method(_, Dispatch::Virtual(offset)) => self.asm.mov(D, rbx, mem(rbx, offset)),
            Target::Method(_, Dispatch::Interface(selector)) => self.search_interface_table(selector as i32),
            Target::Cell(cell) => self.asm.mov(D, rbx, absolute(cell)),
            Target::InlineCache(cache) => self.check_inline_cache(cache),
            Target::Handle(_) => {}
        }
        match target {
            Target::Handle(intrinsic) => self.call_stub(Stub::Handle(intrinsic)),
            _ => self.asm.call_indirect(mem(rbx, self.layout.method_compiled_entry)),
        }
        self.site(run);
        self.take_result(run);
    }

    /// From the class in `ebx` to the cached method, or else to the cache itself.
    fn check_inline_cache(&mut self, cache: u32) {
        self.asm.mov(D, rax, cache as i32);
        self.asm.cmp(D, rbx, mem(rax, self.layout.cache_class));
        self.asm.mov(D, rbx, mem(rax, self.layout.cache_method));
        self.asm.cmov(Cond::Ne, D, rbx, rax);
    }

    /// From the class in `ebx` to the method, without a branch. `r10` carries no argument.
    fn search_interface_table(&mut self, selector: i32) {
        self.asm.mov(D, rax, mem(rbx, self.layout.class_itable));
        self.asm.mov(D, rbx, mem(rax, 0));
        self.asm.and(D, rbx, selector);
        self.asm.mov(Q, r10, indexed(rax, rbx, 1, 8));
        self.asm.mov(D, rax, selector);
        self.asm.mov(Q, rbx, r10);
        self.asm.shr(Q, rbx, 32);
        self.asm.cmp(D, r10, rax);
        self.asm.mov(D, r10, self.layout.inline_cache_miss as i32);
        self.asm.cmov(Cond::Ne, D, rbx, r10);
    }

    /// Records the instruction's site, if it has one, at the current offset.
    fn site(&mut self, run: &Instruction) {
        self.site_at(run, self.asm.offset());
    }

    fn site_at(&mut self, run: &Instruction, offset: u32) {
        let node = &self.graph[run.node];
        let (Some(exit), Some(index)) = (node.exit, run.site) else { return };
        let state = &self.graph.states[exit.state];
        if let (ExitKind::Land, Some(&pad)) = (exit.kind, self.graph[node.block].succs.last()) {
            let pad = self.label(pad);
            self.landings.push((self.sites.len(), pad));
        }
        let map = &mut self.site_maps[index as usize];
        self.asm.oop_map(offset, core::mem::take(&mut map.references));
        self.unneeded_slots.extend(map.unneeded_slots.take().map(|slots| (offset, slots)));
        let is_invoke = matches!(node.op, Op::Call(_) | Op::SlowPath(Stub::SlowArrayCopy | Stub::RegisterFinalizer));
        self.sites.push(Site {
            offset,
            scope: map.scope,
            objects: map.objects,
            resume: if is_invoke { Resume::AfterCall } else { Resume::Reexecute },
            on_exception: if exit.kind == ExitKind::Deoptimize { OnException::Deoptimize } else { OnException::Unwind },
            trap: match exit.kind {
                ExitKind::Trap(reason) => Some(Trap { reason, method: state.method, bci: state.bci }),
                _ => None,
            },
        });
    }
}
