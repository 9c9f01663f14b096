//! `expm1`, and the hyperbolic functions from that and `exp`.

use super::{Inline, LN_2, ONE, magnitude, polynomial};
use core::f64::consts::LOG2_E;
use libm::exp;

/// A series in `x * x / 2` for `6 / x * (coth(x / 2) - 2 / x)`.
const COTANGENT: [f64; 6] = [
    1.0,
    -0.03333333333333313,
    0.0015873015872548146,
    -7.93650757867488e-05,
    4.008217827329362e-06,
    -2.0109921818362437e-07,
];

/// Below 2^-55 `tanh` gives its argument, and below 2^-28 `sinh` does.
const MINUTE: u32 = 0x3c80_0000;
const TINY: u32 = 0x3e30_0000;
const HALF_LN_2: u32 = 0x3fd6_2e43;
/// From 22 on, `exp(-x)` no longer shows beside `exp(x)`.
const LARGE: u32 = 0x4036_0000;
/// From here `exp(x)` overflows, though half of it may not.
const LN_MAX: u32 = 0x4086_2e42;

pub fn expm1(whole: f64) -> f64 {
    // The argument is `doublings * ln(2) + x + lost`.
    let doublings = match magnitude(whole) {
        ..MINUTE | 0x4043_0000.. => return libm::expm1(whole),
        MINUTE..=HALF_LN_2 => 0,
        size if size < 0x3ff0_a2b2 => 1f64.copysign(whole) as i32,
        _ => (Inline(whole) * LOG2_E + 0.5f64.copysign(whole)).0 as i32,
    };
    let (x, lost) = if doublings == 0 {
        (Inline(whole), Inline(0.0))
    } else {
        let count = Inline(doublings.into());
        let (high, low) = (whole - count * LN_2.0, count * LN_2.1);
        let x = high - low;
        (x, (high - x) - low)
    };
    let half = 0.5 * x;
    let half_square = x * half;
    let series = polynomial(half_square.0, COTANGENT);
    let t = 3.0 - series * half;
    let correction = half_square * ((series - t) / (6.0 - x * t));
    if doublings == 0 {
        return (x - (x * correction - half_square)).0;
    }
    // What `x` lacks of its own `expm1`, negated.
    let lack = x * (correction - lost) - lost - half_square;
    let [up, down] = [doublings, -doublings].map(|exponent| f64::from_bits(((1023 + exponent) as u64) << 52));
    let result = match doublings {
        -1 => 0.5 * (x - lack) - 0.5,
        1 if x.0 < -0.25 => -2.0 * (lack - (x + 0.5)),
        1 => 1.0 + 2.0 * (x - lack),
        ..-1 => (x - lack + 1.0) * up - 1.0,
        2..20 => (x - lack + (1.0 - Inline(down))) * up,
        _ => (x - (lack + down) + 1.0) * up,
    };
    result.0
}

fn half_exp(x: f64) -> f64 {
    if magnitude(x) < LN_MAX {
        return 0.5 * exp(x);
    }
    let root = exp(0.5 * x);
    0.5 * root * root
}

pub fn sinh(x: f64) -> f64 {
    let result = match magnitude(x) {
        ..TINY => x,
        size @ TINY..LARGE => {
            let t = Inline(expm1(x.abs()));
            (0.5 * if size < ONE { 2.0 * t - t * t / (t + 1.0) } else { t + t / (t + 1.0) }).0
        }
        _ => half_exp(x.abs()),
    };
    result.copysign(x)
}

pub fn cosh(x: f64) -> f64 {
    match magnitude(x) {
        ..HALF_LN_2 => {
            let t = Inline(expm1(x.abs()));
            (1.0 + t * t / (2.0 * (1.0 + t))).0
        }
        HALF_LN_2..LARGE => {
            let t = exp(x.abs());
            0.5 * t + 0.5 / t
        }
        _ => half_exp(x.abs()),
    }
}

pub fn tanh(x: f64) -> f64 {
    let result = match magnitude(x) {
        ..MINUTE => x,
        MINUTE..ONE => {
            let t = Inline(expm1((-2.0 * Inline(x.abs())).0));
            (-t / (t + 2.0)).0
        }
        _ => (1.0 - 2.0 / (Inline(expm1((2.0 * Inline(x.abs())).0)) + 2.0)).0,
    };
    result.copysign(x)
}
