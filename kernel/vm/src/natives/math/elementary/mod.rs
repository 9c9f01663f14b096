//! The elementary functions of `java.lang.Math`, from bits to bits, for the interpreter and for compiled code alike.
//!
//! They compute in fixed point, with about nine bits to spare, so nearly every result is correctly rounded. Integers
//! are the fast way here: the kernel's Rust has no floating-point unit, and an emulator calls a helper for each
//! floating-point instruction. "Qn" says that a number counts units of 2^-n. The tables are computed by the compiler.
//! A platform that has the C library uses that instead, where it gives the same.

mod circular;
mod powers;

pub use powers::{log10, pow};

use hotplate_platform::{FloatFunctions, platform};

/// Kept here because an emulator takes long over a call of the platform.
static OF_PLATFORM: spin::Once<&FloatFunctions> = spin::Once::new();

/// Comes before any Java code runs.
pub fn prefer_platform() {
    platform().float_functions().map(|functions| OF_PLATFORM.call_once(|| functions));
}

macro_rules! either {
    ($($module:ident::$name:ident),*) => {$(
        #[inline]
        pub fn $name(x: u64) -> u64 {
            OF_PLATFORM.get().map_or_else(|| $module::$name(x), |functions| (functions.$name)(x))
        }
    )*};
}

either!(circular::sin, circular::cos, circular::tan, powers::exp, powers::log);

const SIGN: u64 = 1 << 63;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const INFINITY: u64 = f64::INFINITY.to_bits();
const ONE: u64 = 1f64.to_bits();

/// `mantissa * 2^(exponent - 63)`, where the mantissa's top bit is set.
#[derive(Clone, Copy)]
struct Wide {
    is_negative: bool,
    mantissa: u64,
    exponent: i32,
}

impl Wide {
    /// From a finite double that is not zero.
    #[inline(always)]
    fn of(bits: u64) -> Self {
        let field = ((bits & !SIGN) >> FRACTION_BITS) as i32;
        let mantissa = bits & ((1 << FRACTION_BITS) - 1) | u64::from(field != 0) << FRACTION_BITS;
        let shift = mantissa.leading_zeros();
        Self { is_negative: bits >= SIGN, mantissa: mantissa << shift, exponent: field.max(1) - 1012 - shift as i32 }
    }

    /// From `magnitude * 2^scale`, which is not zero.
    #[inline(always)]
    fn new(is_negative: bool, magnitude: u128, scale: i32) -> Self {
        let shift = magnitude.leading_zeros();
        Self { is_negative, mantissa: (magnitude << shift >> 64) as u64, exponent: scale + 127 - shift as i32 }
    }

    /// By a factor in Q62.
    #[inline(always)]
    fn times(self, factor: i64) -> Self {
        Self::new(self.is_negative, u128::from(self.mantissa) * factor as u128, self.exponent - 63 - 62)
    }

    /// To the nearest double, or the even one of two.
    #[inline(always)]
    fn round(self) -> u64 {
        let field = (self.exponent + 1023).min(0x7ff);
        let widened = u128::from(self.mantissa) << 64;
        let (field, scaled) = if field > 0 { (field, widened >> 11) } else { subnormal(widened, field) };
        let (kept, rest) = ((scaled >> 64) as u64, scaled as u64);
        let magnitude = ((field as u64 - 1) << FRACTION_BITS) + kept + u64::from(rest | kept & 1 > SIGN);
        magnitude.min(INFINITY) | u64::from(self.is_negative) << 63
    }
}

#[cold]
fn subnormal(mantissa: u128, field: i32) -> (i32, u128) {
    (1, mantissa >> (12 - field).min(65))
}

/// The upper half of a product.
fn high(a: i64, b: i64) -> i64 {
    ((i128::from(a) * i128::from(b)) >> 64) as i64
}

/// The upper two thirds of a product.
const fn high_wide(a: u128, b: u64) -> u128 {
    (a >> 64) * b as u128 + ((a as u64 as u128 * b as u128) >> 64)
}

/// The product of two numbers in Q116, for the tables.
const fn product(a: u128, b: u128) -> u128 {
    (high_wide(a, (b >> 64) as u64) + (high_wide(a, b as u64) >> 64)) << 12
}

/// With `x` in Q64, and the result in Q62. The coefficients are given by their reciprocals, the constant one first.
#[inline(always)]
fn series<const N: usize>(x: i64, reciprocals: [i64; N]) -> i64 {
    // The even and the odd terms make two chains that run side by side.
    let (square, mut sums) = (high(x, x), [0; 2]);
    for order in (0..N).rev() {
        sums[order % 2] = (1 << 62) / reciprocals[order] + high(square, sums[order % 2]);
    }
    sums[0] + high(x, sums[1])
}

/// Fills a table at compile time.
macro_rules! table {
    ($zero:expr; $length:expr, |$index:ident| $entry:expr) => {{
        let (mut entries, mut $index) = ([$zero; $length], 0);
        while $index < $length {
            entries[$index] = $entry;
            $index += 1;
        }
        entries
    }};
}
use table;
