//! `vframes`: a thread's last [`VframeArray`], and the stack that it was made from and into.
//!
//! The frames are long gone, so both pictures are drawn from the array: it has every live value, and
//! where compiled code kept each.

use super::{
    Console, Outcome, World,
    frames::{self, Role, Types},
    hex, threads,
};
use crate::{
    compiled::deoptimization::{VframeArray, VframeArrayElement, interpreted_size},
    prelude::*,
    stack::{CompiledFrame, InterpretedFrame},
};
use hotplate_console::{Hex, Report, record};
use hotplate_jit::Location;

const RETURN_ADDRESS: i32 = 8;

/// One slot of one element.
struct Slot {
    role: Role,
    label: String,
    /// None if the slot is dead.
    value: Option<String>,
    source: Location,
}

fn slots(element: &VframeArrayElement) -> Vec<Slot> {
    let types = Types::at(element.method, element.bci);
    let slot = |((role, &bits), (_, &source))| Slot {
        role,
        label: Role::label(role, element.method, element.bci),
        value: types.of(role).filter(|_| source != Location::Dead).map(|kind| frames::value(kind, bits)),
        source,
    };
    Role::all(&element.locals, &element.stack, &element.monitors)
        .zip(Role::in_scope(&element.scope))
        .map(slot)
        .collect()
}

pub fn show(console: &mut Console, world: &mut World, arguments: &[String]) -> Outcome {
    world.stopped(|t, stopped| {
        let thread = threads::find(t, stopped, &arguments[0])?;
        let Some(array) = thread.transfers.last() else {
            let is_due = thread.frames().any(|frame| frames::kind(frame) == "invalidated");
            let hint = if is_due { "; it unpacks its invalidated frame when it goes on in it" } else { "" };
            return Err(format!("thread \"{}\" has not deoptimized a frame{hint}", threads::name(t, thread)));
        };
        let slots: Vec<_> = array.elements.iter().map(slots).collect();
        let out = &mut console.report;
        show_array(out, &array, &slots);
        show_unroll_block(out, &array);
        draw(out, "before", &before(&array, &slots));
        draw(out, "after", &after(&array, &slots));
        Ok(())
    })
}

fn show_array(out: &mut Report, array: &VframeArray, slots: &[Vec<Slot>]) {
    record!(out, "vframe_array" {
        code: format!("{}", array.unit),
        pc: hex(array.pc),
        cause: array.cause(),
        trap: array.trap.map(|reason| format!("{reason:?}")),
        elements: array.elements.len(),
    } => "VframeArray of {code} at {pc}: {cause}{}, {elements} elements", trap.map(|reason| format!(" ({reason})")).unwrap_or_default());
    for (index, (element, slots)) in array.elements.iter().zip(slots).enumerate() {
        record!(out, "element" { index, method: format!("{}", element.method), bci: element.bci.0 } => "  element {index}: {method}@{bci}");
        for Slot { label, value, source, .. } in slots {
            let (Some(value), Some(location)) = (value, frames::location(*source)) else { continue };
            record!(out, "slot" { slot: label, value, location } => "    {slot} = {value}  <- {location}");
        }
    }
}

fn show_unroll_block(out: &mut Report, array: &VframeArray) {
    record!(out, "unroll_block" {
        compiled_frame_size: array.frame_size,
        frame_sizes: array.elements.iter().map(|element| interpreted_size(element.method, element.stack.len())).collect::<Vec<_>>(),
        frame_pointers: array.unroll.frame_pointers.iter().map(|&fp| Hex(fp as u64)).collect::<Vec<_>>(),
        stack_pointer: Hex(array.unroll.stack_pointer as u64),
    } => "UnrollBlock: a frame of {compiled_frame_size} bytes becomes frames of {frame_sizes:?} bytes; rsp {stack_pointer}");
}

/// A frame in a picture: its name, and the addresses of its words with what they hold, descending.
type Drawn = (String, Vec<(usize, String)>);

fn link(fp: usize, returns_to: &str) -> Vec<(usize, String)> {
    [(fp + RETURN_ADDRESS as usize, format!("return to {returns_to}")), (fp, "caller's rbp".into())].into()
}

fn before(array: &VframeArray, slots: &[Vec<Slot>]) -> Vec<Drawn> {
    let mut words = link(array.original, "the caller");
    for offset in (1..=array.frame_size as i32 / 8).map(|index| -8 * index) {
        let held = slots.iter().flatten().filter(|slot| slot.source == Location::Frame(offset));
        let held = held.filter_map(|slot| Some(format!("{} = {}", slot.label, slot.value.as_ref()?))).next();
        let otherwise = if offset == CompiledFrame::ORIGINAL_PC { "original pc" } else { "-" };
        words.push((array.original.wrapping_add_signed(offset as isize), held.unwrap_or(otherwise.into())));
    }
    [(format!("compiled {}", array.unit), words)].into()
}

fn after(array: &VframeArray, slots: &[Vec<Slot>]) -> Vec<Drawn> {
    let mut frames = Vec::from([("left of the compiled frame".into(), link(array.original, "the caller"))]);
    for ((element, slots), &fp) in array.elements.iter().zip(slots).zip(&array.unroll.frame_pointers) {
        let (frame, at) = (InterpretedFrame::at(fp), |offset: i32| fp.wrapping_add_signed(offset as isize));
        let mut words = link(fp, if frames.len() == 1 { "the DeoptimizationBlob" } else { "the interpreter" });
        words.push((at(InterpretedFrame::METHOD), format!("method, and {} locks", element.monitors.len())));
        words.push((at(InterpretedFrame::CELL), format!("cell of bci {}", element.bci)));
        words.push((at(InterpretedFrame::STACK_TOP), "top of the operands".into()));
        let unlocked = element.monitors.len()..element.method.monitor_slots();
        words.extend(unlocked.map(|index| (frame.monitor(index) as usize, format!("monitor {index}: -"))));
        words.extend(slots.iter().map(|Slot { role, label, value, .. }| {
            let address = match *role {
                Role::Local(index) => fp.wrapping_add_signed(element.method.local_offset(index) as isize),
                Role::Operand(index) => frame.operand(index) as usize,
                Role::Monitor(index) => frame.monitor(index) as usize,
            };
            (address, value.as_ref().map_or_else(|| format!("{label}: -"), |value| format!("{label} = {value}")))
        }));
        words.sort_unstable_by_key(|&(address, _)| core::cmp::Reverse(address));
        frames.push((format!("interpreted {}", element.method), words));
    }
    frames
}

fn draw(out: &mut Report, when: &str, frames: &[Drawn]) {
    let width = frames.iter().flat_map(|(_, words)| words).map(|(_, text)| text.chars().count()).max().unwrap_or(0);
    let rule = |out: &mut Report, name: &str| out.text(format_args!("{:16} +-{:-<width$}-+ {name}", "", ""));
    out.text(format_args!("stack {when}:"));
    for (frame, words) in frames {
        rule(out, frame);
        for (address, holds) in words {
            record!(out, "stack_word" { when, frame, address: Hex(*address as u64), holds } => "{address:>16} | {holds:<width$} |");
        }
    }
    rule(out, "");
}
