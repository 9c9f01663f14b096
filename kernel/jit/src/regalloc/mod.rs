//! Register allocation: one walk over the blocks in order, which evicts the value whose next use is farthest
//! (Belady's rule, carried across blocks as by Braun and Hack).
//!
//! - A live value is in at most one register, in its own frame slot, or in both. So each site's oop map names
//!   every copy of each live reference.
//! - A value is stored only when it has to leave its register, and once. A merge takes over the registers of its
//!   hottest predecessor, so a cold path pays for its own calls.
//! - Constants have no slot, and are never live across a block's end.

mod checker;
mod edges;
mod liveness;
mod moves;
mod nodes;
pub mod registers;
mod sites;

use crate::ir::{BlockId, Graph, Op, StateId, Table, Value, cfg::Cfg};
use crate::{Bailout, EliminatedObject, Features, Location, Scope};
use alloc::vec::Vec;
use core::ops::Range;
use hotplate_code::OopMap;
use liveness::{Live, Liveness, NEVER};
use registers::Mask;
use smallvec::SmallVec;

const MAX_FRAME_SIZE: u32 = 32 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(u8),
    /// At this offset from `rbp`.
    Slot(i32),
    /// A stack argument of the next call.
    Outgoing(u16),
    Constant(Value),
}

#[derive(Debug)]
pub enum Step {
    /// Of all 64 bits.
    Move {
        to: Place,
        from: Place,
    },
    Run(Instruction),
}

#[derive(Debug)]
pub struct Instruction {
    pub node: Value,
    /// One for each input, except for a call, whose arguments are already in their places.
    pub operands: SmallVec<Place, 4>,
    pub result: Option<u8>,
    /// An index into [`Allocation::sites`].
    pub site: Option<u32>,
}

pub struct SiteMap {
    pub scope: u32,
    pub objects: [u32; 2],
    pub references: OopMap,
    /// As in [`DebugInfo`](crate::DebugInfo).
    pub unneeded_slots: Option<Vec<i32>>,
}

#[derive(Default)]
pub struct Allocation {
    pub steps: Vec<Step>,
    /// Each block's steps, then the moves on its outgoing edge. A `Goto` has no step.
    pub blocks: Table<BlockId, [Range<usize>; 2]>,
    pub sites: Vec<SiteMap>,
    pub scopes: Vec<Scope>,
    pub objects: Vec<EliminatedObject>,
    pub frame_size: u32,
}

impl Allocation {
    pub fn steps_of(&self, block: BlockId) -> impl Iterator<Item = &Step> {
        self.blocks[block].iter().flat_map(|range| &self.steps[range.clone()])
    }
}

/// What the registers hold at a point. The live values that are in none are in their slots.
#[derive(Clone)]
struct Registers {
    values: [Value; registers::COUNT],
    occupied: Mask,
    /// The registers whose values are in their slots as well.
    saved: Mask,
}

impl Registers {
    const EMPTY: Self = Self { values: [Value::NONE; registers::COUNT], occupied: Mask::EMPTY, saved: Mask::EMPTY };

    fn find(&self, value: Value) -> Option<u8> {
        self.occupied.iter().find(|&register| self.values[usize::from(register)] == value)
    }

    fn put(&mut self, register: u8, value: Value, is_saved: bool) {
        self.values[usize::from(register)] = value;
        self.occupied = self.occupied.with(register);
        self.saved = if is_saved { self.saved.with(register) } else { self.saved.without(register) };
    }
}

/// Positions count two for each node, through all blocks: it reads its inputs at the first, and what must outlast
/// it is used at the second.
#[derive(Clone, Copy)]
struct ValueState {
    register: Option<u8>,
    /// The register that it had last, or would like.
    preferred: Option<u8>,
    /// A phi that it flows into, whose register would save a move.
    feeds: Value,
    /// Zero until it needs one.
    slot: i32,
    /// In the current block: where it is last used, and the distance to its next use from the block's start.
    last_use: u32,
    next_use: u32,
    /// All positions at which its slot may be in use lie within these.
    born: u32,
    dies: u32,
}

