//! Array elements and new arrays.

use super::Flow;
use super::frame::Slot;
use super::objects::is_zero;
use super::parser::Parser;
use crate::ir::facts::Facts;
use crate::ir::{Access, Cond, Node, Op, Test, Ty, Value};
use crate::{ClassId, Constant, Stub, TrapReason};
use hotplate_classfile::{CpIndex, JavaType};
use smallvec::SmallVec;

impl Parser<'_, '_> {
    /// The element's type and class, if the array's class is known.
    pub(super) fn element_of(&self, array: Slot) -> Option<(JavaType, Option<ClassId>)> {
        self.vm.class(array.facts.class?).element
    }

    /// Pops an array and an index, and checks both.
    fn element_operands(&mut self) -> Flow<(Slot, Value)> {
        let (index, array) = (self.pop(), self.pop_slot());
        let array = self.check_null(array)?;
        let length = self.load(Access::LENGTH, &[array.value]);
        let is_within = Test::new(Cond::Below, index, length);
        self.check(is_within, TrapReason::RangeCheck, Stub::ThrowIndexOutOfBounds, &[index, length])?;
        Ok((array, index))
    }

    pub(super) fn array_load(&mut self, ty: JavaType) -> Flow<Value> {
        let (array, index) = self.element_operands()?;
        if let Some(constant) = self.stable_element(array.value, index, ty) {
            return Ok(self.graph.java_constant(constant));
        }
        let value = self.load(Access::element(ty), &[array.value, index]);
        let class = self.element_of(array).and_then(|(_, class)| class);
        Ok(self.declare(value, Facts::declared(self.vm, class)).value)
    }

    fn stable_element(&mut self, array: Value, index: Value, ty: JavaType) -> Option<Constant> {
        let array = self.graph.object(array).filter(|array| self.stable_arrays.contains(array))?;
        let offset = i64::from(Access::element(ty).offset) + self.graph.bits(index)? * ty.size() as i64;
        let element = self.vm.read_field(array, offset.try_into().ok()?, ty);
        if let Constant::Object(inner) = element {
            // Only the dimensions that the field declares are stable.
            let class = self.vm.class(self.vm.class_of(array)).element?.1?;
            if self.vm.class(class).element.is_some() {
                self.note_stable(inner);
            }
        }
        (!is_zero(element)).then_some(element)
    }

    pub(super) fn array_store(&mut self, ty: JavaType) -> Flow {
        let mut stored = self.pop_slot();
        let (array, index) = self.element_operands()?;
        match ty {
            JavaType::Reference => self.check_array_store(array, stored)?,
            JavaType::Byte => stored.value = self.byte_or_boolean(array, stored.value),
            _ => {}
        }
        self.store(Access::element(ty), &[array.value, index], stored.value);
        Ok(())
    }

    /// `bastore` keeps one bit for an array of booleans.
    fn byte_or_boolean(&mut self, array: Slot, value: Value) -> Value {
        if matches!(self.element_of(array), Some((JavaType::Byte, _))) {
            return value;
        }
        let bit = self.narrow(value, JavaType::Boolean);
        let holds_booleans = self.has_class(array, self.vm.primitive_array_class(JavaType::Boolean));
        self.select(holds_booleans, bit, value)
    }

    fn check_array_store(&mut self, mut array: Slot, stored: Slot) -> Flow {
        if self.graph.is_null(stored.value) {
            return Ok(());
        }
        // Most arrays are of just the class that they are declared with.
        if let (Some(class), Some((_, Some(element)))) = (array.facts.class, self.element_of(array))
            && !array.facts.exact
            && self.context.weight.is_some()
            && self.may_speculate(TrapReason::TypeProfile)
            && !self.vm.class(element).is_interface
        {
            let test = self.has_class(array, class);
            self.guard(test, TrapReason::TypeProfile)?;
            array = self.learn(array, Facts::exactly(class));
        }
        let element = self.element_of(array).and_then(|(_, class)| class).filter(|_| array.facts.exact);
        let accepts = |class| {
            self.vm.class(class).name == b"java/lang/Object" || stored.facts.is_instance(self.vm, class) == Some(true)
        };
        if element.is_some_and(accepts) {
            return Ok(());
        }
        let checked = self.unless_null(stored, Slot::DEAD, |parser| {
            let test = match element {
                Some(element) => parser.is_instance(stored, element),
                None => {
                    let class = parser.class_of(array);
                    let element =
                        parser.load(Access::immutable(JavaType::Int, parser.vm.layout().class_element), &[class]);
                    Test::new(Cond::Subtype, parser.class_of(stored), element)
                }
            };
            parser.check(test, TrapReason::TypeCheck, Stub::ThrowArrayStore, &[stored.value]).map(|()| Slot::DEAD)
        });
        checked.map(drop)
    }

    pub(super) fn new_array_bytecode(&mut self, class: Option<ClassId>) -> Flow<Value> {
        let (class, length) = (self.resolved(class)?, self.pop());
        self.new_array(class, length)
    }

    pub(super) fn new_array(&mut self, class: ClassId, length: Value) -> Flow<Value> {
        let element = self.vm.class(class).element.map_or(JavaType::Reference, |(ty, _)| ty);
        let value = self.graph.class_constant(class);
        self.allocate(array_node(element, value, length), Facts::exactly(class))
    }

    pub(super) fn new_multi_array(&mut self, index: CpIndex, dimensions: usize) -> Flow<Value> {
        let class = self.resolved(self.vm.class_at(self.method, index))?;
        let lengths: SmallVec<Value, 4> = (0..dimensions).map(|_| self.pop()).collect();
        let count = self.graph.int(dimensions as i32);
        let array = self.new_array(self.vm.primitive_array_class(JavaType::Int), count)?;
        for (dimension, &length) in lengths.iter().rev().enumerate() {
            let index = self.graph.int(dimension as i32);
            self.store(Access::element(JavaType::Int), &[array, index], length);
        }
        let node = Node::new(Op::SlowPath(Stub::NewMultiArray), Ty::Ref, &[self.graph.class_constant(class), array]);
        self.allocate(node, Facts::exactly(class))
    }
}

pub fn array_node(element: JavaType, class: Value, length: Value) -> Node {
    Node::new(Op::NewArray { element_shift: element.size().ilog2() as u8, is_filled: false }, Ty::Ref, &[class, length])
}
