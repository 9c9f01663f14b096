//! A physical frame, the Java methods in it, and their slots as typed values.

use super::hex;
use crate::{
    compiled::method_of,
    prelude::*,
    stack::{Frame, FrameKind},
};
use hotplate_classfile::{FrameSlots, FrameTypes, Kind, Slot};
use hotplate_console::{Hex, REGISTER_NAMES, Report, record};
use hotplate_heap::Oop;
use hotplate_jit::{Location, Scope};

/// Which of an activation's slots.
#[derive(Clone, Copy)]
pub enum Role {
    Local(usize),
    Operand(usize),
    Monitor(usize),
}

impl Role {
    /// Locals, monitors, then operands, which is how they descend in an interpreter's frame.
    pub fn all<T>(locals: T, stack: T, monitors: T) -> impl Iterator<Item = (Self, T::Item)>
    where
        T: IntoIterator<IntoIter: DoubleEndedIterator + ExactSizeIterator>,
    {
        let label = |values: T, role: fn(usize) -> Self| {
            values.into_iter().enumerate().map(move |(index, value)| (role(index), value))
        };
        label(locals, Self::Local).chain(label(monitors, Self::Monitor).rev()).chain(label(stack, Self::Operand))
    }

    pub fn in_scope(scope: &Scope) -> impl Iterator<Item = (Self, &Location)> {
        Self::all(&scope.locals, &scope.stack, &scope.monitors)
    }

    /// With the variable's name, if javac has kept it.
    pub fn label(self, method: MethodRef, bci: Bci) -> String {
        match self {
            Self::Operand(index) => format!("operand {index}"),
            Self::Monitor(index) => format!("monitor {index}"),
            Self::Local(index) => {
                let pool = method.holder.pool();
                let variable = method.code().into_iter().flat_map(|code| code.local_variables()).find(|variable| {
                    // A long or a double is in the second of its slots.
                    let slot =
                        usize::from(variable.slot) + usize::from(matches!(pool.utf8(variable.descriptor), b"J" | b"D"));
                    slot == index
                        && bci.0.checked_sub(variable.start.0).is_some_and(|distance| distance < variable.length)
                });
                format!(
                    "local {index}{}",
                    variable.map(|it| format!(" ({})", text(pool.utf8(it.name)))).unwrap_or_default()
                )
            }
        }
    }
}

/// What the bytecode says of an activation's slots. A native method has none.
pub struct Types(Option<FrameSlots>);

impl Types {
    pub fn at(method: MethodRef, bci: Bci) -> Self {
        Self(method.code().and_then(|code| {
            let pool = method.holder.pool();
            FrameTypes::compute(code, pool, method.descriptor, method.is_static()).at(code, pool, bci)
        }))
    }

    /// None if the slot holds no value.
    pub fn of(&self, role: Role) -> Option<Kind> {
        match role {
            Role::Local(index) => self.0.as_ref()?.locals.get(index).copied().and_then(Slot::kind),
            Role::Operand(index) => self.0.as_ref()?.stack.get(index).copied().and_then(Slot::kind),
            Role::Monitor(_) => Some(Kind::Reference),
        }
    }
}

/// A reference is only an address here, since it may be stale.
pub fn value(kind: Kind, bits: u64) -> String {
    match kind {
        Kind::Int => format!("int {}", bits as i32),
        Kind::Long => format!("long {}", bits as i64),
        Kind::Float => format!("float {:?}", f32::from_bits(bits as u32)),
        Kind::Double => format!("double {:?}", f64::from_bits(bits)),
        Kind::Reference if bits as u32 == 0 => "null".into(),
        Kind::Reference => format!("reference {:#x}", bits as u32),
    }
}

pub fn frame_slot(offset: i32) -> String {
    format!("[rbp{}{:#x}]", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs())
}

