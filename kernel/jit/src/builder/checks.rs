//! Speculation, and Java's own checks.
//!
//! Each guard is blamed on the current bytecode, and is made only if that has not trapped for the same reason. A
//! check that has trapped branches to a stub that throws. So no site traps for ever.

use super::frame::Slot;
use super::parser::Parser;
use super::{Flow, Stop};
use crate::ir::facts::Facts;
use crate::ir::{Access, Cond, Exit, ExitKind, Node, Op, Probability, Test, Ty, Value};
use crate::{Assumption, ClassId, Stub, TrapReason};
use hotplate_classfile::CpIndex;

impl Parser<'_, '_> {
    pub(super) fn may_speculate(&self, reason: TrapReason) -> bool {
        !self.vm.has_trapped(self.method, self.bci, reason)
    }

    pub(super) fn trap_exit(&mut self, reason: TrapReason) -> Exit {
        Exit { state: self.state_before(), kind: ExitKind::Trap(reason) }
    }

    pub(super) fn trap<T>(&mut self, reason: TrapReason) -> Flow<T> {
        let exit = self.trap_exit(reason);
        self.append(Node { exit: Some(exit), ..Node::new(Op::Trap, Ty::Void, &[]) });
        Err(Stop::PathEnded)
    }

    /// Leaves it to the interpreter to resolve what is missing.
    pub(super) fn resolved<T>(&mut self, operand: Option<T>) -> Flow<T> {
        operand.map_or_else(|| self.trap(TrapReason::Unloaded), Ok)
    }

    pub(super) fn guard(&mut self, test: Test, reason: TrapReason) -> Flow {
        let test = self.graph.canonical(test);
        match self.graph.decide(test) {
            Some(true) => {}
            Some(false) => return self.trap(reason),
            None => {
                let exit = self.trap_exit(reason);
                self.append(Node::guard(test, exit));
            }
        }
        Ok(())
    }

    /// Goes on if the test holds, and otherwise throws as the stub does.
    pub(super) fn check(&mut self, test: Test, reason: TrapReason, stub: Stub, arguments: &[Value]) -> Flow {
        if self.may_speculate(reason) {
            return self.guard(test, reason);
        }
        self.when(test.negated(), Probability::RARE, |parser| parser.throw_by_stub(stub, arguments))
    }

    pub(super) fn check_null(&mut self, object: Slot) -> Flow<Slot> {
        if object.facts.non_null {
            return Ok(object);
        }
        let test = self.against_zero(Cond::Ne, object.value);
        self.check(test, TrapReason::NullCheck, Stub::ThrowNullPointer, &[])?;
        Ok(self.learn(object, Facts::NON_NULL))
    }

    pub(super) fn learn(&mut self, object: Slot, facts: Facts) -> Slot {
        let facts = object.facts.and(self.vm, facts);
        self.frame.learn(object.value, facts);
        Slot { facts, ..object }
    }

    /// The object must not be null.
    pub(super) fn class_of(&mut self, object: Slot) -> Value {
        match object.facts.exact_class() {
            Some(class) => self.graph.class_constant(class),
            None => self.load(Access::CLASS, &[object.value]),
        }
    }

    pub(super) fn has_class(&mut self, object: Slot, class: ClassId) -> Test {
        Test::new(Cond::Eq, self.class_of(object), self.graph.class_constant(class))
    }

    pub(super) fn is_instance(&mut self, object: Slot, class: ClassId) -> Test {
        let (test, info) = (self.has_class(object, class), self.vm.class(class));
        if info.is_final {
            return test;
        }
        if !info.is_interface && info.element.is_none() && info.is_initialized && !self.vm.has_subclasses(class) {
            self.assume(Assumption::LeafClass(class));
            return test;
        }
        Test { cond: Cond::Subtype, ..test }
    }

    /// If the profile has seen no null here, makes sure that there is none.
    fn speculate_non_null(&mut self, object: Slot) -> Flow<Slot> {
        let profile = self.vm.type_profile(self.method, self.bci);
        let is_expected = !profile.null_seen && profile.classes[0].is_some() && !self.graph.is_null(object.value);
        if is_expected && self.may_speculate(TrapReason::NullCheck) { self.check_null(object) } else { Ok(object) }
    }

