//! The compiler's view of the VM.
//!
//! The compiler's thread is blocked, so that no safepoint waits for it, and runs only for the moment that a query
//! needs to touch an object. Metadata stays while the compilation's domain needs it, so whatever finds a class
//! through a weak pointer does so while running, and notes the need.

use super::{
    dependencies,
    linking::UnlinkedCall,
    method::{Unit, method_of},
    policy::SPECULATION_LIMIT,
};
use crate::{
    class::{self, MethodFlags, State},
    interpreter::Prepared,
    invoke::{self, Intrinsic},
    prelude::*,
    vm::{address_of, at_address},
};
use core::cell::RefCell;
use hotplate_classfile::{Entry, InvokeKind};
use hotplate_code::CodeAddr;
use hotplate_jit::{
    BranchProfile, Callee, ClassId, ClassInfo, Constant, Dispatch, FieldInfo, HandleIntrinsic, Layout, MethodId,
    MethodInfo, ObjectId, Routine, Stub, TrapReason, TypeProfile, Vm,
};

/// The library's classes whose final fields nobody changes by reflection, beside those of `java.lang.invoke`.
const TRUSTED: [&[u8]; 9] =
    [b"String", b"Boolean", b"Byte", b"Character", b"Short", b"Integer", b"Long", b"Float", b"Double"];

pub const HANDLE_INTRINSICS: [(Intrinsic, HandleIntrinsic); 5] = [
    (Intrinsic::InvokeBasic, HandleIntrinsic::InvokeBasic),
    (Intrinsic::LinkToStatic, HandleIntrinsic::LinkToStatic),
    (Intrinsic::LinkToSpecial, HandleIntrinsic::LinkToSpecial),
    (Intrinsic::LinkToVirtual, HandleIntrinsic::LinkToVirtual),
    (Intrinsic::LinkToInterface, HandleIntrinsic::LinkToInterface),
];

enum Asker<'a> {
    Blocked(RefCell<&'a mut Thread>),
    /// The console, which holds a safepoint.
    Alone(&'a Thread),
}

pub struct Queries<'a> {
    asker: Asker<'a>,
    root: MethodRef,
    may_prune: bool,
    domain: class::DomainRef,
    constants: RefCell<Vec<&'static crate::object::RootCell>>,
}

pub fn class_of(id: ClassId) -> ClassRef {
    // SAFETY: the compiler only hands back the ids that it was given.
    unsafe { at_address(id.0) }
}

pub fn object_of(id: ObjectId) -> Obj {
    // SAFETY: an id is a mirror's cell, or a root that lasts as long as the compilation and its code.
    unsafe { Obj::in_slot(id.0 as usize as *const u64) }.expect("a constant object is not null")
}

fn class_id(class: ClassRef) -> ClassId {
    ClassId(class.address())
}

/// For a callee.
fn method_id(method: MethodRef) -> MethodId {
    MethodId(method.newest().address())
}

fn convert_dispatch(dispatch: class::Dispatch) -> Dispatch {
    match dispatch {
        class::Dispatch::Direct => Dispatch::Direct,
        class::Dispatch::Virtual(offset) => Dispatch::Virtual(offset as i32),
        class::Dispatch::Interface(selector) => Dispatch::Interface(selector),
    }
}

/// None until the interpreter has run the method. The entry that asks for its compilation does not count.
fn profile(method: MethodId) -> Option<&'static Prepared> {
    let (method, counters) = (method_of(method), &method_of(method).interpreted);
    method.prepared().filter(|_| counters.calls.count() > 1 || counters.back_edges.count() > 0)
}

fn field_info(field: FieldRef) -> FieldInfo {
    let holder = field.holder;
    let is_trusted = holder.loader.is_boot()
        && holder
            .name
            .strip_prefix(b"java/lang/")
            .is_some_and(|name| name.starts_with(b"invoke/") || TRUSTED.contains(&name));
    // `System.setOut` and its like change these.
    let is_stream = holder.name == b"java/lang/System" && matches!(field.name, b"in" | b"out" | b"err");
    let is_settled = !field.is_static() || holder.is_initialized() && !is_stream;
    let is_call_site_target = holder.name == b"java/lang/invoke/CallSite" && field.name == b"target";
    FieldInfo {
        holder: class_id(holder),
        ty: field.ty,
        class: match field.descriptor {
            [b'L', name @ .., b';'] | name @ [b'[', ..] => loaded_class(holder, name).map(class_id),
            _ => None,
        },
        offset: field.offset as i32,
        is_volatile: field.is_volatile(),
        is_final: field.is_final(),
        is_constant: is_settled && !is_call_site_target && (field.is_trusted_final() || field.is_final() && is_trusted),
        is_stable: is_settled && field.is_stable(),
    }
}

