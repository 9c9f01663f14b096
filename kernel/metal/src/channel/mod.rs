//! Calls to the launcher. [`hotplate_protocol::channel`] has the format.
//!
//! Most answers come sooner than a CPU can halt and be woken, so a caller first polls, and sorts whatever arrives for
//! anyone. Then it sleeps; while some sleep and none polls, the device's interrupt is on and a kernel thread sorts.
//! With preemption off a caller polls to the end, so even then a thread can touch a mapped file.
//!
//! The lock's holder may fault on the heaps and on stacks, but never on a mapped file, which would need the lock.

mod discover;
mod inbox;
mod mailbox;
mod port;

use crate::{
    clock::Instant,
    cpu::preemption,
    memory::files::is_in_file,
    thread::{self, scheduler},
};
use alloc::{borrow::Cow, vec::Vec};
use core::{
    ops::Range,
    sync::atomic::{AtomicU32, Ordering::*},
    time::Duration,
};
use hotplate_platform::sync::NoPreemption;
use hotplate_protocol::{
    Errno, Reply, Request,
    channel::{Call, FragmentHeader, MAX_FRAGMENT, Start},
};
use inbox::{Inbox, Ticket};
use port::Port;
use serde::de::DeserializeOwned;
use spin::mutex::SpinMutex;

/// How long a caller polls after the last bytes have arrived.
const PATIENCE: Duration = Duration::from_micros(200);
const SORTER_STACK: usize = 64 << 10;

struct Channel {
    port: Port,
    inbox: Inbox,
    sleepers: usize,
    /// Callers that are awake. One that is preempted counts too, and sorts when it runs again.
    pollers: usize,
}

/// Spins without `pause`, which under TCG takes the global lock that the device needs to make progress.
static CHANNEL: spin::Once<SpinMutex<Channel, spin::relax::Loop>> = spin::Once::new();
static INTERRUPTS: AtomicU32 = AtomicU32::new(0);

fn with<R>(action: impl FnOnce(&mut Channel) -> R) -> R {
    let _pinned = NoPreemption::enter();
    action(&mut CHANNEL.wait().lock())
}

pub fn connect() -> Start {
    CHANNEL
        .call_once(|| SpinMutex::new(Channel { port: Port::open(), inbox: Inbox::default(), sleepers: 0, pollers: 0 }));
    thread::spawn(SORTER_STACK, sort_for_sleepers, 0).expect("no memory for the channel's thread");
    let start: Start = exchange(&Call::Start, &[], &mut []);
    start.mailbox.into_iter().for_each(mailbox::install);
    start
}

pub fn call(request: &Request, input: &[u8], output: &mut [&mut [u8]]) -> Result<Reply, Errno> {
    let room: usize = output.iter().map(|buffer| buffer.len()).sum();
    exchange(&Call::Host { request, output_length: room.try_into().unwrap_or(u32::MAX) }, input, output)
}

/// Each write has been answered before its thread goes on, so there is no output left to drain.
pub fn exit(status: i32) -> ! {
    exchange::<()>(&Call::Exit(status), &[], &mut []);
    unreachable!("the host has answered an exit")
}

/// Returns whether to preempt the interrupted thread.
pub fn on_interrupt() -> bool {
    INTERRUPTS.fetch_add(1, Release);
    scheduler::wake(&INTERRUPTS, 1)
}

fn exchange<A: DeserializeOwned>(call: &Call<&Request>, input: &[u8], output: &mut [&mut [u8]]) -> A {
    let mut encoded = Vec::with_capacity(128);
    postcard::to_extend(call, &mut encoded).expect("a call cannot be encoded");
    let is_answered = AtomicU32::new(0);
    // SAFETY: the ticket is redeemed below, and nothing in between touches `output`.
    let ticket = with(|channel| unsafe { channel.inbox.expect(output, &is_answered) });
    let deliver = |answer: &[u8], output: &[u8]| with(|channel| channel.inbox.deliver(ticket, answer, output));
    if !mailbox::try_call(ticket, [&encoded, input], deliver) {
        send(ticket, &encoded, input);
    }
    if is_answered.load(Acquire) == 0 {
        // Only now, since sending may fault on a mapped file and sleep for it.
        with(|channel| {
            channel.pollers += 1;
            channel.update_interrupt();
        });
        poll(&is_answered);
        stop_polling(&is_answered);
    }
    let answer = with(|channel| channel.inbox.redeem(ticket));
    postcard::from_bytes(&answer).expect("the host's answer cannot be decoded")
}

/// Takes the lock for one fragment at a time, so that a long write holds up nobody.
fn send(ticket: Ticket, mut call: &[u8], mut input: &[u8]) {
    while !(call.is_empty() && input.is_empty()) {
        let first = inbox::take(&mut call, MAX_FRAGMENT);
        let second = inbox::take(&mut input, MAX_FRAGMENT - first.len());
        let second = if is_in_file(second) { Cow::Owned(second.to_vec()) } else { Cow::Borrowed(second) };
        let is_last = call.is_empty() && input.is_empty();
        let header = FragmentHeader { call: ticket.0, length: (first.len() + second.len()) as u32, is_last };
        with(|channel| channel.port.send(&[header.encode().as_flattened(), first, &second]));
    }
}

/// Returns when the answer has come, or it is time to give the CPU to others.
fn poll(is_answered: &AtomicU32) {
    let mut deadline = Instant::after(PATIENCE);
    while is_answered.load(Acquire) == 0 {
        if with(Channel::sort_next) {
            deadline = Instant::after(PATIENCE);
        } else if preemption::is_enabled() && (scheduler::has_ready_threads() || deadline.has_passed()) {
            return;
        } else {
            scheduler::spin_until(|| is_answered.load(Relaxed) != 0);
        }
    }
}

/// Sleeps if the answer has not come.
fn stop_polling(is_answered: &AtomicU32) {
    let sleeps = is_answered.load(Acquire) == 0;
    let is_interrupt_on = with(|channel| {
        channel.pollers -= 1;
        channel.sleepers += usize::from(sleeps);
        channel.update_interrupt()
    });
    // What arrived while the interrupt was off raises none.
    while is_interrupt_on && with(Channel::sort_next) {}
    if sleeps {
        while is_answered.load(Acquire) == 0 {
            scheduler::wait(is_answered, 0, Instant::NEVER);
        }
        with(|channel| {
            channel.sleepers -= 1;
            channel.update_interrupt();
        });
    }
}

fn sort_for_sleepers(_: usize, _: Range<usize>) {
    loop {
        let seen = INTERRUPTS.load(Acquire);
        with(|channel| channel.port.acknowledge_interrupt());
        while with(Channel::sort_next) {}
        scheduler::wait(&INTERRUPTS, seen, Instant::NEVER);
    }
}

impl Channel {
    /// Returns whether it is on.
    fn update_interrupt(&mut self) -> bool {
        let on = self.sleepers > 0 && self.pollers == 0;
        self.port.set_interrupt(on);
        on
    }

    fn sort_next(&mut self) -> bool {
        self.port.receive(|bytes| self.inbox.sort(bytes))
    }
}
