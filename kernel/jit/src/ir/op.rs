//! What nodes do. Each property of an operation that a pass relies on is declared here, once.

use super::{EliminatedId, JumpTableId, VectorLoopId};
use crate::{Boxing, ClassId, Dispatch, HandleIntrinsic, Layout, MethodId, ObjectId, Routine, Stub};
use hotplate_classfile::{JavaType, Kind};
use hotplate_heap::{ARRAY_BASE, CLASS_OFFSET, LENGTH_OFFSET};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    /// Also a class, by its address.
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Ty {
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    pub fn bits(self) -> i64 {
        if self.is_wide() { 64 } else { 32 }
    }
}

impl From<Kind> for Ty {
    fn from(kind: Kind) -> Self {
        [Self::Int, Self::Long, Self::Float, Self::Double, Self::Ref][kind as usize]
    }
}

impl From<JavaType> for Ty {
    fn from(ty: JavaType) -> Self {
        ty.kind().map_or(Self::Void, Self::from)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Bits; an int's are sign-extended. The reference 0 is null.
    Const(i64),
    Object(ObjectId),
    /// Stands in frame states for an object that is not allocated.
    Eliminated(EliminatedId),
    Parameter(ArgumentPlace),
    /// One input for each of the block's predecessors, in their order.
    Phi,
    /// Begins a landing pad.
    CaughtException,
    CurrentThread,
    /// (constant): keeps it in a register throughout a loop.
    Materialize,
    Binary(Binary),
    Unary(Unary),
    /// (factor, factor, addend), rounded once.
    FusedMultiplyAdd,
    /// (left, right, if true, if false).
    Select(Cond),

    /// (base, index?).
    Load(Access),
    /// (base, index?, value).
    Store(Access),
    /// (base, index?): dirties the card of the slot that was just stored to.
    MarkCard(Access),
    /// (base, index?): a raw address, for the leaf call that follows it.
    Address(Access),
    /// (base, index, expected?, operand) -> the old value.
    Atomic(Atomic, Access),
    /// No access moves across it. A full one also orders earlier stores before later loads.
    Fence {
        full: bool,
    },

    /// (left, right): traps unless the condition holds.
    Guard(Cond),
    Poll,
    /// Ends a loop's preheader, with the state to which checks that leave the loop trap.
    LoopEntry,
    New {
        class: ClassId,
        size: u32,
        /// A bit for each 32-bit word that needs no zeroing.
        stored: u32,
    },
    /// (object): ends its constructor, with a state in which it could be allocated instead.
    Constructed,
    /// (value).
    Box(Boxing),
    /// (class, length).
    NewArray {
        element_shift: u8,
        /// All elements are stored before the next site, so they need no zeroing.
        is_filled: bool,
    },
    /// (object). Its state is the one after the lock is taken.
    Lock,
    /// (object).
    Unlock,
    SlowPath(Stub),
    Leaf(Stub),
    VectorLoop(VectorLoopId),
    Routine {
        routine: Routine,
        writes: bool,
    },
    /// (array, array, count): the index of the first byte that differs, or at least the count.
    Mismatch,
    Call(Target),

    Goto,
    /// (left, right): the first successor if the condition holds.
    Branch(Cond, Probability),
    /// (index), which is within the table.
    Switch(JumpTableId),
    /// Follows a node that may throw. The second successor is that node's landing pad.
    Catch,
    /// (value?).
    Return,
    Trap,
    /// Calls a stub that throws. A landing pad is its only possible successor.
    Throw(Stub),
    /// (exception): throws it in the caller.
    Rethrow,
}

impl Op {
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Object(_) | Self::Eliminated(_))
    }

    pub fn allocates(self) -> bool {
        matches!(self, Self::New { .. } | Self::NewArray { .. } | Self::Box(_))
    }

    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Goto | Branch(..) | Switch(_) | Catch | Return | Trap | Throw(_) | Rethrow)
    }

    /// Whether its value follows from its inputs alone.
    pub fn is_pure(self) -> bool {
        match self {
            Self::Binary(_) | Self::Unary(_) | Self::FusedMultiplyAdd | Self::Select(_) | Self::CurrentThread => true,
            Self::Load(access) => access.alias == Alias::Immutable,
            _ => false,
        }
    }

    /// Whether it may go if nothing uses its value.
    pub fn is_removable(self) -> bool {
        match self {
            Self::Load(access) => access.alias != Alias::Any,
            Self::Phi | Self::Parameter(_) | Self::Address(_) | Self::Materialize => true,
            Self::New { .. } | Self::Box(_) | Self::Mismatch | Self::Routine { writes: false, .. } => true,
            _ => self.is_pure(),
        }
    }

    /// The memory that may hold something else afterwards.
    pub fn kills(self) -> AliasSet {
        match self {
            Self::Store(access) => access.alias.set(),
            Self::Load(access) if access.alias == Alias::Any => AliasSet::ALL,
            Self::Atomic(..) | Self::Fence { .. } | Self::Lock | Self::Unlock => AliasSet::ALL,
            Self::VectorLoop(_) => AliasSet::ALL,
            Self::SlowPath(_) | Self::Leaf(_) | Self::Call(_) | Self::Routine { writes: true, .. } => AliasSet::ALL,
            _ => AliasSet::NONE,
        }
    }

    pub fn clobbers_all_registers(self) -> bool {
        matches!(self, Self::Call(_) | Self::Leaf(_) | Self::VectorLoop(_) | Self::Routine { .. })
    }

    /// Whether a collection may run within it, with the code going on afterwards.
    pub fn is_safepoint(self) -> bool {
        use Op::*;
        self.allocates() || matches!(self, Poll | Lock | SlowPath(_) | Call(_) | Throw(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentPlace {
    /// By the register allocator's numbering.
    Register(u8),
    Stack(u16),
}

/// A shift's count is an int, and is masked as in Java. An integer divisor is known not to be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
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
    RotateLeft,
    MulHigh,
}

impl Binary {
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::MulHigh)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::Ushr | Self::RotateLeft)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Self::Div | Self::Rem)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    /// To a byte, a char or a short, and back to an int.
    Narrow(JavaType),
    /// From the input's type to the node's, as a Java cast does.
    Convert,
    /// The same bits, as the node's type.
    Reinterpret,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    PopCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    CompareExchange,
    Exchange,
    Add,
}

