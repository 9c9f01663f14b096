//! The operands of bytecodes, resolved.
//!
//! Each comes in two forms. `resolve_*` loads classes and throws, for the interpreter. `known_*` does neither,
//! for the compiler. Neither initializes a class.

use super::{CallTarget, Dispatch, InterfaceCall, LinkError, Source};
use crate::{
    invoke,
    object::RootCell,
    prelude::*,
    vm::{address_of, at_address},
};
use hotplate_classfile::{Entry, InvokeKind, Op};

type Linked<T> = core::result::Result<T, LinkError>;

/// Marks the address in an entry as that of the cell that holds its error.
const FAILED: u32 = 1;

impl Class {
    /// For an index in one of the class's own attributes.
    pub fn resolve_class(&self, t: &mut Thread, index: CpIndex) -> Result<ClassRef> {
        self.file().resolve_class(t, index)
    }
}

impl Source {
    /// # Safety
    /// `T` is what entries of this one's kind resolve to.
    pub unsafe fn cached<T>(&self, index: CpIndex) -> Option<&'static T> {
        let address = self.resolved[index.index()].load(Acquire);
        // SAFETY: the caller's promise.
        (address != 0 && address & FAILED == 0).then(|| unsafe { at_address(address) })
    }

    /// Returns what the entry resolves to from now on: `value`, unless another thread was first.
    ///
    /// # Safety
    /// As for [`Self::cached`].
    pub unsafe fn cache<T>(&self, index: CpIndex, value: &'static T) -> &'static T {
        self.settle(index, address_of(value));
        // SAFETY: the caller's promise.
        unsafe { self.cached(index) }.expect("a member's entry keeps no failure")
    }

    /// Returns whether this outcome was the first.
    fn settle(&self, index: CpIndex, outcome: u32) -> bool {
        self.resolved[index.index()].compare_exchange(0, outcome, AcqRel, Acquire).is_ok()
    }

    /// The first result or `LinkageError` is the outcome of every attempt (JVMS 5.4.3).
    ///
    /// # Safety
    /// As for [`Self::cached`].
    unsafe fn resolve_once<T>(
        &self,
        t: &mut Thread,
        index: CpIndex,
        resolve: impl FnOnce(&mut Thread) -> Result<&'static T>,
    ) -> Result<&'static T> {
        let outcome = || self.resolved[index.index()].load(Acquire);
        if outcome() == 0 {
            match resolve(t) {
                Ok(value) => _ = self.settle(index, address_of(value)),
                Err(thrown) => {
                    let error = t.catch_only(thrown, throws::LINKAGE)?;
                    if self.settle(index, address_of(self.class().domain.keep_object(t, Some(error))) | FAILED) {
                        return Err(t.throw_object(error));
                    }
                }
            }
        }
        // SAFETY: the caller's promise, and a failed entry holds a cell.
        unsafe { self.cached(index).ok_or_else(|| t.throw_again(at_address(outcome() - FAILED))) }
    }

    pub fn known_class(&'static self, index: CpIndex) -> Option<ClassRef> {
        let name = || self.pool.class_name(index);
        // No other loader can define a class in java.*, so all agree with the boot loader there.
        let in_boot = || Loader::boot().find(name()).filter(|class| class.bottom().name.starts_with(b"java/"));
        // SAFETY: a class entry resolves to a class.
        unsafe {
            self.cached(index).or_else(|| {
                let class = self
                    .class()
                    .loader
                    .find(name())
                    .or_else(in_boot)
                    .filter(|class| self.class().can_access_class(class))?;
                self.settle(index, class.address());
                self.cached(index)
            })
        }
    }

    pub fn resolve_class(&'static self, t: &mut Thread, index: CpIndex) -> Result<ClassRef> {
        if let Some(class) = self.known_class(index) {
            return Ok(class);
        }
        // SAFETY: a class entry resolves to a class.
        unsafe { self.resolve_once(t, index, |t| self.load_accessible(t, self.pool.class_name(index))) }
    }

    fn load_accessible(&self, t: &mut Thread, name: &[u8]) -> Result<ClassRef> {
        let class = self.class().loader.resolve(t, name)?;
        if !self.class().can_access_class(class) {
            let (target, place) = (class.bottom(), class.bottom().whereabouts_with(t, self.class()));
            let message = format_args!("failed to access class {target} from class {} {place}", self.class());
            return Err(t.throw(throws::ILLEGAL_ACCESS_ERROR, message));
        }
        Ok(class)
    }

    /// The cell of an object that `ldc` pushes, if there is one already.
    pub fn known_object(&'static self, index: CpIndex) -> Option<&'static RootCell> {
        match self.pool.get(index) {
            Entry::Class(_) => Some(&self.known_class(index)?.mirror_cell),
            // SAFETY: these entries resolve to cells.
            Entry::String(_) | Entry::MethodType(_) | Entry::MethodHandle { .. } | Entry::Dynamic { .. } => unsafe {
                self.cached(index)
            },
            _ => None,
        }
    }

    /// A dynamic constant of a primitive type is in its box.
    pub fn resolve_object(&'static self, t: &mut Thread, index: CpIndex) -> Result<&'static RootCell> {
        if let Some(cell) = self.known_object(index) {
            return Ok(cell);
        }
        let entry = self.pool.get(index);
        if matches!(entry, Entry::Class(_)) {
            return Ok(&self.resolve_class(t, index)?.mirror_cell);
        }
        let make = |t: &mut Thread| {
            let object = match entry {
                Entry::String(text) => Some(t.intern_modified(self.pool.utf8(text))?),
                _ => invoke::resolve_constant(t, self, index)?,
            };
            Ok(self.class().domain.keep_object(t, object))
        };
        // SAFETY: these entries resolve to cells.
        unsafe { self.resolve_once(t, index, make) }
    }

    /// What `ldc` pushes.
    pub fn resolve_constant(&'static self, t: &mut Thread, index: CpIndex) -> Result<Value> {
        match self.number_at(index) {
            Some(number) => Ok(number),
            None => self.resolve_object(t, index).map(|cell| self.value_in(t, index, cell)),
        }
    }

    /// The same, if it is resolved already.
    pub fn known_constant(&'static self, t: &Thread, index: CpIndex) -> Option<Value> {
        self.number_at(index).or_else(|| Some(self.value_in(t, index, self.known_object(index)?)))
    }

    fn number_at(&self, index: CpIndex) -> Option<Value> {
        Some(match self.pool.get(index) {
            Entry::Integer(value) => Value::Int(value),
            Entry::Long(value) => Value::Long(value),
            Entry::Float(bits) => Value::Float(bits),
            Entry::Double(bits) => Value::Double(bits),
            _ => return None,
        })
    }

    fn value_in(&self, t: &Thread, index: CpIndex, cell: &RootCell) -> Value {
        let object = cell.get(t);
        let boxed = object.filter(|_| self.pool.constant_kind(index) != Some(hotplate_classfile::Kind::Reference));
        boxed.and_then(|boxed| crate::natives::unbox(t, boxed)).map_or(object.into(), |(_, value)| value)
    }

    fn field_at(&'static self, index: CpIndex, named: ClassRef) -> Linked<FieldRef> {
        let (name, descriptor) = self.pool.name_and_type(index);
        // SAFETY: a field entry resolves to a field.
        unsafe { self.cached(index).map_or_else(|| Ok(self.cache(index, named.lookup_field(name, descriptor)?)), Ok) }
    }

    /// Not for a signature-polymorphic method.
    fn method_at(&'static self, index: CpIndex, named: ClassRef) -> Linked<MethodRef> {
        let member = self.pool.member(index);
        let look_up = || named.lookup_method(member.name, member.descriptor, member.is_interface);
        // SAFETY: such an entry resolves to a method.
        unsafe { self.cached(index).map_or_else(|| Ok(self.cache(index, look_up()?)), Ok) }
    }
}

impl Method {
    pub fn op_at(&self, bci: Bci) -> Op<'_> {
        self.code().expect("only a method with code has bytecodes").decode(bci).op
    }

    /// The entry that the field bytecode at `bci` names, whether it is static, and whether it stores.
    fn field_operand(&self, bci: Bci) -> (CpIndex, bool, bool) {
        match self.op_at(bci) {
            Op::GetField(index) => (index, false, false),
            Op::PutField(index) => (index, false, true),
            Op::GetStatic(index) => (index, true, false),
            Op::PutStatic(index) => (index, true, true),
            op => unreachable!("{op:?} names no field"),
        }
    }

    pub fn invoke_operand(&self, bci: Bci) -> (InvokeKind, CpIndex) {
        let Op::Invoke(kind, index) = self.op_at(bci) else { unreachable!("{self}@{bci} is no invoke") };
        (kind, index)
    }

    fn link_field(&'static self, bci: Bci, named: ClassRef) -> Linked<FieldRef> {
        let (index, is_static, stores) = self.field_operand(bci);
        let field = self.source.field_at(index, named)?;
        field.check_use(Some(self.holder), named, is_static)?;
        if stores {
            field.check_store(self)?;
        }
        Ok(field)
    }

    pub fn known_field(&'static self, bci: Bci) -> Option<FieldRef> {
        let named = self.source.known_class(self.pool().member(self.field_operand(bci).0).class)?;
        self.link_field(bci, named).ok()
    }

    pub fn resolve_field(&'static self, t: &mut Thread, bci: Bci) -> Result<FieldRef> {
        let index = self.field_operand(bci).0;
        let named = self.source.resolve_class(t, self.pool().member(index).class)?;
        let field = self.source.field_at(index, named).map_err(|error| error.throw(t))?;
        self.holder.prepare_access(t, field.holder, field.access);
        self.link_field(bci, named).map_err(|error| error.throw(t))
    }

    pub fn known_call(&'static self, bci: Bci) -> Option<CallTarget> {
        let (kind, index) = self.invoke_operand(bci);
        if kind == InvokeKind::Dynamic {
            return invoke::known_call_site(self, bci);
        }
        let member = self.pool().member(index);
        let named = self.source.known_class(member.class)?;
        if named.polymorphic_method(member.name).is_some() {
            return invoke::known_polymorphic(self.source, index);
        }
        self.link_invoke(self.source.method_at(index, named).ok()?, named, kind).ok()
    }

    pub fn resolve_call(&'static self, t: &mut Thread, bci: Bci) -> Result<CallTarget> {
        let (kind, index) = self.invoke_operand(bci);
        if kind == InvokeKind::Dynamic {
            return invoke::link_call_site(t, self, bci);
        }
        let member = self.pool().member(index);
        let named = self.source.resolve_class(t, member.class)?;
        if let Some(declared) = named.polymorphic_method(member.name) {
            return invoke::link_polymorphic(t, self.source, index, declared);
        }
        let method = self.source.method_at(index, named).map_err(|error| error.throw(t))?;
        self.holder.prepare_access(t, method.holder, method.access);
        self.link_invoke(method, named, kind).map_err(|error| error.throw(t))
    }

    fn link_invoke(&self, method: MethodRef, named: ClassRef, kind: InvokeKind) -> Linked<CallTarget> {
        let mut target = method.link_call(Some(self.holder), named, kind)?;
        if kind == InvokeKind::Interface {
            target.dispatch = Dispatch::Interface(InterfaceCall { named, method }.selector());
        }
        Ok(target)
    }
}
