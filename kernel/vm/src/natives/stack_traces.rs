//! `Throwable` and `StackTraceElement`.

use super::{
    object::copy_fields,
    reflect::{class_name, interned},
};
use crate::{exception, prelude::*, stack::JavaFrame};

natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" => |t: &mut Thread, this: Obj| exception::fill_in_stack_trace(t, this).map(|()| this),
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements" => describe_backtrace,
    }
}

const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

/// A `StackTraceElement[]`.
pub fn stack_trace_elements(t: &mut Thread, frames: &[JavaFrame]) -> Result<Obj> {
    let class = vm().universe.known().stack_trace_element;
    t.new_object_array(class, frames, |t, frame| {
        let element = t.new_instance(class)?;
        describe(t, element, frame).map(|()| element)
    })
}

fn describe_backtrace(t: &mut Thread, elements: Obj, throwable: Obj) -> Result<()> {
    let frames = exception::backtrace_frames(t, throwable);
    let mut pairs = elements.objects(t).into_iter().flatten().zip(&frames);
    pairs.try_for_each(|(element, frame)| t.scope(|t| describe(t, element, frame)))
}

/// Fills in a `StackTraceElement`.
pub(super) fn describe(t: &mut Thread, element: Obj, frame: &JavaFrame) -> Result<()> {
    let method = frame.method;
    let model = model_for(t, method)?;
    copy_fields(t, model, element);
    let line = method.code().and_then(|code| code.line_number(frame.bci)).map_or(UNKNOWN_LINE, i32::from);
    element.set(t, vm().universe.known().line_number, if method.is_native() { NATIVE_LINE } else { line });
    Ok(())
}

/// An element with all but the line. Copying it costs far less than interning its names again.
fn model_for(t: &mut Thread, method: MethodRef) -> Result<Obj> {
    if let Some(model) = method.trace_element.get().and_then(|cell| cell.get(t)) {
        return Ok(model);
    }
    let element = t.new_instance(vm().universe.known().stack_trace_element)?;
    let class = method.holder;
    let module = class.module();
    let texts = [
        ("methodName", Some(method.name)),
        ("fileName", method.source.attributes.source_file.map(|name| method.pool().utf8(name))),
        ("moduleName", module.name.as_ref().map(String::as_bytes)),
        ("moduleVersion", module.version.get().map(String::as_bytes)),
    ];
    for (field, text) in texts {
        let text = interned(t, text)?;
        element.set(t, field, text);
    }
    let name = class_name(t, class.mirror())?;
    element.set(t, "declaringClass", Some(name));
    element.set(t, "declaringClassObject", Some(class.mirror()));
    element.set(t, "classLoaderName", class.loader.object().and_then(|loader| loader.object(t, "name")));
    method.trace_element.call_once(|| class.domain.keep_object(t, Some(element)));
    Ok(element)
}
