//! Arithmetic that is an instruction even on a soft-float target, where each operator on an `f64` is a call.

use core::ops::{Add, Div, Mul, Neg, Sub};

#[derive(Clone, Copy)]
pub struct Inline(pub f64);

/// `left = instruction(left, right)`, or `if_hard` where the compiler knows the instruction itself.
macro_rules! sse {
    ($instruction:literal, $left:expr, $right:expr, $if_hard:expr) => {
        if cfg!(target_feature = "sse2") {
            Inline($if_hard)
        } else {
            let mut bits = $left.0.to_bits();
            // SAFETY: every x86-64 CPU has these, and generated code expects Rust to clobber the registers.
            unsafe {
                core::arch::asm!(
                    "movq xmm0, {0}", "movq xmm1, {1}", concat!($instruction, " xmm0, xmm1"), "movq {0}, xmm0",
                    inout(reg) bits, in(reg) $right.0.to_bits(), out("xmm0") _, out("xmm1") _,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            Inline(f64::from_bits(bits))
        }
    };
}

impl Inline {
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        sse!("sqrtsd", self, self, libm::sqrt(self.0))
    }
}

impl Neg for Inline {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $instruction:literal)*) => {$(
        impl $name for Inline {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                sse!($instruction, self, other, self.0.$method(other.0))
            }
        }

        impl $name<f64> for Inline {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self(other))
            }
        }

        impl $name<Inline> for f64 {
            type Output = Inline;

            #[inline(always)]
            fn $method(self, other: Inline) -> Inline {
                Inline(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add add "addsd"
    Sub sub "subsd"
    Mul mul "mulsd"
    Div div "divsd"
}
