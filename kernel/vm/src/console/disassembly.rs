//! `disasm`: machine code, with all that its blob and its debug information say about each address.

use super::{Console, Outcome, World, code_memory, frames, hex, memory, names};
use crate::{
    compiled::{CompiledMethod, method_of},
    prelude::*,
    safepoint::Safepoint,
};
use alloc::collections::BTreeMap;
use core::ops::Range;
use hotplate_code::{BlobKind, CodeAddr, CodeBlob, OopMapRef, RelocationKind};
use hotplate_console::{REGISTER_NAMES, Report, disassemble, nearest, record};
use hotplate_jit::{OnException, Scope, Site};

/// A blob, or one stub of a queue.
struct Piece {
    name: String,
    blob: CodeBlob,
    code: Range<CodeAddr>,
}

impl Piece {
    fn whole(blob: CodeBlob) -> Self {
        Self { name: code_memory::name(blob), blob, code: blob.code_begin()..blob.code_end() }
    }

    /// A kind stands for each of its blobs, and a queue for each of its stubs.
    fn names(&self) -> [String; 3] {
        [self.name.clone(), self.blob.name().into(), format!("{}", self.blob.kind())]
    }
}

/// All code that is no compiled method.
fn stubs(_: &Safepoint) -> Vec<Piece> {
    let queues = code_memory::queues();
    let is_plain =
        |blob: &CodeBlob| blob.kind() != BlobKind::Compiled && queues.iter().all(|queue| queue.blob != *blob);
    let mut pieces: Vec<_> = vm().code.cache.blobs().filter(is_plain).map(Piece::whole).collect();
    for queue in queues {
        pieces.extend(queue.stubs.into_iter().map(|(code, name)| Piece { name, blob: queue.blob, code }));
    }
    pieces
}

/// Those that are one word, for completion.
pub fn names(world: &mut World) -> Vec<String> {
    world
        .stopped(|_, stopped| stubs(stopped).iter().flat_map(Piece::names).filter(|name| !name.contains(' ')).collect())
}

pub fn show(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    let typed = &arguments[0];
    let methods = if typed.contains(['.', ':']) { Some(names::methods(world, typed)) } else { None };
    world.stopped(|_, stopped| {
        let (named, others): (Vec<_>, Vec<_>) =
            stubs(stopped).into_iter().partition(|piece| piece.names().contains(typed));
        let pieces = match methods {
            _ if !named.is_empty() => named,
            Some(methods) => code_of(stopped, &methods?, typed)?,
            None if typed.starts_with("0x") => {
                [around(typed, others).ok_or_else(|| format!("{typed} is not in generated code"))?].into()
            }
            None => {
                let suggestion =
                    nearest(typed, others.iter().flat_map(Piece::names)).map(|name| format!("did you mean '{name}'?"));
                return Err(format!(
                    "no blob '{typed}'; {}",
                    suggestion.as_deref().unwrap_or("`blobs` lists them, and a method is Class.name")
                ));
            }
        };
        pieces.iter().for_each(|piece| list(&mut console.report, piece));
        Ok(())
    })
}

fn around(address: &str, stubs: Vec<Piece>) -> Option<Piece> {
    let pc = CodeAddr::from_pc(memory::parse_address(address)?)?;
    let compiled = CompiledMethod::containing(pc).map(|code| Piece::whole(code.blob()));
    compiled.or_else(|| stubs.into_iter().find(|piece| piece.code.contains(&pc)))
}

/// The code that calls and loops enter now, or else the last that they did.
fn code_of(stopped: &Safepoint, methods: &[MethodRef], typed: &str) -> Outcome<Vec<Piece>> {
    let (current, past): (Vec<_>, Vec<_>) = CompiledMethod::all(stopped)
        .filter(|code| methods.contains(&code.unit().method))
        .partition(|code| code.is_entrant());
    let shown = if current.is_empty() { past.last().copied().into_iter().collect() } else { current };
    if !shown.is_empty() {
        return Ok(shown.into_iter().map(|code| Piece::whole(code.blob())).collect());
    }
    Err(
        match CompiledMethod::all(stopped)
            .find(|code| code.is_entrant() && methods.iter().any(|method| code.holds(method)))
        {
            Some(caller) => format!("{typed} has no code of its own, but is inlined in {}", caller.unit().method),
            None => format!("{typed} has no compiled code; `compile {typed}` makes some"),
        },
    )
}

