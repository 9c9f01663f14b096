//! `MethodHandleNatives`: resolving a `MemberName`, whose injected `vmTarget` then holds its method or field.

use super::{reflected_field, reflected_method};
use crate::{
    class::{CallTarget, Dispatch, MethodFlags},
    invoke::{self, Intrinsic},
    prelude::*,
    vm::{address_of, at_address},
};
use hotplate_classfile::{HandleKind, InvokeKind};

natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "init" => init,
        "expand" => expand,
        "resolve" => resolve,
        "objectFieldOffset" => field_offset,
        "staticFieldOffset" => field_offset,
        "staticFieldBase" => |t: &mut Thread, member: Obj| member_field(t, member).map(|field| field.holder.mirror()),
        "getMemberVMInfo" => member_vm_info,
        "setCallSiteTargetNormal" => invoke::set_call_site_target,
        "setCallSiteTargetVolatile" => invoke::set_call_site_target,
        // The VM keeps nothing in a call site's context.
        "clearCallSiteContext" => |_: &mut Thread| (),
        // Under -esa the library compares its constants with those that the VM lists. An empty list is allowed.
        "getNamedCon" => |_: &mut Thread| 0,
    }
    "java/lang/invoke/MethodHandle" {
        "invoke" => |t: &mut Thread| refuse_reflection(t, "invoke"),
        "invokeExact" => |t: &mut Thread| refuse_reflection(t, "invokeExact"),
    }
}

/// `MemberName.flags`, above the access flags.
const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const KIND_SHIFT: i32 = 24;

fn refuse_reflection(t: &mut Thread, name: &str) -> Result<()> {
    Err(t.throw(
        "java/lang/UnsupportedOperationException",
        format_args!("MethodHandle.{name} cannot be invoked reflectively"),
    ))
}

fn kind_of(t: &Thread, member: Obj) -> Option<HandleKind> {
    HandleKind::from_number((member.get::<i32>(t, "flags") >> KIND_SHIFT & 0xf) as u8)
}

fn fill(t: &Thread, member: Obj, class: ClassRef, flags: i32, kind: HandleKind, target: u32) {
    member.set(t, "clazz", Some(class.mirror()));
    member.set(t, "flags", flags | (kind as i32) << KIND_SHIFT);
    member.set(t, "vmTarget", target);
}

fn fill_field(t: &Thread, member: Obj, field: FieldRef, stores: bool) {
    let kind = match (field.is_static(), stores) {
        (false, false) => HandleKind::GetField,
        (false, true) => HandleKind::PutField,
        (true, false) => HandleKind::GetStatic,
        (true, true) => HandleKind::PutStatic,
    };
    let trusted = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    fill(t, member, field.holder, i32::from(field.access.bits()) | IS_FIELD | trusted, kind, address_of(field));
}

