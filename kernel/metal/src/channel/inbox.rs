//! The calls in progress, and the sorting of the host's stream into their answers.

use crate::thread::scheduler;
use alloc::vec::Vec;
use core::{
    mem,
    ptr::NonNull,
    sync::atomic::{AtomicU32, Ordering::Release},
};
use hotplate_protocol::channel::{AnswerHeader, HEADER_SIZE, HeaderBytes};

/// A call's number.
#[derive(Clone, Copy)]
pub struct Ticket(pub u32);

struct Pending {
    answer: Vec<u8>,
    /// What is still empty of the caller's buffers. It and `is_answered` are on loan until the ticket is redeemed.
    output: NonNull<[&'static mut [u8]]>,
    is_answered: NonNull<AtomicU32>,
}

#[derive(Default)]
pub struct Inbox {
    /// By ticket.
    pending: Vec<Option<Pending>>,
    free_tickets: Vec<Ticket>,
    header: HeaderBytes,
    header_length: usize,
    /// The answer in the middle of arriving, with the lengths that are still to come.
    arriving: Option<AnswerHeader>,
}

// SAFETY: the loans are of data that any thread may use.
unsafe impl Send for Inbox {}

impl Inbox {
    /// `is_answered` becomes 1, and is woken, when the whole answer is there.
    ///
    /// # Safety
    /// Both arguments stay where they are until [`Inbox::redeem`], and the caller leaves `output` alone until then.
    pub unsafe fn expect(&mut self, output: &mut [&mut [u8]], is_answered: &AtomicU32) -> Ticket {
        let ticket = self.free_tickets.pop().unwrap_or_else(|| {
            self.pending.push(None);
            Ticket(self.pending.len() as u32 - 1)
        });
        let output = NonNull::slice_from_raw_parts(NonNull::from(&mut *output).cast(), output.len());
        self.pending[ticket.0 as usize] = Some(Pending { answer: Vec::new(), output, is_answered: is_answered.into() });
        ticket
    }

    pub fn redeem(&mut self, ticket: Ticket) -> Vec<u8> {
        self.free_tickets.push(ticket);
        self.pending[ticket.0 as usize].take().expect("the ticket is redeemed twice").answer
    }

    /// A whole answer that has come past the stream, to the caller itself.
    pub fn deliver(&mut self, ticket: Ticket, answer: &[u8], output: &[u8]) {
        let pending = self.pending[ticket.0 as usize].as_mut().expect("the caller holds the ticket");
        pending.answer.extend_from_slice(answer);
        pending.fill_output(output);
        // SAFETY: the loan lasts until `redeem`, which needs this inbox.
        unsafe { pending.is_answered.as_ref() }.store(1, Release);
    }

    pub fn sort(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let Some(arriving) = &mut self.arriving else {
                let part = take(&mut bytes, HEADER_SIZE - self.header_length);
                self.header.as_flattened_mut()[self.header_length..][..part.len()].copy_from_slice(part);
                self.header_length = (self.header_length + part.len()) % HEADER_SIZE;
                self.arriving = (self.header_length == 0).then(|| AnswerHeader::decode(self.header));
                continue;
            };
            let pending = self.pending[arriving.call as usize].as_mut().expect("the host has answered no call");

            let part = take(&mut bytes, arriving.answer_length as usize);
            pending.answer.extend_from_slice(part);
            arriving.answer_length -= part.len() as u32;

            let part = take(&mut bytes, arriving.output_length as usize);
            pending.fill_output(part);
            arriving.output_length -= part.len() as u32;

            if arriving.answer_length == 0 && arriving.output_length == 0 {
                // SAFETY: the loan lasts until `redeem`, which needs this inbox.
                let is_answered = unsafe { pending.is_answered.as_ref() };
                is_answered.store(1, Release);
                scheduler::wake(is_answered, 1);
                self.arriving = None;
            }
        }
    }
}

impl Pending {
    fn fill_output(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            // SAFETY: the buffers are on loan.
            let buffers = unsafe { self.output.as_mut() };
            let first = buffers.first_mut().expect("the host has sent more output than there is room for");
            let part = take(&mut bytes, first.len());
            let (filled, rest) = mem::take(first).split_at_mut(part.len());
            filled.copy_from_slice(part);
            *first = rest;
            if first.is_empty() {
                self.output = NonNull::from(&mut buffers[1..]);
            }
        }
    }
}

/// Splits off the first `count` bytes, or all that there are.
pub fn take<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
    let (taken, rest) = bytes.split_at(count.min(bytes.len()));
    *bytes = rest;
    taken
}
