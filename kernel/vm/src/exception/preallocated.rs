//! The exceptions that are thrown when nothing can be allocated.

use super::backtrace;
use crate::prelude::*;
use core::sync::atomic::AtomicUsize;

/// How many `OutOfMemoryError`s get a stack trace, and how deep that is. Later ones share an error that has none.
const POOL_SIZE: usize = 4;
const POOL_DEPTH: usize = 32;

#[derive(Clone, Copy)]
pub enum OutOfMemory {
    Heap,
    Metaspace,
    ArraySize,
    GcOverhead,
}

/// By [`OutOfMemory`].
const MESSAGES: [&str; 4] =
    ["Java heap space", "Metaspace", "Requested array size exceeds VM limit", "GC overhead limit exceeded"];
/// What the VM throws with no message or stack trace, rather than an `OutOfMemoryError` for want of room for those.
const BARE: [&str; 3] = [throws::NULL_POINTER, throws::ARITHMETIC, throws::INTERNAL_ERROR];

pub struct Preallocated {
    out_of_memory: Vec<Root>,
    pool: Vec<Root>,
    taken: AtomicUsize,
    bare: Vec<Root>,
}

impl Preallocated {
    pub fn create(t: &mut Thread) -> Result<Self> {
        let bare = |t: &mut Thread, class: &str| {
            let class = t.boot_class(class)?;
            t.new_instance(class).map(|exception| Root::new(t, exception))
        };
        let with_message = |t: &mut Thread, message| {
            let (error, message) = (bare(t, throws::OUT_OF_MEMORY)?, t.new_string(message)?);
            error.set(t, "detailMessage", Some(message));
            Ok(error)
        };
        let with_room = |t: &mut Thread| {
            let error = bare(t, throws::OUT_OF_MEMORY)?;
            backtrace::reserve(t, *error, POOL_DEPTH, POOL_DEPTH).map(|()| error)
        };
        Ok(Self {
            out_of_memory: MESSAGES.iter().map(|message| with_message(t, message)).collect::<Result<_>>()?,
            pool: (0..POOL_SIZE).map(|_| with_room(t)).collect::<Result<_>>()?,
            taken: AtomicUsize::new(0),
            bare: BARE.iter().map(|class| bare(t, class)).collect::<Result<_>>()?,
        })
    }

    pub fn out_of_memory(&self, t: &Thread, kind: OutOfMemory) -> Obj {
        let shared = *self.out_of_memory[kind as usize];
        let Some(error) = self.pool.get(self.taken.fetch_add(1, Relaxed)) else { return shared };
        error.set(t, "detailMessage", shared.object(t, "detailMessage"));
        backtrace::record(t, **error, &backtrace::capture(t.java_frames().take(POOL_DEPTH)), false);
        **error
    }

    /// The errors that have no stack trace, by message.
    pub fn shared_errors(&self) -> impl Iterator<Item = (&str, Obj)> {
        MESSAGES.into_iter().zip(self.out_of_memory.iter().map(|error| **error))
    }

    /// What to throw instead of `failure`, which came of making an exception of this class.
    pub fn substitute(&self, t: &Thread, class: &str, failure: Obj) -> Obj {
        let index = BARE.iter().position(|&bare| bare == class).filter(|_| failure.class(t) == self.pool[0].class(t));
        index.map_or(failure, |index| *self.bare[index])
    }
}
