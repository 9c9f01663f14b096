//! Starting, listing and ending threads.

use super::{STACK_BANG, Signal, Status};
use crate::{
    prelude::*,
    safepoint::{Safepoint, StopState},
    vm::{address_of, leak},
};
use core::{ops::Range, ptr::NonNull, sync::atomic::AtomicU32};
use hotplate_platform::{Exhausted, sync::Mutex};
use hotplate_protocol::BootImage;

/// Less than this leaves no room for the library's own frames.
const MIN_STACK: usize = 64 << 10;

#[derive(Default)]
pub struct Threads {
    list: Mutex<ThreadList>,
    /// The threads that Java code started and that are no daemons.
    users: AtomicU32,
}

#[derive(Default)]
struct ThreadList {
    live: Vec<NonNull<Thread>>,
    /// A signal outlives its thread, so that a late wake-up is harmless. The next thread takes it, and its id.
    spare_signals: Vec<&'static Signal>,
    /// The library's own threads do not start in a run that saves a boot image, but in each one that restores it.
    deferred: Vec<NonNull<Thread>>,
}

struct Start {
    thread: NonNull<Thread>,
    body: Box<dyn FnOnce(&mut Thread)>,
}

impl Threads {
    fn register(&self) -> NonNull<Thread> {
        let mut list = self.list.lock();
        let signal = list.spare_signals.pop().unwrap_or_else(|| leak(Signal::new(list.live.len() as u32 + 1)));
        signal.reset();
        let thread = NonNull::from(Box::leak(Box::new(Thread::new(signal))));
        list.live.push(thread);
        thread
    }

    /// # Safety
    /// Nothing uses the thread afterwards, and no safepoint is in progress.
    unsafe fn unregister(&self, thread: NonNull<Thread>) {
        let mut list = self.list.lock();
        list.live.retain(|&other| other != thread);
        // SAFETY: `register` leaked this box.
        list.spare_signals.push(unsafe { Box::from_raw(thread.as_ptr()) }.signal);
    }

    /// Shows `action` every thread, with the list locked.
    ///
    /// # Safety
    /// A thread that is used afterwards has not ended by then.
    pub unsafe fn with_all<'a, R>(&self, action: impl FnOnce(&mut dyn Iterator<Item = &'a Thread>) -> R) -> R {
        // SAFETY: a listed thread is not freed while the list is locked.
        action(&mut self.list.lock().live.iter().map(|thread| unsafe { thread.as_ref() }))
    }

    /// The `java.lang.Thread` of each live thread.
    pub fn objects(&self, t: &Thread) -> Vec<Obj> {
        // SAFETY: a listed thread is not freed while the list is locked, and the cell is atomic.
        self.list.lock().live.iter().filter_map(|thread| unsafe { (*thread.as_ptr()).live_object(t) }).collect()
    }

    pub fn wait_for_user_threads(&self, t: &mut Thread) {
        while let count @ 1.. = self.users.load(Acquire) {
            t.blocked(|| platform().wait(&self.users, count, None));
        }
    }

    fn user_ended(&self) {
        if self.users.fetch_sub(1, AcqRel) == 1 {
            platform().wake(&self.users, 1);
        }
    }
}

impl Safepoint {
    /// Every thread, the one that holds the safepoint included.
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        // SAFETY: the others are blocked, and none can end before the safepoint does.
        vm().threads.list.lock().live.clone().into_iter().map(|thread| unsafe { thread.as_ref() })
    }
}

/// Starts a thread of the VM's own, which has no `java.lang.Thread`.
pub fn spawn_service(stack_size: usize, body: fn(&mut Thread)) -> core::result::Result<(), Exhausted> {
    launch(vm().threads.register(), stack_size, body)
}

/// Starts the threads of a restored boot image. The one that saved it goes on with `main`.
pub fn spawn_saved(main: fn(&mut Thread)) -> core::result::Result<(), Exhausted> {
    let mut list = vm().threads.list.lock();
    let (mut first, others) = (list.live[0], core::mem::take(&mut list.deferred));
    drop(list);
    // SAFETY: no thread has started. This one was saved while it ran.
    unsafe { first.as_mut() }.stop = StopState::new();
    let stack_size = vm().config.stack_size as usize;
    launch(first, stack_size, main)?;
    others
        .into_iter()
        .try_for_each(|thread| launch(thread, stack_size, |t| t.recorded_as(Thread::name, run_java_thread)))
}

/// Starts the thread of a `java.lang.Thread`.
pub fn spawn(t: &mut Thread, object: Obj) -> Result<()> {
    spawn_with(t, object, run_java_thread)
}

