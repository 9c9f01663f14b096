//! Turns an allocation into machine code, following `docs/conventions.md`.
//!
//! - An int or a reference in a register or a slot is zero-extended, so it can serve as an index or a base.
//! - `rax` and `xmm15` hold nothing between steps, and nor do the flags.
//! - Traps and slow paths are deferred to the end, so that the usual path is dense.

mod arithmetic;
mod calls;
mod conditions;
mod layout;
mod memory;
mod objects;
mod vectors;

use crate::ir::{BlockId, Graph, JumpTableId, Op, Table, Ty, cfg::Cfg};
use crate::regalloc::registers::FIRST_XMM;
use crate::regalloc::{Allocation, Instruction, Place, SiteMap, Step};
use crate::{DebugInfo, Features, Layout, OnException, Origins, Site, Task};
use alloc::vec::Vec;
use core::mem::take;
use hotplate_asm::prelude::*;
use hotplate_code::{CodeBuffer, Relocation, RelocationKind};

const MAX_LEAF_FRAME: u32 = 256;

/// Code that is out of line.
enum Deferred {
    /// Reached by a jump.
    Trap(Label),
    /// Reached by a fault of the instruction at this offset.
    Fault(u32),
    SlowPath {
        entry: Label,
        resume: Label,
    },
    /// The rest of a subtype check, which goes to `target` on these flags.
    Search {
        entry: Label,
        flags: Cond,
        target: Label,
        resume: Label,
    },
}

struct Emitter<'a> {
    asm: Assembler,
    graph: &'a Graph<'a>,
    layout: &'a Layout,
    features: Features,
    frame_size: u32,
    labels: Table<BlockId, Option<Label>>,
    /// Where a jump to each block really goes, past blocks that have no code.
    destinations: Table<BlockId, BlockId>,
    next_block: Option<BlockId>,
    deferred: Vec<(Deferred, &'a Instruction)>,
    faults: Vec<Relocation>,
    jump_tables: Vec<(Label, JumpTableId, BlockId)>,
    site_maps: Vec<SiteMap>,
    sites: Vec<Site>,
    unneeded_slots: Vec<(u32, Vec<i32>)>,
    origins: Origins,
    /// Indices into `sites`.
    landings: Vec<(usize, Label)>,
}

pub fn emit(
    graph: &Graph,
    cfg: &Cfg,
    frequencies: &Table<BlockId, u64>,
    mut allocation: Allocation,
    task: Task,
) -> (CodeBuffer, DebugInfo) {
    let (site_maps, scopes) = (take(&mut allocation.sites), take(&mut allocation.scopes));
    let objects = take(&mut allocation.objects);
    let mut emitter = Emitter {
        asm: Assembler::new(),
        graph,
        layout: graph.vm.layout(),
        features: task.features,
        frame_size: allocation.frame_size,
        labels: Table::beside(&graph.blocks, None),
        destinations: destinations(graph, cfg, &allocation),
        next_block: None,
        deferred: Vec::with_capacity(site_maps.len()),
        faults: Vec::new(),
        jump_tables: Vec::new(),
        sites: Vec::with_capacity(site_maps.len()),
        site_maps,
        unneeded_slots: Vec::new(),
        origins: graph.origins.clone(),
        landings: Vec::new(),
    };
    // The caller's bang has left room for a small frame that calls nothing but stubs.
    let calls = |step: &Step| matches!(step, Step::Run(run) if matches!(graph[run.node].op, Op::Call(_)));
    let is_leaf = allocation.frame_size <= MAX_LEAF_FRAME && !allocation.steps.iter().any(calls);
    emitter.prologue(allocation.frame_size, task.osr.is_none() && !is_leaf);
    let mut order = layout::order(graph, cfg, frequencies);
    order.retain(|&block| emitter.destinations[block] == block);
    let mut starts = Vec::with_capacity(order.len() + 1);
    for (index, &block) in order.iter().enumerate() {
        starts.push(emitter.asm.offset());
        emitter.next_block = order.get(index + 1).copied();
        emitter.block(block, &allocation);
    }
    starts.push(emitter.asm.offset());
    emitter.out_of_line();
    for &(site, pad) in &emitter.landings {
        emitter.sites[site].on_exception = OnException::Land(emitter.asm.label_offset(pad));
    }
    let mut buffer = emitter.asm.finish();
    buffer.relocations.extend(emitter.faults);
    buffer.hottest = layout::hottest_page(&order, &starts, frequencies);
    let Emitter { sites, origins, unneeded_slots, .. } = emitter;
    (buffer, DebugInfo { sites, scopes, objects, origins, unneeded_slots, built_in: Vec::new() })
}

fn destinations(graph: &Graph, cfg: &Cfg, allocation: &Allocation) -> Table<BlockId, BlockId> {
    let is_empty = |block| allocation.steps_of(block).next().is_none();
    let mut destinations = Table::beside(&graph.blocks, BlockId::ENTRY);
    cfg.order.iter().for_each(|&block| destinations[block] = block);
    for &block in cfg.order[1..].iter().rev() {
        // The end of a back edge is yet to be visited, and may itself be skipped.
        if let [succ] = graph[block].succs[..]
            && is_empty(block)
            && (cfg.rank(succ) > cfg.rank(block) || !is_empty(succ))
        {
            destinations[block] = destinations[succ];
        }
    }
    destinations
}

