//! The intermediate representation: SSA values in basic blocks, in tables addressed by index.
//!
//! - A constant is in no block. Every other node is in one, and its inputs and its state's values dominate it.
//! - A block's last node is its terminator. No edge is critical: a block with several predecessors is entered
//!   only by `Goto`s.
//! - A check is a `Guard` in the middle of a block, so speculation does not cut the graph into pieces.
//! - A load relies on the checks before it, and no edge says so: only `passes::hoist` moves one.
//! - A pass replaces a value with [`Graph::replace`], and `passes::tidy` then rewrites all uses in one sweep.

pub mod cfg;
pub mod facts;
pub mod fold;
mod op;
mod print;
pub mod range;
mod table;
pub mod vector;
pub mod verify;

pub use op::*;
pub use table::*;

use crate::{Constant, Features, MethodId, Origin, Origins, Recipe, TrapReason, Vm};
use alloc::vec::Vec;
use core::ops::{Index, IndexMut, Range};
use facts::Facts;
use hashbrown::HashMap;
use hotplate_classfile::Bci;
use smallvec::SmallVec;

pub type Inputs = SmallVec<Value, 4>;

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub ty: Ty,
    pub inputs: Inputs,
    pub exit: Option<Exit>,
    pub block: BlockId,
    /// What holds for a reference wherever it is used.
    pub facts: Facts,
}

impl Node {
    pub fn new(op: Op, ty: Ty, inputs: &[Value]) -> Self {
        Self { op, ty, inputs: Inputs::from(inputs), exit: None, block: BlockId::ENTRY, facts: Facts::UNKNOWN }
    }

    pub fn guard(test: Test, exit: Exit) -> Self {
        Self { exit: Some(exit), ..Self::new(Op::Guard(test.cond), Ty::Void, &[test.left, test.right]) }
    }

    /// The test of a guard, a branch or a select.
    pub fn test(&self) -> Option<Test> {
        match self.op {
            Op::Guard(cond) | Op::Branch(cond, _) | Op::Select(cond) => {
                Some(Test::new(cond, self.inputs[0], self.inputs[1]))
            }
            _ => None,
        }
    }

    pub fn set_test(&mut self, test: Test) {
        if let Op::Guard(cond) | Op::Branch(cond, _) | Op::Select(cond) = &mut self.op {
            (*cond, self.inputs[0], self.inputs[1]) = (test.cond, test.left, test.right);
        }
    }

    pub fn lands(&self) -> bool {
        self.exit.is_some_and(|exit| exit.kind == ExitKind::Land)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub cond: Cond,
    pub left: Value,
    pub right: Value,
}

impl Test {
    pub fn new(cond: Cond, left: Value, right: Value) -> Self {
        Self { cond, left, right }
    }

    pub fn negated(self) -> Self {
        Self { cond: self.cond.negated(), ..self }
    }

    pub fn swapped(self) -> Option<Self> {
        Some(Self::new(self.cond.swapped()?, self.right, self.left))
    }
}

/// How control may leave compiled code at a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    pub state: StateId,
    pub kind: ExitKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitKind {
    /// A failure is blamed on the state's own method and bytecode.
    Trap(TrapReason),
    /// The three ways of [`OnException`](crate::OnException). The landing pad is the block's last successor.
    Unwind,
    Deoptimize,
    Land,
}

/// An interpreter frame. Its values are the locals, then the operand stack, then the monitors.
///
/// A site's frames may be preceded by states that are no frames but eliminated objects. The values of such a state
/// are the object's stand-in, then its fields.
#[derive(Clone, Debug)]
pub struct FrameState {
    pub is_object: bool,
    pub method: MethodId,
    pub bci: Bci,
    pub caller: Option<StateId>,
    pub locals: u16,
    pub stack: u16,
    /// In [`Graph::state_values`].
    pub values: Range<usize>,
}

pub struct Eliminated {
    pub recipe: Recipe,
    pub accesses: Vec<Access>,
}

#[derive(Default)]
pub struct Block {
    pub phis: Vec<Value>,
    pub nodes: Vec<Value>,
    pub preds: SmallVec<BlockId, 4>,
    pub succs: SmallVec<BlockId, 4>,
    /// A loop header to which the builder may still add back edges.
    pub is_open: bool,
}

impl Block {
    pub fn terminator(&self) -> Value {
        self.nodes[self.nodes.len() - 1]
    }

