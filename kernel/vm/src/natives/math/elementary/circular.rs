//! Sines, from a table of 128 steps to the quarter turn and the formula for a sum of angles.

use super::super::trigonometry;
use super::{ONE, SIGN, Wide, high, high_wide, product, series, table};

/// In Q126 and in Q128.
const HALF_PI: u128 = 0x6487_ed51_10b4_611a_6263_3145_c06e_0e69;
const TWO_OVER_PI: u128 = 0xa2f9_836e_4e44_1529_fc27_57d1_f534_ddc1;
/// Angles count quarter turns in Q126, and wrap round.
const QUARTER: u128 = 1 << 126;
const STEP: u128 = QUARTER / 128;
/// Below this, the first term of a series is all that a double holds.
const TINY: u64 = 7e-9f64.to_bits();

/// In Q70.
static SINES: [i128; 129] = table!(0; 129, |steps| {
    let angle = (HALF_PI >> 17) * steps as u128;
    let (mut sum, mut term, mut order) = (0, angle, 1);
    while term != 0 {
        sum += if order % 4 == 1 { term as i128 } else { -(term as i128) };
        term = product(product(term, angle), angle) / ((order + 1) * (order + 2));
        order += 2;
    }
    sum >> 46
});

/// None if too few bits of the distance to the nearest quarter turn are left.
#[inline(always)]
fn angle(x: u64) -> Option<u128> {
    let x = Wide::of(x);
    let scaled = high_wide(TWO_OVER_PI, x.mantissa);
    let angle = if x.exponent > 0 { scaled << (x.exponent.min(64) - 1) } else { scaled >> (1 - x.exponent) };
    let distance = ((angle << 2) as i128).unsigned_abs();
    (x.exponent + (distance.leading_zeros() as i32) < 64).then_some(if x.is_negative {
        angle.wrapping_neg()
    } else {
        angle
    })
}

#[inline(always)]
fn sine(angle: u128) -> Wide {
    let (is_negative, within) = (angle >= 2 * QUARTER, angle % QUARTER);
    let angle = if angle & QUARTER == 0 { within } else { QUARTER - within };
    let steps = ((angle + STEP / 2) / STEP) as usize;
    // What is left is in radians and in Q70, and its square in Q76.
    let rest = (angle.wrapping_sub(steps as u128 * STEP) >> 55) as i64;
    let rest = ((i128::from(rest) * (HALF_PI >> 64) as i128) >> 63) as i64;
    let square = high(rest, rest);
    let shrinking = series(square >> 12, [1, -6, 120, -5040]);
    if steps == 0 {
        return Wide::new(is_negative, high_wide(angle, (HALF_PI >> 63) as u64), -125).times(shrinking);
    }
    let [sine, cosine] = [steps, 128 - steps].map(|steps| (SINES[steps] >> 8) as i64);
    let rise = (i128::from(cosine) * ((i128::from(rest) * i128::from(shrinking)) >> 62)) >> 62;
    let bend = high(sine, high(square, series(square >> 12, [-2, 24, -720]))) >> 2;
    Wide::new(is_negative, (SINES[steps] + rise + i128::from(bend)) as u128, -70)
}

#[inline(always)]
fn evaluate(x: u64, if_tiny: u64, of_angle: impl Fn(u128) -> Wide, exactly_reduced: fn(f64) -> f64) -> u64 {
    if x & !SIGN < TINY {
        return if_tiny;
    }
    angle(x).map_or_else(|| exactly_reduced(f64::from_bits(x)).to_bits(), |angle| of_angle(angle).round())
}

pub fn sin(x: u64) -> u64 {
    evaluate(x, x, sine, trigonometry::sin)
}

pub fn cos(x: u64) -> u64 {
    evaluate(x, ONE, |angle| sine(angle.wrapping_add(QUARTER)), trigonometry::cos)
}

pub fn tan(x: u64) -> u64 {
    let quotient = |angle: u128| {
        let (above, below) = (sine(angle), sine(angle.wrapping_add(QUARTER)));
        let magnitude = (u128::from(above.mantissa) << 64) / u128::from(below.mantissa);
        Wide::new(above.is_negative != below.is_negative, magnitude, above.exponent - below.exponent - 64)
    };
    evaluate(x, x, quotient, trigonometry::tan)
}