/// `named` is the class through which the method was found.
fn fill_method(t: &Thread, member: Obj, CallTarget { method, dispatch, .. }: CallTarget, named: ClassRef) {
    let (kind, class) = match dispatch {
        Dispatch::Direct if method.is_static() => (HandleKind::InvokeStatic, method.holder),
        Dispatch::Direct => (HandleKind::InvokeSpecial, method.holder),
        Dispatch::Virtual(_) => (HandleKind::InvokeVirtual, method.holder),
        Dispatch::Interface(_) if named.is_interface() => (HandleKind::InvokeInterface, method.holder),
        Dispatch::Interface(_) => (HandleKind::InvokeVirtual, named),
    };
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitive = if method.flags.contains(MethodFlags::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    fill(t, member, class, i32::from(method.access.bits()) | sort | sensitive, kind, method.address());
}

fn init(t: &mut Thread, member: Obj, reflected: Obj) -> Result<()> {
    if reflected.class(t).name == b"java/lang/reflect/Field" {
        fill_field(t, member, reflected_field(t, reflected), false);
        return Ok(());
    }
    let method = reflected_method(t, reflected);
    // A signature-polymorphic declaration stays unresolved, and the library treats it apart.
    if method.holder.polymorphic_method(method.name).is_none() {
        method.holder.link(t)?;
        fill_method(t, member, CallTarget { dispatch: method.dispatch(), ..CallTarget::direct(method) }, method.holder);
    }
    Ok(())
}

/// Gives a resolved member the parts that it lacks. The library takes a descriptor for a type.
fn expand(t: &mut Thread, member: Obj) -> Result<()> {
    let (name, descriptor) = match invoke::member_method(t, member) {
        Some(method) => (method.name, method.descriptor),
        None => member_field(t, member).map(|field| (field.name, field.descriptor))?,
    };
    for (part, text) in [("name", name), ("type", descriptor)] {
        if member.object(t, part).is_none() {
            let string = t.intern_modified(text)?;
            member.set(t, part, Some(string));
        }
    }
    Ok(())
}

fn resolve(t: &mut Thread, member: Obj, caller: Option<Obj>, _mode: i32, is_speculative: bool) -> Result<Option<Obj>> {
    if member.get::<u32>(t, "vmTarget") != 0 {
        return Ok(Some(member));
    }
    match look_up(t, member, caller.and_then(|caller| caller.mirrored_class(t)), is_speculative) {
        Ok(found) => Ok(found.then_some(member)),
        Err(thrown) if is_speculative => t.catch_only(thrown, throws::LINKAGE).map(|_| None),
        Err(thrown) => Err(thrown),
    }
}

/// Returns false only if `is_speculative`.
fn look_up(t: &mut Thread, member: Obj, caller: Option<ClassRef>, is_speculative: bool) -> Result<bool> {
    let parts = (member.object(t, "clazz"), member.object(t, "name"), member.object(t, "type"), kind_of(t, member));
    let (Some(class), Some(name), Some(ty), Some(kind)) = parts else {
        return Err(t.throw(throws::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let Some(named) = class.mirrored_class(t) else {
        return Err(t.throw(throws::LINKAGE, "a primitive has no members"));
    };
    let (name, descriptor) = (name.to_modified(t), descriptor_of(t, ty));
    named.link(t)?;
    let invoke = match kind {
        HandleKind::GetField | HandleKind::GetStatic | HandleKind::PutField | HandleKind::PutStatic => {
            let field = named.lookup_field(&name, &descriptor).map_err(|error| error.throw(t))?;
            fill_field(t, member, field, matches!(kind, HandleKind::PutField | HandleKind::PutStatic));
            return Ok(true);
        }
        HandleKind::InvokeVirtual => InvokeKind::Virtual,
        HandleKind::InvokeStatic => InvokeKind::Static,
        HandleKind::InvokeSpecial | HandleKind::NewInvokeSpecial => InvokeKind::Special,
        HandleKind::InvokeInterface => InvokeKind::Interface,
    };
    let intrinsic = named.polymorphic_method(&name).and_then(|declared| Some((declared, Intrinsic::of(declared)?)));
    if let Some((declared, intrinsic)) = intrinsic {
        let method = intrinsic.method(t, declared, &descriptor)?;
        fill_method(t, member, CallTarget::direct(method), named);
        return Ok(true);
    }
    let as_interface = invoke == InvokeKind::Interface || invoke != InvokeKind::Virtual && named.is_interface();
    let method = match named.lookup_method(&name, &descriptor, as_interface) {
        // The library probes for pregenerated lambda forms, and most probes fail.
        Err(_) if is_speculative => return Ok(false),
        found => found.map_err(|error| error.throw(t))?,
    };
    if let Some(caller) = caller {
        caller.prepare_access(t, method.holder, method.access);
    }
    let target = method.link_call(caller, named, invoke).map_err(|error| error.throw(t))?;
    fill_method(t, member, target, named);
    Ok(true)
}

/// Of a `Class`, a `MethodType`, or a `String` that is one already.
fn descriptor_of(t: &Thread, ty: Obj) -> Vec<u8> {
    let (known, mut descriptor) = (vm().universe.known(), Vec::new());
    if ty.class(t) == known.string {
        return ty.to_modified(t);
    }
    let append =
        |mirror: Option<Obj>, out: &mut Vec<u8>| mirror.iter().for_each(|m| m.mirrored_type(t).append_descriptor(out));
    if ty.class(t) == known.class {
        append(Some(ty), &mut descriptor);
        return descriptor;
    }
    descriptor.push(b'(');
    ty.object(t, "ptypes").iter().flat_map(|types| types.objects(t)).for_each(|mirror| append(mirror, &mut descriptor));
    descriptor.push(b')');
    append(ty.object(t, "rtype"), &mut descriptor);
    descriptor
}

fn member_field(t: &mut Thread, member: Obj) -> Result<FieldRef> {
    let address = member.get::<u32>(t, "vmTarget");
    if address == 0 || member.get::<i32>(t, "flags") & IS_FIELD == 0 {
        return Err(t.throw(throws::INTERNAL_ERROR, "the member is no resolved field"));
    }
    // SAFETY: `fill_field` stored the address.
    Ok(unsafe { at_address(address) })
}

fn field_offset(t: &mut Thread, member: Obj) -> Result<i64> {
    member_field(t, member).map(|field| field.offset.into())
}

/// For the library's assertions: an index, negative for a direct call, and the member or the field's class.
fn member_vm_info(t: &mut Thread, member: Obj) -> Result<Obj> {
    let (index, target) = match (invoke::member_method(t, member), kind_of(t, member)) {
        (Some(method), Some(HandleKind::InvokeVirtual | HandleKind::InvokeInterface)) => match method.dispatch() {
            Dispatch::Virtual(index) | Dispatch::Interface(index) => (index.into(), member),
            Dispatch::Direct => (-1, member),
        },
        (Some(_), _) => (-1, member),
        (None, _) => member_field(t, member).map(|field| (field.offset.into(), field.holder.mirror()))?,
    };
    let index = super::box_value(t, JavaType::Long, Value::Long(index))?;
    t.new_object_array(vm().universe.known().object, [index, Some(target)], |_, object| Ok(object))
}
