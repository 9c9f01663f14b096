//! One case for each bytecode, and the arithmetic.

use super::frame::Slot;
use super::parser::Parser;
use super::{Flow, UNBALANCED};
use crate::ir::{Access, Binary, Cond, Inputs, Node, Op, Test, Ty, Unary, Value};
use crate::{Bailout, Constant, Stub, TrapReason};
use hotplate_classfile::{self as classfile, BinaryOp, Instruction, JavaType, Literal, Shuffle};

impl Parser<'_, '_> {
    pub(super) fn instruction(&mut self, instruction: Instruction) -> Flow {
        use classfile::Op::*;
        let result = match instruction.op {
            Const(literal) => self.graph.java_constant(literal.into()),
            Ldc(index) => {
                let constant = self.resolved(self.vm.constant_at(self.method, index))?;
                self.graph.java_constant(constant)
            }
            Binary(_, op) => self.arithmetic(op)?,
            Neg(kind) => {
                let value = self.pop();
                self.unary(Unary::Neg, kind.into(), value)
            }
            Convert(_, to) => {
                let value = self.pop();
                if Ty::from(to) == self.graph[value].ty {
                    self.narrow(value, to)
                } else {
                    self.convert(value, to.into())
                }
            }
            Compare(_, nan) => self.compare(nan, instruction.next())?,
            ArrayLoad(element) => self.array_load(element)?,
            ArrayLength => {
                let array = self.pop_slot();
                self.check_null(array)?;
                self.load(Access::LENGTH, &[array.value])
            }
            New(index) => {
                let class = self.resolved(self.vm.class_at(self.method, index))?;
                self.new_instance(class)?
            }
            NewArray(element) => self.new_array_bytecode(Some(self.vm.primitive_array_class(element)))?,
            NewObjectArray(index) => {
                let element = self.vm.class_at(self.method, index);
                self.new_array_bytecode(element.and_then(|element| self.vm.array_class(element)))?
            }
            NewMultiArray(index, dimensions) => self.new_multi_array(index, dimensions.into())?,
            InstanceOf(index) => self.instance_of_bytecode(index)?,
            _ => return self.statement(instruction),
        };
        self.push(result);
        Ok(())
    }

    /// The bytecodes that make no new value, or push it themselves.
    fn statement(&mut self, instruction: Instruction) -> Flow {
        use classfile::Op::*;
        match instruction.op {
            Load(kind, local) => self.push_slot(self.frame.slots[usize::from(local) + kind.slots() - 1]),
            Store(_, local) => {
                let slot = self.pop_slot();
                self.write(local.into(), slot);
            }
            Increment(local, step) => {
                let local = usize::from(local);
                self.frame.slots[local].value =
                    self.binary_with(self::Binary::Add, self.frame.slots[local].value, step.into());
            }
            Shuffle(shuffle) => self.shuffle(shuffle),
            ArrayStore(element) => self.array_store(element)?,
            GetStatic(_) => self.get_field(true)?,
            GetField(_) => self.get_field(false)?,
            PutStatic(_) => self.put_field(true)?,
            PutField(_) => self.put_field(false)?,
            If(_, condition, target) => self.if_(condition, false, target, instruction.next())?,
            IfCompare(_, condition, target) => self.if_(condition, true, target, instruction.next())?,
            Goto(target) => self.goto(target)?,
            Switch(switch) => self.switch(switch)?,
            Return(kind) => self.return_(kind.is_some())?,
            Invoke(kind, index) => self.invoke(kind, index)?,
            CheckCast(index) => self.check_cast_bytecode(index)?,
            Throw => {
                let exception = self.pop_slot();
                let exception = self.check_null(exception)?;
                self.dispatch(exception)?;
            }
            MonitorEnter => {
                let object = self.pop_slot();
                self.check_null(object)?;
                self.lock(object.value, instruction.next());
            }
            MonitorExit => self.monitor_exit()?,
            Nop => {}
            op => unreachable!("{op:?} makes a value, or belongs to a subroutine"),
        }
        Ok(())
    }

