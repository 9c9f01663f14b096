//! Logarithms and powers. A table takes each argument to within 2^-8 of where a short series is exact enough.

use super::{INFINITY, OF_PLATFORM, ONE, SIGN, Wide, high, high_wide, product, series, table};

/// `ln(above / below)` in Q116, by the series of the inverse hyperbolic tangent.
const fn ln_of_ratio(above: i128, below: i128) -> i128 {
    let (difference, total) = (above - below, above + below);
    let (mut sum, mut power, mut odd) = (0, (2 << 116) * difference / total, 1);
    while power != 0 {
        sum += power / odd;
        power = power * difference / total * difference / total;
        odd += 2;
    }
    sum
}

const LN_2: i128 = ln_of_ratio(2, 1);
/// In Q62.
const LOG10_E: i64 = ((1 << 124) / ((3 * LN_2 + ln_of_ratio(5, 4)) >> 54)) as i64;

/// For 128 intervals from 0.75 to 1 and 128 from there to 1.5: about the reciprocal of the middle, in Q10. It is
/// exactly 1 on either side of 1, where the logarithm is small.
const fn reciprocal(interval: usize) -> i128 {
    let middle = if interval < 128 { 768 + 2 * interval + 1 } else { 1024 + 4 * (interval - 128) + 2 } as i128;
    if matches!(interval, 127 | 128) { 1024 } else { ((1 << 20) + middle / 2) / middle }
}

static RECIPROCALS: [u16; 256] = table!(0; 256, |interval| reciprocal(interval) as u16);
static LOGARITHMS: [i128; 256] = table!(0; 256, |interval| ln_of_ratio(1024, reciprocal(interval)));

/// `2^(step / 256)` in Q62.
static POWERS: [i64; 256] = table!(0; 256, |step| {
    let (mut sum, mut term, mut order) = (1 << 53, 1 << 116, 1);
    while term != 0 {
        sum += term;
        term = product(term, LN_2 as u128 / 256 * step as u128) / order;
        order += 1;
    }
    (sum >> 54) as i64
});

/// Of the magnitude, in Q116.
#[inline(always)]
fn ln(x: Wide) -> i128 {
    let interval = usize::from((x.mantissa >> 55) as u8 ^ 0x80);
    let is_halved = interval < 128;
    let (mantissa, exponent) = (x.mantissa >> (10 + u32::from(is_halved)), x.exponent + i32::from(is_halved));
    // Exactly how far the product is from 1, in Q64.
    let z = (mantissa.wrapping_mul(RECIPROCALS[interval].into()) << 1) as i64;
    let square = ((i128::from(z) * i128::from(z)) >> 10) as u128;
    let rest = high_wide(square, series(z, [2, -3, 4, -5, 6, -7, 8, -9]) as u64);
    i128::from(exponent) * LN_2 + LOGARITHMS[interval] + (i128::from(z) << 52) - rest as i128
}

/// Of a number in Q64 that is less than 1024 in magnitude.
#[inline(always)]
fn exponential(is_negative: bool, x: i128) -> Wide {
    const STEPS_PER_UNIT: i64 = ((256 << 84) / (LN_2 >> 56)) as i64;
    let steps = ((x >> 44) as i64 * (STEPS_PER_UNIT >> 1) + (1 << 42)) >> 43;
    let rest = ((x << 8) - ((i128::from(steps) * (LN_2 >> 8)) >> 44)) as i64;
    let (power, growth) = (POWERS[usize::from(steps as u8)], high(rest, series(rest >> 8, [1, 2, 6, 24, 120])));
    let mantissa = (power + (high(power, growth) >> 6)) as u64;
    let shift = mantissa.leading_zeros();
    Wide { is_negative, mantissa: mantissa << shift, exponent: (steps >> 8) as i32 + 1 - shift as i32 }
}

pub fn exp(x: u64) -> u64 {
    match x & !SIGN {
        magnitude if magnitude < 1e-17f64.to_bits() => ONE,
        magnitude if magnitude < 1000f64.to_bits() => {
            let x = Wide::of(x);
            let magnitude = (u128::from(x.mantissa) << 10 >> (9 - x.exponent)) as i128;
            exponential(false, if x.is_negative { -magnitude } else { magnitude }).round()
        }
        _ => libm::exp(f64::from_bits(x)).to_bits(),
    }
}

#[inline(always)]
fn logarithm(x: u64, in_base: impl Fn(Wide) -> Wide) -> u64 {
    if x == ONE || !(1..INFINITY).contains(&x) {
        return libm::log(f64::from_bits(x)).to_bits();
    }
    let ln = ln(Wide::of(x));
    in_base(Wide::new(ln < 0, ln.unsigned_abs(), -116)).round()
}

pub fn log(x: u64) -> u64 {
    logarithm(x, |ln| ln)
}

pub fn log10(x: u64) -> u64 {
    logarithm(x, |ln| ln.times(LOG10_E))
}

pub fn pow(x: u64, y: u64) -> u64 {
    let is_ordinary = |bits: u64| (1..INFINITY).contains(&(bits & !SIGN));
    if !is_ordinary(x) || !is_ordinary(y) || x & !SIGN == ONE || [2f64.to_bits(), 0.5f64.to_bits()].contains(&y) {
        return special_power(f64::from_bits(x), f64::from_bits(y)).to_bits();
    }
    let (bits, x, y) = ((x, y), Wide::of(x), Wide::of(y));
    let lowest_bit = y.exponent - 63 + y.mantissa.trailing_zeros() as i32;
    if x.is_negative && lowest_bit < 0 {
        return f64::NAN.to_bits();
    }
    if let Some(functions) = OF_PLATFORM.get().filter(|_| lowest_bit < 0) {
        return (functions.pow)(bits.0, bits.1);
    }
    let ln = ln(x);
    let shift = ln.unsigned_abs().leading_zeros();
    let scaled = high_wide(ln.unsigned_abs() << shift, y.mantissa);
    let excess = (shift as i32 + 51 - y.exponent).clamp(0, 127);
    let magnitude = (scaled >> excess).min(1000 << 64) as i128;
    let mut power =
        exponential(x.is_negative && lowest_bit == 0, if (ln < 0) == y.is_negative { magnitude } else { -magnitude });
    // A whole power may lie exactly between two doubles, as 10^23 does.
    if lowest_bit >= 0 {
        power.mantissa = power.mantissa.saturating_add(8) & !15;
    }
    power.round()
}

/// Java differs from C where the base is 1. Compiled code squares by a multiplication.
#[cold]
fn special_power(x: f64, y: f64) -> f64 {
    match y {
        2.0 => x * x,
        0.5 if x > 0.0 => libm::sqrt(x),
        _ if x.abs() == 1.0 && !y.is_finite() => f64::NAN,
        _ => libm::pow(x, y),
    }
}
