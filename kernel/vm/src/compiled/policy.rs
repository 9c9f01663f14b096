//! When to compile. The interpreter counts calls and back edges down, and comes here when either runs out.

use super::{CompiledMethod, broker, method::Unit, record::Record};
use crate::{prelude::*, stack::InterpretedFrame};
use hotplate_protocol::ExecutionMode;

/// A method that was invalidated this often is compiled without pruning what its profile never saw.
pub const SPECULATION_LIMIT: u32 = 6;
/// And after this many times it stays interpreted.
const INVALIDATION_LIMIT: u32 = 100;
/// How many calls or back edges pass before the next look at a method for which there is nothing to do now.
const IDLE_INTERVAL: u64 = 10_000;

/// Turns compilation on. Start-up runs too briefly to gain from it.
pub fn start() {
    vm().compiler.is_on.store(vm().config.mode != ExecutionMode::Interpreted, Release);
    if is_eager() {
        let classes = vm().classes.all.lock();
        classes.iter().flat_map(|class| class.methods()).for_each(|method| method.interpreted.calls.restart(0));
    }
}

fn is_on() -> bool {
    vm().compiler.is_on.load(Acquire)
}

/// `-Xcomp`.
pub(super) fn is_eager() -> bool {
    vm().config.mode == ExecutionMode::Compiled && is_on()
}

/// Sets the countdowns of a method that is about to run for the first time.
pub fn start_counting(method: &Method) {
    let flags = &vm().config.flags;
    method.interpreted.calls.restart(if is_eager() { 0 } else { flags.compile_threshold });
    method.interpreted.back_edges.restart(flags.back_edge_threshold);
}

/// After an invalidation the interpreter updates the profile, and takes longer over it each time.
pub(super) fn profile_again(method: MethodRef, record: &mut Record) {
    let backoff = (record.invalidations / 2).min(10);
    record.invalidations += 1;
    let (flags, counters) = (&vm().config.flags, &method.interpreted);
    let calls = if is_eager() { 2 << backoff << backoff } else { (flags.compile_threshold / 8 + 1) << backoff };
    let back_edges = (flags.back_edge_threshold / 4 + 1) << backoff;
    counters.calls.restart(calls);
    counters.back_edges.restart(back_edges.min(loop_interval()));
    record.loops_due = counters.back_edges.count() + back_edges;
}

/// How many back edges a hot method takes between two looks for compiled code.
fn loop_interval() -> u64 {
    vm().config.flags.back_edge_threshold / 16
}

impl Method {
    /// Only the interpreter's `Object.<init>` registers finalizers. Compiled callers do that themselves.
    pub(super) fn stays_interpreted(&self) -> bool {
        self.runs_privileged_action() || self.is_object_constructor()
    }
}

fn may_compile(record: &Record, osr: Option<Bci>) -> bool {
    record.invalidations < INVALIDATION_LIMIT && !record.refused.contains(&osr) && record.code(osr).is_none()
}

/// The frame is built, and has run nothing. Returns non-zero to drop it and enter the method anew.
pub fn hot_method(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    let method = t.interpreted_caller().method();
    method.interpreted.calls.restart(IDLE_INTERVAL);
    if !is_on() {
        return Ok(0);
    }
    let mut state = vm().compiler.state.lock();
    if !method.stays_interpreted() && may_compile(state.records.of(method), None) {
        broker::request(t, state, Unit { method, osr: None });
        state = vm().compiler.state.lock();
    }
    Ok(state.link_entries(method).into())
}

/// The frame is at a loop's header. Returns zero, or the code that replaces it, whose buffer is in the first of
/// the thread's stub arguments.
pub fn hot_loop(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    t.obey_orders()?;
    let frame = t.interpreted_caller();
    let (method, flags) = (frame.method(), &vm().config.flags);
    let counters = &method.interpreted;
    if !is_on() || method.stays_interpreted() {
        counters.back_edges.restart(IDLE_INTERVAL);
        return Ok(0);
    }
    counters.back_edges.restart(loop_interval());
    let this_loop = Unit { method, osr: Some(frame.bci()) };
    let mut state = vm().compiler.state.lock();
    let is_waiting = state.queue.has(method);
    let record = state.records.of(method);
    if !is_waiting && record.code(this_loop.osr).is_none() && counters.back_edges.count() >= record.loops_due {
        record.loops_due = counters.back_edges.count() + flags.back_edge_threshold / 2;
        let can_replace = flags.use_on_stack_replacement && frame.stack_depth() == 0;
        // The loops of a method that is called again and again may well be short, so the method itself comes first.
        let unit = if counters.calls.count() > 1 && may_compile(record, None) {
            Unit { method, osr: None }
        } else if can_replace && may_compile(record, this_loop.osr) {
            counters.calls.restart(0);
            this_loop
        } else {
            return Ok(0);
        };
        broker::request(t, state, unit);
        state = vm().compiler.state.lock();
    }
    Ok(state.records.code(this_loop).map_or(0, |code| replace_frame(t, frame, code)))
}

/// No safepoint comes before the code has read the buffer, so its references stay valid.
fn replace_frame(t: &mut Thread, frame: InterpretedFrame, code: &CompiledMethod) -> u64 {
    let locals = (0..frame.method().max_locals()).map(|index| frame.local(index));
    let monitors = (0..frame.lock_count()).map(|index| frame.monitor(index));
    let buffer = &mut t.transfers.osr_buffer;
    buffer.clear();
    // SAFETY: these are slots of the frame.
    buffer.extend(locals.chain(monitors).map(|slot| unsafe { *slot }));
    t.stub_arguments[0].set(buffer.as_ptr() as u64);
    code.blob().code_begin().get().into()
}
