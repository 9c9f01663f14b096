//! Replaces a division by a constant with shifts, or with a multiplication by its reciprocal (Granlund and
//! Montgomery, "Division by invariant integers using multiplication").

use super::Changed;
use crate::ir::{Binary, BlockId, Graph, Node, Op, Ty, Unary, Value, cfg::Cfg};

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    let mut changed = Changed::Nodes;
    for &block in &cfg.order {
        if graph[block].nodes.iter().all(|&value| constant_divisor(graph, value).is_none()) {
            continue;
        }
        changed = Changed::Values;
        for value in core::mem::take(&mut graph[block].nodes) {
            match constant_divisor(graph, value) {
                Some(divisor) => {
                    let result = Expansion { ty: graph[value].ty, graph, block }.expand(value, divisor);
                    graph.replace(value, result);
                }
                None => graph[block].nodes.push(value),
            }
        }
    }
    changed
}

fn constant_divisor(graph: &Graph, value: Value) -> Option<i64> {
    let node = &graph[value];
    let divides = matches!(node.op, Op::Binary(op) if op.is_division()) && !node.ty.is_float();
    divides.then(|| graph.bits(node.inputs[1])).flatten().filter(|divisor| divisor.unsigned_abs() > 1)
}

struct Expansion<'a, 'vm> {
    graph: &'a mut Graph<'vm>,
    block: BlockId,
    ty: Ty,
}

impl Expansion<'_, '_> {
    fn expand(&mut self, division: Value, divisor: i64) -> Value {
        let (dividend, magnitude) = (self.graph[division].inputs[0], divisor.unsigned_abs());
        let is_remainder = self.graph[division].op == Op::Binary(Binary::Rem);
        let is_natural = self.ty == Ty::Int && self.graph.range(dividend).low >= 0;
        let quotient = match (magnitude.is_power_of_two(), is_natural) {
            (true, true) if is_remainder => return self.by_constant(Binary::And, dividend, magnitude as i64 - 1),
            (true, true) => self.by_constant(Binary::Shr, dividend, magnitude.ilog2().into()),
            (true, false) => self.shift_towards_zero(dividend, magnitude.ilog2().into()),
            (false, _) => self.multiply_by_reciprocal(dividend, magnitude),
        };
        if is_remainder {
            let product = self.by_constant(Binary::Mul, quotient, magnitude as i64);
            self.binary(Binary::Sub, dividend, product)
        } else if divisor < 0 {
            self.add(Op::Unary(Unary::Neg), self.ty, &[quotient])
        } else {
            quotient
        }
    }

    fn shift_towards_zero(&mut self, dividend: Value, shift: i64) -> Value {
        let sign = self.by_constant(Binary::Shr, dividend, self.ty.bits() - 1);
        let bias = self.by_constant(Binary::Ushr, sign, self.ty.bits() - shift);
        let biased = self.binary(Binary::Add, bias, dividend);
        self.by_constant(Binary::Shr, biased, shift)
    }

    fn multiply_by_reciprocal(&mut self, dividend: Value, divisor: u64) -> Value {
        let shift = i64::from(divisor.ilog2());
        let reciprocal = ((1u128 << (self.ty.bits() + shift)) / u128::from(divisor) + 1) as i64;
        let floor = if self.ty == Ty::Int {
            let wide = self.add(Op::Unary(Unary::Convert), Ty::Long, &[dividend]);
            let product = self.by_constant(Binary::Mul, wide, reciprocal);
            let high = self.by_constant(Binary::Shr, product, 32 + shift);
            self.add(Op::Unary(Unary::Convert), Ty::Int, &[high])
        } else {
            // The reciprocal's top bit is set, so the signed product is short by one dividend.
            let high = self.by_constant(Binary::MulHigh, dividend, reciprocal);
            let high = self.binary(Binary::Add, high, dividend);
            self.by_constant(Binary::Shr, high, shift)
        };
        let sign = self.by_constant(Binary::Shr, dividend, self.ty.bits() - 1);
        self.binary(Binary::Sub, floor, sign)
    }

    fn by_constant(&mut self, op: Binary, left: Value, constant: i64) -> Value {
        let right = self.graph.constant(if op.is_shift() { Ty::Int } else { self.graph[left].ty }, constant);
        self.binary(op, left, right)
    }

    fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.add(Op::Binary(op), self.graph[left].ty, &[left, right])
    }

    fn add(&mut self, op: Op, ty: Ty, inputs: &[Value]) -> Value {
        let mut node = Node::new(op, ty, inputs);
        self.graph.fold(&mut node).unwrap_or_else(|| self.graph.append(self.block, node))
    }
}
