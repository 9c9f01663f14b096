//! Builds the graph by running bytecode on symbols. Inlining is a recursive call of the same parser.
//!
//! It folds as it goes and follows what is known about references, because constants and exact classes decide what
//! else is parsed at all: which branch, which callee, which method handle's target.

mod analysis;
mod arrays;
mod blocks;
mod branches;
mod bytecodes;
mod calls;
mod checks;
mod exceptions;
mod frame;
mod inlining;
mod intrinsics;
mod objects;
mod parser;
mod switches;

use crate::ir::facts::Facts;
use crate::ir::{Access, Alias, ArgumentPlace, BlockId, Graph, Node, Op, Ty, Value};
use crate::regalloc::registers::argument_places;
use crate::{Assumption, Bailout, MethodId, ObjectId, Origin, Task, Vm};
use alloc::{rc::Rc, vec::Vec};
use analysis::Analysis;
use frame::Slot;
use hashbrown::HashMap;
use hotplate_classfile::{Bci, FrameTypes, JavaType};
use parser::{Context, Parser};

pub struct Built<'a> {
    pub graph: Graph<'a>,
    pub assumptions: Vec<Assumption>,
    pub built_in: Vec<MethodId>,
    pub bytecode_size: u32,
}

/// What the parsers of one compilation share.
struct Builder<'a> {
    graph: Graph<'a>,
    task: Task,
    assumptions: Vec<Assumption>,
    built_in: Vec<MethodId>,
    bytecode_size: u32,
    analyses: HashMap<MethodId, Rc<Analysis>>,
    /// The constant arrays whose elements are constant once they are not zero.
    stable_arrays: Vec<ObjectId>,
    /// What constructors have stored in the constant fields of new objects, by object and offset. A lambda's body so
    /// knows the classes of what it has captured.
    initialized_fields: HashMap<(Value, i32), Slot>,
    /// What was locked and what was then unlocked, where the two are not plainly the same value.
    monitor_pairs: Vec<(Value, Value)>,
}

/// Why parsing does not go on to the next instruction.
enum Stop {
    /// Control does not get there. Other paths go on.
    PathEnded,
    Bailout(Bailout),
}

type Flow<T = ()> = Result<T, Stop>;

impl From<Bailout> for Stop {
    fn from(bailout: Bailout) -> Self {
        Self::Bailout(bailout)
    }
}

/// None if the path has ended.
fn survive<T>(flow: Flow<T>) -> Result<Option<T>, Bailout> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::PathEnded) => Ok(None),
        Err(Stop::Bailout(bailout)) => Err(bailout),
    }
}

const UNBALANCED: Bailout = Bailout("its monitors are unbalanced");

pub fn build(vm: &dyn Vm, task: Task) -> Result<Built<'_>, Bailout> {
    let mut builder = Builder {
        graph: Graph::new(vm, task.features),
        task,
        assumptions: Vec::new(),
        built_in: Vec::new(),
        bytecode_size: 0,
        analyses: HashMap::new(),
        stable_arrays: Vec::new(),
        initialized_fields: HashMap::new(),
        monitor_pairs: Vec::new(),
    };
    builder.graph.parsing = Some(Origin::Method);
    let info = vm.method(task.method);
    let analysis = Rc::new(Analysis::new(&info, task.osr)?);
    let mut parser = Parser::new(&mut builder, task.method, info, &analysis, Context::root(&info), BlockId::ENTRY);
    match task.osr {
        Some(bci) => parser.enter_loop(bci)?,
        None => {
            let parameters = parser.parameters();
            parser.enter(&parameters);
        }
    }
    parser.parse()?;
    if let Some(exception) = parser.leave_by_exception() {
        parser.append(Node::new(Op::Rethrow, Ty::Void, &[exception.value]));
    }
    builder.graph.parsing = None;
    builder.check_monitors()?;
    let Builder { graph, assumptions, built_in, bytecode_size, .. } = builder;
    Ok(Built { graph, assumptions, built_in, bytecode_size })
}

impl Builder<'_> {
    fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    fn build_in(&mut self, method: MethodId) {
        if !self.built_in.contains(&method) {
            self.built_in.push(method);
        }
    }

    /// On-stack replacement reads a monitor and its local apart, so it has to trust that they agree.
    fn check_monitors(&mut self) -> Result<(), Bailout> {
        if self.monitor_pairs.is_empty() || self.task.osr.is_some() {
            return Ok(());
        }
        crate::passes::tidy::control_flow(&mut self.graph);
        let agree = |&(locked, unlocked): &_| self.graph.resolve(locked) == self.graph.resolve(unlocked);
        if self.monitor_pairs.iter().all(agree) { Ok(()) } else { Err(UNBALANCED) }
    }
}

impl Parser<'_, '_> {
    /// Those that come in registers are defined first, before anything can take their registers.
    fn parameters(&mut self) -> Vec<Slot> {
        let types = self.info.argument_types();
        let places: Vec<_> = types.clone().zip(argument_places(types)).collect();
        let mut parameters = alloc::vec![Slot::DEAD; places.len()];
        for on_stack in [false, true] {
            for (parameter, &(ty, place)) in parameters.iter_mut().zip(&places) {
                if matches!(place, ArgumentPlace::Stack(_)) == on_stack {
                    parameter.value = self.append(Node::new(Op::Parameter(place), ty, &[]));
                }
            }
        }
        if !self.info.is_static() {
            parameters[0].facts = Facts::NON_NULL;
        }
        self.add_declared_classes(&mut parameters);
        parameters.iter().for_each(|parameter| self.graph[parameter.value].facts = parameter.facts);
        parameters
    }

    /// Reads the interpreter's buffer, for on-stack replacement.
    fn enter_loop(&mut self, bci: Bci) -> Result<(), Bailout> {
        let types = FrameTypes::compute(self.code, self.info.pool, self.info.descriptor, self.info.is_static());
        let slots = types.at(self.code, self.info.pool, bci).filter(|slots| slots.stack.is_empty());
        let slots = slots.ok_or(Bailout("its operand stack is not empty at the loop"))?;
        let place = argument_places([Ty::Long].into_iter()).next().expect("there is one argument");
        let buffer = self.append(Node::new(Op::Parameter(place), Ty::Long, &[]));
        let word = |parser: &mut Self, ty, index: usize| {
            parser.load(Access { ty, offset: 8 * index as i32, scale: None, alias: Alias::Unchecked }, &[buffer])
        };
        for (index, slot) in slots.locals.iter().enumerate() {
            if let Some(kind) = slot.kind().filter(|_| self.analysis.liveness.at(bci).contains(index)) {
                self.frame.slots[index].value = word(self, kind.java_type(), index);
            }
        }
        for index in 0..usize::from(self.info.is_synchronized()) + self.analysis.monitors_at_entry(self.code) {
            let monitor = word(self, JavaType::Reference, slots.locals.len() + index);
            self.frame.monitors.push(monitor);
        }
        self.open_replacement_entry();
        Ok(())
    }
}
