//! AVX2, on the 256 bits of which an [`Xmm`] names the lower half. The encoding library stops at 128.

use crate::{Assembler, Mem, Operand, Precision, Reg, Size, Xmm, rsp};

/// An operation on each lane of two vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanewise {
    Add(Size),
    Sub(Size),
    /// Of words or double words.
    Mul(Size),
    And,
    Or,
    Xor,
    /// Of signed double words.
    Min,
    Max,
    /// Of double or quad words, each by its own count.
    Shl(Size),
    Shr(Size),
    /// Of double words.
    Sar,
    FloatAdd(Precision),
    FloatSub(Precision),
    FloatMul(Precision),
    FloatDiv(Precision),
}

/// The opcode map (`0f`, `0f 38` or `0f 3a`), the implied prefix (none, `66` or `f3`), the W bit and the opcode.
type Opcode = (u8, u8, bool, u8);

impl Lanewise {
    fn opcode(self) -> Opcode {
        let integer = |map, opcode| (map, 1, false, opcode);
        let float = |precision, opcode| (1, u8::from(precision == Precision::Double), false, opcode);
        match self {
            Self::Add(size) => integer(1, [0xfc, 0xfd, 0xfe, 0xd4][size as usize]),
            Self::Sub(size) => integer(1, 0xf8 + size as u8),
            Self::Mul(Size::W) => integer(1, 0xd5),
            Self::Mul(_) => integer(2, 0x40),
            Self::And => integer(1, 0xdb),
            Self::Or => integer(1, 0xeb),
            Self::Xor => integer(1, 0xef),
            Self::Min => integer(2, 0x39),
            Self::Max => integer(2, 0x3d),
            Self::Shl(size) => (2, 1, size == Size::Q, 0x47),
            Self::Shr(size) => (2, 1, size == Size::Q, 0x45),
            Self::Sar => integer(2, 0x46),
            Self::FloatAdd(precision) => float(precision, 0x58),
            Self::FloatSub(precision) => float(precision, 0x5c),
            Self::FloatMul(precision) => float(precision, 0x59),
            Self::FloatDiv(precision) => float(precision, 0x5e),
        }
    }
}

impl Assembler {
    pub const VECTOR_SIZE: i32 = 32;

    pub fn lanewise(&mut self, op: Lanewise, dst: Xmm, left: Xmm, right: Xmm) {
        self.vex(op.opcode(), dst, left.number(), right.into());
    }

    /// At any alignment.
    pub fn load_vector(&mut self, dst: Xmm, src: Mem) {
        self.vex((1, 2, false, 0x6f), dst, 0, src.into());
    }

    pub fn store_vector(&mut self, dst: Mem, src: Xmm) {
        self.vex((1, 2, false, 0x7f), src, 0, dst.into());
    }

    /// Fills each lane with the lowest of `src`.
    pub fn broadcast(&mut self, size: Size, dst: Xmm, src: Xmm) {
        self.vex((2, 1, false, [0x78, 0x79, 0x58, 0x59][size as usize]), dst, 0, src.into());
    }

    /// Exchanges each run of 4, 8 or 16 bytes with its neighbour.
    pub fn swap_neighbours(&mut self, bytes: u8, dst: Xmm, src: Xmm) {
        const PERMUTE_QUAD_WORDS: Opcode = (3, 1, true, 0x00);
        const SHUFFLE_DOUBLE_WORDS: Opcode = (1, 1, false, 0x70);
        self.vex(if bytes == 16 { PERMUTE_QUAD_WORDS } else { SHUFFLE_DOUBLE_WORDS }, dst, 0, src.into());
        self.data(&[if bytes == 4 { 0b10_11_00_01 } else { 0b01_00_11_10 }]);
    }

    /// Scalar code is slow while the upper halves are in use.
    pub fn vzeroupper(&mut self) {
        self.data(&[0xc5, 0xf8, 0x77]);
    }

    /// Always in the three-byte form, and for memory with an index byte and a 32-bit displacement.
    fn vex(&mut self, (map, prefix, w, opcode): Opcode, reg: Xmm, second: u8, last: Operand) {
        let (base, index) = match last {
            Operand::Mem(Mem { base: Some(base), index, .. }) => (base.number(), Reg::number(index.unwrap_or(rsp))),
            _ => (last.xmm(), 0),
        };
        let extensions = (reg.number() >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        self.data(&[0xc4, !extensions << 5 | map, u8::from(w) << 7 | (!second & 15) << 3 | 0b100 | prefix, opcode]);
        let reg = (reg.number() & 7) << 3;
        let Operand::Mem(Mem { scale_log2, displacement, .. }) = last else {
            return self.data(&[0xc0 | reg | base & 7]);
        };
        self.data(&[0x84 | reg, scale_log2 << 6 | (index & 7) << 3 | base & 7]);
        self.data(&displacement.to_le_bytes());
    }
}
