//! The console: a prompt on the platform's terminal, from which the running VM is watched and steered.
//! `docs/console.md` is the manual.
//!
//! One Java thread runs the commands, and is blocked whenever it waits for the terminal. `stop` serves the following
//! commands from inside its own safepoint, so each command gets a [`World`] that says which of the two it is in.

mod code_memory;
mod commands;
mod compilation;
mod disassembly;
mod frames;
mod memory;
mod names;
mod programs;
mod redefinition;
mod safepoints;
mod terminal;
mod threads;
mod vframes;

pub use terminal::OutputLine;

use crate::{compiled, launch, log, prelude::*, safepoint::Safepoint, thread};
use hotplate_console::{Editor, Event, Hex, PROMPT, Report};
use hotplate_protocol::ConsoleInput;
use terminal::Terminal;

/// The error is the cause that the user reads.
type Outcome<T = ()> = core::result::Result<T, String>;

const STATUS_WRONG_SCRIPT: i32 = 1;
const STOPPED: &str = "the world is stopped; `resume` first";

struct Console {
    input: &'static ConsoleInput,
    terminal: &'static Terminal,
    editor: Editor,
    line_number: usize,
    programs: Vec<programs::Program>,
    /// The output of the command in progress.
    report: Report,
    /// `resume` has asked `stop` to return.
    is_resuming: bool,
}

/// The console's thread, and what it may do.
enum World<'a> {
    Running(&'a mut Thread),
    Stopped(&'a Thread, &'a Safepoint),
}

impl World<'_> {
    fn thread(&self) -> &Thread {
        match self {
            Self::Running(t) => t,
            Self::Stopped(t, _) => t,
        }
    }

    /// Runs `operation` at the safepoint that is held, or else at one of its own.
    fn stopped<R>(&mut self, operation: impl FnOnce(&Thread, &Safepoint) -> R) -> R {
        match self {
            Self::Running(t) => t.at_safepoint("console", operation),
            Self::Stopped(t, stopped) => operation(t, stopped),
        }
    }

    /// For a command that runs Java code, or waits for a thread that does.
    fn running(&mut self) -> Outcome<&mut Thread> {
        match self {
            Self::Running(t) => Ok(t),
            Self::Stopped(..) => Err(STOPPED.into()),
        }
    }

    /// Runs `action`, which may take any time, without holding up a safepoint of another thread.
    fn blocked<R>(&mut self, action: impl FnOnce() -> R) -> R {
        match self {
            Self::Running(t) => t.blocked(action),
            Self::Stopped(..) => action(),
        }
    }

    /// Drops the handles that `action` makes. Those of a stopped world go when `stop` ends.
    fn scope<R>(&mut self, action: impl FnOnce(&mut World) -> R) -> R {
        match self {
            Self::Running(t) => t.scope(|t| action(&mut World::Running(t))),
            Self::Stopped(..) => action(self),
        }
    }
}

/// Hands over from the VM's first thread to the console's, whose stack has room for the compiler.
pub fn start(t: &mut Thread, input: &'static ConsoleInput) {
    let spawn = |t: &mut Thread, terminal| {
        let arguments =
            [Value::NULL, Value::NULL, t.new_string("console")?.into(), Value::Long(compiled::STACK_SIZE as i64)];
        let object = t.construct(
            "java/lang/Thread",
            "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;Ljava/lang/String;J)V",
            &arguments,
        )?;
        thread::spawn_with(t, object, move |t| run(t, input, terminal))
    };
    if !Terminal::open(input).is_ok_and(|terminal| spawn(t, terminal).is_ok()) {
        log::fail(format_args!("the machine has too little memory for the console; raise --mem or -Xmx"));
    }
    t.finish(Ok(()));
}

/// Ends the machine after the last command.
fn run(t: &mut Thread, input: &'static ConsoleInput, terminal: &'static Terminal) -> ! {
    let mut console = Console {
        input,
        terminal,
        editor: Editor::default(),
        line_number: 0,
        programs: Vec::new(),
        report: Report::default(),
        is_resuming: false,
    };
    console.serve(&mut World::Running(t));
    unreachable!("only a stopped world resumes")
}

impl Console {
    /// Returns after `resume`, which is then still to be answered.
    fn serve(&mut self, world: &mut World) {
        loop {
            let Some(line) = self.read_line(world) else { launch::exit(0) };
            let words =
                line.and_then(|line| shlex::split(&line).ok_or("the line ends in a quote or a backslash".into()));
            let outcome = match words.as_deref() {
                Ok([]) => continue,
                Ok([name, arguments @ ..]) => world.scope(|world| commands::execute(self, world, name, arguments)),
                Err(cause) => Err(cause.clone()),
            };
            if core::mem::take(&mut self.is_resuming) {
                return;
            }
            self.answer(world, outcome);
        }
    }

    /// None at the end of the input.
    fn read_line(&mut self, world: &mut World) -> Option<Outcome<String>> {
        self.line_number += 1;
        let terminal = self.terminal;
        match self.input {
            ConsoleInput::Script { .. } | ConsoleInput::Pipe => world.blocked(|| terminal.read_line()),
            ConsoleInput::Terminal => {
                world.blocked(|| terminal::write_lines(PROMPT));
                loop {
                    let (byte, mut screen) = (world.blocked(|| terminal.read_byte())?, String::new());
                    let mut complete =
                        |earlier: &str, word: &str| world.scope(|world| commands::complete(world, earlier, word));
                    let event = self.editor.feed(byte, &mut screen, &mut complete);
                    world.blocked(|| platform().write_terminal(&screen));
                    match event {
                        Some(Event::Line(line)) => return Some(Ok(line)),
                        Some(Event::End) => return None,
                        None => {}
                    }
                }
            }
        }
    }

    /// Writes the command's output, and how it has ended. A script ends at its first error.
    fn answer(&mut self, world: &mut World, outcome: Outcome) {
        match (self.input, &outcome) {
            (ConsoleInput::Pipe, Ok(())) => self.report.line(format_args!("ok")),
            (ConsoleInput::Pipe | ConsoleInput::Terminal, Err(cause)) => {
                self.report.line(format_args!("error: {cause}"))
            }
            _ => {}
        }
        let output = self.report.take();
        world.blocked(|| terminal::write_lines(&output));
        if let (ConsoleInput::Script { path, .. }, Err(cause)) = (self.input, outcome) {
            log::print_error(&format!("{path}:{}: error: {cause}\n", self.line_number));
            launch::exit(STATUS_WRONG_SCRIPT);
        }
    }
}

fn hex(address: hotplate_code::CodeAddr) -> Hex {
    Hex(address.get().into())
}
