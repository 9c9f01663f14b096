//! Instructions on general registers.
//!
//! Each macro defines a family that takes the same operands. A row names the library's forms, smallest size first.

use crate::{
    Assembler, Cond, Mem, Operand, Reg, Size,
    encoder::{Encoder, Immediate, UNUSED_TRAP},
    rcx,
};
use cranelift_assembler_x64::{
    gpr::enc::{RAX, RCX, RDX},
    inst,
};

/// `register, register or memory`, `memory, register` and `register or memory, immediate`.
macro_rules! arithmetic {
    ($($name:ident: $load:tt $store:tt $immediate:tt $small_immediate:tt;)*) => {$(
        pub fn $name(&mut self, size: Size, dst: impl Into<Operand>, src: impl Into<Operand>) {
            fn emit(out: &mut Encoder, size: Size, dst: Operand, src: Operand) {
                match (dst, src) {
                    (_, Operand::Imm(value)) if is_small(size, value) => {
                        encode!(*out, size, $small_immediate(out.reg_or_mem(dst), Immediate(value)))
                    }
                    (_, Operand::Imm(value)) => encode!(*out, size, $immediate(out.reg_or_mem(dst), Immediate(value))),
                    (Operand::Reg(dst), _) => encode!(*out, size, $load(dst.number(), out.reg_or_mem(src))),
                    _ => encode!(*out, size, $store(out.reg_or_mem(dst), src.reg())),
                }
            }
            emit(&mut self.out, size, dst.into(), src.into());
        }
    )*};
}

/// Whether an instruction of this size has a shorter form for the value.
fn is_small(size: Size, value: i32) -> bool {
    size >= Size::D && i8::try_from(value).is_ok()
}

/// `register, register or memory`
macro_rules! into_register {
    ($($name:ident: $forms:tt;)*) => {$(
        pub fn $name(&mut self, size: Size, dst: impl Into<Operand>, src: impl Into<Operand>) {
            encode!(self.out, size, $forms(dst.into().reg(), self.out.reg_or_mem(src.into())));
        }
    )*};
}

/// `register or memory, immediate or rcx`
macro_rules! shifts {
    ($($name:ident: $by_immediate:tt $by_rcx:tt;)*) => {$(
        pub fn $name(&mut self, size: Size, dst: impl Into<Operand>, count: impl Into<Operand>) {
            let dst = self.out.reg_or_mem(dst.into());
            match count.into() {
                Operand::Imm(count) => encode!(self.out, size, $by_immediate(dst, Immediate(count))),
                Operand::Reg(count) if count == rcx => encode!(self.out, size, $by_rcx(dst, RCX)),
                other => panic!("a shift count is an immediate or rcx, not {other:?}"),
            }
        }
    )*};
}

/// `register, register or memory, register`
macro_rules! bmi_shifts {
    ($($name:ident: $forms:tt;)*) => {$(
        /// Needs BMI2. Leaves the flags alone.
        pub fn $name(&mut self, size: Size, dst: Reg, src: impl Into<Operand>, count: Reg) {
            encode!(self.out, size, $forms(dst.number(), self.out.reg_or_mem(src.into()), count.number()));
        }
    )*};
}

/// `register or memory`, between the operands that the library spells out.
macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident: $forms:tt ($($before:ident,)* _ $(, $after:ident)*);)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, size: Size, operand: impl Into<Operand>) {
            encode!(self.out, size, $forms($($before,)* self.out.reg_or_mem(operand.into()) $(, $after)*));
        }
    )*};
}

impl Assembler {
    arithmetic! {
        add: [addb_rm addw_rm addl_rm addq_rm] [addb_mr addw_mr addl_mr addq_mr]
             [addb_mi addw_mi addl_mi addq_mi_sxl] [addl_mi_sxb addq_mi_sxb];
        sub: [subb_rm subw_rm subl_rm subq_rm] [subb_mr subw_mr subl_mr subq_mr]
             [subb_mi subw_mi subl_mi subq_mi_sxl] [subl_mi_sxb subq_mi_sxb];
        and: [andb_rm andw_rm andl_rm andq_rm] [andb_mr andw_mr andl_mr andq_mr]
             [andb_mi andw_mi andl_mi andq_mi_sxl] [andl_mi_sxb andq_mi_sxb];
        or:  [orb_rm orw_rm orl_rm orq_rm] [orb_mr orw_mr orl_mr orq_mr]
             [orb_mi orw_mi orl_mi orq_mi_sxl] [orl_mi_sxb orq_mi_sxb];
        xor: [xorb_rm xorw_rm xorl_rm xorq_rm] [xorb_mr xorw_mr xorl_mr xorq_mr]
             [xorb_mi xorw_mi xorl_mi xorq_mi_sxl] [xorl_mi_sxb xorq_mi_sxb];
        cmp: [cmpb_rm cmpw_rm cmpl_rm cmpq_rm] [cmpb_mr cmpw_mr cmpl_mr cmpq_mr]
             [cmpb_mi cmpw_mi cmpl_mi cmpq_mi] [cmpl_mi_sxb cmpq_mi_sxb];
    }

