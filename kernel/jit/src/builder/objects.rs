//! Fields and new instances.

use super::Flow;
use super::frame::Slot;
use super::parser::Parser;
use crate::ir::facts::Facts;
use crate::ir::{Access, Alias, Cond, Node, Op, Probability, Ty, Value};
use crate::{Assumption, Boxing, ClassId, Constant, FieldInfo, ObjectId, Stub, TrapReason};
use hotplate_classfile::JavaType;
use hotplate_heap::HEADER_SIZE;

impl Parser<'_, '_> {
    pub(super) fn new_instance(&mut self, class: ClassId) -> Flow<Value> {
        let info = self.vm.class(class);
        self.resolved(info.is_initialized.then_some(()))?;
        let node = match info.inline_size {
            Some(size) => Node::new(Op::New { class, size, stored: 0 }, Ty::Ref, &[]),
            None => Node::new(Op::SlowPath(Stub::NewInstance), Ty::Ref, &[self.graph.class_constant(class)]),
        };
        self.allocate(node, Facts::exactly(class))
    }

    /// All that `Object.<init>` does: an object with a finalizer is registered (JLS 12.6.1).
    pub(super) fn construct_object(&mut self, object: Slot) -> Flow {
        match object.facts.class.map(|class| (class, self.vm.class(class))) {
            Some((_, info)) if object.facts.exact => {
                return if info.has_finalizer { self.register_finalizer(object) } else { Ok(()) };
            }
            Some((class, info)) if !info.may_have_finalizer => {
                self.assume(Assumption::NoFinalizer(class));
                return Ok(());
            }
            _ => {}
        }
        let class = self.class_of(object);
        let flag = self.load(Access::immutable(JavaType::Byte, self.vm.layout().class_has_finalizer), &[class]);
        let has_none = self.against_zero(Cond::Eq, flag);
        let joined = self.with_arms(|parser, arms| {
            parser.yield_when(has_none, Probability::UNLIKELY.complement(), Slot::DEAD, arms)?;
            parser.register_finalizer(object).map(|()| Slot::DEAD)
        });
        joined.map(drop)
    }

    /// Its site is the call's, so a frame that is deoptimized meanwhile does not register the object again.
    fn register_finalizer(&mut self, object: Slot) -> Flow {
        let state = self.state_at(self.bci);
        self.append_throwing(Node::new(Op::SlowPath(Stub::RegisterFinalizer), Ty::Void, &[object.value]), state)?;
        Ok(())
    }

    pub(super) fn allocate(&mut self, node: Node, facts: Facts) -> Flow<Value> {
        let state = self.state_before();
        self.graph.has_allocations = true;
        Ok(self.append_throwing(Node { facts, ..node }, state)?)
    }

    /// At a return. If it is a constructor's only one, its object could be allocated as late as here.
    pub(super) fn end_constructor(&mut self) {
        if let Some(object) = self.constructed.filter(|_| self.returns.is_empty() && self.worklist.is_empty()) {
            let exit = self.trap_exit(TrapReason::Unreached);
            self.append(Node { exit: Some(exit), ..Node::new(Op::Constructed, Ty::Void, &[object]) });
        }
    }

    /// `valueOf` of a class that keeps its small values in the array `cache` of this other class, from `low` on.
    pub(super) fn box_value(&mut self, class: ClassId, holder: &str, low: i8, value: Value) -> Flow<Option<Slot>> {
        let find = || {
            let holder = self.vm.loaded_class(class, holder.as_bytes())?;
            let field = self.vm.field_named(holder, b"cache").filter(|field| field.is_constant)?;
            let Constant::Object(cache) = self.vm.read_field(self.vm.mirror(holder), field.offset, field.ty) else {
                return None;
            };
            let ty = self.vm.field_named(class, b"value").filter(|field| field.offset == HEADER_SIZE as i32)?.ty;
            Some(Boxing { class, ty, cache, low, cached: self.vm.array_length(cache).try_into().ok()? })
        };
        let Some(boxing) = find() else { return Ok(None) };
        let object = self.allocate(Node::new(Op::Box(boxing), Ty::Ref, &[value]), Facts::exactly(class))?;
        Ok(Some(self.slot(object)))
    }

