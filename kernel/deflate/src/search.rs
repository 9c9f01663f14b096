//! Levels 1 to 9: turns the input into literals and matches.

use crate::{
    Buffers, Deflater, Flush, Level, Progress, Strategy,
    window::{LOOKAHEAD, MAX_DISTANCE, MAX_MATCH, MIN_MATCH},
};

/// A match of three bytes from further away costs more than its literals.
const FAR: usize = 4096;
const LONGEST_FILTERED: usize = 5;

#[derive(Clone, Copy)]
pub struct Match {
    length: usize,
    distance: usize,
}

impl Match {
    const NONE: Self = Self { length: MIN_MATCH - 1, distance: 0 };

    fn is_some(self) -> bool {
        self.length >= MIN_MATCH
    }
}

/// Lengths of matches, and a count.
struct Effort {
    /// To beat this, a quarter of the candidates are enough.
    good: usize,
    /// A greedy level chains the inside of a match up to this. Any other does not try to beat it.
    long: usize,
    /// This ends the search.
    enough: usize,
    candidates: usize,
}

impl Effort {
    fn of(level: Level) -> Self {
        let (good, long, enough, candidates) = match level {
            1 => (4, 4, 8, 4),
            2 => (4, 5, 16, 8),
            3 => (4, 6, 32, 32),
            4 => (4, 4, 16, 16),
            5 => (8, 16, 32, 32),
            6 => (8, 16, 128, 128),
            7 => (8, 32, 128, 256),
            8 => (32, 128, 258, 1024),
            _ => (32, 258, 258, 4096),
        };
        Self { good, long, enough, candidates }
    }
}

/// Whether it takes each match at once, without a look at the next byte's.
pub fn is_greedy(level: Level) -> bool {
    level <= 3
}

impl Deflater {
    pub(crate) fn compress(&mut self, buffers: &mut Buffers, flush: Flush) -> Progress {
        let (effort, searches) = (&Effort::of(self.level), self.strategy != Strategy::HuffmanOnly);
        let needed = if searches { LOOKAHEAD } else { 1 };
        loop {
            if self.window.ahead < needed {
                self.window.fill(&mut buffers.input);
                if self.window.ahead < needed && flush == Flush::None {
                    return Progress::Paused;
                }
                if self.window.ahead == 0 {
                    return self.end_input(buffers, flush);
                }
            }
            match () {
                () if !searches => self.take(Match::NONE),
                () if is_greedy(self.level) => self.step_greedily(effort),
                () => self.step_lazily(effort),
            }
            if self.block.is_full() {
                self.end_block(false);
                if !self.drain(buffers) {
                    return Progress::Paused;
                }
            }
        }
    }

    fn end_input(&mut self, buffers: &mut Buffers, flush: Flush) -> Progress {
        if self.deferred.take().is_some() {
            self.block.add_literal(self.window.bytes[self.window.position - 1]);
        }
        let unchained = if self.strategy == Strategy::HuffmanOnly { 0 } else { MIN_MATCH - 1 };
        self.window.unchained = unchained.min(self.window.position);
        if flush == Flush::Finish {
            self.end_block(true);
            return Progress::Finished;
        }
        if !self.block.is_empty() {
            self.end_block(false);
        }
        if self.drain(buffers) { Progress::Flushed } else { Progress::Paused }
    }

    fn end_block(&mut self, is_last: bool) {
        // A deferred byte belongs to the next block.
        let deferred = usize::from(self.deferred.is_some());
        let bytes = self.window.block().map(|bytes| &bytes[..bytes.len() - deferred]);
        self.block.write(&mut self.output, bytes, is_last);
        self.window.block_length = deferred;
    }

    /// Adds the match at the position, or else the literal.
    fn take(&mut self, found: Match) {
        if found.is_some() {
            self.block.add_match(found.length, found.distance);
            self.window.advance(found.length);
        } else {
            self.block.add_literal(self.window.bytes[self.window.position]);
            self.window.advance(1);
        }
    }

    fn step_greedily(&mut self, effort: &Effort) {
        let candidate = self.candidate();
        let found = self.longest_match(candidate, Match::NONE, effort);
        if found.is_some() && found.length <= effort.long && self.window.ahead >= found.length + MIN_MATCH {
            self.chain_next(found.length - 1);
        }
        self.take(found);
    }

    fn step_lazily(&mut self, effort: &Effort) {
        let (candidate, last) = (self.candidate(), self.deferred.unwrap_or(Match::NONE));
        let mut found = self.longest_match(candidate.filter(|_| last.length < effort.long), last, effort);
        let is_filtered = self.strategy == Strategy::Filtered && found.length <= LONGEST_FILTERED;
        if is_filtered || found.length == MIN_MATCH && found.distance > FAR {
            found = Match::NONE;
        }
        if last.is_some() && found.length <= last.length {
            self.block.add_match(last.length, last.distance);
            self.chain_next((last.length - 2).min(self.window.ahead.saturating_sub(MIN_MATCH)));
            self.window.advance(last.length - 1);
            self.deferred = None;
        } else {
            if self.deferred.replace(found).is_some() {
                self.block.add_literal(self.window.bytes[self.window.position - 1]);
            }
            self.window.advance(1);
        }
    }

    fn chain_next(&mut self, count: usize) {
        (1..=count).for_each(|offset| _ = self.window.chain(self.window.position + offset));
    }

    /// Chains the position, and returns the last place in reach that may match it.
    fn candidate(&mut self) -> Option<usize> {
        let position = self.window.position;
        let place = (self.window.ahead >= MIN_MATCH).then(|| self.window.chain(position));
        place.filter(|&place| place != 0 && position.wrapping_sub(place) <= MAX_DISTANCE)
    }

    /// One that is longer than `rival`, or none.
    fn longest_match(&self, candidate: Option<usize>, rival: Match, effort: &Effort) -> Match {
        let (Some(mut place), window) = (candidate, &self.window) else { return Match::NONE };
        let wanted = &window.bytes[window.position..][..window.ahead.min(MAX_MATCH)];
        let (mut best, mut to_beat) = (Match::NONE, rival.length);
        for _ in 0..if rival.length >= effort.good { effort.candidates / 4 } else { effort.candidates } {
            let there = &window.bytes[place..][..wanted.len()];
            if to_beat < wanted.len() && there[to_beat] == wanted[to_beat] {
                let length = there.iter().zip(wanted).take_while(|(a, b)| a == b).count();
                if length > to_beat {
                    (best, to_beat) = (Match { length, distance: window.position - place }, length);
                    if length >= effort.enough.min(wanted.len()) {
                        break;
                    }
                }
            }
            place = window.before(place);
            if place <= window.position.saturating_sub(MAX_DISTANCE) || place >= window.position {
                break;
            }
        }
        best
    }
}
