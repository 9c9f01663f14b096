//! Finds out what an invoke calls: from the receiver's exact class, the class hierarchy, the type profile, or a
//! constant method handle.

use super::Flow;
use super::frame::Slot;
use super::parser::Parser;
use crate::ir::facts::Facts;
use crate::ir::{Inputs, Node, Op, Probability, Target, Value};
use crate::{
    Assumption, Callee, ClassId, Constant, Dispatch, HandleIntrinsic, MethodId, PROFILED_CLASSES, TrapReason,
    TypeProfile,
};
use hotplate_classfile::{self as classfile, Access, CpIndex, InvokeKind, JavaType};
use smallvec::SmallVec;

/// The arguments have been popped.
#[derive(Clone)]
pub struct Call {
    pub arguments: SmallVec<Slot, 4>,
    pub result: JavaType,
}

impl Parser<'_, '_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: CpIndex) -> Flow {
        let descriptor = self.info.pool.descriptor(index);
        let count = usize::from(kind.has_receiver()) + classfile::parameters(descriptor).count();
        let mut call = Call {
            arguments: (0..count).map(|_| self.pop_slot()).collect(),
            result: classfile::result_type(descriptor),
        };
        call.arguments.reverse();
        let mut result = match self.vm.callee_at(self.method, self.bci) {
            Callee::Method { method, dispatch, receiver } => {
                self.check_receiver(&mut call, kind.has_receiver())?;
                self.call_method(call, method, dispatch, receiver)?
            }
            Callee::Adapter { method, appendix } => {
                self.check_receiver(&mut call, kind.has_receiver())?;
                let appendix = appendix.map(|appendix| self.graph.java_constant(Constant::Object(appendix)));
                call.arguments.extend(appendix.map(|appendix| self.slot(appendix)));
                self.call_known(&call, method)?
            }
            Callee::Intrinsic(intrinsic) => self.call_handle(call, intrinsic)?,
            // With a profile, this call has never run.
            Callee::Unlinked if self.context.weight.is_some() && self.may_speculate(TrapReason::Unreached) => {
                self.trap(TrapReason::Unreached)?
            }
            Callee::Unlinked => self.call(&call, Target::Cell(self.vm.call_cell(self.method, self.bci)), None)?,
        };
        if result.facts.class.is_none() {
            let declared = self.declared(self.info.holder, classfile::return_type(descriptor));
            result.facts = Facts { non_null: result.facts.non_null, ..declared };
        }
        self.push_slot(result);
        Ok(())
    }

    fn check_receiver(&mut self, call: &mut Call, has_receiver: bool) -> Flow {
        if has_receiver {
            call.arguments[0] = self.check_null(call.arguments[0])?;
        }
        Ok(())
    }

    /// Emits a real call.
    pub(super) fn call(&mut self, call: &Call, target: Target, selector: Option<Value>) -> Flow<Slot> {
        let inputs: Inputs = call.arguments.iter().map(|argument| argument.value).chain(selector).collect();
        let state = self.state_at(self.bci);
        let value =
            self.append_throwing(Node { inputs, ..Node::new(Op::Call(target), call.result.into(), &[]) }, state)?;
        Ok(if call.result == JavaType::Void { Slot::DEAD } else { self.slot(value) })
    }

    pub(super) fn call_direct(&mut self, call: &Call, method: MethodId) -> Flow<Slot> {
        self.call(call, Target::Method(method, Dispatch::Direct), None)
    }

    /// A call whose target is certain.
    fn call_known(&mut self, call: &Call, method: MethodId) -> Flow<Slot> {
        let info = self.vm.method(method);
        if let Some(result) = self.intrinsic(call, method, &info)? {
            self.build_in(method);
            return Ok(result);
        }
        self.try_inline(call, method, info)?.map_or_else(|| self.call_direct(call, method), Ok)
    }

    /// As if the method were no intrinsic.
    pub(super) fn inline_or_call(&mut self, call: &Call, method: MethodId) -> Flow<Slot> {
        self.try_inline(call, method, self.vm.method(method))?.map_or_else(|| self.call_direct(call, method), Ok)
    }

    fn call_method(&mut self, mut call: Call, method: MethodId, dispatch: Dispatch, named: ClassId) -> Flow<Slot> {
        if dispatch == Dispatch::Direct {
            return self.call_known(&call, method);
        }
        let receiver = call.arguments[0];
        let known = receiver.facts.class.filter(|&class| self.vm.is_subtype(class, named));
        if receiver.facts.exact {
            return match known.and_then(|class| self.vm.select(class, method)) {
                Some(target) => self.call_known(&call, target),
                None => self.call_dispatched(&call, method, dispatch),
            };
        }
        // The verifier vouches for a receiver's class, but not for its interfaces.
        let context = known.unwrap_or(named);
        let (profile, info) = (self.vm.type_profile(self.method, self.bci), self.vm.class(context));
        // One class in the profile says more, and the library's interfaces seldom keep to one implementation.
        let is_worth_a_check = || match profile.classes {
            [Some(_), None, ..] => false,
            [first, ..] => (first.is_some() || !info.is_boot) && self.may_speculate(TrapReason::TypeCheck),
        };
        if (!info.is_interface || is_worth_a_check())
            && let Some(target) = self.vm.unique_method(context, method)
        {
            self.assume(Assumption::UniqueMethod { context, declared: method, target });
            if info.is_interface {
                let implements = self.is_instance(receiver, context);
                self.guard(implements, TrapReason::TypeCheck)?;
                call.arguments[0].facts =
                    Facts { non_null: true, ..Facts::declared(self.vm, Some(self.vm.method(target).holder)) };
            }
            return self.call_known(&call, target);
        }
        // Nothing overrides an interface's private method, so only the receiver's type is in question.
        let is_private = Access::from_bits_retain(self.vm.method(method).access).contains(Access::PRIVATE);
        if is_private && self.may_speculate(TrapReason::TypeProfile) {
            let test = self.is_instance(receiver, named);
            self.guard(test, TrapReason::TypeProfile)?;
            return self.call_known(&call, method);
        }
        self.call_by_profile(&call, (method, dispatch), context, profile)
    }

    fn call_by_profile(
        &mut self,
        call: &Call,
        (method, dispatch): (MethodId, Dispatch),
        context: ClassId,
        profile: TypeProfile,
    ) -> Flow<Slot> {
        if matches!((profile.classes, profile.others), ([None, ..], 0))
            && let Some(cache) = self.vm.inline_cache(self.method, self.bci)
        {
            let class = self.class_of(call.arguments[0]);
            return self.call(call, Target::InlineCache(cache), Some(class));
        }
        let is_possible = |class| self.vm.is_subtype(class, context);
        let seen = profile.classes.into_iter().flatten().filter(|&(class, _)| is_possible(class));
        let mut seen: SmallVec<_, PROFILED_CLASSES> =
            seen.filter_map(|(class, count)| Some((class, u64::from(count), self.vm.select(class, method)?))).collect();
        seen.sort_unstable_by_key(|&(_, count, _)| core::cmp::Reverse(count));
        let mut remaining = u64::from(profile.others) + seen.iter().map(|&(_, count, _)| count).sum::<u64>();
        let is_complete = profile.others == 0
            && seen.len() == profile.classes.iter().flatten().count()
            && self.may_speculate(TrapReason::TypeProfile);
        let (count_before, total) = (self.frame.count, remaining.max(1));
        let result = self.with_arms(|parser, arms| {
            for (index, &(class, count, target)) in seen.iter().enumerate() {
                let mut call = call.clone();
                let test = parser.has_class(call.arguments[0], class);
                call.arguments[0].facts = Facts::exactly(class);
                parser.frame.count = Probability::share(count, total).scale(count_before);
                if is_complete && index + 1 == seen.len() {
                    parser.guard(test, TrapReason::TypeProfile)?;
                    if index == 0 {
                        parser.learn(call.arguments[0], Facts::exactly(class));
                    }
                    return parser.call_known(&call, target);
                }
                if count * 4 >= remaining {
                    remaining -= count;
                    parser.when(test, Probability::of(count, remaining), |parser| {
                        let result = parser.call_known(&call, target)?;
                        arms.push((parser.block, result));
                        Ok(())
                    })?;
                }
            }
            parser.call_dispatched(call, method, dispatch)
        });
        self.frame.count = count_before;
        result
    }

    fn call_dispatched(&mut self, call: &Call, method: MethodId, dispatch: Dispatch) -> Flow<Slot> {
        let class = self.class_of(call.arguments[0]);
        self.call(call, Target::Method(method, dispatch), Some(class))
    }

    fn call_handle(&mut self, mut call: Call, intrinsic: HandleIntrinsic) -> Flow<Slot> {
        self.check_receiver(&mut call, intrinsic != HandleIntrinsic::LinkToStatic)?;
        if intrinsic == HandleIntrinsic::InvokeBasic {
            return match self.graph.object(call.arguments[0].value).and_then(|handle| self.vm.handle_target(handle)) {
                Some(target) => self.call_known(&call, target),
                None => self.call(&call, Target::Handle(intrinsic), None),
            };
        }
        let member = call.arguments.pop().map(|member| member.value);
        match member.and_then(|member| self.vm.member_target(self.graph.object(member)?)) {
            Some((method, dispatch)) => {
                let is_dispatched =
                    matches!(intrinsic, HandleIntrinsic::LinkToVirtual | HandleIntrinsic::LinkToInterface);
                let dispatch = if is_dispatched { dispatch } else { Dispatch::Direct };
                self.call_method(call, method, dispatch, self.vm.method(method).holder)
            }
            None => self.call(&call, Target::Handle(intrinsic), member),
        }
    }
}
