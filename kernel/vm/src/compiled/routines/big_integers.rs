//! `BigInteger`'s products, 64 bits at a time. The library keeps a magnitude as ints, the most significant first.

use super::Word;
use smallvec::{SmallVec, smallvec};

/// The least significant first.
type Limbs = SmallVec<[u64; 128]>;

fn read(array: Word, length: Word) -> Option<Limbs> {
    let ints: &[u32] = array.elements(Word::ZERO, length.index())?;
    Some(ints.rchunks(2).map(|ints| ints.iter().fold(0, |limb, &int| limb << 32 | u64::from(int))).collect())
}

/// Returns the array, as the library's methods do.
fn write(limbs: &[u64], mut array: Word, length: usize) -> Option<u64> {
    // SAFETY: the operands have been copied.
    let ints: &mut [u32] = unsafe { array.elements_mut(Word::ZERO, length) }?;
    ints.iter_mut().rev().enumerate().for_each(|(at, int)| *int = (limbs[at / 2] >> (at % 2 * 32)) as u32);
    Some(array.0)
}

/// `sum += limbs * factor`, over the length of `limbs`. Returns the carry.
#[inline(always)]
fn add_product(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(limbs).fold(0, |carry, (sum, &limb)| {
        let total = u128::from(limb) * u128::from(factor) + u128::from(*sum) + u128::from(carry);
        *sum = total as u64;
        (total >> 64) as u64
    })
}

fn product(x: &[u64], y: &[u64]) -> Limbs {
    let (short, long) = if x.len() < y.len() { (x, y) } else { (y, x) };
    let mut product: Limbs = smallvec![0; x.len() + y.len()];
    for (at, &factor) in short.iter().enumerate() {
        product[at + long.len()] = add_product(&mut product[at..], long, factor);
    }
    product
}

/// A longer product is left to Java code, which polls.
const MAX_INTS: usize = 4096;

pub fn multiply([x, x_length]: [Word; 2], [y, y_length]: [Word; 2], result: Word) -> Option<u64> {
    let length = Some(x_length.index() + y_length.index()).filter(|&length| length <= MAX_INTS)?;
    write(&product(&read(x, x_length)?, &read(y, y_length)?), result, length)
}

/// `a * b / 2^(32 * length)` modulo an odd number. `inverse` is the negated inverse of that modulo 2^64.
pub fn montgomery([a, b, modulus, length, inverse, result]: [Word; 6]) -> Option<u64> {
    let modulus = read(modulus, length).filter(|limbs| limbs.len() * 2 == length.index())?;
    let (mut sum, mut overflow) = (product(&read(a, length)?, &read(b, length)?), false);
    for at in 0..modulus.len() {
        let factor = sum[at].wrapping_mul(inverse.0);
        let carry = add_product(&mut sum[at..], &modulus, factor);
        (sum[at + modulus.len()], overflow) = sum[at + modulus.len()].carrying_add(carry, overflow);
    }
    let quotient = &mut sum[modulus.len()..];
    while overflow || quotient.iter().rev().ge(modulus.iter().rev()) {
        overflow &= !quotient.iter_mut().zip(&modulus).fold(false, |mut borrow, (limb, &less)| {
            (*limb, borrow) = limb.borrowing_sub(less, borrow);
            borrow
        });
    }
    write(quotient, result, length.index())
}