/// None for a dead slot.
pub fn location(location: Location) -> Option<String> {
    Some(match location {
        Location::Dead => return None,
        Location::Register(number) => REGISTER_NAMES[usize::from(number)].into(),
        Location::Xmm(number) => format!("xmm{number}"),
        Location::Frame(offset) => frame_slot(offset),
        Location::Bits(bits) => format!("constant {bits:#x}"),
        Location::Object(_) => "constant object".into(),
        Location::Eliminated(number) => format!("eliminated object {number}"),
    })
}

pub fn kind(frame: Frame) -> &'static str {
    match frame.kind() {
        FrameKind::Interpreted(frame) if frame.method().is_native() => "native",
        FrameKind::Interpreted(_) => "interpreted",
        FrameKind::Compiled(frame) if frame.is_diverted() => "invalidated",
        FrameKind::Compiled(_) => "compiled",
        FrameKind::Entry => "entry",
        FrameKind::Stub => "stub",
    }
}

pub fn show(out: &mut Report, t: &Thread, depth: usize, frame: Frame) {
    record!(out, "frame" {
        depth,
        kind: kind(frame),
        fp: Hex(frame.fp() as u64),
        pc: hex(frame.pc()),
        code: super::code_memory::describe(frame.pc()),
    } => "#{depth} {kind} frame, rbp {fp}, pc {pc} in {code}");
    match frame.kind() {
        FrameKind::Interpreted(frame) => {
            let slots =
                |count, slot: fn(_, usize) -> *mut u64| (0..count).map(|index| slot(frame, index)).collect::<Vec<_>>();
            let slots = match frame.method().prepared() {
                Some(_) => [
                    slots(frame.method().max_locals(), crate::stack::InterpretedFrame::local),
                    slots(frame.stack_depth(), crate::stack::InterpretedFrame::operand),
                    slots(frame.lock_count(), crate::stack::InterpretedFrame::monitor),
                ],
                None => Default::default(),
            };
            let [locals, stack, monitors] = slots;
            // SAFETY: these are slots of a stopped frame.
            let slots = Role::all(locals, stack, monitors).map(|(role, slot)| (role, unsafe { *slot }, None));
            show_activation(out, t, frame.method(), frame.bci(), false, &mut { slots });
        }
        FrameKind::Compiled(frame) => {
            for scope in frame.scopes() {
                let live = Role::in_scope(scope)
                    .filter_map(|(role, &place)| Some((role, frame.read(place), Some(location(place)?))));
                show_activation(out, t, method_of(scope.method), scope.bci, scope.caller.is_some(), &mut { live });
            }
        }
        FrameKind::Entry | FrameKind::Stub => {}
    }
}

/// Each slot comes with its bits and, in compiled code, its place.
fn show_activation(
    out: &mut Report,
    t: &Thread,
    method: MethodRef,
    bci: Bci,
    inlined: bool,
    slots: &mut dyn Iterator<Item = (Role, u64, Option<String>)>,
) {
    let line = method.code().and_then(|code| code.line_number(bci));
    {
        record!(out, "activation" { method: format!("{method}"), bci: bci.0, line, inlined } => {
            let line = line.map(|line| format!(", line {line}")).unwrap_or_default();
            out.text(format_args!("    {method}@{bci}{line}{}", if inlined { ", inlined" } else { "" }));
        });
    }
    let types = Types::at(method, bci);
    for (role, bits, location) in slots {
        let Some(kind) = types.of(role) else { continue };
        if vm().config.flags.zap_dead_locals && bits == u64::from(Oop::ZAPPED.0) {
            continue;
        }
        let referent = (kind == Kind::Reference).then(|| t.handle(Oop(bits as u32))).flatten();
        record!(out, "slot" {
            slot: role.label(method, bci),
            value: referent.map_or_else(|| value(kind, bits), |referent| referent.describe(t)),
            location,
        } => "        {slot} = {value}{}", location.map(|place| format!("  <- {place}")).unwrap_or_default());
    }
}
