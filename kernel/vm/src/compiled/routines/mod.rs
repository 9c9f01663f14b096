//! The Rust functions that compiled code calls directly, in place of library methods.
//!
//! A routine reaches no safepoint, so it may hold arrays by their addresses. It gets the method's arguments as words,
//! and checks them itself: what it declines is left to the method's own code, which throws the right exception.

mod big_integers;
mod strings;

use crate::natives::math::{elementary, hyperbolic, inverse, logarithm};
use bytemuck::Pod;
use hotplate_heap::{ARRAY_BASE, LENGTH_OFFSET};
use hotplate_jit::Routine;

macro_rules! routines {
    ($($name:ident => |$arguments:pat_param| $body:expr,)*) => {
        const COUNT: usize = [$(Routine::$name),*].len();

        /// The functions' addresses, by [`Routine`].
        pub fn table() -> [usize; COUNT] {
            let mut table = [0; COUNT];
            $(table[Routine::$name as usize] = {
                // Java's sixth argument is in the register that Rust has for the first.
                extern "sysv64" fn entry(f: u64, a: u64, b: u64, c: u64, d: u64, e: u64) -> u64 {
                    let $arguments = [a, b, c, d, e, f].map(Word);
                    Option::unwrap_or($body, Routine::DECLINED as u64)
                }
                entry as *const () as usize
            };)*
            table
        }
    };
}

routines! {
    Sin => |[x, ..]| Some(elementary::sin(x.0)),
    Cos => |[x, ..]| Some(elementary::cos(x.0)),
    Tan => |[x, ..]| Some(elementary::tan(x.0)),
    Exp => |[x, ..]| Some(elementary::exp(x.0)),
    Log => |[x, ..]| Some(elementary::log(x.0)),
    Log10 => |[x, ..]| Some(elementary::log10(x.0)),
    Pow => |[x, y, ..]| Some(elementary::pow(x.0, y.0)),
    StrictLog => |[x, ..]| Some(logarithm::log(x.double()).to_bits()),
    Asin => |[x, ..]| Some(inverse::asin(x.double()).to_bits()),
    Acos => |[x, ..]| Some(inverse::acos(x.double()).to_bits()),
    Atan => |[x, ..]| Some(inverse::atan(x.double()).to_bits()),
    Sinh => |[x, ..]| Some(hyperbolic::sinh(x.double()).to_bits()),
    Cosh => |[x, ..]| Some(hyperbolic::cosh(x.double()).to_bits()),
    Tanh => |[x, ..]| Some(hyperbolic::tanh(x.double()).to_bits()),
    Expm1 => |[x, ..]| Some(hyperbolic::expm1(x.double()).to_bits()),
    Log1p => |[x, ..]| Some(logarithm::log1p(x.double()).to_bits()),
    Atan2 => |[y, x, ..]| Some(inverse::atan2(y.double(), x.double()).to_bits()),
    Crc32 => |[sum, byte, ..]| Some(zlib_rs::crc32::crc32(sum.0 as u32, &[byte.0 as u8]).into()),
    Adler32 => |[sum, byte, ..]| Some(zlib_rs::adler32::adler32(sum.0 as u32, &[byte.0 as u8]).into()),
    NanoTime => |_| Some(crate::prelude::platform().monotonic_time().as_nanos() as u64),
    IndexOfChar => |arguments| strings::index_of_char(arguments),
    IndexOf => |arguments| strings::index_of(arguments),
    HasNegatives => |arguments| strings::has_negatives(arguments),
    Inflate => |arguments| strings::inflate(arguments),
    Compress => |arguments| strings::compress(arguments),
    Multiply => |[x, x_length, y, y_length, z, _]| big_integers::multiply([x, x_length], [y, y_length], z),
    Square => |[x, length, z, ..]| big_integers::multiply([x, length], [x, length], z),
    MontgomeryMultiply => |arguments| big_integers::montgomery(arguments),
    MontgomerySquare => |[a, modulus, length, inverse, z, _]| big_integers::montgomery([a, a, modulus, length, inverse, z]),
}

/// An argument. Only `routines!` makes one, and each routine takes it for the type that its method declares.
#[derive(Clone, Copy)]
struct Word(u64);

impl Word {
    const ZERO: Self = Self(0);

    fn double(self) -> f64 {
        f64::from_bits(self.0)
    }

    /// A negative int is too large for any array.
    fn index(self) -> usize {
        self.0 as u32 as usize
    }

    /// None for null, and for a range that does not fit.
    fn range<T>(self, start: Self, length: usize) -> Option<*mut [T]> {
        let array = Some(self.index()).filter(|&array| array != 0)?;
        // SAFETY: the argument is an array.
        let fits = start.index() + length <= unsafe { *((array + LENGTH_OFFSET as usize) as *const u32) } as usize;
        let elements = (array + ARRAY_BASE as usize) as *mut T;
        fits.then(|| core::ptr::slice_from_raw_parts_mut(elements.wrapping_add(start.index()), length))
    }

    fn elements<T: Pod>(&self, start: Self, length: usize) -> Option<&[T]> {
        // SAFETY: the range is within an array of `T`, which stays where it is until the routine has returned.
        self.range(start, length).map(|range| unsafe { &*range })
    }

    /// # Safety
    /// No other slice of the array is in use.
    unsafe fn elements_mut<T: Pod>(&mut self, start: Self, length: usize) -> Option<&mut [T]> {
        // SAFETY: as above, and the caller's promise.
        self.range(start, length).map(|range| unsafe { &mut *range })
    }
}