/// No other loader can define a class in `java.*`, so all agree with the boot loader there.
fn loaded_class(context: ClassRef, name: &[u8]) -> Option<ClassRef> {
    let in_boot = || Loader::boot().find(name).filter(|class| class.bottom().name.starts_with(b"java/"));
    context.loader.find(name).or_else(in_boot)
}

impl<'a> Queries<'a> {
    fn new(asker: Asker<'a>, root: MethodRef, domain: class::DomainRef) -> Self {
        let may_prune = vm().compiler.state.lock().records.of(root).invalidations < SPECULATION_LIMIT;
        Self { asker, root, may_prune, domain, constants: RefCell::default() }
    }

    pub fn at_safepoint(
        t: &'a Thread,
        _: &'a crate::safepoint::Safepoint,
        root: MethodRef,
        domain: class::DomainRef,
    ) -> Self {
        Self::new(Asker::Alone(t), root, domain)
    }

    /// `domain` gets the constants that `compile` sees.
    pub fn while_blocked<R>(
        t: &mut Thread,
        root: MethodRef,
        domain: class::DomainRef,
        compile: impl FnOnce(&Queries) -> R,
    ) -> R {
        t.stop.leave();
        let result = compile(&Queries::new(Asker::Blocked(RefCell::new(t)), root, domain));
        t.stop.enter();
        result
    }

    fn running<R>(&self, query: impl FnOnce(&Thread) -> R) -> R {
        match &self.asker {
            Asker::Blocked(thread) => Self::unblocked(&mut thread.borrow_mut(), |t| query(t)),
            Asker::Alone(t) => query(t),
        }
    }

    fn unblocked<R>(t: &mut Thread, query: impl FnOnce(&mut Thread) -> R) -> R {
        t.stop.enter();
        let result = t.scope(query);
        t.stop.leave();
        result
    }

    fn object_id(&self, t: &Thread, object: Obj) -> ObjectId {
        if object.class(t) == vm().universe.known().class
            && let Some(class) = object.mirrored_class(t)
        {
            self.domain.need(class.domain);
            return self.mirror(class_id(class));
        }
        let mut constants = self.constants.borrow_mut();
        let index = constants.iter().position(|known| known.oop() == object.oop(t)).unwrap_or_else(|| {
            constants.push(self.domain.keep_object(t, Some(object)));
            constants.len() - 1
        });
        ObjectId(address_of(constants[index]))
    }

    fn constant(&self, t: &Thread, value: Value) -> Constant {
        match value {
            Value::Int(value) => Constant::Int(value),
            Value::Long(value) => Constant::Long(value),
            Value::Float(bits) => Constant::Float(bits),
            Value::Double(bits) => Constant::Double(bits),
            Value::Ref(object) => object.map_or(Constant::Null, |object| Constant::Object(self.object_id(t, object))),
            Value::Void => unreachable!("no constant is void"),
        }
    }

    /// Whether the code may use the class's statics without a check. Until a class is initialized only the thread
    /// that initializes it gets into its static methods, so those may use their own class.
    fn may_use(&self, class: ClassRef) -> bool {
        class.is_initialized() || self.root.is_static() && self.root.holder == class
    }
}