    /// Which input of this block's phis comes from `pred`.
    pub fn pred_index(&self, pred: BlockId) -> usize {
        self.preds.iter().position(|&block| block == pred).expect("an edge is recorded at both ends")
    }
}

pub struct JumpTable {
    /// For each index, which of the block's successors it leads to.
    pub entries: Vec<u16>,
    /// For each successor.
    pub probabilities: Vec<Probability>,
}

pub struct Graph<'a> {
    pub vm: &'a dyn Vm,
    pub features: Features,
    pub nodes: Table<Value, Node>,
    pub blocks: Table<BlockId, Block>,
    pub states: Table<StateId, FrameState>,
    pub state_values: Vec<Value>,
    pub jump_tables: Table<JumpTableId, JumpTable>,
    pub vector_loops: Table<VectorLoopId, vector::VectorLoop>,
    pub eliminated: Table<EliminatedId, Eliminated>,
    pub has_allocations: bool,
    pub origins: Origins,
    /// What the builder is parsing. A node that a pass adds has no origin, and counts with the one before it.
    pub parsing: Option<Origin>,
    pub node_origins: Table<Value, Option<Origin>>,
    replacements: Table<Value, Value>,
    has_replacements: bool,
    constants: HashMap<(i64, Ty), Value>,
}

impl<'a> Graph<'a> {
    /// A graph with an empty entry block.
    pub fn new(vm: &'a dyn Vm, features: Features) -> Self {
        let mut graph = Self {
            vm,
            features,
            nodes: Table::with_capacity(128),
            blocks: Table::with_capacity(32),
            states: Table::with_capacity(32),
            state_values: Vec::with_capacity(256),
            jump_tables: Table::default(),
            vector_loops: Table::default(),
            eliminated: Table::default(),
            has_allocations: false,
            origins: Origins::default(),
            parsing: None,
            node_origins: Table::with_capacity(128),
            replacements: Table::with_capacity(128),
            has_replacements: false,
            constants: HashMap::with_capacity(28),
        };
        graph.add(Node::new(Op::Const(0), Ty::Void, &[]));
        graph.new_block();
        graph
    }

    /// Adds a node that the caller then lists in a block.
    pub fn add(&mut self, node: Node) -> Value {
        let value = self.nodes.push(node);
        self.node_origins.push(self.parsing);
        self.replacements.push(value)
    }

    pub fn append(&mut self, block: BlockId, node: Node) -> Value {
        let is_phi = node.op == Op::Phi;
        let value = self.add(Node { block, ..node });
        let block = &mut self.blocks[block];
        if is_phi { &mut block.phis } else { &mut block.nodes }.push(value);
        value
    }

