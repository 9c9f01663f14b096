//! `System.arraycopy`.

use crate::prelude::*;
use hotplate_heap::{ARRAY_BASE, dirty_cards};

natives! {
    "java/lang/System" {
        "arraycopy" => array_copy,
    }
}

pub fn array_copy(t: &mut Thread, source: Obj, from: i32, destination: Obj, to: i32, count: i32) -> Result<()> {
    let (source_class, destination_class) = (source.class(t), destination.class(t));
    if !source_class.is_array() || source_class.element_type != destination_class.element_type {
        return Err(throw_mismatch(t, source_class, destination_class));
    }
    let fits = |array: Obj, start: i32| start as usize + count as usize <= array.length(t);
    if (from | to | count) < 0 || !fits(source, from) || !fits(destination, to) {
        return Err(throw_out_of_bounds(t, [("source", source, from), ("destination", destination, to)], count));
    }
    let (from, to, count) = (from as usize, to as usize, count as usize);
    let shift = source_class.shape.element_shift;
    let reading = source.address(t, ARRAY_BASE) + (from << shift);
    let writing = destination.address(t, ARRAY_BASE) + (to << shift);
    match source_class.element.zip(destination_class.element) {
        // SAFETY: both ranges are within their arrays, whose elements have the same type.
        None => unsafe { core::ptr::copy(reading as *const u8, writing as *mut u8, count << shift) },
        Some((element, bound)) if element.is_subtype_of(bound) => {
            // SAFETY: both ranges are within their arrays, and the destination can hold every element.
            unsafe { copy_references(reading as *const u32, writing as *mut u32, count) };
            dirty_cards(writing..writing + (count << shift));
        }
        // The classes differ, so the arrays cannot overlap.
        Some((element, bound)) => {
            // SAFETY: both ranges are within their arrays, and only what the destination can hold is stored.
            let copied = unsafe { copy_instances(reading as *const u32, writing as *mut u32, count, bound) };
            dirty_cards(writing..writing + (count << shift));
            if !copied {
                return Err(throw_element_mismatch(t, element, bound));
            }
        }
    }
    Ok(())
}

/// `memmove` may copy single bytes, and so show a racing thread half of a reference.
///
/// # Safety
/// Both ranges are valid. They may overlap.
unsafe fn copy_references(from: *const u32, to: *mut u32, count: usize) {
    // SAFETY: the caller's promise.
    let copy = |index| unsafe { to.add(index).write_volatile(from.add(index).read_volatile()) };
    if to.cast_const() <= from { (0..count).for_each(copy) } else { (0..count).rev().for_each(copy) }
}

/// Stops at the first object that is no instance of `bound`, and returns false then.
///
/// # Safety
/// Both ranges are valid, and hold references.
unsafe fn copy_instances(from: *const u32, to: *mut u32, count: usize, bound: ClassRef) -> bool {
    // SAFETY: the caller's promise. An object begins with its class.
    (0..count).all(|index| unsafe {
        let object = from.add(index).read_volatile();
        let fits = object == 0 || crate::vm::at_address::<Class>(*(object as usize as *const u32)).is_subtype_of(bound);
        fits.then(|| to.add(index).write_volatile(object)).is_some()
    })
}

fn element_name(array: ClassRef) -> &'static str {
    if array.element.is_some() { "object array" } else { array.element_type.name() }
}

#[cold]
fn throw_mismatch(t: &mut Thread, source: ClassRef, destination: ClassRef) -> Thrown {
    let problem = match (source.is_array(), destination.is_array()) {
        (false, _) => format!("source type {source} is not an array"),
        (_, false) => format!("destination type {destination} is not an array"),
        _ => format!("type mismatch: can not copy {}[] into {}[]", element_name(source), element_name(destination)),
    };
    t.throw(throws::ARRAY_STORE, format_args!("arraycopy: {problem}"))
}

#[cold]
fn throw_element_mismatch(t: &mut Thread, element: ClassRef, bound: ClassRef) -> Thrown {
    let problem = if bound.is_subtype_of(element) {
        format!(
            "element type mismatch: can not cast one of the elements of {element}[] \
             to the type of the destination array, {bound}"
        )
    } else {
        format!("type mismatch: can not copy {element}[] into {bound}[]")
    };
    t.throw(throws::ARRAY_STORE, format_args!("arraycopy: {problem}"))
}

/// Each end is its role, its array and its start.
#[cold]
fn throw_out_of_bounds(t: &mut Thread, ends: [(&str, Obj, i32); 2], count: i32) -> Thrown {
    let bounds = |array: Obj| format!("out of bounds for {}[{}]", element_name(array.class(t)), array.length(t));
    let before_start = ends.iter().find(|&&(_, _, start)| start < 0);
    let past_end = ends.iter().find(|&&(_, array, start)| i64::from(start) + i64::from(count) > array.length(t) as i64);
    let problem = match (before_start, past_end) {
        (Some(&(role, array, start)), _) => format!("{role} index {start} {}", bounds(array)),
        (_, Some(&(role, array, start))) if count >= 0 => {
            format!("last {role} index {} {}", start as u32 + count as u32, bounds(array))
        }
        _ => format!("length {count} is negative"),
    };
    t.throw(throws::ARRAY_INDEX_OUT_OF_BOUNDS, format_args!("arraycopy: {problem}"))
}
