//! `java.lang.StrictMath`, which is specified to give the very bits that the fdlibm library gives.
//!
//! The `libm` crate does for some functions. It rounds differently for those written here, which follow the formulas,
//! thresholds and coefficients of fdlibm 5.3. The order of their operations is part of the result.

pub mod elementary;
pub mod hyperbolic;
mod inline;
pub mod inverse;
pub mod logarithm;
mod reduction;
mod trigonometry;

use crate::prelude::*;
use inline::Inline;

/// As [`magnitude`] gives it.
const ONE: u32 = 0x3ff0_0000;
/// What [`PI`](core::f64::consts::PI) lacks of the true number.
const PI_TAIL: f64 = 1.2246467991473532e-16;
/// In two parts, of which the first gives an exact product with any exponent.
const LN_2: (f64, f64) = (0.6931471803691238, 1.9082149292705877e-10);

natives! {
    "java/lang/Math" {
        "sin" => |_: &mut Thread, x| on_bits(x, elementary::sin),
        "cos" => |_: &mut Thread, x| on_bits(x, elementary::cos),
        "tan" => |_: &mut Thread, x| on_bits(x, elementary::tan),
        "exp" => |_: &mut Thread, x| on_bits(x, elementary::exp),
        "log" => |_: &mut Thread, x| on_bits(x, elementary::log),
        "log10" => |_: &mut Thread, x| on_bits(x, elementary::log10),
        "pow" => |_: &mut Thread, x, y: f64| on_bits(x, |x| elementary::pow(x, y.to_bits())),
    }
    "java/lang/StrictMath" {
        "sin" => |_: &mut Thread, x| trigonometry::sin(x),
        "cos" => |_: &mut Thread, x| trigonometry::cos(x),
        "tan" => |_: &mut Thread, x| trigonometry::tan(x),
        "asin" => |_: &mut Thread, x| inverse::asin(x),
        "acos" => |_: &mut Thread, x| inverse::acos(x),
        "atan" => |_: &mut Thread, x| inverse::atan(x),
        "atan2" => |_: &mut Thread, y, x| inverse::atan2(y, x),
        "sinh" => |_: &mut Thread, x| hyperbolic::sinh(x),
        "cosh" => |_: &mut Thread, x| hyperbolic::cosh(x),
        "tanh" => |_: &mut Thread, x| hyperbolic::tanh(x),
        "log" => |_: &mut Thread, x| logarithm::log(x),
        "log10" => |_: &mut Thread, x| logarithm::log10(x),
        "log1p" => |_: &mut Thread, x| logarithm::log1p(x),
        "expm1" => |_: &mut Thread, x| hyperbolic::expm1(x),
        "sqrt" => |_: &mut Thread, x| libm::sqrt(x),
        "IEEEremainder" => |_: &mut Thread, x, y| libm::remainder(x, y),
    }
}

/// Whether a method of the boot loader is native here, though the library has code for it that calls `StrictMath`.
pub fn replaces_code(class: &[u8], name: &[u8]) -> bool {
    let (math, functions) = NATIVES[0];
    class == math.as_bytes() && functions.iter().any(|(function, _)| function.as_bytes() == name)
}

fn on_bits(x: f64, function: impl Fn(u64) -> u64) -> Value {
    Value::Double(function(x.to_bits()))
}

/// The upper 32 bits of `|x|`, in which the thresholds are given.
fn magnitude(x: f64) -> u32 {
    (x.abs().to_bits() >> 32) as u32
}

fn without_low_word(x: f64) -> f64 {
    f64::from_bits(x.to_bits() >> 32 << 32)
}

/// By Horner's rule; the constant term comes first.
#[inline(always)]
fn polynomial(x: f64, coefficients: impl IntoIterator<Item = f64, IntoIter: DoubleEndedIterator>) -> f64 {
    coefficients
        .into_iter()
        .rev()
        .map(Inline)
        .reduce(|sum, coefficient| coefficient + Inline(x) * sum)
        .map_or(0.0, |sum| sum.0)
}