    /// Puts a node, which no block lists, just before `block`'s terminator.
    pub fn move_to_end(&mut self, block: BlockId, value: Value) {
        self[value].block = block;
        let nodes = &mut self.blocks[block].nodes;
        nodes.insert(nodes.len() - 1, value);
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block::default())
    }

    pub fn add_edge(&mut self, from: BlockId, to: BlockId) {
        self[from].succs.push(to);
        self[to].preds.push(from);
    }

    pub fn new_successor(&mut self, from: BlockId) -> BlockId {
        let block = self.new_block();
        self.add_edge(from, block);
        block
    }

    pub fn goto(&mut self, from: BlockId, to: BlockId) {
        self.append(from, Node::new(Op::Goto, Ty::Void, &[]));
        self.add_edge(from, to);
    }

    /// Removes an edge, and the phi inputs that came along it.
    pub fn remove_edge(&mut self, from: BlockId, to: BlockId) {
        self[from].succs.retain(|succ| *succ != to);
        let index = self[to].pred_index(from);
        self[to].preds.remove(index);
        for &phi in &self.blocks[to].phis {
            self.nodes[phi].inputs.remove(index);
        }
    }

    /// Turns a block's terminator into a jump to one of its successors.
    pub fn keep_only_successor(&mut self, block: BlockId, kept: BlockId) {
        for succ in self[block].succs.clone() {
            if succ != kept {
                self.remove_edge(block, succ);
            }
        }
        let terminator = self[block].terminator();
        self[terminator] = Node { block, ..Node::new(Op::Goto, Ty::Void, &[]) };
    }

    pub fn constant(&mut self, ty: Ty, bits: i64) -> Value {
        self.intern(ty, if ty.is_wide() { bits } else { i64::from(bits as i32) }, Op::Const)
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Ty::Int, value.into())
    }

    pub fn null(&mut self) -> Value {
        self.constant(Ty::Ref, 0)
    }

    pub fn class_constant(&mut self, class: crate::ClassId) -> Value {
        self.int(class.0 as i32)
    }

    pub fn java_constant(&mut self, constant: Constant) -> Value {
        match constant {
            Constant::Int(value) => self.int(value),
            Constant::Long(value) => self.constant(Ty::Long, value),
            Constant::Float(bits) => self.constant(Ty::Float, bits.into()),
            Constant::Double(bits) => self.constant(Ty::Double, bits as i64),
            Constant::Null => self.null(),
            Constant::Object(object) => {
                let value = self.intern(Ty::Ref, object.0.into(), |_| Op::Object(object));
                self[value].facts = Facts::exactly(self.vm.class_of(object));
                value
            }
        }
    }

    fn intern(&mut self, ty: Ty, key: i64, op: impl FnOnce(i64) -> Op) -> Value {
        if let Some(&value) = self.constants.get(&(key, ty)) {
            return value;
        }
        let value = self.add(Node::new(op(key), ty, &[]));
        self.constants.insert((key, ty), value);
        value
    }

    #[inline]
    pub fn is_constant(&self, value: Value) -> bool {
        self[value].op.is_constant()
    }

    #[inline]
    pub fn bits(&self, value: Value) -> Option<i64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn object(&self, value: Value) -> Option<crate::ObjectId> {
        if let Op::Object(object) = self[value].op { Some(object) } else { None }
    }

    pub fn as_class(&self, value: Value) -> Option<crate::ClassId> {
        self.bits(value).map(|bits| crate::ClassId(bits as u32))
    }

    pub fn is_null(&self, value: Value) -> bool {
        self[value].op == Op::Const(0) && self[value].ty == Ty::Ref
    }

    /// `value` as `left op constant`.
    pub fn with_constant(&self, value: Value, op: Binary) -> Option<(Value, i64)> {
        let node = &self[value];
        if node.op == Op::Binary(op) { Some((node.inputs[0], self.bits(node.inputs[1])?)) } else { None }
    }

    /// `value` as `base + constant`, where the constant may be zero.
    pub fn split_offset(&self, value: Value) -> (Value, i64) {
        self.with_constant(value, Binary::Add).unwrap_or((value, 0))
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old] = new;
        self.has_replacements = true;
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self.replacements[value] != value {
            value = self.replacements[value];
        }
        value
    }

    pub fn resolve_inputs(&mut self, value: Value) {
        for index in 0..self[value].inputs.len() {
            self[value].inputs[index] = self.resolve(self[value].inputs[index]);
        }
    }

    /// Rewrites every use of a replaced value, in states and in the given blocks.
    pub fn apply_replacements(&mut self, blocks: &[BlockId]) {
        if !core::mem::take(&mut self.has_replacements) {
            return;
        }
        for &id in blocks {
            let block = core::mem::take(&mut self[id]);
            block.phis.iter().chain(&block.nodes).for_each(|&value| self.resolve_inputs(value));
            self[id] = block;
        }
        for index in 0..self.state_values.len() {
            self.state_values[index] = self.resolve(self.state_values[index]);
        }
    }

    /// The states of a node's frames, innermost first.
    pub fn frames(&self, node: &Node) -> impl Iterator<Item = StateId> {
        core::iter::successors(node.exit.map(|exit| exit.state), |&state| self.states[state].caller)
    }

    /// A state like `model`, with these values.
    pub fn add_state(&mut self, model: FrameState, values: impl IntoIterator<Item = Value>) -> StateId {
        let start = self.state_values.len();
        self.state_values.extend(values);
        self.states.push(FrameState { values: start..self.state_values.len(), ..model })
    }

    pub fn values_of(&self, state: StateId) -> &[Value] {
        &self.state_values[self.states[state].values.clone()]
    }

    pub fn is_phi_of(&self, value: Value, block: BlockId) -> bool {
        self[value].block == block && self[value].op == Op::Phi
    }

    /// What becomes `value` on entering `block` from its predecessor number `index`.
    pub fn value_on_edge(&self, value: Value, block: BlockId, index: usize) -> Value {
        if self.is_phi_of(value, block) { self[value].inputs[index] } else { value }
    }

    /// The chance that `block` goes on to its successor number `index`.
    pub fn edge_probability(&self, block: BlockId, index: usize) -> Option<Probability> {
        let first = match self[self[block].terminator()].op {
            Op::Branch(_, taken) => taken,
            Op::Catch => Probability(8).complement(),
            Op::Switch(table) => return Some(self.jump_tables[table].probabilities[index]),
            _ => return None,
        };
        Some(if index == 0 { first } else { first.complement() })
    }
}

macro_rules! index_by {
    ($id:ty, $field:ident, $item:ty) => {
        impl Index<$id> for Graph<'_> {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id]
            }
        }

        impl IndexMut<$id> for Graph<'_> {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id]
            }
        }
    };
}

index_by!(Value, nodes, Node);
index_by!(BlockId, blocks, Block);
