//! Cells: a method's instructions as the interpreter runs them.
//!
//! Each byte of bytecode becomes two 32-bit words, so a cell's address gives its bytecode index. Word 0 is the
//! codelet; the constants here say what the others hold. An instruction that names the constant pool starts out
//! with the codelet that resolves it, and is quickened in place: operands first, the codelet last.

use super::quicken::Quick;
use crate::{prelude::*, vm::address_of};
use core::{mem::offset_of, sync::atomic::AtomicU32};
use hotplate_classfile::{Code, Instruction, Kind, Literal, Op};
use hotplate_code::CodeAddr;
use hotplate_jit::PROFILED_CLASSES;

pub const CELL_SIZE: i32 = 8;
pub const WIDE: u8 = 196;

/// The index of a word in a cell.
#[derive(Clone, Copy)]
pub struct Word(pub usize);

pub const CODELET: Word = Word(0);
/// A local's offset from `rbp`.
pub const LOCAL: Word = Word(1);
pub const INCREMENT: Word = Word(2);
/// A constant, or the address of the root cell that holds it.
pub const CONSTANT: Word = Word(1);
/// It takes this word and the next.
pub const LONG_CONSTANT: Word = Word(2);
/// Of `multianewarray`.
pub const DIMENSIONS: Word = Word(1);
/// A branch's target cell, and its profile.
pub const TARGET: Word = Word(1);
pub const TAKEN: Word = Word(2);
pub const NOT_TAKEN: Word = Word(3);
/// A switch: its count of cases, its lowest key, then four words for each case and for the default.
pub const CASE_COUNT: Word = Word(1);
pub const LOW_KEY: Word = Word(2);
pub const CASE_KEY: Word = Word(4);
pub const CASE_TARGET: Word = Word(5);
pub const CASE_TAKEN: Word = Word(6);
pub const CASE_WORDS: usize = 4;
/// For a type check, `new`, and a static field.
pub const CLASS: Word = Word(1);
/// A field's offset, or an instance's size.
pub const OFFSET: Word = Word(2);
/// An invoke: the method, the vtable offset or the selector.
pub const CALLEE: Word = Word(1);
pub const ARGUMENT_BYTES: Word = Word(2);
pub const RETURN_POINT: Word = Word(3);
/// The address of a [`TypeProfile`], for an invoke or a type check.
pub const PROFILE: Word = Word(4);
/// The address of the root cell that holds it.
pub const APPENDIX: Word = Word(5);

/// The first few classes seen, and how often.
#[derive(Default)]
#[repr(C)]
pub struct TypeProfile {
    pub classes: [AtomicU32; PROFILED_CLASSES],
    pub counts: [AtomicU32; PROFILED_CLASSES],
    pub others: AtomicU32,
    pub null_seen: AtomicU32,
}

impl TypeProfile {
    pub(super) const CLASSES: i32 = offset_of!(Self, classes) as i32;
    pub(super) const COUNTS: i32 = offset_of!(Self, counts) as i32;
    pub(super) const OTHERS: i32 = offset_of!(Self, others) as i32;
    pub(super) const NULL_SEEN: i32 = offset_of!(Self, null_seen) as i32;
}

/// The words from one instruction's cell to the end of its method.
#[derive(Clone, Copy)]
pub struct Cell<'a>(pub(super) &'a [AtomicU32]);

impl Cell<'_> {
    pub fn address(self) -> u32 {
        address_of(&self.0[0])
    }

    pub(super) fn get(self, word: Word) -> u32 {
        self.0[word.0].load(Acquire)
    }

    pub(super) fn set(self, word: Word, value: u32) {
        self.0[word.0].store(value, Release);
    }

    pub(super) fn set_codelet(self, codelet: CodeAddr) {
        self.set(CODELET, codelet.get());
    }

    /// The same words for another case of a switch.
    pub(super) fn case(self, index: usize) -> Self {
        Self(&self.0[index * CASE_WORDS..])
    }
}

pub(super) fn translate(method: &Method, code: &Code, monitor_slots: usize) -> Box<[AtomicU32]> {
    let words: Box<[AtomicU32]> = core::iter::repeat_with(AtomicU32::default).take(2 * code.bytes.len()).collect();
    let cell_at = |bci: Bci| Cell(&words[2 * bci.index()..]);
    let local = |index: u16, slots: usize| {
        super::prepared::local_offset(usize::from(code.max_locals) + monitor_slots, usize::from(index) + slots - 1)
            as u32
    };
    let interpreter = &vm().interpreter;
    for Instruction { bci, length, op } in code.instructions() {
        let cell = cell_at(bci);
        cell.set_codelet(match code.bytes[bci.index()] {
            WIDE => interpreter.templates[256 + usize::from(code.bytes[bci.index() + 1])],
            opcode => interpreter.templates[usize::from(opcode)],
        });
        match op {
            Op::Const(Literal::Int(value)) if length > 1 => cell.set(CONSTANT, value as u32),
            Op::Load(kind, index) | Op::Store(kind, index) => cell.set(LOCAL, local(index, kind.slots())),
            Op::Ret(index) => cell.set(LOCAL, local(index, 1)),
            Op::Increment(index, amount) => {
                cell.set(LOCAL, local(index, 1));
                cell.set(INCREMENT, amount as u32);
            }
            Op::If(.., target) | Op::IfCompare(.., target) | Op::Goto(target) | Op::Jsr(target) => {
                cell.set(TARGET, cell_at(target).address());
            }
            Op::Switch(switch) => {
                cell.set(CASE_COUNT, switch.cases().len() as u32);
                cell.set(LOW_KEY, switch.low.unwrap_or(0) as u32);
                for (index, (key, target)) in switch.cases().chain([(0, switch.default)]).enumerate() {
                    cell.case(index).set(CASE_KEY, key as u32);
                    cell.case(index).set(CASE_TARGET, cell_at(target).address());
                }
            }
            Op::NewMultiArray(_, dimensions) => cell.set(DIMENSIONS, dimensions.into()),
            Op::Return(None) if method.is_object_constructor() => {
                cell.set(LOCAL, local(0, 1));
                cell.set_codelet(interpreter.quick[&Quick::RegisterFinalizer]);
            }
            Op::Return(Some(Kind::Int)) if method.result != JavaType::Int => {
                cell.set_codelet(interpreter.quick[&Quick::ReturnNarrow(method.result)]);
            }
            _ => {}
        }
    }
    words
}
