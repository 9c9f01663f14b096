//! Does most iterations of a strip with AVX2, if the loop has one path, no checks, and walks up arrays of one width.
//!
//! Each step handles all lanes before the next one begins. That is the same as an iteration at a time unless a store
//! and another access are less than a vector apart in one array, and then the vector loop gets no iterations.

use super::iterations::Body;
use crate::ir::vector::{Elements, VectorLoop, VectorStep};
use crate::ir::{Access, Alias, Binary, BlockId, Cond, Graph, Inputs, Node, Op, Ty, Unary, Value};
use crate::regalloc::registers::VECTOR_LOOP_INPUTS;
use alloc::vec::Vec;
use hotplate_asm::{Assembler, Lanewise, Precision, Size};
use hotplate_classfile::JavaType;

const REGISTERS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Input {
    Invariant(Value),
    /// An array, an index of the loop, and how the two make an address.
    Address(Value, Value, Access),
}

pub struct Plan<'a> {
    body: Body<'a>,
    lane: Size,
    steps: Vec<VectorStep>,
    inputs: Vec<Input>,
    /// The loop's values that have vectors.
    vectors: Vec<(Value, u8)>,
    accesses: Vec<Value>,
    /// The one phi that gathers a result, and the node that does so.
    reduction: Option<(Value, Value)>,
}

impl<'a> Plan<'a> {
    pub fn new(graph: &mut Graph, body: Body<'a>) -> Option<Self> {
        let (induction, features) = (body.induction, graph.features);
        let &[header, block] = induction.blocks() else { return None };
        let is_plain = graph[header].nodes.len() == 1 && body.counter.step == 1 && !body.has_side_exits;
        let element = graph[block].nodes.iter().find_map(|&node| access_of(&graph[node]))?;
        if !is_plain || !features.avx2 || features.is_emulated {
            return None;
        }
        let mut others = graph[header].phis.iter().filter(|&&phi| induction.slope(graph, phi).is_none());
        let reduction = others.next().map(|&phi| (phi, graph[phi].inputs[graph[header].pred_index(block)]));
        if others.next().is_some() {
            return None;
        }
        let lane = [Size::B, Size::W, Size::D, Size::Q][element.ty.size().ilog2() as usize];
        let (steps, inputs, vectors, accesses) = Default::default();
        let mut plan = Self { body, lane, steps, inputs, vectors, accesses, reduction };
        graph[block].nodes.clone().into_iter().try_for_each(|node| plan.node(graph, node))?;
        let reduces = plan.steps.iter().any(|step| matches!(step, VectorStep::Reduce(..)));
        let fits = plan.steps.len() <= REGISTERS && plan.inputs.len() < VECTOR_LOOP_INPUTS.len();
        (fits && reduces == reduction.is_some()).then_some(plan)
    }

    fn node(&mut self, graph: &mut Graph, value: Value) -> Option<()> {
        let node = graph[value].clone();
        let vector = match node.op {
            Op::Load(_) => {
                let elements = self.elements(graph, value)?;
                Some(self.step(VectorStep::Load(elements)))
            }
            Op::Store(_) => {
                let (elements, stored) = (self.elements(graph, value)?, self.vector(graph, *node.inputs.last()?)?);
                Some(self.step(VectorStep::Store(elements, stored)))
            }
            _ if self.reduction.is_some_and(|(_, next)| next == value) => return self.reduce(graph, &node),
            Op::Unary(Unary::Narrow(ty)) if ty.size() == self.lane.bytes().into() => self.vector(graph, node.inputs[0]),
            // What has no vector may be an index, and stops the plan only if more is asked of it.
            op if op.is_pure() => self.compute(graph, &node),
            _ if matches!(node.op, Op::Poll | Op::Goto) || self.body.is_implied(graph, value) => None,
            _ => return None,
        };
        self.vectors.extend(vector.map(|vector| (value, vector)));
        Some(())
    }

    fn step(&mut self, step: VectorStep) -> u8 {
        self.steps.push(step);
        self.steps.len() as u8 - 1
    }

    fn input(&mut self, input: Input) -> u8 {
        let index = self.inputs.iter().position(|&other| other == input).unwrap_or(self.inputs.len());
        self.inputs.extend((index == self.inputs.len()).then_some(input));
        index as u8 + 1
    }

    fn known(&self, value: Value) -> Option<u8> {
        self.vectors.iter().find(|&&(other, _)| other == value).map(|&(_, vector)| vector)
    }

    fn vector(&mut self, graph: &Graph, value: Value) -> Option<u8> {
        if self.known(value).is_none() && self.body.induction.is_invariant(graph, value) {
            let input = self.input(Input::Invariant(value));
            let vector = self.step(VectorStep::Broadcast(input));
            self.vectors.push((value, vector));
        }
        self.known(value)
    }

