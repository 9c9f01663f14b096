//! Constant folding and algebra on one node at a time, for the builder and for value numbering.
//!
//! Nothing here adds a node to a block: a rule finds an existing value or a constant, or rewrites its node in place.
//! In the canonical form a constant operand is on the right. Floats are not folded, since the kernel has no FPU code.

use super::range::IntRange;
use super::{Access, Binary, BlockId, Cond, Graph, Node, Op, Test, Ty, Unary, Value};
use crate::{ClassId, Constant, ObjectId};
use hotplate_classfile::JavaType;
use hotplate_heap::HEADER_SIZE;

impl Graph<'_> {
    /// The value that `node` is known to have. If there is none, `node` may still have been simplified.
    pub fn fold(&mut self, node: &mut Node) -> Option<Value> {
        match node.op {
            Op::Binary(op) if !node.ty.is_float() => self.fold_binary(node, op),
            Op::Unary(op) => self.fold_unary(node, op),
            Op::Select(_) => self.fold_select(node),
            Op::Load(access) => {
                self.fold_address(node);
                self.fold_load(access, node.inputs[0])
            }
            Op::Store(_) | Op::Address(_) => {
                self.fold_address(node);
                None
            }
            _ => None,
        }
    }

    /// Puts a node just before `block`'s terminator, unless it folds.
    pub fn compute_at_end(&mut self, block: BlockId, op: Op, ty: Ty, inputs: &[Value]) -> Value {
        let mut node = Node::new(op, ty, inputs);
        self.fold(&mut node).unwrap_or_else(|| {
            let value = self.add(node);
            self.move_to_end(block, value);
            value
        })
    }

    fn fold_binary(&mut self, node: &mut Node, op: Binary) -> Option<Value> {
        let (ty, left, right) = (node.ty, node.inputs[0], node.inputs[1]);
        match (self.bits(left), self.bits(right)) {
            (Some(a), Some(b)) => evaluate(op, ty, a, b).map(|bits| self.constant(ty, bits)),
            (Some(_), None) if op.is_commutative() => {
                node.inputs.swap(0, 1);
                self.fold_binary(node, op)
            }
            (None, Some(constant)) => self.fold_with_constant(node, op, constant),
            _ if left == right && matches!(op, Binary::And | Binary::Or) => Some(left),
            _ if left == right && matches!(op, Binary::Sub | Binary::Xor) => Some(self.constant(ty, 0)),
            _ if op == Binary::Sub => {
                let ((a, first), (b, second)) = (self.split_offset(left), self.split_offset(right));
                (a == b).then(|| self.constant(ty, first.wrapping_sub(second)))
            }
            _ if op == Binary::Or => {
                let (value, count) = self.rotation(ty, left, right).or_else(|| self.rotation(ty, right, left))?;
                self.rewrite(node, Binary::RotateLeft, value, count)
            }
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, node: &mut Node, op: Binary, constant: i64) -> Option<Value> {
        let (ty, left, right) = (node.ty, node.inputs[0], node.inputs[1]);
        let is_power = constant > 0 && constant.count_ones() == 1;
        match (op, constant) {
            _ if op.is_shift() && constant & (ty.bits() - 1) != constant => {
                self.rewrite(node, op, left, constant & (ty.bits() - 1))
            }
            (Binary::Mul | Binary::And | Binary::MulHigh, 0) | (Binary::Or, -1) => Some(right),
            (Binary::Div | Binary::Rem, 0) => None,
            (_, 0) | (Binary::Mul | Binary::Div, 1) | (Binary::And, -1) => Some(left),
            (Binary::Rem, 1 | -1) => Some(self.constant(ty, 0)),
            (Binary::Mul | Binary::Div, -1) => {
                node.op = Op::Unary(Unary::Neg);
                node.inputs.pop();
                None
            }
            (Binary::Sub, _) => self.rewrite(node, Binary::Add, left, constant.wrapping_neg()),
            (Binary::Mul, _) if is_power => self.rewrite(node, Binary::Shl, left, constant.ilog2().into()),
            (Binary::And, _) if ty == Ty::Int && self.survives_mask(left, constant) => Some(left),
            (Binary::And, 0..=0xff) if self[left].op == Op::Unary(Unary::Narrow(JavaType::Byte)) => {
                self.rewrite(node, op, self[left].inputs[0], constant)
            }
            (Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor, _) => {
                let (inner, first) = self.with_constant(left, op)?;
                self.rewrite(node, op, inner, evaluate(op, ty, first, constant)?)
            }
            _ => None,
        }
    }

    fn survives_mask(&self, value: Value, mask: i64) -> bool {
        mask & (mask + 1) == 0 && self.range(value).is_within(IntRange::new(0, mask))
    }

    /// `x << n` and `x >>> -n` as a rotation of `x` by `n`.
    fn rotation(&self, ty: Ty, high: Value, low: Value) -> Option<(Value, i64)> {
        let (value, up) = self.with_constant(high, Binary::Shl)?;
        let (other, down) = self.with_constant(low, Binary::Ushr)?;
        (value == other && up + down == ty.bits()).then_some((value, up))
    }

    fn rewrite(&mut self, node: &mut Node, op: Binary, left: Value, constant: i64) -> Option<Value> {
        let right = self.constant(if op.is_shift() { Ty::Int } else { node.ty }, constant);
        (node.op, node.inputs[0], node.inputs[1]) = (Op::Binary(op), left, right);
        self.fold_binary(node, op)
    }

    fn fold_unary(&mut self, node: &Node, op: Unary) -> Option<Value> {
        let input = node.inputs[0];
        let (source, from) = (self[input].op, self[input].ty);
        if let Some(bits) = self.bits(input) {
            return evaluate_unary(op, from, node.ty, bits).map(|bits| self.constant(node.ty, bits));
        }
        let undoes_input = match op {
            Unary::Narrow(ty) => return self.range(input).is_within(IntRange::of_type(ty)).then_some(input),
            Unary::Neg | Unary::Reinterpret | Unary::ReverseBytes => true,
            Unary::Convert => (from, node.ty) == (Ty::Long, Ty::Int),
            _ => false,
        };
        let original = (undoes_input && source == node.op).then(|| self[input].inputs[0]);
        original.filter(|&original| self[original].ty == node.ty)
    }

    fn fold_select(&mut self, node: &mut Node) -> Option<Value> {
        let test = self.canonical(node.test()?);
        node.set_test(test);
        if node.inputs[2] == node.inputs[3] {
            return Some(node.inputs[2]);
        }
        self.decide(test).map(|holds| node.inputs[if holds { 2 } else { 3 }])
    }

    /// Moves a constant index into the offset.
    fn fold_address(&mut self, node: &mut Node) {
        if let Op::Load(access) | Op::Store(access) | Op::Address(access) = &mut node.op
            && let Some(scale) = access.scale
            && let Some(index @ 0..0x100_0000) = self.bits(node.inputs[1])
        {
            access.offset += (index << scale) as i32;
            access.scale = None;
            node.inputs.remove(1);
        }
    }

    fn fold_load(&mut self, access: Access, base: Value) -> Option<Value> {
        match (access, self[base].op) {
            (_, Op::Const(class @ 1..)) if access == Access::mirror(self.vm.layout()) => {
                Some(self.java_constant(Constant::Object(self.vm.mirror(ClassId(class as u32)))))
            }
            _ if self[base].ty != Ty::Ref => None,
            (Access::CLASS, _) => self[base].facts.exact_class().map(|class| self.class_constant(class)),
            (_, Op::Box(boxing)) if (access.ty, access.offset) == (boxing.ty, HEADER_SIZE as i32) => {
                Some(self[base].inputs[0])
            }
            (Access::LENGTH, Op::NewArray { .. }) => Some(self[base].inputs[1]),
            (Access::LENGTH, Op::Object(array)) if self.is_array(array) => Some(self.int(self.vm.array_length(array))),
            _ => None,
        }
    }

    /// Code that cannot run may take any constant for an array.
    fn is_array(&self, object: ObjectId) -> bool {
        self.vm.class(self.vm.class_of(object)).element.is_some()
    }

    /// Puts a constant on the right, and looks through selects between constants to their own test.
    pub fn canonical(&self, mut test: Test) -> Test {
        if self.is_constant(test.left) && !self.is_constant(test.right) {
            test = test.swapped().unwrap_or(test);
        }
        let select = &self[test.left];
        let outcome = |index: usize| test.cond.evaluate(self.bits(select.inputs[index])?, self.bits(test.right)?);
        if let Op::Select(cond) = select.op
            && let (Some(first), Some(second)) = (outcome(2), outcome(3))
            && first != second
        {
            let inner = Test::new(cond, select.inputs[0], select.inputs[1]);
            return self.canonical(if first { inner } else { inner.negated() });
        }
        self.through_comparison(test).unwrap_or(test)
    }

    /// A test of `a < b ? -1 : a > b ? 1 : 0` against a constant, as one of `a` and `b`.
    fn through_comparison(&self, test: Test) -> Option<Test> {
        use Cond::*;
        let outer = Some(&self[test.left]).filter(|outer| outer.op == Op::Select(Lt))?;
        let inner = Some(&self[outer.inputs[3]])
            .filter(|inner| inner.op == Op::Select(Gt) && inner.inputs[..2] == outer.inputs[..2])?;
        let outcome = |result: Value| test.cond.evaluate(self.bits(result)?, self.bits(test.right)?).map(usize::from);
        let outcomes = outcome(outer.inputs[2])? << 2 | outcome(inner.inputs[3])? << 1 | outcome(inner.inputs[2])?;
        let cond = *[Gt, Eq, Ge, Lt, Ne, Le].get(outcomes.checked_sub(1)?)?;
        Some(Test::new(cond, outer.inputs[0], outer.inputs[1]))
    }

    /// The outcome of a canonical test, if its operands settle it wherever it stands.
    pub fn decide(&self, Test { cond, left, right }: Test) -> Option<bool> {
        if cond.is_float() {
            return None;
        }
        if cond.is_subtype_test() {
            let is_subtype = match (self.as_class(left), self.as_class(right)) {
                (Some(sub), Some(sup)) => self.vm.is_subtype(sub, sup),
                (None, Some(sup)) => self[self.object_of_class(left)?].facts.is_instance(self.vm, sup)?,
                _ => (left == right).then_some(true)?,
            };
            return Some(is_subtype == (cond == Cond::Subtype));
        }
        if left == right {
            return cond.evaluate(0, 0);
        }
        match (self[left].ty, self.bits(left), self.bits(right)) {
            (_, Some(a), Some(b)) => cond.evaluate(a, b),
            (Ty::Int, ..) => self.range(left).decide(cond, self.range(right)),
            (Ty::Ref, ..) => {
                let constants = self.is_constant(left) && self.is_constant(right);
                (constants || self.is_null(right) && self[left].facts.non_null).then_some(cond == Cond::Ne)
            }
            _ => None,
        }
    }

    /// The object from whose header `class` was loaded.
    pub fn object_of_class(&self, class: Value) -> Option<Value> {
        let node = &self[class];
        (node.op == Op::Load(Access::CLASS)).then(|| node.inputs[0]).filter(|&base| self[base].ty == Ty::Ref)
    }
}