impl Vm for Queries<'_> {
    fn layout(&self) -> &Layout {
        &vm().compiler.stubs().layout
    }

    fn stub(&self, stub: Stub) -> CodeAddr {
        vm().compiler.stubs().address(stub)
    }

    fn routine(&self, routine: Routine) -> u32 {
        vm().code.routine(routine)
    }

    fn method(&self, method: MethodId) -> MethodInfo<'_> {
        let method = method_of(method);
        // A class is verified when it is linked.
        let may_inline = method.holder.state() != State::Loaded && !method.stays_interpreted();
        let calls = method.interpreted.calls.count();
        let code =
            vm().compiler.state.lock().records.code(Unit { method, osr: None }).map(|code| code.blob().instructions());
        MethodInfo {
            holder: class_id(method.holder),
            name: method.name,
            descriptor: method.descriptor,
            access: method.access.bits(),
            code: method.code(),
            pool: method.pool(),
            force_inline: may_inline && method.flags.contains(MethodFlags::FORCE_INLINE),
            dont_inline: !may_inline || method.flags.contains(MethodFlags::DONT_INLINE),
            is_caller_sensitive: method.flags.contains(MethodFlags::CALLER_SENSITIVE),
            is_redefined: method.is_replacement,
            invocations: profile(MethodId(method.address())).map_or(0, |_| calls.try_into().unwrap_or(u32::MAX)),
            compiled_size: code.map(|range| range.end - range.start),
        }
    }

    fn is_go_between(&self, method: MethodId) -> bool {
        method_of(method).is_go_between()
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_> {
        let class = class_of(class);
        let is_concrete = !class.access.intersects(Access::ABSTRACT | Access::INTERFACE);
        ClassInfo {
            name: class.name,
            is_boot: class.loader.is_boot(),
            is_interface: class.is_interface(),
            is_final: class.bottom().access.contains(Access::FINAL),
            is_initialized: self.may_use(class),
            has_finalizer: class.has_finalizer,
            may_have_finalizer: class.may_have_finalizer.load(SeqCst),
            superclass: class.superclass.map(class_id),
            element: class.is_array().then(|| (class.element_type, class.element.map(class_id))),
            inline_size: (is_concrete && self.may_use(class)).then_some(class.shape.size),
            check_offset: class.check_offset as i32,
            is_secondary: class.is_secondary(),
        }
    }

    fn is_subtype(&self, sub: ClassId, sup: ClassId) -> bool {
        class_of(sub).is_subtype_of(class_of(sup))
    }

    fn loaded_class(&self, context: ClassId, name: &[u8]) -> Option<ClassId> {
        loaded_class(class_of(context), name).map(class_id)
    }

    fn array_class(&self, element: ClassId) -> Option<ClassId> {
        class_of(element).existing_array_class().map(class_id)
    }

    fn primitive_array_class(&self, element: JavaType) -> ClassId {
        class_id(vm().universe.primitive_array(element))
    }

    fn field_named(&self, class: ClassId, name: &[u8]) -> Option<FieldInfo> {
        class_of(class).field_named(name).map(field_info)
    }

    fn mirror(&self, class: ClassId) -> ObjectId {
        ObjectId(address_of(&class_of(class).mirror_cell))
    }

    fn constant_at(&self, method: MethodId, index: CpIndex) -> Option<Constant> {
        let source = method_of(method).source;
        if let (Entry::String(_), Asker::Blocked(thread)) = (source.pool.get(index), &self.asker) {
            // If there is no room for it, the interpreter will find that out for itself.
            Self::unblocked(&mut thread.borrow_mut(), |t| {
                source.resolve_constant(t, index).map_err(|thrown| t.catch(thrown)).ok()
            })?;
        }
        self.running(|t| Some(self.constant(t, source.known_constant(t, index)?)))
    }

    fn class_at(&self, method: MethodId, index: CpIndex) -> Option<ClassId> {
        method_of(method).source.known_class(index).map(class_id)
    }

    fn field_at(&self, method: MethodId, bci: Bci) -> Option<FieldInfo> {
        method_of(method)
            .known_field(bci)
            .filter(|field| !field.is_static() || self.may_use(field.holder))
            .map(field_info)
    }

    fn callee_at(&self, caller: MethodId, bci: Bci) -> Callee {
        let caller = method_of(caller);
        let Some(target) = caller.known_call(bci) else { return Callee::Unlinked };
        let (method, (kind, index)) = (target.method, caller.invoke_operand(bci));
        if let Some(&(_, intrinsic)) = HANDLE_INTRINSICS.iter().find(|(own, _)| Some(*own) == Intrinsic::of(method)) {
            return Callee::Intrinsic(intrinsic);
        }
        if method.is_static() && !self.may_use(method.holder) {
            return Callee::Unlinked;
        }
        if method.is_static() && kind != InvokeKind::Static {
            let appendix = target.appendix.map(|cell| {
                self.running(|t| self.object_id(t, cell.get(t).expect("an appendix that is passed is not null")))
            });
            return Callee::Adapter { method: method_id(method), appendix };
        }
        let named = caller.source.known_class(caller.pool().member(index).class).expect("the call is known");
        Callee::Method {
            method: method_id(method),
            dispatch: convert_dispatch(target.dispatch),
            receiver: class_id(named),
        }
    }

    fn call_cell(&self, method: MethodId, bci: Bci) -> u32 {
        UnlinkedCall::new(self.domain, method_of(method), bci).cell()
    }

    /// A method handle's `linkTo*` has no profile however hot it is, and many targets.
    fn inline_cache(&self, caller: MethodId, bci: Bci) -> Option<u32> {
        let caller = method_of(caller);
        let is_dispatched = caller.known_call(bci)?.dispatch != class::Dispatch::Direct;
        is_dispatched.then(|| address_of(UnlinkedCall::new(self.domain, caller, bci)))
    }

    fn select(&self, receiver: ClassId, declared: MethodId) -> Option<MethodId> {
        class_of(receiver).select(method_of(declared)).ok().map(method_id)
    }

    fn unique_method(&self, context: ClassId, declared: MethodId) -> Option<MethodId> {
        let find = || dependencies::unique_method(class_of(context), method_of(declared));
        self.running(|_| find().inspect(|method| self.domain.need(method.holder.domain))).map(method_id)
    }

    fn has_subclasses(&self, class: ClassId) -> bool {
        dependencies::has_subclasses(class_of(class))
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        self.running(|t| class_id(object_of(object).class(t)))
    }

    fn mirrored_class(&self, mirror: ObjectId) -> Option<ClassId> {
        self.running(|t| object_of(mirror).mirrored_class(t).map(class_id))
    }

    fn read_field(&self, object: ObjectId, offset: i32, ty: JavaType) -> Constant {
        self.running(|t| {
            // SAFETY: the compiler has checked the object's class against the field, or the index against the length.
            let value = unsafe { Value::load(t, ty, object_of(object).address(t, offset as u32)) };
            self.constant(t, value)
        })
    }

    fn array_length(&self, array: ObjectId) -> i32 {
        self.running(|t| object_of(array).length(t) as i32)
    }

    fn handle_target(&self, handle: ObjectId) -> Option<MethodId> {
        self.running(|t| {
            let entry = object_of(handle).object(t, "form")?.object(t, "vmentry")?;
            invoke::member_method(t, entry).map(method_id)
        })
    }

    fn member_target(&self, member: ObjectId) -> Option<(MethodId, Dispatch)> {
        let method = self.running(|t| invoke::member_method(t, object_of(member)))?;
        Some((method_id(method), convert_dispatch(method.dispatch())))
    }

    fn branch_profile(&self, method: MethodId, bci: Bci) -> Option<BranchProfile> {
        let (taken, not_taken) = profile(method)?.branch_counts(bci);
        Some(BranchProfile { taken, not_taken })
    }

    fn switch_profile(&self, method: MethodId, bci: Bci) -> Option<Vec<u32>> {
        Some(profile(method)?.switch_counts(bci))
    }

    fn type_profile(&self, method: MethodId, bci: Bci) -> TypeProfile {
        let Some(seen) = profile(method).and_then(|prepared| prepared.type_profile(bci)) else {
            return TypeProfile::default();
        };
        let row = |index: usize| {
            let class = Some(ClassId(seen.classes[index].load(Relaxed))).filter(|class| class.0 != 0)?;
            self.domain.need(class_of(class).domain);
            Some((class, seen.counts[index].load(Relaxed)))
        };
        TypeProfile {
            classes: self.running(|_| core::array::from_fn(row)),
            others: seen.others.load(Relaxed),
            null_seen: seen.null_seen.load(Relaxed) != 0,
        }
    }

    fn handler_has_run(&self, method: MethodId, handler: Bci) -> bool {
        method_of(method).prepared().is_some_and(|prepared| prepared.handler_has_run(handler))
    }

    fn has_trapped(&self, method: MethodId, bci: Bci, reason: TrapReason) -> bool {
        let state = vm().compiler.state.lock();
        reason == TrapReason::Unreached && !self.may_prune
            || state.records.get(method_of(method)).is_some_and(|record| record.traps.contains(&(bci, reason)))
    }
}
