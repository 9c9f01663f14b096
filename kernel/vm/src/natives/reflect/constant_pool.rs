//! `jdk.internal.reflect.ConstantPool`, through which the library reads the values of annotations.
//!
//! Its natives get the pool's own class as their first parameter.

use crate::{class::Type, prelude::*};
use hotplate_classfile::Entry;

natives! {
    "java/lang/Class" {
        "getConstantPool" => constant_pool,
    }
    "jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: &mut Thread, _: Obj, of: Type| owner(of).pool().len() as i32,
        "getIntAt0" => |t: &mut Thread, _: Obj, of, at| constant(t, of, at, |entry| matches!(entry, Entry::Integer(_))),
        "getLongAt0" => |t: &mut Thread, _: Obj, of, at| constant(t, of, at, |entry| matches!(entry, Entry::Long(_))),
        "getFloatAt0" => |t: &mut Thread, _: Obj, of, at| constant(t, of, at, |entry| matches!(entry, Entry::Float(_))),
        "getDoubleAt0" => |t: &mut Thread, _: Obj, of, at| constant(t, of, at, |entry| matches!(entry, Entry::Double(_))),
        "getStringAt0" => |t: &mut Thread, _: Obj, of, at| constant(t, of, at, |entry| matches!(entry, Entry::String(_))),
        "getClassAt0" => |t: &mut Thread, _: Obj, of, at| constant(t, of, at, |entry| matches!(entry, Entry::Class(_))),
        "getUTF8At0" => |t: &mut Thread, _: Obj, of, at| utf8_at(t, owner(of), at).and_then(|text| t.intern_modified(text)),
    }
}

fn constant_pool(t: &mut Thread, this: Type) -> Result<Option<Obj>> {
    let Some(class) = this.declared() else { return Ok(None) };
    let pool = t.construct("jdk/internal/reflect/ConstantPool", "()V", &[])?;
    pool.set(t, "constantPoolOop", Some(class.mirror()));
    Ok(Some(pool))
}

fn owner(ty: Type) -> ClassRef {
    ty.declared().expect("only a declared class hands out a pool")
}

fn checked(t: &mut Thread, class: ClassRef, index: i32, is_wanted: fn(Entry) -> bool) -> Result<CpIndex> {
    if !(1..class.pool().len() as i32).contains(&index) {
        return Err(t.throw(throws::ILLEGAL_ARGUMENT, "Constant pool index out of bounds"));
    }
    let index = CpIndex(index as u16);
    if !is_wanted(class.pool().get(index)) {
        return Err(t.throw(throws::ILLEGAL_ARGUMENT, "Wrong type at constant pool index"));
    }
    Ok(index)
}

fn constant(t: &mut Thread, of: Type, index: i32, is_wanted: fn(Entry) -> bool) -> Result<Value> {
    let index = checked(t, owner(of), index, is_wanted)?;
    owner(of).file().resolve_constant(t, index)
}

/// For an index that the class-file parser has not checked.
pub(super) fn utf8_at(t: &mut Thread, class: ClassRef, index: i32) -> Result<&'static [u8]> {
    checked(t, class, index, |entry| matches!(entry, Entry::Utf8(_))).map(|index| class.pool().utf8(index))
}
