//! The hyperbolic functions, from `exp` and `expm1`.

use super::magnitude;
use libm::{exp, expm1};

/// Below 2^-55 `tanh` gives its argument, and below 2^-28 `sinh` does.
const MINUTE: u32 = 0x3c80_0000;
const TINY: u32 = 0x3e30_0000;
const HALF_LN_2: u32 = 0x3fd6_2e43;
const ONE: u32 = 0x3ff0_0000;
/// From 22 on, `exp(-x)` no longer shows beside `exp(x)`.
const LARGE: u32 = 0x4036_0000;
/// From here `exp(x)` overflows, though half of it may not.
const LN_MAX: u32 = 0x4086_2e42;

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
            let t = expm1(x.abs());
            0.5 * if size < ONE { 2.0 * t - t * t / (t + 1.0) } else { t + t / (t + 1.0) }
        }
        _ => half_exp(x.abs()),
    };
    result.copysign(x)
}

pub fn cosh(x: f64) -> f64 {
    match magnitude(x) {
        ..HALF_LN_2 => {
            let t = expm1(x.abs());
            1.0 + t * t / (2.0 * (1.0 + t))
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
            let t = expm1(-2.0 * x.abs());
            -t / (t + 2.0)
        }
        _ => 1.0 - 2.0 / (expm1(2.0 * x.abs()) + 2.0),
    };
    result.copysign(x)
}
