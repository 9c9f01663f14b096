//! Records [`Event`]s for `--profile`, `--trace` and the lab. `docs/profiling.md` is the guide.
//!
//! Events gather in a buffer, which a thread of the platform's sends to the host at short intervals, so a machine
//! that is stopped from outside loses only the last of them. That thread is no [`Thread`]: it touches no object, and
//! no safepoint waits for it. With nothing to record there is no thread, no timer and no buffer.

mod names;
mod samples;
mod slots;
mod timeline;
mod walk;

pub use timeline::is_tracing;

use crate::{log::fail, prelude::*};
use core::{ops::Range, sync::atomic::AtomicU32, time::Duration};
use hotplate_platform::sync::{Mutex, MutexGuard};
use hotplate_protocol::{
    Request,
    events::{Event, ThreadId},
};
use names::Names;
use samples::Samples;
use spin::Once;
use timeline::Faults;

const SEND_INTERVAL: Duration = Duration::from_millis(50);
const SENDER_STACK: usize = 128 << 10;

#[derive(Default)]
pub struct Recorder {
    unsent: Mutex<Vec<u8>>,
    /// Held while a piece is on its way, which keeps the pieces in order.
    sending: Mutex<()>,
    samples: Once<Samples>,
    faults: Once<Faults>,
    /// Held while addresses are turned into names.
    names: Mutex<Names>,
}

impl Recorder {
    /// Records what the interrupt handlers have left. Nothing else is named while the guard lasts.
    fn drain(&self) -> MutexGuard<'_, Names> {
        let mut names = self.names.lock();
        self.samples.get().inspect(|samples| samples.drain(&mut names));
        self.faults.get().inspect(|faults| faults.drain());
        names
    }
}

pub fn start() {
    let subjects = vm().config.record;
    if subjects.samples {
        vm().recorder.samples.call_once(Samples::new).start();
    }
    if subjects.timeline {
        vm().recorder.faults.call_once(Faults::new);
    }
    if subjects.any() && platform().spawn(SENDER_STACK, keep_sending, 0).is_err() {
        fail(format_args!("the machine has too little memory to record; raise --mem"));
    }
}

/// Names the samples and faults while their methods and code still exist, and forgets the addresses, which will be
/// used again. The caller holds the result while it frees them.
#[must_use]
pub fn before_freeing() -> impl Sized {
    let mut names = vm().recorder.drain();
    *names = Names::default();
    names
}

fn record(event: &Event) {
    postcard::to_extend(event, &mut *vm().recorder.unsent.lock()).expect("every event can be encoded");
}

fn keep_sending(_: usize, _: Range<usize>) {
    let never = AtomicU32::new(0);
    loop {
        platform().wait(&never, 0, Some(SEND_INTERVAL));
        send();
    }
}

/// Returns once the host has the whole recording.
pub fn finish() {
    if is_tracing() {
        record(&Event::Exit { start: vm().started, end: platform().monotonic_time() });
    }
    send();
}

fn send() {
    let recorder = &vm().recorder;
    let _in_order = recorder.sending.lock();
    drop(recorder.drain());
    let piece = core::mem::take(&mut *recorder.unsent.lock());
    if !piece.is_empty()
        && let Err(errno) = platform().call(&Request::Record, &piece, &mut [])
    {
        fail(format_args!("cannot keep the recording: {errno}"));
    }
}

impl Thread {
    pub fn recorded_id(&self) -> ThreadId {
        ThreadId(self.signal.id)
    }

    /// Runs the whole life of a thread, which the recording knows by its name.
    pub fn recorded_as(&mut self, name: impl FnOnce(&Self) -> String, life: impl FnOnce(&mut Self)) {
        if !vm().config.record.any() {
            return life(self);
        }
        record(&Event::Thread { id: self.recorded_id(), name: self.scope(|t| name(t)) });
        platform().set_sample_context(core::ptr::from_ref(self) as usize);
        life(self);
        platform().set_sample_context(0);
        // What the handlers have left names this thread by its id, which the next thread takes.
        drop(vm().recorder.drain());
    }
}
