//! What the VM asks of the scheduler to stop a thread, wherever that thread is: on a CPU, or waiting for one.

use super::{
    Thread,
    scheduler::{self, Scheduler},
};
use crate::{clock::Instant, cpu, interrupt::Vector};
use core::{
    ptr,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

pub fn current() -> &'static Thread {
    scheduler::waking(|scheduler| scheduler.seat().running).expect("only a thread can ask")
}

/// Returns whether the thread is on a CPU already.
pub fn hurry(thread: &'static Thread) -> bool {
    thread.has_cpu.load(Relaxed)
        || scheduler::waking(|scheduler| {
            scheduler.move_to_front(thread);
            thread.has_cpu.load(Relaxed)
        })
}

pub fn wake_urgently(word: &AtomicU32) {
    scheduler::waking(|scheduler| {
        if let Some(thread) = scheduler.wake_one(word) {
            scheduler.move_to_front(thread);
        }
    });
}

pub fn sleep_urgently(deadline: Instant) {
    let thread = current();
    thread.sleeps_urgently.store(true, Relaxed);
    scheduler::wait(&AtomicU32::new(0), 0, deadline);
    thread.sleeps_urgently.store(false, Relaxed);
}

/// A thread that is on no CPU arms the page of its next one, in the switch.
pub fn arm_cpu_page(thread: &'static Thread, armed: bool) {
    scheduler::waking(|scheduler| {
        thread.is_page_armed.store(armed, Relaxed);
        if let Some(index) = scheduler.cpu_of(thread) {
            cpu::all()[index].arm_page(armed);
            if armed {
                scheduler.to_send[index] = Some(Vector::NUDGE);
            }
        }
    });
}

/// A thread that was preempted takes the interrupt as it resumes.
pub fn interrupt(thread: &'static Thread) {
    scheduler::waking(|scheduler| {
        thread.is_interrupted.store(true, Relaxed);
        if let Some(index) = scheduler.cpu_of(thread) {
            scheduler.to_send[index] = Some(Vector::STOP);
        }
    });
}

/// Whether this CPU's thread has an interrupt coming, which it then no longer has.
pub fn take_interrupt() -> bool {
    scheduler::waking(|scheduler| {
        scheduler.seat().running.is_some_and(|thread| thread.is_interrupted.swap(false, Relaxed))
    })
}

impl Scheduler {
    fn cpu_of(&self, thread: &Thread) -> Option<usize> {
        let seats = &self.seats[..cpu::all().len()];
        seats.iter().position(|seat| seat.running.is_some_and(|running| ptr::eq(running, thread)))
    }

    pub(super) fn move_to_front(&mut self, thread: &'static Thread) {
        if thread.queue_link.is_linked() && thread.word.load(Relaxed) == 0 {
            // SAFETY: a linked thread that waits for no word is in the ready queue.
            unsafe { self.ready.cursor_mut_from_ptr(thread) }.remove();
            self.ready.push_front(thread);
        }
    }
}
