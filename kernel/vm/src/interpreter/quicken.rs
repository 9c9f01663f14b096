//! Resolving an instruction the first time that it runs, and choosing the codelet that runs it from then on.

use super::cells::*;
use crate::{
    class::{Dispatch, Source},
    prelude::*,
    vm::address_of,
};
use hotplate_classfile::{Instruction, InvokeKind, Kind, Op, parameter_slots};
use hotplate_code::CodeAddr;

/// The codelets that no opcode has to itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quick {
    /// `ldc` and `ldc_w`, by their length.
    PushWord(u16),
    PushObject(u16),
    PushLong,
    Get {
        ty: JavaType,
        is_static: bool,
    },
    Put {
        ty: JavaType,
        is_static: bool,
        is_volatile: bool,
    },
    New,
    /// Leaves the whole allocation to Rust.
    Allocate,
    CheckCast,
    InstanceOf,
    Invoke(Call),
    ReturnNarrow(JavaType),
    /// The `return` of `Object.<init>`.
    RegisterFinalizer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Static,
    /// Direct, with a receiver to check.
    Special,
    Virtual,
    Interface,
    WithAppendix,
}

impl Quick {
    pub fn all() -> impl Iterator<Item = Self> {
        use JavaType::*;
        let fields = [Boolean, Byte, Char, Short, Int, Long, Reference].into_iter().flat_map(|ty| {
            [false, true].into_iter().flat_map(move |is_static| {
                let put = |is_volatile| Self::Put { ty, is_static, is_volatile };
                [Self::Get { ty, is_static }, put(false), put(true)]
            })
        });
        [Self::PushLong, Self::New, Self::Allocate, Self::CheckCast, Self::InstanceOf, Self::RegisterFinalizer]
            .into_iter()
            .chain([2, 3].into_iter().flat_map(|length| [Self::PushWord(length), Self::PushObject(length)]))
            .chain([Call::Static, Call::Special, Call::Virtual, Call::Interface, Call::WithAppendix].map(Self::Invoke))
            .chain([Boolean, Byte, Char, Short].map(Self::ReturnNarrow))
            .chain(fields)
    }
}

/// Returns the codelet to run now. An instruction that needs a class which is still being initialized keeps the
/// resolving codelet, so that other threads wait for the class.
pub fn quicken(t: &mut Thread, method: MethodRef, bci: Bci) -> Result<CodeAddr> {
    let cell = method.prepare().cell(bci);
    let Instruction { op, length, .. } = method.code().expect("it is running").decode(bci);
    let (quick, needs) = match op {
        Op::Ldc(index) => (constant(t, method.source, index, cell, length)?, None),
        Op::GetField(_) | Op::PutField(_) | Op::GetStatic(_) | Op::PutStatic(_) => {
            let field = method.resolve_field(t, bci)?;
            (access(field, op, cell), field.is_static().then_some(field.holder))
        }
        Op::Invoke(kind, _) => call(t, method, bci, kind, cell)?,
        Op::New(index) => {
            let class = method.source.resolve_class(t, index)?;
            cell.set(CLASS, class.address());
            cell.set(OFFSET, class.shape.size);
            if class.access.contains(Access::ABSTRACT) { (Quick::Allocate, None) } else { (Quick::New, Some(class)) }
        }
        Op::CheckCast(index) | Op::InstanceOf(index) => {
            cell.set(CLASS, method.source.resolve_class(t, index)?.address());
            add_profile(method, cell);
            (if matches!(op, Op::CheckCast(_)) { Quick::CheckCast } else { Quick::InstanceOf }, None)
        }
        _ => unreachable!("{op:?} has nothing to resolve"),
    };
    if let Some(class) = needs {
        class.initialize(t)?;
    }
    let codelet = vm().interpreter.quick[&quick];
    if needs.is_none_or(Class::is_initialized) {
        cell.set_codelet(codelet);
    }
    Ok(codelet)
}

fn add_profile(method: MethodRef, cell: Cell) {
    if cell.get(PROFILE) == 0 {
        cell.set(PROFILE, address_of(method.holder.domain.new_profile()));
    }
}

fn constant(t: &mut Thread, source: &'static Source, index: CpIndex, cell: Cell, length: u16) -> Result<Quick> {
    let kind = source.pool.constant_kind(index);
    if kind == Some(Kind::Reference) {
        cell.set(CONSTANT, address_of(source.resolve_object(t, index)?));
        return Ok(Quick::PushObject(length));
    }
    let bits = source.resolve_constant(t, index)?.bits(t);
    if kind.is_some_and(|kind| kind.slots() == 1) {
        cell.set(CONSTANT, bits as u32);
        return Ok(Quick::PushWord(length));
    }
    cell.set(LONG_CONSTANT, bits as u32);
    cell.set(Word(LONG_CONSTANT.0 + 1), (bits >> 32) as u32);
    Ok(Quick::PushLong)
}

fn access(field: FieldRef, op: Op, cell: Cell) -> Quick {
    cell.set(CLASS, field.holder.address());
    cell.set(OFFSET, field.offset);
    // On the operand stack a float is just its bits.
    let ty = match field.ty {
        JavaType::Float => JavaType::Int,
        JavaType::Double => JavaType::Long,
        ty => ty,
    };
    match op {
        Op::GetField(_) | Op::GetStatic(_) => Quick::Get { ty, is_static: field.is_static() },
        _ => Quick::Put { ty, is_static: field.is_static(), is_volatile: field.is_volatile() },
    }
}

fn call(
    t: &mut Thread,
    caller: MethodRef,
    bci: Bci,
    kind: InvokeKind,
    cell: Cell,
) -> Result<(Quick, Option<ClassRef>)> {
    let target = caller.resolve_call(t, bci)?;
    let descriptor = caller.pool().descriptor(caller.invoke_operand(bci).1);
    cell.set(ARGUMENT_BYTES, 8 * (parameter_slots(descriptor) as u32 + u32::from(kind.has_receiver())));
    cell.set(RETURN_POINT, vm().interpreter.return_point(caller, bci).get());
    let (call, callee) = match (target.dispatch, target.appendix) {
        (Dispatch::Virtual(offset), _) => (Call::Virtual, offset),
        (Dispatch::Interface(selector), _) => (Call::Interface, selector),
        (Dispatch::Direct, Some(appendix)) => {
            cell.set(APPENDIX, address_of(appendix));
            (Call::WithAppendix, target.method.address())
        }
        (Dispatch::Direct, None) => {
            (if kind.has_receiver() { Call::Special } else { Call::Static }, target.method.address())
        }
    };
    cell.set(CALLEE, callee);
    if target.dispatch != Dispatch::Direct {
        add_profile(caller, cell);
    }
    Ok((Quick::Invoke(call), target.method.is_static().then_some(target.method.holder)))
}
