//! Calls that were not linked yet when their caller was compiled.
//!
//! Such a call takes its method from a cell, which at first names an [`UnlinkedCall`]. That stands in for a method,
//! and its entry is a stub that links the call. Afterwards its entry is a few instructions that find the method, or the
//! cell names the method itself. No code is patched. A virtual or interface call goes on as an
//! [inline cache](super::inline_cache), and so does one that is linked but has no profile.

use super::{
    adapters::{Place, places},
    inline_cache::CacheState,
};
use crate::{
    class::{CallTarget, Dispatch, DomainRef, Entry},
    prelude::*,
    stubs::{Convention, Emit, RuntimeCall, Saving},
    vm::{address_of, at_address},
};
use core::{mem::offset_of, sync::atomic::AtomicU32};
use hotplate_asm::prelude::*;
use hotplate_classfile::{InvokeKind, parameter_types};
use hotplate_code::{BlobKind, CodeAddr, RelocationKind};
use hotplate_heap::{CLASS_OFFSET, Oop};
use hotplate_platform::sync::Mutex;

#[repr(C)]
pub struct UnlinkedCall {
    pub(super) entry: Entry,
    cell: AtomicU32,
    /// The receiver class for which `target` is the method, or zero.
    pub(super) class: AtomicU32,
    /// The method, the vtable offset or the selector.
    pub(super) target: AtomicU32,
    /// Ahead of the fields above while a transition stub is the entry.
    pub(super) state: Mutex<CacheState>,
    /// The address of the root cell that holds it.
    appendix: AtomicU32,
    /// That of the code which makes the call.
    pub(super) domain: DomainRef,
    pub(super) caller: MethodRef,
    pub(super) bci: Bci,
}

const _: () = assert!(offset_of!(UnlinkedCall, entry) as i32 == Method::COMPILED_ENTRY);

/// The entries of an [`UnlinkedCall`].
pub struct LinkStubs {
    resolve_static: CodeAddr,
    resolve_optimized_virtual: CodeAddr,
    /// Also where a monomorphic cache misses.
    pub(super) resolve_virtual: CodeAddr,
    ricochet: CodeAddr,
    call_static: CodeAddr,
    call_optimized_virtual: CodeAddr,
    pub(super) call_monomorphic: CodeAddr,
    pub(super) call_virtual: CodeAddr,
    pub(super) call_interface: CodeAddr,
}

impl LinkStubs {
    pub fn generate() -> Self {
        let (class, target) = (rax, mem(rbx, UnlinkedCall::TARGET));
        let resolve_virtual = resolver(BlobKind::RuntimeStub, "resolve virtual call");
        let mut a = Assembler::new();
        a.comment("a null receiver goes on here");
        a.jump_to(vm().stubs.throw_null_at_call.get());
        let mut entry = |has_receiver: bool, find_method: &dyn Fn(&mut Assembler)| {
            let entry = a.offset();
            if has_receiver {
                a.relocation(RelocationKind::ImplicitCheck { continuation: 0 });
                a.mov(D, class, mem(rsi, CLASS_OFFSET as i32));
            }
            find_method(&mut a);
            a.jump_indirect(Convention::Compiled.entry());
            entry
        };
        let offsets = [
            entry(false, &|a| a.mov(D, rbx, target)),
            entry(true, &|a| a.mov(D, rbx, target)),
            entry(true, &|a| {
                a.cmp(D, class, mem(rbx, UnlinkedCall::CLASS));
                a.jump_to_if(Cond::Ne, resolve_virtual.get());
                a.mov(D, rbx, target);
            }),
            entry(true, &|a| {
                a.mov(D, rbx, target);
                a.mov(D, rbx, indexed(class, rbx, 1, 0));
            }),
            entry(true, &|a| {
                a.look_up_interface(target.into(), vm().stubs.inline_cache_miss[Convention::Compiled as usize])
            }),
        ];
        let start = vm().code.install(BlobKind::Buffer, "linked calls", a);
        let [call_static, call_optimized_virtual, call_monomorphic, call_virtual, call_interface] =
            offsets.map(|offset| start + offset);
        Self {
            resolve_static: resolver(BlobKind::RuntimeStub, "resolve static call"),
            resolve_optimized_virtual: resolver(BlobKind::RuntimeStub, "resolve optimized virtual call"),
            resolve_virtual,
            ricochet: resolver(BlobKind::Ricochet, "RicochetBlob"),
            call_static,
            call_optimized_virtual,
            call_monomorphic,
            call_virtual,
            call_interface,
        }
    }
}

