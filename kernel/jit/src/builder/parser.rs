//! The parser of one activation of a method: how it is entered and left, and how it adds nodes.

use super::analysis::Analysis;
use super::blocks::Worklist;
use super::frame::{Frame, Slot};
use super::{Builder, Flow, Stop, UNBALANCED, survive};
use crate::ir::facts::Facts;
use crate::ir::{
    Access, Binary, BlockId, Cond, Exit, ExitKind, Node, Op, Probability, StateId, Test, Ty, Unary, Value,
};
use crate::{Bailout, ClassId, Constant, MethodId, MethodInfo, Vm};
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};
use hotplate_classfile::{self as classfile, Bci, Code, JavaType};

impl MethodInfo<'_> {
    pub(super) fn is_static(&self) -> bool {
        self.access & classfile::Access::STATIC.bits() != 0
    }

    pub(super) fn is_synchronized(&self) -> bool {
        self.access & classfile::Access::SYNCHRONIZED.bits() != 0
    }

    /// The receiver's, if there is one, and then the parameters'.
    pub(super) fn argument_types(&self) -> impl Iterator<Item = Ty> + Clone {
        let receiver = (!self.is_static()).then_some(Ty::Ref);
        receiver.into_iter().chain(classfile::parameter_types(self.descriptor).map(Ty::from))
    }
}

/// Where an activation stands among those that it is inlined into.
#[derive(Clone, Copy)]
pub struct Context {
    pub caller: Option<StateId>,
    /// What the callers' handlers ask of a site.
    pub handling: ExitKind,
    /// Not counting methods that had to be inlined.
    pub depth: u32,
    /// How often it runs for each [`Self::ONCE`] of the compiled method. None without a profile.
    pub weight: Option<u64>,
}

impl Context {
    pub const ONCE: u64 = 1 << 12;

    pub fn root(method: &MethodInfo) -> Self {
        let weight = (method.invocations > 0).then_some(Self::ONCE);
        Self { caller: None, handling: ExitKind::Unwind, depth: 0, weight }
    }
}

/// The ends of paths that are to be joined, each with its value.
pub type Arms = Vec<(BlockId, Slot)>;

pub(super) struct Parser<'b, 'a> {
    pub builder: &'b mut Builder<'a>,
    pub vm: &'a dyn Vm,
    pub method: MethodId,
    pub info: MethodInfo<'a>,
    pub code: &'a Code,
    pub analysis: &'b Analysis,
    pub context: Context,
    pub worklist: Worklist,

    /// Where nodes go.
    pub block: BlockId,
    pub frame: Frame,
    /// The bytecode block and the instruction that are being parsed.
    pub source: classfile::BlockId,
    pub bci: Bci,
    pub top_before: usize,
    pub before: Option<StateId>,

    /// The new object, in an inlined constructor.
    pub constructed: Option<Value>,
    pub returns: Arms,
    /// The exceptions that no handler of this method catches.
    pub throws: Arms,
}

impl<'a> Deref for Parser<'_, 'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        self.builder
    }
}

impl DerefMut for Parser<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.builder
    }
}

impl<'b, 'a> Parser<'b, 'a> {
    pub fn new(
        builder: &'b mut Builder<'a>,
        method: MethodId,
        info: MethodInfo<'a>,
        analysis: &'b Analysis,
        context: Context,
        block: BlockId,
    ) -> Self {
        let code = info.code.expect("the analysis has read it");
        builder.bytecode_size += code.bytes.len() as u32;
        let top = code.max_locals.into();
        // A shuffle and a handler each need a slot, even where `max_stack` has none.
        let slots = alloc::vec![Slot::DEAD; top + usize::from(code.max_stack) + 1];
        Self {
            vm: builder.graph.vm,
            builder,
            method,
            info,
            code,
            analysis,
            context,
            worklist: Worklist::default(),
            block,
            frame: Frame { slots, top, count: u64::from(info.invocations.max(1)) << 8, ..Frame::default() },
            source: analysis.entry,
            bci: Bci(0),
            top_before: top,
            before: None,
            constructed: None,
            returns: Vec::new(),
            throws: Vec::new(),
        }
    }

