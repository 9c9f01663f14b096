//! What the interpreter's codelets call Rust for. The instruction's operands are still on the frame's stack.

use super::quicken::quicken;
use crate::{natives, prelude::*, vm::at_address};
use hotplate_classfile::Op;
use hotplate_heap::Oop;

fn method_at(address: u64) -> MethodRef {
    // SAFETY: codelets pass the method that they were entered with.
    unsafe { at_address(address as u32) }
}

/// The method has no frame yet, so this must not reach a safepoint. Returns the entry to go on at.
pub fn prepare(_: &mut Thread, method: u64, _: u64) -> Result<u64> {
    let method = method_at(method);
    let entry = method.interpreter_entry();
    method.interpreted_entry.set(entry);
    Ok(entry.get().into())
}

pub fn resolve(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    let frame = t.interpreted_caller();
    quicken(t, frame.method(), frame.bci()).map(|codelet| codelet.get().into())
}

/// Runs any of the four instructions that allocate. Returns the object.
pub fn allocate(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    let frame = t.interpreted_caller();
    let method = frame.method();
    let lengths = |count: usize| {
        // SAFETY: the instruction's operands are ints.
        (frame.stack_depth() - count..frame.stack_depth()).map(move |index| unsafe { *frame.operand(index) } as i32)
    };
    let new_array = |t: &mut Thread, class| {
        let length = t.array_length(lengths(1).next().expect("there is one"))?;
        t.new_array(class, length)
    };
    let object = match method.op_at(frame.bci()) {
        Op::New(index) => method.source.resolve_class(t, index).and_then(|class| t.new_instance(class)),
        Op::NewArray(element) => new_array(t, vm().universe.primitive_array(element)),
        Op::NewObjectArray(index) => {
            let class = method.source.resolve_class(t, index)?.array_class(t)?;
            new_array(t, class)
        }
        Op::NewMultiArray(index, dimensions) => {
            let class = method.source.resolve_class(t, index)?;
            t.new_multi_array(class, &lengths(dimensions.into()).collect::<Vec<_>>())
        }
        op => unreachable!("{op:?} allocates nothing"),
    }?;
    Ok(object.oop(t).0.into())
}

pub fn lock(t: &mut Thread, object: u64, _: u64) -> Result<u64> {
    let (frame, object) = (t.interpreted_caller(), t.non_null(t.handle(Oop(object as u32)))?);
    if frame.lock_count() == frame.method().prepare().monitor_slots {
        return Err(t.throw(throws::ILLEGAL_MONITOR_STATE, "a monitorenter ran again before its monitorexit"));
    }
    t.lock(object);
    frame.push_lock(t, object);
    Ok(0)
}

pub fn unlock(t: &mut Thread, object: u64, _: u64) -> Result<u64> {
    let (frame, object) = (t.interpreted_caller(), t.non_null(t.handle(Oop(object as u32)))?);
    let index = (0..frame.lock_count()).rfind(|&index| frame.locked_object(index).is(t, object));
    if index.is_some_and(|index| frame.release_lock(t, index)) { Ok(0) } else { Err(t.throw_not_owner()) }
}

pub fn unlock_at_return(t: &mut Thread, _: u64, _: u64) -> Result<u64> {
    if t.interpreted_caller().release_all_locks(t) { Ok(0) } else { Err(t.throw_not_owner()) }
}

pub fn call_native(t: &mut Thread, arguments: u64, method: u64) -> Result<u64> {
    let method = method_at(method);
    let id = *method.interpreted.native.get().expect("it was bound before its signature handler was chosen");
    let invoke = |t: &mut Thread| {
        // SAFETY: the method's signature handler has laid out its arguments.
        let outcome = unsafe { natives::invoke(t, method, id, arguments as *const u64) };
        if t.has_orders.get() { t.obey_orders_after(method, outcome) } else { outcome }
    };
    if !method.is_synchronized() {
        return invoke(t);
    }
    // SAFETY: an instance method's first local is its receiver.
    let receiver = if method.is_static() { None } else { unsafe { Obj::in_slot(t.interpreted_caller().local(0)) } };
    t.synchronized(receiver.unwrap_or(method.holder.mirror()), invoke)
}