impl<'a> Emitter<'a> {
    fn prologue(&mut self, frame_size: u32, bangs_stack: bool) {
        if bangs_stack {
            self.asm.relocation(RelocationKind::StackBang);
            self.asm.test(D, rax, mem(rsp, -self.layout.stack_bang - frame_size as i32));
        }
        self.asm.push(rbp);
        self.asm.mov(Q, rbp, rsp);
        self.asm.sub(Q, rsp, frame_size as i32);
        self.asm.frame_complete(frame_size);
    }

    fn block(&mut self, block: BlockId, allocation: &'a Allocation) {
        let label = self.label(block);
        self.asm.bind(label);
        for step in allocation.steps_of(block) {
            match step {
                Step::Move { to, from } => self.copy(*to, *from),
                Step::Run(run) => self.instruction(run),
            }
        }
        if matches!(self.graph[self.graph[block].terminator()].op, Op::Goto | Op::Catch) {
            self.jump(self.graph[block].succs[0]);
        }
    }

    fn note_origin(&mut self, run: &Instruction) {
        if let Some(origin) = self.graph.node_origins[run.node] {
            self.origins.set_from(self.asm.offset(), origin);
        }
    }

    fn instruction(&mut self, run: &'a Instruction) {
        self.note_origin(run);
        let node = &self.graph[run.node];
        match node.op {
            Op::Parameter(place) => self.parameter(run, place),
            Op::CaughtException => self.take_result(run),
            Op::CurrentThread => self.asm.mov(D, run.register(), mem(r15, self.layout.thread_object)),
            Op::Materialize => self.copy(run.result_place(), run.operands[0]),
            Op::Binary(op) if node.ty.is_float() => self.float_binary(run, op),
            Op::Binary(op) => self.integer_binary(run, op),
            Op::Unary(op) => self.unary(run, op),
            Op::FusedMultiplyAdd => self.fused_multiply_add(run),
            Op::Select(cond) => self.select(run, cond),
            Op::Load(access) => self.load(run, access),
            Op::Store(access) => self.store(run, access),
            Op::MarkCard(access) => self.mark_card(run, access),
            Op::Address(access) => self.asm.lea(Q, run.register(), run.address(access)),
            Op::Atomic(op, access) => self.atomic(run, op, access),
            Op::Fence { full: true } => self.asm.lock_add(D, mem(rsp, 0), 0),
            Op::Fence { full: false } | Op::Catch => {}
            Op::Guard(cond) => self.guard(run, cond),
            Op::Poll => self.loop_poll(run),
            Op::New { class, size, stored } => self.new_instance(run, class, size, stored),
            Op::Box(boxing) => self.box_value(run, boxing),
            Op::NewArray { element_shift, is_filled } => self.new_array(run, element_shift, is_filled),
            Op::Lock | Op::Unlock => self.swap_mark(run),
            Op::SlowPath(stub) | Op::Throw(stub) => self.call_slow_path(run, stub),
            Op::Leaf(stub) => self.call_leaf(run, stub),
            Op::Routine { routine, .. } => self.call_routine(run, routine),
            Op::Mismatch => self.mismatch(run),
            Op::VectorLoop(id) => self.vector_loop(run, &self.graph.vector_loops[id]),
            Op::Call(target) => self.call_java(run, target),
            Op::Branch(cond, _) => self.branch(run, cond),
            Op::Switch(table) => {
                let label = self.asm.label();
                self.asm.jump_table(run.input(0), rax, label);
                self.jump_tables.push((label, table, node.block));
            }
            Op::Return => self.leave(run),
            Op::Rethrow => self.rethrow(run),
            Op::Trap => self.trap(run),
            Op::Const(_) | Op::Object(_) | Op::Eliminated(_) | Op::Phi | Op::LoopEntry | Op::Constructed | Op::Goto => {
                unreachable!("{node:?} has no code")
            }
        }
    }

    fn out_of_line(&mut self) {
        self.asm.start_stubs();
        for (deferred, run) in take(&mut self.deferred) {
            self.note_origin(run);
            match deferred {
                Deferred::Trap(entry) => {
                    self.asm.bind(entry);
                    self.trap(run);
                }
                Deferred::Fault(offset) => {
                    let kind = RelocationKind::ImplicitCheck { continuation: self.asm.offset() };
                    self.faults.push(Relocation { offset, kind });
                    self.trap(run);
                }
                Deferred::Search { entry, flags, target, resume } => {
                    self.asm.bind(entry);
                    self.search_supertypes(run);
                    self.asm.jump_if(flags, target);
                    self.asm.jump(resume);
                }
                Deferred::SlowPath { entry, resume } => {
                    self.asm.bind(entry);

                    self.slow_path(run);
                    self.asm.jump(resume);
                }
            }
        }
        // The last call's return address must lie within the code.
        self.asm.ud2();
        if !self.jump_tables.is_empty() {
            self.asm.align(4);
            self.asm.start_constants();
        }
        for (label, table, block) in take(&mut self.jump_tables) {
            self.asm.bind(label);
            for &entry in &self.graph.jump_tables[table].entries {
                let target = self.label(self.graph[block].succs[usize::from(entry)]);
                self.asm.label_address(target);
            }
        }
    }

