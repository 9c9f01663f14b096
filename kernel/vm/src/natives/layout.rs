//! `Unsafe` on classes: where fields and elements lie, and objects that no constructor has seen.

use super::reflected_field;
use crate::{class::Type, prelude::*};
use hotplate_heap::ARRAY_BASE;

natives! {
    "jdk/internal/misc/Unsafe" {
        "objectFieldOffset0" => |t: &mut Thread, _: Obj, field| field_offset(t, field, false),
        "objectFieldOffset1" => named_field_offset,
        "staticFieldOffset0" => |t: &mut Thread, _: Obj, field| field_offset(t, field, true),
        "staticFieldBase0" => |t: &mut Thread, _: Obj, field| field_of(t, field, true).map(|f| f.holder.mirror()),
        "arrayBaseOffset0" => |t: &mut Thread, _: Obj, array| element_type(t, array).map(|_| ARRAY_BASE as i32),
        "arrayIndexScale0" => |t: &mut Thread, _: Obj, array| element_type(t, array).map(|ty| ty.size() as i32),
        "shouldBeInitialized0" => |_: &mut Thread, _: Obj, ty: Type| ty.declared().is_some_and(|c| !c.is_initialized()),
        "ensureClassInitialized0" => |t: &mut Thread, _: Obj, ty: Type| ty.declared().map_or(Ok(()), |c| c.initialize(t)),
        "allocateInstance" => allocate_instance,
        "throwException" => |t: &mut Thread, _: Obj, exception: Obj| Err::<(), _>(t.throw_object(exception)),
        // The machine keeps no load average.
        "getLoadAverage0" => |_: &mut Thread| -1,
    }
}

fn field_of(t: &mut Thread, reflected: Obj, is_static: bool) -> Result<FieldRef> {
    let field = reflected_field(t, reflected);
    if field.is_static() == is_static { Ok(field) } else { Err(t.throw_without_message(throws::ILLEGAL_ARGUMENT)) }
}

fn field_offset(t: &mut Thread, reflected: Obj, is_static: bool) -> Result<i64> {
    field_of(t, reflected, is_static).map(|field| field.offset.into())
}

fn named_field_offset(t: &mut Thread, _: Obj, holder: Type, name: Obj) -> Result<i64> {
    let name = name.to_modified(t);
    match holder.class().and_then(|class| class.fields().iter().find(|field| field.name == name)) {
        Some(field) => Ok(field.offset.into()),
        None => Err(t.throw(throws::INTERNAL_ERROR, text(&name))),
    }
}

fn element_type(t: &mut Thread, array: Type) -> Result<JavaType> {
    match array.class().filter(|class| class.is_array()) {
        Some(class) => Ok(class.element_type),
        None => Err(t.throw(throws::ILLEGAL_ARGUMENT, "not an array class")),
    }
}

fn allocate_instance(t: &mut Thread, _: Obj, ty: Type) -> Result<Obj> {
    match ty.class() {
        None => Err(t.throw_without_message(throws::INSTANTIATION)),
        Some(class) => instantiate(t, class),
    }
}

/// As `new` does, but with the exceptions of reflection.
pub(super) fn instantiate(t: &mut Thread, class: ClassRef) -> Result<Obj> {
    if class.is_array() || class.access.intersects(Access::ABSTRACT | Access::INTERFACE) {
        return Err(t.throw(throws::INSTANTIATION, class));
    }
    if class == vm().universe.known().class {
        return Err(t.throw(throws::ILLEGAL_ACCESS, class));
    }
    t.new_instance(class)
}