    /// Gives the arguments of which no class is known the classes that the method declares.
    pub fn add_declared_classes(&self, arguments: &mut [Slot]) {
        let receiver = (!self.info.is_static()).then_some(None);
        let descriptors = receiver.into_iter().chain(classfile::parameters(self.info.descriptor).map(Some));
        for (argument, descriptor) in
            arguments.iter_mut().zip(descriptors).filter(|(slot, _)| slot.facts.class.is_none())
        {
            let declared = match descriptor {
                Some(descriptor) => self.declared(self.info.holder, descriptor),
                None => Facts::declared(self.vm, Some(self.info.holder)),
            };
            argument.facts = Facts { non_null: argument.facts.non_null, ..declared };
        }
    }

    /// What a field descriptor in `context` says of a value.
    pub fn declared(&self, context: ClassId, descriptor: &[u8]) -> Facts {
        let name = classfile::descriptor_class(descriptor).filter(|&name| name != b"java/lang/Object");
        Facts::declared(self.vm, name.and_then(|name| self.vm.loaded_class(context, name)))
    }

    pub fn enter(&mut self, arguments: &[Slot]) {
        arguments.iter().fold(0, |index, &argument| self.write(index, argument));
        if self.info.name == b"<init>" && matches!(self.graph[arguments[0].value].op, Op::New { .. }) {
            self.constructed = Some(arguments[0].value);
        }
        if self.info.is_synchronized() {
            let object = if self.info.is_static() { self.mirror(self.info.holder) } else { arguments[0].value };
            self.lock(object, Bci(0));
        }
        self.enqueue(self.analysis.entry);
    }

    /// The interpreter would go on at `next`.
    pub fn lock(&mut self, object: Value, next: Bci) {
        self.frame.monitors.push(object);
        let exit = Exit { state: self.state_at(next), kind: ExitKind::Unwind };
        self.append(Node { exit: Some(exit), ..Node::new(Op::Lock, Ty::Void, &[object]) });
    }

    pub fn unlock(&mut self, object: Value) {
        self.append(Node::new(Op::Unlock, Ty::Void, &[object]));
    }

    /// Releases the method's own monitor, which must be the only one that is left.
    pub fn leave(&mut self) -> Result<(), Bailout> {
        if self.frame.monitors.len() != usize::from(self.info.is_synchronized()) {
            return Err(UNBALANCED);
        }
        if let Some(&object) = self.frame.monitors.first() {
            self.unlock(object);
        }
        Ok(())
    }

    pub fn return_(&mut self, has_result: bool) -> Flow {
        let mut result = if has_result { self.pop_slot() } else { Slot::DEAD };
        if self.graph[result.value].ty == Ty::Int {
            result.value = self.narrow(result.value, classfile::result_type(self.info.descriptor));
        }
        self.end_constructor();
        self.leave()?;
        match self.context.caller {
            Some(_) => self.returns.push((self.block, result)),
            None => _ = self.append(Node::new(Op::Return, Ty::Void, &[result.value][..has_result.into()])),
        }
        Err(Stop::PathEnded)
    }

    /// Joins the paths on which an exception leaves the method, if there are any, and returns it.
    pub fn leave_by_exception(&mut self) -> Option<Slot> {
        let throws = core::mem::take(&mut self.throws);
        self.join(throws).ok()
    }

    pub fn append(&mut self, node: Node) -> Value {
        self.builder.graph.append(self.block, node)
    }

    /// Appends a node, unless it folds.
    pub fn compute(&mut self, op: Op, ty: Ty, inputs: &[Value]) -> Value {
        let mut node = Node::new(op, ty, inputs);
        self.graph.fold(&mut node).unwrap_or_else(|| self.append(node))
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        self.compute(Op::Binary(op), self.graph[left].ty, &[left, right])
    }

    pub fn binary_with(&mut self, op: Binary, left: Value, constant: i32) -> Value {
        let right = self.graph.int(constant);
        self.binary(op, left, right)
    }

