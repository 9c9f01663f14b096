//! The optimizing compiler: bytecode to SSA to machine code. `docs/compiler.md` describes it.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod builder;
mod emit;
mod interface;
mod ir;
mod origins;
mod output;
mod passes;
mod regalloc;

pub use interface::*;
pub use origins::{Origin, Origins};
pub use output::*;

use alloc::string::{String, ToString};
use ir::{Graph, cfg::Cfg};
use passes::*;

/// Each pass runs only on graphs in which it can find work.
#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Always,
    WithLoops,
    WithAllocations,
    /// If the pass before it has changed values or edges.
    AfterChange,
}

const PASSES: &[(&str, Pass, When)] = &[
    ("number values", number_values::run, When::Always),
    ("thread jumps", thread_jumps::run, When::Always),
    ("number values", number_values::run, When::AfterChange),
    ("scalar replacement", scalar_replacement::run, When::WithAllocations),
    ("number values", number_values::run, When::AfterChange),
    ("hoist", hoist::run, When::WithLoops),
    ("flatten", unroll::flatten, When::WithLoops),
    ("number values", number_values::run, When::AfterChange),
    ("flatten", unroll::flatten, When::AfterChange),
    ("number values", number_values::run, When::AfterChange),
    ("hoist", hoist::run, When::AfterChange),
    ("range checks", range_checks::run, When::WithLoops),
    ("selects", selects::run, When::Always),
    ("number values", number_values::run, When::WithLoops),
    ("division", division::run, When::Always),
    ("dead stores", dead_stores::run, When::Always),
    ("dead code", dead_code::run, When::Always),
    ("unroll", unroll::run, When::WithLoops),
    ("dead code", dead_code::run, When::AfterChange),
    ("merge locks", merge_locks::run, When::Always),
    ("mark cards", mark_cards::run, When::Always),
    ("implicit checks", implicit_checks::run, When::Always),
    ("initialize", initialize::run, When::WithAllocations),
    ("pin constants", pin_constants::run, When::WithLoops),
];

pub fn compile(vm: &dyn Vm, task: Task) -> Result<Compiled, Bailout> {
    let builder::Built { mut graph, assumptions, built_in, bytecode_size } = builder::build(vm, task)?;
    let cfg = optimize(&mut graph);
    let frequencies = cfg.frequencies(&graph);
    let allocation = regalloc::allocate(&graph, &cfg, &frequencies, task.features)?;
    let (buffer, debug) = emit::emit(&graph, &cfg, &frequencies, allocation, task);
    Ok(Compiled { buffer, debug: DebugInfo { built_in, ..debug }, assumptions, bytecode_size })
}

/// The graph from which [`compile`] generates code, as text.
pub fn optimized_graph(vm: &dyn Vm, task: Task) -> Result<String, Bailout> {
    let mut graph = builder::build(vm, task)?.graph;
    optimize(&mut graph);
    Ok(graph.to_string())
}

fn optimize(graph: &mut Graph) -> Cfg {
    let mut cfg = tidy::control_flow(graph);
    verify(graph, &cfg, "the builder");
    let mut changed = Changed::Edges;
    for &(name, pass, when) in PASSES {
        let has_work = match when {
            When::Always => true,
            When::WithLoops => cfg.loops.len() > 0,
            When::WithAllocations => graph.has_allocations,
            When::AfterChange => changed != Changed::Nodes,
        };
        if !has_work {
            changed = Changed::Nodes;
            continue;
        }
        changed = pass(graph, &cfg);
        match changed {
            Changed::Nodes => {}
            Changed::Values => tidy::values(graph, &cfg.order),
            Changed::Edges => cfg = tidy::control_flow(graph),
        }
        verify(graph, &cfg, name);
    }
    cfg
}

fn verify(graph: &Graph, cfg: &Cfg, after: &str) {
    if cfg!(debug_assertions)
        && let Err(problem) = ir::verify::verify(graph, cfg)
    {
        panic!("the graph is broken after {after}: {problem}\n{graph}");
    }
}
