//! Takes whole quarter turns out of an angle, and keeps what is left to more than a double's precision.

use super::magnitude;
use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};
use libm::scalbn;
use smallvec::SmallVec;

/// Successive 33-bit pieces of a quarter turn, each with all that follows it.
const QUARTER_PIECES: [(f64, f64); 3] = [
    (1.5707963267341256, 6.077100506506192e-11),
    (6.077100506303966e-11, 2.0222662487959506e-21),
    (2.0222662487111665e-21, 8.4784276603689e-32),
];
/// A quarter turn in pieces of one digit.
const QUARTER_DIGITS: [f64; 5] =
    [1.570796251296997, 7.549789415861596e-08, 5.390302529957765e-15, 3.282003415807913e-22, 1.270655753080676e-29];
/// The digits of 2/pi.
const QUARTERS_PER_RADIAN: [u32; 66] = [
    0xa2f983, 0x6e4e44, 0x1529fc, 0x2757d1, 0xf534dd, 0xc0db62, 0x95993c, 0x439041, 0xfe5163, 0xabdebb, 0xc561b7,
    0x246e3a, 0x424dd2, 0xe00649, 0x2eea09, 0xd1921c, 0xfe1deb, 0x1cb129, 0xa73ee8, 0x8235f5, 0x2ebb44, 0x84e99c,
    0x7026b4, 0x5f7e41, 0x3991d6, 0x398353, 0x39f49c, 0x845f8b, 0xbdf928, 0x3b1ff8, 0x97ffde, 0x05980f, 0xef2f11,
    0x8b5a0a, 0x6d1f6d, 0x367ecf, 0x27cb09, 0xb74f46, 0x3f669e, 0x5fea2d, 0x7527ba, 0xc7ebe5, 0xf17b3d, 0x0739f7,
    0x8a5292, 0xea6bfb, 0x5fb11f, 0x8d5d08, 0x560330, 0x46fc7b, 0x6babf0, 0xcfbc20, 0x9af436, 0x1da9e3, 0x91615e,
    0xe61b08, 0x659985, 0x5f14a0, 0x68408d, 0xffd880, 0x4d7327, 0x310606, 0x1556ca, 0x73a8c9, 0x60e27b, 0xc08c6b,
];
const DIGIT_BITS: i32 = 24;
const DIGIT_MASK: u64 = (1 << DIGIT_BITS) - 1;

/// So many quarter turns, plus `head`, plus `tail`.
#[derive(Clone, Copy)]
pub struct Angle {
    /// Only its remainder by 4 is right.
    pub quarters: i32,
    pub head: f64,
    /// None if nothing was taken out.
    pub tail: Option<f64>,
}

/// None for an infinity or NaN.
pub fn reduce(x: f64) -> Option<Angle> {
    let (quarters, head, tail) = match magnitude(x) {
        ..0x3fe9_21fc => return Some(Angle { quarters: 0, head: x, tail: None }),
        0x3fe9_21fc..0x4002_d97c => subtract_one_quarter(x.abs()),
        0x4002_d97c..0x4139_21fc => subtract_quarters(x.abs()),
        0x4139_21fc..0x7ff0_0000 => multiply_out(x.abs()),
        _ => return None,
    };
    let sign = x.signum();
    Some(Angle { quarters: quarters * sign as i32, head: sign * head, tail: Some(sign * tail) })
}

fn difference(quarters: i32, large: f64, small: f64) -> (i32, f64, f64) {
    (quarters, large - small, (large - (large - small)) - small)
}

fn subtract_one_quarter(x: f64) -> (i32, f64, f64) {
    let [first, second, _] = QUARTER_PIECES;
    if magnitude(x) == magnitude(FRAC_PI_2) {
        return difference(1, x - first.0 - second.0, second.1);
    }
    difference(1, x - first.0, first.1)
}

