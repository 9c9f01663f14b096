//! Decides which calls to inline, and parses the callee in the caller's place.

use super::Flow;
use super::analysis::Analysis;
use super::calls::Call;
use super::frame::Slot;
use super::parser::{Context, Parser};
use crate::{MethodId, MethodInfo};
use alloc::rc::Rc;
use hotplate_classfile::result_type;

/// Sizes of bytecode: no larger than the call itself; worth it at any call that runs; worth it at a hot call.
const TRIVIAL_SIZE: usize = 12;
const SMALL_SIZE: usize = 40;
const HOT_SIZE: usize = 325;
/// A callee whose own machine code is larger than this has inlined much itself.
const MAX_COMPILED_SIZE: u32 = 3000;

const MAX_DEPTH: u32 = 12;
const MAX_UNPROFILED_DEPTH: u32 = 2;
const MAX_FORCED_DEPTH: usize = 48;

/// As the graph grows, a call has to be hotter: (nodes, weight).
const HOT_WEIGHTS: [(usize, u64); 3] =
    [(1000, Context::ONCE / 16), (2500, Context::ONCE / 2), (5000, Context::ONCE * 4)];
const MAX_NODES_FOR_SMALL: usize = 6000;
const MAX_NODES_FOR_FORCED: usize = 20_000;

impl<'a> Parser<'_, 'a> {
    /// None if the call is not inlined.
    pub(super) fn try_inline(&mut self, call: &Call, method: MethodId, info: MethodInfo<'a>) -> Flow<Option<Slot>> {
        let weight = self.site_weight();
        if !self.task.inline
            || info.dont_inline
            || !self.is_worth_inlining(method, &info, weight)
            || !self.fits(call, &info)
        {
            return Ok(None);
        }
        let Some(analysis) = self.analysis_of(method, &info) else { return Ok(None) };
        self.build_in(method);
        let context = Context {
            caller: Some(self.state_at(self.bci)),
            handling: self.handling(),
            depth: self.context.depth + u32::from(!info.force_inline),
            weight,
        };
        let origin = self.graph.parsing;
        self.graph.parsing = origin.map(|caller| self.graph.origins.inline(method, caller));
        let mut callee = Parser::new(self.builder, method, info, &analysis, context, self.block);
        let mut arguments = call.arguments.clone();
        callee.add_declared_classes(&mut arguments);
        callee.enter(&arguments);
        callee.parse()?;
        let thrown = callee.leave_by_exception().map(|exception| (callee.block, exception));
        let returns = callee.returns;
        self.graph.parsing = origin;
        if let Some((block, exception)) = thrown {
            self.aside(block, |parser| parser.dispatch(exception))?;
        }
        let result = self.join(returns)?;
        Ok(Some(if call.result.kind().is_some() { result } else { Slot::DEAD }))
    }

    fn site_weight(&self) -> Option<u64> {
        let calls = u128::from(self.context.weight?) * u128::from(self.frame.count);
        Some((calls / (u128::from(self.info.invocations.max(1)) << 8)).min(1 << 32) as u64)
    }

    fn is_worth_inlining(&self, method: MethodId, info: &MethodInfo, weight: Option<u64>) -> bool {
        let Some(size) = info.code.map(|code| code.bytes.len()) else { return false };
        let nodes = self.graph.nodes.len();
        let states = &self.graph.states;
        let callers = core::iter::successors(self.context.caller, |&state| states[state].caller);
        let methods = callers.map(|state| states[state].method).chain([self.method]);
        let (frames, recursion) =
            methods.fold((0, 0), |(all, own), other| (all + 1, own + usize::from(other == method)));
        if frames >= MAX_FORCED_DEPTH || nodes > MAX_NODES_FOR_FORCED {
            return false;
        }
        if info.force_inline {
            return true;
        }
        // An emulator looks up the target of each call and each return.
        let max_recursion = if self.task.features.is_emulated && size <= 2 * SMALL_SIZE { 2 } else { 1 };
        if recursion > max_recursion || self.context.depth >= MAX_DEPTH || self.constructs_exception(info) {
            return false;
        }
        let is_small = size <= SMALL_SIZE && nodes < MAX_NODES_FOR_SMALL;
        match weight {
            None => size <= TRIVIAL_SIZE && self.context.depth < MAX_UNPROFILED_DEPTH,
            Some(_) if size <= TRIVIAL_SIZE && self.frame.count > 0 => true,
            Some(_) if info.compiled_size.is_some_and(|size| size > MAX_COMPILED_SIZE) => false,
            Some(weight) if is_small => weight >= Context::ONCE / 128,
            Some(weight) => {
                size <= HOT_SIZE && HOT_WEIGHTS.iter().any(|&(most, least)| nodes < most && weight >= least)
            }
        }
    }

    /// That fills in a stack trace, beside which a call costs nothing.
    fn constructs_exception(&self, info: &MethodInfo) -> bool {
        let mut classes =
            core::iter::successors(Some(self.vm.class(info.holder)), |class| Some(self.vm.class(class.superclass?)));
        info.name == b"<init>" && classes.any(|class| class.name == b"java/lang/Throwable")
    }

    /// A method handle's call site is not verified against its target, and on a dead path they may disagree.
    pub(super) fn fits(&self, call: &Call, info: &MethodInfo) -> bool {
        info.argument_types().eq(call.arguments.iter().map(|argument| self.graph[argument.value].ty))
            && call.result.kind().is_none_or(|kind| result_type(info.descriptor).kind() == Some(kind))
    }

    fn analysis_of(&mut self, method: MethodId, info: &MethodInfo) -> Option<Rc<Analysis>> {
        if let Some(analysis) = self.analyses.get(&method) {
            return Some(analysis.clone());
        }
        let analysis = Rc::new(Analysis::new(info, None).ok()?);
        self.analyses.insert(method, analysis.clone());
        Some(analysis)
    }
}
