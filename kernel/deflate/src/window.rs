//! The recent input, and chains of the places where the same three bytes occur.
//!
//! ```text
//! | history ... the current block | ahead | free |      twice SIZE; it slides down by SIZE
//!                                 ^ position
//! ```

use alloc::vec::Vec;

pub const SIZE: usize = 1 << 15;
pub const MIN_MATCH: usize = 3;
pub const MAX_MATCH: usize = 258;
/// With this much ahead, more input cannot change a match, nor the next one.
pub const LOOKAHEAD: usize = MAX_MATCH + MIN_MATCH + 1;
pub const MAX_DISTANCE: usize = SIZE - LOOKAHEAD;

pub struct Window {
    pub bytes: Vec<u8>,
    pub position: usize,
    pub ahead: usize,
    /// Before `position`. The block's start may have slid out.
    pub block_length: usize,
    /// The places before `position` that are in no chain yet.
    pub unchained: usize,
    /// By hash, the last place. Zero is none, here and in the next.
    heads: Vec<u16>,
    /// By place, the one before it in its chain.
    links: Vec<u16>,
}

fn zeroes<T: Clone + Default>(length: usize) -> Option<Vec<T>> {
    let mut zeroes = Vec::new();
    zeroes.try_reserve_exact(length).ok()?;
    zeroes.resize(length, T::default());
    Some(zeroes)
}

impl Window {
    pub fn new() -> Option<Self> {
        let (bytes, heads, links) = (zeroes(2 * SIZE)?, zeroes(SIZE)?, zeroes(SIZE)?);
        Some(Self { bytes, position: 0, ahead: 0, block_length: 0, unchained: 0, heads, links })
    }

    pub fn clear(&mut self) {
        self.heads.fill(0);
        (self.position, self.ahead, self.block_length, self.unchained) = Default::default();
    }

    pub fn block(&self) -> Option<&[u8]> {
        Some(&self.bytes[self.position.checked_sub(self.block_length)?..self.position])
    }

    pub fn advance(&mut self, count: usize) {
        self.position += count;
        self.ahead -= count;
        self.block_length += count;
    }

    /// Makes `place` the head of its chain, and returns the old head.
    pub fn chain(&mut self, place: usize) -> usize {
        let hash = self.bytes[place..place + MIN_MATCH].iter().fold(0, |hash, &byte| hash << 5 ^ usize::from(byte));
        let before = core::mem::replace(&mut self.heads[hash % SIZE], place as u16);
        self.links[place % SIZE] = before;
        before.into()
    }

    pub fn before(&self, place: usize) -> usize {
        self.links[place % SIZE].into()
    }

    pub fn slide(&mut self) {
        self.bytes.copy_within(SIZE..self.position + self.ahead, 0);
        self.position -= SIZE;
        self.unchained = self.unchained.min(self.position);
        self.heads.iter_mut().chain(&mut self.links).for_each(|place| *place = place.saturating_sub(SIZE as u16));
    }

    /// Takes as much of the input as fits.
    fn read(&mut self, input: &mut &[u8]) {
        let free = &mut self.bytes[self.position + self.ahead..];
        let taken = input.split_off(..free.len().min(input.len())).expect("there is that much");
        free[..taken.len()].copy_from_slice(taken);
        self.ahead += taken.len();
    }

    /// Reads until there is enough ahead, or no input.
    pub fn fill(&mut self, input: &mut &[u8]) {
        while self.ahead < LOOKAHEAD {
            if self.position >= SIZE + MAX_DISTANCE {
                self.slide();
            }
            if input.is_empty() {
                return;
            }
            self.read(input);
            while self.unchained > 0 && self.ahead + self.unchained >= MIN_MATCH {
                self.chain(self.position - self.unchained);
                self.unchained -= 1;
            }
        }
    }

    /// Adds what fits of the input to the block, and searches none of it. Nothing is ahead.
    pub fn append(&mut self, input: &mut &[u8]) {
        self.read(input);
        self.unchained += self.ahead;
        self.advance(self.ahead);
    }

    /// For bytes that are in no block, or in one that is written already.
    pub fn add_history(&mut self, bytes: &[u8]) {
        let mut recent = &bytes[bytes.len().saturating_sub(SIZE)..];
        if recent.len() == SIZE {
            self.clear();
        } else if self.position + recent.len() >= 2 * SIZE {
            self.slide();
        }
        self.append(&mut recent);
        self.block_length = 0;
    }
}