/// A test of two values. Each is declared beside its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
    Below,
    AboveEq,
    Above,
    BelowEq,
    /// The three float tests fail for a NaN, so their negations hold for one.
    FloatEq,
    FloatNe,
    FloatLt,
    FloatNotLt,
    FloatLe,
    FloatNotLe,
    /// Of two classes.
    Subtype,
    NotSubtype,
}

impl Cond {
    pub fn negated(self) -> Self {
        use Cond::*;
        const INTEGER: [Cond; 10] = [Ne, Eq, Ge, Lt, Le, Gt, AboveEq, Below, BelowEq, Above];
        const OTHER: [Cond; 8] = [FloatNe, FloatEq, FloatNotLt, FloatLt, FloatNotLe, FloatLe, NotSubtype, Subtype];
        INTEGER.get(self as usize).copied().unwrap_or_else(|| OTHER[self as usize - INTEGER.len()])
    }

    /// The same test with its operands exchanged, if it compares integers or references.
    pub fn swapped(self) -> Option<Self> {
        use Cond::*;
        [Eq, Ne, Gt, Le, Lt, Ge, Above, BelowEq, Below, AboveEq].get(self as usize).copied()
    }

    pub fn is_float(self) -> bool {
        (Self::FloatEq as u8..=Self::FloatNotLe as u8).contains(&(self as u8))
    }

    pub fn is_subtype_test(self) -> bool {
        matches!(self, Self::Subtype | Self::NotSubtype)
    }

    /// Sign extension keeps both the signed and the unsigned order, so this serves ints as well.
    pub fn evaluate(self, left: i64, right: i64) -> Option<bool> {
        Some(match self {
            Self::Eq => left == right,
            Self::Lt => left < right,
            Self::Gt => left > right,
            Self::Below => (left as u64) < right as u64,
            Self::Above => left as u64 > right as u64,
            Self::Ne | Self::Ge | Self::Le | Self::AboveEq | Self::BelowEq => !self.negated().evaluate(left, right)?,
            _ => return None,
        })
    }