    fn shuffle(&mut self, shuffle: Shuffle) {
        let bottom = self.frame.top - shuffle.pops();
        let mut popped = [Slot::DEAD; 4];
        popped[..shuffle.pops()].copy_from_slice(&self.frame.slots[bottom..self.frame.top]);
        for (offset, &index) in shuffle.pushes().iter().enumerate() {
            self.frame.slots[bottom + offset] = popped[index];
        }
        self.frame.top = bottom + shuffle.pushes().len();
    }

    fn monitor_exit(&mut self) -> Result<(), Bailout> {
        let object = self.pop();
        let locked = self.frame.monitors.pop().ok_or(UNBALANCED)?;
        if self.frame.monitors.len() < usize::from(self.info.is_synchronized()) {
            return Err(UNBALANCED);
        }
        if locked != object {
            self.monitor_pairs.push((locked, object));
        }
        self.unlock(locked);
        Ok(())
    }

    pub(super) fn convert(&mut self, value: Value, to: Ty) -> Value {
        self.unary(Unary::Convert, to, value)
    }

    fn arithmetic(&mut self, op: BinaryOp) -> Flow<Value> {
        use Binary::*;
        let (right, left) = (self.pop(), self.pop());
        let (op, ty) = ([Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor][op as usize], self.graph[left].ty);
        if op == Rem && ty.is_float() {
            let stub = if ty == Ty::Float { Stub::FloatRemainder } else { Stub::DoubleRemainder };
            return Ok(self.append(Node::new(Op::Leaf(stub), ty, &[left, right])));
        }
        if op.is_division() && !ty.is_float() {
            let is_not_zero = self.against_zero(Cond::Ne, right);
            self.check(is_not_zero, TrapReason::DivideByZero, Stub::ThrowArithmetic, &[])?;
        }
        Ok(self.binary(op, left, right))
    }

    /// A comparison is nearly always followed by the branch that tests its result, and the two become one.
    fn compare(&mut self, nan: i8, next: classfile::Bci) -> Flow<Value> {
        let (right, left) = (self.pop(), self.pop());
        let (less, equal, greater) = match (self.graph[left].ty.is_float(), nan) {
            (false, _) => (Test::new(Cond::Lt, left, right), Cond::Eq, Test::new(Cond::Gt, left, right)),
            (true, 1) => {
                (Test::new(Cond::FloatLt, left, right), Cond::FloatEq, Test::new(Cond::FloatNotLe, left, right))
            }
            (true, _) => {
                (Test::new(Cond::FloatNotLe, right, left), Cond::FloatEq, Test::new(Cond::FloatLt, right, left))
            }
        };

        if next < self.analysis.flow[self.source].end
            && let branch = self.code.decode(next)
            && let classfile::Op::If(_, condition, target) = branch.op
        {
            let equal = Test::new(equal, left, right);
            let test = [equal, equal.negated(), less, less.negated(), greater, greater.negated()][condition as usize];
            let zero = self.graph.int(0);
            self.push(zero);
            self.begin_instruction(next);
            self.pop();
            self.branch(test, condition, target, branch.next())?;
        }
        Ok(self.three_way(less, greater))
    }

    pub(super) fn three_way(&mut self, less: Test, greater: Test) -> Value {
        let [minus_one, zero, one] = [-1, 0, 1].map(|result| self.graph.int(result));
        let not_less = self.select(greater, one, zero);
        self.select(less, minus_one, not_less)
    }

    /// Stores to memory, after the narrowing that a store of the right width does not do itself.
    pub(super) fn store(&mut self, access: Access, address: &[Value], value: Value) {
        let value = if access.ty == JavaType::Boolean { self.narrow(value, access.ty) } else { value };
        let mut inputs = Inputs::from(address);
        inputs.push(value);
        self.compute(Op::Store(access), Ty::Void, &inputs);
    }
}

impl From<Literal> for Constant {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Null => Self::Null,
            Literal::Int(value) => Self::Int(value),
            Literal::Long(value) => Self::Long(value),
            Literal::Float(bits) => Self::Float(bits),
            Literal::Double(bits) => Self::Double(bits),
        }
    }
}