/// Annotations by address: a kind, and a text.
#[derive(Default)]
struct Notes(BTreeMap<CodeAddr, Vec<(&'static str, String)>>);

impl Notes {
    fn add(&mut self, address: CodeAddr, kind: &'static str, text: String) {
        self.0.entry(address).or_default().push((kind, text));
    }

    fn of(piece: &Piece) -> Self {
        let (mut notes, blob, base) = (Self::default(), piece.blob, piece.blob.code_begin());
        blob.comments().for_each(|(offset, text)| notes.add(base + offset, "comment", text.into()));
        blob.relocations().for_each(|relocation| notes.add_relocation(base, base + relocation.offset, relocation.kind));
        if vm().interpreter.contains(base) {
            for pc in (piece.code.start.get()..piece.code.end.get()).map(CodeAddr::new) {
                vm().interpreter.fault_at(pc).into_iter().for_each(|(kind, base)| notes.add_relocation(base, pc, kind));
            }
        }
        // A site is a poll's own address, or a return address, which is best shown with the call before it.
        let place = |offset| base + offset - u32::from(blob.fault_at(base + offset) != Some(RelocationKind::Poll));
        blob.oop_maps().for_each(|(offset, map)| notes.add(place(offset), "oop map", describe_oop_map(map)));
        if let Some(code) = CompiledMethod::containing(base) {
            code.sites().iter().for_each(|site| notes.add_site(code, place(site.offset), site));
        }
        notes
    }

    fn add_relocation(&mut self, base: CodeAddr, address: CodeAddr, relocation: RelocationKind) {
        let (kind, text) = match relocation {
            RelocationKind::Poll => ("poll", "in a loop".into()),
            RelocationKind::PollReturn { returns_reference: false } => ("poll", "at the return".into()),
            RelocationKind::PollReturn { returns_reference: true } => {
                ("poll", "at the return; rax is a reference".into())
            }
            RelocationKind::StackBang => ("stack bang", "a fault throws StackOverflowError".into()),
            RelocationKind::ImplicitCheck { continuation } => {
                ("implicit check", format!("a fault goes on at {}", hex(base + continuation)))
            }
            RelocationKind::Relative { target } => ("relocation", code_memory::describe(target)),
            RelocationKind::Internal { target } => ("relocation", format!("{} in this code", hex(base + target))),
        };
        self.add(address, kind, text);
    }

    fn add_site(&mut self, code: &CompiledMethod, address: CodeAddr, site: &Site) {
        if let Some(trap) = site.trap {
            self.add(address, "trap", format!("{:?} at {}@{}", trap.reason, method_of(trap.method), trap.bci));
        }
        if let OnException::Land(offset) = site.on_exception {
            self.add(address, "handler", format!("{}", hex(code.blob().code_begin() + offset)));
        }
        code.scopes(site).for_each(|scope| self.add(address, "scope", describe_scope(scope)));
    }
}

fn describe_oop_map(map: OopMapRef) -> String {
    let registers = map.registers().map(|number| REGISTER_NAMES[usize::from(number)].into());
    let places: Vec<String> = registers.chain(map.slots().map(frames::frame_slot)).collect();
    if places.is_empty() { "no references".into() } else { places.join(", ") }
}

fn describe_scope(scope: &Scope) -> String {
    let method = method_of(scope.method);
    let describe = |(role, &place): (frames::Role, _)| {
        Some(format!(", {} = {}", role.label(method, scope.bci), frames::location(place)?))
    };
    let slots: String = frames::Role::in_scope(scope).filter_map(describe).collect();
    format!("{method}@{}{}{slots}", scope.bci, if scope.caller.is_some() { " inlined" } else { "" })
}

fn list(out: &mut Report, piece: &Piece) {
    let Piece { name, blob, code } = piece;
    record!(out, "code" {
        name,
        kind: format!("{}", blob.kind()),
        start: hex(code.start),
        end: hex(code.end),
        frame_size: blob.frame_size(),
        state: CompiledMethod::containing(code.start).map(CompiledMethod::state),
    } => "{kind} {name}, {start}..{end}{}", state.map(|state| format!(", {state}, frame of {frame_size} bytes")).unwrap_or_default());

    let bytes = |range: Range<CodeAddr>| {
        // SAFETY: no stub is added to a queue during a safepoint.
        let code = unsafe { blob.code() };
        &code[(range.start - blob.code_begin()) as usize..][..(range.end - range.start) as usize]
    };
    let (notes, constants) = (Notes::of(piece), blob.constants().start.min(code.end)..code.end);
    for instruction in disassemble(bytes(code.start..constants.start), code.start.get().into()) {
        let start = CodeAddr::new(instruction.address as u32);
        let own = notes.0.range(start..start + instruction.bytes.len() as u32).flat_map(|(_, notes)| notes);
        let metadata =
            instruction.constant.and_then(|value| memory::in_metadata(value as usize)).map(|name| ("metadata", name));
        let section = (start == blob.stubs().start).then(|| ("comment", "out of line".into()));
        show_line(
            out,
            start,
            instruction.bytes,
            &instruction.text,
            &section.iter().chain(own).chain(&metadata).collect::<Vec<_>>(),
        );
    }
    for (index, word) in (0..).zip(bytes(constants.clone()).chunks(8)) {
        show_line(out, constants.start + 8 * index, word, "(data)", &[]);
    }
}

#[derive(serde::Serialize)]
struct Note<'a> {
    kind: &'a str,
    text: &'a str,
}

fn show_line(out: &mut Report, address: CodeAddr, bytes: &[u8], text: &str, notes: &[&(&str, String)]) {
    record!(out, "instruction" {
        address: hex(address),
        bytes: bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
        text,
        notes: notes.iter().map(|(kind, text)| Note { kind, text }).collect::<Vec<_>>(),
    } => {
        let (comments, others): (Vec<_>, Vec<_>) = notes.iter().partition(|note| note.kind == "comment");
        comments.iter().for_each(|comment| out.text(format_args!("  ;; {}", comment.text)));
        let mut remarks = others.iter().map(|Note { kind, text }| format!("; {kind}: {text}"));
        out.text(format_args!("  {address}  {text:<36} {}", remarks.next().unwrap_or_default()));
        remarks.for_each(|remark| out.text(format_args!("{:50}{remark}", "")));
    });
}
