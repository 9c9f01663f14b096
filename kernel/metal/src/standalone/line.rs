//! Standard input from a terminal that sends each key as it is typed: echo, backspace, and Ctrl-D for the end.

use crate::serial;
use alloc::{collections::VecDeque, vec::Vec};
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use hotplate_platform::sync::Mutex;

const END: u8 = 0x04;
const BACKSPACE: u8 = 0x08;
const DELETE: u8 = 0x7f;

#[derive(Default)]
pub struct Line {
    /// Its holder may be waiting for a key.
    typed: Mutex<Typed>,
    unread: AtomicUsize,
    is_silent: AtomicBool,
}

#[derive(Default)]
struct Typed {
    rest: VecDeque<u8>,
    /// A line feed that follows a carriage return is the same key.
    follows_return: bool,
}

impl Line {
    /// Returns whether it was on.
    pub fn set_echo(&self, is_on: bool) -> bool {
        !self.is_silent.swap(!is_on, Relaxed)
    }

    pub fn available(&self) -> usize {
        self.unread.load(Relaxed)
    }

    pub fn read(&self, output: &mut [u8]) -> usize {
        let typed = &mut *self.typed.lock();
        if typed.rest.is_empty() && !output.is_empty() {
            typed.rest = self.edit(&mut typed.follows_return).into();
        }
        let count = output.len().min(typed.rest.len());
        output.iter_mut().zip(typed.rest.drain(..count)).for_each(|(slot, byte)| *slot = byte);
        self.unread.store(typed.rest.len(), Relaxed);
        count
    }

    fn edit(&self, follows_return: &mut bool) -> Vec<u8> {
        let (mut line, mut key) = (Vec::new(), [0]);
        let echo = |bytes: &[u8]| serial::write(if self.is_silent.load(Relaxed) { b"" } else { bytes });
        while line.last() != Some(&b'\n') && serial::read(&mut key) == 1 && key != [END] {
            match (key[0], core::mem::replace(follows_return, key == *b"\r")) {
                (b'\n', true) => {}
                (BACKSPACE | DELETE, _) => {
                    // Back to where the last character of UTF-8 begins.
                    if let Some(start) = line.iter().rposition(|byte| byte & 0xc0 != 0x80) {
                        line.truncate(start);
                        echo(b"\x08 \x08");
                    }
                }
                (byte, _) => {
                    line.push(if byte == b'\r' { b'\n' } else { byte });
                    echo(&line[line.len() - 1..]);
                }
            }
        }
        line
    }
}
