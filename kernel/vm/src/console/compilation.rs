//! `compile` and `deopt`.

use super::{Console, Outcome, World, hex, names};
use crate::{
    class::State,
    compiled::{CompiledMethod, on_demand},
    prelude::*,
    stack::FrameKind,
};
use core::ptr;
use hotplate_console::record;
use hotplate_jit::Bailout;

pub fn compile(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    let mut methods = names::methods(world, &arguments[0])?;
    methods.retain(|method| method.code().is_some());
    if methods.is_empty() {
        return Err(format!("{} has no bytecode", arguments[0]));
    }
    for method in methods {
        if method.holder.state() == State::Loaded {
            let t = world.running().map_err(|cause| format!("{} is not linked, and {cause}", method.holder))?;
            method.holder.link(t).map_err(|thrown| t.catch_as_text(thrown))?;
        }
        world.stopped(|t, stopped| {
            let began = platform().monotonic_time();
            let code = on_demand::compile(t, stopped, method)
                .map_err(|Bailout(cause)| format!("cannot compile {method}: {cause}"))?;
            record!(console.report, "compiled" {
                method: names::full_name(method),
                start: hex(code.blob().code_begin()),
                bytes: code.blob().code_end() - code.blob().code_begin(),
                microseconds: (platform().monotonic_time() - began).as_micros() as u64,
            } => "compiled {method}: {bytes} bytes at {start}, in {microseconds} us");
            Outcome::Ok(())
        })?;
    }
    Ok(())
}

pub fn deoptimize(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    let methods = names::methods(world, &arguments[0])?;
    world.stopped(|_, stopped| {
        let frames_in = |code: &CompiledMethod| {
            let frames = stopped.threads().flat_map(Thread::frames);
            frames.filter(|frame| matches!(frame.kind(), FrameKind::Compiled(it) if ptr::eq(it.code, code))).count()
        };
        let holds_one = |code: &&CompiledMethod| methods.iter().any(|method| code.holds(method));
        let is_in_use = |code: &&CompiledMethod| code.is_entrant() || !code.is_invalidated() && frames_in(code) > 0;
        let doomed: Vec<_> = CompiledMethod::all(stopped).filter(holds_one).filter(is_in_use).collect();
        if doomed.is_empty() {
            return Err(format!("{} has no compiled code in use", arguments[0]));
        }
        on_demand::deoptimize(stopped, &doomed, "the console asked");
        for code in doomed {
            record!(console.report, "invalidated" {
                method: format!("{}", code.unit()),
                start: hex(code.blob().code_begin()),
                frames: frames_in(code),
            } => "invalidated {method} at {start}; frames sent to the DeoptimizationBlob: {frames}");
        }
        Ok(())
    })
}
