//! Unrolls innermost counted loops, and has them poll once a strip.
//!
//! ```text
//! strip:    end = the limit, less the copies; or the counter plus a strip
//!           a vector loop, if there is one
//!           while the counter is short of that: the copies, with no test and no poll between them
//! header:   the original: its test, one iteration, its poll, and back to `strip`
//! ```
//!
//! A loop with a few constant iterations becomes just the copies. One that is known to be short only loses its poll.

use super::Changed;
use super::counters::{Counter, Induction};
use super::iterations::{Body, Copier, Position};
use super::vectorize::Plan;
use crate::ir::cfg::Cfg;
use crate::ir::range::IntRange;
use crate::ir::{Binary, BlockId, Cond, Graph, Node, Op, Probability, Ty, Value};
use alloc::vec::Vec;
use hotplate_asm::PollForm;

/// About how many nodes run between two polls, and the bounds on that in iterations.
const STRIP_SIZE: usize = 4096;
const MIN_STRIP: usize = 64;
const MAX_STRIP: usize = 1024;
/// A loop gets as many copies as fit in this many nodes, up to the most, and at least one if it is not too large.
const UNROLLED_SIZE: usize = 64;
const MAX_COPIES: usize = 4;
const MAX_SIZE: usize = 80;
/// For each copy: fewer iterations than this do not pay for entering a strip.
const MIN_ITERATIONS: u64 = 5;
const MIN_VECTOR_ITERATIONS: u64 = 14;
const FLATTENED_SIZE: i64 = 200;
const MAX_FLATTENED_COPIES: i64 = 8;
const MAX_NODES: usize = 12_000;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    // Such polls cost nothing, and a thread gets to the next one by single steps.
    if let PollForm::Mark = graph.vm.layout().poll {
        return Changed::Nodes;
    }
    let frequencies = cfg.frequencies(graph);
    let mut changed = Changed::Nodes;
    for body in innermost(graph, cfg) {
        let Induction { header, preheader, .. } = body.induction;
        let iterations = frequencies[header] / frequencies[preheader];
        let copies = (UNROLLED_SIZE / body.size).clamp(1, MAX_COPIES).min((iterations / MIN_ITERATIONS) as usize);
        let is_short = most_iterations(graph, body.counter).is_some_and(|most| most <= strip_length(body));
        let is_hot = frequencies[header] >= frequencies[BlockId::ENTRY]
            && body.size <= MAX_SIZE
            && graph.nodes.len() < MAX_NODES;
        let vectors = (is_hot && iterations >= MIN_VECTOR_ITERATIONS).then(|| Plan::new(graph, body)).flatten();
        if vectors.is_some() || is_hot && copies > usize::from(is_short) {
            add_strips(graph, body, if vectors.is_some() { 1 } else { 1 << copies.ilog2() }, vectors);
            changed = Changed::Edges;
        } else if is_short && is_left_at_limit(graph, body) {
            for &block in body.induction.blocks() {
                graph.blocks[block].nodes.retain(|&node| graph.nodes[node].op != Op::Poll);
            }
        }
    }
    changed
}

pub fn flatten(graph: &mut Graph, cfg: &Cfg) -> Changed {
    let mut changed = Changed::Nodes;
    for body in innermost(graph, cfg) {
        let (Counter { first, limit, .. }, Induction { header, preheader, id, .. }) = (body.counter, body.induction);
        let is_fixed = graph.is_constant(first) && graph.is_constant(limit) && !body.has_side_exits;
        let is_small = |&copies: &i64| copies <= MAX_FLATTENED_COPIES && copies * body.size as i64 <= FLATTENED_SIZE;
        let Some(copies) = most_iterations(graph, body.counter).filter(is_small) else { continue };
        let exit = graph[header].succs.iter().copied().find(|&succ| !cfg.contains(id, succ));
        let Some(exit) = exit.filter(|_| is_fixed && is_left_at_limit(graph, body) && graph.nodes.len() < MAX_NODES)
        else {
            continue;
        };
        let start = (graph.new_block(), firsts(graph, body.induction));
        let (block, mut copier) = (start.0, Copier::new(graph, body));
        let end = (0..copies).fold(start, |position, _| copier.iteration(position));
        redirect(graph, preheader, header, block);
        jump(graph, end, header);
        graph.keep_only_successor(header, exit);
        changed = Changed::Edges;
    }
    changed
}

fn strip_length(body: Body) -> i64 {
    (STRIP_SIZE / body.size).next_power_of_two().clamp(MIN_STRIP, MAX_STRIP) as i64
}

/// Changing one of these leaves the others as they are.
fn innermost<'a>(graph: &Graph, cfg: &'a Cfg) -> Vec<Body<'a>> {
    let loops = cfg.loops.ids().filter(|&id| cfg.loops[id].blocks.iter().all(|&block| cfg.loop_of(block) == Some(id)));
    loops.filter_map(|id| Body::of(graph, Induction::of(graph, cfg, id)?)).collect()
}

