//! Replaces an object that does not escape with the values of its fields, and drops its locks. One that escapes later
//! is allocated when its constructor ends, where all its fields are stored at once.
//!
//! While an object is missing, frame states name an [`Op::Eliminated`] in its place, and each site that names one has
//! a state of its fields, from which deoptimization rebuilds it. An object that only another one held is found in the
//! next round.

use super::escapes::Escapes;
use super::{Changed, tidy};
use crate::ir::cfg::Cfg;
use crate::ir::{
    Access, BlockId, Eliminated, Exit, ExitKind, FrameState, Graph, Inputs, Node, Op, StateId, Table, Test, Ty, Unary,
    Value,
};
use crate::{ClassId, Recipe};
use alloc::vec::Vec;
use core::mem::take;
use hotplate_classfile::JavaType;

const MAX_ROUNDS: usize = 4;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> Changed {
    let (mut changed, mut unreached_pads) = (Changed::Nodes, Vec::new());
    for _ in 0..MAX_ROUNDS {
        let escapes = Escapes::find(graph, cfg);
        if escapes.candidates.is_empty() {
            break;
        }
        let mut pass = Replacement::new(graph, cfg, &escapes);
        cfg.order.iter().for_each(|&block| pass.block(block));
        pass.close_cycles();
        let has_freed_another = pass.has_freed_another;
        unreached_pads.append(&mut pass.unreached_pads);
        tidy::values(graph, &cfg.order);
        changed = Changed::Values;
        if !has_freed_another {
            break;
        }
    }
    for &block in &cfg.order {
        graph.blocks[block].nodes.retain(|&value| graph.nodes[value].op != Op::Constructed);
    }
    for block in unreached_pads {
        graph.keep_only_successor(block, graph[block].succs[0]);
        changed = Changed::Edges;
    }
    changed
}

fn recipe(graph: &Graph, object: Value) -> Recipe {
    let node = &graph[object];
    let constant = |index: usize| graph.bits(node.inputs[index]).expect("a candidate has a fixed size") as u32;
    match node.op {
        Op::New { class, .. } => Recipe::Instance(class),
        Op::Box(boxing) => Recipe::Box(boxing),
        _ => Recipe::Array(ClassId(constant(0)), constant(1)),
    }
}

/// Candidates, by their indices.
type Set = u64;

fn members(mut set: Set) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        first
    })
}

struct Replacement<'a, 'vm> {
    graph: &'a mut Graph<'vm>,
    cfg: &'a Cfg,
    escapes: &'a Escapes,
    /// For each candidate: its stand-in, and where its fields begin in `fields`.
    objects: Vec<(Value, usize)>,
    block: BlockId,
    missing: Set,
    /// What the fields of all candidates hold at this point, and at the end of each block.
    fields: Vec<Value>,
    fields_after: Table<BlockId, Vec<Value>>,
    /// The phis that wait for later predecessors, each with its field.
    open_phis: Vec<(Value, usize)>,
    /// For each state: the candidates that it and its callers name, and its latest copy without some of them.
    named: Table<StateId, Option<Set>>,
    copies: Table<StateId, Option<(Set, StateId)>>,
    has_freed_another: bool,
    /// The blocks whose allocation had a landing pad.
    unreached_pads: Vec<BlockId>,
}

impl<'a, 'vm> Replacement<'a, 'vm> {
    fn new(graph: &'a mut Graph<'vm>, cfg: &'a Cfg, escapes: &'a Escapes) -> Self {
        let (mut objects, mut fields) = (Vec::new(), Vec::new());
        for candidate in &escapes.candidates {
            let accesses = candidate.fields.iter().map(|field| field.access).collect();
            let id = graph.eliminated.push(Eliminated { recipe: recipe(graph, candidate.object), accesses });
            objects.push((graph.add(Node::new(Op::Eliminated(id), Ty::Ref, &[])), fields.len()));
            fields.resize(fields.len() + candidate.fields.len(), Value::NONE);
        }
        Self {
            cfg,
            escapes,
            objects,
            block: BlockId::ENTRY,
            missing: 0,
            fields,
            fields_after: Table::beside(&graph.blocks, Vec::new()),
            open_phis: Vec::new(),
            named: Table::beside(&graph.states, None),
            copies: Table::beside(&graph.states, None),
            has_freed_another: false,
            unreached_pads: Vec::new(),
            graph,
        }
    }

