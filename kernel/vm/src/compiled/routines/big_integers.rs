//! `BigInteger`'s products, 64 bits at a time. The library keeps a magnitude as ints, the most significant first.

use super::Word;
use smallvec::SmallVec;

/// Room for all the numbers of one call. Each has its least significant limb first.
type Room = SmallVec<u64, 256>;

fn read(array: Word, length: Word, limbs: &mut [u64]) -> Option<()> {
    let ints: &[u32] = array.elements(Word::ZERO, length.index())?;
    let (odd, pairs) = ints.as_rchunks();
    limbs
        .iter_mut()
        .zip(pairs.iter().rev())
        .for_each(|(limb, &[high, low])| *limb = u64::from(high) << 32 | u64::from(low));
    odd.iter().for_each(|&int| limbs[pairs.len()] = int.into());
    Some(())
}

/// Returns the array, as the library's methods do.
fn write(limbs: &[u64], mut array: Word, length: usize) -> Option<u64> {
    // SAFETY: the operands have been copied.
    let ints: &mut [u32] = unsafe { array.elements_mut(Word::ZERO, length) }?;
    let (odd, pairs) = ints.as_rchunks_mut();
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = [(limb >> 32) as u32, limb as u32]);
    odd.fill_with(|| limbs[pairs.len()] as u32);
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

/// Each operand is an array and its length. Leaves the product at the start of the room, which is zeroed, and needs
/// as much again after it.
fn product([x, y]: [[Word; 2]; 2], room: &mut [u64]) -> Option<()> {
    let [short, long] = if x[1].index() < y[1].index() { [x, y] } else { [y, x] };
    let [few, many] = [short, long].map(|[_, length]| length.index().div_ceil(2));
    let (product, operands) = room.split_at_mut(few + many);
    let (factors, limbs) = operands[..few + many].split_at_mut(few);
    read(short[0], short[1], factors)?;
    read(long[0], long[1], limbs)?;
    for (at, &factor) in factors.iter().enumerate() {
        product[at + many] = add_product(&mut product[at..], limbs, factor);
    }
    Some(())
}

/// A longer product is left to Java code, which polls.
const MAX_INTS: usize = 4096;

pub fn multiply(x: [Word; 2], y: [Word; 2], result: Word) -> Option<u64> {
    let length = Some(x[1].index() + y[1].index()).filter(|&length| length <= MAX_INTS)?;
    let mut room = Room::new();
    room.resize(length + 2, 0);
    product([x, y], &mut room)?;
    write(&room, result, length)
}

/// `a * b / 2^(32 * length)` modulo an odd number. `inverse` is the negated inverse of that modulo 2^64.
pub fn montgomery([a, b, modulus, length, inverse, result]: [Word; 6]) -> Option<u64> {
    let size = Some(length.index()).filter(|&length| length % 2 == 0 && length <= MAX_INTS)? / 2;
    let (mut room, mut overflow) = (Room::new(), false);
    room.resize(4 * size, 0);
    product([[a, length], [b, length]], &mut room)?;
    let (sum, rest) = room.split_at_mut(2 * size);
    read(modulus, length, rest)?;
    let modulus = &rest[..size];
    for at in 0..modulus.len() {
        let factor = sum[at].wrapping_mul(inverse.0);
        let carry = add_product(&mut sum[at..], modulus, factor);
        (sum[at + modulus.len()], overflow) = sum[at + modulus.len()].carrying_add(carry, overflow);
    }
    let quotient = &mut sum[modulus.len()..];
    while overflow || quotient.iter().rev().ge(modulus.iter().rev()) {
        overflow &= !quotient.iter_mut().zip(modulus).fold(false, |mut borrow, (limb, &less)| {
            (*limb, borrow) = limb.borrowing_sub(less, borrow);
            borrow
        });
    }
    write(quotient, result, length.index())
}
