//! Compiling and deoptimizing because the user or a stress mode says so.

use super::{CompiledMethod, broker, method::Unit, queries::Queries, stubs::CompiledStubs};
use crate::{prelude::*, safepoint::Safepoint, stack::CompiledFrame};
use hotplate_jit::Bailout;
use hotplate_protocol::ExecutionMode;

/// The method's code, compiled now if it has none. Its class is linked, and it has bytecode.
///
/// It runs on the caller's thread, which needs [`broker::STACK_SIZE`], since the compiler's own is stopped too.
pub fn compile(
    t: &Thread,
    stopped: &Safepoint,
    method: MethodRef,
) -> core::result::Result<&'static CompiledMethod, Bailout> {
    let (compiler, unit) = (&vm().compiler, Unit { method, osr: None });
    let existing = || compiler.state.lock().records.code(unit);
    if vm().config.mode == ExecutionMode::Interpreted {
        return Err(Bailout("-Xint rules out compiled code"));
    }
    if method.runs_privileged_action() {
        return Err(Bailout("a privileged action's frame stays interpreted"));
    }
    if existing().is_none() {
        compiler.stubs.call_once(CompiledStubs::generate);
        method.prepare();
        let start = platform().monotonic_time();
        broker::in_new_domain(unit, |domain| {
            let compiled = broker::translate(&Queries::at_safepoint(t, stopped, method, domain), unit)?;
            broker::accept(unit, domain, compiled, start, |code, buffer, assumptions| {
                broker::publish(t, code, buffer, assumptions)
            })
        })?;
    }
    existing().ok_or(Bailout("one of its assumptions does not hold"))
}

/// Each of the code's frames is unpacked when its thread goes on in it.
pub fn deoptimize(stopped: &Safepoint, code: &[&'static CompiledMethod], cause: &str) {
    vm().compiler.state.lock().invalidate(stopped, code, &cause);
}

/// The same, but the method is not blamed: it is compiled again as if for the first time.
pub fn discard(stopped: &Safepoint, code: &'static CompiledMethod) {
    let mut state = vm().compiler.state.lock();
    state.retire(code);
    state.invalidate(stopped, &[code], &"");
}

/// The frame is unpacked when its thread goes on in it. Its code stays as it is.
pub fn deoptimize_frame(_: &Safepoint, frame: CompiledFrame) {
    frame.divert(vm().compiler.stubs().deoptimization.lazy_entry(frame.site().resume));
}
