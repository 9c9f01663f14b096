//! Signatures that the rest of the VM compiles against. Delete this file when the real functions land.
use crate::{prelude::*, stack::JavaFrame};
pub fn stack_trace_elements(_: &mut Thread, _: &[JavaFrame]) -> Result<Obj> { unimplemented!() }
pub fn reflected_method(_: &Thread, _: Obj) -> MethodRef { unimplemented!() }
pub fn reflected_field(_: &Thread, _: Obj) -> FieldRef { unimplemented!() }
pub fn box_value(_: &mut Thread, _: JavaType, _: Value) -> Result<Option<Obj>> { unimplemented!() }
pub fn unbox(_: &Thread, _: Obj) -> Option<(JavaType, Value)> { unimplemented!() }
