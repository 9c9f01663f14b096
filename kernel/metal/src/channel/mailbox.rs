//! The guest's side of [`hotplate_protocol::mailbox`].

use super::{PATIENCE, inbox::Ticket};
use crate::{clock::Instant, memory, thread::scheduler};
use core::{
    slice,
    sync::atomic::{AtomicU32, Ordering::*},
    time::Duration,
};
use hotplate_protocol::mailbox::{BYTES, CAPACITY, CLOSED, MESSAGE_LENGTH, OPEN, OUTPUT_LENGTH, Phase::*, SIZE, STATE};
use x86_64::PhysAddr;

/// A host that takes longer to pick a call up has lost its CPU.
const PICK_UP: Duration = Duration::from_micros(20);

static MAILBOX: spin::Once<Mailbox> = spin::Once::new();

/// Its address in the direct map.
struct Mailbox(usize);

pub fn install(address: u64) {
    memory::lock().frames.withhold(address as usize..address as usize + SIZE);
    MAILBOX.call_once(|| Mailbox(memory::direct(PhysAddr::new(address)).as_ptr() as usize));
}

/// Returns whether the host has the call. If the answer came this way too, `deliver` has had it and the output.
pub fn try_call(Ticket(call): Ticket, message: [&[u8]; 2], deliver: impl FnOnce(&[u8], &[u8])) -> bool {
    let length = message[0].len() + message[1].len();
    let Some(mailbox) = MAILBOX.get().filter(|_| length <= CAPACITY) else { return false };
    let [filling, posted, copying, taken, answering, answered] =
        [Filling, Posted, Copying, Taken, Answering, Answered].map(|phase| phase.of_call(call));
    let state = mailbox.word(STATE);
    let change = |from, to| state.compare_exchange(from, to, SeqCst, SeqCst).is_ok();
    if !change(OPEN, filling) {
        return false;
    }
    // SAFETY: the bytes are this call's while it fills them, and again once it is answered.
    let bytes = || unsafe { slice::from_raw_parts_mut((mailbox.0 + BYTES) as *mut u8, CAPACITY) };
    super::port::gather(bytes(), &message);
    mailbox.word(MESSAGE_LENGTH).store(length as u32, Relaxed);
    state.store(posted, Release);

    let closes_after = |phase, limit| {
        let deadline = Instant::after(limit);
        while !scheduler::spin_until(|| state.load(Acquire) != phase) && !deadline.has_passed() {}
        change(phase, CLOSED)
    };
    if closes_after(posted, PICK_UP) {
        return false;
    }
    while state.load(Acquire) == copying {}
    closes_after(taken, PATIENCE);
    while state.load(Acquire) == answering {}
    if state.load(Acquire) == answered {
        let (answer, rest) = bytes().split_at(mailbox.word(MESSAGE_LENGTH).load(Relaxed) as usize);
        deliver(answer, &rest[..mailbox.word(OUTPUT_LENGTH).load(Relaxed) as usize]);
        state.store(OPEN, Release);
    }
    true
}

impl Mailbox {
    fn word(&self, offset: usize) -> &AtomicU32 {
        // SAFETY: the word is aligned and mapped for good, and both sides use it atomically.
        unsafe { AtomicU32::from_ptr((self.0 + offset) as *mut u32) }
    }
}