/// Cody and Waite's method: takes one more piece whenever too many bits have cancelled.
fn subtract_quarters(x: f64) -> (i32, f64, f64) {
    let quarters = (x * FRAC_2_PI + 0.5) as i32;
    let (n, [first, finer @ ..]) = (f64::from(quarters), QUARTER_PIECES);
    let (mut left, mut rest) = (x - n * first.0, n * first.1);
    let may_cancel = quarters >= 32 || magnitude(x) == magnitude(n * FRAC_PI_2);
    for (piece, bits_to_spare) in finer.into_iter().zip([16, 49]) {
        let cancelled = (magnitude(x) >> 20).saturating_sub(magnitude(left - rest) >> 20);
        if !may_cancel || cancelled <= bits_to_spare {
            break;
        }
        let (before, taken) = (left, n * piece.0);
        left = before - taken;
        rest = n * piece.1 - ((before - left) - taken);
    }
    difference(quarters, left, rest)
}

/// Payne and Hanek's method: multiplies by only those digits of 2/pi that decide the last turn.
fn multiply_out(x: f64) -> (i32, f64, f64) {
    let mut attempts = (QUARTER_DIGITS.len()..).map(|columns| Product::new(x, columns));
    let product = attempts.find(|product| product.digits.len() >= QUARTER_DIGITS.len()).expect("pi is irrational");
    let scaled = |index: usize| scalbn(product.digits[index] as f64, product.exponent - DIGIT_BITS * index as i32);
    let column = |index: usize| (0..=index).rev().zip(QUARTER_DIGITS).map(|(at, digit)| digit * scaled(at)).sum();
    let terms: SmallVec<f64, 8> = (0..product.digits.len()).map(column).collect();
    let head: f64 = terms.iter().rev().sum();
    let tail = terms[1..].iter().fold(terms[0] - head, |sum, term| sum + term);
    (product.quarters, product.sign * head, product.sign * tail)
}

/// An angle in quarter turns: the nearest whole number, and the distance from there.
struct Product {
    quarters: i32,
    sign: f64,
    /// The most significant comes first. It is not zero.
    digits: SmallVec<u64, 8>,
    /// Of the first digit.
    exponent: i32,
}

impl Product {
    fn new(x: f64, columns: usize) -> Self {
        // `x` is three digits, and the first is worth `2^scale`.
        let scale = libm::ilogb(x) - (DIGIT_BITS - 1);
        let whole = scalbn(x, 2 * DIGIT_BITS - scale) as u128;
        let factors = [2, 1, 0].map(|place| (whole >> (DIGIT_BITS * place)) as u64 & DIGIT_MASK);
        // Earlier digits of 2/pi add only whole turns.
        let skipped = ((scale - 3) / DIGIT_BITS).max(0);
        let column = |index: usize| -> u64 {
            let digits = QUARTERS_PER_RADIAN[..=skipped as usize + index].iter().rev();
            digits.zip(factors).map(|(&digit, factor)| u64::from(digit) * factor).sum()
        };
        let mut digits: SmallVec<u64, 8> = (0..columns).map(column).collect();
        for index in (1..digits.len()).rev() {
            digits[index - 1] += digits[index] >> DIGIT_BITS;
            digits[index] &= DIGIT_MASK;
        }

        // The binary point lies in the first digit, or else just inside the second.
        let mut exponent = scale - DIGIT_BITS * (skipped + 1);
        if exponent >= 0 {
            digits[1] |= digits[0] << DIGIT_BITS;
            digits.remove(0);
            exponent -= DIGIT_BITS;
        }
        let rounds_up = digits[0] >> (-exponent - 1) & 1 != 0;
        let quarters = (digits[0] >> -exponent & 3) as i32 + i32::from(rounds_up);
        let mut borrow = 0;
        for (index, digit) in digits.iter_mut().enumerate().rev() {
            if rounds_up {
                (*digit, borrow) = (digit.wrapping_add(borrow).wrapping_neg(), u64::from(*digit != 0) | borrow);
            }
            *digit &= if index == 0 { (1 << -exponent) - 1 } else { DIGIT_MASK };
        }
        digits.insert(0, digits[0] >> DIGIT_BITS);
        digits[1] &= DIGIT_MASK;
        let zeros = digits.iter().take_while(|&&digit| digit == 0).count();
        digits.drain(..zeros);
        exponent += DIGIT_BITS * (1 - zeros as i32);
        Self { quarters, sign: if rounds_up { -1.0 } else { 1.0 }, digits, exponent }
    }
}
