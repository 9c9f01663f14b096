//! Floating-point and vector instructions: SSE, and the little of x87 that a remainder needs.

use crate::{Assembler, Mem, Operand, Precision, Reg, Size, Xmm};

/// `xmm, xmm or memory`, on the lowest element.
macro_rules! scalar {
    ($($(#[$doc:meta])* $name:ident: $forms:tt;)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, precision: Precision, dst: Xmm, src: impl Into<Operand>) {
            encode!(self.out, precision, $forms(dst.number(), self.out.xmm_or_mem(src.into())));
        }
    )*};
}

/// `xmm, xmm or memory`, on all 128 bits.
macro_rules! packed {
    ($($name:ident: $form:ident;)*) => {$(
        /// An operand in memory must be aligned to 16 bytes.
        pub fn $name(&mut self, dst: Xmm, src: impl Into<Operand>) {
            encode!(self.out, $form(dst.number(), self.out.xmm_or_mem(src.into())));
        }
    )*};
}

impl Assembler {
    scalar! {
        fadd: [addss_a | addsd_a];
        fsub: [subss_a | subsd_a];
        fmul: [mulss_a | mulsd_a];
        fdiv: [divss_a | divsd_a];
        fsqrt: [sqrtss_a | sqrtsd_a];
        /// Gives `src` if either is NaN or both are zeros.
        fmin: [minss_a | minsd_a];
        /// Gives `src` if either is NaN or both are zeros.
        fmax: [maxss_a | maxsd_a];
        /// Sets the flags as an unsigned comparison does; NaN sets zero, parity and carry.
        fcompare: [ucomiss_a | ucomisd_a];
        /// Converts to `precision` from the other one.
        float_to_float: [cvtsd2ss_a | cvtss2sd_a];
    }

    packed! {
        fand: andps_a;
        for_: orps_a;
        fxor: xorps_a;
        pcmpeqb: pcmpeqb_a;
    }

    /// Between registers it copies all 128 bits, so as not to wait for the old value of `dst`.
    pub fn fmov(&mut self, precision: Precision, dst: impl Into<Operand>, src: impl Into<Operand>) {
        let out = &mut self.out;
        match (dst.into(), src.into()) {
            (Operand::Xmm(dst), Operand::Xmm(src)) => encode!(*out, movaps_a(dst.number(), src.number())),
            (Operand::Xmm(dst), src) => {
                encode!(*out, precision, [movss_a_m | movsd_a_m](dst.number(), out.address(src)))
            }
            (dst, src) => encode!(*out, precision, [movss_c_m | movsd_c_m](out.address(dst), src.xmm())),
        }
    }

    /// Moves 32 or 64 bits between an XMM register and a general one, unconverted.
    pub fn movbits(&mut self, size: Size, dst: impl Into<Operand>, src: impl Into<Operand>) {
        let out = &mut self.out;
        match (dst.into(), src.into()) {
            (Operand::Xmm(dst), src) => encode!(*out, size, [movd_a movq_a](dst.number(), out.reg_or_mem(src))),
            (dst, src) => encode!(*out, size, [movd_b movq_b](out.reg_or_mem(dst), src.xmm())),
        }
    }

    /// Moves 128 bits, at any alignment.
    pub fn vmov(&mut self, dst: impl Into<Operand>, src: impl Into<Operand>) {
        match (dst.into(), src.into()) {
            (Operand::Xmm(dst), src) => encode!(self.out, movdqu_a(dst.number(), self.out.xmm_or_mem(src))),
            (dst, src) => encode!(self.out, movdqu_b(self.out.xmm_or_mem(dst), src.xmm())),
        }
    }

    /// Gathers the top bit of each byte.
    pub fn pmovmskb(&mut self, dst: Reg, src: Xmm) {
        encode!(self.out, pmovmskb_rm(dst.number(), src.number()));
    }

    /// Rounds to a whole number. `mode` is 0 for the nearest, 1 for down, 2 for up and 3 for towards zero. Needs SSE4.1.
    pub fn fround(&mut self, precision: Precision, dst: Xmm, src: impl Into<Operand>, mode: u8) {
        encode!(self.out, precision, [roundss_rmi | roundsd_rmi](dst.number(), self.out.xmm_or_mem(src.into()), mode));
    }

    /// `sum += left * right`, rounded once. Needs FMA.
    pub fn fma(&mut self, precision: Precision, sum: Xmm, left: Xmm, right: impl Into<Operand>) {
        let right = self.out.xmm_or_mem(right.into());
        encode!(self.out, precision, [vfmadd231ss_a | vfmadd231sd_a](sum.number(), left.number(), right));
    }

    pub fn int_to_float(&mut self, precision: Precision, dst: Xmm, size: Size, src: impl Into<Operand>) {
        use {Precision::*, Size::*};
        encode!(self.out, (precision, size), {
            (Single, D) => cvtsi2ssl_a, (Single, Q) => cvtsi2ssq_a, (Double, D) => cvtsi2sdl_a, (Double, Q) => cvtsi2sdq_a
        }(dst.number(), self.out.reg_or_mem(src.into())));
    }

    /// Truncates. NaN and whatever does not fit give the least integer.
    pub fn float_to_int(&mut self, size: Size, dst: Reg, precision: Precision, src: impl Into<Operand>) {
        use {Precision::*, Size::*};
        encode!(self.out, (precision, size), {
            (Single, D) => cvttss2si_a, (Single, Q) => cvttss2si_aq,
            (Double, D) => cvttsd2si_a, (Double, Q) => cvttsd2si_aq
        }(dst.number(), self.out.xmm_or_mem(src.into())));
    }

    /// Pushes on the x87 stack.
    pub fn fld(&mut self, precision: Precision, src: Mem) {
        self.out.like_store(x87_opcode(precision), Size::D, src.into(), 0);
    }

    /// Pops from the x87 stack.
    pub fn fstp(&mut self, precision: Precision, dst: Mem) {
        self.out.like_store(x87_opcode(precision), Size::D, dst.into(), 3);
    }

    /// One step of `st0 %= st1`. Bit 10 of the status word stays set until the remainder is complete.
    pub fn fprem(&mut self) {
        self.data(&[0xd9, 0xf8]);
    }

    /// Reads the x87 status word.
    pub fn fnstsw_ax(&mut self) {
        self.data(&[0xdf, 0xe0]);
    }

    /// Drops the top of the x87 stack.
    pub fn fpop(&mut self) {
        self.data(&[0xdd, 0xd8]);
    }
}

fn x87_opcode(precision: Precision) -> u8 {
    match precision {
        Precision::Single => 0xd9,
        Precision::Double => 0xdd,
    }
}