    fn block(&mut self, block: BlockId) {
        let is_above = |other: BlockId| other != block && self.cfg.dominates(other, block);
        let (mut begun, mut missing): (Set, Set) = (0, 0);
        for (index, candidate) in self.escapes.candidates.iter().enumerate().filter(|(_, it)| is_above(it.block)) {
            begun |= 1 << index;
            missing |= Set::from(!candidate.needed_from.is_some_and(|end| is_above(self.graph[end].block))) << index;
        }
        (self.block, self.missing) = (block, missing);
        self.merge_fields(begun);
        for value in take(&mut self.graph[block].nodes) {
            if self.is_kept(value) {
                self.describe_missing(value);
                self.graph[block].nodes.push(value);
            }
        }
        self.fields_after[block] = self.fields.clone();
    }

    fn merge_fields(&mut self, begun: Set) {
        let (block, rank) = (self.block, self.cfg.rank(self.block));
        let mut preds = self.graph[block].preds.clone();
        preds.retain(|pred| self.cfg.rank(*pred) < rank);
        let is_open = preds.len() < self.graph[block].preds.len();
        for index in members(begun) {
            for (field, at) in self.escapes.candidates[index].fields.iter().zip(self.objects[index].1..) {
                let mut values = preds.iter().map(|&pred| self.fields_after[pred][at]);
                self.fields[at] = values.next().expect("the object comes from a block above");
                // In a cycle with several entries, a store may come round from any block.
                let may_come_round = field.last_store >= rank || self.cfg.loop_headed_by(block).is_none();
                if is_open && may_come_round || values.any(|value| value != self.fields[at]) {
                    self.fields[at] = self.graph.append(block, Node::new(Op::Phi, field.access.ty.into(), &[]));
                    self.open_phis.push((self.fields[at], at));
                }
            }
        }
    }

    fn close_cycles(&mut self) {
        for &(phi, at) in &self.open_phis {
            let preds = &self.graph[self.graph[phi].block].preds;
            self.graph[phi].inputs = preds.iter().map(|&pred| self.fields_after[pred][at]).collect();
        }
    }

    fn if_missing(&self, value: Value) -> Option<usize> {
        self.escapes.index_of(value).filter(|index| self.missing >> index & 1 != 0)
    }

    fn is_kept(&mut self, value: Value) -> bool {
        if let Some(index) = self.escapes.index_of(value) {
            self.begin(index);
            return false;
        }
        let node = &self.graph[value];
        let Some(index) = node.inputs.iter().take(2).find_map(|&input| self.if_missing(input)) else {
            return node.op != Op::Constructed;
        };
        match (node.op, node.test()) {
            (Op::Load(access), _) => {
                let known = self.load(index, access);
                self.graph.replace(value, known);
            }
            (Op::Store(access), _) => self.store(index, access, node.inputs[1]),
            (Op::Constructed, _) if self.escapes.candidates[index].needed_from == Some(value) => {
                self.allocate(index, value);
            }
            (_, Some(Test { cond, left, right })) => {
                let (left, right) = (self.graph.int((left != right).into()), self.graph.int(0));
                self.graph[value].set_test(Test { cond, left, right });
                return true;
            }
            _ => {}
        }
        false
    }

    fn begin(&mut self, index: usize) {
        let (candidate, first) = (&self.escapes.candidates[index], self.objects[index].1);
        for (field, at) in candidate.fields.iter().zip(first..) {
            self.fields[at] = self.graph.constant(field.access.ty.into(), 0);
        }
        let node = &self.graph[candidate.object];
        if let Op::Box(_) = node.op {
            self.fields[first] = node.inputs[0];
        }
        self.unreached_pads.extend(node.lands().then_some(self.block));
        self.missing |= 1 << index;
    }

