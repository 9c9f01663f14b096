//! Primitives in their wrapper objects, and the widening conversions that reflection allows.

use crate::prelude::*;

/// In the order of [`JavaType::ALL`].
const WRAPPERS: [&str; 8] = [
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Character",
    "java/lang/Short",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Float",
    "java/lang/Double",
];

fn value_address(t: &Thread, wrapper: Obj) -> usize {
    let field = wrapper.class(t).fields().iter().find(|field| !field.is_static());
    wrapper.address(t, field.expect("a wrapper has one field").offset)
}

/// A new wrapper for a primitive, a reference as it is, and null for `void`.
pub fn box_value(t: &mut Thread, ty: JavaType, value: Value) -> Result<Option<Obj>> {
    let class = match ty {
        JavaType::Void => return Ok(None),
        JavaType::Reference => return Ok(value.object()),
        _ => t.boot_class(WRAPPERS[ty as usize])?,
    };
    let wrapper = t.new_instance(class)?;
    // SAFETY: the wrapper's field has this type.
    unsafe { value.store(t, ty, value_address(t, wrapper)) };
    Ok(Some(wrapper))
}

/// None if the object is no wrapper.
pub fn unbox(t: &Thread, object: Obj) -> Option<(JavaType, Value)> {
    let class = object.class(t);
    let index = WRAPPERS.iter().position(|name| name.as_bytes() == class.name).filter(|_| class.loader.is_boot())?;
    let ty = JavaType::ALL[index];
    // SAFETY: the wrapper's field has this type.
    Some((ty, unsafe { Value::load(t, ty, value_address(t, object)) }))
}

/// Converts a primitive as JLS 5.1.2 does, or throws.
pub(super) fn widen(t: &mut Thread, from: JavaType, value: Value, to: JavaType) -> Result<Value> {
    use JavaType::*;
    Ok(match (from, value, to) {
        _ if from == to => value,
        (Byte, _, Short) | (Byte | Char | Short, _, Int) => value,
        (Byte | Char | Short | Int, Value::Int(value), Long) => i64::from(value).into(),
        (Byte | Char | Short | Int, Value::Int(value), Float) => (value as f32).into(),
        (Byte | Char | Short | Int, Value::Int(value), Double) => f64::from(value).into(),
        (_, Value::Long(value), Float) => (value as f32).into(),
        (_, Value::Long(value), Double) => (value as f64).into(),
        (_, Value::Float(bits), Double) => f64::from(f32::from_bits(bits)).into(),
        _ => return Err(throw_mismatch(t)),
    })
}

/// The primitive of type `to` that `object` can stand for.
pub(super) fn unbox_as(t: &mut Thread, object: Option<Obj>, to: JavaType) -> Result<Value> {
    let object = object.ok_or_else(|| t.throw_without_message(throws::ILLEGAL_ARGUMENT))?;
    let (from, value) = unbox(t, object).ok_or_else(|| throw_mismatch(t))?;
    widen(t, from, value, to)
}

pub(super) fn throw_mismatch(t: &mut Thread) -> Thrown {
    t.throw(throws::ILLEGAL_ARGUMENT, "argument type mismatch")
}
