//! The circular functions: a polynomial for an angle within an eighth of a turn of zero, and symmetry for the rest.

use super::{
    Inline, PI_TAIL, magnitude, polynomial,
    reduction::{Angle, reduce},
    without_low_word,
};
use core::f64::consts::FRAC_PI_4;

const SINE: [f64; 6] = [
    -0.16666666666666632,
    0.00833333333332249,
    -0.0001984126982985795,
    2.7557313707070068e-06,
    -2.5050760253406863e-08,
    1.58969099521155e-10,
];
const COSINE: [f64; 6] = [
    0.0416666666666666,
    -0.001388888888887411,
    2.480158728947673e-05,
    -2.7557314351390663e-07,
    2.087572321298175e-09,
    -1.1359647557788195e-11,
];
const TANGENT: [f64; 13] = [
    0.3333333333333341,
    0.13333333333320124,
    0.05396825397622605,
    0.021869488294859542,
    0.0088632398235993,
    0.0035920791075913124,
    0.0014562094543252903,
    0.0005880412408202641,
    0.0002464631348184699,
    7.817944429395571e-05,
    7.140724913826082e-05,
    -1.8558637485527546e-05,
    2.590730518636337e-05,
];

/// Below 2^-27, the first term of a series is all that shows.
const TINY: u32 = 0x3e40_0000;

pub fn sin(x: f64) -> f64 {
    shifted_sine(x, 0)
}

pub fn cos(x: f64) -> f64 {
    shifted_sine(x, 1)
}

fn shifted_sine(x: f64, more_quarters: i32) -> f64 {
    let Some(angle) = reduce(x) else { return f64::NAN };
    let quarters = angle.quarters + more_quarters;
    let value = if quarters & 1 == 0 { small_sine(angle) } else { small_cosine(angle) };
    if quarters & 2 == 0 { value } else { -value }
}

fn small_sine(Angle { head: x, tail, .. }: Angle) -> f64 {
    let (z, [first, rest @ ..]) = (Inline(x) * x, SINE);
    let (cube, r) = (z * x, polynomial(z.0, rest));
    match tail {
        _ if magnitude(x) < TINY => x,
        None => (x + cube * (first + z * r)).0,
        Some(y) => (x - ((z * (0.5 * Inline(y) - cube * r) - y) - cube * first)).0,
    }
}

fn small_cosine(Angle { head: x, tail, .. }: Angle) -> f64 {
    let z = Inline(x) * x;
    // Roughly `z / 2`, and exact to subtract from 1.
    let estimate = match magnitude(x) {
        ..TINY => return 1.0,
        TINY..0x3fd3_3333 => 0.0,
        0x3fd3_3333..=0x3fe9_0000 => without_low_word(x.abs()) / 4.0,
        _ => 0.28125,
    };
    let rest = z * (z * polynomial(z.0, COSINE)) - Inline(x) * tail.unwrap_or(0.0);
    ((1.0 - Inline(estimate)) - ((0.5 * z - estimate) - rest)).0
}

pub fn tan(x: f64) -> f64 {
    let Some(Angle { quarters, head, tail }) = reduce(x) else { return f64::NAN };
    let (tail, is_cotangent) = (tail.unwrap_or(0.0), quarters & 1 != 0);
    if magnitude(head) < 0x3e30_0000 {
        return if is_cotangent { negative_reciprocal(head, tail) } else { head };
    }
    // Near an eighth of a turn, the series is for the distance from there.
    let (is_steep, sign) = (magnitude(head) >= 0x3fe5_9428, head.signum());
    let (x, y) = if is_steep { ((FRAC_PI_4 - head.abs()) + (PI_TAIL / 4.0 - sign * tail), 0.0) } else { (head, tail) };
    let (z, terms) = (x * x, |first| TANGENT.into_iter().skip(first).step_by(2));
    let (cube, series) = (z * x, polynomial(z * z, terms(1)) + z * polynomial(z * z, terms(2)));
    let r = (y + z * (cube * series + y)) + TANGENT[0] * cube;
    let w = x + r;
    match (is_steep, if is_cotangent { -1.0 } else { 1.0 }) {
        (true, v) => sign * (v - 2.0 * (x - (w * w / (w + v) - r))),
        _ if is_cotangent => negative_reciprocal(x, r),
        _ => w,
    }
}

/// `-1 / (head + tail)`, without the error of rounding the sum.
fn negative_reciprocal(head: f64, tail: f64) -> f64 {
    let rough = -1.0 / (head + tail);
    let (sum, quotient) = (without_low_word(head + tail), without_low_word(rough));
    quotient + rough * ((1.0 + quotient * sum) + quotient * (tail - (sum - head)))
}
