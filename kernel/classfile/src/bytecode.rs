//! What instructions mean. Short, long and `wide` forms are folded, and branch targets are absolute.

use crate::{Bci, CpIndex, JavaType, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    pub bci: Bci,
    /// In bytes.
    pub length: u16,
    pub op: Op<'a>,
}

impl Instruction<'_> {
    /// Where the following instruction begins.
    pub fn next(&self) -> Bci {
        Bci(self.bci.0 + self.length)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op<'a> {
    Nop,
    Const(Literal),
    /// `ldc`, `ldc_w` and `ldc2_w`.
    Ldc(CpIndex),
    Load(Kind, u16),
    /// `astore` also stores a return address.
    Store(Kind, u16),
    /// The local, and what to add.
    Increment(u16, i16),
    /// `Byte` stands for boolean arrays too.
    ArrayLoad(JavaType),
    /// `Byte` stands for boolean arrays too.
    ArrayStore(JavaType),
    Shuffle(Shuffle),
    /// A shift's count is an int, whatever the kind.
    Binary(Kind, BinaryOp),
    Neg(Kind),
    /// From, to. `i2b`, `i2c` and `i2s` convert to `Byte`, `Char` and `Short`.
    Convert(Kind, JavaType),
    /// `lcmp`, `fcmp<op>` and `dcmp<op>`, with the result for a NaN: -1 or 1, and 0 for longs.
    Compare(Kind, i8),
    /// Compares one `Int` with zero, or one `Reference` with null.
    If(Kind, Condition, Bci),
    /// Compares two of `Int` or `Reference`; the deeper one is on the left.
    IfCompare(Kind, Condition, Bci),
    Goto(Bci),
    Jsr(Bci),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(CpIndex),
    PutStatic(CpIndex),
    GetField(CpIndex),
    PutField(CpIndex),
    Invoke(InvokeKind, CpIndex),
    New(CpIndex),
    /// Of a primitive element.
    NewArray(JavaType),
    /// `anewarray`, with the element's class.
    NewObjectArray(CpIndex),
    /// The array's class, and how many dimensions to create.
    NewMultiArray(CpIndex, u8),
    ArrayLength,
    Throw,
    CheckCast(CpIndex),
    InstanceOf(CpIndex),
    MonitorEnter,
    MonitorExit,
}

impl Op<'_> {
    /// Whether control can pass straight to the next instruction. After a `jsr` it does not: a `ret` leads there.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Op::Goto(_) | Op::Jsr(_) | Op::Ret(_) | Op::Switch(_) | Op::Return(_) | Op::Throw)
    }

    /// The locals that it reads or writes, if any.
    pub fn local_slots(&self) -> core::ops::Range<usize> {
        match *self {
            Op::Load(kind, local) | Op::Store(kind, local) => local.into()..usize::from(local) + kind.slots(),
            Op::Increment(local, _) | Op::Ret(local) => local.into()..usize::from(local) + 1,
            _ => 0..0,
        }
    }

    /// Visits each branch target: for a switch the cases in order, then the default.
    pub fn for_each_target(&self, mut visit: impl FnMut(Bci)) {
        match *self {
            Op::If(.., target) | Op::IfCompare(.., target) | Op::Goto(target) | Op::Jsr(target) => visit(target),
            Op::Switch(switch) => switch.cases().map(|(_, target)| target).chain([switch.default]).for_each(visit),
            _ => {}
        }
    }
}

/// A constant that an instruction holds itself. Floats are bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Null,
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
}

impl Literal {
    pub fn kind(self) -> Kind {
        match self {
            Self::Null => Kind::Reference,
            Self::Int(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Float(_) => Kind::Float,
            Self::Double(_) => Kind::Double,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr)
    }
}

/// A signed comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl InvokeKind {
    pub fn has_receiver(self) -> bool {
        !matches!(self, Self::Static | Self::Dynamic)
    }
}

/// An instruction that only rearranges the slots on top of the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    Pop,
    Pop2,
    Dup,
    DupX1,
    DupX2,
    Dup2,
    Dup2X1,
    Dup2X2,
    Swap,
}

impl Shuffle {
    /// How many slots it pops: at most four.
    pub fn pops(self) -> usize {
        [1, 2, 1, 2, 3, 2, 3, 4, 2][self as usize]
    }

    /// What it then pushes, in order, as indices into the popped slots. Index 0 is the deepest of them.
    pub fn pushes(self) -> &'static [usize] {
        match self {
            Self::Pop | Self::Pop2 => &[],
            Self::Dup => &[0, 0],
            Self::DupX1 => &[1, 0, 1],
            Self::DupX2 => &[2, 0, 1, 2],
            Self::Dup2 => &[0, 1, 0, 1],
            Self::Dup2X1 => &[1, 2, 0, 1, 2],
            Self::Dup2X2 => &[2, 3, 0, 1, 2, 3],
            Self::Swap => &[1, 0],
        }
    }

    /// Does it to a stack of slots, which must hold at least [`Self::pops`].
    pub fn apply<T: Clone>(self, stack: &mut alloc::vec::Vec<T>) {
        let popped = stack.len() - self.pops()..stack.len();
        for &index in self.pushes() {
            stack.push(stack[popped.start + index].clone());
        }
        stack.drain(popped);
    }
}

/// A `tableswitch` or a `lookupswitch`. Its cases are read from the code on demand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    pub default: Bci,
    /// The first key of a `tableswitch`, whose keys are consecutive.
    pub low: Option<i32>,
    pub(crate) bci: Bci,
    /// Offsets, or for a `lookupswitch` pairs of key and offset.
    pub(crate) words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// Keys and targets. In verified code the keys ascend.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, Bci)> + DoubleEndedIterator + Clone + 'a {
        let stride = if self.low.is_some() { 1 } else { 2 };
        self.words.chunks_exact(stride).enumerate().map(move |(index, case)| {
            let key = self.low.map_or(i32::from_be_bytes(case[0]), |low| low + index as i32);
            (key, branch_target(self.bci, i32::from_be_bytes(case[stride - 1])))
        })
    }
}

/// A target that does not fit becomes 65,535, where no instruction can begin.
pub(crate) fn branch_target(bci: Bci, offset: i32) -> Bci {
    Bci(u16::try_from(i64::from(bci.0) + i64::from(offset)).unwrap_or(u16::MAX))
}