    /// If the profile has seen one class only, and that says more than the test would, makes sure of it.
    fn speculate_class(&mut self, object: Slot, tested: ClassId) -> Flow<Slot> {
        let profile = self.vm.type_profile(self.method, self.bci);
        if let ([Some((seen, count)), None, ..], 0) = (profile.classes, profile.others)
            && u64::from(count) >= super::branches::MATURE_COUNT
            && object.facts.non_null
            && self.vm.class(tested).is_secondary
            && self.may_speculate(TrapReason::TypeProfile)
        {
            let test = self.has_class(object, seen);
            self.guard(test, TrapReason::TypeProfile)?;
            return Ok(self.learn(object, Facts::exactly(seen)));
        }
        Ok(object)
    }

    /// The interpreter does not resolve the class for a null, so a null must not trap.
    fn class_for_test(&mut self, object: Slot, index: CpIndex) -> Flow<Option<(Slot, ClassId)>> {
        let Some(class) = self.vm.class_at(self.method, index) else {
            let is_null = self.against_zero(Cond::Eq, object.value);
            return self.guard(is_null, TrapReason::Unloaded).map(|()| None);
        };
        if object.facts.is_instance(self.vm, class).is_some() {
            return Ok(Some((object, class)));
        }
        let object = self.speculate_non_null(object)?;
        Ok(Some((self.speculate_class(object, class)?, class)))
    }

    pub(super) fn check_cast_bytecode(&mut self, index: CpIndex) -> Flow {
        let object = self.pop_slot();
        let Some((object, class)) = self.class_for_test(object, index)? else {
            let null = self.graph.null();
            self.push(null);
            return Ok(());
        };
        let object = self.cast(object, class, |parser, test| {
            let class = parser.graph.class_constant(class);
            parser.check(test, TrapReason::TypeCheck, Stub::ThrowClassCast, &[object.value, class])
        })?;
        self.push_slot(object);
        Ok(())
    }

    /// Has `enforce` see to it that the object is an instance, unless it is null.
    pub(super) fn cast(
        &mut self,
        object: Slot,
        class: ClassId,
        enforce: impl FnOnce(&mut Self, Test) -> Flow,
    ) -> Flow<Slot> {
        if object.facts.is_instance(self.vm, class) == Some(true) {
            return Ok(object);
        }
        self.unless_null(object, Slot::DEAD, |parser| {
            let test = parser.is_instance(object, class);
            enforce(parser, test).map(|()| Slot::DEAD)
        })?;
        Ok(self.learn(object, Facts::instance_of(self.vm, class)))
    }

    pub(super) fn instance_of_bytecode(&mut self, index: CpIndex) -> Flow<Value> {
        let object = self.pop_slot();
        match self.class_for_test(object, index)? {
            Some((object, class)) => self.instance_of(object, class),
            None => Ok(self.graph.int(0)),
        }
    }

    pub(super) fn instance_of(&mut self, object: Slot, class: ClassId) -> Flow<Value> {
        let [no, yes] = [0, 1].map(|answer| Slot { value: self.graph.int(answer), ..Slot::DEAD });
        let answer = self.unless_null(object, no, |parser| {
            Ok(match object.facts.is_instance(parser.vm, class) {
                Some(known) => [no, yes][usize::from(known)],
                None => {
                    let test = parser.is_instance(object, class);
                    Slot { value: parser.boolean(test), ..Slot::DEAD }
                }
            })
        });
        Ok(answer?.value)
    }

    /// `body` must learn nothing about the frame, which the path for null shares.
    pub(super) fn unless_null(
        &mut self,
        object: Slot,
        if_null: Slot,
        body: impl FnOnce(&mut Self) -> Flow<Slot>,
    ) -> Flow<Slot> {
        if object.facts.non_null {
            return body(self);
        }
        self.with_arms(|parser, arms| {
            let is_null = parser.against_zero(Cond::Eq, object.value);
            parser.yield_when(is_null, Probability::UNLIKELY, if_null, arms)?;
            body(parser)
        })
    }
}
