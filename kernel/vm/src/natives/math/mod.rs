//! `java.lang.StrictMath`, which is specified to give the very bits that the fdlibm library gives.
//!
//! The `libm` crate does for some functions. It rounds differently for those written here, which follow the formulas,
//! thresholds and coefficients of fdlibm 5.3. The order of their operations is part of the result.

mod hyperbolic;
mod logarithm;
mod reduction;
mod trigonometry;

use crate::prelude::*;

natives! {
    "java/lang/StrictMath" {
        "sin" => |_: &mut Thread, x| trigonometry::sin(x),
        "cos" => |_: &mut Thread, x| trigonometry::cos(x),
        "tan" => |_: &mut Thread, x| trigonometry::tan(x),
        "asin" => |_: &mut Thread, x| libm::asin(x),
        "acos" => |_: &mut Thread, x| libm::acos(x),
        "atan" => |_: &mut Thread, x| libm::atan(x),
        "atan2" => |_: &mut Thread, y, x| trigonometry::atan2(y, x),
        "sinh" => |_: &mut Thread, x| hyperbolic::sinh(x),
        "cosh" => |_: &mut Thread, x| hyperbolic::cosh(x),
        "tanh" => |_: &mut Thread, x| hyperbolic::tanh(x),
        "log" => |_: &mut Thread, x| logarithm::log(x),
        "log10" => |_: &mut Thread, x| logarithm::log10(x),
        "log1p" => |_: &mut Thread, x| logarithm::log1p(x),
        "expm1" => |_: &mut Thread, x| libm::expm1(x),
        "sqrt" => |_: &mut Thread, x| libm::sqrt(x),
        "IEEEremainder" => |_: &mut Thread, x, y| libm::remainder(x, y),
    }
}

/// The upper 32 bits of `|x|`, in which the thresholds are given.
fn magnitude(x: f64) -> u32 {
    (x.abs().to_bits() >> 32) as u32
}

fn without_low_word(x: f64) -> f64 {
    f64::from_bits(x.to_bits() >> 32 << 32)
}

/// By Horner's rule; the constant term comes first.
fn polynomial(x: f64, coefficients: impl IntoIterator<Item = f64, IntoIter: DoubleEndedIterator>) -> f64 {
    coefficients.into_iter().rev().reduce(|sum, coefficient| coefficient + x * sum).unwrap_or(0.0)
}
