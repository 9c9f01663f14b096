//! The `ExceptionBlob`, and the stubs that make an exception and go there.

use super::{Code, Emit, RuntimeCall, Saving, thread_field};
use crate::{class::InterfaceCall, prelude::*, vm::at_address};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr};
use hotplate_heap::Oop;

/// Returns the entries for an exception in `eax`, for a pending one, and for a stub that still has its frame.
pub fn exception_blob(code: &Code) -> [CodeAddr; 3] {
    let mut a = Assembler::new();
    a.mov(D, thread_field(Thread::PENDING_EXCEPTION), rax);
    let pending = a.offset();
    a.enter_stub(Saving::Nothing);
    let from_stub = a.offset();
    a.call_rust(code, RuntimeCall::Unwind);
    a.comment("go on in the frame that takes the exception");
    a.resume_as_told();
    let rethrow = code.install(BlobKind::Exception, "ExceptionBlob", a);
    [rethrow, rethrow + pending, rethrow + from_stub]
}

/// `call` gets `ebx` and `eax`, and throws.
pub fn throw_stub(code: &Code, unwind: CodeAddr, name: &str, call: RuntimeCall) -> CodeAddr {
    let mut a = Assembler::new();
    a.enter_stub(Saving::Nothing);
    a.mov(D, rsi, rbx);
    a.mov(D, rdx, rax);
    a.call_rust(code, call);
    a.leave_stub(Saving::Nothing);
    a.jump_to(unwind.get());
    code.install(BlobKind::RuntimeStub, name, a)
}

fn class_of(t: &Thread, object: u64) -> ClassRef {
    t.handle(Oop(object as u32)).expect("null passes every type check").class(t)
}

pub fn class_cast(t: &mut Thread, object: u64, class: u64) -> Result<u64> {
    // SAFETY: generated code passes a class.
    Err(t.throw_class_cast(class_of(t, object), unsafe { at_address(class as u32) }))
}

pub fn array_store(t: &mut Thread, value: u64, _: u64) -> Result<u64> {
    Err(t.throw_array_store(class_of(t, value)))
}

pub fn abstract_method(t: &mut Thread, method: u64, _: u64) -> Result<u64> {
    // SAFETY: every call passes the method in `ebx`.
    let method: MethodRef = unsafe { at_address(method as u32) };
    Err(t
        .throw(throws::ABSTRACT_METHOD, format_args!("Missing implementation of resolved method {}.", method.quoted())))
}

pub fn selection_error(t: &mut Thread, receiver: u64, selector: u64) -> Result<u64> {
    let (class, call) = (class_of(t, receiver), InterfaceCall::of(selector as u32));
    Err(call.select(class).err().expect("the selection has just failed").throw(t, class, call.method))
}
