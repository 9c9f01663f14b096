//! The leaf routines behind `System.arraycopy`. An emulator runs `rep movs` an element at a time, so they loop.
//!
//! Each step loads all that it stores first, and steps may overlap. Every access begins and ends on an element's
//! boundary, because the count is a multiple of the element's size.

use crate::{prelude::*, safepoint::mechanism};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr};
use hotplate_heap::{CARD_DIRTY, CARD_SHIFT};
use hotplate_platform::layout::CARD_TABLE;

const FROM: Reg = rsi;
const TO: Reg = rdx;
const COUNT: Reg = rcx;
/// The bytes that one turn of a loop moves.
const STEP: i32 = 32;

/// Returns the entry for bytes, and the one for references.
pub fn generate() -> (CodeAddr, CodeAddr) {
    let mut a = Assembler::new();
    dirty_cards(&mut a);
    let bytes = a.offset();
    let (long, backward) = (a.label(), a.label());
    a.cmp(Q, COUNT, STEP);
    a.jump_if(Cond::A, long);
    short_copies(&mut a);
    a.bind(long);
    a.mov(Q, rax, TO);
    a.sub(Q, rax, FROM);
    a.cmp(Q, rax, COUNT);
    a.jump_if(Cond::B, backward);
    copy_forward(&mut a);
    a.bind(backward);
    copy_backward(&mut a);
    let references = vm().code.install(BlobKind::Buffer, "array copy", a);
    (references + bytes, references)
}

/// No collection can come before the copy has ended, so the cards may go first.
fn dirty_cards(a: &mut Assembler) {
    let (card, last) = (rax, rdi);
    a.mov(Q, card, TO);
    a.shr(Q, card, CARD_SHIFT as i32);
    a.lea(Q, last, indexed(TO, COUNT, 1, -1));
    a.shr(Q, last, CARD_SHIFT as i32);
    let done = a.label();
    a.test(Q, COUNT, COUNT);
    a.jump_if(Cond::E, done);
    let next = a.here();
    a.mov(B, mem(card, CARD_TABLE.start as i32), i32::from(CARD_DIRTY));
    a.add(Q, card, 1);
    a.cmp(Q, card, last);
    a.jump_if(Cond::Be, next);
    a.bind(done);
}

/// Up to a step: one piece from the start and one up to the end, of the largest size that fits.
fn short_copies(a: &mut Assembler) {
    for size in [None, Some(Q), Some(D), Some(W), Some(B)] {
        let (bytes, smaller) = (size.map_or(16, |size| i32::from(size.bytes())), a.label());
        let move_piece = |a: &mut Assembler, to: Operand, from: Operand| match size {
            Some(size) => a.mov(size, to, from),
            None => a.vmov(to, from),
        };
        let [first, last]: [Operand; 2] =
            if size.is_some() { [rax.into(), rdi.into()] } else { [xmm0.into(), xmm1.into()] };
        a.cmp(D, COUNT, bytes);
        a.jump_if(Cond::B, smaller);
        move_piece(a, first, mem(FROM, 0).into());
        move_piece(a, last, indexed(FROM, COUNT, 1, -bytes).into());
        move_piece(a, mem(TO, 0).into(), first);
        move_piece(a, indexed(TO, COUNT, 1, -bytes).into(), last);
        a.ret();
        a.bind(smaller);
    }
    a.ret();
}

fn load(a: &mut Assembler, [low, high]: [Xmm; 2], from: Mem) {
    a.vmov(low, from);
    a.vmov(high, from.offset(16));
}

fn store(a: &mut Assembler, to: Mem, [low, high]: [Xmm; 2]) {
    a.vmov(to, low);
    a.vmov(to.offset(16), high);
}

const MOVING: [Xmm; 2] = [xmm0, xmm1];
/// The step at which a loop ends, read before the loop can overwrite it.
const FINAL: [Xmm; 2] = [xmm2, xmm3];

fn copy_forward(a: &mut Assembler) {
    let done = rax;
    a.sub(Q, COUNT, STEP);
    load(a, FINAL, indexed(FROM, COUNT, 1, 0));
    a.xor(D, done, done);
    let next = a.here();
    load(a, MOVING, indexed(FROM, done, 1, 0));
    store(a, indexed(TO, done, 1, 0), MOVING);
    a.add(Q, done, STEP);
    a.cmp(Q, done, COUNT);
    a.jump_if(Cond::B, next);
    store(a, indexed(TO, COUNT, 1, 0), FINAL);
    mechanism().emit_return_to_java(a);
    a.ret();
}

fn copy_backward(a: &mut Assembler) {
    load(a, FINAL, mem(FROM, 0));
    a.sub(Q, COUNT, STEP);
    let next = a.here();
    load(a, MOVING, indexed(FROM, COUNT, 1, 0));
    store(a, indexed(TO, COUNT, 1, 0), MOVING);
    a.sub(Q, COUNT, STEP);
    a.jump_if(Cond::G, next);
    store(a, mem(TO, 0), FINAL);
    mechanism().emit_return_to_java(a);
    a.ret();
}
