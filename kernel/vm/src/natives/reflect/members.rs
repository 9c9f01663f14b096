//! The objects that describe a class's members: `Field`, `Method`, `Constructor`, `Parameter` and `RecordComponent`.

use super::{interned, pool_text, raw_attribute};
use crate::{class::Type, prelude::*};
use hotplate_classfile::{Extras, RecordComponent, parameters, return_type};

natives! {
    "java/lang/Class" {
        "getDeclaredFields0" => declared_fields,
        "getDeclaredMethods0" => |t: &mut Thread, this, public_only| declared_methods(t, this, public_only, false),
        "getDeclaredConstructors0" => |t: &mut Thread, this, public_only| declared_methods(t, this, public_only, true),
        "getRecordComponents0" => record_components,
    }
    "java/lang/reflect/Executable" {
        "getParameters0" => declared_parameters,
        "getTypeAnnotationBytes0" => |t: &mut Thread, this| {
            raw_attribute(t, reflected_method(t, this).info.as_ref().and_then(|info| info.extras.type_annotations()))
        },
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" => |t: &mut Thread, this| {
            raw_attribute(t, reflected_field(t, this).info.as_ref().and_then(|info| info.extras.type_annotations()))
        },
    }
}

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const PARAMETER: &str = "java/lang/reflect/Parameter";
const RECORD_COMPONENT: &str = "java/lang/reflect/RecordComponent";

/// The bits that the JVM specification defines for each. A class file may set others.
const FIELD_MODIFIERS: u16 = 0x50df;
const METHOD_MODIFIERS: u16 = 0x1dff;

fn position(t: &Thread, member: Obj) -> (ClassRef, usize) {
    let holder = member.object(t, "clazz").and_then(|mirror| mirror.mirrored_class(t));
    (holder.expect("a member has a class"), member.get::<i32>(t, "slot") as usize)
}

/// What a `Method` or a `Constructor` stands for.
pub fn reflected_method(t: &Thread, executable: Obj) -> MethodRef {
    let (holder, slot) = position(t, executable);
    &holder.methods()[slot]
}

pub fn reflected_field(t: &Thread, field: Obj) -> FieldRef {
    let (holder, slot) = position(t, field);
    &holder.fields()[slot]
}

/// An instance of a library class with these reference fields set. No constructor runs.
fn assemble(t: &mut Thread, class: ClassRef, fields: &[(&str, Option<Obj>)]) -> Result<Obj> {
    let object = t.new_instance(class)?;
    fields.iter().for_each(|&(name, value)| object.set(t, name, value));
    Ok(object)
}

/// A description with the fields that every kind of member has.
fn describe(t: &mut Thread, kind: ClassRef, holder: ClassRef, signature: Option<CpIndex>, of: &Extras) -> Result<Obj> {
    let fields = [
        ("clazz", Some(holder.mirror())),
        ("signature", pool_text(t, holder, signature)?),
        ("annotations", raw_attribute(t, of.annotations())?),
    ];
    assemble(t, kind, &fields)
}

fn set_name_and_type(t: &mut Thread, member: Obj, holder: ClassRef, name: &[u8], ty: (&str, &[u8])) -> Result<()> {
    let (name, mirror) = (t.intern_modified(name)?, Type::load(t, holder.loader, ty.1)?.mirror());
    member.set(t, "name", Some(name));
    member.set(t, ty.0, Some(mirror));
    Ok(())
}

/// Reflection on members links their class, and so reports a class that does not verify.
fn linked(t: &mut Thread, ty: Type) -> Result<Option<ClassRef>> {
    ty.declared().map(|class| class.link(t).map(|()| class)).transpose()
}

fn declared_fields(t: &mut Thread, this: Type, public_only: bool) -> Result<Obj> {
    let fields = linked(t, this)?.map_or(&[][..], Class::fields).iter().enumerate();
    let shown = fields.filter(|(_, field)| !public_only || field.access.contains(Access::PUBLIC));
    let shown: Vec<_> = shown.filter_map(|(slot, field)| Some((slot, field, field.info.as_ref()?))).collect();
    let kind = t.boot_class(FIELD)?;
    t.new_object_array(kind, shown, |t, (slot, field, info)| {
        let object = describe(t, kind, field.holder, info.signature, &info.extras)?;
        set_name_and_type(t, object, field.holder, field.name, ("type", field.descriptor))?;
        object.set(t, "slot", slot as i32);
        object.set(t, "modifiers", i32::from(field.access.bits() & FIELD_MODIFIERS));
        object.set(t, "trustedFinal", field.is_trusted_final());
        Ok(object)
    })
}

