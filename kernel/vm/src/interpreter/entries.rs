//! Templates that enter and leave methods and monitors.

use super::{
    Interpreted,
    cells::LOCAL,
    generator::{Generator, frame, top, word},
};
use crate::{
    prelude::*,
    stack::InterpretedFrame,
    stubs::{Convention, RuntimeCall, thread_field},
};
use hotplate_asm::prelude::*;
use hotplate_code::RelocationKind;
use hotplate_heap::MARK_OFFSET;

const METHOD: Reg = rbx;
const OBJECT: Reg = rsi;
const LOCK_COUNT: Reg = rcx;

/// The monitor slot that follows the held ones.
fn free_monitor() -> Mem {
    indexed(rbp, LOCK_COUNT, 8, InterpretedFrame::MONITORS)
}

impl Generator<'_> {
    pub fn prepare(&mut self) {
        self.mov(D, rsi, METHOD);
        self.call_leaf(RuntimeCall::Prepare);
        self.jump_indirect(rax);
    }

    pub fn method_entry(&mut self, is_synchronized: bool) {
        let (hot, run) = (self.label(), self.label());
        self.movsx(Q, rcx, D, mem(METHOD, Interpreted::PROBE));
        self.relocation(RelocationKind::StackBang);
        self.test(D, indexed(rsp, rcx, 1, 0), rax);
        self.comment("the arguments become the first locals, so the return address moves below the rest");
        self.pop(rax);
        self.mov(D, rcx, mem(METHOD, Interpreted::EXTRA_BYTES));
        self.sub(Q, rsp, rcx);
        self.push(rax);
        self.push(rbp);
        self.mov(Q, rbp, rsp);
        self.push(METHOD);
        self.lea(Q, rsp, frame(InterpretedFrame::STACK_BASE));
        self.mov(D, r13, mem(METHOD, Interpreted::CELLS));
        self.sub(D, mem(METHOD, Interpreted::CALLS_LEFT), 1);
        self.jump_if(Cond::S, hot);
        self.bind(run);
        if is_synchronized {
            self.load_own_monitor();
            self.lock_object();
        }
        self.next(0);

        self.bind(hot);
        self.call_vm(RuntimeCall::HotMethod);
        self.test(D, rax, rax);
        self.jump_if(Cond::E, run);
        self.leave();
        self.pop(rax);
        self.mov(D, rcx, mem(METHOD, Interpreted::EXTRA_BYTES));
        self.add(Q, rsp, rcx);
        self.push(rax);
        self.jump_indirect(Convention::Interpreted.entry());
    }

    /// The receiver, or the holder's mirror.
    fn load_own_monitor(&mut self) {
        let (is_static, done) = (self.label(), self.label());
        self.test(W, mem(METHOD, Method::ACCESS), i32::from(Access::STATIC.bits()));
        self.jump_if(Cond::Ne, is_static);
        self.mov(D, rax, mem(METHOD, Method::ARGUMENT_SLOTS));
        self.mov(D, rcx, mem(METHOD, Interpreted::EXTRA_BYTES));
        self.lea(Q, rax, indexed(rcx, rax, 8, 0));
        self.mov(D, OBJECT, indexed(rbp, rax, 1, InterpretedFrame::MONITORS - 8));
        self.jump(done);
        self.bind(is_static);
        self.mov(Q, OBJECT, mem(METHOD, Method::HOLDER));
        self.mov(D, OBJECT, mem(OBJECT, Class::MIRROR));
        self.bind(done);
    }

    pub fn method_return(&mut self, ty: JavaType) {
        let (leave, slow) = (self.label(), self.label());
        self.mov(D, LOCK_COUNT, frame(InterpretedFrame::LOCK_COUNT));
        self.test(D, LOCK_COUNT, LOCK_COUNT);
        self.jump_if(Cond::E, leave);
        self.mov(D, METHOD, frame(InterpretedFrame::METHOD));
        self.test(W, mem(METHOD, Method::ACCESS), i32::from(Access::SYNCHRONIZED.bits()));
        self.jump_if(Cond::E, slow);
        self.cmp(D, LOCK_COUNT, 1);
        self.jump_if(Cond::Ne, slow);
        self.mov(D, OBJECT, frame(InterpretedFrame::MONITORS));
        self.swap_mark(thread_field(Thread::LOCK_WORD).into(), 0.into());
        self.jump_if(Cond::E, leave);
        self.bind(slow);
        self.call_vm(RuntimeCall::UnlockAtReturn);

        self.bind(leave);
        if ty != JavaType::Void {
            self.load_typed(ty, rax, top(0));
        }
        if ty == JavaType::Boolean {
            self.and(D, rax, 1);
        }
        self.leave();
        self.poll(RelocationKind::PollReturn { returns_reference: ty == JavaType::Reference });
        self.ret();
    }

    /// An object is finalized only if `Object.<init>` has completed for it (JLS 12.6.1).
    pub fn register_finalizer(&mut self) {
        let done = self.label();
        self.movsx(Q, rax, D, word(LOCAL));
        self.mov(D, OBJECT, indexed(rbp, rax, 1, 0));
        self.load_class(rax, OBJECT);
        self.cmp(B, mem(rax, Class::HAS_FINALIZER), 0);
        self.jump_if(Cond::E, done);
        self.call_vm(RuntimeCall::RegisterFinalizer);
        self.bind(done);
        self.method_return(JavaType::Void);
    }

    /// Sets ZF if the mark was `from`.
    fn swap_mark(&mut self, from: Operand, to: Operand) {
        self.mov(D, rax, from);
        self.mov(D, rdx, to);
        self.null_check();
        self.lock_cmpxchg(D, mem(OBJECT, MARK_OFFSET as i32), rdx);
    }

    fn lock_object(&mut self) {
        let (slow, done) = (self.label(), self.label());
        self.mov(D, LOCK_COUNT, frame(InterpretedFrame::LOCK_COUNT));
        self.cmp(D, LOCK_COUNT, mem(METHOD, Interpreted::MONITOR_SLOTS));
        self.jump_if(Cond::Ae, slow);
        self.swap_mark(0.into(), thread_field(Thread::LOCK_WORD).into());
        self.jump_if(Cond::Ne, slow);
        self.mov(Q, free_monitor(), OBJECT);
        self.add(D, frame(InterpretedFrame::LOCK_COUNT), 1);
        self.jump(done);
        self.bind(slow);
        self.call_vm(RuntimeCall::Lock);
        self.bind(done);
    }

    pub fn monitor_enter(&mut self) {
        self.mov(D, METHOD, frame(InterpretedFrame::METHOD));
        self.mov(D, OBJECT, top(0));
        self.lock_object();
        self.drop_slots(1);
    }

    pub fn monitor_exit(&mut self) {
        let (slow, done) = (self.label(), self.label());
        self.mov(D, OBJECT, top(0));
        self.mov(D, LOCK_COUNT, frame(InterpretedFrame::LOCK_COUNT));
        self.sub(D, LOCK_COUNT, 1);
        self.jump_if(Cond::B, slow);
        self.cmp(D, OBJECT, free_monitor());
        self.jump_if(Cond::Ne, slow);
        self.swap_mark(thread_field(Thread::LOCK_WORD).into(), 0.into());
        self.jump_if(Cond::Ne, slow);
        self.mov(D, frame(InterpretedFrame::LOCK_COUNT), LOCK_COUNT);
        self.jump(done);
        self.bind(slow);
        self.call_vm(RuntimeCall::Unlock);
        self.bind(done);
        self.drop_slots(1);
    }
}