struct Allocator<'a> {
    graph: &'a Graph<'a>,
    cfg: &'a Cfg,
    frequencies: &'a Table<BlockId, u64>,
    features: Features,
    liveness: Liveness<'a>,
    out: Allocation,
    values: Table<Value, ValueState>,
    registers: Registers,
    position: u32,
    /// The references that are in their slots. It may list dead ones.
    saved_references: Vec<Value>,
    /// For each input of the nodes to come, last node first: the distance to the use after it.
    later_uses: Vec<u32>,
    /// The registers at the start and at the end of each block that is done, by rank.
    entries: Vec<Registers>,
    exits: Vec<Registers>,
    /// For each slot, the last position at which it is taken.
    slots: Vec<u32>,
    outgoing_slots: u32,
    /// For each state: the last position at which its values were marked as used, and its latest scope.
    state_marks: Table<StateId, u32>,
    state_scopes: Table<StateId, Option<u32>>,
    live_out: Vec<Live>,
    locations: Vec<Location>,
    /// For each site, if dead slots are zapped. A value may get its slot only later.
    live_numbers: Vec<Vec<Value>>,
}

pub fn allocate(
    graph: &Graph,
    cfg: &Cfg,
    frequencies: &Table<BlockId, u64>,
    features: Features,
) -> Result<Allocation, Bailout> {
    let unused = ValueState {
        register: None,
        preferred: None,
        feeds: Value::NONE,
        slot: 0,
        last_use: 0,
        next_use: NEVER,
        born: u32::MAX,
        dies: 0,
    };
    let steps = Vec::with_capacity(graph.nodes.len());
    let mut allocator = Allocator {
        graph,
        cfg,
        frequencies,
        features,
        liveness: Liveness::new(graph, cfg, frequencies),
        out: Allocation { steps, blocks: Table::beside(&graph.blocks, [0..0, 0..0]), ..Allocation::default() },
        values: Table::beside(&graph.nodes, unused),
        registers: Registers::EMPTY,
        position: 0,
        saved_references: Vec::new(),
        later_uses: Vec::new(),
        entries: Vec::with_capacity(cfg.order.len()),
        exits: Vec::with_capacity(cfg.order.len()),
        slots: Vec::new(),
        outgoing_slots: 0,
        state_marks: Table::beside(&graph.states, 0),
        state_scopes: Table::beside(&graph.states, None),
        live_out: Vec::new(),
        locations: Vec::new(),
        live_numbers: Vec::new(),
    };
    allocator.measure_lifetimes();
    cfg.order.iter().for_each(|&block| allocator.block(block));
    cfg.order.iter().for_each(|&block| allocator.resolve_edge(block));
    allocator.find_unneeded_slots();
    allocator.out.frame_size = 8 * (1 + allocator.slots.len() as u32 + allocator.outgoing_slots);
    if allocator.out.frame_size > MAX_FRAME_SIZE {
        return Err(Bailout("the frame is too large"));
    }
    if cfg!(debug_assertions)
        && let Err(problem) = checker::check(&allocator)
    {
        panic!("the register allocation is wrong: {problem}\n{graph}");
    }
    Ok(allocator.out)
}

/// The word below `rbp` is kept for deoptimization.
fn slot_offset(index: usize) -> i32 {
    -8 * (index as i32 + 2)
}