    fn field(&mut self, index: usize, access: Access) -> &mut Value {
        let field = self.escapes.candidates[index].field_at(access).expect("the analysis has seen the access");
        &mut self.fields[self.objects[index].1 + field]
    }

    fn load(&mut self, index: usize, access: Access) -> Value {
        match (access, recipe(self.graph, self.escapes.candidates[index].object)) {
            (Access::CLASS, recipe) => self.graph.class_constant(recipe.class()),
            (Access::LENGTH, Recipe::Array(_, length)) => self.graph.int(length as i32),
            (Access::LENGTH, _) => self.graph.int(0),
            _ => *self.field(index, access),
        }
    }

    fn store(&mut self, index: usize, access: Access, stored: Value) {
        let mut stored = self.graph.resolve(stored);
        if let JavaType::Byte | JavaType::Char | JavaType::Short = access.ty {
            let mut node = Node::new(Op::Unary(Unary::Narrow(access.ty)), Ty::Int, &[stored]);
            stored = self.graph.fold(&mut node).unwrap_or_else(|| self.graph.append(self.block, node));
        }
        self.has_freed_another |=
            self.graph[stored].op.allocates() && self.escapes.candidates[index].needed_from.is_none();
        *self.field(index, access) = stored;
    }

    /// Running out of memory here is left to the interpreter, if any handler might care.
    fn allocate(&mut self, index: usize, constructed: Value) {
        let (candidate, block) = (&self.escapes.candidates[index], self.block);
        let object = candidate.object;
        self.describe_missing(constructed);
        let has_handler = self.graph[object].exit.is_some_and(|exit| exit.kind != ExitKind::Unwind);
        let kind = if has_handler { ExitKind::Deoptimize } else { ExitKind::Unwind };
        self.graph[object].exit = self.graph[constructed].exit.map(|exit| Exit { kind, ..exit });
        self.graph[block].nodes.push(object);
        self.graph[object].block = block;
        for (field, at) in candidate.fields.iter().zip(self.objects[index].1..) {
            if self.graph.bits(self.fields[at]) != Some(0) {
                self.graph.append(block, Node::new(Op::Store(field.access), Ty::Void, &[object, self.fields[at]]));
            }
        }
        self.missing &= !(1 << index);
    }

    /// Gives a site the fields of the missing objects that its frames name.
    fn describe_missing(&mut self, site: Value) {
        let Some(exit) = self.graph[site].exit.filter(|_| self.missing != 0) else { return };
        let mut state = self.without_missing(exit.state);
        for index in members(self.named_by(exit.state) & self.missing) {
            let (stand_in, first) = self.objects[index];
            let mut values = Inputs::from([stand_in]);
            values.extend(&self.fields[first..][..self.escapes.candidates[index].fields.len()]);
            let fields = FrameState { is_object: true, caller: Some(state), ..self.graph.states[state].clone() };
            state = self.graph.add_state(fields, values);
        }
        self.graph[site].exit = Some(Exit { state, ..exit });
    }

    fn named_by(&mut self, state: StateId) -> Set {
        if let Some(named) = self.named[state] {
            return named;
        }
        let callers = self.graph.states[state].caller.map_or(0, |caller| self.named_by(caller));
        let own = self.graph.values_of(state).iter().filter_map(|&value| self.escapes.index_of(value));
        *self.named[state].insert(own.fold(callers, |set, index| set | 1 << index))
    }

    fn without_missing(&mut self, state: StateId) -> StateId {
        let missing = self.named_by(state) & self.missing;
        match self.copies[state] {
            _ if missing == 0 => return state,
            Some((without, copy)) if without == missing => return copy,
            _ => {}
        }
        let caller = self.graph.states[state].caller.map(|caller| self.without_missing(caller));
        let stand_in = |&value: &Value| self.if_missing(value).map_or(value, |index| self.objects[index].0);
        let values: Vec<_> = self.graph.values_of(state).iter().map(stand_in).collect();
        let copy = self.graph.add_state(FrameState { caller, ..self.graph.states[state].clone() }, values);
        self.copies[state] = Some((missing, copy));
        copy
    }
}
