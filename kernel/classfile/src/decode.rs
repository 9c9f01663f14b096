//! The one table of opcodes: from bytes to [`Op`].

use crate::bytecode::branch_target;
use crate::reader::{Reader, Truncated};
use crate::{Bci, BinaryOp, Condition, Instruction, InvokeKind, JavaType, Kind, Literal, Op, Shuffle, Switch};

pub(crate) const LDC2_W: u8 = 20;
const WIDE: u8 = 196;

/// The instruction at `bci` of verified or trusted code. Panics if there is none.
#[inline]
pub fn decode(code: &[u8], bci: Bci) -> Instruction<'_> {
    try_decode(code, bci).unwrap_or_else(|| panic!("malformed bytecode at bci {bci}"))
}

/// None for an unknown opcode, impossible operands, or an instruction that runs past the end.
pub fn try_decode(code: &[u8], bci: Bci) -> Option<Instruction<'_>> {
    let from_here = code.get(bci.index()..)?;
    let mut operands = Reader::new(from_here);
    let op = read_op(&mut operands, bci).ok()??;
    Some(Instruction { bci, length: u16::try_from(from_here.len() - operands.rest.len()).ok()?, op })
}

/// Every instruction of verified or trusted code, in order.
pub fn instructions(code: &[u8]) -> Instructions<'_> {
    instructions_from(code, Bci(0))
}

/// The instructions from `bci` to the end.
pub fn instructions_from(code: &[u8], bci: Bci) -> Instructions<'_> {
    Instructions { code, bci }
}

#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    code: &'a [u8],
    bci: Bci,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Instruction<'a>;

    #[inline]
    fn next(&mut self) -> Option<Instruction<'a>> {
        self.code.get(self.bci.index())?;
        let instruction = decode(self.code, self.bci);
        self.bci = instruction.next();
        Some(instruction)
    }
}

/// Opcodes come in families, and an opcode's position in its family indexes one of these.
mod family {
    use crate::{BinaryOp::*, Condition::*, InvokeKind::*, JavaType::*, Shuffle::*};

    pub const ELEMENTS: [super::JavaType; 8] = [Int, Long, Float, Double, Reference, Byte, Char, Short];
    pub const SHUFFLES: [super::Shuffle; 9] = [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap];
    pub const ARITHMETIC: [super::BinaryOp; 5] = [Add, Sub, Mul, Div, Rem];
    pub const BITWISE: [super::BinaryOp; 6] = [Shl, Shr, Ushr, And, Or, Xor];
    pub const CONVERSIONS: [super::JavaType; 15] =
        [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float, Byte, Char, Short];
    pub const CONDITIONS: [super::Condition; 6] = [Eq, Ne, Lt, Ge, Gt, Le];
    pub const INVOKES: [super::InvokeKind; 5] = [Virtual, Special, Static, Interface, Dynamic];
    /// By the operand of `newarray`, which begins at 4.
    pub const PRIMITIVES: [super::JavaType; 8] = [Boolean, Char, Float, Double, Byte, Short, Int, Long];
    pub const FLOATS: [u32; 3] = [0f32.to_bits(), 1f32.to_bits(), 2f32.to_bits()];
    pub const DOUBLES: [u64; 2] = [0f64.to_bits(), 1f64.to_bits()];
}