impl Allocator<'_> {
    /// The number of positions in a block, with one pair for its start and one for its end.
    fn span(&self, block: BlockId) -> u32 {
        2 * (self.graph[block].nodes.len() as u32 + 2)
    }

    fn measure_lifetimes(&mut self) {
        let mut start = 0;
        for &block in &self.cfg.order {
            let end = start + self.span(block);
            for &succ in &self.graph[block].succs {
                let index = self.graph[succ].pred_index(block);
                for &Live { value, .. } in &self.liveness.live_in[succ] {
                    let source = self.graph.value_on_edge(value, succ, index);
                    (self.values[value].dies, self.values[source].dies) = (end, end);
                    if source != value {
                        self.values[value].born = self.values[value].born.min(end - 1);
                        self.values[source].feeds = value;
                    }
                }
            }
            self.liveness.live_in[block].iter().for_each(|live| self.values[live.value].dies = end);
            start = end;
        }
    }

    fn block(&mut self, block: BlockId) {
        let (start, first_step) = (self.position, self.out.steps.len());
        self.scan_uses(block);
        self.enter(block);
        for &node in &self.graph[block].nodes {
            self.position += 2;
            if self.graph[node].op != Op::Goto {
                self.node(node);
            }
        }
        for register in self.registers.occupied.iter() {
            if self.graph.is_constant(self.held(register)) {
                self.release(register);
            }
        }
        self.exits.push(self.registers.clone());
        self.registers.occupied.iter().for_each(|register| self.release(register));
        self.out.blocks[block][0] = first_step..self.out.steps.len();
        self.position = start + self.span(block);
    }

    /// Goes backwards through a block to find each value's last use, and each use's next.
    fn scan_uses(&mut self, block: BlockId) {
        let (graph, start) = (self.graph, self.position);
        let mut position = start + self.span(block) - 2;
        let mut distance: u32 = graph[block].nodes.iter().map(|&node| liveness::cost(graph[node].op)).sum();
        let mark = |state: &mut ValueState, position| {
            if state.last_use <= start {
                state.next_use = NEVER;
            }
            state.last_use = state.last_use.max(position);
        };
        self.liveness.live_out(block, &mut self.live_out);
        for live in &self.live_out {
            let state = &mut self.values[live.value];
            mark(state, position);
            state.next_use = state.next_use.min(distance + live.distance);
        }
        for &user in graph[block].nodes.iter().rev() {
            let node = &graph[user];
            position -= 2;
            distance -= liveness::cost(node.op);
            let needed_until = position + u32::from(node.op.is_safepoint());
            for state in graph.frames(node) {
                if self.state_marks[state] > start {
                    break;
                }
                self.state_marks[state] = needed_until;
                graph.values_of(state).iter().for_each(|&value| mark(&mut self.values[value], needed_until));
            }
            for &input in node.inputs.iter().rev() {
                let state = &mut self.values[input];
                mark(state, position);
                self.later_uses.push(core::mem::replace(&mut state.next_use, distance));
            }
            if node.op.clobbers_all_registers() {
                self.prefer_argument_registers(node);
            }
        }
    }

    fn held(&self, register: u8) -> Value {
        self.registers.values[usize::from(register)]
    }

    fn assign(&mut self, register: u8, value: Value, is_saved: bool) {
        self.registers.put(register, value, is_saved);
        let state = &mut self.values[value];
        (state.register, state.preferred) = (Some(register), Some(register));
    }

    fn release(&mut self, register: u8) {
        let value = self.held(register);
        self.values[value].register = None;
        self.registers.occupied = self.registers.occupied.without(register);
    }

    fn place(&mut self, value: Value) -> Place {
        match self.values[value].register {
            Some(register) => Place::Register(register),
            None => self.home(value),
        }
    }

    /// Where a value is when it has no register.
    fn home(&mut self, value: Value) -> Place {
        if self.graph.is_constant(value) { Place::Constant(value) } else { Place::Slot(self.slot(value)) }
    }

    fn slot(&mut self, value: Value) -> i32 {
        let state = &mut self.values[value];
        if state.slot == 0 {
            let index = self.slots.iter().position(|&taken_until| taken_until < state.born).unwrap_or_else(|| {
                self.slots.push(0);
                self.slots.len() - 1
            });
            self.slots[index] = state.dies.max(state.last_use);
            state.slot = slot_offset(index);
        }
        state.slot
    }
}
