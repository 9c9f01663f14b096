//! Huffman codes. Many are equally short, so the way that ties are broken decides the bytes.

use crate::output::Output;
use alloc::{vec, vec::Vec};

pub const LONGEST_CODE: u8 = 15;

pub struct Code {
    /// In bits, by symbol, up to the last one that has a code.
    pub lengths: Vec<u8>,
    words: Vec<u16>,
}

impl Code {
    /// The canonical code (RFC 1951, 3.2.2).
    pub fn with_lengths(lengths: Vec<u8>) -> Self {
        let mut next = [0_u32; LONGEST_CODE as usize + 2];
        lengths.iter().filter(|&&length| length > 0).for_each(|&length| next[usize::from(length) + 1] += 1);
        (1..next.len()).for_each(|length| next[length] = (next[length] + next[length - 1]) << 1);
        let word = |&length: &u8| {
            next[usize::from(length)] += 1;
            (next[usize::from(length)] - 1).reverse_bits().unbounded_shr(32 - u32::from(length)) as u16
        };
        Self { words: lengths.iter().map(word).collect(), lengths }
    }

    /// A short one for symbols that occur this often.
    pub fn for_counts(counts: &[u16], longest: u8) -> Self {
        let mut leaves: Vec<usize> = (0..counts.len()).filter(|&symbol| counts[symbol] > 0).collect();
        // A decoder wants two codes at least.
        while leaves.len() < 2 {
            leaves.push(leaves.last().map_or(0, |&only| if only < 2 { only + 1 } else { 0 }));
        }
        let symbols = leaves.iter().max().expect("there are two") + 1;
        let joins = Forest::new(counts, leaves).join_all();

        let mut lengths = vec![0; counts.len() + joins.len()];
        let mut too_long = 0;
        for (index, &pair) in joins.iter().enumerate().rev() {
            let length = lengths[counts.len() + index] + 1;
            too_long += usize::from(length > longest);
            pair.into_iter().for_each(|child| lengths[child] = length.min(longest));
        }
        lengths.truncate(symbols);
        if too_long > 0 {
            shorten(&mut lengths, joins.into_iter().flatten().filter(|&node| node < symbols), longest, too_long);
        }
        Self::with_lengths(lengths)
    }

    /// In bits.
    pub fn cost(&self, counts: &[u16]) -> usize {
        self.lengths.iter().zip(counts).map(|(&length, &count)| usize::from(length) * usize::from(count)).sum()
    }

    pub fn write(&self, output: &mut Output, symbol: usize) {
        output.bits(self.words[symbol], self.lengths[symbol]);
    }
}

/// Finds room for pairs of nodes that were cut off, each by moving a leaf one level down.
fn shorten(lengths: &mut [u8], rarest_first: impl Iterator<Item = usize>, longest: u8, pairs: usize) {
    let mut levels = vec![0; usize::from(longest) + 1];
    lengths.iter().for_each(|&length| levels[usize::from(length)] += 1);
    for _ in 0..pairs {
        let level = levels[..longest.into()].iter().rposition(|&leaves| leaves > 0).expect("some leaf is higher");
        levels[level] -= 1;
        levels[level + 1] += 2;
        levels[usize::from(longest)] -= 1;
    }
    let longest_first =
        (1..=longest).rev().flat_map(|length| core::iter::repeat_n(length, levels[usize::from(length)]));
    rarest_first.zip(longest_first).for_each(|(symbol, length)| lengths[symbol] = length);
}

/// Trees that are still to be joined. The symbols are the first nodes.
struct Forest {
    /// By node: its weight, then its height.
    keys: Vec<(u32, u8)>,
    /// A binary heap of the roots, the lightest first.
    roots: Vec<usize>,
}

impl Forest {
    fn new(counts: &[u16], roots: Vec<usize>) -> Self {
        let mut forest = Self { keys: counts.iter().map(|&count| (count.max(1).into(), 0)).collect(), roots };
        (0..forest.roots.len() / 2).rev().for_each(|index| forest.sink(index));
        forest
    }

    fn sink(&mut self, mut index: usize) {
        let key = |forest: &Self, index: usize| forest.keys[forest.roots[index]];
        while let Some(left) = Some(2 * index + 1).filter(|&left| left < self.roots.len()) {
            let child = left + usize::from(left + 1 < self.roots.len() && key(self, left + 1) <= key(self, left));
            if key(self, index) <= key(self, child) {
                return;
            }
            self.roots.swap(index, child);
            index = child;
        }
    }

    /// The children of each new node.
    fn join_all(mut self) -> Vec<[usize; 2]> {
        let mut joins = Vec::new();
        while self.roots.len() > 1 {
            let lightest = self.roots.swap_remove(0);
            self.sink(0);
            let pair = [lightest, core::mem::replace(&mut self.roots[0], self.keys.len())];
            let [a, b] = pair.map(|node| self.keys[node]);
            self.keys.push((a.0 + b.0, a.1.max(b.1) + 1));
            self.sink(0);
            joins.push(pair);
        }
        joins
    }
}
