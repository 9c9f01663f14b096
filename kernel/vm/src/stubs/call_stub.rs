//! The call stub, through which Rust calls Java. Its frame is an entry frame:
//!
//! ```text
//! caller's rbp          rbp
//! rbx, r12 to r15       what Rust expects to be kept
//! the thread's anchor   rbp - 48
//! arguments
//! ```

use super::{Code, thread_field};
use crate::{prelude::*, stack::Anchor};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr};

const KEPT: [Reg; 5] = [rbx, r12, r13, r14, r15];

/// Returns the entry, and the address that Java returns to.
pub fn generate(code: &Code) -> (CodeAddr, CodeAddr) {
    let mut a = Assembler::new();
    let (thread, method, slots, count) = (rdi, rsi, rdx, rcx);
    a.push(rbp);
    a.mov(Q, rbp, rsp);
    KEPT.into_iter().for_each(|register| a.push(register));
    a.mov(Q, r15, thread);
    a.push(thread_field(Thread::ANCHOR));

    let call = a.label();
    let next_slot = a.here();
    a.sub(Q, count, 1);
    a.jump_if(Cond::B, call);
    a.push(mem(slots, 0));
    a.add(Q, slots, 8);
    a.jump(next_slot);

    a.bind(call);
    a.mov(D, rbx, method);
    code.mechanism().emit_return_to_java(&mut a);
    a.call_indirect(mem(rbx, Method::INTERPRETED_ENTRY));
    let returns_to = a.offset();
    a.lea(Q, rsp, mem(rbp, Anchor::SAVED_AT));
    a.pop(thread_field(Thread::ANCHOR));
    KEPT.into_iter().rev().for_each(|register| a.pop(register));
    a.pop(rbp);
    a.ret();
    let entry = code.install(BlobKind::Buffer, "call stub", a);
    (entry, entry + returns_to)
}
