//! The inverse circular functions. Each moves its argument to where a short series holds, and adds back an angle.

use super::{Inline, ONE, PI_TAIL, magnitude, polynomial, without_low_word};
use core::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

const HALF: u32 = 0x3fe0_0000;
const QUARTER_TAIL: f64 = PI_TAIL / 2.0;
/// `asin(x) / x - 1` is their quotient, in `x * x`.
const ARCSINE: ([f64; 6], [f64; 5]) = (
    [
        0.16666666666666666,
        -0.3255658186224009,
        0.20121253213486293,
        -0.04005553450067941,
        0.0007915349942898145,
        3.479331075960212e-05,
    ],
    [1.0, -2.403394911734414, 2.0209457602335057, -0.6882839716054533, 0.07703815055590194],
);
/// The odd and the even terms of `1 - atan(x) / x`.
const ARCTANGENT: ([f64; 6], [f64; 5]) = (
    [
        0.3333333333333293,
        0.14285714272503466,
        0.09090887133436507,
        0.06661073137387531,
        0.049768779946159324,
        0.016285820115365782,
    ],
    [-0.19999999999876483, -0.11111110405462356, -0.0769187620504483, -0.058335701337905735, -0.036531572744216916],
);

#[inline(always)]
fn arcsine_excess(square: Inline) -> Inline {
    square * polynomial(square.0, ARCSINE.0) / polynomial(square.0, ARCSINE.1)
}

/// For a cosine from 0.5 to 1: the sine of half its angle, and the square of that.
#[inline(always)]
fn halved(cosine: f64) -> (Inline, Inline) {
    let square = (1.0 - Inline(cosine.abs())) * 0.5;
    (square.sqrt(), square)
}

/// A square root as a short head, and a tail that makes up for the rounding too.
#[inline(always)]
fn in_two_parts(root: Inline, square: Inline) -> (Inline, Inline) {
    let head = Inline(without_low_word(root.0));
    (head, (square - head * head) / (root + head))
}

pub fn asin(x: f64) -> f64 {
    let angle = match magnitude(x) {
        ..0x3e40_0000 | ONE.. => return libm::asin(x),
        ..HALF => x + x * arcsine_excess(Inline(x) * x),
        size => {
            let (sine, square) = halved(x);
            let excess = arcsine_excess(square);
            if size >= 0x3fef_3333 {
                FRAC_PI_2 - (2.0 * (sine + sine * excess) - QUARTER_TAIL)
            } else {
                let (head, tail) = in_two_parts(sine, square);
                FRAC_PI_4 - (2.0 * sine * excess - (QUARTER_TAIL - 2.0 * tail) - (FRAC_PI_4 - 2.0 * head))
            }
        }
    };
    angle.0.copysign(x)
}

pub fn acos(x: f64) -> f64 {
    let angle = match magnitude(x) {
        ..=0x3c60_0000 | ONE.. => return libm::acos(x),
        ..HALF => FRAC_PI_2 - (x - (QUARTER_TAIL - x * arcsine_excess(Inline(x) * x))),
        _ => {
            let (sine, square) = halved(x);
            let excess = arcsine_excess(square) * sine;
            if x.is_sign_negative() {
                PI - 2.0 * (sine + (excess - QUARTER_TAIL))
            } else {
                let (head, tail) = in_two_parts(sine, square);
                2.0 * (head + (excess + tail))
            }
        }
    };
    angle.0
}

pub fn atan(x: f64) -> f64 {
    let size = Inline(x.abs());
    // The tangent of what is left beside a known angle, and that angle in two parts.
    let (rest, head, tail) = match magnitude(x) {
        ..0x3e40_0000 | 0x4410_0000.. => return libm::atan(x),
        0x3e40_0000..0x3fdc_0000 => (size, 0.0, 0.0),
        0x3fdc_0000..0x3fe6_0000 => ((2.0 * size - 1.0) / (2.0 + size), 0.4636476090008061, 2.2698777452961687e-17),
        0x3fe6_0000..0x3ff3_0000 => ((size - 1.0) / (size + 1.0), FRAC_PI_4, PI_TAIL / 4.0),
        0x3ff3_0000..0x4003_8000 => ((size - 1.5) / (1.0 + 1.5 * size), 0.982793723247329, 1.3903311031230998e-17),
        _ => (-1.0 / size, FRAC_PI_2, QUARTER_TAIL),
    };
    let square = rest * rest;
    let fourth = square * square;
    let lack = square * polynomial(fourth.0, ARCTANGENT.0) + fourth * polynomial(fourth.0, ARCTANGENT.1);
    (head - (rest * lack - tail - rest)).0.copysign(x)
}

pub fn atan2(y: f64, x: f64) -> f64 {
    let is_ordinary = |x: f64| (1..f64::INFINITY.to_bits()).contains(&x.abs().to_bits());
    if x.to_bits() == 1f64.to_bits() || !is_ordinary(x) || !is_ordinary(y) {
        return libm::atan2(y, x);
    }
    let from_axis = match (magnitude(y) as i32 - magnitude(x) as i32) >> 20 {
        61.. => FRAC_PI_2 + 0.5 * PI_TAIL,
        ..-60 if x.is_sign_negative() => 0.0,
        _ => atan((Inline(y) / x).0.abs()),
    };
    if x.is_sign_positive() { from_axis } else { (PI - (Inline(from_axis) - PI_TAIL)).0 }.copysign(y)
}
