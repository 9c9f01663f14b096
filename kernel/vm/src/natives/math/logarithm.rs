//! Logarithms. Each writes its argument as `2^k * (1 + f)` with `1 + f` near 1, and sums a series in `f / (2 + f)`.

use super::{Inline, LN_2, magnitude, polynomial};
use core::f64::consts::LOG10_E;

/// In two parts, as [`LN_2`] is.
const LOG10_2: (f64, f64) = (0.30102999566361177, 3.694239077158931e-13);
const SERIES: [f64; 7] = [
    0.6666666666666735,
    0.3999999999940942,
    0.2857142874366239,
    0.22222198432149784,
    0.1818357216161805,
    0.15313837699209373,
    0.14798198605116586,
];

/// The upper 20 bits of the fraction.
const FRACTION: u32 = 0xf_ffff;

/// The `k` and `m` for which a positive, finite `x` is `2^k * m`, with `m` from 1 to 2.
fn split(x: f64) -> (f64, f64) {
    let (half, exponent) = libm::frexp(x);
    (f64::from(exponent - 1), f64::from_bits(half.to_bits() + (1 << 52)))
}

/// The logarithm of zero, an infinity, a negative number or NaN.
fn special_case(x: f64) -> Option<f64> {
    (!(1..f64::INFINITY.to_bits()).contains(&x.to_bits())).then(|| libm::log(x))
}

pub fn log(x: f64) -> f64 {
    if let Some(result) = special_case(x) {
        return result;
    }
    let (k, m) = split(x);
    let fraction = magnitude(m) & FRACTION;
    let [k, m, half, one, two] = [k, m, 0.5, 1.0, 2.0].map(Inline);
    let (k, f) = if fraction < 0x6_a09c { (k, m - one) } else { (k + one, half * m - one) };
    let (high, low) = (k * Inline(LN_2.0), k * Inline(LN_2.1));
    if (fraction + 2) & FRACTION < 3 {
        return (high - ((f * f * (half - Inline(1.0 / 3.0) * f) - low) - f)).0;
    }
    let s = f / (two + f);
    let (z, [c1, c2, c3, c4, c5, c6, c7]) = (s * s, SERIES);
    let w = z * z;
    let r = z * Inline(polynomial(w.0, [c1, c3, c5, c7])) + w * Inline(polynomial(w.0, [c2, c4, c6]));
    if (0x6_147a..=0x6_b851).contains(&fraction) {
        let half_square = half * f * f;
        (high - ((half_square - (s * (half_square + r) + low)) - f)).0
    } else {
        (high - ((s * (f - r) - low) - f)).0
    }
}

pub fn log10(x: f64) -> f64 {
    special_case(x).unwrap_or_else(|| {
        let (k, m) = split(x);
        let (k, m) = if k < 0.0 { (k + 1.0, 0.5 * m) } else { (k, m) };
        (k * LOG10_2.1 + LOG10_E * log(m)) + k * LOG10_2.0
    })
}

pub fn log1p(x: f64) -> f64 {
    if let Some(result) = special_case(1.0 + x) {
        return result;
    }
    let (k, f, lost, is_near_power_of_two) = match magnitude(x) {
        ..0x3e20_0000 => return x - x * x * 0.5,
        size if size < if x > 0.0 { 0x3fda_827a } else { 0x3fd2_bec4 } => (0.0, x, 0.0, false),
        size => {
            let sum = 1.0 + x;
            let (k, m) = split(if size < 0x4340_0000 { sum } else { x });
            // What rounding the sum took from its logarithm.
            let lost = match size {
                0x4340_0000.. => 0.0,
                _ if k > 0.0 => (1.0 - (sum - x)) / sum,
                _ => (x - (sum - 1.0)) / sum,
            };
            match magnitude(m) & FRACTION {
                fraction @ ..0x6_a09e => (k, m - 1.0, lost, fraction == 0),
                fraction => (k + 1.0, 0.5 * m - 1.0, lost, fraction > FRACTION - 3),
            }
        }
    };
    let (high, low) = (k * LN_2.0, if k == 0.0 { 0.0 } else { k * LN_2.1 + lost });
    let half_square = 0.5 * f * f;
    if is_near_power_of_two {
        return high - ((half_square * (1.0 - 2.0 / 3.0 * f) - low) - f);
    }
    let s = f / (2.0 + f);
    high - ((half_square - (s * (half_square + s * s * polynomial(s * s, SERIES)) + low)) - f)
}
