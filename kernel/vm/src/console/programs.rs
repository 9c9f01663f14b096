//! `run` and `wait`.
//!
//! All programs share the VM and the application's class loader. Each has a thread group of its own, and has ended
//! when `main` and every other thread in that group that is no daemon have.

use super::{Console, Outcome, World, names, terminal::Terminal};
use crate::{prelude::*, stack::FrameKind, thread};
use alloc::sync::Arc;
use core::time::Duration;
use spin::Once;

const LOOK_AGAIN: Duration = Duration::from_millis(10);

pub struct Program {
    class: ClassRef,
    /// Whether `main` has returned, and not thrown.
    success: Arc<Once<bool>>,
}

pub fn run(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    world.running()?;
    let class = names::main_class(world, &arguments[0])?;
    let is_behind = arguments.len() > 1 && arguments.last().is_some_and(|last| last == "&");
    let arguments = arguments[1..arguments.len() - usize::from(is_behind)].to_vec();
    let main = class.ancestors().find_map(|class| class.declared_method(b"main", b"([Ljava/lang/String;)V"));
    let main = main.filter(|main| main.access.contains(Access::PUBLIC | Access::STATIC));
    let main = main.ok_or_else(|| format!("{class} has no public static void main(String[])"))?;

    let t = world.running()?;
    let object = new_main_thread(t).map_err(|thrown| t.catch_as_text(thrown))?;
    let (success, terminal) = (Arc::<Once<bool>>::default(), console.terminal);
    let program = Program { class, success: success.clone() };
    let started = thread::spawn_with(t, object, move |t| run_to_end(t, class, main, &arguments, &success, terminal));
    started.map_err(|thrown| t.catch_as_text(thrown))?;
    console.programs.push(program);
    if is_behind { Ok(()) } else { wait_from(console, world, console.programs.len() - 1) }
}

fn new_main_thread(t: &mut Thread) -> Result<Obj> {
    let name = t.new_string("main")?;
    let group = t.construct("java/lang/ThreadGroup", "(Ljava/lang/String;)V", &[name.into()])?;
    let thread =
        t.construct("java/lang/Thread", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &[group.into(), name.into()])?;
    t.call_virtual(group, "add", "(Ljava/lang/Thread;)V", &[thread.into()])?;
    Ok(thread)
}

fn run_to_end(
    t: &mut Thread,
    class: ClassRef,
    main: MethodRef,
    arguments: &[String],
    success: &Once<bool>,
    terminal: &Terminal,
) {
    let group = t.java_thread().and_then(|thread| thread.object(t, "group")).expect("a live thread has a group");
    let outcome = t.scope(|t| {
        let arguments = t.new_object_array(vm().universe.known().string, arguments, |t, text| t.new_string(text))?;
        class.initialize(t)?;
        t.call(main, &[arguments.into()]).map(drop)
    });
    let has_returned = outcome.is_ok();
    t.finish(outcome);
    while t.scope(|t| has_user_thread(t, group)) {
        t.blocked(|| platform().wait(&0.into(), 0, Some(LOOK_AGAIN)));
    }
    success.call_once(|| has_returned);
    terminal.notify();
}

fn has_user_thread(t: &Thread, group: Obj) -> bool {
    let groups_of = |thread: Obj| core::iter::successors(thread.object(t, "group"), |group| group.object(t, "parent"));
    let is_member = |thread| groups_of(thread).any(|other| other.is(t, group));
    vm().threads.objects(t).into_iter().any(|thread| !thread.get::<bool>(t, "daemon") && is_member(thread))
}

pub fn wait(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    world.running()?;
    match arguments.first() {
        Some(name) => wait_for_code(console, world, name),
        None => wait_from(console, world, 0),
    }
}

/// Waits for the programs from this index on, and forgets them.
fn wait_from(console: &mut Console, world: &mut World, first: usize) -> Outcome {
    let (terminal, awaited) = (console.terminal, &console.programs[first..]);
    let attempt = || match awaited.iter().find(|program| !program.success.is_completed()) {
        None => Some(Ok(())),
        Some(Program { class, .. }) => {
            terminal.take_interrupt().then(|| Err(format!("interrupted; {class} goes on behind")))
        }
    };
    world.blocked(|| terminal.wait_for(attempt))?;
    let failed = console.programs.drain(first..).find(|program| program.success.get() == Some(&false));
    failed.map_or(Ok(()), |program| Err(format!("{} has ended with an exception", program.class)))
}

fn wait_for_code(console: &Console, world: &mut World, name: &str) -> Outcome {
    let methods = names::methods(world, name)?;
    let runs_one = |thread: &Thread| {
        let mut compiled =
            thread.frames().filter(|frame| matches!(frame.kind(), FrameKind::Compiled(it) if !it.is_diverted()));
        compiled.any(|frame| frame.java_frames().any(|inlined| methods.contains(&inlined.method)))
    };
    while !world.stopped(|_, stopped| stopped.threads().any(runs_one)) {
        if console.terminal.take_interrupt() {
            return Err("interrupted".into());
        }
        if vm().config.mode == hotplate_protocol::ExecutionMode::Interpreted {
            return Err("-Xint rules out compiled code".into());
        }
        if console.programs.iter().all(|program| program.success.is_completed()) {
            return Err(format!("no thread runs compiled code of {name}, and no program is running"));
        }
        world.blocked(|| platform().wait(&0.into(), 0, Some(LOOK_AGAIN)));
    }
    Ok(())
}