    pub fn implies(self, other: Self) -> bool {
        use Cond::*;
        self == other
            || matches!(
                (self, other),
                (Eq, Ge | Le | AboveEq | BelowEq)
                    | (Lt, Le | Ne)
                    | (Gt, Ge | Ne)
                    | (Below, BelowEq | Ne)
                    | (Above, AboveEq | Ne)
            )
    }
}

/// In 65,536ths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Probability(pub u16);

impl Probability {
    pub const EVEN: Self = Self(1 << 15);
    pub const UNLIKELY: Self = Self(1 << 12);
    pub const RARE: Self = Self(1 << 6);

    /// For a branch. Neither side is less than rare, which bounds how often a loop is taken to run.
    pub fn of(taken: u64, not_taken: u64) -> Self {
        Self::share(taken, taken + not_taken).clamp(Self::RARE, Self::RARE.complement())
    }

    pub fn share(part: u64, whole: u64) -> Self {
        (part << 16).checked_div(whole).map_or(Self::EVEN, |share| Self(share.clamp(1, u16::MAX.into()) as u16))
    }

    pub fn complement(self) -> Self {
        Self(self.0.wrapping_neg())
    }

    pub fn scale(self, count: u64) -> u64 {
        ((u128::from(count) * u128::from(self.0)) >> 16) as u64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Method(MethodId, Dispatch),
    /// An unlinked call, by the address of its cell.
    Cell(u32),
    /// A virtual or interface call, by the address of its inline cache.
    InlineCache(u32),
    Handle(HandleIntrinsic),
}

impl Target {
    /// Whether the call's last input is no argument but goes in `ebx`: the receiver's class, or a `MemberName`.
    pub fn takes_selector(self) -> bool {
        !matches!(self, Self::Method(_, Dispatch::Direct) | Self::Cell(_) | Self::Handle(HandleIntrinsic::InvokeBasic))
    }
}

/// The memory at `base + offset`, plus `index << scale` if it is indexed. An int index is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub ty: JavaType,
    pub offset: i32,
    pub scale: Option<u8>,
    pub alias: Alias,
}

impl Access {
    pub const CLASS: Self = Self::immutable(JavaType::Int, CLASS_OFFSET as i32);
    pub const LENGTH: Self = Self::immutable(JavaType::Int, LENGTH_OFFSET as i32);

    pub const fn immutable(ty: JavaType, offset: i32) -> Self {
        Self { ty, offset, scale: None, alias: Alias::Immutable }
    }

    /// From a class.
    pub fn mirror(layout: &Layout) -> Self {
        Self::immutable(JavaType::Reference, layout.class_mirror)
    }

    pub fn element(ty: JavaType) -> Self {
        Self { ty, offset: ARRAY_BASE as i32, scale: Some(ty.size().ilog2() as u8), alias: Alias::Element(ty) }
    }

    /// How many of a node's inputs make up the address.
    pub fn address_inputs(self) -> usize {
        1 + usize::from(self.scale.is_some())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    /// Written only when its object is made.
    Immutable,
    /// By a hash of the field's holder and offset.
    Field(u8),
    Element(JavaType),
    /// A load that the program's own logic makes safe: it stays where it is, but changes nothing.
    Unchecked,
    /// A volatile access, or a store that may hit anything.
    Any,
}

impl Alias {
    const ELEMENT_CLASSES: u32 = JavaType::Void as u32;

    pub fn field(holder: ClassId, offset: i32) -> Self {
        Self::Field(((holder.0 / 8 + offset as u32) % (u64::BITS - Self::ELEMENT_CLASSES)) as u8)
    }

    pub fn set(self) -> AliasSet {
        match self {
            Self::Immutable => AliasSet::NONE,
            Self::Field(hash) => AliasSet(1 << (Self::ELEMENT_CLASSES + u32::from(hash))),
            Self::Element(ty) => AliasSet(1 << ty as u32),
            Self::Unchecked | Self::Any => AliasSet::ALL,
        }
    }

    /// Whether a load yields what the last store to its class left, wherever it stands.
    pub fn is_tracked(self) -> bool {
        matches!(self, Self::Field(_) | Self::Element(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AliasSet(u64);

impl AliasSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