    fn slow_path(&mut self, run: &Instruction) {
        match self.graph[run.node].op {
            Op::Unary(_) => self.saturate(run),
            Op::Binary(op) => self.divide_by_minus_one(run, op),
            op => self.object_slow_path(run, op),
        }
    }

    /// Returns the label that leads to the instruction's slow path, and the one that the caller must bind.
    fn defer_slow_path(&mut self, run: &'a Instruction) -> (Label, Label) {
        let (entry, resume) = (self.asm.label(), self.asm.label());
        self.deferred.push((Deferred::SlowPath { entry, resume }, run));
        (entry, resume)
    }

    /// If the instruction has taken over a check, records that the next machine instruction may fault.
    fn may_fault(&mut self, run: &'a Instruction) {
        if run.site.is_some() {
            self.deferred.push((Deferred::Fault(self.asm.offset()), run));
        }
    }

    fn label(&mut self, block: BlockId) -> Label {
        *self.labels[self.destinations[block]].get_or_insert_with(|| self.asm.label())
    }

    fn is_next(&self, block: BlockId) -> bool {
        self.next_block == Some(self.destinations[block])
    }

    fn jump(&mut self, block: BlockId) {
        if !self.is_next(block) {
            let label = self.label(block);
            self.asm.jump(label);
        }
    }

    fn input_type(&self, run: &Instruction, index: usize) -> Ty {
        self.graph[self.graph[run.node].inputs[index]].ty
    }

    /// A constant must be an immediate.
    fn operand(&self, place: Place) -> Operand {
        match place {
            Place::Register(number @ FIRST_XMM..) => Xmm::from_number(number - FIRST_XMM).into(),
            Place::Register(number) => Reg::from_number(number).into(),
            Place::Slot(offset) => mem(rbp, offset).into(),
            Place::Outgoing(index) => mem(rsp, 8 * i32::from(index)).into(),
            Place::Constant(value) => Operand::Imm(self.graph.bits(value).expect("an object is no immediate") as i32),
        }
    }

    fn copy(&mut self, to: Place, from: Place) {
        if to != from {
            self.copy_to(self.operand(to), from);
        }
    }

    /// Copies 64 bits. It leaves the flags alone, and may go through `rax`.
    fn copy_to(&mut self, to: Operand, from: Place) {
        let from = match from {
            Place::Constant(constant) => {
                let register = if let Operand::Reg(register) = to { register } else { rax };
                let node = &self.graph[constant];
                match node.op {
                    Op::Const(bits) if node.ty.is_wide() => self.asm.mov_imm(register, bits as u64),
                    Op::Const(bits) => self.asm.mov(D, register, bits as i32),
                    Op::Object(object) => self.asm.mov(D, register, absolute(object.0)),
                    _ => unreachable!("{node:?} is no constant"),
                }
                register.into()
            }
            _ => self.operand(from),
        };
        match (to, from) {
            _ if to == from => {}
            (Operand::Xmm(_), Operand::Reg(_)) | (Operand::Reg(_), Operand::Xmm(_)) => self.asm.movbits(Q, to, from),
            (Operand::Xmm(_), _) | (_, Operand::Xmm(_)) => self.asm.fmov(Double, to, from),
            (Operand::Mem(_), Operand::Mem(_)) => {
                self.asm.mov(Q, rax, from);
                self.asm.mov(Q, to, rax);
            }
            _ => self.asm.mov(Q, to, from),
        }
    }

    /// Sets the instruction's result from bits whose upper half may mean nothing.
    fn set_result(&mut self, run: &Instruction, from: Operand) {
        let (to, ty) = (self.operand(run.result_place()), self.graph[run.node].ty);
        if ty.is_float() { self.asm.movbits(size(ty), to, from) } else { self.asm.mov(size(ty), to, from) }
    }

    fn take_result(&mut self, run: &Instruction) {
        if run.result.is_some() {
            self.set_result(run, rax.into());
        }
    }
}

impl Instruction {
    fn result_place(&self) -> Place {
        Place::Register(self.result.expect("a node with a type has a result"))
    }

    fn register(&self) -> Reg {
        general(self.result_place())
    }

    fn xmm(&self) -> Xmm {
        xmm(self.result_place())
    }

    fn input(&self, index: usize) -> Reg {
        general(self.operands[index])
    }
}

fn general(place: Place) -> Reg {
    let Place::Register(number) = place else { unreachable!("{place:?} should be a register") };
    Reg::from_number(number)
}

fn xmm(place: Place) -> Xmm {
    let Place::Register(number) = place else { unreachable!("{place:?} should be a register") };
    Xmm::from_number(number - FIRST_XMM)
}

fn size(ty: Ty) -> Size {
    if ty.is_wide() { Q } else { D }
}

fn precision(ty: Ty) -> Precision {
    if ty.is_wide() { Double } else { Single }
}
