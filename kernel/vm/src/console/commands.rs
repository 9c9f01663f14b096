//! The table of commands, from which come their checks, `help` and completion.

use super::{
    Console, Outcome, World, code_memory, compilation, disassembly, memory, names, programs, redefinition, safepoints,
    threads, vframes,
};
use crate::{log, prelude::*};
use hotplate_console::{record, unknown};
use hotplate_protocol::LogTag;

const JSON: &str = "--json";

struct Command {
    /// The name, then one word for each argument. Brackets make one optional, and `...` repeats it.
    usage: &'static str,
    summary: &'static str,
    run: fn(&mut Console, &mut World, &[String]) -> Outcome,
}

macro_rules! commands {
    ($($usage:literal => $run:expr, $summary:literal;)*) => {
        &[$(Command { usage: $usage, summary: $summary, run: $run }),*]
    };
}

const COMMANDS: &[Command] = commands! {
    "run CLASS [ARGS...] [&]" => programs::run, "Run a program from the class path; & puts it behind";
    "wait [METHOD]" => programs::wait, "Wait until all programs end, or a thread runs the method's compiled code";
    "exit [STATUS]" => exit, "End the machine";
    "threads" => threads::list, "List the threads and their states";
    "stack THREAD" => threads::stack, "Show physical frames, with the methods, locals and monitors in each";
    "safepoint" => safepoints::once, "Stop the world once, and show how each thread got there";
    "stop" => safepoints::stop, "Hold the world stopped, and show each fault and its registers";
    "resume" => safepoints::resume, "Let it go on, and show where";
    "compile METHOD" => compilation::compile, "Compile a method now";
    "deopt METHOD" => compilation::deoptimize, "Invalidate all code that holds a method, frames included";
    "disasm METHOD-OR-BLOB" => disassembly::show, "Disassemble, with polls, oop maps, relocations and scopes";
    "redefine FILE.class" => redefinition::redefine, "Swap the bodies of a loaded class's methods";
    "vframes THREAD" => vframes::show, "Show the thread's last deoptimization, before and after";
    "codeheap" => code_memory::heap, "Draw the code heap's used and free segments";
    "blobs [KIND]" => code_memory::blobs, "Count the blobs by kind, or list those of one kind";
    "stubs [QUEUE]" => code_memory::stubs, "Draw each stub queue's ring, or list one's stubs";
    "find ADDRESS" => memory::find, "Say what an address belongs to";
    "universe" => memory::universe, "Show the heap, and the classes and objects that the VM knows";
    "gc" => memory::collect, "Collect the whole heap";
    "maps" => memory::maps, "Show the live mappings and their permissions";
    "log [TAG] [on/off]" => set_log, "Turn a tag of -Xlog on or off, or show the tags";
    "help [COMMAND]" => help, "Show this";
};

impl Command {
    fn name(&self) -> &'static str {
        self.usage.split(' ').next().expect("a split is never empty")
    }

    fn parameters(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.usage.split(' ').skip(1)
    }

    /// Whether the rest of the line is a program's own, options included.
    fn takes_any_arguments(&self) -> bool {
        self.usage.contains("...")
    }

    fn accepts(&self, count: usize) -> bool {
        let required = self.parameters().filter(|parameter| !parameter.starts_with('[')).count();
        count >= required && (count <= self.parameters().count() || self.takes_any_arguments())
    }
}

fn find(name: &str) -> Outcome<&'static Command> {
    let missing = || unknown("command", name, COMMANDS.iter().map(Command::name), "`help` lists them");
    COMMANDS.iter().find(|command| command.name() == name).ok_or_else(missing)
}

pub fn execute(console: &mut Console, world: &mut World, name: &str, words: &[String]) -> Outcome {
    let command = find(name)?;
    let is_option = |word: &String| word.starts_with("--");
    let own = if command.takes_any_arguments() {
        words.iter().take_while(|word| is_option(word)).count()
    } else {
        words.len()
    };
    let (options, mut arguments): (Vec<_>, Vec<_>) = words[..own].iter().cloned().partition(is_option);
    arguments.extend_from_slice(&words[own..]);
    if let Some(option) = options.iter().find(|&option| option != JSON) {
        return Err(unknown("option", option, [JSON], "the only one is --json"));
    }
    if !command.accepts(arguments.len()) {
        return Err(format!("usage: {}", command.usage));
    }
    console.report.is_json = !options.is_empty();
    (command.run)(console, world, &arguments)
}

/// What may follow the `earlier` part of a line.
pub fn complete(world: &mut World, earlier: &str, word: &str) -> Vec<String> {
    let mut words = earlier.split_whitespace().filter(|&word| word != JSON);
    let parameter = match words.next() {
        None => Some("COMMAND"),
        Some(_) if word.starts_with('-') => return [JSON.into()].into(),
        Some(name) => find(name).ok().and_then(|command| command.parameters().nth(words.count())),
    };
    match parameter.unwrap_or_default().trim_matches(['[', ']']) {
        "COMMAND" => COMMANDS.iter().map(|command| command.name().into()).collect(),
        "CLASS" => names::classes_on_path(world),
        "THREAD" => threads::names(world),
        "METHOD" => names::complete_method(world, word),
        "METHOD-OR-BLOB" => [names::complete_method(world, word), disassembly::names(world)].concat(),
        "KIND" => code_memory::kind_names().collect(),
        "QUEUE" => code_memory::queues().iter().filter_map(|queue| names::quoted(queue.blob.name())).collect(),
        "FILE.class" => names::complete_path(world, word),
        "TAG" => LogTag::ALL.map(|tag| tag.name().into()).into(),
        "on/off" => ["on".into(), "off".into()].into(),
        _ => Vec::new(),
    }
}

fn help(console: &mut Console, _: &mut World, arguments: &[String]) -> Outcome {
    let commands = arguments.first().map_or(Ok(COMMANDS), |name| find(name).map(core::slice::from_ref))?;
    for command @ Command { usage, summary, .. } in commands {
        record!(console.report, "command" { name: command.name(), usage, summary } => "{usage:<24} {summary}");
    }
    if arguments.is_empty() {
        console.report.text(format_args!(""));
        console.report.text(format_args!(
            "A METHOD is Class.name, and a THREAD a name or a number. --json prints one object a line."
        ));
        console.report.text(format_args!("Tab completes. Ctrl-C returns to the prompt, and Ctrl-D exits."));
    }
    Ok(())
}

fn exit(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    let status = arguments.first().map_or(Ok(0), |status| status.parse::<u8>());
    let status = status.map_err(|_| "a status is a number from 0 to 255")?;
    console.answer(world, Ok(()));
    crate::launch::exit(status.into())
}

fn set_log(console: &mut Console, _: &mut World, arguments: &[String]) -> Outcome {
    let mut tags = LogTag::ALL.to_vec();
    if let Some(name) = arguments.first() {
        tags.retain(|tag| tag.name() == name);
        let &tag =
            tags.first().ok_or_else(|| unknown("tag", name, LogTag::ALL.map(LogTag::name), "`log` lists them"))?;
        match arguments.get(1).map(String::as_str) {
            Some(state @ ("on" | "off")) => log::turn(tag, state == "on"),
            Some(state) => return Err(format!("a tag is on or off, not '{state}'")),
            None => {}
        }
    }
    for tag in tags {
        record!(console.report, "log" { on: log::is_on(tag), tag: tag.name() } => "{tag:<15} {}", if on { "on" } else { "off" });
    }
    Ok(())
}