/// One that tests for inequality may begin beyond its limit.
fn is_left_at_limit(graph: &Graph, body: Body) -> bool {
    let test = graph[body.induction.header].terminator();
    body.is_implied(graph, test) && !matches!(graph[test].op, Op::Branch(Cond::Eq | Cond::Ne, _))
}

/// None if the counter could overflow.
fn most_iterations(graph: &Graph, Counter { first, step, limit, slack, .. }: Counter) -> Option<i64> {
    let (first, limit) = (graph.range(first), graph.range(limit));
    let (first, last) = if step > 0 { (first.low, limit.high + slack) } else { (first.high, limit.low + slack) };
    i32::try_from(last + step).ok().map(|_| ((last - first + step) / step).max(0))
}

fn firsts(graph: &Graph, induction: Induction) -> Vec<Value> {
    graph[induction.header].phis.iter().map(|&phi| induction.first(graph, phi)).collect()
}

fn add_strips(graph: &mut Graph, body: Body, copies: i64, vectors: Option<Plan>) {
    let (Induction { header, preheader, .. }, counter) = (body.induction, body.counter);
    let position = graph[header].phis.iter().position(|&phi| phi == counter.phi).expect("a counter is a phi");
    let is_short_of = if counter.step > 0 { Cond::Lt } else { Cond::Gt };
    let stop = stop(graph, preheader, counter, copies);
    let is_left_by_header = body.is_implied(graph, graph[header].terminator());

    let entry = firsts(graph, body.induction);
    let (strip, strip_values) = new_merge(graph, &entry);
    let (top, top_values) = new_merge(graph, &entry);
    jump(graph, (strip, strip_values.clone()), top);
    // If this overflows, the original loop does the rest.
    let iterations = if vectors.is_some() { MAX_STRIP as i64 } else { strip_length(body) };
    let length = graph.int((iterations * counter.step) as i32);
    let end = graph.compute_at_end(strip, Op::Binary(Binary::Add), Ty::Int, &[strip_values[position], length]);
    let end = graph.compute_at_end(strip, Op::Select(is_short_of), Ty::Int, &[end, stop, end, stop]);
    if let Some(plan) = vectors {
        let values = plan.emit(graph, strip, &strip_values, end);
        top_values.iter().zip(values).for_each(|(&phi, value)| graph[phi].inputs[0] = value);
    }
    let goes_on = Op::Branch(is_short_of, Probability::UNLIKELY.complement());
    graph.append(top, Node::new(goes_on, Ty::Void, &[top_values[position], end]));
    let [start, done] = [(); 2].map(|()| (graph.new_successor(top), top_values.clone()));

    let mut copier = Copier::new(graph, body);
    let end = (0..copies).fold(start, |position, _| copier.iteration(position));
    let retreats = copier.retreats;
    jump(graph, end, top);
    graph[header].preds.clone().into_iter().for_each(|pred| redirect(graph, pred, header, strip));
    [done].into_iter().chain(retreats).for_each(|position| jump(graph, position, header));
    let test = graph[header].terminator();
    if let (Op::Branch(cond, _), true) = (graph[test].op, is_left_by_header) {
        graph[test].op = Op::Branch(cond, Probability::EVEN);
    }
}

/// While the counter is short of this, all copies are within the limit, and the step after them does not overflow.
fn stop(graph: &mut Graph, block: BlockId, Counter { step, limit, slack, .. }: Counter, copies: i64) -> Value {
    let offset = slack + step.signum() - (copies - 1) * step;
    let IntRange { low, high } = IntRange::ANY;
    let bounds = match step > 0 {
        true => [(Cond::Lt, low - offset), (Cond::Gt, high - slack - step)],
        false => [(Cond::Gt, high - offset), (Cond::Lt, low - slack - step)],
    };
    let limit = bounds.into_iter().fold(limit, |limit, (is_beyond, bound)| {
        let bound = graph.int(bound.clamp(low, high) as i32);
        graph.compute_at_end(block, Op::Select(is_beyond), Ty::Int, &[limit, bound, bound, limit])
    });
    let offset = graph.int(offset as i32);
    graph.compute_at_end(block, Op::Binary(Binary::Add), Ty::Int, &[limit, offset])
}

/// A block with phis like these values, and no predecessors yet.
fn new_merge(graph: &mut Graph, like: &[Value]) -> Position {
    let block = graph.new_block();
    (block, like.iter().map(|&value| graph.append(block, Node::new(Op::Phi, graph[value].ty, &[]))).collect())
}

fn jump(graph: &mut Graph, (from, values): Position, to: BlockId) {
    graph.goto(from, to);
    graph[to].phis.clone().into_iter().zip(values).for_each(|(phi, value)| graph[phi].inputs.push(value));
}

/// Has a block that jumps to the header jump elsewhere, with the same values if there are phis for them.
fn redirect(graph: &mut Graph, from: BlockId, header: BlockId, to: BlockId) {
    let edge = graph[header].pred_index(from);
    let values = graph[header].phis.iter().map(|&phi| graph[phi].inputs[edge]).collect();
    graph.remove_edge(from, header);
    graph[from].nodes.pop();
    jump(graph, (from, values), to);
}
