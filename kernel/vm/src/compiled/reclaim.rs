//! Freeing compiled code: what can be entered no more and has no frame, and, when the cache is full, what is cold.
//!
//! Code has no counters, since a store on each entry would slow it. So the cold code is that which has gone longest
//! without being compiled or seen on a stack. If that is wrong, the interpreter soon finds the method hot again.

use super::{CompiledMethod, State, queries::class_of};
use crate::{class::Domain, prelude::*, safepoint::Safepoint, stack::FrameKind, vm::at_address};
use core::ptr;

/// At any safepoint. Costs nothing unless some code has been made not entrant.
pub fn sweep(stopped: &Safepoint) {
    let mut state = vm().compiler.state.lock();
    if state.has_retired_code {
        state.note_frames(stopped);
        state.free_retired(stopped);
    }
}

/// Frees about half of the compiled code.
pub(super) fn evict(t: &mut Thread) {
    t.at_safepoint("reclaim code", |_, stopped| {
        let mut state = vm().compiler.state.lock();
        state.note_frames(stopped);
        let mut coldest_first = state.all_code.clone();
        coldest_first.sort_by_key(|code| code.last_seen.load(Relaxed));
        let mut wanted = coldest_first.iter().map(|code| code.blob().size()).sum::<u32>() / 2;
        for code in coldest_first {
            if wanted > 0 && state.retire(code) {
                log!(CodeCache, "evicted {}", code.unit);
            }
            wanted = wanted.saturating_sub(code.blob().size());
        }
        state.free_retired(stopped);
    });
}

/// Some domains are dead, and are about to be freed.
pub fn forget_unloaded(stopped: &Safepoint) {
    let mut state = vm().compiler.state.lock();
    for code in state.all_code.clone().into_iter().filter(|code| !code.domain.is_alive()) {
        state.retire(code);
    }
    state.free_code(stopped);
    // SAFETY: a record's key is its method, and none is freed yet.
    state.records.retain(|method| unsafe { at_address::<Method>(method) }.holder.domain.is_alive());
    state.queue.retain(|unit| unit.method.holder.domain.is_alive());
    state.dependencies.retain_contexts(|class| class_of(class).domain.is_alive());
}

impl State {
    fn note_frames(&mut self, stopped: &Safepoint) {
        self.epoch += 1;
        for frame in stopped.threads().flat_map(Thread::frames) {
            if let FrameKind::Compiled(frame) = frame.kind() {
                frame.code.last_seen.store(self.epoch, Relaxed);
            }
        }
    }

    pub(super) fn is_entrant(&self, code: &CompiledMethod) -> bool {
        self.records.code(code.unit).is_some_and(|entrant| ptr::eq(entrant, code))
    }

    /// Follows [`Self::note_frames`].
    fn free_retired(&mut self, stopped: &Safepoint) {
        let retired = self.all_code.iter().filter(|code| !self.is_entrant(code));
        let (running, idle): (Vec<&&CompiledMethod>, Vec<_>) =
            retired.partition(|code| code.last_seen.load(Relaxed) == self.epoch);
        idle.iter().for_each(|code| code.domain.condemn());
        self.has_retired_code = !running.is_empty();
        if !idle.is_empty() {
            let _samples_are_named = crate::recorder::before_freeing();
            self.free_code(stopped);
            // SAFETY: the code has no frame and no entry, and nothing lists it.
            unsafe { Domain::free_where(|domain| !domain.is_alive()) };
        }
    }

    /// Frees the blobs of dead domains. The rest of each method goes with its domain.
    fn free_code(&mut self, stopped: &Safepoint) {
        if let Some(stubs) = vm().compiler.stubs.get() {
            stubs.inline_caches.forget_unloaded(stopped);
        }
        self.dependencies.retain_code(|code| code.domain.is_alive());
        stopped.threads().for_each(|thread| thread.transfers.forget_unloaded());
        for code in self.all_code.extract_if(.., |code| !code.domain.is_alive()) {
            log!(CodeCache, "freed {}", code.blob());
            // SAFETY: the code has no frame and no entry, and the world is stopped.
            unsafe { vm().code.free(code.blob()) };
        }
    }
}