    into_register! {
        popcnt: [popcntw_rm popcntl_rm popcntq_rm];
        lzcnt: [lzcntw_rm lzcntl_rm lzcntq_rm];
        tzcnt: [tzcntw_a tzcntl_a tzcntq_a];
        bsf: [bsfw_rm bsfl_rm bsfq_rm];
        bsr: [bsrw_rm bsrl_rm bsrq_rm];
    }

    shifts! {
        shl: [shlb_mi shlw_mi shll_mi shlq_mi] [shlb_mc shlw_mc shll_mc shlq_mc];
        shr: [shrb_mi shrw_mi shrl_mi shrq_mi] [shrb_mc shrw_mc shrl_mc shrq_mc];
        sar: [sarb_mi sarw_mi sarl_mi sarq_mi] [sarb_mc sarw_mc sarl_mc sarq_mc];
        rol: [rolb_mi rolw_mi roll_mi rolq_mi] [rolb_mc rolw_mc roll_mc rolq_mc];
        ror: [rorb_mi rorw_mi rorl_mi rorq_mi] [rorb_mc rorw_mc rorl_mc rorq_mc];
    }

    bmi_shifts! {
        shlx: [shlxl_rmv shlxq_rmv];
        shrx: [shrxl_rmv shrxq_rmv];
        sarx: [sarxl_rmv sarxq_rmv];
    }

    unary! {
        neg: [negb_m negw_m negl_m negq_m] (_);
        not: [notb_m notw_m notl_m notq_m] (_);
        /// Divides `rdx:rax`, unsigned: the quotient goes to `rax` and the remainder to `rdx`.
        div: [divw_m divl_m divq_m] (RAX, RDX, _, UNUSED_TRAP);
        /// The same, signed.
        idiv: [idivw_m idivl_m idivq_m] (RAX, RDX, _, UNUSED_TRAP);
        /// `rdx:rax = rax * operand`, unsigned.
        mul_wide: [mulw_m mull_m mulq_m] (RAX, RDX, _);
        /// The same, signed.
        imul_wide: [imulw_m imull_m imulq_m] (RAX, RDX, _);
    }

    pub fn mov(&mut self, size: Size, dst: impl Into<Operand>, src: impl Into<Operand>) {
        fn emit(out: &mut Encoder, size: Size, dst: Operand, src: Operand) {
            match (dst, src) {
                (Operand::Reg(dst), Operand::Imm(value)) if size == Size::D || size == Size::Q && value >= 0 => {
                    encode!(*out, movl_oi(dst.number(), Immediate(value)))
                }
                (_, Operand::Imm(value)) => {
                    encode!(*out, size, [movb_mi movw_mi movl_mi movq_mi_sxl](out.reg_or_mem(dst), Immediate(value)))
                }
                (Operand::Reg(dst), _) => {
                    encode!(*out, size, [movb_rm movw_rm movl_rm movq_rm](dst.number(), out.reg_or_mem(src)))
                }
                _ => encode!(*out, size, [movb_mr movw_mr movl_mr movq_mr](out.reg_or_mem(dst), src.reg())),
            }
        }
        emit(&mut self.out, size, dst.into(), src.into());
    }

    /// The shortest form that leaves the flags alone.
    pub fn mov_imm(&mut self, dst: Reg, value: u64) {
        if let Ok(value) = u32::try_from(value) {
            self.mov(Size::D, dst, value as i32);
        } else if let Ok(value) = i32::try_from(value as i64) {
            self.mov(Size::Q, dst, value);
        } else {
            encode!(self.out, movabsq_oi(dst.number(), value));
        }
    }

    pub fn movzx(&mut self, dst_size: Size, dst: Reg, src_size: Size, src: impl Into<Operand>) {
        use Size::*;
        // Writing a double word clears the upper half, so no form needs to be wider.
        encode!(self.out, (dst_size, src_size), {
            (W, B) => movzbw_rm, (D | Q, B) => movzbl_rm, (D | Q, W) => movzwl_rm, (Q, D) => movl_rm
        }(dst.number(), self.out.reg_or_mem(src.into())));
    }

    pub fn movsx(&mut self, dst_size: Size, dst: Reg, src_size: Size, src: impl Into<Operand>) {
        use Size::*;
        encode!(self.out, (dst_size, src_size), {
            (W, B) => movsbw_rm, (D, B) => movsbl_rm, (Q, B) => movsbq_rm,
            (D, W) => movswl_rm, (Q, W) => movswq_rm, (Q, D) => movslq_rm
        }(dst.number(), self.out.reg_or_mem(src.into())));
    }

    pub fn lea(&mut self, size: Size, dst: Reg, src: Mem) {
        encode!(self.out, size, [leaw_rm leal_rm leaq_rm](dst.number(), self.out.address(src.into())));
    }

    pub fn test(&mut self, size: Size, left: impl Into<Operand>, right: impl Into<Operand>) {
        let out = &mut self.out;
        match (left.into(), right.into()) {
            (left, Operand::Imm(mask)) => {
                encode!(*out, size, [testb_mi testw_mi testl_mi testq_mi](out.reg_or_mem(left), Immediate(mask)))
            }
            (other, Operand::Reg(reg)) | (Operand::Reg(reg), other) => {
                encode!(*out, size, [testb_mr testw_mr testl_mr testq_mr](out.reg_or_mem(other), reg.number()))
            }
            operands => panic!("test cannot take {operands:?}"),
        }
    }

