//! The slow halves of subtype checks and interface calls, and the way from a redefined method to its new body.

use super::{Code, Emit, RuntimeCall, Saving};
use crate::prelude::*;
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr};
use hotplate_heap::Oop;

/// How a call passes its arguments.
#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    Interpreted,
    Compiled,
}

impl Convention {
    pub const ALL: [Self; 2] = [Self::Interpreted, Self::Compiled];

    /// Of the method in `ebx`.
    pub fn entry(self) -> Mem {
        mem(rbx, if self == Self::Interpreted { Method::INTERPRETED_ENTRY } else { Method::COMPILED_ENTRY })
    }
}

pub fn subtype_check(code: &Code) -> CodeAddr {
    let mut a = Assembler::new();
    let (list, wanted) = (rax, rcx);
    a.push(list);
    a.push(wanted);
    a.mov(D, wanted, mem(rsp, 24));
    a.mov(D, list, mem(rsp, 32));
    a.mov(D, list, mem(list, Class::SECONDARIES));
    let done = a.label();
    let next = a.here();
    a.cmp(D, mem(list, 0), wanted);
    a.jump_if(Cond::E, done);
    a.add(Q, list, 4);
    a.cmp(D, mem(list, -4), 0);
    a.jump_if(Cond::Ne, next);
    a.test(D, wanted, wanted);
    a.bind(done);
    a.pop(wanted);
    a.pop(list);
    a.ret_pop(16);
    code.install(BlobKind::Buffer, "subtype check", a)
}

pub fn forward_to_replacement(code: &Code, convention: Convention) -> CodeAddr {
    let mut a = Assembler::new();
    a.mov(D, rbx, mem(rbx, Method::REPLACED_BY));
    a.jump_indirect(convention.entry());
    code.install(BlobKind::Buffer, "forward to replacement", a)
}

/// The arguments are in flight, where the collector cannot see them, so the miss is served without a safepoint.
pub fn inline_cache_miss(code: &Code, convention: Convention, throw: CodeAddr) -> CodeAddr {
    let mut a = Assembler::new();
    let saving = Saving::AllRegisters;
    a.enter_stub(saving);
    a.mov(D, rdx, rax);
    a.call_rust(code, RuntimeCall::InlineCacheMiss);
    a.mov(Q, Assembler::saved(rbx), rax);
    a.leave_stub(saving);
    a.test(D, rbx, rbx);
    let found = a.label();
    a.jump_if(Cond::Ne, found);
    a.mov(D, rbx, rsi);
    a.jump_to(throw.get());
    a.bind(found);
    a.jump_indirect(convention.entry());
    code.install(BlobKind::RuntimeStub, "inline cache miss", a)
}

/// Returns the method, or zero if the call has to throw.
pub fn fill_interface_table(t: &mut Thread, receiver: u64, selector: u64) -> Result<u64> {
    let class = t.handle(Oop(receiver as u32)).expect("the caller has loaded its class").class(t);
    Ok(class.fill_interface_table(selector as u32).map_or(0, |method| method.address().into()))
}