    fn elements(&mut self, graph: &Graph, value: Value) -> Option<Elements> {
        let (node, induction) = (&graph[value], self.body.induction);
        let access = access_of(node).filter(|access| access.ty.size() == self.lane.bytes().into())?;
        if !induction.is_invariant(graph, node.inputs[0]) || induction.slope(graph, node.inputs[1])? != 1 {
            return None;
        }
        self.accesses.push(value);
        // Neighbours share an address. An index within an array cannot have wrapped round by so small an offset.
        let (index, offset) = Some(graph.split_offset(node.inputs[1]))
            .filter(|(_, offset)| (-2..64).contains(offset))
            .unwrap_or((node.inputs[1], 0));
        let offset = (offset as i32) << access.scale?;
        Some(Elements { input: self.input(Input::Address(node.inputs[0], index, access)), offset })
    }

    fn compute(&mut self, graph: &mut Graph, node: &Node) -> Option<u8> {
        let (op, [left, mut right]) = self.lanewise(graph, node)?;
        if matches!(node.op, Op::Binary(op) if op.is_shift()) {
            right = graph.constant(node.ty, graph.bits(right)?);
        }
        self.known(left).or(self.known(right))?;
        let step = VectorStep::Compute(op, self.vector(graph, left)?, self.vector(graph, right)?);
        Some(self.step(step))
    }

    /// Sums of floats depend on their order, so only integers are reduced.
    fn reduce(&mut self, graph: &mut Graph, node: &Node) -> Option<()> {
        let (phi, _) = self.reduction?;
        let (op, operands) = self.lanewise(graph, node).filter(|_| self.lane >= Size::D)?;
        let neutral = match op {
            Lanewise::Add(_) | Lanewise::Or | Lanewise::Xor => 0,
            Lanewise::And => -1,
            Lanewise::Min => i32::MAX,
            Lanewise::Max => i32::MIN,
            _ => return None,
        };
        let value = self.known(operands[1 - operands.iter().position(|&operand| operand == phi)?])?;
        let input = self.input(Input::Invariant(graph.constant(node.ty, neutral.into())));
        let total = self.step(VectorStep::Broadcast(input));
        self.step(VectorStep::Reduce(op, total, value));
        Some(())
    }

