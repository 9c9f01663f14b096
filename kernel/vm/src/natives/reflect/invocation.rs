//! `Method.invoke` and `Constructor.newInstance`, until the library generates bytecode for a much-used one.

use super::{
    boxes::{box_value, throw_mismatch, unbox_as},
    reflected_method,
};
use crate::{class::Type, natives::layout::instantiate, prelude::*};

natives! {
    "jdk/internal/reflect/NativeMethodAccessorImpl" {
        "invoke0" => invoke,
    }
    "jdk/internal/reflect/NativeConstructorAccessorImpl" {
        "newInstance0" => construct,
    }
}

fn invoke(t: &mut Thread, reflected: Obj, receiver: Option<Obj>, arguments: Option<Obj>) -> Result<Option<Obj>> {
    let declared = reflected_method(t, reflected);
    declared.holder.initialize(t)?;
    let receiver = (!declared.is_static()).then(|| t.non_null(receiver)).transpose()?;
    let method = match receiver.map(|receiver| receiver.class(t)) {
        None => declared,
        Some(class) if !class.is_subtype_of(declared.holder) => {
            return Err(t.throw(throws::ILLEGAL_ARGUMENT, "object is not an instance of declaring class"));
        }
        Some(_) if declared.access.contains(Access::PRIVATE) => declared,
        Some(class) => class.select(declared).map_err(|error| {
            let thrown = error.throw(t, class, declared);
            wrap(t, thrown)
        })?,
    };
    let result = call(t, method, reflected, receiver, arguments)?;
    box_value(t, method.result, result)
}

fn construct(t: &mut Thread, reflected: Obj, arguments: Option<Obj>) -> Result<Obj> {
    let constructor = reflected_method(t, reflected);
    let object = instantiate(t, constructor.holder)?;
    call(t, constructor, reflected, Some(object), arguments).map(|_| object)
}

/// Checks the arguments against the parameter types of `reflected`, and runs exactly `method`.
fn call(t: &mut Thread, method: MethodRef, reflected: Obj, this: Option<Obj>, arguments: Option<Obj>) -> Result<Value> {
    let [types, arguments] = [reflected.object(t, "parameterTypes"), arguments]
        .map(|array| array.map_or(Vec::new(), |array| array.objects(t)));
    if types.len() != arguments.len() {
        return Err(t.throw(throws::ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    let mut values: Vec<Value> = this.map(Value::from).into_iter().collect();
    for (ty, argument) in types.into_iter().flatten().zip(arguments) {
        values.push(match ty.mirrored_type(t) {
            Type::Primitive(ty) => unbox_as(t, argument, ty)?,
            Type::Class(class) if argument.is_none_or(|object| object.is_instance_of(t, class)) => argument.into(),
            Type::Class(_) => return Err(throw_mismatch(t)),
        });
    }
    t.call(method, &values).map_err(|thrown| wrap(t, thrown))
}

fn wrap(t: &mut Thread, thrown: Thrown) -> Thrown {
    let cause = t.catch(thrown);
    t.throw_constructed(throws::INVOCATION_TARGET, "(Ljava/lang/Throwable;)V", &[cause.into()])
}
