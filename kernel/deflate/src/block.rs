//! Collects literals and matches, and writes them in the shortest of the three kinds of block (RFC 1951, 3.2).

use crate::{
    huffman::{Code, LONGEST_CODE},
    output::Output,
    window::{MAX_MATCH, MIN_MATCH},
};
use alloc::{vec, vec::Vec};

const CAPACITY: usize = (1 << 14) - 1;
const END: usize = 256;
const LITERAL_SYMBOLS: usize = 286;
const DISTANCE_SYMBOLS: usize = 30;
const FIXED_CODES: u16 = 1;
const OWN_CODES: u16 = 2;
/// The order in which the lengths of the code for code lengths are written.
const LENGTH_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// A symbol, and the extra bits that follow its code.
#[derive(Clone, Copy)]
struct Token {
    symbol: u16,
    extra: u16,
    extra_bits: u8,
}

impl Token {
    fn new(symbol: usize, extra: usize, extra_bits: u32) -> Self {
        Self { symbol: symbol as u16, extra: extra as u16, extra_bits: extra_bits as u8 }
    }

    fn plain(symbol: usize) -> Self {
        Self::new(symbol, 0, 0)
    }

    /// The symbols from `first` on cover the values in ranges that double after each `1 << precision` symbols.
    fn ranged(first: usize, value: usize, precision: u32) -> Self {
        let extra_bits = (value | 1 << precision).ilog2() - precision;
        Self::new(
            first + ((extra_bits as usize) << precision) + (value >> extra_bits),
            value % (1 << extra_bits),
            extra_bits,
        )
    }

    fn write(self, output: &mut Output, code: &Code) {
        code.write(output, self.symbol.into());
        output.bits(self.extra, self.extra_bits);
    }
}

/// How often each symbol occurs, and the sum of the extra bits.
fn tally<const SYMBOLS: usize>(tokens: &[Token]) -> ([u16; SYMBOLS], usize) {
    let mut counts = [0; SYMBOLS];
    tokens.iter().for_each(|token| counts[usize::from(token.symbol)] += 1);
    (counts, tokens.iter().map(|token| usize::from(token.extra_bits)).sum())
}

#[derive(Default)]
pub struct Block {
    /// And lengths, each of which has the next of the distances.
    literals: Vec<Token>,
    distances: Vec<Token>,
}

impl Block {
    pub fn is_empty(&self) -> bool {
        self.literals.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.literals.len() >= CAPACITY
    }

    pub fn add_literal(&mut self, byte: u8) {
        self.literals.push(Token::plain(byte.into()));
    }

    pub fn add_match(&mut self, length: usize, distance: usize) {
        self.literals.push(match length {
            MAX_MATCH => Token::plain(LITERAL_SYMBOLS - 1),
            _ => Token::ranged(END + 1, length - MIN_MATCH, 2),
        });
        self.distances.push(Token::ranged(0, distance - 1, 1));
    }

    /// Leaves the block empty. `bytes` is what it stands for, if that is still at hand.
    pub fn write(&mut self, output: &mut Output, bytes: Option<&[u8]>, is_last: bool) {
        self.literals.push(Token::plain(END));
        let (literals, length_bits) = tally::<LITERAL_SYMBOLS>(&self.literals);
        let (distances, distance_bits) = tally::<DISTANCE_SYMBOLS>(&self.distances);
        let size = |[for_literals, for_distances]: &[Code; 2], header: usize| {
            (3 + header + for_literals.cost(&literals) + for_distances.cost(&distances) + length_bits + distance_bits)
                .div_ceil(8)
        };
        let (fixed, own) =
            (fixed_codes(), [&literals[..], &distances].map(|counts| Code::for_counts(counts, LONGEST_CODE)));
        let header = Header::describing(&own);
        let (fixed_size, own_size) = (size(&fixed, 0), size(&own, header.cost));
        if let Some(bytes) = bytes.filter(|bytes| bytes.len() + 4 <= fixed_size.min(own_size)) {
            output.stored_block(bytes, is_last);
        } else if fixed_size <= own_size {
            output.bits(FIXED_CODES << 1 | u16::from(is_last), 3);
            self.write_tokens(output, &fixed);
        } else {
            output.bits(OWN_CODES << 1 | u16::from(is_last), 3);
            header.write(output, &own);
            self.write_tokens(output, &own);
        }
        if is_last {
            output.align();
        }
        self.literals.clear();
        self.distances.clear();
    }

    fn write_tokens(&self, output: &mut Output, [for_literals, for_distances]: &[Code; 2]) {
        let mut distances = self.distances.iter();
        for token in &self.literals {
            token.write(output, for_literals);
            if usize::from(token.symbol) > END {
                distances.next().expect("each length has one").write(output, for_distances);
            }
        }
    }
}

fn fixed_codes() -> [Code; 2] {
    let runs = [(8, 144), (9, 112), (7, 24), (8, 8)].into_iter();
    let for_literals = runs.flat_map(|(length, count)| core::iter::repeat_n(length, count)).collect();
    [for_literals, vec![5; DISTANCE_SYMBOLS]].map(Code::with_lengths)
}

/// The lengths of a block's own codes, which are themselves compressed.
struct Header {
    tokens: Vec<Token>,
    code: Code,
    /// Those of `code`, as they are written.
    lengths: Vec<u8>,
    /// In bits.
    cost: usize,
}

impl Header {
    fn describing(codes: &[Code; 2]) -> Self {
        let mut tokens = Vec::new();
        codes.iter().flat_map(|code| code.lengths.chunk_by(u8::eq)).for_each(|run| add_run(&mut tokens, run));
        let (counts, extra_bits) = tally::<{ LENGTH_ORDER.len() }>(&tokens);
        let code = Code::for_counts(&counts, 7);
        let mut lengths: Vec<u8> = LENGTH_ORDER.map(|symbol| code.lengths.get(symbol).copied().unwrap_or(0)).into();
        while lengths.len() > 4 && lengths.last() == Some(&0) {
            lengths.pop();
        }
        Self { cost: 5 + 5 + 4 + 3 * lengths.len() + code.cost(&counts) + extra_bits, tokens, code, lengths }
    }

    fn write(&self, output: &mut Output, [for_literals, for_distances]: &[Code; 2]) {
        output.bits((for_literals.lengths.len() - END - 1) as u16, 5);
        output.bits(for_distances.lengths.len() as u16 - 1, 5);
        output.bits(self.lengths.len() as u16 - 4, 4);
        self.lengths.iter().for_each(|&length| output.bits(length.into(), 3));
        self.tokens.iter().for_each(|token| token.write(output, &self.code));
    }
}

/// Of equal code lengths.
fn add_run(tokens: &mut Vec<Token>, run: &[u8]) {
    let length = Token::plain(run[0].into());
    let is_zero = run[0] == 0;
    // Any other length is repeated only after it has been written once.
    tokens.extend((!is_zero).then_some(length));
    for count in run[usize::from(!is_zero)..].chunks(if is_zero { 138 } else { 6 }).map(<[u8]>::len) {
        match count {
            ..3 => tokens.extend(core::iter::repeat_n(length, count)),
            _ if !is_zero => tokens.push(Token::new(16, count - 3, 2)),
            3..11 => tokens.push(Token::new(17, count - 3, 3)),
            _ => tokens.push(Token::new(18, count - 11, 7)),
        }
    }
}
