//! The `RuntimeStub`s and leaf routines that only compiled code calls. The first compilation generates them.

use super::{
    copy,
    deoptimization::Blobs,
    inline_cache::InlineCaches,
    linking::{LinkStubs, UnlinkedCall},
    locking,
    queries::HANDLE_INTRINSICS,
};
use crate::map::Map;
use crate::{
    class::{Entry, MIRROR_CLASS_OFFSET},
    invoke, natives,
    prelude::*,
    stubs::{Convention, Emit, RuntimeCall, Saving, thread_field},
    thread::STACK_BANG,
    vm::{address_of, at_address, leak},
};
use hotplate_asm::prelude::*;
use hotplate_code::{BlobKind, CodeAddr};
use hotplate_heap::{Oop, array_size, dirty_cards};
use hotplate_jit::{Layout, Stub};

const SLOW_PATHS: [(Stub, &str, RuntimeCall); 13] = [
    (Stub::NewInstance, "new instance", RuntimeCall::NewInstance),
    (Stub::NewArray, "new array", RuntimeCall::NewArray),
    (Stub::NewMultiArray, "new multi-array", RuntimeCall::NewMultiArray),
    (Stub::MonitorEnter, "monitor enter", RuntimeCall::MonitorEnter),
    (Stub::MonitorExit, "monitor exit", RuntimeCall::MonitorExit),
    (Stub::SlowArrayCopy, "slow array copy", RuntimeCall::SlowArrayCopy),
    (Stub::RegisterFinalizer, "register finalizer", RuntimeCall::RegisterFinalizer),
    (Stub::Throw, "throw", RuntimeCall::Throw),
    (Stub::ThrowNullPointer, "throw null pointer", RuntimeCall::ThrowNullPointer),
    (Stub::ThrowArithmetic, "throw arithmetic", RuntimeCall::ThrowArithmetic),
    (Stub::ThrowIndexOutOfBounds, "throw index out of bounds", RuntimeCall::ThrowIndexOutOfBounds),
    (Stub::ThrowClassCast, "throw class cast", RuntimeCall::ThrowClassCast),
    (Stub::ThrowArrayStore, "throw array store", RuntimeCall::ThrowArrayStore),
];

pub struct CompiledStubs {
    pub(super) layout: Layout,
    pub(super) linking: LinkStubs,
    pub(super) inline_caches: InlineCaches,
    pub(super) deoptimization: Blobs,
    addresses: Map<Stub, CodeAddr>,
}

impl CompiledStubs {
    pub(super) fn generate() -> Self {
        let (deoptimization, (copy_bytes, copy_references)) = (Blobs::generate(), copy::generate());
        let others = [
            (Stub::UncommonTrap, deoptimization.uncommon_trap),
            (Stub::Rethrow, vm().stubs.rethrow),
            (Stub::SubtypeCheck, vm().stubs.subtype_check),
            (Stub::ZapDeadLocals, vm().stubs.zap_dead_java_locals),
            (Stub::CopyBytes, copy_bytes),
            (Stub::ReturnToJava, return_to_java()),
            (Stub::CopyReferences, copy_references),
            (Stub::FloatRemainder, remainder(Single, "float remainder")),
            (Stub::DoubleRemainder, remainder(Double, "double remainder")),
        ];
        let slow_paths = SLOW_PATHS.map(|(stub, name, call)| (stub, slow_path(name, call)));
        let addresses = slow_paths.into_iter().chain(others).collect();
        Self {
            layout: layout(),
            linking: LinkStubs::generate(),
            inline_caches: InlineCaches::new(),
            deoptimization,
            addresses,
        }
    }

    pub(super) fn address(&self, stub: Stub) -> CodeAddr {
        match HANDLE_INTRINSICS.iter().find(|&&(_, intrinsic)| stub == Stub::Handle(intrinsic)) {
            Some(&(intrinsic, _)) => invoke::adapter_entry(intrinsic, Convention::Compiled),
            None => self.addresses[&stub],
        }
    }
}

fn layout() -> Layout {
    let miss = leak(Entry::new(vm().stubs.inline_cache_miss[Convention::Compiled as usize]));
    Layout {
        thread_tlab_top: Thread::TLAB_TOP,
        thread_tlab_end: Thread::TLAB_END,
        thread_lock_word: Thread::LOCK_WORD,
        thread_object: Thread::OBJECT,
        thread_anchor: Thread::ANCHOR,
        thread_stub_arguments: Thread::STUB_ARGUMENTS,
        method_compiled_entry: Method::COMPILED_ENTRY,
        class_mirror: Class::MIRROR,
        class_element: Class::ELEMENT,
        class_array: Class::ARRAY,
        class_check_offset: Class::CHECK_OFFSET,
        class_itable: Class::ITABLE,
        class_has_finalizer: Class::HAS_FINALIZER,
        class_access: Class::ACCESS,
        class_modifiers: Class::MODIFIERS,
        cache_class: UnlinkedCall::CLASS,
        cache_method: UnlinkedCall::TARGET,
        mirror_class: MIRROR_CLASS_OFFSET as i32,
        inline_cache_miss: address_of(miss) - Method::COMPILED_ENTRY as u32,
        stack_bang: STACK_BANG as i32,
        zaps_dead_locals: vm().config.flags.zap_dead_locals,
        poll: vm().code.mechanism().poll(&vm().stubs),
    }
}

