//! Exception edges. Only handlers that have run are compiled; the way to any other leads through the interpreter.

use super::frame::Slot;
use super::parser::Parser;
use super::{Flow, Stop};
use crate::ir::facts::Facts;
use crate::ir::{Exit, ExitKind, Node, Op, Probability, StateId, Ty, Value};
use crate::{Bailout, Stub, TrapReason};
use hotplate_classfile::Handler;

impl Parser<'_, '_> {
    /// What a site at the current bytecode does with an exception.
    pub(super) fn handling(&self) -> ExitKind {
        let edges = &self.analysis.flow[self.source].handlers;
        let has_run = |entry: u16| self.vm.handler_has_run(self.method, self.code.handlers[usize::from(entry)].handler);
        match self.context.handling {
            ExitKind::Unwind if edges.is_empty() => ExitKind::Unwind,
            ExitKind::Land => ExitKind::Land,
            _ if edges.iter().any(|edge| has_run(edge.entry)) => ExitKind::Land,
            _ if self.may_speculate(TrapReason::UnseenException) => ExitKind::Deoptimize,
            _ => ExitKind::Land,
        }
    }

    /// Appends a node that may throw.
    pub(super) fn append_throwing(&mut self, node: Node, state: StateId) -> Result<Value, Bailout> {
        let (kind, ends_block) = (self.handling(), node.op.is_terminator());
        let value = self.append(Node { exit: Some(Exit { state, kind }), ..node });
        if kind == ExitKind::Land {
            let thrower = self.block;
            if !ends_block {
                self.append(Node::new(Op::Catch, Ty::Void, &[]));
                self.block = self.graph.new_successor(thrower);
            }
            let pad = self.graph.new_successor(thrower);
            self.aside(pad, |parser| {
                let caught = Node { facts: Facts::NON_NULL, ..Node::new(Op::CaughtException, Ty::Ref, &[]) };
                let exception = parser.append(caught);
                parser.frame.count /= 64;
                parser.dispatch(parser.slot(exception))
            })?;
        }
        Ok(value)
    }

    pub(super) fn throw_by_stub(&mut self, stub: Stub, arguments: &[Value]) -> Flow {
        let state = self.state_before();
        self.append_throwing(Node::new(Op::Throw(stub), Ty::Void, arguments), state)?;
        Err(Stop::PathEnded)
    }

    /// Ends the path with an exception, which the current bytecode has thrown.
    pub(super) fn dispatch(&mut self, exception: Slot) -> Flow {
        self.frame.top = self.locals();
        for edge in &self.analysis.flow[self.source].handlers {
            let handler = self.code.handlers[usize::from(edge.entry)];
            let Some(index) = handler.catch_type else { return self.catch(handler, exception) };
            let Some(class) = self.vm.class_at(self.method, index) else { return self.throw_in_interpreter(exception) };
            let caught = Slot { facts: exception.facts.and(self.vm, Facts::instance_of(self.vm, class)), ..exception };
            match exception.facts.is_instance(self.vm, class) {
                Some(true) => return self.catch(handler, caught),
                Some(false) => {}
                None => {
                    let test = self.is_instance(exception, class);
                    self.when(test, Probability::EVEN, |parser| parser.catch(handler, caught))?;
                }
            }
        }
        self.leave()?;
        self.throws.push((self.block, exception));
        Err(Stop::PathEnded)
    }

    fn catch(&mut self, handler: Handler, exception: Slot) -> Flow {
        if !self.vm.handler_has_run(self.method, handler.handler) && self.may_speculate(TrapReason::UnseenException) {
            return self.throw_in_interpreter(exception);
        }
        self.push_slot(exception);
        self.goto(handler.handler)
    }

    fn throw_in_interpreter(&mut self, exception: Slot) -> Flow {
        let exit = Exit { state: self.state_at(self.bci), kind: ExitKind::Deoptimize };
        self.append(Node { exit: Some(exit), ..Node::new(Op::Throw(Stub::Throw), Ty::Void, &[exception.value]) });
        Err(Stop::PathEnded)
    }
}
