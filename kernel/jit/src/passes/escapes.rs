//! Escape analysis: finds the new objects whose every use the compiler can see through.
//!
//! An object escapes where it is passed, returned, stored or merged. Its own fields may be read and written, and it
//! may be locked, compared and named by frame states. One that escapes only after its constructor has ended need not
//! exist before then.

use crate::Boxing;
use crate::ir::{Access, BlockId, Graph, Op, Table, Value, cfg::Cfg};
use alloc::vec::Vec;
use hotplate_heap::{HEADER_SIZE, array_size};
use smallvec::SmallVec;

/// A set of candidates is one word.
pub const MAX_CANDIDATES: usize = u64::BITS as usize;
const MAX_ARRAY_LENGTH: i64 = 16;

pub struct Candidate {
    pub object: Value,
    pub block: BlockId,
    size: u32,
    pub fields: SmallVec<Field, 4>,
    /// The node that ends its constructor, if it must exist from there on.
    pub needed_from: Option<Value>,
    escapes: bool,
    is_locked: bool,
    /// Whether it is allocated after the last site.
    is_fresh: bool,
    gains_by_waiting: bool,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub access: Access,
    /// The rank of the last block that stores to it.
    pub last_store: u32,
}

pub struct Escapes {
    pub candidates: Vec<Candidate>,
    indices: Table<Value, Option<u8>>,
}

impl Escapes {
    /// Keeps only the candidates that need no allocation where they are.
    pub fn find(graph: &Graph, cfg: &Cfg) -> Self {
        let mut this = Self { candidates: Vec::new(), indices: Table::beside(&graph.nodes, None) };
        for &block in &cfg.order {
            graph[block].nodes.iter().for_each(|&value| this.visit(graph, cfg, value));
            if let [succ] = graph[block].succs[..] {
                let edge = graph[succ].pred_index(block);
                graph[succ].phis.iter().for_each(|&phi| this.escape(graph, cfg, graph[phi].inputs[edge], block));
            }
            this.pass_site();
        }
        this.candidates.iter().for_each(|candidate| this.indices[candidate.object] = None);
        this.candidates.retain(|it| !it.escapes || it.needed_from.is_some() && it.gains_by_waiting);
        this.candidates.truncate(MAX_CANDIDATES);
        for (index, candidate) in this.candidates.iter_mut().enumerate() {
            candidate.needed_from.take_if(|_| !candidate.escapes);
            this.indices[candidate.object] = Some(index as u8);
        }
        this
    }

    pub fn index_of(&self, value: Value) -> Option<usize> {
        self.indices.get(value).copied().flatten().map(usize::from)
    }

    fn visit(&mut self, graph: &Graph, cfg: &Cfg, value: Value) {
        let node = &graph[value];
        for (position, &input) in node.inputs.iter().enumerate() {
            let Some(index) = self.index_of(input) else { continue };
            let candidate = &mut self.candidates[index];
            let is_seen_through = match node.op {
                Op::Load(access) => candidate.note_field(access, 0),
                Op::Store(access) => position == 0 && candidate.note_field(access, cfg.rank(node.block)),
                // Another box may be the same object, from the library's cache.
                _ if matches!(graph[input].op, Op::Box(_)) => {
                    node.test().is_some_and(|test| position == 0 && graph.is_null(test.right))
                }
                Op::Guard(_) | Op::Branch(..) | Op::Select(_) => position < 2,
                Op::Lock | Op::Unlock => {
                    candidate.is_locked = true;
                    true
                }
                Op::Constructed => {
                    if !candidate.escapes && !candidate.is_locked {
                        (candidate.needed_from, candidate.gains_by_waiting) = (Some(value), !candidate.is_fresh);
                    }
                    true
                }
                _ => false,
            };
            if !is_seen_through {
                self.escape(graph, cfg, input, node.block);
            }
        }
        if node.exit.is_some() && node.op != Op::Constructed {
            self.pass_site();
        }
        if let (Some(size), Ok(index)) = (fixed_size(graph, value), u8::try_from(self.candidates.len())) {
            self.indices[value] = Some(index);
            self.candidates.push(Candidate::new(graph, value, size));
        }
    }

    /// An allocation is a site itself, so only the last one can be fresh.
    fn pass_site(&mut self) {
        self.candidates.last_mut().into_iter().for_each(|last| last.is_fresh = false);
    }

    fn escape(&mut self, graph: &Graph, cfg: &Cfg, value: Value, block: BlockId) {
        if let Some(index) = self.index_of(value) {
            let candidate = &mut self.candidates[index];
            candidate.escapes = true;
            candidate.needed_from.take_if(|end| !cfg.dominates(graph[*end].block, block));
        }
    }
}

fn fixed_size(graph: &Graph, value: Value) -> Option<u32> {
    let node = &graph[value];
    match node.op {
        Op::New { size, .. } => Some(size),
        Op::Box(_) => Some(Boxing::SIZE),
        Op::NewArray { element_shift, .. } if graph.is_constant(node.inputs[0]) => {
            let length = graph.bits(node.inputs[1]).filter(|length| (0..=MAX_ARRAY_LENGTH).contains(length))?;
            Some(array_size(element_shift, length as u32) as u32)
        }
        _ => None,
    }
}

impl Candidate {
    fn new(graph: &Graph, object: Value, size: u32) -> Self {
        let mut fields = SmallVec::new();
        if let Op::Box(kind) = graph[object].op {
            fields.push(Field { access: Access::immutable(kind.ty, HEADER_SIZE as i32), last_store: 0 });
        }
        let (block, escapes, is_locked, gains_by_waiting) = (graph[object].block, false, false, false);
        Self { object, block, size, fields, needed_from: None, escapes, is_locked, is_fresh: true, gains_by_waiting }
    }

    pub fn field_at(&self, access: Access) -> Option<usize> {
        self.fields.iter().position(|field| field.access.offset == access.offset)
    }

    /// Returns whether the access is to a field of its own. Code that cannot run may take it for any other object.
    fn note_field(&mut self, access: Access, rank: u32) -> bool {
        if access == Access::CLASS || access == Access::LENGTH {
            return true;
        }
        let bytes = |access: Access| access.offset..access.offset + access.ty.size() as i32;
        let own = bytes(access);
        if access.scale.is_some() || !access.alias.is_tracked() || own.end as u32 > self.size {
            return false;
        }
        let overlaps = |field: &&mut Field| field.access.offset < own.end && own.start < bytes(field.access).end;
        let Some(field) = self.fields.iter_mut().find(overlaps) else {
            self.fields.push(Field { access, last_store: rank });
            return true;
        };
        field.last_store = field.last_store.max(rank);
        (field.access.offset, field.access.ty) == (access.offset, access.ty)
    }
}
