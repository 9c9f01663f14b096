//! `java.lang.reflect.Array`.

use super::boxes::{box_value, unbox_as, widen};
use crate::{
    class::{MAX_DIMENSIONS, Type},
    object::Slot,
    prelude::*,
};
use hotplate_classfile::{JavaType::*, array_dimensions};
use hotplate_heap::ARRAY_BASE;

natives! {
    "java/lang/reflect/Array" {
        "getLength" => |t: &mut Thread, array: Obj| element_type(t, array).map(|_| array.length(t) as i32),
        "get" => get,
        "getBoolean" => |t: &mut Thread, array, index| get_as(t, array, index, Boolean),
        "getByte" => |t: &mut Thread, array, index| get_as(t, array, index, Byte),
        "getChar" => |t: &mut Thread, array, index| get_as(t, array, index, Char),
        "getShort" => |t: &mut Thread, array, index| get_as(t, array, index, Short),
        "getInt" => |t: &mut Thread, array, index| get_as(t, array, index, Int),
        "getLong" => |t: &mut Thread, array, index| get_as(t, array, index, Long),
        "getFloat" => |t: &mut Thread, array, index| get_as(t, array, index, Float),
        "getDouble" => |t: &mut Thread, array, index| get_as(t, array, index, Double),
        "set" => set,
        "setBoolean" => set_primitive::<bool>,
        "setByte" => set_primitive::<i8>,
        "setChar" => set_primitive::<u16>,
        "setShort" => set_primitive::<i16>,
        "setInt" => set_primitive::<i32>,
        "setLong" => set_primitive::<i64>,
        "setFloat" => set_primitive::<f32>,
        "setDouble" => set_primitive::<f64>,
        "newArray" => |t: &mut Thread, element, length| create(t, element, &[length]),
        "multiNewArray" => |t: &mut Thread, element, lengths: Obj| create(t, element, &Vec::from(lengths.elements(t))),
    }
}

fn element_type(t: &mut Thread, array: Obj) -> Result<JavaType> {
    match array.class(t).element_type {
        Void => Err(t.throw(throws::ILLEGAL_ARGUMENT, "Argument is not an array")),
        ty => Ok(ty),
    }
}

fn primitive_element_type(t: &mut Thread, array: Obj) -> Result<JavaType> {
    match element_type(t, array)? {
        Reference => Err(t.throw(throws::ILLEGAL_ARGUMENT, "Argument is not an array of primitive type")),
        ty => Ok(ty),
    }
}

/// Valid until the thread's next safepoint.
fn element_address(t: &mut Thread, array: Obj, index: i32) -> Result<usize> {
    if index as usize >= array.length(t) {
        return Err(t.throw_without_message(throws::ARRAY_INDEX_OUT_OF_BOUNDS));
    }
    Ok(array.address(t, ARRAY_BASE) + ((index as usize) << array.class(t).shape.element_shift))
}

fn load(t: &mut Thread, array: Obj, index: i32) -> Result<Value> {
    // SAFETY: the address is an element's.
    element_address(t, array, index).map(|address| unsafe { Value::load(t, array.class(t).element_type, address) })
}

/// Converts the value only once the index is known to be good, since that is the order of the exceptions.
fn store(t: &mut Thread, array: Obj, index: i32, convert: impl FnOnce(&mut Thread) -> Result<Value>) -> Result<()> {
    let address = element_address(t, array, index)?;
    // SAFETY: the value fits the element, and a conversion that succeeds reaches no safepoint.
    convert(t).map(|value| unsafe { value.store(t, array.class(t).element_type, address) })
}

fn get(t: &mut Thread, array: Obj, index: i32) -> Result<Option<Obj>> {
    let (ty, value) = (element_type(t, array)?, load(t, array, index)?);
    box_value(t, ty, value)
}

fn get_as(t: &mut Thread, array: Obj, index: i32, wanted: JavaType) -> Result<Value> {
    let (ty, value) = (primitive_element_type(t, array)?, load(t, array, index)?);
    widen(t, ty, value, wanted)
}

fn set(t: &mut Thread, array: Obj, index: i32, value: Option<Obj>) -> Result<()> {
    let ty = element_type(t, array)?;
    store(t, array, index, |t| match (array.class(t).element, value) {
        (None, _) => unbox_as(t, value, ty),
        (Some(bound), Some(value)) if !value.is_instance_of(t, bound) => {
            Err(t.throw(throws::ILLEGAL_ARGUMENT, "array element type mismatch"))
        }
        _ => Ok(value.into()),
    })
}

fn set_primitive<T: Slot + Into<Value>>(t: &mut Thread, array: Obj, index: i32, value: T) -> Result<()> {
    let ty = primitive_element_type(t, array)?;
    store(t, array, index, |t| widen(t, T::TYPE, value.into(), ty))
}

fn create(t: &mut Thread, element: Type, lengths: &[i32]) -> Result<Obj> {
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(t.throw_without_message(throws::ILLEGAL_ARGUMENT));
    }
    lengths.iter().try_for_each(|&length| t.array_length(length).map(drop))?;
    let dimensions = lengths.len() + element.class().map_or(0, |class| array_dimensions(class.name));
    if element == Type::Primitive(Void) || dimensions > MAX_DIMENSIONS {
        return Err(t.throw_without_message(throws::ILLEGAL_ARGUMENT));
    }
    let innermost = element.array_class(t)?;
    let class = (1..lengths.len()).try_fold(innermost, |class, _| class.array_class(t))?;
    t.new_multi_array(class, lengths)
}
