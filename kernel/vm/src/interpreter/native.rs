//! Signature handlers: the entries of native methods, shared by all whose arguments lie alike.
//!
//! A handler builds an interpreter's frame around the arguments, so that stack walks and the collector need no
//! other kind, and gives Rust one word for each: a primitive's bits, or the address of a reference's slot.

use super::prepared::local_offset;
use crate::{
    prelude::*,
    stack::InterpretedFrame,
    stubs::{Emit, RuntimeCall, thread_field},
    thread::STACK_BANG,
};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr, RelocationKind};

const REFERENCE: u8 = 0;

pub fn signature_handler(method: MethodRef) -> CodeAddr {
    let shape = method.argument_types().map(|ty| if ty == JavaType::Reference { REFERENCE } else { ty.slots() as u8 });
    *vm().interpreter.signature_handlers.lock().entry(shape.collect()).or_insert_with_key(|shape| generate(shape))
}

fn generate(shape: &[u8]) -> CodeAddr {
    let mut a = Assembler::new();
    a.relocation(RelocationKind::StackBang);
    a.test(D, mem(rsp, -(STACK_BANG as i32)), rax);
    a.push(rbp);
    a.mov(Q, rbp, rsp);
    a.mov(D, rdx, rbx);
    a.push(rdx);
    a.lea(Q, rsp, mem(rbp, InterpretedFrame::STACK_BASE));

    let slots = shape.iter().map(|&size| usize::from(size.max(1))).sum();
    let mut end = slots;
    for &size in shape.iter().rev() {
        let slot = mem(rbp, local_offset(slots, end - 1));
        if size == REFERENCE {
            a.lea(Q, rax, slot);
            a.push(rax);
        } else {
            a.push(slot);
        }
        end -= usize::from(size.max(1));
    }
    a.mov(Q, rsi, rsp);

    a.comment("a link with a PC in the interpreter, as if that had called a stub");
    a.push(vm().interpreter.resume.get() as i32);
    a.push(rbp);
    a.mov(Q, thread_field(Thread::ANCHOR), rsp);
    a.call_rust(&vm().code, RuntimeCall::CallNative);
    a.leave();
    a.jump_to_if(Cond::Ne, vm().stubs.unwind.get());
    if vm().config.flags.zap_dead_locals {
        a.jump_to(vm().stubs.zap_dead_native_locals.get());
    } else {
        a.ret();
    }
    vm().code.install(BlobKind::Buffer, "native signature handler", a)
}
