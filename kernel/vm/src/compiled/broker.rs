//! The queue of compilations, the thread that works it off, and the one place where compiled code is published.

use super::{
    CompiledMethod, State,
    deoptimization::interpreted_size,
    method::{Unit, method_of},
    policy,
    queries::Queries,
    stubs::CompiledStubs,
};
use crate::{
    class::{Domain, DomainRef, Lifetime},
    prelude::*,
    stress, thread,
    vm::address_of,
};
use core::ptr;
use hotplate_code::{BlobKind, CodeBuffer, Full};
use hotplate_jit::{Assumption, Bailout, Compiled, DebugInfo, MethodId, Task};
use hotplate_platform::sync::MutexGuard;
use hotplate_protocol::events::Activity;

/// The compiler recurses as it inlines.
pub const STACK_SIZE: usize = 2 << 20;
/// The part of the code cache that is kept for adapters and signature handlers, which the VM cannot do without.
const RESERVE: u32 = 256 << 10;
/// Each frees half of the compiled code.
const MAX_EVICTIONS: usize = 3;
/// Unpacked frames take their room from what the stack bang has left for Rust.
const MAX_UNPACKED_SIZE: usize = thread::STACK_BANG / 4;

#[derive(Default)]
pub struct Queue {
    /// A unit stays here until its compilation has ended.
    units: Vec<Unit>,
    has_thread: bool,
}

impl Queue {
    pub fn has(&self, method: MethodRef) -> bool {
        self.units.iter().any(|unit| unit.method == method)
    }

    pub fn retain(&mut self, keep: impl Fn(&Unit) -> bool) {
        self.units.retain(keep);
    }

    /// The interpreter goes on counting while a method waits.
    fn hottest(&self) -> Option<Unit> {
        let heat = |unit: &Unit| unit.method.interpreted.calls.count() + unit.method.interpreted.back_edges.count() / 4;
        self.units.iter().copied().max_by_key(heat)
    }
}

/// Returns at once, unless compilation is not in the background.
pub(super) fn request(t: &mut Thread, mut state: MutexGuard<State>, unit: Unit) {
    let compiler = &vm().compiler;
    if !state.queue.has_thread
        && thread::spawn_service(STACK_SIZE, |t| t.recorded_as(|_| "compiler".into(), serve)).is_err()
    {
        return stop("there is no memory for the compiler's thread");
    }
    state.queue.has_thread = true;
    if !state.queue.units.contains(&unit) {
        state.queue.units.push(unit);
    }
    drop(state);
    compiler.requests.fetch_add(1, Release);
    platform().wake(&compiler.requests, 1);
    if !is_in_background() {
        t.blocked(|| {
            while let seen = compiler.completions.load(Acquire)
                && compiler.state.lock().queue.units.contains(&unit)
            {
                platform().wait(&compiler.completions, seen, None);
            }
        });
    }
}

pub(super) fn is_in_background() -> bool {
    !policy::is_eager() && vm().config.flags.background_compilation
}

fn stop(cause: &str) {
    if vm().compiler.is_on.swap(false, AcqRel) {
        log!(Jit, "compilation stops: {cause}");
    }
}

fn serve(t: &mut Thread) {
    let compiler = &vm().compiler;
    compiler.stubs.call_once(CompiledStubs::generate);
    let mut has_rehearsed = false;
    loop {
        let seen = compiler.requests.load(Acquire);
        let next = compiler.state.lock().queue.hottest();
        match next {
            Some(unit) => compile_now(t, unit),
            None if !core::mem::replace(&mut has_rehearsed, true) => super::rehearsal::rehearse_trap(t),
            None => t.blocked(|| platform().wait(&compiler.requests, seen, None)),
        }
    }
}

/// On the compiler's thread.
pub(super) fn compile_now(t: &mut Thread, unit: Unit) {
    let compiler = &vm().compiler;
    in_new_domain(unit, |domain| {
        if compiler.is_on.load(Acquire)
            && let Err(Bailout(cause)) = compile(t, unit, domain)
        {
            log!(Jit, "gave up on {unit}: {cause}");
            compiler.state.lock().records.of(unit.method).refused.push(unit.osr);
        }
        compiler.state.lock().queue.units.retain(|&other| other != unit);
    });
    compiler.completions.fetch_add(1, Release);
    platform().wake(&compiler.completions, u32::MAX);
}

