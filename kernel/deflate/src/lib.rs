//! A compressor for RFC 1950 and 1951 that makes each choice as zlib 1.2 does.
//!
//! Any deflate stream would be valid, and the Rust libraries write other ones. But programs print compressed sizes
//! and write archives, images and databases, and those have to be the bytes that they are on `java`.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod block;
mod huffman;
mod output;
mod search;
mod stored;
mod window;

use block::Block;
use output::Output;
use search::Match;
use window::Window;
use zlib_rs::adler32::adler32;

/// From 0, which only stores, to 9.
pub type Level = u8;

#[derive(Clone, Copy, PartialEq)]
pub enum Strategy {
    Default,
    /// Leaves out short matches.
    Filtered,
    HuffmanOnly,
}

/// Each does more than those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Flush {
    None,
    /// Ends the block.
    Block,
    /// Adds an empty block, so that the output ends on a byte.
    Sync,
    /// Forgets the history too.
    Full,
    Finish,
}

/// What is left to read, and the room that is left to write in.
pub struct Buffers<'a> {
    pub input: &'a [u8],
    pub output: &'a mut [u8],
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Header,
    Blocks,
    Trailer,
    Done,
}

/// How far a method has come with the input.
#[derive(PartialEq)]
enum Progress {
    /// It needs more input or more room.
    Paused,
    Flushed,
    Finished,
}

pub struct Deflater {
    level: Level,
    strategy: Strategy,
    /// Without header and checksum.
    is_raw: bool,
    stage: Stage,
    checksum: u32,
    has_begun: bool,
    /// The flush that the last call has completed. Repeating it adds nothing.
    last_flush: Option<Flush>,
    window: Window,
    block: Block,
    output: Output,
    /// What begins at the last byte, which has not been written yet in case the next one begins something longer.
    deferred: Option<Match>,
}

impl Deflater {
    /// None if there is no memory for it.
    pub fn new(level: Level, strategy: Strategy, is_raw: bool) -> Option<Self> {
        Some(Self {
            level,
            strategy,
            is_raw,
            stage: Stage::Header,
            checksum: 1,
            has_begun: false,
            last_flush: None,
            window: Window::new()?,
            block: Block::default(),
            output: Output::default(),
            deferred: None,
        })
    }

    pub fn reset(&mut self) {
        (self.stage, self.checksum, self.has_begun) = (Stage::Header, 1, false);
        (self.last_flush, self.deferred, self.block, self.output) = Default::default();
        self.window.clear();
    }

    /// The Adler-32 of the input so far, or of the dictionary before there is any.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    pub fn is_finished(&self) -> bool {
        self.stage == Stage::Done && self.output.is_drained()
    }

    /// Returns false if it is too late for that.
    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> bool {
        let is_in_time = self.window.ahead == 0 && (self.is_raw || self.stage == Stage::Header);
        if is_in_time {
            self.add_to_checksum(dictionary);
            self.window.add_history(dictionary);
        }
        is_in_time
    }

    /// The input so far is compressed the old way. Returns false if that needs more room, and nothing has changed.
    pub fn change(&mut self, buffers: &mut Buffers, level: Level, strategy: Strategy) -> bool {
        let method = |level: Level| (level == 0, search::is_greedy(level));
        if self.has_begun && (strategy != self.strategy || method(level) != method(self.level)) {
            self.deflate(buffers, Flush::Block);
            if !buffers.input.is_empty() || self.window.ahead + self.window.block_length > 0 {
                return false;
            }
        }
        (self.level, self.strategy) = (level, strategy);
        true
    }

    /// Goes on until the input or the room is used up.
    pub fn deflate(&mut self, buffers: &mut Buffers, flush: Flush) {
        if buffers.output.is_empty() {
            return;
        }
        self.has_begun = true;
        let is_repeated = self.last_flush.replace(flush).is_some_and(|last| flush <= last) && flush != Flush::Finish;
        if is_repeated && buffers.input.is_empty() && self.output.is_drained() {
            return;
        }
        if self.stage == Stage::Header {
            self.write_header();
        }
        if self.drain(buffers) && self.stage == Stage::Blocks {
            let input = buffers.input;
            self.write_blocks(buffers, flush);
            self.add_to_checksum(&input[..input.len() - buffers.input.len()]);
        }
        if self.stage == Stage::Trailer {
            if !self.is_raw {
                self.output.bytes(&self.checksum.to_be_bytes());
            }
            self.stage = Stage::Done;
        }
        if !self.drain(buffers) {
            self.last_flush = None;
        }
    }

    /// Returns whether there is room left.
    fn drain(&mut self, buffers: &mut Buffers) -> bool {
        self.output.drain(&mut buffers.output);
        !buffers.output.is_empty()
    }

    fn add_to_checksum(&mut self, bytes: &[u8]) {
        if !self.is_raw {
            self.checksum = adler32(self.checksum, bytes);
        }
    }

    fn write_header(&mut self) {
        self.stage = Stage::Blocks;
        if self.is_raw {
            return;
        }
        let effort = match self.level {
            _ if self.strategy == Strategy::HuffmanOnly => 0,
            0..2 => 0,
            2..6 => 1,
            6 => 2,
            _ => 3,
        };
        let has_dictionary = self.window.position > 0;
        let header: u16 = 0x7800 | effort << 6 | u16::from(has_dictionary) << 5;
        self.output.bytes(&(header + 31 - header % 31).to_be_bytes());
        if has_dictionary {
            self.output.bytes(&core::mem::replace(&mut self.checksum, 1).to_be_bytes());
        }
    }

    fn write_blocks(&mut self, buffers: &mut Buffers, flush: Flush) {
        match if self.level == 0 { self.store(buffers, flush) } else { self.compress(buffers, flush) } {
            Progress::Finished => self.stage = Stage::Trailer,
            Progress::Flushed if flush >= Flush::Sync => {
                self.output.stored_block(&[], false);
                if flush == Flush::Full {
                    self.window.clear();
                }
            }
            Progress::Flushed | Progress::Paused => {}
        }
    }
}
