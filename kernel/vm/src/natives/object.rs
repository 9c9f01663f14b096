//! `java.lang.Object`, and the small natives of strings and numbers.

use super::array_copy;
use crate::prelude::*;
use hotplate_heap::{HEADER_SIZE, ShapeKind, dirty_cards};

natives! {
    "java/lang/Object" {
        "getClass" => |t: &mut Thread, this: Obj| this.class(t).mirror(),
        "hashCode" => |t: &mut Thread, this: Obj| this.identity_hash(t),
        "clone" => clone_object,
    }
    "java/lang/String" {
        "intern" => |t: &mut Thread, this: Obj| this.intern(t),
    }
    "java/lang/StringUTF16" {
        "isBigEndian" => |_: &mut Thread| cfg!(target_endian = "big"),
    }
    "java/lang/Float" {
        "floatToRawIntBits" => |_: &mut Thread, value: f32| value.to_bits() as i32,
        "intBitsToFloat" => |_: &mut Thread, bits: i32| Value::Float(bits as u32),
    }
    "java/lang/Double" {
        "doubleToRawLongBits" => |_: &mut Thread, value: f64| value.to_bits() as i64,
        "longBitsToDouble" => |_: &mut Thread, bits: i64| Value::Double(bits as u64),
    }
    "java/util/concurrent/atomic/AtomicLong" {
        "VMSupportsCS8" => |_: &mut Thread| cfg!(target_has_atomic = "64"),
    }
}

pub fn clone_object(t: &mut Thread, original: Obj) -> Result<Obj> {
    let class = original.class(t);
    if class.is_array() {
        let length = original.length(t);
        let copy = t.new_array(class, length)?;
        return array_copy(t, original, 0, copy, 0, length as i32).map(|()| copy);
    }
    // A mirror or a `Reference` has state that belongs to the VM.
    if class.shape.kind != ShapeKind::Instance || !class.is_subtype_of(vm().universe.known().cloneable) {
        return Err(t.throw(throws::CLONE_NOT_SUPPORTED, class));
    }
    let copy = t.allocate(class, class.shape.size as usize)?;
    copy_fields(t, original, copy);
    t.register_finalizer(copy).map(|()| copy)
}

/// Between two instances of one class.
pub(super) fn copy_fields(t: &Thread, original: Obj, copy: Obj) {
    assert!(original.class(t) == copy.class(t));
    let size = original.class(t).shape.size;
    for offset in (HEADER_SIZE..size).step_by(size_of::<u64>()) {
        let (from, to) = (original.address(t, offset) as *const u64, copy.address(t, offset) as *mut u64);
        // SAFETY: both objects have this size. Whole words are copied, so a racing store is never seen in part.
        unsafe { to.write(from.read_volatile()) };
    }
    dirty_cards(copy.address(t, 0)..copy.address(t, size));
}
