//! The ways to make a running thread enter a `SafepointBlob`, one for each value of `-XX:SafepointPoll`.

mod branch;
mod cpu_page;
mod global_page;
mod interrupt;
mod thread_page;

use super::StopState;
use crate::{
    prelude::*,
    stubs::{Stubs, thread_field},
};
use hotplate_asm::{Assembler, Mem, PollForm};
use hotplate_platform::Fault;
use hotplate_protocol::SafepointPoll;

/// A mechanism has no state of its own, so a boot image holds nothing of it but generated code.
pub trait Mechanism {
    /// What the interpreter and compiled code have at each back edge and return.
    fn poll(&self, stubs: &Stubs) -> PollForm;

    /// Makes these threads stop at their next poll. Each may be in Java, in the VM, or waiting for a CPU.
    fn arm(&self, threads: &[&Thread]);

    /// Undoes [`Mechanism::arm`]. The threads are blocked.
    fn disarm(&self, threads: &[&Thread]);

    /// Whether arming one thread leaves the others alone.
    fn can_stop_one_thread(&self) -> bool {
        true
    }

    /// The address that an armed poll faults on.
    fn armed_page(&self) -> Option<usize> {
        None
    }

    /// Called now and then for an armed thread that is late.
    fn remind(&self, _thread: &Thread) {}

    /// Gets each interrupt and single step, in the fault handler.
    fn on_interrupt(&self, _fault: &mut Fault) {}

    /// Emitted where a thread comes back to Java from Rust or from a long routine. It may overwrite the flags.
    fn emit_return_to_java(&self, _a: &mut Assembler) {}
}

impl dyn Mechanism {
    pub fn named(name: SafepointPoll) -> &'static Self {
        match name {
            SafepointPoll::GlobalPage => &global_page::GlobalPage,
            SafepointPoll::ThreadPage => &thread_page::ThreadPage,
            SafepointPoll::CpuPage => &cpu_page::CpuPage,
            SafepointPoll::Branch => &branch::Branch,
            SafepointPoll::Interrupt => &interrupt::Interrupt,
        }
    }
}

/// The one that this VM uses.
pub fn mechanism() -> &'static dyn Mechanism {
    vm().code.mechanism()
}

fn poll_word() -> Mem {
    thread_field(StopState::POLL_WORD)
}

fn set_poll_words(threads: &[&Thread], value: u32) {
    threads.iter().for_each(|thread| thread.stop.poll_word.store(value, SeqCst));
}
