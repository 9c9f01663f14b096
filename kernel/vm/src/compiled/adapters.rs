//! `AdapterBlob`s, which move arguments between the interpreter's stack slots and compiled code's registers.
//! Methods whose arguments lie alike share one, and it is generated when the first of them needs it.

use super::{State, linking::UnlinkedCall};
use crate::{
    prelude::*,
    stubs::{Code, Convention, Emit, RuntimeCall, Saving},
    vm::at_address,
};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr};
use smallvec::SmallVec;

const ARGUMENT_REGISTERS: [Reg; 6] = [rsi, rdx, rcx, r8, r9, rdi];
const XMM_ARGUMENTS: u8 = 8;

/// Where compiled code passes an argument.
#[derive(Clone, Copy)]
pub enum Place {
    Register(Reg),
    Xmm(Xmm),
    /// The index of its stack slot, from the lowest.
    Stack(i32),
}

pub fn places(types: impl Iterator<Item = JavaType>) -> impl Iterator<Item = (JavaType, Place)> {
    let (mut registers, mut xmms, mut slots) = (ARGUMENT_REGISTERS.into_iter(), 0..XMM_ARGUMENTS, 0..);
    types.map(move |ty| {
        let register = match ty {
            JavaType::Float | JavaType::Double => xmms.next().map(|number| Place::Xmm(Xmm::from_number(number))),
            _ => registers.next().map(Place::Register),
        };
        (ty, register.unwrap_or_else(|| Place::Stack(slots.next().expect("the range is endless"))))
    })
}

/// The arguments' types, with `Int` for all that take one slot and a general register.
#[derive(PartialEq, Eq, Hash)]
pub struct Signature(SmallVec<JavaType, 16>);

/// Each entry takes the method in `ebx`.
#[derive(Clone, Copy)]
pub struct AdapterBlob {
    pub to_compiled: CodeAddr,
    pub to_interpreted: CodeAddr,
    /// Takes an [`UnlinkedCall`] in place of the method, and supplies the last argument from its appendix.
    pub with_appendix: CodeAddr,
}

impl State {
    pub(super) fn adapter(&mut self, method: MethodRef) -> AdapterBlob {
        let erase =
            |ty| if matches!(ty, JavaType::Long | JavaType::Float | JavaType::Double) { ty } else { JavaType::Int };
        *self.adapters.entry(Signature(method.argument_types().map(erase).collect())).or_insert_with_key(generate)
    }
}

fn generate(Signature(types): &Signature) -> AdapterBlob {
    let arguments: Vec<_> = places(types.iter().copied()).collect();
    let mut a = Assembler::new();
    let entries = [to_compiled, to_interpreted, with_appendix].map(|emit| {
        let entry = a.offset();
        emit(&mut a, &arguments);
        entry
    });
    let name = format!("adapter ({})", types.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(", "));
    let start = vm().code.install(BlobKind::Adapter, &name, a);
    log!(CodeCache, "installed the {name} at {start}");
    let [to_compiled, to_interpreted, with_appendix] = entries.map(|offset| start + offset);
    AdapterBlob { to_compiled, to_interpreted, with_appendix }
}

/// It needs no frame, because an interpreted caller restores `rsp` itself.
fn to_compiled(a: &mut Assembler, arguments: &[(JavaType, Place)]) {
    let (return_address, mut slot) = (mem(rax, 0), mem(rax, 8));
    a.comment("interpreted to compiled");
    a.mov(Q, rax, rsp);
    for &(ty, place) in arguments.iter().rev() {
        match place {
            Place::Register(register) => a.mov(Q, register, slot),
            Place::Xmm(register) => a.fmov(Double, register, slot),
            Place::Stack(_) => a.push(slot),
        }
        slot = slot.offset(8 * ty.slots() as i32);
    }
    if arguments.iter().any(|(_, place)| matches!(place, Place::Stack(_))) {
        a.push(return_address);
    }
    a.jump_indirect(Convention::Compiled.entry());
}

/// Once the adapter has a frame.
fn incoming(index: i32) -> Mem {
    mem(rbp, 16 + 8 * index)
}

fn call_in_frame(a: &mut Assembler, convention: Convention, push_arguments: impl FnOnce(&mut Assembler)) {
    a.push(rbp);
    a.mov(Q, rbp, rsp);
    push_arguments(a);
    a.call_indirect(convention.entry());
    a.leave();
    a.ret();
}

fn to_interpreted(a: &mut Assembler, arguments: &[(JavaType, Place)]) {
    a.comment("compiled to interpreted");
    call_in_frame(a, Convention::Interpreted, |a| {
        for &(ty, place) in arguments {
            if ty.slots() == 2 {
                a.push(0);
            }
            match place {
                Place::Register(register) => a.push(register),
                Place::Stack(index) => a.push(incoming(index)),
                Place::Xmm(register) => {
                    a.movbits(Q, rax, register);
                    a.push(rax);
                }
            }
        }
    });
}

fn with_appendix(a: &mut Assembler, arguments: &[(JavaType, Place)]) {
    a.comment("compiled to compiled, with an appendix");
    let load = |a: &mut Assembler, appendix: Reg| {
        a.mov(D, appendix, mem(rbx, UnlinkedCall::APPENDIX));
        a.mov(D, appendix, mem(appendix, 0));
        a.mov(D, rbx, mem(rbx, UnlinkedCall::TARGET));
    };
    match arguments.last() {
        Some(&(JavaType::Int, Place::Register(appendix))) => {
            load(a, appendix);
            a.jump_indirect(Convention::Compiled.entry());
        }
        Some(&(JavaType::Int, Place::Stack(others))) => call_in_frame(a, Convention::Compiled, |a| {
            load(a, rax);
            a.push(rax);
            (0..others).rev().for_each(|index| a.push(incoming(index)));
        }),
        // The signature does not end in a reference.
        _ => a.ud2(),
    }
}

/// Every method's first `compiled_entry`. The arguments are in flight, so it reaches no safepoint.
pub fn wrong_method_stub(code: &Code) -> CodeAddr {
    let mut a = Assembler::new();
    a.enter_stub(Saving::AllRegisters);
    a.mov(D, rsi, rbx);
    a.call_rust(code, RuntimeCall::WrongMethod);
    a.leave_stub(Saving::AllRegisters);
    a.jump_indirect(Convention::Compiled.entry());
    code.install(BlobKind::RuntimeStub, "wrong method", a)
}

pub fn find_right_entry(_: &mut Thread, method: u64, _: u64) -> Result<u64> {
    // SAFETY: every call passes the method in `ebx`.
    let method: MethodRef = unsafe { at_address(method as u32) };
    let mut state = vm().compiler.state.lock();
    if !state.link_entries(method) {
        method.compiled_entry.set(state.adapter(method).to_interpreted);
    }
    Ok(0)
}
