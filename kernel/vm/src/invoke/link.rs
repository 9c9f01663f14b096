//! Asking the library to link call sites and to make the constants that need Java code (JVMS 5.4.3.5 and 5.4.3.6).

use super::{Intrinsic, member_method};
use crate::{
    class::{CallTarget, Source, Type},
    natives::box_value,
    prelude::*,
};
use hotplate_classfile::{Entry, HandleKind, parameters, return_type};

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

pub fn known_call_site(caller: MethodRef, bci: Bci) -> Option<CallTarget> {
    vm().linkage.call_sites.lock().get(&(caller.address(), bci))?.as_ref().ok().copied()
}

pub fn link_call_site(t: &mut Thread, caller: MethodRef, bci: Bci) -> Result<CallTarget> {
    let (sites, key) = (&vm().linkage.call_sites, (caller.address(), bci));
    if !sites.lock().contains_key(&key) {
        let outcome = match run_bootstrap(t, caller.source, caller.invoke_operand(bci).1) {
            Ok(target) => Ok(target),
            Err(thrown) => Err(t
                .catch_only(thrown, throws::LINKAGE)
                .map(|error| caller.holder.domain.keep_object(t, Some(error)))?),
        };
        let is_first = sites.lock().try_insert(key, outcome).is_ok();
        if let (true, Err(error)) = (is_first, outcome) {
            return Err(t.throw_object(error.as_handle().expect("an error was kept")));
        }
    }
    let outcome = sites.lock()[&key];
    outcome.map_err(|error| t.throw_again(error))
}

fn run_bootstrap(t: &mut Thread, source: &'static Source, index: CpIndex) -> Result<CallTarget> {
    let descriptor = "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
    let arguments = bootstrap_arguments(t, source, index)?;
    link_adapter(t, source.class(), "linkCallSite", descriptor, &arguments)
}

/// The caller, the index, the bootstrap method, the name, the type and the static arguments.
fn bootstrap_arguments(t: &mut Thread, source: &'static Source, index: CpIndex) -> Result<[Value; 6]> {
    let (Entry::Dynamic { bootstrap, .. } | Entry::InvokeDynamic { bootstrap, .. }) = source.pool.get(index) else {
        unreachable!("the entry has no bootstrap method")
    };
    let bootstrap = &source.attributes.bootstrap_methods[usize::from(bootstrap)];
    let method = source.resolve_constant(t, bootstrap.method)?;
    let (name, descriptor) = source.pool.name_and_type(index);
    let (name, ty) = (t.intern_modified(name)?, type_object(t, source.class(), descriptor)?);
    let arguments = t.new_object_array(vm().universe.known().object, &bootstrap.arguments, |t, &argument| {
        if matches!(source.pool.get(argument), Entry::Dynamic { .. }) {
            return Ok(source.resolve_object(t, argument)?.get(t));
        }
        let value = source.resolve_constant(t, argument)?;
        box_value(t, source.pool.constant_kind(argument).expect("it is loadable").java_type(), value)
    })?;
    Ok([source.class().mirror().into(), i32::from(index.0).into(), method, name.into(), ty.into(), arguments.into()])
}

/// Calls a linking method, whose last parameter receives the appendix.
fn link_adapter(
    t: &mut Thread,
    class: ClassRef,
    name: &str,
    descriptor: &str,
    arguments: &[Value],
) -> Result<CallTarget> {
    let appendix = t.new_object_array(vm().universe.known().object, [None::<Obj>], |_, empty| Ok(empty))?;
    let member = t.call_static(NATIVES, name, descriptor, &[arguments, &[appendix.into()]].concat())?.object();
    let method = member.and_then(|member| member_method(t, member)).expect("the library returns a resolved method");
    class.domain.need(method.holder.domain);
    let appendix = appendix.element::<Option<Obj>>(t, 0).map(|appendix| class.domain.keep_object(t, Some(appendix)));
    Ok(CallTarget { appendix, ..CallTarget::direct(method) })
}

pub fn known_polymorphic(source: &'static Source, index: CpIndex) -> Option<CallTarget> {
    // SAFETY: an entry that names a signature-polymorphic method resolves to a call target.
    unsafe { source.cached(index) }.copied()
}

pub fn link_polymorphic(
    t: &mut Thread,
    source: &'static Source,
    index: CpIndex,
    declared: MethodRef,
) -> Result<CallTarget> {
    if let Some(target) = known_polymorphic(source, index) {
        return Ok(target);
    }
    let class = source.class();
    if !class.can_access_member(declared.holder, declared.holder, declared.access) {
        return Err(
            t.throw(throws::ILLEGAL_ACCESS_ERROR, format_args!("class {class} tried to access method {declared}"))
        );
    }
    let descriptor = source.pool.descriptor(index);
    let target = match Intrinsic::of(declared) {
        Some(intrinsic) => CallTarget::direct(intrinsic.method(t, declared, descriptor)?),
        None => {
            let (name, ty) = (t.intern_modified(declared.name)?, type_object(t, source.class(), descriptor)?);
            let kind = Value::Int(HandleKind::InvokeVirtual as i32);
            let arguments =
                [source.class().mirror().into(), kind, declared.holder.mirror().into(), name.into(), ty.into()];
            let descriptor = "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
            link_adapter(t, source.class(), "linkMethod", descriptor, &arguments)?
        }
    };
    // SAFETY: as in `known_polymorphic`.
    Ok(*unsafe { source.cache(index, source.class().domain.keep(target)) })
}

/// A method type, a method handle or a dynamic constant.
pub fn resolve_constant(t: &mut Thread, source: &'static Source, index: CpIndex) -> Result<Option<Obj>> {
    let pool = &source.pool;
    let constant = match pool.get(index) {
        Entry::MethodType(descriptor) => type_object(t, source.class(), pool.utf8(descriptor))?.into(),
        Entry::MethodHandle { kind, member } => {
            let member = pool.member(member);
            let holder = source.resolve_class(t, member.class)?.mirror();
            let (name, ty) = (t.intern_modified(member.name)?, type_object(t, source.class(), member.descriptor)?);
            let arguments =
                [source.class().mirror().into(), Value::Int(kind as i32), holder.into(), name.into(), ty.into()];
            let descriptor = "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;";
            t.call_static(NATIVES, "linkMethodHandleConstant", descriptor, &arguments)?
        }
        _ => {
            // A constant may be its own argument.
            t.check_stack()?;
            let arguments = bootstrap_arguments(t, source, index)?;
            let descriptor = "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
            t.call_static(NATIVES, "linkDynamicConstant", descriptor, &arguments)?
        }
    };
    Ok(constant.object())
}

/// A `MethodType` for a method's descriptor, and a `Class` for a field's.
fn type_object(t: &mut Thread, class: ClassRef, descriptor: &[u8]) -> Result<Obj> {
    let mirror = |t: &mut Thread, descriptor: &[u8]| Type::load(t, class.loader, descriptor).map(Type::mirror);
    if !descriptor.starts_with(b"(") {
        return mirror(t, descriptor);
    }
    let parameters = match parameters(descriptor).collect::<Vec<_>>() {
        none if none.is_empty() => vm().universe.empty_class_array(),
        some => t.new_object_array(vm().universe.known().class, some, mirror)?,
    };
    let arguments = [mirror(t, return_type(descriptor))?.into(), parameters.into()];
    let descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
    let ty = t.call_static(NATIVES, "findMethodHandleType", descriptor, &arguments)?;
    t.non_null(ty.object())
}