    /// In lanes narrower than an int, only what gets the low bits right from the low bits.
    fn lanewise(&self, graph: &Graph, node: &Node) -> Option<(Lanewise, [Value; 2])> {
        let (lane, operands) = (self.lane, [*node.inputs.first()?, *node.inputs.get(1)?]);
        let precision = if lane == Size::Q { Precision::Double } else { Precision::Single };
        if node.ty.is_wide() != (lane == Size::Q) || node.ty == Ty::Ref || node.ty.is_float() && lane < Size::D {
            return None;
        }
        let op = match (node.op, node.ty.is_float()) {
            (Op::Binary(Binary::Add), true) => Lanewise::FloatAdd(precision),
            (Op::Binary(Binary::Sub), true) => Lanewise::FloatSub(precision),
            (Op::Binary(Binary::Mul), true) => Lanewise::FloatMul(precision),
            (Op::Binary(Binary::Div), true) => Lanewise::FloatDiv(precision),
            (Op::Binary(Binary::Add), _) => Lanewise::Add(lane),
            (Op::Binary(Binary::Sub), _) => Lanewise::Sub(lane),
            (Op::Binary(Binary::Mul), _) if matches!(lane, Size::W | Size::D) => Lanewise::Mul(lane),
            (Op::Binary(Binary::And), _) => Lanewise::And,
            (Op::Binary(Binary::Or), _) => Lanewise::Or,
            (Op::Binary(Binary::Xor), _) => Lanewise::Xor,
            (Op::Binary(Binary::Shl), _) if lane >= Size::D => Lanewise::Shl(lane),
            (Op::Binary(Binary::Ushr), _) if lane >= Size::D => Lanewise::Shr(lane),
            (Op::Binary(Binary::Shr), _) if lane == Size::D => Lanewise::Sar,
            (Op::Select(cond), false) if lane == Size::D && graph[operands[0]].ty == Ty::Int => {
                let chooses_left = node.inputs[2..] == operands;
                match cond {
                    _ if !chooses_left && node.inputs[2..] != [operands[1], operands[0]] => return None,
                    Cond::Lt | Cond::Le => [Lanewise::Max, Lanewise::Min][usize::from(chooses_left)],
                    Cond::Gt | Cond::Ge => [Lanewise::Min, Lanewise::Max][usize::from(chooses_left)],
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some((op, operands))
    }

    /// Ends `block` with the vector loop, from the header's phis at these values until the counter is near `end`.
    /// Returns their values afterwards.
    pub fn emit(self, graph: &mut Graph, block: BlockId, values: &[Value], end: Value) -> Vec<Value> {
        let (induction, lanes) = (self.body.induction, Assembler::VECTOR_SIZE / i32::from(self.lane.bytes()));
        let phis = graph[induction.header].phis.clone();
        let now =
            |_: &Graph, phi: Value| values[phis.iter().position(|&other| other == phi).expect("it is the header's")];
        let int = |graph: &mut Graph, op, inputs: &[Value]| graph.compute_at_end(block, op, Ty::Int, inputs);
        let with = |graph: &mut Graph, op, left, constant: i32| {
            let right = graph.int(constant);
            int(graph, Op::Binary(op), &[left, right])
        };
        let (counter, zero) = (now(graph, self.body.counter.phi), graph.int(0));
        let left = int(graph, Op::Binary(Binary::Sub), &[end, counter]);
        let whole = with(graph, Binary::And, left, -lanes);
        let mut count = int(graph, Op::Select(Cond::Lt), &[counter, end, whole, zero]);
        for pair in self.conflicts(graph) {
            let [first, second] = pair.map(|access| induction.evaluate(graph, block, graph[access].inputs[1], &now));
            let distance = int(graph, Op::Binary(Binary::Sub), &[first, second]);
            let distance =
                int(graph, Op::Select(Cond::Eq), &[graph[pair[0]].inputs[0], graph[pair[1]].inputs[0], distance, zero]);
            let (biased, window) = (with(graph, Binary::Add, distance, lanes - 1), graph.int(2 * lanes - 1));
            let if_near = int(graph, Op::Select(Cond::Eq), &[distance, zero, count, zero]);
            count = int(graph, Op::Select(Cond::Below), &[biased, window, if_near, count]);
        }

        let mut inputs = Inputs::from([with(graph, Binary::Shl, count, self.lane as i32)]);
        for &input in &self.inputs {
            inputs.push(match input {
                Input::Invariant(value) if graph[value].ty.is_float() => {
                    let ty = if self.lane == Size::Q { Ty::Long } else { Ty::Int };
                    graph.compute_at_end(block, Op::Unary(Unary::Reinterpret), ty, &[value])
                }
                Input::Invariant(value) => value,
                // Without its offset the index may be negative.
                Input::Address(array, index, access) => {
                    let index = induction.evaluate(graph, block, index, &now);
                    let index = graph.compute_at_end(block, Op::Unary(Unary::Convert), Ty::Long, &[index]);
                    graph.compute_at_end(block, Op::Address(access), Ty::Long, &[array, index])
                }
            });
        }
        let id = graph.vector_loops.push(VectorLoop { lane: self.lane, steps: self.steps });
        let ty = self.reduction.map_or(Ty::Void, |(phi, _)| graph[phi].ty);
        let total = graph.compute_at_end(block, Op::VectorLoop(id), ty, &inputs);

        let after = |(&phi, &value): (&Value, &Value)| match (induction.slope(graph, phi), self.reduction) {
            (None, Some((_, next))) => {
                let inputs: Inputs =
                    graph[next].inputs.iter().map(|&input| if input == phi { value } else { total }).collect();
                graph.compute_at_end(block, graph[next].op, ty, &inputs)
            }
            (step, _) => {
                let distance = with(graph, Binary::Mul, count, step.unwrap_or(0) as i32);
                int(graph, Op::Binary(Binary::Add), &[value, distance])
            }
        };
        phis.iter().zip(values).map(after).collect()
    }

    /// The pairs of a store and another access that may be to different elements of one array.
    fn conflicts(&self, graph: &Graph) -> Vec<[Value; 2]> {
        let pairs =
            self.accesses.iter().enumerate().flat_map(|(at, &a)| self.accesses[..at].iter().map(move |&b| [a, b]));
        let conflict = |pair: &[Value; 2]| {
            let [a, b] = pair.map(|access| &graph[access]);
            (a.ty == Ty::Void || b.ty == Ty::Void)
                && a.inputs[1] != b.inputs[1]
                && access_of(a).map(|it| it.alias) == access_of(b).map(|it| it.alias)
        };
        pairs.filter(conflict).collect()
    }
}

/// To an element of a primitive array, as bytecode makes it.
fn access_of(node: &Node) -> Option<Access> {
    let (Op::Load(access) | Op::Store(access)) = node.op else { return None };
    (access.alias != Alias::Element(JavaType::Reference) && access == Access::element(access.ty)).then_some(access)
}