/// An int's result is right in its low half.
fn evaluate(op: Binary, ty: Ty, a: i64, b: i64) -> Option<i64> {
    let count = (b & (ty.bits() - 1)) as u32;
    Some(match op {
        Binary::Div | Binary::Rem if b == 0 => return None,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a.wrapping_div(b),
        Binary::Rem => a.wrapping_rem(b),
        Binary::Shl => a << count,
        Binary::Shr => a >> count,
        Binary::Ushr if ty == Ty::Int => (a as u32 >> count).into(),
        Binary::Ushr => (a as u64 >> count) as i64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::RotateLeft if ty == Ty::Int => (a as u32).rotate_left(count).into(),
        Binary::RotateLeft => a.rotate_left(count),
        Binary::MulHigh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
    })
}

fn evaluate_unary(op: Unary, from: Ty, to: Ty, bits: i64) -> Option<i64> {
    let unused = 64 - from.bits() as u32;
    Some(match op {
        Unary::Reinterpret => bits,
        Unary::Neg if from.is_float() => bits ^ (1 << (from.bits() - 1)),
        _ if from.is_float() || to.is_float() => return None,
        Unary::Neg => bits.wrapping_neg(),
        Unary::Convert => bits,
        Unary::Narrow(JavaType::Byte) => (bits as i8).into(),
        Unary::Narrow(JavaType::Char) => (bits as u16).into(),
        Unary::Narrow(JavaType::Short) => (bits as i16).into(),
        Unary::PopCount => (bits << unused).count_ones().into(),
        Unary::LeadingZeros => i64::from((bits << unused).leading_zeros()).min(from.bits()),
        Unary::TrailingZeros => i64::from(bits.trailing_zeros()).min(from.bits()),
        Unary::ReverseBytes => (bits << unused).swap_bytes(),
        _ => return None,
    })
}
