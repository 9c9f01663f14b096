//! Arithmetic that is an instruction even on a soft-float target, where each operator on an `f64` is a call.

use core::ops::{Add, Div, Mul, Sub};

#[derive(Clone, Copy)]
pub struct Inline(pub f64);

macro_rules! operators {
    ($($name:ident $method:ident $instruction:literal)*) => {$(
        impl $name for Inline {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                if cfg!(target_feature = "sse2") {
                    return Self(self.0.$method(other.0));
                }
                let mut bits = self.0.to_bits();
                // SAFETY: every x86-64 CPU has these, and generated code expects Rust to clobber the registers.
                unsafe {
                    core::arch::asm!(
                        "movq xmm0, {0}", "movq xmm1, {1}", concat!($instruction, " xmm0, xmm1"), "movq {0}, xmm0",
                        inout(reg) bits, in(reg) other.0.to_bits(), out("xmm0") _, out("xmm1") _,
                        options(pure, nomem, nostack, preserves_flags),
                    );
                }
                Self(f64::from_bits(bits))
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