/// If the call throws, the saved registers stay: the caller's monitors and locals may be in them.
fn slow_path(name: &str, call: RuntimeCall) -> CodeAddr {
    let (mut a, arguments) = (Assembler::new(), thread_field(Thread::STUB_ARGUMENTS));
    match call {
        RuntimeCall::MonitorEnter => locking::try_enter(&mut a),
        RuntimeCall::MonitorExit => locking::try_exit(&mut a),
        _ => {}
    }
    a.enter_stub(Saving::AllRegisters);
    a.mov(Q, rsi, arguments);
    a.mov(Q, rdx, arguments.offset(8));
    a.call_rust(&vm().code, call);
    a.jump_to_if(Cond::Ne, vm().stubs.unwind_from_stub.get());
    a.mov(Q, arguments, rax);
    a.leave_stub(Saving::AllRegisters);
    a.ret();
    vm().code.install(BlobKind::RuntimeStub, name, a)
}

fn return_to_java() -> CodeAddr {
    let mut a = Assembler::new();
    vm().code.mechanism().emit_return_to_java(&mut a);
    a.ret();
    vm().code.install(BlobKind::Buffer, "return to Java", a)
}

fn remainder(precision: Precision, name: &str) -> CodeAddr {
    let mut a = Assembler::new();
    let (left, right) = (mem(rsp, 0), mem(rsp, 8));
    a.sub(Q, rsp, 16);
    a.fmov(Double, left, xmm0);
    a.fmov(Double, right, xmm1);
    a.float_remainder(precision, left, right);
    a.pop(rax);
    a.pop(rcx);
    a.ret();
    vm().code.install(BlobKind::Buffer, name, a)
}

fn class_at(address: u64) -> ClassRef {
    // SAFETY: compiled code passes a class.
    unsafe { at_address(address as u32) }
}

fn object(t: &mut Thread, bits: u64) -> Result<Obj> {
    t.non_null(t.handle(Oop(bits as u32)))
}

/// Compiled code fills a new object without dirtying cards, but a collection since its allocation may have promoted it.
fn maybe_promoted(t: &Thread, object: Obj, size: usize) -> u64 {
    let address = object.address(t, 0);
    dirty_cards(address..address + size);
    address as u64
}

pub fn new_instance(t: &mut Thread, class: u64, _: u64) -> Result<u64> {
    Ok(t.new_instance(class_at(class))?.oop(t).0.into())
}

pub fn register_finalizer(t: &mut Thread, bits: u64, _: u64) -> Result<u64> {
    let object = object(t, bits)?;
    t.register_finalizer(object).map(|()| 0)
}

pub fn new_array(t: &mut Thread, class: u64, length: u64) -> Result<u64> {
    let length = t.array_length(length as i32)?;
    Ok(t.new_array(class_at(class), length)?.oop(t).0.into())
}

pub fn new_multi_array(t: &mut Thread, class: u64, lengths: u64) -> Result<u64> {
    let (class, lengths) = (class_at(class), object(t, lengths)?.elements::<i32>(t).to_vec());
    let array = t.new_multi_array(class, &lengths)?;
    Ok(maybe_promoted(t, array, array_size(class.shape.element_shift, lengths[0] as u32)))
}

pub fn monitor_enter(t: &mut Thread, bits: u64, _: u64) -> Result<u64> {
    let object = object(t, bits)?;
    t.lock(object);
    Ok(0)
}

pub fn monitor_exit(t: &mut Thread, bits: u64, _: u64) -> Result<u64> {
    let object = t.handle(Oop(bits as u32));
    assert!(object.is_some_and(|object| t.unlock(object)), "the compiler accepts only balanced locking");
    Ok(0)
}

pub fn slow_array_copy(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    let [source, from, destination, to, count] = t.stub_arguments.each_ref().map(core::cell::Cell::get);
    let (source, destination) = (object(t, source)?, object(t, destination)?);
    natives::array_copy(t, source, from as i32, destination, to as i32, count as i32).map(|()| 0)
}

pub fn throw(t: &mut Thread, exception: u64, _: u64) -> Result<u64> {
    let exception = object(t, exception)?;
    Err(t.throw_object(exception))
}
