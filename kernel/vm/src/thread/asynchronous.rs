//! `Thread.stop` and `Thread.suspend`: orders that reach a thread wherever it is.
//!
//! Compiled code has no place for them to arrive, and pays nothing for them. So the thread's compiled frames are
//! invalidated, and it obeys when a native method returns or when the interpreter next counts a loop as hot.

use super::{Signal, Status};
use crate::{compiled::on_demand, prelude::*, stack::FrameKind};
use hotplate_heap::Oop;

impl Thread {
    /// Makes another thread throw. Does nothing to one that is not alive.
    pub fn stop_other(&mut self, target: Obj, exception: Obj) {
        self.give_order(target, |t, thread| {
            thread.stopping_exception.set(t, Some(exception));
            target.set(t, vm().universe.known().thread_interrupted, true);
            thread.signal.interrupt();
        });
    }

    /// Returns once the thread runs no more Java code. If it is this one, that is on the way out of the native method.
    pub fn suspend(&mut self, target: Obj) {
        self.give_order(target, |_, thread| thread.signal.is_suspended.store(true, SeqCst));
        let has_halted = |t: &Self, thread: &Self| {
            let is_runnable = target.get(t, vm().universe.known().thread_status) == Status::Runnable as i32;
            let is_in_native = thread.java_frames().next().is_none_or(|frame| frame.method.is_native());
            !is_runnable || is_in_native || thread.is_halted || !thread.signal.is_suspended.load(SeqCst)
        };
        while self.handshake("suspend", target, has_halted) == Some(false) {
            self.blocked(|| platform().yield_now());
        }
    }

    fn give_order(&mut self, target: Obj, order: impl FnOnce(&Self, &Self)) {
        self.at_safepoint("stop or suspend", |t, stopped| {
            let Some(thread) = stopped.threads().find(|thread| thread.object.oop() == target.oop(t)) else { return };
            order(t, thread);
            thread.has_orders.set(true);
            thread.java_frames().for_each(|frame| frame.method.interpreted.back_edges.restart(0));
            let code = thread.frames().filter_map(|frame| match frame.kind() {
                FrameKind::Compiled(frame) => Some(frame.code),
                _ => None,
            });
            on_demand::deoptimize(stopped, &code.collect::<Vec<_>>(), "its thread is stopped or suspended");
        });
    }

    /// Keeps what a native method has returned or thrown where the collector sees it.
    #[cold]
    pub fn obey_orders_after(&mut self, native: MethodRef, outcome: Result<u64>) -> Result<u64> {
        let outcome = outcome.map_err(|thrown| self.catch(thrown));
        let object = outcome
            .ok()
            .filter(|_| native.result == JavaType::Reference)
            .and_then(|bits| self.handle(Oop(bits as u32)));
        self.obey_orders()?;
        let bits = outcome.map_err(|exception| self.throw_object(exception))?;
        Ok(object.map_or(bits, |object| object.oop(self).0.into()))
    }

    pub fn obey_orders(&mut self) -> Result<()> {
        if !self.has_orders.get() {
            return Ok(());
        }
        let signal = self.signal;
        self.is_halted = true;
        self.blocked(|| signal.wait_for_resumption());
        self.is_halted = false;
        self.has_orders.set(signal.is_suspended.load(SeqCst));
        let Some(exception) = self.stopping_exception.get(self) else { return Ok(()) };
        self.stopping_exception.set(self, None);
        Err(self.throw_object(exception))
    }
}

impl Signal {
    pub fn resume(&self) {
        self.is_suspended.store(false, SeqCst);
        self.wake();
    }
}
