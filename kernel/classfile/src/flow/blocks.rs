//! Basic blocks. A block also ends where a handler's range begins or ends, so all of it has the same handlers.

use crate::{Bci, Code, Instruction, Op, instructions_from};
use alloc::{vec, vec::Vec};
use smallvec::SmallVec;

/// Blocks are numbered in the order of their code, so the entry is block 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u16);

impl BlockId {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Block {
    pub start: Bci,
    /// Where its last instruction begins.
    pub last: Bci,
    /// Exclusive.
    pub end: Bci,
    /// Ascending and distinct. A `jsr` leads to its subroutine, and a `ret` to what follows any `jsr` of the method.
    pub successors: SmallVec<BlockId, 4>,
    /// In the order in which they are tried.
    pub handlers: SmallVec<HandlerEdge, 2>,
}

impl Block {
    pub fn instructions<'a>(&self, code: &'a Code) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        instructions_from(&code.bytes[..self.end.index()], self.start)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HandlerEdge {
    /// An index into [`Code::handlers`].
    pub entry: u16,
    pub block: BlockId,
}

/// The blocks of a method, unreachable ones included.
#[derive(Clone, Debug)]
pub struct ControlFlow {
    pub blocks: Vec<Block>,
    pub has_subroutines: bool,
}

impl ControlFlow {
    pub fn compute(code: &Code) -> Self {
        let mut is_leader = vec![false; code.bytes.len() + 1];
        let mut return_sites = Vec::new();
        is_leader[code.bytes.len()] = true;
        for bci in code.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.handler]) {
            is_leader[bci.index()] = true;
        }
        for instruction in code.instructions() {
            let mut ends_block = !instruction.op.falls_through();
            instruction.op.for_each_target(|target| (is_leader[target.index()], ends_block) = (true, true));
            is_leader[instruction.next().index()] |= ends_block;
            if let Op::Jsr(_) = instruction.op {
                return_sites.push(instruction.next());
            }
        }

        let mut flow = Self { blocks: Vec::new(), has_subroutines: !return_sites.is_empty() };
        for last in code.instructions().filter(|instruction| is_leader[instruction.next().index()]) {
            let start = flow.blocks.last().map_or(Bci(0), |previous| previous.end);
            let (successors, handlers) = Default::default();
            flow.blocks.push(Block { start, last: last.bci, end: last.next(), successors, handlers });
        }
        for index in 0..flow.blocks.len() {
            let last = code.decode(flow.blocks[index].last);
            flow.blocks[index].successors = flow.successors_of(code, last, &return_sites);
            flow.blocks[index].handlers = flow.handlers_of(code, last.bci);
        }
        flow
    }

    /// The block that contains `bci`.
    pub fn block_at(&self, bci: Bci) -> BlockId {
        BlockId(self.blocks.partition_point(|block| block.start <= bci) as u16 - 1)
    }

    fn successors_of(&self, code: &Code, last: Instruction, return_sites: &[Bci]) -> SmallVec<BlockId, 4> {
        let mut successors = SmallVec::new();
        // Unreachable code in an old class file may run off the end.
        let mut add = |bci: Bci| successors.extend((bci.index() < code.bytes.len()).then(|| self.block_at(bci)));
        last.op.for_each_target(&mut add);
        match last.op {
            Op::Ret(_) => return_sites.iter().copied().for_each(add),
            op if op.falls_through() => add(last.next()),
            _ => {}
        }
        successors.sort_unstable();
        successors.dedup();
        successors
    }

    fn handlers_of(&self, code: &Code, bci: Bci) -> SmallVec<HandlerEdge, 2> {
        let covering = code.handlers.iter().enumerate().filter(|(_, handler)| handler.covers(bci));
        covering
            .map(|(entry, handler)| HandlerEdge { entry: entry as u16, block: self.block_at(handler.handler) })
            .collect()
    }
}

impl core::ops::Index<BlockId> for ControlFlow {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}
