//! What the monitor stubs try before they call Rust: a lock that the thread holds already, and a free inflated one.
//!
//! The object is in the first stub argument. Each sequence returns to the caller if it succeeds, and otherwise falls
//! through with nothing changed. `thread/monitor.rs` has the protocol.

use crate::{
    prelude::*,
    stubs::thread_field,
    thread::monitor::{CONTENDED, COUNT_MASK, INFLATED, Monitor, ONE_MORE},
};
use hotplate_asm::prelude::*;
use hotplate_heap::MARK_OFFSET;

const OBJECT: Reg = rcx;
const MARK: Reg = rax;
const SCRATCH: Reg = rdx;
const USED: [Reg; 3] = [OBJECT, MARK, SCRATCH];

/// A field of the monitor whose tagged address is in `OBJECT`.
fn monitor(offset: i32) -> Mem {
    mem(OBJECT, offset - INFLATED as i32)
}

pub fn try_enter(a: &mut Assembler) {
    attempt(a, ONE_MORE as i32, COUNT_MASK as i32, |a, done, slow| {
        a.mov(D, SCRATCH, thread_field(Thread::LOCK_WORD));
        a.xor(D, MARK, MARK);
        a.lock_cmpxchg(D, monitor(Monitor::OWNER), SCRATCH);
        a.jump_if(Cond::E, done);
        a.and(D, MARK, !CONTENDED as i32);
        a.cmp(D, MARK, SCRATCH);
        a.jump_if(Cond::Ne, slow);
        a.add(D, monitor(Monitor::RECURSIONS), 1);
    });
}

/// Compiled code unlocks only what it has locked.
pub fn try_exit(a: &mut Assembler) {
    attempt(a, -(ONE_MORE as i32), 0, |a, done, slow| {
        let recursive = a.label();
        a.cmp(D, monitor(Monitor::RECURSIONS), 0);
        a.jump_if(Cond::Ne, recursive);
        a.mov(D, MARK, thread_field(Thread::LOCK_WORD));
        a.xor(D, SCRATCH, SCRATCH);
        a.lock_cmpxchg(D, monitor(Monitor::OWNER), SCRATCH);
        a.jump_if(Cond::Ne, slow);
        a.jump(done);
        a.bind(recursive);
        a.sub(D, monitor(Monitor::RECURSIONS), 1);
    });
}

/// Adds `step` to the count of this thread's thin lock, unless that count is `limit`. `if_inflated` falls through
/// to the first of its labels, which is success.
fn attempt(a: &mut Assembler, step: i32, limit: i32, if_inflated: impl FnOnce(&mut Assembler, Label, Label)) {
    let (inflated, done, slow) = (a.label(), a.label(), a.label());
    USED.into_iter().for_each(|register| a.push(register));
    a.mov(D, OBJECT, thread_field(Thread::STUB_ARGUMENTS));
    a.mov(D, MARK, mem(OBJECT, MARK_OFFSET as i32));
    a.test(D, MARK, INFLATED as i32);
    a.jump_if(Cond::Ne, inflated);

    a.mov(D, SCRATCH, thread_field(Thread::LOCK_WORD));
    a.xor(D, SCRATCH, MARK);
    a.test(D, SCRATCH, !COUNT_MASK as i32);
    a.jump_if(Cond::Ne, slow);
    a.cmp(D, SCRATCH, limit);
    a.jump_if(Cond::E, slow);
    a.lea(D, SCRATCH, mem(MARK, step));
    a.lock_cmpxchg(D, mem(OBJECT, MARK_OFFSET as i32), SCRATCH);
    a.jump_if(Cond::Ne, slow);
    a.jump(done);

    a.bind(inflated);
    a.mov(D, OBJECT, MARK);
    if_inflated(a, done, slow);
    for label in [done, slow] {
        a.bind(label);
        USED.into_iter().rev().for_each(|register| a.pop(register));
        if label == done {
            a.ret();
        }
    }
}