    pub fn unary(&mut self, op: Unary, ty: Ty, input: Value) -> Value {
        self.compute(Op::Unary(op), ty, &[input])
    }

    pub fn narrow(&mut self, value: Value, ty: JavaType) -> Value {
        match ty {
            JavaType::Boolean => self.binary_with(Binary::And, value, 1),
            JavaType::Byte | JavaType::Char | JavaType::Short => self.unary(Unary::Narrow(ty), Ty::Int, value),
            _ => value,
        }
    }

    pub fn select(&mut self, test: Test, if_true: Value, if_false: Value) -> Value {
        self.compute(Op::Select(test.cond), self.graph[if_true].ty, &[test.left, test.right, if_true, if_false])
    }

    pub fn boolean(&mut self, test: Test) -> Value {
        let (yes, no) = (self.graph.int(1), self.graph.int(0));
        self.select(test, yes, no)
    }

    /// Compares a value with zero, or with null.
    pub fn against_zero(&mut self, cond: Cond, value: Value) -> Test {
        let ty = self.graph[value].ty;
        Test::new(cond, value, self.graph.constant(ty, 0))
    }

    pub fn load(&mut self, access: Access, address: &[Value]) -> Value {
        self.compute(Op::Load(access), access.ty.into(), address)
    }

    /// Records what is declared of a new node's value.
    pub fn declare(&mut self, value: Value, facts: Facts) -> Slot {
        if !self.graph.is_constant(value) {
            self.graph[value].facts = facts;
        }
        self.slot(value)
    }

    pub fn mirror(&mut self, class: ClassId) -> Value {
        let mirror = self.vm.mirror(class);
        self.graph.java_constant(Constant::Object(mirror))
    }

    /// Ends the block with a branch. Returns where control goes if the test holds and if it does not: None for a
    /// side that cannot be reached.
    pub fn split(&mut self, test: Test, holds: Probability) -> [Option<BlockId>; 2] {
        let (test, block) = (self.graph.canonical(test), self.block);
        if let Some(outcome) = self.graph.decide(test) {
            return [outcome, !outcome].map(|is_taken| is_taken.then_some(block));
        }
        self.append(Node::new(Op::Branch(test.cond, holds), Ty::Void, &[test.left, test.right]));
        [(); 2].map(|()| Some(self.graph.new_successor(block)))
    }

    /// If the test holds, runs `arm`, which must end its path or record its block. Goes on where it does not hold.
    pub fn when(&mut self, test: Test, holds: Probability, arm: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let [taken, other] = self.split(test, holds);
        if let Some(block) = taken {
            self.aside(block, arm)?;
        }
        self.block = other.ok_or(Stop::PathEnded)?;
        Ok(())
    }

    /// Parses a path that leaves the current one, which then goes on as it was.
    pub fn aside(&mut self, block: BlockId, path: impl FnOnce(&mut Self) -> Flow) -> Result<(), Bailout> {
        let saved = (core::mem::replace(&mut self.block, block), self.frame.clone(), self.before);
        survive(path(self))?;
        (self.block, self.frame, self.before) = saved;
        Ok(())
    }

    /// If the test holds, `value` is the result of the arms that [`Self::join`] will join.
    pub fn yield_when(&mut self, test: Test, holds: Probability, value: Slot, arms: &mut Arms) -> Flow {
        let [taken, other] = self.split(test, holds);
        arms.extend(taken.map(|block| (block, value)));
        self.block = other.ok_or(Stop::PathEnded)?;
        Ok(())
    }

    /// Runs `body`, which may add arms, and joins those with its own result.
    pub fn with_arms(&mut self, body: impl FnOnce(&mut Self, &mut Arms) -> Flow<Slot>) -> Flow<Slot> {
        let mut arms = Arms::new();
        let last = survive(body(self, &mut arms))?;
        arms.extend(last.map(|slot| (self.block, slot)));
        self.join(arms)
    }

    pub fn join(&mut self, arms: Arms) -> Flow<Slot> {
        self.merge_blocks(arms.iter().map(|&(block, _)| block))?;
        Ok(self.merge_slots(arms.iter().map(|&(_, slot)| slot)))
    }
}