    /// Atomic if one operand is in memory.
    pub fn xchg(&mut self, size: Size, left: impl Into<Operand>, right: impl Into<Operand>) {
        match (left.into(), right.into()) {
            (other, Operand::Reg(reg)) | (Operand::Reg(reg), other) => {
                self.out.like_store(sized_opcode(0x86, size), size, other, reg.number())
            }
            operands => panic!("xchg cannot take {operands:?}"),
        }
    }

    pub fn inc(&mut self, size: Size, operand: impl Into<Operand>) {
        self.out.like_store(sized_opcode(0xfe, size), size, operand.into(), 0);
    }

    pub fn dec(&mut self, size: Size, operand: impl Into<Operand>) {
        self.out.like_store(sized_opcode(0xfe, size), size, operand.into(), 1);
    }

    pub fn imul(&mut self, size: Size, dst: impl Into<Operand>, src: impl Into<Operand>) {
        match (dst.into(), src.into()) {
            (dst, Operand::Imm(factor)) => self.imul_imm(size, dst, dst, factor),
            (dst, src) => encode!(self.out, size, [imulw_rm imull_rm imulq_rm](dst.reg(), self.out.reg_or_mem(src))),
        }
    }

    /// `dst = src * factor`
    pub fn imul_imm(&mut self, size: Size, dst: impl Into<Operand>, src: impl Into<Operand>, factor: i32) {
        let (dst, src) = (dst.into().reg(), self.out.reg_or_mem(src.into()));
        if is_small(size, factor) {
            encode!(self.out, size, [imull_rmi_sxb imulq_rmi_sxb](dst, src, Immediate(factor)));
        } else {
            encode!(self.out, size, [imulw_rmi imull_rmi imulq_rmi_sxl](dst, src, Immediate(factor)));
        }
    }

    /// Fills `rdx` with the sign of `rax`: `cdq` or `cqo`.
    pub fn sign_extend_rax(&mut self, size: Size) {
        encode!(self.out, size, [cwtd_zo cltd_zo cqto_zo](RDX, RAX));
    }

    pub fn bswap(&mut self, size: Size, reg: impl Into<Operand>) {
        encode!(self.out, size, [bswapl_o bswapq_o](reg.into().reg()));
    }

    pub fn cmov(&mut self, cond: Cond, size: Size, dst: Reg, src: impl Into<Operand>) {
        let src = self.out.reg_or_mem(src.into());
        self.out.with_opcode(0x40 + cond as u8, |out| {
            encode!(*out, size, [cmovow_rm cmovol_rm cmovoq_rm](dst.number(), src));
        });
    }

    /// Writes 0 or 1 to the low byte only.
    pub fn set(&mut self, cond: Cond, dst: impl Into<Operand>) {
        let dst = self.out.reg_or_mem(dst.into());
        self.out.with_opcode(0x90 + cond as u8, |out| encode!(*out, seto_m(dst)));
    }

    /// Stores `src` if `dst` equals `rax`, and sets the zero flag; if not, loads `dst` into `rax`.
    pub fn lock_cmpxchg(&mut self, size: Size, dst: Mem, src: impl Into<Operand>) {
        let (dst, src) = (self.out.address(dst.into()), src.into().reg());
        encode!(self.out, size, [lock_cmpxchgb_mr lock_cmpxchgw_mr lock_cmpxchgl_mr lock_cmpxchgq_mr](dst, src, RAX));
    }

    /// Adds `src` to `dst`, and leaves the old value in `src`.
    pub fn lock_xadd(&mut self, size: Size, dst: Mem, src: impl Into<Operand>) {
        let (dst, src) = (self.out.address(dst.into()), src.into().reg());
        encode!(self.out, size, [lock_xaddb_mr lock_xaddw_mr lock_xaddl_mr lock_xaddq_mr](dst, src));
    }

    pub fn lock_add(&mut self, size: Size, dst: Mem, src: impl Into<Operand>) {
        const LOCK: u8 = 0xf0;
        self.data(&[LOCK]);
        self.add(size, dst, src);
    }

    /// Copies the low byte of the flags to `ah`.
    pub fn lahf(&mut self) {
        self.data(&[0x9f]);
    }

    /// Rotates right, and leaves the flags alone. Needs BMI2.
    pub fn rorx(&mut self, size: Size, dst: Reg, src: Reg, count: u8) {
        encode!(self.out, size, [rorxl_rmi rorxq_rmi](dst.number(), self.out.reg_or_mem(src.into()), count));
    }

    /// A full memory barrier that leaves the flags alone.
    pub fn fence(&mut self) {
        inst::mfence_zo::new().encode(&mut self.out);
    }
}

/// The opcode for larger operands follows the one for bytes.
fn sized_opcode(for_bytes: u8, size: Size) -> u8 {
    for_bytes + u8::from(size != Size::B)
}