    /// Pops the object, if there is one. Returns the field and what holds it.
    fn field_operand(&mut self, is_static: bool) -> Flow<(FieldInfo, Value)> {
        let field = self.resolved(self.vm.field_at(self.method, self.bci))?;
        if is_static {
            return Ok((field, self.mirror(field.holder)));
        }
        let object = self.pop_slot();
        Ok((field, self.check_null(object)?.value))
    }

    pub(super) fn get_field(&mut self, is_static: bool) -> Flow {
        let (field, base) = self.field_operand(is_static)?;
        let initial = field.is_constant.then(|| self.initialized_fields.get(&(base, field.offset)).copied()).flatten();
        let slot = initial.unwrap_or_else(|| self.read(field, base, is_static));
        self.push_slot(slot);
        Ok(())
    }

    fn read(&mut self, field: FieldInfo, base: Value, is_static: bool) -> Slot {
        if let Some(constant) = self.graph.object(base).and_then(|object| self.constant_field(field, object, is_static))
        {
            let value = self.graph.java_constant(constant);
            return self.slot(value);
        }
        let value = self.load(access(field), &[base]);
        self.declare(value, Facts::declared(self.vm, field.class))
    }

    fn constant_field(&mut self, field: FieldInfo, object: ObjectId, is_static: bool) -> Option<Constant> {
        let holder = self.vm.class(field.holder);
        let is_call_site_target = !is_static
            && holder.name == b"java/lang/invoke/CallSite"
            && self.vm.field_named(field.holder, b"target").is_some_and(|target| target.offset == field.offset);
        let is_readable = is_static || self.vm.is_subtype(self.vm.class_of(object), field.holder);
        if !(is_readable && (field.is_constant || field.is_stable || is_call_site_target)) {
            return None;
        }
        let constant = self.vm.read_field(object, field.offset, field.ty);
        if let (true, Constant::Object(target)) = (is_call_site_target, constant) {
            self.assume(Assumption::CallSiteTarget { site: object, target });
        }
        // An instance's constructor, or a class's initializer, may not have got to the field yet.

        let is_settled = if is_static && field.is_constant { holder.is_initialized } else { !is_zero(constant) };
        if let (true, Constant::Object(array)) = (field.is_stable, constant) {
            self.note_stable(array);
        }
        is_settled.then_some(constant)
    }

    pub(super) fn note_stable(&mut self, object: ObjectId) {
        if self.vm.class(self.vm.class_of(object)).element.is_some() && !self.stable_arrays.contains(&object) {
            self.stable_arrays.push(object);
        }
    }

    pub(super) fn put_field(&mut self, is_static: bool) -> Flow {
        let stored = self.pop_slot();
        let (field, base) = self.field_operand(is_static)?;
        self.store(access(field), &[base], stored.value);
        if field.is_constant && field.ty == JavaType::Reference && matches!(self.graph[base].op, Op::New { .. }) {
            // Only a store in the allocation's own block surely comes before each later load.
            let is_certain = self.graph[base].block == self.block;
            match is_certain {
                true => self.initialized_fields.insert((base, field.offset), stored),
                false => self.initialized_fields.remove(&(base, field.offset)),
            };
        }
        if field.is_volatile {
            self.fence(true);
        }
        Ok(())
    }

    pub(super) fn fence(&mut self, full: bool) {
        self.append(Node::new(Op::Fence { full }, Ty::Void, &[]));
    }
}

fn access(field: FieldInfo) -> Access {
    let alias = if field.is_volatile { Alias::Any } else { Alias::field(field.holder, field.offset) };
    Access { ty: field.ty, offset: field.offset, scale: None, alias }
}

pub fn is_zero(constant: Constant) -> bool {
    matches!(constant, Constant::Int(0) | Constant::Long(0) | Constant::Float(0) | Constant::Double(0) | Constant::Null)
}
