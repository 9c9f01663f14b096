//! Which locals may still be read. A long or a double is live in both of its slots.
//!
//! With subroutines the answer errs towards live, so a live local may hold nothing usable.

use crate::{Bci, Block, Code, ControlFlow, Op};
use alloc::{vec, vec::Vec};

/// A set of local-variable slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveLocals<'a>(&'a [u64]);

impl LiveLocals<'_> {
    pub fn contains(self, local: usize) -> bool {
        self.0.get(local / 64).is_some_and(|word| word >> (local % 64) & 1 != 0)
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..self.0.len() * 64).filter(move |&local| self.contains(local))
    }
}

#[derive(Clone, Debug)]
pub struct Liveness {
    /// How many words a set has.
    width: usize,
    /// Sets, back to back. Neighbouring instructions share one if it is the same.
    sets: Vec<u64>,
    /// By bci: where in `sets` the instruction's set begins.
    set_at: Vec<u32>,
}

impl Liveness {
    pub fn compute(code: &Code, flow: &ControlFlow) -> Self {
        let width = usize::from(code.max_locals).div_ceil(64).max(1);
        let mut solver = Solver::new(code, flow, width);
        while solver.sweep(|_, _| {}) {}

        let (mut sets, mut set_at) = (Vec::new(), vec![0; code.bytes.len()]);
        solver.sweep(|bci, live| {
            if !sets.ends_with(live) {
                sets.extend_from_slice(live);
            }
            set_at[bci.index()] = (sets.len() - width) as u32;
        });
        Self { width, sets, set_at }
    }

    /// The locals that are live just before the instruction at `bci`, in constant time.
    pub fn at(&self, bci: Bci) -> LiveLocals<'_> {
        LiveLocals(&self.sets[self.set_at[bci.index()] as usize..][..self.width])
    }
}

/// What one instruction does to the locals.
struct Use {
    bci: Bci,
    slots: core::ops::Range<usize>,
    is_read: bool,
}

struct Solver<'a> {
    blocks: &'a [Block],
    /// One for each instruction, so that a sweep decodes nothing.
    uses: Vec<Use>,
    width: usize,
    /// The set at the start of each block.
    live_in: Vec<u64>,
}

impl<'a> Solver<'a> {
    fn new(code: &Code, flow: &'a ControlFlow, width: usize) -> Self {
        let uses = code.instructions().map(|instruction| Use {
            bci: instruction.bci,
            slots: instruction.op.local_slots(),
            is_read: !matches!(instruction.op, Op::Store(..)),
        });
        Self { blocks: &flow.blocks, uses: uses.collect(), width, live_in: vec![0; width * flow.blocks.len()] }
    }

    /// Goes backwards over the code once, and says whether any block's set grew.
    fn sweep(&mut self, mut visit: impl FnMut(Bci, &[u64])) -> bool {
        let union = |set: &mut [u64], other: &[u64]| set.iter_mut().zip(other).for_each(|(a, b)| *a |= b);
        let (mut live, mut caught) = (vec![0; self.width], vec![0; self.width]);
        let mut uses = self.uses.iter().rev().peekable();
        let mut grew = false;
        for (index, block) in self.blocks.iter().enumerate().rev() {
            live.fill(0);
            caught.fill(0);
            block.successors.iter().for_each(|next| union(&mut live, &self.live_in[next.index() * self.width..]));
            block.handlers.iter().for_each(|edge| union(&mut caught, &self.live_in[edge.block.index() * self.width..]));
            while let Some(Use { bci, slots, is_read }) = uses.next_if(|next| next.bci >= block.start) {
                for slot in slots.clone() {
                    live[slot / 64] = live[slot / 64] & !(1 << (slot % 64)) | u64::from(*is_read) << (slot % 64);
                }
                union(&mut live, &caught);
                visit(*bci, &live);
            }
            let live_in = &mut self.live_in[index * self.width..][..self.width];
            grew |= *live_in != *live;
            live_in.copy_from_slice(&live);
        }
        grew
    }
}
