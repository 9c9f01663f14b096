//! The console's input, and the one word on which it sleeps.
//!
//! A thread of the platform reads ahead into a queue, so a command that waits for something else still sees Ctrl-C.

use crate::{
    prelude::*,
    vm::{address_of, at_address, leak},
};
use alloc::collections::VecDeque;
use core::{
    ops::Range,
    sync::atomic::{AtomicBool, AtomicU32},
};
use hotplate_platform::{Exhausted, sync::Mutex};
use hotplate_protocol::ConsoleInput;

const CONTROL_C: u8 = 3;
const MAX_READ_AHEAD: usize = 64 << 10;
const MAX_LINE: usize = 64 << 10;
const READER_STACK: usize = 64 << 10;

#[derive(Default)]
pub struct Terminal {
    is_typed: bool,
    queue: Mutex<Queue>,
    /// Changes with the queue, and when a program ends.
    events: AtomicU32,
}

#[derive(Default)]
struct Queue {
    bytes: VecDeque<u8>,
    has_ended: bool,
}

impl Terminal {
    pub fn open(input: &ConsoleInput) -> core::result::Result<&'static Self, Exhausted> {
        let terminal = leak(Self { is_typed: *input == ConsoleInput::Terminal, ..Self::default() });
        platform().spawn(READER_STACK, read_ahead, address_of(terminal) as usize)?;
        Ok(terminal)
    }

    pub fn notify(&self) {
        self.events.fetch_add(1, SeqCst);
        platform().wake(&self.events, u32::MAX);
    }

    /// Tries again after each event.
    pub fn wait_for<R>(&self, mut attempt: impl FnMut() -> Option<R>) -> R {
        loop {
            let seen = self.events.load(SeqCst);
            match attempt() {
                Some(result) => return result,
                None => platform().wait(&self.events, seen, None),
            }
        }
    }

    /// None at the end of the input.
    pub fn read_byte(&self) -> Option<u8> {
        self.wait_for(|| {
            let mut queue = self.queue.lock();
            if queue.bytes.len() == MAX_READ_AHEAD {
                self.notify();
            }
            let byte = queue.bytes.pop_front();
            (byte.is_some() || queue.has_ended).then_some(byte)
        })
    }

    /// Without echo or editing.
    pub fn read_line(&self) -> Option<super::Outcome<String>> {
        let mut line = Vec::new();
        loop {
            match self.read_byte() {
                None if line.is_empty() => return None,
                None | Some(b'\n') if line.len() > MAX_LINE => return Some(Err("the line is too long".into())),
                None | Some(b'\n') => return Some(Ok(String::from_utf8_lossy(&line).trim_end_matches('\r').into())),
                Some(CONTROL_C) => line.clear(),
                Some(byte) => line.extend((line.len() <= MAX_LINE).then_some(byte)),
            }
        }
    }

    /// Takes a Ctrl-C, and what was typed ahead of it. In a pipe it is meant only for the command that it follows.
    pub fn take_interrupt(&self) -> bool {
        let bytes = &mut self.queue.lock().bytes;
        let found = bytes.iter().position(|&byte| byte == CONTROL_C).filter(|&index| self.is_typed || index == 0);
        found.inspect(|&index| drop(bytes.drain(..=index))).inspect(|_| self.notify()).is_some()
    }
}

fn read_ahead(terminal: usize, _: Range<usize>) {
    // SAFETY: `open` has leaked it.
    let terminal: &Terminal = unsafe { at_address(terminal as u32) };
    let mut buffer = [0; 1024];
    while let count @ 1.. = platform().read_terminal(&mut buffer) {
        terminal.queue.lock().bytes.extend(&buffer[..count]);
        terminal.notify();
        terminal.wait_for(|| (terminal.queue.lock().bytes.len() < MAX_READ_AHEAD).then_some(()));
    }
    terminal.queue.lock().has_ended = true;
    terminal.notify();
}

/// Whether a program has left a line of standard output unfinished.
#[derive(Default)]
pub struct OutputLine(AtomicBool);

impl OutputLine {
    pub fn note(&self, written: &[u8]) {
        if let Some(&last) = written.last() {
            self.0.store(last != b'\n', Relaxed);
        }
    }
}

/// Starts on a line of its own, so that a tool finds each `ok` and each JSON object.
pub fn write_lines(text: &str) {
    if !text.is_empty() && vm().output_line.0.swap(false, Relaxed) {
        platform().write_terminal("\n");
    }
    platform().write_terminal(text);
}