/// The same with another `body` than its `run`. That calls [`Thread::finish`].
pub fn spawn_with(t: &mut Thread, object: Obj, body: impl FnOnce(&mut Thread) + 'static) -> Result<()> {
    let is_user = !object.get::<bool>(t, "daemon");
    let stack_size = match object.get::<i64>(t, "stackSize") {
        size @ 1.. => size as usize,
        _ => vm().config.stack_size as usize,
    };
    let status = vm().universe.known().thread_status;
    let thread = vm().threads.register();
    // SAFETY: the thread has not started.
    unsafe { thread.as_ref() }.adopt(t, object);
    object.set(t, status, Status::Runnable as i32);
    vm().threads.users.fetch_add(is_user.into(), AcqRel);
    if matches!(vm().config.boot_image, BootImage::Save { .. }) {
        assert!(!is_user, "only the library's daemons start before a boot image is saved");
        vm().threads.list.lock().deferred.push(thread);
        return Ok(());
    }
    let counted = move |t: &mut Thread| {
        t.recorded_as(Thread::name, body);
        if is_user {
            vm().threads.user_ended();
        }
    };
    launch(thread, stack_size, counted).map_err(|Exhausted| {
        if is_user {
            vm().threads.user_ended();
        }
        vm().statistics.lock().live_threads -= 1;
        object.set(t, status, Status::New as i32);
        object.set(t, vm().universe.known().thread_signal, 0);
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        t.throw(throws::OUT_OF_MEMORY, message)
    })
}

fn launch(
    thread: NonNull<Thread>,
    stack_size: usize,
    body: impl FnOnce(&mut Thread) + 'static,
) -> core::result::Result<(), Exhausted> {
    let start = Box::into_raw(Box::new(Start { thread, body: Box::new(body) }));
    platform().spawn(stack_size.max(MIN_STACK).saturating_add(STACK_BANG), thread_main, start as usize).inspect_err(
        |_| {
            // SAFETY: the thread never started, and its creator is running, which rules out a safepoint.
            unsafe { vm().threads.unregister(Box::from_raw(start).thread) }
        },
    )
}

fn thread_main(start: usize, stack: Range<usize>) {
    // SAFETY: `launch` gave up the box.
    let Start { mut thread, body } = *unsafe { Box::from_raw(start as *mut Start) };
    // SAFETY: the thread is this one's own, and it is running from `start` to `leave`.
    unsafe {
        thread.as_ref().stop.start();
        let t = thread.as_mut();
        t.stack = stack;
        t.initial_cpu_time = platform().cpu_time(Some(t.stop.native()));
        body(t);
        t.replace_buffer(0..0);
        vm().statistics.lock().allocated_by_ended_threads += t.taken_bytes.take();
        t.stop.leave();
        let _no_requester = vm().safepoints.exclude_requesters();
        vm().threads.unregister(thread);
    }
}

fn run_java_thread(t: &mut Thread) {
    let object = t.java_thread().expect("`spawn` set it");
    let is_stillborn = object.get(t, "stillborn");
    let outcome = if is_stillborn { Ok(()) } else { t.call_virtual(object, "run", "()V", &[]).map(drop) };
    t.finish(outcome);
}

impl Thread {
    /// Ties this thread to its `java.lang.Thread`, which is alive from now on.
    pub fn adopt(&self, running: &Self, object: Obj) {
        vm().statistics.lock().note_thread_start();
        self.object.set(running, Some(object));
        object.set(running, vm().universe.known().thread_signal, address_of(self.signal).into());
    }

    /// Its `java.lang.Thread`, unless a `join` may have returned already.
    pub fn live_object(&self, running: &Self) -> Option<Obj> {
        self.object.get(running).filter(|&object| Signal::of(running, object).is_some())
    }

    pub fn name(&self) -> String {
        self.name_as_seen_by(self)
    }

    /// Uses the handles of `running`, so this thread need not be stopped.
    pub fn name_as_seen_by(&self, running: &Self) -> String {
        let name = self.object.get(running).and_then(|thread| thread.object(running, "name"));
        name.map_or("VM service".into(), |name| name.to_text(running))
    }

    /// Ends the `java.lang.Thread`: reports what it threw, and wakes those that join it.
    pub fn finish(&mut self, outcome: Result<()>) {
        let object = self.java_thread().expect("only a Java thread finishes");
        if let Err(thrown) = outcome {
            let uncaught = [self.catch(thrown).into()];
            if let Err(thrown) =
                self.call_virtual(object, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V", &uncaught)
            {
                let class = self.catch(thrown).class(self);
                let name = self.name();
                crate::log::print_error(&format!(
                    "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"\n"
                ));
            }
        }
        if let Err(thrown) = self.call_virtual(object, "exit", "()V", &[]) {
            self.catch(thrown);
        }
        let announce = |t: &mut Self| {
            vm().statistics.lock().live_threads -= 1;
            t.set_status(Status::Terminated);
            object.set(t, vm().universe.known().thread_signal, 0);
            t.notify(object, true)
        };
        self.synchronized(object, announce).expect("the thread owns the monitor");
        self.report_allocations();
        self.object.set(self, None);
    }
}