/// Holds the outgoing arguments while [`link`] runs, and then bounces to the entry that it returns.
fn resolver(kind: BlobKind, name: &str) -> CodeAddr {
    let mut a = Assembler::new();
    a.enter_stub(Saving::AllRegisters);
    a.mov(D, rsi, rbx);
    a.call_rust(&vm().code, RuntimeCall::LinkCall);
    a.jump_to_if(Cond::Ne, vm().stubs.unwind_from_stub.get());
    a.mov(Q, Assembler::saved(rax), rax);
    a.leave_stub(Saving::AllRegisters);
    a.jump_indirect(rax);
    vm().code.install(kind, name, a)
}

impl UnlinkedCall {
    pub const CLASS: i32 = offset_of!(Self, class) as i32;
    pub const TARGET: i32 = offset_of!(Self, target) as i32;
    pub const APPENDIX: i32 = offset_of!(Self, appendix) as i32;

    pub(super) fn new(domain: DomainRef, caller: MethodRef, bci: Bci) -> &'static Self {
        let (stubs, (kind, index)) = (&vm().compiler.stubs().linking, caller.invoke_operand(bci));
        let is_polymorphic = || {
            let member = caller.pool().member(index);
            caller.source.known_class(member.class).is_some_and(|class| class.polymorphic_method(member.name).is_some())
        };
        let entry = Entry::new(match kind {
            InvokeKind::Dynamic => stubs.ricochet,
            InvokeKind::Virtual if is_polymorphic() => stubs.ricochet,
            InvokeKind::Static => stubs.resolve_static,
            InvokeKind::Special => stubs.resolve_optimized_virtual,
            InvokeKind::Virtual | InvokeKind::Interface => stubs.resolve_virtual,
        });
        let [cell, class, target, appendix] = Default::default();
        let call =
            domain.keep(Self { entry, cell, class, target, state: Mutex::default(), appendix, domain, caller, bci });
        call.cell.store(address_of(call), Release);
        call
    }

    pub(super) fn cell(&self) -> u32 {
        address_of(&self.cell)
    }

    /// Where the resolving stub keeps the references among the arguments.
    fn reference_slots(&self, t: &Thread) -> Vec<*mut u64> {
        let (kind, index) = self.caller.invoke_operand(self.bci);
        let receiver = kind.has_receiver().then_some(JavaType::Reference);
        let types = receiver.into_iter().chain(parameter_types(self.caller.pool().descriptor(index)));
        let anchor = t.anchor.get();
        let slot = |(ty, place)| match (ty, place) {
            (JavaType::Reference, Place::Register(register)) => Some(anchor.register(Reg::number(register))),
            (JavaType::Reference, Place::Stack(index)) => {
                Some(anchor.link().wrapping_add(1).cast::<u64>().wrapping_add(index as usize))
            }
            _ => None,
        };
        places(types).filter_map(slot).collect()
    }

    /// Returns the entry that calls `target`. It lasts, unless other threads still have to wait for the class.
    fn bind(&self, CallTarget { method, appendix, .. }: CallTarget) -> CodeAddr {
        let stubs = &vm().compiler.stubs().linking;
        let target = method.address();
        let entry = match appendix {
            Some(appendix) => {
                self.appendix.store(address_of(appendix), Relaxed);
                vm().compiler.state.lock().adapter(method).with_appendix
            }
            None if method.is_static() => stubs.call_static,
            None => stubs.call_optimized_virtual,
        };
        self.target.store(target, Relaxed);
        if !method.is_static() || method.holder.is_initialized() {
            self.entry.set(entry);
            if entry == stubs.call_static {
                self.cell.store(target, Release);
            }
        }
        entry
    }
}

/// Linking runs Java code, so the references among the arguments wait in handles, where the collector sees them.
pub fn link(t: &mut Thread, call: u64, _: u64) -> Result<u64> {
    // SAFETY: only an `UnlinkedCall` has a resolving stub for its entry.
    let call: &'static UnlinkedCall = unsafe { at_address(call as u32) };
    // SAFETY: the slots are the stub's saved registers and the caller's outgoing arguments.
    let hold = |slot: *mut u64| (slot, t.handle(Oop(unsafe { *slot } as u32)));
    let held: Vec<_> = call.reference_slots(t).into_iter().map(hold).collect();
    let target = call.caller.resolve_call(t, call.bci)?;
    if target.method.is_static() {
        target.method.holder.initialize(t)?;
    }
    log!(Jit, "linked {}@{} to {}", call.caller, call.bci, target.method);
    let entry = match target.dispatch {
        Dispatch::Direct => call.bind(target),
        _ => {
            let receiver = t.non_null(held[0].1)?.class(t);
            call.miss(t, receiver, target)
        }
    };
    for (slot, object) in held {
        // SAFETY: as above.
        unsafe { *slot = Obj::oop_or_null(object, t).0.into() };
    }
    Ok(entry.get().into())
}
