//! `System.arraycopy` and `clone`: the checks inline, and the copy in a leaf stub.

use crate::builder::parser::{Arms, Parser};
use crate::builder::{Flow, frame::Slot, survive};
use crate::ir::{Access, Binary, Cond, Inputs, Node, Op, Probability, Test, Ty, Value};
use crate::{Assumption, Stub, TrapReason};
use core::mem::offset_of;
use hotplate_classfile::JavaType;
use hotplate_heap::{HEADER_SIZE, Shape, ShapeKind};

impl Parser<'_, '_> {
    /// What fails a check traps, and once that has happened goes to the stub that does everything.
    pub(super) fn array_copy(&mut self, arguments: &[Slot]) -> Flow {
        let mut failures = Arms::new();
        let mut arms = Arms::new();
        if survive(self.checked_copy(arguments, &mut failures))?.is_some() {
            arms.push((self.block, Slot::DEAD));
        }
        if self.join(failures).is_ok() {
            let inputs: Inputs = arguments.iter().map(|argument| argument.value).collect();
            let state = self.state_at(self.bci);
            self.append_throwing(Node::new(Op::SlowPath(Stub::SlowArrayCopy), Ty::Void, &inputs), state)?;
            arms.push((self.block, Slot::DEAD));
        }
        self.join(arms).map(drop)
    }

    fn checked_copy(&mut self, arguments: &[Slot], failures: &mut Arms) -> Flow {
        let (source, destination) = (arguments[0], arguments[2]);
        let [from, to, length] = [1, 3, 4].map(|index| arguments[index].value);
        let elements = [source, destination].map(|array| self.element_of(array).map(|(ty, _)| ty));
        let element = elements[0].or(elements[1]);
        let may_guard = element.is_some() && self.may_speculate(TrapReason::Intrinsic);
        let mut require = |parser: &mut Self, test: Test| match may_guard {
            true => parser.guard(test, TrapReason::Intrinsic),
            false => parser.yield_when(test.negated(), Probability::UNLIKELY, Slot::DEAD, failures),
        };
        for array in [source, destination].into_iter().filter(|array| !array.facts.non_null) {
            let test = self.against_zero(Cond::Ne, array.value);
            require(self, test)?;
        }
        let cond = if elements == [Some(JavaType::Reference); 2] { Cond::Subtype } else { Cond::Eq };
        let classes = Test::new(cond, self.class_of(source), self.class_of(destination));
        require(self, classes)?;
        if element.is_none() {
            let is_array = self.has_shape(classes.left, Cond::Ge, ShapeKind::PrimitiveArray);
            require(self, is_array)?;
        }
        let positions = self.binary(Binary::Or, from, to);
        let all = self.binary(Binary::Or, positions, length);
        let none_is_negative = self.against_zero(Cond::Ge, all);
        require(self, none_is_negative)?;
        for (array, position) in [(source, from), (destination, to)] {
            let end = self.binary(Binary::Add, position, length);
            let fits = Test::new(Cond::BelowEq, end, self.load(Access::LENGTH, &[array.value]));
            require(self, fits)?;
        }
        let ranges = [(source.value, from), (destination.value, to)];
        match element {
            Some(element) => self.copy_elements(element, ranges, length),
            None => self.copy_any_elements(classes.left, ranges, length)?,
        }
        Ok(())
    }

    fn copy_elements(&mut self, element: JavaType, ranges: [(Value, Value); 2], length: Value) {
        let length = self.convert(length, Ty::Long);
        let bytes = self.binary_with(Binary::Shl, length, element.size().ilog2() as i32);
        let stub = if element == JavaType::Reference { Stub::CopyReferences } else { Stub::CopyBytes };
        self.copy_bytes(stub, Access::element(element), ranges, bytes);
    }

    /// For arrays of one class that is known only when the code runs.
    fn copy_any_elements(&mut self, class: Value, ranges: [(Value, Value); 2], length: Value) -> Flow {
        let holds_references = self.has_shape(class, Cond::Eq, ShapeKind::ObjectArray);
        let copied = self.with_arms(|parser, arms| {
            parser.when(holds_references, Probability::EVEN, |parser| {
                parser.copy_elements(JavaType::Reference, ranges, length);
                arms.push((parser.block, Slot::DEAD));
                Ok(())
            })?;
            let shift =
                parser.load(Access::immutable(JavaType::Byte, offset_of!(Shape, element_shift) as i32), &[class]);
            let mut in_bytes = |count| {
                let count = parser.convert(count, Ty::Long);
                parser.binary(Binary::Shl, count, shift)
            };
            let (ranges, bytes) = (ranges.map(|(array, position)| (array, in_bytes(position))), in_bytes(length));
            parser.copy_bytes(Stub::CopyBytes, Access::element(JavaType::Byte), ranges, bytes);
            Ok(Slot::DEAD)
        });
        copied.map(drop)
    }

    fn copy_bytes(&mut self, stub: Stub, access: Access, ranges: [(Value, Value); 2], bytes: Value) {
        let [from, to] = ranges.map(|(array, index)| self.compute(Op::Address(access), Ty::Long, &[array, index]));
        self.append(Node::new(Op::Leaf(stub), Ty::Void, &[from, to, bytes]));
    }

    fn clone_instance(&mut self, object: Slot) -> Flow<Option<Slot>> {
        let Some(class) = object.facts.class else { return Ok(None) };
        let info = self.vm.class(class);
        let is_cloneable =
            self.vm.loaded_class(class, b"java/lang/Cloneable").is_some_and(|it| self.vm.is_subtype(class, it));
        let is_reference =
            self.vm.loaded_class(class, b"java/lang/ref/Reference").is_none_or(|it| self.vm.is_subtype(class, it));
        let is_plain = is_cloneable && !is_reference && !info.has_finalizer;
        let Some(size) =
            info.inline_size.filter(|_| is_plain && (object.facts.exact || !self.vm.has_subclasses(class)))
        else {
            return Ok(None);
        };
        if !object.facts.exact {
            self.assume(Assumption::LeafClass(class));
        }
        let (copy, zero) = (self.new_instance(class)?, self.graph.int(0));
        let fields = Access { offset: HEADER_SIZE as i32, ..Access::element(JavaType::Byte) };
        let bytes = self.graph.constant(Ty::Long, (size - HEADER_SIZE).into());
        self.copy_bytes(Stub::CopyBytes, fields, [(object.value, zero), (copy, zero)], bytes);
        Ok(Some(self.slot(copy)))
    }

    pub(super) fn clone_object(&mut self, array: Slot) -> Flow<Option<Slot>> {
        let Some((element, _)) = self.element_of(array) else { return self.clone_instance(array) };
        let (length, zero) = (self.load(Access::LENGTH, &[array.value]), self.graph.int(0));
        let copy = self.new_array_like(array, element, length)?;
        if let Op::NewArray { is_filled, .. } = &mut self.graph[copy].op {
            *is_filled = true;
        }
        // A new array needs no cards, and a reference is as wide as an int.
        let as_bits = if element == JavaType::Reference { JavaType::Int } else { element };
        self.copy_elements(as_bits, [(array.value, zero), (copy, zero)], length);
        Ok(Some(self.slot(copy)))
    }
}