/// Lends the domain for one compilation, and frees it unless code has been published in it.
pub(super) fn in_new_domain<R>(unit: Unit, compile: impl FnOnce(DomainRef) -> R) -> R {
    let pin = Domain::create(Lifetime::Code);
    let domain = pin.0;
    domain.need(unit.method.holder.domain);
    let result = compile(domain);
    let is_used = vm().compiler.state.lock().all_code.last().is_some_and(|code| ptr::eq(code.domain, domain));
    drop(pin);
    if !is_used {
        // SAFETY: nothing was published that could lead to it.
        unsafe { Domain::free_where(|other| ptr::eq(other, domain)) };
    }
    result
}

fn compile(t: &mut Thread, unit: Unit, domain: DomainRef) -> core::result::Result<(), Bailout> {
    let start = platform().monotonic_time();
    let compiled = Queries::while_blocked(t, unit.method, domain, |queries| translate(queries, unit));
    t.trace(Activity::Compilation, Some(start), format_args!("compile {unit}"));
    accept(unit, domain, compiled?, start, |code, buffer, assumptions| {
        let mut published = publish(t, code, buffer, assumptions);
        for _ in 0..MAX_EVICTIONS {
            if published.is_err() {
                super::reclaim::evict(t);
                published = publish(t, code, buffer, assumptions);
            }
        }
        published
    })
}

pub(super) fn translate(queries: &Queries, unit: Unit) -> core::result::Result<Compiled, Bailout> {
    let task = Task {
        method: MethodId(unit.method.address()),
        osr: unit.osr,
        inline: vm().config.flags.inline,
        features: platform().cpu_features(),
    };
    let mut compiled = hotplate_jit::compile(queries, task)?;
    stress::on_compiled(unit.method, &mut compiled);
    if unpacked_size(&compiled.debug) > MAX_UNPACKED_SIZE {
        return Err(Bailout("its frames are too large to unpack"));
    }
    Ok(compiled)
}

/// Gives the compiler's output its owner, and lets `install` [`publish`] it.
pub(super) fn accept(
    unit: Unit,
    domain: DomainRef,
    Compiled { buffer, debug, assumptions, bytecode_size }: Compiled,
    start: core::time::Duration,
    install: impl FnOnce(&'static CompiledMethod, &CodeBuffer, &[Assumption]) -> core::result::Result<bool, Full>,
) -> core::result::Result<(), Bailout> {
    let time = platform().monotonic_time() - start;
    vm().statistics.lock().compile_time += time;
    let code = domain.keep(CompiledMethod::new(unit, debug, domain, vm().compiler.state.lock().epoch));
    if install(code, &buffer, &assumptions).map_err(|Full| Bailout("it does not fit in the code cache"))? {
        let (size, time) = (buffer.code_size(), time.as_micros());
        log!(Jit, "compiled {unit} ({bytecode_size} bytes of bytecode, {size} of code, {time} us)");
    }
    Ok(())
}

/// The most stack that a frame takes once it is deoptimized.
fn unpacked_size(debug: &DebugInfo) -> usize {
    let size =
        |site| debug.scopes_at(site).map(|scope| interpreted_size(method_of(scope.method), scope.stack.len())).sum();
    debug.sites.iter().map(size).max().unwrap_or(0)
}

/// Makes the code executable and enters it in its method. Returns false if its assumptions hold no longer.
pub(super) fn publish(
    t: &Thread,
    code: &'static CompiledMethod,
    buffer: &CodeBuffer,
    assumptions: &[Assumption],
) -> core::result::Result<bool, Full> {
    let unit = code.unit;
    let cache = &vm().code.cache;
    let usage = cache.usage();
    if usage.used + buffer.code_size() + RESERVE > usage.capacity {
        return Err(Full);
    }
    let mut state = vm().compiler.state.lock();
    // The console has compiled it meanwhile.
    if state.records.code(unit).is_some() {
        return Ok(false);
    }
    if code.is_out_of_date() || !assumptions.iter().all(|&assumption| super::dependencies::watch(t, assumption)) {
        log!(Jit, "discarded {unit}: an assumption broke while it was compiled");
        policy::profile_again(unit.method, state.records.of(unit.method));
        return Ok(false);
    }
    let blob = vm().code.publish(BlobKind::Compiled, &format!("{}", unit.method), buffer, address_of(code) as usize)?;
    code.blob.call_once(|| blob);
    log!(CodeCache, "installed {blob}; {}K of {}K used", cache.usage().used >> 10, usage.capacity >> 10);
    state.dependencies.add(code, assumptions);
    state.make_entrant(code);
    Ok(true)
}
