//! The order of blocks in the code: the usual path falls through, and what seldom runs comes last.

use crate::ir::{BlockId, Graph, LoopId, Op, Table, cfg::Cfg};
use alloc::vec::Vec;
use core::ops::Range;
use hotplate_code::SEGMENT;
use hotplate_platform::layout::PAGE;

/// A block is cold if it runs less often than this fraction of its loop's header, or of the entry.
const COLD_RATIO: u64 = 12;

pub fn order(graph: &Graph, cfg: &Cfg, frequencies: &Table<BlockId, u64>) -> Vec<BlockId> {
    let mut is_cold = Table::beside(&graph.blocks, false);
    for &block in &cfg.order[1..] {
        let is_rare = |other: BlockId| frequencies[block] * COLD_RATIO < frequencies[other];
        is_cold[block] = match cfg.loop_of(block).map(|id| cfg.loops[id].header) {
            Some(header) if header != block => is_cold[header] || is_rare(header),
            _ => is_rare(BlockId::ENTRY),
        };
    }
    let mut order = Vec::with_capacity(cfg.order.len());
    for cold in [false, true] {
        order.extend(cfg.order.iter().filter(|&&block| is_cold[block] == cold));
    }
    cfg.loops.ids().for_each(|id| rotate(graph, cfg, id, &mut order));
    order
}

/// Moves a header that tests for the loop's end behind the body, which saves a jump in each iteration.
fn rotate(graph: &Graph, cfg: &Cfg, id: LoopId, order: &mut [BlockId]) {
    let header = cfg.loops[id].header;
    let is_branch = matches!(graph[graph[header].terminator()].op, Op::Branch(..));
    if !is_branch || graph[header].succs.iter().all(|&succ| cfg.contains(id, succ)) {
        return;
    }
    let Some(start) = order.iter().position(|&block| block == header) else { return };
    let length = order[start..].iter().take_while(|&&block| cfg.contains(id, block)).count();
    if graph[order[start + length - 1]].succs[..] == [header] {
        order[start..start + length].rotate_left(1);
    }
}

/// In code that exceeds a page, the blocks that fit in one and run most. An emulator chains only the jumps within a
/// page. `starts` has the offset of each block, and of the end.
pub fn hottest_page(order: &[BlockId], starts: &[u32], frequencies: &Table<BlockId, u64>) -> Option<Range<u32>> {
    const ROOM: u32 = PAGE as u32 - SEGMENT;
    let (mut first, mut heat) = (0, 0);
    let windows = (0..order.len()).filter(|_| starts[order.len()] > ROOM).map(|last| {
        heat += frequencies[order[last]];
        while starts[last + 1] - starts[first] > ROOM {
            heat -= frequencies[order[first]];
            first += 1;
        }
        (heat, starts[first]..starts[last + 1])
    });
    windows.max_by_key(|(heat, _)| *heat).map(|(_, range)| range)
}
