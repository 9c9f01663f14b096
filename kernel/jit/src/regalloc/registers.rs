//! The allocator's numbering of registers, and what each operation demands of them.
//!
//! General registers keep their encoding and XMM registers follow them. `rax` and `xmm15` are never allocated:
//! they are the emitter's scratch registers, so no operation needs a temporary.

use crate::Features;
use crate::ir::{ArgumentPlace, Atomic, Binary, Graph, Node, Op, Ty, Value};
use hotplate_asm::prelude::*;

pub const FIRST_XMM: u8 = 16;
pub const COUNT: usize = 32;
pub const SELECTOR: u8 = rbx.number();
pub const XMM_SCRATCH: u8 = FIRST_XMM + xmm15.number();

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mask(u32);

impl Mask {
    pub const EMPTY: Self = Self(0);
    const GENERAL: Self =
        Self(0xffff & !(1 << rax.number() | 1 << rsp.number() | 1 << rbp.number() | 1 << r15.number()));
    const XMM: Self = Self(0xffff_0000 & !(1 << XMM_SCRATCH));

    /// The registers that can hold such a value.
    pub fn of(ty: Ty) -> Self {
        if ty.is_float() { Self::XMM } else { Self::GENERAL }
    }

    pub fn has(self, register: u8) -> bool {
        self.0 >> register & 1 != 0
    }

    pub fn with(self, register: u8) -> Self {
        Self(self.0 | 1 << register)
    }

    pub fn without(self, register: u8) -> Self {
        Self(self.0 & !(1 << register))
    }

    pub fn minus(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn size(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> Option<u8> {
        (self.0 != 0).then(|| self.0.trailing_zeros() as u8)
    }

    pub fn iter(mut self) -> impl Iterator<Item = u8> {
        core::iter::from_fn(move || self.first().inspect(|&first| self = self.without(first)))
    }
}

/// Where the arguments of these types go, in their order.
pub fn argument_places(types: impl Iterator<Item = Ty>) -> impl Iterator<Item = ArgumentPlace> {
    places(types, &ARGUMENTS)
}

const ARGUMENTS: [Reg; 6] = [rsi, rdx, rcx, r8, r9, rdi];
pub const VECTOR_LOOP_INPUTS: [Reg; 12] = [rsi, rdx, rcx, r8, r9, rdi, rbx, r10, r11, r12, r13, r14];

fn places(types: impl Iterator<Item = Ty>, general: &[Reg]) -> impl Iterator<Item = ArgumentPlace> {
    let mut general = general.iter().map(|register| register.number());
    let (mut xmm, mut stack) = (FIRST_XMM..FIRST_XMM + 8, 0);
    types.map(move |ty| {
        let register = if ty.is_float() { xmm.next() } else { general.next() };
        register.map(ArgumentPlace::Register).unwrap_or_else(|| {
            stack += 1;
            ArgumentPlace::Stack(stack - 1)
        })
    })
}

/// Each input of a call, with its place.
pub fn call_inputs(graph: &Graph, call: &Node) -> impl Iterator<Item = (Value, ArgumentPlace)> {
    let selectors = usize::from(matches!(call.op, Op::Call(target) if target.takes_selector()));
    let arguments = call.inputs[..call.inputs.len() - selectors].iter().map(|&input| graph[input].ty);
    let general: &[Reg] = if let Op::VectorLoop(_) = call.op { &VECTOR_LOOP_INPUTS } else { &ARGUMENTS };
    call.inputs.iter().copied().zip(places(arguments, general).chain([ArgumentPlace::Register(SELECTOR)]))
}

/// Where an instruction can take an input from. Each allows what those before it allow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Register,
    Immediate,
    Memory,
    /// It is moved to a scratch register or to the result first.
    Anywhere,
}

pub fn need(node: &Node, index: usize) -> Need {
    match (node.op, index) {
        (Op::Binary(Binary::Div | Binary::Rem | Binary::MulHigh), 1) if !node.ty.is_float() => Need::Register,
        (Op::Binary(op), 1) if op.is_shift() => Need::Immediate,
        (Op::Binary(_), 0) => Need::Immediate,
        (Op::Binary(_), _) | (Op::Select(_), 2..) => Need::Memory,
        (Op::Guard(cond) | Op::Branch(cond, _) | Op::Select(cond), 1) => match cond {
            _ if cond.is_float() => Need::Register,
            _ if cond.is_subtype_test() => Need::Immediate,
            _ => Need::Memory,
        },
        (Op::Store(access), _) if index == access.address_inputs() => Need::Immediate,
        (Op::Atomic(Atomic::CompareExchange, _), 3) => Need::Register,
        (Op::Atomic(..), 2) => Need::Anywhere,
        (Op::NewArray { .. }, _) | (Op::Mismatch, 2) => Need::Immediate,
        (Op::Materialize | Op::SlowPath(_) | Op::Throw(_) | Op::Return | Op::Rethrow, _) => Need::Anywhere,
        _ => Need::Register,
    }
}

pub fn is_immediate(graph: &Graph, user: &Node, input: Value) -> bool {
    let fits = graph.bits(input).is_some_and(|bits| i32::try_from(bits).is_ok());
    fits && (!graph[input].ty.is_float() || matches!(user.op, Op::Store(_)))
}

/// The register that a node's code overwrites, besides the scratch registers. No input is in it.
pub fn clobbered(graph: &Graph, node: &Node, features: Features) -> Option<u8> {
    match node.op {
        Op::Binary(Binary::Div | Binary::Rem | Binary::MulHigh) if !node.ty.is_float() => Some(rdx.number()),
        Op::Binary(op) if op.is_shift() && !features.bmi && !graph.is_constant(node.inputs[1]) => Some(rcx.number()),
        Op::Lock | Op::Unlock => Some(rdx.number()),
        _ => None,
    }
}

/// Whether the result is written while the inputs are still needed.
pub fn writes_early(op: Op) -> bool {
    op.allocates() || op == Op::Mismatch
}
