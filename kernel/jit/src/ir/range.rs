//! The bounds of an int, as far as the operations that compute it show them.

use super::{Access, Binary, Cond, Graph, Op, Ty, Unary, Value};
use hotplate_classfile::JavaType;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    pub low: i64,
    pub high: i64,
}

impl IntRange {
    pub const ANY: Self = Self::new(i32::MIN as i64, i32::MAX as i64);
    pub const NOT_NEGATIVE: Self = Self::new(0, i32::MAX as i64);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub fn of_type(ty: JavaType) -> Self {
        match ty {
            JavaType::Boolean => Self::new(0, 1),
            JavaType::Byte => Self::new(i8::MIN.into(), i8::MAX.into()),
            JavaType::Char => Self::new(0, u16::MAX.into()),
            JavaType::Short => Self::new(i16::MIN.into(), i16::MAX.into()),
            _ => Self::ANY,
        }
    }

    pub fn is_within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    /// The range of a sum, which is anything if it may overflow.
    pub fn plus(self, other: Self) -> Self {
        let sum = Self::new(self.low + other.low, self.high + other.high);
        if sum.is_within(Self::ANY) { sum } else { Self::ANY }
    }

    fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// What is left of it once `self cond other` is known.
    pub fn given(self, cond: Cond, other: Self) -> Self {
        let (low, high) = match cond {
            Cond::Eq => (other.low, other.high),
            Cond::Lt => (self.low, other.high - 1),
            Cond::Le => (self.low, other.high),
            Cond::Gt => (other.low + 1, self.high),
            Cond::Ge => (other.low, self.high),
            Cond::Below if other.low >= 0 => (0, other.high - 1),
            Cond::BelowEq if other.low >= 0 => (0, other.high),
            Cond::Above if self.low >= 0 && other.low >= 0 => (other.low + 1, self.high),
            Cond::Ne if other.low == other.high && self.low == other.low => (self.low + 1, self.high),
            _ => return self,
        };
        Self::new(self.low.max(low), self.high.min(high))
    }

    /// The outcome of `self cond other`, if it is the same for all values.
    pub fn decide(self, cond: Cond, other: Self) -> Option<bool> {
        let always = |cond| match cond {
            Cond::Ne => self.high < other.low || other.high < self.low,
            Cond::Lt => self.high < other.low,
            Cond::Le => self.high <= other.low,
            Cond::Gt => self.low > other.high,
            Cond::Ge => self.low >= other.high,
            Cond::Below => self.low >= 0 && self.high < other.low,
            Cond::BelowEq => self.low >= 0 && self.high <= other.low,
            Cond::Above => other.low >= 0 && other.high < self.low,
            Cond::AboveEq => other.low >= 0 && other.high <= self.low,
            _ => false,
        };
        if always(cond) { Some(true) } else { always(cond.negated()).then_some(false) }
    }
}

impl Graph<'_> {
    pub fn range(&self, value: Value) -> IntRange {
        self.range_within(value, 3)
    }

    fn range_within(&self, value: Value, depth: u32) -> IntRange {
        let node = &self[value];
        let input = |index: usize| self.range_within(node.inputs[index], depth - 1);
        match node.op {
            Op::Const(bits) => IntRange::new(bits, bits),
            Op::Load(Access::LENGTH) => IntRange::NOT_NEGATIVE,
            Op::Load(access) => IntRange::of_type(access.ty),
            Op::Unary(Unary::Narrow(ty)) => IntRange::of_type(ty),
            Op::Unary(Unary::PopCount | Unary::LeadingZeros | Unary::TrailingZeros) => IntRange::new(0, 64),
            _ if depth == 0 || node.ty != Ty::Int => IntRange::ANY,
            Op::Select(_) => input(2).union(input(3)),
            Op::Phi if (1..=4).contains(&node.inputs.len()) && !self[node.block].is_open => {
                (1..node.inputs.len()).map(input).fold(input(0), IntRange::union)
            }
            Op::Binary(Binary::Add) => input(0).plus(input(1)),
            Op::Binary(Binary::And) => {
                let bounds = [input(0), input(1)].into_iter().filter(|range| range.low >= 0);
                bounds.map(|range| range.high).min().map_or(IntRange::ANY, |high| IntRange::new(0, high))
            }
            Op::Binary(op) => match (op, self.bits(node.inputs[1])) {
                (Binary::Shr, Some(count @ 1..32)) => {
                    let range = input(0);
                    IntRange::new(range.low >> count, range.high >> count)
                }
                (Binary::Ushr, Some(count @ 1..32)) => IntRange::new(0, i64::from(u32::MAX) >> count),
                (Binary::Rem, Some(divisor @ 1..)) => {
                    IntRange::new(if input(0).low >= 0 { 0 } else { 1 - divisor }, divisor - 1)
                }
                _ => IntRange::ANY,
            },
            _ => IntRange::ANY,
        }
    }
}
