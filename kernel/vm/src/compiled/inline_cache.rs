//! Inline caches: a virtual or interface call that no profile could bind learns its receiver's class as it runs.
//!
//! | State | `class` | `target` | `entry`, where the call goes unless `class` matches |
//! |---|---|---|---|
//! | Clean | Zero | | The resolving stub |
//! | Monomorphic | The one class seen | Its method | The resolving stub, after a check for calls that make none |
//! | Megamorphic | Zero | The vtable offset or the selector | A look-up in the receiver's table |
//!
//! Callers read these three words one by one and take no lock, so they change together only at a safepoint. Until
//! then `entry` alone changes, to a transition stub that has the new state in its instructions. Every safepoint
//! writes the pending states to their caches and empties the queue of stubs. A stub has no poll and makes no call,
//! so no stopped thread is in one.

use super::linking::UnlinkedCall;
use crate::{
    class::{CallTarget, Dispatch, InterfaceCall},
    prelude::*,
    safepoint::Safepoint,
    stubs::{Convention, Emit, Memory},
};
use core::fmt;
use hotplate_asm::prelude::*;
use hotplate_code::{CodeAddr, CodeBuffer, Full, StubInterface, StubQueue};
use hotplate_heap::CLASS_OFFSET;
use hotplate_platform::sync::Mutex;

const QUEUE_SIZE: u32 = 8 << 10;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum CacheState {
    #[default]
    Clean,
    Monomorphic(ClassRef, MethodRef),
    /// Megamorphic, with the vtable offset.
    Virtual(u32),
    /// Megamorphic, with the selector.
    Interface(u32),
}

impl CacheState {
    /// A call that has to throw is left to the tables, which know how.
    fn after_miss(self, receiver: ClassRef, target: CallTarget) -> Self {
        let selected = match target.dispatch {
            Dispatch::Interface(selector) => InterfaceCall::of(selector).select(receiver),
            _ => receiver.select(target.method),
        };
        match (self, selected, target.dispatch) {
            (Self::Clean, Ok(method), _) => Self::Monomorphic(receiver, method),
            (Self::Monomorphic(class, _), ..) if class == receiver => self,
            (.., Dispatch::Virtual(offset)) => Self::Virtual(offset),
            (.., Dispatch::Interface(selector)) => Self::Interface(selector),
            (.., Dispatch::Direct) => unreachable!("a direct call has no cache"),
        }
    }

    /// Does what a cache that has settled in this state does.
    fn stub(self) -> CodeBuffer {
        let (mut a, class, stubs) = (Assembler::new(), rax, &vm().stubs);
        let resolve = vm().compiler.stubs().linking.resolve_virtual.get();
        a.test(D, rsi, rsi);
        a.jump_to_if(Cond::E, stubs.throw_null_at_call.get());
        a.mov(D, class, mem(rsi, CLASS_OFFSET as i32));
        match self {
            Self::Clean => unreachable!("a cache is cleaned only at a safepoint"),
            Self::Monomorphic(expected, method) => {
                a.cmp(D, class, expected.address() as i32);
                a.jump_to_if(Cond::Ne, resolve);
                a.mov(D, rbx, method.address() as i32);
            }
            Self::Virtual(offset) => a.mov(D, rbx, mem(class, offset as i32)),
            Self::Interface(selector) => {
                a.look_up_interface((selector as i32).into(), stubs.inline_cache_miss[Convention::Compiled as usize]);
            }
        }
        a.jump_indirect(Convention::Compiled.entry());
        a.finish()
    }
}

/// What a stub in the queue stands for.
#[derive(Clone, Copy)]
pub struct Transition {
    cache: &'static UnlinkedCall,
    to: CacheState,
}

impl StubInterface for Transition {
    fn finalize(&mut self) {
        self.cache.settle(self.to);
    }
}

impl fmt::Display for Transition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "inline cache at {}@{} becomes ", self.cache.caller, self.cache.bci)?;
        match self.to {
            CacheState::Clean => f.write_str("clean"),
            CacheState::Monomorphic(class, _) => write!(f, "monomorphic for {class}"),
            CacheState::Virtual(_) | CacheState::Interface(_) => f.write_str("megamorphic"),
        }
    }
}

pub struct InlineCaches {
    stubs: StubQueue<Transition, Memory>,
    /// The caches that name a class which may be unloaded. They do not keep it alive.
    weak: Mutex<Vec<&'static UnlinkedCall>>,
}

impl InlineCaches {
    pub(super) fn new() -> Self {
        Self { stubs: StubQueue::new(vm().code.reserve("inline cache stubs", QUEUE_SIZE)), weak: Mutex::default() }
    }

    /// Some domains, of code or of classes, are about to be freed.
    pub(super) fn forget_unloaded(&self, _: &Safepoint) {
        self.weak.lock().retain(|&cache| {
            let mut state = cache.state.lock();
            let CacheState::Monomorphic(class, _) = *state else { return false };
            if cache.domain.is_alive() && !class.domain.is_alive() {
                *state = CacheState::Clean;
                cache.settle(*state);
                log!(CodeCache, "{}", Transition { cache, to: *state });
            }
            cache.domain.is_alive() && class.domain.is_alive()
        });
    }
}

impl UnlinkedCall {
    /// Returns an entry that serves this receiver. It is valid until the next safepoint.
    pub(super) fn miss(&'static self, t: &mut Thread, receiver: ClassRef, target: CallTarget) -> CodeAddr {
        while let Err(Full) = self.advance(receiver, target) {
            t.at_safepoint("drain inline cache stubs", |_, _| ());
        }
        self.entry.get()
    }

    fn advance(&'static self, receiver: ClassRef, target: CallTarget) -> core::result::Result<(), Full> {
        let mut state = self.state.lock();
        let transition = Transition { cache: self, to: state.after_miss(receiver, target) };
        if transition.to != *state {
            self.entry.set(vm().compiler.stubs().inline_caches.stubs.push(transition, &transition.to.stub())?);
            *state = transition.to;
            if matches!(*state, CacheState::Monomorphic(class, _) if class.domain.is_mortal()) {
                vm().compiler.stubs().inline_caches.weak.lock().push(self);
            }
            log!(CodeCache, "{transition}");
        }
        Ok(())
    }

    /// Only at a safepoint.
    fn settle(&self, state: CacheState) {
        let stubs = &vm().compiler.stubs().linking;
        let (class, target, entry) = match state {
            CacheState::Clean => (0, 0, stubs.resolve_virtual),
            CacheState::Monomorphic(class, method) => (class.address(), method.address(), stubs.call_monomorphic),
            CacheState::Virtual(offset) => (0, offset, stubs.call_virtual),
            CacheState::Interface(selector) => (0, selector, stubs.call_interface),
        };
        self.class.store(class, Relaxed);
        self.target.store(target, Relaxed);
        self.entry.set(entry);
    }
}

pub fn inline_cache_stubs() -> Option<&'static StubQueue<Transition, Memory>> {
    vm().compiler.stubs.get().map(|stubs| &stubs.inline_caches.stubs)
}

/// Comes first in every safepoint, so that no stub is left that names what the safepoint frees.
pub fn settle_inline_caches(_: &Safepoint) {
    if let Some(stubs) = vm().compiler.stubs.get() {
        // SAFETY: no stopped thread is in a stub, and removing one takes it out of its cache's entry.
        unsafe { stubs.inline_caches.stubs.remove_first(usize::MAX) }
    }
}
