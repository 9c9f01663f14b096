//! The methods that take or give a `java.lang.Class`.

use super::table::ClassQuery;
use crate::builder::arrays::array_node;
use crate::builder::{Flow, frame::Slot, parser::Parser};
use crate::ir::facts::Facts;
use crate::ir::{Access, Alias, Binary, Cond, Probability, Test, Value};
use crate::{ClassId, Constant, TrapReason};
use core::mem::offset_of;
use hotplate_classfile::{Access as Flags, JavaType};
use hotplate_heap::{Shape, ShapeKind};

impl Parser<'_, '_> {
    pub(super) fn class_intrinsic(&mut self, query: ClassQuery, arguments: &[Slot]) -> Flow<Option<Slot>> {
        let mirror = arguments[usize::from(query == ClassQuery::AllocateInstance)];
        let constant = if query == ClassQuery::GetClass { None } else { self.mirrored(mirror) };
        let may_guard = self.may_speculate(TrapReason::Intrinsic);
        let value = match (query, constant) {
            (ClassQuery::GetClass, _) => {
                let class = self.class_of(arguments[0]);
                let mirror = self.load(Access::mirror(self.vm.layout()), &[class]);
                self.declare(mirror, Facts::NON_NULL).value
            }
            (ClassQuery::IsInstance, Some(class)) => self.instance_of(arguments[1], class)?,
            (ClassQuery::Cast, Some(class)) if may_guard => {
                return self
                    .cast(arguments[1], class, |parser, test| parser.guard(test, TrapReason::Intrinsic))
                    .map(Some);
            }
            (ClassQuery::IsArray, Some(class)) => self.constant_answer(self.vm.class(class).element.is_some()),
            (ClassQuery::IsInterface, Some(class)) => self.constant_answer(self.vm.class(class).is_interface),
            (ClassQuery::IsPrimitive, _) => {
                let class = self.class_in(mirror);
                let is_primitive = self.against_zero(Cond::Eq, class);
                self.boolean(is_primitive)
            }
            (ClassQuery::IsInstance, None) => self.unless_primitive(mirror, |parser, class| {
                let no = Slot { value: parser.graph.int(0), ..Slot::DEAD };
                let answer = parser.unless_null(arguments[1], no, |parser| {
                    let test = Test::new(Cond::Subtype, parser.class_of(arguments[1]), class);
                    Ok(Slot { value: parser.boolean(test), ..Slot::DEAD })
                });
                Ok(answer?.value)
            })?,
            (ClassQuery::IsArray, None) => self.unless_primitive(mirror, |parser, class| {
                let test = parser.has_shape(class, Cond::Ge, ShapeKind::PrimitiveArray);
                Ok(parser.boolean(test))
            })?,
            (ClassQuery::IsInterface, None) => self.unless_primitive(mirror, |parser, class| {
                let flags = parser.load(Access::immutable(JavaType::Char, parser.vm.layout().class_access), &[class]);
                let flag = parser.binary_with(Binary::And, flags, Flags::INTERFACE.bits().into());
                let test = parser.against_zero(Cond::Ne, flag);
                Ok(parser.boolean(test))
            })?,
            (ClassQuery::Modifiers | ClassQuery::AccessFlags, _) if may_guard => {
                let (class, layout) = (self.require_class(mirror)?, self.vm.layout());
                let offset = if query == ClassQuery::Modifiers { layout.class_modifiers } else { layout.class_access };
                self.load(Access::immutable(JavaType::Char, offset), &[class])
            }
            (ClassQuery::IsAssignableFrom, _) if may_guard => {
                let (sub, sup) = (self.require_class(arguments[1])?, self.require_class(mirror)?);
                self.boolean(Test::new(Cond::Subtype, sub, sup))
            }
            (ClassQuery::AllocateInstance, Some(class)) if self.vm.class(class).inline_size.is_some() => {
                self.new_instance(class)?
            }
            (ClassQuery::NewArray, Some(element)) => match self.vm.array_class(element) {
                Some(class) => self.new_array(class, arguments[1].value)?,
                None => return Ok(None),
            },
            (ClassQuery::NewArray, None) if may_guard => {
                let element = self.require_class(mirror)?;
                let access = Access {
                    ty: JavaType::Int,
                    offset: self.vm.layout().class_array,
                    scale: None,
                    alias: Alias::Unchecked,
                };
                let class = self.load(access, &[element]);
                let exists = self.against_zero(Cond::Ne, class);
                self.guard(exists, TrapReason::Intrinsic)?;
                self.allocate(array_node(JavaType::Reference, class, arguments[1].value), Facts::NON_NULL)?
            }
            _ => return Ok(None),
        };
        Ok(Some(self.slot(value)))
    }

    /// None unless the caller is among the methods that this one is inlined into.
    pub(super) fn caller_class(&mut self) -> Option<Slot> {
        let states = &self.graph.states;
        let callers = core::iter::successors(self.context.caller, |&state| states[state].caller);
        let mut callers = callers.map(|state| states[state].method);
        let caller =
            callers.find(|&method| !self.vm.is_go_between(method)).filter(|_| self.info.is_caller_sensitive)?;
        let mirror = Constant::Object(self.vm.mirror(self.vm.method(caller).holder));
        let mirror = self.graph.java_constant(mirror);
        Some(self.slot(mirror))
    }

    fn constant_answer(&mut self, answer: bool) -> Value {
        self.graph.int(answer.into())
    }

    fn mirrored(&self, mirror: Slot) -> Option<ClassId> {
        let object = self.graph.object(mirror.value)?;
        (self.vm.class(self.vm.class_of(object)).name == b"java/lang/Class").then(|| self.vm.mirrored_class(object))?
    }

    /// Zero for a primitive.
    fn class_in(&mut self, mirror: Slot) -> Value {
        match self.mirrored(mirror) {
            Some(class) => self.graph.class_constant(class),
            None => self.load(Access::immutable(JavaType::Int, self.vm.layout().mirror_class), &[mirror.value]),
        }
    }

    /// Traps for null and for a primitive.
    fn require_class(&mut self, mirror: Slot) -> Flow<Value> {
        self.require_non_null(mirror)?;
        let class = self.class_in(mirror);
        let is_class = self.against_zero(Cond::Ne, class);
        self.guard(is_class, TrapReason::Intrinsic).map(|()| class)
    }

    /// False for a primitive.
    fn unless_primitive(&mut self, mirror: Slot, body: impl FnOnce(&mut Self, Value) -> Flow<Value>) -> Flow<Value> {
        let answer = self.with_arms(|parser, arms| {
            let class = parser.class_in(mirror);
            let is_primitive = parser.against_zero(Cond::Eq, class);
            parser.yield_when(is_primitive, Probability::UNLIKELY, parser.slot(is_primitive.right), arms)?;
            body(parser, class).map(|value| parser.slot(value))
        });
        Ok(answer?.value)
    }

    pub(super) fn has_shape(&mut self, class: Value, cond: Cond, kind: ShapeKind) -> Test {
        let own = self.load(Access::immutable(JavaType::Byte, offset_of!(Shape, kind) as i32), &[class]);
        Test::new(cond, own, self.graph.int(kind as i32))
    }

    /// An array of the same class as `model`, whose elements are of this type.
    pub(super) fn new_array_like(&mut self, model: Slot, element: JavaType, length: Value) -> Flow<Value> {
        let class = self.class_of(model);
        self.allocate(array_node(element, class, length), model.facts)
    }
}