#[inline(always)]
fn read_op<'a>(r: &mut Reader<'a>, bci: Bci) -> Result<Option<Op<'a>>, Truncated> {
    use family::*;
    let opcode = r.u8()?;
    let after = |first: u8| usize::from(opcode - first);
    let near = |r: &mut Reader| r.u16().map(|offset| branch_target(bci, (offset as i16).into()));
    let far = |r: &mut Reader| r.u32().map(|offset| branch_target(bci, offset as i32));
    Ok(Some(match opcode {
        0 => Op::Nop,
        1 => Op::Const(Literal::Null),
        2..=8 => Op::Const(Literal::Int(i32::from(opcode) - 3)),
        9..=10 => Op::Const(Literal::Long(after(9) as i64)),
        11..=13 => Op::Const(Literal::Float(FLOATS[after(11)])),
        14..=15 => Op::Const(Literal::Double(DOUBLES[after(14)])),
        16 => Op::Const(Literal::Int((r.u8()? as i8).into())),
        17 => Op::Const(Literal::Int((r.u16()? as i16).into())),
        18 => Op::Ldc(crate::CpIndex(r.u8()?.into())),
        19 | LDC2_W => Op::Ldc(r.index()?),
        21..=25 => Op::Load(Kind::ALL[after(21)], r.u8()?.into()),
        26..=45 => Op::Load(Kind::ALL[after(26) / 4], after(26) as u16 % 4),
        46..=53 => Op::ArrayLoad(ELEMENTS[after(46)]),
        54..=58 => Op::Store(Kind::ALL[after(54)], r.u8()?.into()),
        59..=78 => Op::Store(Kind::ALL[after(59) / 4], after(59) as u16 % 4),
        79..=86 => Op::ArrayStore(ELEMENTS[after(79)]),
        87..=95 => Op::Shuffle(SHUFFLES[after(87)]),
        96..=115 => Op::Binary(Kind::ALL[after(96) % 4], ARITHMETIC[after(96) / 4]),
        116..=119 => Op::Neg(Kind::ALL[after(116)]),
        120..=131 => Op::Binary(Kind::ALL[after(120) % 2], BITWISE[after(120) / 2]),
        132 => Op::Increment(r.u8()?.into(), (r.u8()? as i8).into()),
        133..=147 => Op::Convert(Kind::ALL[after(133) / 3 % 4], CONVERSIONS[after(133)]),
        148 => Op::Compare(Kind::Long, 0),
        149..=152 => Op::Compare([Kind::Float, Kind::Double][after(149) / 2], [-1, 1][after(149) % 2]),
        153..=158 => Op::If(Kind::Int, CONDITIONS[after(153)], near(r)?),
        159..=164 => Op::IfCompare(Kind::Int, CONDITIONS[after(159)], near(r)?),
        165..=166 => Op::IfCompare(Kind::Reference, CONDITIONS[after(165)], near(r)?),
        167 => Op::Goto(near(r)?),
        168 => Op::Jsr(near(r)?),
        169 => Op::Ret(r.u8()?.into()),
        170..=171 => return Ok(read_switch(r, bci, opcode == 170)?.map(Op::Switch)),
        172..=177 => Op::Return(Kind::ALL.get(after(172)).copied()),
        178 => Op::GetStatic(r.index()?),
        179 => Op::PutStatic(r.index()?),
        180 => Op::GetField(r.index()?),
        181 => Op::PutField(r.index()?),
        182..=184 => Op::Invoke(INVOKES[after(182)], r.index()?),
        // Two more bytes follow the index. Only the verifier looks at them.
        185..=186 => Op::Invoke(INVOKES[after(182)], Reader::new(r.bytes(4)?).index()?),
        187 => Op::New(r.index()?),
        188 => return Ok(PRIMITIVES.get(usize::from(r.u8()?.wrapping_sub(4))).map(|&element| Op::NewArray(element))),
        189 => Op::NewObjectArray(r.index()?),
        190 => Op::ArrayLength,
        191 => Op::Throw,
        192 => Op::CheckCast(r.index()?),
        193 => Op::InstanceOf(r.index()?),
        194 => Op::MonitorEnter,
        195 => Op::MonitorExit,
        WIDE => match r.u8()? {
            load @ 21..=25 => Op::Load(Kind::ALL[usize::from(load - 21)], r.u16()?),
            store @ 54..=58 => Op::Store(Kind::ALL[usize::from(store - 54)], r.u16()?),
            132 => Op::Increment(r.u16()?, r.u16()? as i16),
            169 => Op::Ret(r.u16()?),
            _ => return Ok(None),
        },
        197 => Op::NewMultiArray(r.index()?, r.u8()?),
        198..=199 => Op::If(Kind::Reference, CONDITIONS[after(198)], near(r)?),
        200 => Op::Goto(far(r)?),
        201 => Op::Jsr(far(r)?),
        202.. => return Ok(None),
    }))
}

fn read_switch<'a>(r: &mut Reader<'a>, bci: Bci, is_table: bool) -> Result<Option<Switch<'a>>, Truncated> {
    r.bytes(3 - bci.index() % 4)?;
    let default = branch_target(bci, r.u32()? as i32);
    let (low, words) = if is_table {
        let (low, high) = (r.u32()? as i32, r.u32()? as i32);
        if low > high {
            return Ok(None);
        }
        (Some(low), high.abs_diff(low) as usize + 1)
    } else {
        (None, r.u32()? as usize * 2)
    };
    Ok(Some(Switch { default, low, bci, words: r.bytes(words * 4)?.as_chunks().0 }))
}