fn declared_methods(t: &mut Thread, this: Type, public_only: bool, constructors: bool) -> Result<Obj> {
    let methods = linked(t, this)?.map_or(&[][..], Class::methods).iter().enumerate();
    let shown = methods.filter(|(_, method)| method.is_constructor() == constructors && method.name != b"<clinit>");
    let shown: Vec<_> = shown.filter(|(_, method)| !public_only || method.access.contains(Access::PUBLIC)).collect();
    let kind = t.boot_class(if constructors { CONSTRUCTOR } else { METHOD })?;
    t.new_object_array(kind, shown, |t, (slot, method)| describe_method(t, kind, slot, method))
}

fn describe_method(t: &mut Thread, kind: ClassRef, slot: usize, method: MethodRef) -> Result<Obj> {
    let (holder, class_class) = (method.holder, vm().universe.known().class);
    let info = method.info.as_ref().expect("a class's own methods are declared");
    let object = describe(t, kind, holder, info.signature, &info.extras)?;
    object.set(t, "slot", slot as i32);
    object.set(t, "modifiers", i32::from(method.access.bits() & METHOD_MODIFIERS));

    let descriptors: Vec<_> = parameters(method.descriptor).collect();
    let types =
        t.new_object_array(class_class, descriptors, |t, ty| Type::load(t, holder.loader, ty).map(Type::mirror))?;
    object.set(t, "parameterTypes", Some(types));
    let thrown = t.new_object_array(class_class, &info.exceptions, |t, &index| {
        holder.loader.resolve(t, holder.pool().class_name(index)).map(Class::mirror)
    })?;
    object.set(t, "exceptionTypes", Some(thrown));
    let annotations = raw_attribute(t, info.extras.parameter_annotations())?;
    object.set(t, "parameterAnnotations", annotations);

    if !method.is_constructor() {
        set_name_and_type(t, object, holder, method.name, ("returnType", return_type(method.descriptor)))?;
        let default = raw_attribute(t, info.extras.annotation_default())?;
        object.set(t, "annotationDefault", default);
    }
    Ok(object)
}

/// Null if the class file does not name them.
fn declared_parameters(t: &mut Thread, executable: Obj) -> Result<Option<Obj>> {
    let method = reflected_method(t, executable);
    let Some(declared) = method.info.as_ref().and_then(|info| info.extras.parameters()) else { return Ok(None) };
    let kind = t.boot_class(PARAMETER)?;
    let array = t.new_object_array(kind, declared.iter().enumerate(), |t, (index, parameter)| {
        let name = parameter.name.map(|name| super::constant_pool::utf8_at(t, method.holder, name.0.into()));
        let fields = [("name", interned(t, name.transpose()?)?), ("executable", Some(executable))];
        let object = assemble(t, kind, &fields)?;
        object.set(t, "modifiers", i32::from(parameter.flags));
        object.set(t, "index", index as i32);
        Ok(object)
    });
    array.map(Some)
}

/// Null unless the class is a record.
fn record_components(t: &mut Thread, this: Type) -> Result<Option<Obj>> {
    let Some(class) = this.declared() else { return Ok(None) };
    let Some(components) = &class.file().attributes.record_components else { return Ok(None) };
    let kind = t.boot_class(RECORD_COMPONENT)?;
    t.new_object_array(kind, components, |t, component| describe_component(t, kind, class, component)).map(Some)
}

fn describe_component(t: &mut Thread, kind: ClassRef, record: ClassRef, component: &RecordComponent) -> Result<Obj> {
    let (name, descriptor) = (record.pool().utf8(component.name), record.pool().utf8(component.descriptor));
    let object = describe(t, kind, record, component.signature, &component.extras)?;
    set_name_and_type(t, object, record, name, ("type", descriptor))?;
    let annotations = raw_attribute(t, component.extras.type_annotations())?;
    object.set(t, "typeAnnotations", annotations);

    let is_accessor =
        |method: &Method| method.name == name && method.descriptor.strip_prefix(b"()") == Some(descriptor);
    if let Some(slot) = record.methods().iter().position(is_accessor) {
        let method_kind = t.boot_class(METHOD)?;
        let accessor = describe_method(t, method_kind, slot, &record.methods()[slot])?;
        object.set(t, "accessor", Some(accessor));
    }
    Ok(object)
}
